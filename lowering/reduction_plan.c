/* Reads the reductions out of a fusion, and spreads them over the device and over launches. */
#include "dialects/product.h"
#include "reduction.h"

#include <assert.h>

static void add_to_phase(Reduction *r, Op *reduce, size_t phase) {
  if (phase == r->phases.count)
    PUSH(r->k->arena, r->phases, (Phase){0});
  PUSH(r->k->arena, r->phases.at[phase].reduces, reduce);
  bool lone = r->phases.at[phase].reduces.count == 1 && reduce->result_count == 1;
  for (int i = 0; i < reduce->result_count; i++) {
    int64_t bytes = element_bytes(reduce->results[i].type->element);
    r->phases.at[phase].bytes =
        round_up(r->phases.at[phase].bytes, 8) + round_up(bytes, lone ? 4 : 8);
  }
}

/* Op.number counts the reductions that lie one behind the other on the way to each op. */
static void find_phases(Reduction *r) {
  Kernel *k = r->k;
  const Op *first = NULL;
  FOR_EACH_OP (op, op_body(k->fusion)) {
    op->number = 0;
    for (int i = 0; i < op->operand_count && op->kind != OP_TENSOR_DIM; i++)
      if (op_operand(op, i)->op && op_operand(op, i)->op->block == op->block)
        op->number = MAX(op->number, op_operand(op, i)->op->number);
    if (op->kind != OP_REDUCE)
      continue;
    first = first ? first : op;
    Ints own = op_list(k->m, op, "dimensions"), common = op_list(k->m, first, "dimensions");
    bool same = own.count == common.count &&
                kernel_shape(k, op_operand(op, 0)) == kernel_shape(k, op_operand(first, 0));
    for (size_t i = 0; same && i < own.count; i++)
      same = ints_find(common, own.at[i]) >= 0;
    if (!same)
      kernel_fail(k, op,
                  "folds another shape or other dimensions than the rest of its fusion; --compile "
                  "regroups such ops");
    add_to_phase(r, op, (size_t)op->number++);
  }
}

/* Lists the kept or the folded dimensions, with the contiguous one last. */
static Ints list_dimensions(const Reduction *r, bool folded, int contiguous) {
  Ints dimensions = op_list(r->k->m, r->phases.at[0].reduces.at[0], "dimensions");
  int rank = type_rank(r->input->type);
  int64_t *list = NEW(r->k->arena, int64_t, rank);
  size_t count = 0;
  for (int i = 0; i < rank; i++)
    if (i != contiguous && (ints_find(dimensions, i) >= 0) == folded)
      list[count++] = i;
  if (contiguous >= 0 && (ints_find(dimensions, contiguous) >= 0) == folded)
    list[count++] = contiguous;
  return (Ints){list, count};
}

Reduction reduction_read(Kernel *k) {
  Reduction r = {k, WHOLE};
  find_phases(&r);
  assert(r.phases.count);
  ValueList inputs = {0};
  OpList first = r.phases.at[0].reduces;
  for (size_t i = 0; i < first.count; i++)
    for (int j = 0; j < first.at[i]->result_count; j++)
      PUSH(k->arena, inputs, op_operand(first.at[i], j));
  r.input = op_operand(first.at[0], 0);
  r.reads = survey_reads(k, AS_VALUES(inputs), r.input);
  int contiguous = busiest_dimension(&r.reads, -1);
  contiguous = contiguous >= 0 ? contiguous : type_rank(r.input->type) - 1;
  r.shape = kernel_shape(k, r.input);
  r.kept = list_dimensions(&r, false, contiguous);
  r.folded = list_dimensions(&r, true, contiguous);
  r.rows = count_along(k, r.shape, r.kept);
  r.columns = count_along(k, r.shape, r.folded);
  r.slices = index_constant(k->algebra, 1);

  r.feeds_back = r.phases.count > 1;
  OpList stores = fusion_stores(k);
  for (size_t i = 0; i < stores.count; i++) {
    if (kernel_count(k, op_operand(stores.at[i], 1)) == r.rows) {
      PUSH(k->arena, r.row_stores, stores.at[i]);
    } else {
      PUSH(k->arena, r.full_stores, stores.at[i]);
      r.feeds_back |= stores.at[i]->number > 0;
    }
  }
  r.along_columns = r.feeds_back || ints_find(r.kept, contiguous) < 0;
  return r;
}

Value *useful_slices(const Reduction *r, Value *groups, int64_t least_columns) {
  enum { BLOCKS_PER_PROCESSOR = 4 };
  Kernel *k = r->k;
  Value *wanted = host_apply(
      k, OP_DIVSI, host_constant(k, (int64_t)BLOCKS_PER_PROCESSOR * k->target->processors),
      host_at_least(k, groups, 1));
  Value *possible =
      host_apply(k, OP_DIVSI, host_size(k, r->columns), host_constant(k, least_columns));
  return host_at_least(k, host_apply(k, OP_MINSI, wanted, possible), 1);
}

static const Index *slice_index(Kernel *k, Value *count) { return kernel_index(k, count, 1 << 16); }

static bool lower_part(const Reduction *r) {
  return r->along_columns ? lower_row_reduction(r) : lower_column_reduction(r);
}

bool lower_reduction(Kernel *k) {
  Reduction r = reduction_read(k);
  if (k->failed)
    return false;
  Value *slices = r.feeds_back      ? host_constant(k, 1)
                  : r.along_columns ? row_slices(&r)
                                    : column_slices(&r);
  r.slices = slice_index(k, slices);
  if (index_is(r.slices, 1))
    return lower_part(&r);

  ValueList partials = {0};
  Value *count = host_apply(k, OP_MULI, slices, host_size(k, r.rows));
  OpList reduces = r.phases.at[0].reduces;
  for (size_t i = 0; i < reduces.count; i++)
    for (int j = 0; j < reduces.at[i]->result_count; j++) {
      const Type *element = reduces.at[i]->results[j].type->element;
      Value *partial =
          host_scratch(k, count, accumulator_type(k->m, element, element), (int)partials.count);
      PUSH(k->arena, partials, partial);
    }
  r.part = SLICES;
  r.partials = partials.at;
  if (!lower_part(&r))
    return false;

  Kernel *second = kernel_again(k);
  Reduction merge = reduction_read(second);
  merge.part = MERGE;
  merge.partials = partials.at;
  merge.columns = slice_index(second, slices);
  return lower_part(&merge);
}
