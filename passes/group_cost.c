#include "group_cost.h"
#include "dialects/vector_product.h"
#include "groups.h"
#include "ir/buffer.h"
#include "strides.h"

#include <math.h>

/* A pass does not know the target, so these are round numbers for a large GPU. */
enum { PROCESSORS = 128, TILE = 128, ROW_ALIGNMENT = 16 };
static const double LAUNCH_TIME = 3, BYTES_PER_MICROSECOND = 3e6;
/* A tile of 16-bit floats: to fill the pipeline and store the result, and for each step of K. */
static const double TILE_OVERHEAD = 1, STEP_TIME = 0.007;
/* A merged launch finds each tile in a table and has one tile size for all. A split adds parts. */
static const double MERGED_SLOWDOWN = 1.05, SPLIT_SLOWDOWN = 1.25;
enum { MOST_WAVES_ALONE = 4, MOST_WAVES_MERGED = 64 };
/* If only a few tiles take this long, splitting K saves more than any merge. */
static const double LONG_TILE = 9;
/* Under so many multiplications a launch takes longer than even a slow kernel. */
static const double TINY = 1 << 22;

Op *lone_product(Op *kernel) {
  if (kernel->kind != OP_VALUE_FUSION)
    return op_is_product(kernel) && kernel->result_count ? kernel : NULL;
  Op *product = NULL;
  FOR_EACH_OP (op, op_body(kernel)) {
    if (op_fusion_kind(op) == FUSION_LOOP)
      continue;
    if (product || !op_is_product(op))
      return NULL;
    product = op;
  }
  return product;
}

/* The offset only tells the alignment. */
static bool layout_of_buffer(Value *buffer, Layout *layout) {
  bool known = memref_layout(buffer->type, layout);
  layout->offset = buffer_alignment(buffer) % ROW_ALIGNMENT / element_bytes(buffer->type->element);
  return known;
}

/* How the kernel will find the value in memory. What another kernel computes is row-major. */
static bool layout_of_matrix(Module *m, Value *value, int depth, Layout *layout) {
  const Op *op = value->op, *owner = value_block(value)->region->op;
  bool inside = owner->kind == OP_VALUE_FUSION;
  if (inside && !op)
    return layout_of_matrix(m, op_operand(owner, value->index), depth, layout);
  if (defined_by(value, OP_TO_TENSOR))
    return layout_of_buffer(op_operand(op, 0), layout);
  if (!inside && !(op && op_is_strided(m, op)))
    return memref_layout(value->type, layout);
  if (!depth || !op_is_view(op) || !layout_of_matrix(m, op_operand(op, 0), depth - 1, layout))
    return false;
  if (op->kind == OP_TRANSPOSE) {
    transpose_layout(m, op, layout);
    return true;
  }
  if (op_takes_shape(op) && op_is_reshape(op))
    return memref_layout(value->type, layout);
  return ints_find((Ints){layout->strides, operand_type(op, 0)->shape.count}, DYNAMIC) < 0 &&
         layout_of_result(m, op, layout);
}

typedef struct Rows {
  int contiguous; /* The dimension, or -1. */
  bool aligned;   /* Symbolic strides are taken to be. */
} Rows;

static Rows rows_of(const Type *type, const Layout *layout) {
  int64_t unit = MAX(ROW_ALIGNMENT / element_bytes(type->element), 1);
  Rows rows = {-1, layout->offset % unit == 0};
  for (int i = type_rank(type); i-- > 0;)
    if (layout->strides[i] == 1 && (rows.contiguous < 0 || type->shape.at[rows.contiguous] == 1))
      rows.contiguous = i;
  for (int i = 0; i < type_rank(type); i++)
    rows.aligned &= i == rows.contiguous || type->shape.at[i] == 1 ||
                    layout->strides[i] == DYNAMIC || layout->strides[i] % unit == 0;
  rows.aligned &= rows.contiguous >= 0;
  return rows;
}

static Rows rows_of_result(Value *result) {
  Layout layout;
  FOR_EACH_USE (use, result)
    if (use->user->kind == OP_MATERIALIZE && layout_of_buffer(op_operand(use->user, 1), &layout))
      return rows_of(result->type, &layout);
  memref_layout(result->type, &layout);
  return rows_of(result->type, &layout);
}

static void add_word(Text *kind, uintptr_t word) { text_bytes(kind, &word, sizeof word); }

static void add_rows(Text *kind, Rows rows) {
  add_word(kind, (uintptr_t)rows.contiguous * 2 + rows.aligned);
}

/* Whether matrix instructions take the type only with K contiguous. */
static bool needs_rows_along_k(const Op *product) {
  return element_bytes(operand_type(product, LHS)->element) == 1 || product_allows_tf32(product);
}

static const char *describe_layouts(Module *m, Op *kernel, const Op *product, bool is_tiny,
                                    Text *kind) {
  Product roles = product_of(m, product);
  bool aligned = true, needs_packing = false;
  for (int side = LHS; side <= RHS; side++) {
    Layout layout;
    if (!layout_of_matrix(m, op_operand(product, side), MAX_VIEW_DEPTH, &layout))
      return "strides do not express one of its operands";
    Rows rows = rows_of(operand_type(product, side), &layout);
    aligned &= rows.aligned;
    needs_packing |=
        needs_rows_along_k(product) && rows.contiguous != roles.contracting[side].at[0];
    add_rows(kind, rows);
  }
  for (int i = 0; i < kernel->result_count; i++) {
    Rows rows = rows_of_result(&kernel->results[i]);
    aligned &= rows.aligned;
    add_rows(kind, rows);
  }
  return is_tiny         ? NULL
         : !aligned      ? "its rows are not aligned to 16 bytes"
         : needs_packing ? "its operands must be repacked along K"
                         : NULL;
}

static void describe_product(Module *m, const Op *product, Text *kind) {
  bool is_plain = op_is_plain_product(m, product);
  double factors[] = {op_float(product, "alpha_real", 1), op_float(product, "alpha_imag", 0),
                      op_float(product, "beta", 0)};
  text_bytes(kind, factors, sizeof factors);
  add_word(kind, is_plain ? OP_GROUPED_GEMM : product->kind);
  add_word(kind, (uintptr_t)dot_general_attrs(m, product, product_of(m, product)));
  for (int i = 0; i < op_port_count(product); i++) {
    add_word(kind, (uintptr_t)port_type(product, i)->element);
    add_word(kind, (uintptr_t)type_rank(port_type(product, i)));
  }
}

/* What a fusion computes, apart from its sizes and from which of its inputs are the same. */
static void describe_epilogue(const Op *fusion, const Op *product, Text *kind) {
  int count = 0;
  FOR_EACH_OP (op, op_body(fusion)) {
    op->number = ++count;
    for (int i = 0; i < op->operand_count; i++) {
      const Value *operand = op_operand(op, i);
      add_word(kind, operand->op ? (uintptr_t)operand->op->number
                                 : (uintptr_t)type_element(operand->type));
    }
    if (op == product || !op->result_count)
      continue;
    const Type *element = type_element(op->results->type);
    add_word(kind, op->kind);
    add_word(kind, (uintptr_t)element);
    const Attr *value = op_attr(op, "value");
    if (!value)
      add_word(kind, op->kind == OP_SLICE ? 0 : (uintptr_t)op->attrs);
    else if (value->kind == ATTR_DENSE && value->count)
      text_bytes(kind, value->data, (size_t)element_bytes(element));
  }
}

static double size_along(const Type *type, Ints dimensions) {
  double size = 1;
  for (size_t i = 0; i < dimensions.count; i++)
    size *= estimated_size(type->shape.at[dimensions.at[i]]);
  return size;
}

/* Relative to 16-bit floats. Wider types have no fast matrix instructions. */
static double slowness(const Op *product) {
  const Type *element = operand_type(product, LHS)->element;
  return element_bytes(element) == 1                      ? 0.5
         : element_bytes(element) == 2 && element->format ? 1
         : product_allows_tf32(product)                   ? 2
         : element->kind == TYPE_COMPLEX                  ? 40
                                                          : 10;
}

static Estimate estimate_product(const Op *product, double m, double n, double k) {
  double step = STEP_TIME * slowness(product), bytes = 0;
  for (int i = 0; i < op_port_count(product); i++)
    bytes += estimated_bytes(op_port(product, i));
  Estimate e = {ceil(m / TILE) * ceil(n / TILE), TILE_OVERHEAD + k * step,
                bytes / BYTES_PER_MICROSECOND};
  double in_waves = ceil(e.tiles / PROCESSORS) * e.tile_time;
  double split = LAUNCH_TIME + SPLIT_SLOWDOWN * m * n * k * step / (TILE * TILE * PROCESSORS);
  e.alone = LAUNCH_TIME + fmax(fmin(in_waves, split), e.memory_time);
  return e;
}

static bool holds_gather(const Op *fusion) {
  FOR_EACH_OP (op, op_body(fusion))
    if (op_gathers(op))
      return true;
  return false;
}

const char *describe_kernel(Module *m, Op *kernel, Text *kind, Estimate *estimate) {
  const Op *product = lone_product(kernel);
  Product roles = product_of(m, product);
  if (roles.batch[LHS].count || roles.batch[RHS].count || roles.contracting[LHS].count != 1)
    return "it has batches, or does not contract exactly one dimension";
  if (vector_side(m, product) >= 0)
    return "it multiplies a vector, which --fuse-vectors sees to";
  if (kernel != product && holds_gather(kernel))
    return "its kernel follows indices from memory";
  double rows = size_along(operand_type(product, LHS), roles.free[LHS]),
         columns = size_along(operand_type(product, RHS), roles.free[RHS]),
         depth = size_along(operand_type(product, LHS), roles.contracting[LHS]);
  *estimate = estimate_product(product, rows, columns, depth);
  if (!estimate->tiles)
    return "it has no result to compute";
  if (estimate->tiles > MOST_WAVES_ALONE * PROCESSORS)
    return "it fills the device by itself";
  if (!type_is_static(product->results->type) && estimate->tile_time > LONG_TILE)
    return "its K is long, and its symbolic sizes may be small enough to need a split";
  describe_product(m, product, kind);
  if (kernel != product)
    describe_epilogue(kernel, product, kind);
  return describe_layouts(m, kernel, product, rows * columns * depth <= TINY, kind);
}

void launch_add(Launch *launch, Estimate product) {
  launch->tiles += product.tiles;
  launch->work += product.tiles * product.tile_time;
  launch->longest_tile = fmax(launch->longest_tile, product.tile_time);
  launch->memory_time += product.memory_time;
  launch->apart += product.alone;
}

double launch_time(const Launch *launch) {
  double in_waves = ceil(launch->tiles / PROCESSORS) * launch->work / launch->tiles;
  return LAUNCH_TIME +
         MERGED_SLOWDOWN * fmax(fmax(in_waves, launch->longest_tile), launch->memory_time);
}

bool launch_is_full(const Launch *launch) {
  return launch->tiles >= MOST_WAVES_MERGED * PROCESSORS;
}
