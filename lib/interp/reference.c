/* Brings a copy of a function into the small form that the interpreter runs. */
#include "dialects/control.h"
#include "dialects/forms.h"
#include "dialects/indexing.h"
#include "interp/interpreter.h"

/* A conversion must round, and a value from outside has the type that it has. */
static bool can_widen(const Block *body) {
  FOR_EACH_OP (op, body) {
    if (op->kind == OP_CONVERT || op->kind == OP_BITCAST_CONVERT)
      return false;
    for (int i = 0; i < op->operand_count; i++)
      if (value_block(op_operand(op, i)) != body)
        return false;
  }
  return true;
}

static void widen(Module *m, Value *scalar, int format) {
  const Type *element = scalar->type->element, *wide = type_float(m, format);
  if (element->kind == TYPE_COMPLEX)
    wide = type_get(m, (Type){TYPE_COMPLEX, .element = wide});
  if (!type_is_integral(element) && element_bytes(element) < element_bytes(wide))
    scalar->type = type_with_element(m, scalar->type, wide);
}

/* Makes a region accumulate in a wider format, so that it rounds only once. */
static void widen_reducer(Module *m, Block *body, int format) {
  if (!can_widen(body))
    return;
  for (size_t i = 0; i < body->arguments.count; i++)
    widen(m, body->arguments.at[i], format);
  FOR_EACH_OP (op, body)
    if (op->result_count)
      widen(m, op->results, format);
}

/* Only arguments have sizes before anything has run. */
static void resolve_dims(Module *m, Reference *reference) {
  OpList dims = {0};
  FOR_EACH_NESTED_OP (op, reference->function)
    if (op->kind == OP_TENSOR_DIM && op_operand(op, 0)->op)
      PUSH(&m->arena, dims, op);
  for (size_t i = 0; i < dims.count; i++) {
    Builder b = builder_before(m, dims.at[i]);
    Value *dim = dims.at[i]->results;
    value_replace(dim, size_build(&b, sizes_find_index(reference->sizes, dim)));
    op_erase(dims.at[i]);
  }
}

static Value *build_result_buffer(Builder *b, Sizes *sizes, Value *tensor) {
  Value *operands[MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < type_rank(tensor->type); i++)
    if (tensor->type->shape.at[i] == DYNAMIC)
      operands[count++] = size_build(b, sizes_find(sizes, (Extent){tensor, i}));
  Value *buffer = build_alloc(b, type_memref(b->m, tensor->type->shape, tensor->type->element),
                              (Values){operands, count});
  build_store(b, tensor, buffer);
  return buffer;
}

bool reference_create(Reference *reference, Module *m, const Op *function) {
  *reference = (Reference){0};
  Op *holder = op_create(m, OP_MODULE, NO_VALUES, NO_TYPES, 1);
  region_append(holder->regions, block_create(m));
  Builder b = builder_at_end(m, op_body(holder), function->origin);
  Op *copy = reference->function = build_copy(&b, function, &m->arena, &reference->copies);
  flatten_control_flow(m, copy, false);
  wrap_in_fusions(m, copy);
  if (!(reference->sizes = sizes_create(m, copy)))
    return false;
  resolve_dims(m, reference);
  FOR_EACH_NESTED_OP (op, copy)
    /* Short windows and scatters have a natural order, and other programs' results keep it. */
    if (op->kind == OP_REDUCE || (op->kind == OP_REDUCE_WINDOW && pooling_of(m, op).scanned >= 0))
      widen_reducer(m, op_body(op), FORMAT_F64);
    else if (combiner_of(op))
      widen_reducer(m, combiner_of(op), FORMAT_F32);
  Op *end = op_body(copy)->last;
  b = builder_before(m, end);
  for (int i = 0; i < end->operand_count; i++)
    if (operand_type(end, i)->kind == TYPE_TENSOR)
      use_set(&end->operands[i], build_result_buffer(&b, reference->sizes, op_operand(end, i)));
  return true;
}

void reference_destroy(Reference *reference) {
  if (reference->sizes)
    sizes_destroy(reference->sizes);
  reference->sizes = NULL;
}
