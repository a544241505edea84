#include "dialects/fusion.h"
#include "dialects/forms.h"
#include "ir/buffer.h"

FusionKind fusion_kind(const Op *fusion) {
  FusionKind kind = FUSION_LOOP;
  FOR_EACH_OP (op, op_body(fusion))
    kind = MAX(kind, op->kind == OP_DOT_GENERAL ? FUSION_GEMM
                     : op->kind == OP_REDUCE    ? FUSION_REDUCTION
                                                : FUSION_LOOP);
  return kind;
}

/* Whether the load's elements reach `store`, and no other, through elementwise ops alone. */
static bool stays_in_place(const Op *load, const Op *store) {
  FOR_EACH_OP (op, load->block) {
    op->number = op == load;
    for (int i = 0; i < op->operand_count; i++) {
      const Op *source = op_operand(op, i)->op;
      if (!source || source->block != load->block || !source->number || op->kind == OP_TENSOR_DIM)
        continue;
      if (op != store && !(op_has(op, ELEMENTWISE) &&
                           type_rank(operand_type(op, i)) == type_rank(op->results->type)))
        return false;
      op->number = true;
    }
  }
  return store->number;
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
  Value *sizes[MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < type_rank(source->type); i++)
    if (source->type->shape.at[i] == DYNAMIC)
      sizes[count++] = build_size(b, (Extent){source, i});
  Value *copy = build_value(
      b, OP_ALLOC, (Values){sizes, count},
      type_memref(m, source->type->shape, source->type->element),
      DICTIONARY(m, {"operandSegmentSizes", attr_dense_array(m, 32, INTS((int64_t)count, 0))}));
  Builder inside =
      builder_at_end(m, op_body(build_op(b, OP_FUSION, NO_VALUES, NO_TYPES, NULL)), b->origin);
  build_store(&inside, build_load(&inside, source), copy);
  build_op(&inside, OP_TERMINATOR, NO_VALUES, NO_TYPES, NULL);
  return copy;
}

void separate_overlaps(Module *m, Op *function) {
  FOR_EACH_OP (fusion, op_body(function)) {
    if (fusion->kind != OP_FUSION)
      continue;
    Builder b = builder_before(m, fusion);
    FOR_EACH_OP (load, op_body(fusion))
      if (load->kind == OP_TO_TENSOR && is_overwritten(load))
        use_set(load->operands, build_snapshot(&b, op_operand(load, 0)));
  }
}
