#include "dialects/forms.h"
#include "dialects/attention.h"
#include "dialects/fusion.h"
#include "dialects/indexing.h"
#include "dialects/triangular.h"

bool op_has_value_form(const Op *op) {
  return op_on_buffers(op) && op->operand_count && !op_has(op, STRUCTURAL) &&
         !(op_info(op)->unsupported && op_info(op)->unsupported(op));
}

static void build_twin(Builder *b, const Op *op, Value **ports);

/* A reducer on buffers becomes one on values by following what each scalar buffer holds. */
static void convert_reducer(Module *m, const Block *from, Block *to, Origin origin) {
  Arena arena = arena_like(&m->arena);
  Map held = {0};
  Builder b = builder_at_end(m, to, origin);
  bool on_values = from->last->kind == OP_YIELD;
  size_t count = from->arguments.count / (on_values ? 2 : 3);
  for (size_t i = 0; i < 2 * count; i++) {
    const Type *type = type_tensor(m, (Ints){0}, from->arguments.at[i]->type->element);
    *map_slot_of(&arena, &held, from->arguments.at[i]) = block_add_argument(m, to, type, origin);
  }
  /* The result's buffer is the accumulator's, until it is written. */
  for (size_t i = 0; !on_values && i < count; i++)
    *map_slot_of(&arena, &held, from->arguments.at[2 * count + i]) = to->arguments.at[i];
  FOR_EACH_OP (op, from) {
    b.origin = op->origin;
    if (on_values) {
      build_copy(&b, op, &arena, &held);
    } else if (op->kind == OP_ALLOC) {
      *map_slot_of(&arena, &held, op->results) = build_splat(&b, 0, 0, op->results);
    } else if (op_has_value_form(op)) {
      Value **ports = NEW(&arena, Value *, op->operand_count);
      for (int i = 0; i < op->operand_count; i++)
        ports[i] = map_get_of(&held, op_operand(op, i));
      build_twin(&b, op, ports);
      *map_slot_of(&arena, &held, op_output(op)) = ports[op->operand_count - 1];
    }
  }
  if (!on_values) {
    Value **results = NEW(&arena, Value *, count);
    for (size_t i = 0; i < count; i++)
      results[i] = map_get_of(&held, from->arguments.at[2 * count + i]);
    build_op(&b, OP_YIELD, (Values){results, count}, NO_TYPES, NULL);
  }
  arena_destroy(&arena);
}

/* The elements of a buffer's constant may have any shaped type, and may have been elided. */
static const Attr *retyped(Module *m, const Attr *elements, const Type *tensor) {
  return elements->kind == ATTR_DENSE
             ? attr_dense(m, tensor, elements->data, elements->count)
             : attr_get(m, (Attr){ATTR_OPAQUE, .type = tensor, .text = elements->text}, 0);
}

/* The same row on values. Its outputs are its last operands. */
static void build_twin(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  int inputs = op->operand_count - op_output_count(op);
  Value *output = op_output(op);
  if (op->kind == OP_IOTA || op->kind == OP_RESHAPE || op->kind == OP_BROADCAST_IN_DIM) {
    ports[inputs] = build_sized_like(b, op->kind, inputs ? ports[0] : NULL, output,
                                     output->type->element, op->attrs);
    return;
  }
  bool full =
      op->kind == OP_REDUCE && op_list(m, op, "dimensions").count == ports[0]->type->shape.count;
  const Type **types = NEW(&m->arena, const Type *, op->operand_count - inputs);
  for (int i = inputs; i < op->operand_count; i++)
    types[i - inputs] =
        type_tensor(m, full ? (Ints){0} : operand_type(op, i)->shape, operand_type(op, i)->element);
  const Attr *attrs = op->attrs;
  if (op->kind == OP_CONSTANT)
    attrs = dictionary_with(m, attrs, "value", retyped(m, op_attr(op, "value"), *types));
  Op *twin = build_op(b, op->kind, (Values){ports, (size_t)inputs},
                      (Types){types, (size_t)(op->operand_count - inputs)}, attrs);
  for (int i = 0; i < op->region_count; i++)
    convert_reducer(m, op->regions[i].first, twin->regions[i].first, op->origin);
  for (int i = inputs; i < op->operand_count; i++) {
    ports[i] = &twin->results[i - inputs];
    if (full && type_rank(operand_type(op, i)))
      ports[i] = build_sized_like(b, OP_RESHAPE, ports[i], op_operand(op, i),
                                  ports[i]->type->element, NULL);
  }
}

/* Takes what the op reads, and gives what it writes. */
static Op *build_sorted_twin(Builder *b, const Op *op, Value **ports, const Attr *attrs) {
  Module *m = b->m;
  ValueList inputs = {0};
  LIST(const Type *) types = {0};
  for (int i = 0; i < op->operand_count; i++)
    if (op_access(op, i) & READ)
      PUSH(&m->arena, inputs, ports[i]);
    else if (op_access(op, i) & WRITE)
      PUSH(&m->arena, types,
           type_tensor(m, operand_type(op, i)->shape, operand_type(op, i)->element));
  return build_op(b, op->kind, AS_VALUES(inputs), (Types){types.at, types.count}, attrs);
}

/* For an op whose outputs stand among its inputs. */
static void take_results(const Op *op, const Op *twin, Value **ports) {
  Value *result = twin->results;
  for (int i = 0; i < op->operand_count; i++)
    if (op_access(op, i) & WRITE)
      ports[i] = result++;
}

void build_value_form(Builder *b, const Op *op) {
  Value **ports = NEW(&b->m->arena, Value *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    if (op_access(op, i) & READ)
      ports[i] = build_load(b, op_operand(op, i));
  if (op->kind == OP_ATTENTION)
    take_results(op, build_attention_twin(b, op, ports), ports);
  else if (op->kind == OP_GROUPED_GEMM || op->kind == OP_CHOLESKY)
    take_results(op, build_sorted_twin(b, op, ports, op->attrs), ports);
  else if (op->kind == OP_TRIANGULAR_SOLVE)
    take_results(op, build_sorted_twin(b, op, ports, solve_without_layouts(b->m, op)), ports);
  else
    (op_info(op)->decompose ? op_info(op)->decompose : build_twin)(b, op, ports);
  for (int i = 0; i < op->operand_count; i++)
    if (op_access(op, i) & WRITE)
      build_store(b, ports[i], op_operand(op, i));
}

bool op_is_shorthand(const Op *op) {
  const OpInfo *info = op_info(op);
  return op->dialect & (VALUE_DIALECTS | SDY) && info->decompose &&
         !(info->unsupported && info->unsupported(op));
}

void decompose_op(Module *m, Op *op) {
  Value **ports = NEW(&m->arena, Value *, op_port_count(op));
  for (int i = 0; i < op->operand_count; i++)
    ports[i] = op_operand(op, i);
  Builder b = builder_before(m, op);
  op_info(op)->decompose(&b, op, ports);
  for (int i = 0; i < op->result_count; i++)
    value_replace(&op->results[i], ports[op->operand_count + i]);
  op_erase(op);
}

/* Replaces each named op inside `root` by its decomposition, and each mhlo.fusion by its contents.
 */
static void decompose_within(Module *m, Op *root) {
  FOR_EACH_OP_SAFELY (op, op_body(root)) {
    if (op->kind == OP_FUSION || op->kind == OP_VALUE_FUSION)
      decompose_within(m, op);
    if (op->kind == OP_VALUE_FUSION)
      dissolve_fusion(op);
    else if (op_info(op)->decompose && !op_on_buffers(op))
      decompose_op(m, op);
  }
}

void wrap_in_fusions(Module *m, Op *function) {
  decompose_within(m, function);
  FOR_EACH_OP_SAFELY (op, op_body(function)) {
    if (!op_has_value_form(op))
      continue;
    Builder b = builder_before(m, op);
    b = builder_at_end(m, op_body(build_op(&b, OP_FUSION, NO_VALUES, NO_TYPES, NULL)), op->origin);
    build_value_form(&b, op);
    build_op(&b, OP_TERMINATOR, NO_VALUES, NO_TYPES, NULL);
    op_erase(op);
    decompose_within(m, b.block->region->op);
  }
}
