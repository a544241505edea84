/* Puts buffers at the borders of functions: a tensor argument becomes a memref that is loaded, and
 * a tensor result a new memref that is stored to. */
#include "conversions.h"
#include "donation.h"

static const Type *buffer_type(Module *m, const Type *type) {
  return type->kind == TYPE_TENSOR && !type->unranked ? type_memref(m, type->shape, type->element)
                                                      : type;
}

static Types buffer_types(Module *m, Types types) {
  const Type **converted = NEW(&m->arena, const Type *, types.count);
  for (size_t i = 0; i < types.count; i++)
    converted[i] = buffer_type(m, types.at[i]);
  return (Types){converted, types.count};
}

static void receive_as_buffer(Builder *b, Value *value) {
  const Type *tensor = value->type;
  if (buffer_type(b->m, tensor) == tensor)
    return;
  value->type = buffer_type(b->m, tensor);
  Value *load = build_value(b, OP_TO_TENSOR, VALUES(value), tensor, NULL);
  value_replace(value, load);
  use_set(load->op->operands, value);
}

static void pass_as_buffers(Module *m, Op *op) {
  Builder b = builder_before(m, op);
  for (int i = 0; i < op->operand_count; i++) {
    Value *tensor = op_operand(op, i);
    if (buffer_type(m, tensor->type) == tensor->type)
      continue;
    use_set(&op->operands[i], build_alloc_like(&b, tensor));
    build_store(&b, tensor, op_operand(op, i));
  }
}

static bool is_converted(const Op *function) {
  return !op_body(function) || function_is_straight(function);
}

static void convert_function(Module *m, Op *function) {
  const Type *type = function_type(function);
  type = type_function(m, buffer_types(m, type->inputs), buffer_types(m, type->results));
  op_set_attr(m, function, "function_type", attr_type(m, type));
  Block *body = op_body(function);
  if (!body)
    return;
  Builder b = {m, body, body->first, function->origin};
  for (size_t i = 0; i < body->arguments.count; i++)
    receive_as_buffer(&b, body->arguments.at[i]);
  use_donations(m, function);
  pass_as_buffers(m, body->last);
}

void signatures_to_buffers(Module *m, Op *module) {
  Map symbols = symbol_table(&m->arena, module);
  FOR_EACH_OP (function, op_body(module)) {
    if (function->kind == OP_MODULE)
      continue;
    if (function->kind == OP_FUNC && is_converted(function))
      convert_function(m, function);
    FOR_EACH_NESTED_OP (call, function) {
      const Op *callee =
          call->kind == OP_CALL ? symbol_find(&symbols, attr_text(op_attr(call, "callee"))) : NULL;
      if (!callee || !is_converted(callee))
        continue;
      pass_as_buffers(m, call);
      Builder b = {m, call->block, call->next, call->origin};
      for (int i = 0; i < call->result_count; i++)
        receive_as_buffer(&b, &call->results[i]);
    }
  }
}
