/* Folds the ops before a convolution into its window, turns it into a gemm if it is one, and gives
 * it an epilogue. name_convolutions finishes the job, once there are buffers again.
 *
 * Before:  %t = mhlo.convolution (mhlo.pad %x), %w
 *          %y = mhlo.tanh %t
 * After:   %y = mhlo.fusion %x, %w { tanh(convolution %x, %w, with padding) }
 */
#include "clusters.h"
#include "constants.h"
#include "convolution/rewrites.h"

#include <stdlib.h>

static void renumber(Convolution *c, int side, Ints permutation) {
  int *dimensions[MAX_SPATIAL_AXES + 2] = {side == LHS ? &c->input_batch : &c->filter_input,
                                           side == LHS ? &c->input_feature : &c->filter_output};
  for (int i = 0; i < c->axis_count; i++)
    dimensions[2 + i] = side == LHS ? &c->axes[i].input : &c->axes[i].filter;
  for (int i = 0; i < c->axis_count + 2; i++)
    *dimensions[i] = (int)permutation.at[*dimensions[i]];
}

static bool fold_reverse(Convolution *c, Ints dimensions) {
  if (ints_find(dimensions, c->filter_input) >= 0 || ints_find(dimensions, c->filter_output) >= 0)
    return false;
  for (int i = 0; i < c->axis_count; i++)
    c->axes[i].reversed ^= ints_find(dimensions, c->axes[i].filter) >= 0;
  return true;
}

/* NULL, or why the window cannot do what the pad does. */
static const char *fold_pad(Module *m, Convolution *c, const Op *pad) {
  double fill;
  if (!splat_number(op_operand(pad, 1), &fill) || fill != 0)
    return "it does not pad with a constant zero";
  if (!padding_is_none(padding_of(m, pad, (size_t)c->input_batch)) ||
      !padding_is_none(padding_of(m, pad, (size_t)c->input_feature)))
    return "it pads the batch or the features";
  Convolution folded = *c;
  for (ConvolutionAxis *axis = folded.axes; axis < folded.axes + c->axis_count; axis++) {
    Padding padding = padding_of(m, pad, (size_t)axis->input);
    int64_t size = operand_type(pad, 0)->shape.at[axis->input];
    if ((padding.low < 0 && axis->low > 0) || (padding.high < 0 && axis->high > 0))
      return "the window's padding would bring back what it crops";
    axis->low += padding.low * axis->input_dilation;
    axis->high += padding.high * axis->input_dilation;
    axis->input_dilation *= padding.step;
    if (!size || !axis->input_size ||
        MAX(MAX(llabs(axis->low), llabs(axis->high)), MAX(axis->input_dilation, size)) >
            MAX_WINDOW_NUMBER)
      return "the image is empty, or the window would be too large";
  }
  *c = folded;
  return NULL;
}

static void remark(Module *m, const Op *op, const Op *convolution, const char *refusal) {
  diag_report(m->diag, SEVERITY_REMARK, op_loc(op),
              "'%s' is %sfolded into the convolution on line %d%s%s", op_name(m, op),
              refusal ? "not " : "", op_loc(convolution).line, refusal ? ": " : "",
              refusal ? refusal : "");
}

/* Makes the convolution do the work of the op that gives it an operand, if it can. */
static bool fold_producer(Module *m, Op *op, int side, bool remarks) {
  const Op *source = op_operand(op, side)->op;
  Convolution c = convolution_of(m, op);
  if (!source)
    return false;
  if (source->kind == OP_TRANSPOSE) {
    renumber(&c, side, op_list(m, source, "permutation"));
  } else if (source->kind == OP_PAD && side == LHS) {
    const char *refusal = fold_pad(m, &c, source);
    if (remarks)
      remark(m, source, op, refusal);
    if (refusal)
      return false;
  } else if (source->kind != OP_REVERSE || side != RHS ||
             !fold_reverse(&c, op_list(m, source, "dimensions"))) {
    return false;
  }
  op->attrs = convolution_attrs(m, op, &c);
  use_set(&op->operands[side], op_operand(source, 0));
  return true;
}

static void simplify(Module *m, Op *op, bool remarks) {
  for (int side = LHS; side <= RHS;)
    side += !fold_producer(m, op, side, remarks);
  const char *reason = NULL;
  Builder b = builder_before(m, op);
  Value *product = build_as_gemm(&b, op, &reason);
  if (remarks && (product || reason))
    diag_report(m->diag, SEVERITY_REMARK, op_loc(op), "this convolution %s%s",
                product ? "becomes a gemm" : "does not become a gemm: ", product ? "" : reason);
  if (product) {
    value_replace(op->results, product);
    op_erase(op);
  }
}

static bool run(Module *m, Op *function, const Step *step) {
  if (!function_is_straight(function))
    return true;
  bool any = false;
  FOR_EACH_OP_SAFELY (op, op_body(function))
    if (op->kind == OP_CONVOLUTION && op->result_count) {
      simplify(m, op, step_flag(step, "remarks"));
      any = true;
    }
  /* Products and convolutions compete for the ops between them, so they grow together. */
  return !any || fuse_gemm_pass.run(m, function, step);
}

const Pass fuse_conv_pass = {
    .name = "fuse-conv",
    .title = "FuseConv",
    .help = "Fuse convolutions with their pads and epilogues, or make them gemms",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){FUSION_OPTIONS, {0}},
};
