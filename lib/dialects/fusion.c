#include "dialects/fusion.h"
#include "dialects/forms.h"
#include "ir/buffer.h"

const char *const fusion_kind_names[] = {"loop", "reduction", "gemm", "attention"};

FusionKind op_fusion_kind(const Op *op) {
  switch (op->kind) {
  case OP_DOT:
  case OP_DOT_GENERAL:
  case OP_GEMM:
  case OP_GEMM_BIAS:
  case OP_GROUPED_GEMM:
  case OP_RAGGED_GEMM: return FUSION_GEMM;
  case OP_ATTENTION: return FUSION_ATTENTION;
  case OP_REDUCE: return FUSION_REDUCTION;
  default: return FUSION_LOOP;
  }
}

FusionKind fusion_kind(const Op *fusion) {
  FusionKind kind = FUSION_LOOP;
  FOR_EACH_OP (op, op_body(fusion))
    kind = MAX(kind, op_fusion_kind(op));
  return kind;
}

void dissolve_fusion(Op *fusion) {
  Block *body = op_body(fusion);
  for (int i = 0; i < fusion->operand_count; i++)
    value_replace(body->arguments.at[i], op_operand(fusion, i));
  for (int i = 0; i < fusion->result_count; i++)
    value_replace(&fusion->results[i], op_operand(body->last, i));
  while (body->first != body->last)
    op_move(fusion->block, fusion, body->first);
  op_erase(fusion);
}

/* Whether element i of the op's result takes only element i of this operand. */
static bool keeps_index(const Op *op, int operand) {
  return (op->kind == OP_GEMM_BIAS && operand == 2) ||
         (op_has(op, ELEMENTWISE) &&
          type_rank(operand_type(op, operand)) == type_rank(op->results->type));
}

/* Whether each of the load's elements is read only by the thread that stores to it, and before it
 * does. Loops and reductions make all stores of one shape together, after the last read of that
 * index. An epilogue's stores each follow the product along a path of their own. */
static bool stays_in_place(const Op *load, const Op *store) {
  bool together = fusion_kind(op_parent(load)) < FUSION_GEMM;
  FOR_EACH_OP (op, load->block) {
    op->number = op == load;
    for (int i = 0; i < op->operand_count; i++) {
      const Op *source = op_operand(op, i)->op;
      if (!source || source->block != load->block || !source->number || op->kind == OP_TENSOR_DIM ||
          (op->kind == OP_REDUCE && i < op->result_count))
        continue;
      if (op->kind == OP_MATERIALIZE ? op != store && !together : !keeps_index(op, i))
        return false;
      op->number = true;
    }
  }
  return together || store->number;
}

static bool is_overwritten(const Op *load) {
  Value *source = op_operand(load, 0);
  FOR_EACH_OP (store, load->block)
    if (store->kind == OP_MATERIALIZE &&
        footprints_overlap(buffer_footprint(source), buffer_footprint(op_operand(store, 1))) &&
        !(buffers_identical(source, op_operand(store, 1)) && stays_in_place(load, store)))
      return true;
  return false;
}

static Value *build_snapshot(Builder *b, Value *source) {
  Module *m = b->m;
  Value *copy = build_alloc_like(b, source);
  Builder inside =
      builder_at_end(m, op_body(build_op(b, OP_FUSION, NO_VALUES, NO_TYPES, NULL)), b->origin);
  build_store(&inside, build_load(&inside, source), copy);
  build_op(&inside, OP_TERMINATOR, NO_VALUES, NO_TYPES, NULL);
  return copy;
}

/* For a named gemm or an attention, which are kernels with no fusion around them. */
static void separate_output(Builder *b, Op *op, Value *destination) {
  for (int i = 0; i < op->operand_count; i++) {
    Value *source = op_operand(op, i);
    if (op_access(op, i) == READ &&
        footprints_overlap(buffer_footprint(source), buffer_footprint(destination)) &&
        !(keeps_index(op, i) && buffers_identical(source, destination)))
      use_set(&op->operands[i], build_snapshot(b, source));
  }
}

void separate_overlaps(Module *m, Op *function) {
  FOR_EACH_OP (op, op_body(function)) {
    Builder b = builder_before(m, op);
    for (int i = 0; op_has(op, TWO_FORMS) && op_on_buffers(op) && i < op->operand_count; i++)
      if (op_access(op, i) & WRITE)
        separate_output(&b, op, op_operand(op, i));
    if (op->kind != OP_FUSION)
      continue;
    FOR_EACH_OP (load, op_body(op))
      if (load->kind == OP_TO_TENSOR && is_overwritten(load))
        use_set(load->operands, build_snapshot(&b, op_operand(load, 0)));
  }
}
