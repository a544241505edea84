/* Gives each tensor a buffer, and puts each op that computes in an lmhlo.fusion.
 *
 * Before:  %t = mhlo.abs (to_tensor %x)
 *          materialize_in_destination %t in %y
 * After:   lmhlo.fusion { materialize_in_destination (mhlo.abs (to_tensor %x)) in %y }
 *
 * Ops are converted in order. Each leaves loads of its results' buffers in its place, so the
 * operands of the next are loads or leaves.
 */
#include "conversions.h"
#include "convolution/rewrites.h"
#include "dialects/attention.h"
#include "donation.h"
#include "footprints.h"
#include "kernel_rules.h"
#include "layouts.h"
#include "passes/pass.h"
#include "placement.h"
#include "strides.h"
#include "tidy.h"

typedef struct Converter {
  Module *m;
  Op *function;
  Arena arena;
  Sizes *sizes;
  const Placement *placements;
  Map indices;     /* From a Size to its index. The planner shares buffers that have the same. */
  Map temporaries; /* The buffers that were made for results since the last marker. */
  Map *globals;
  bool convolves;
} Converter;

/* store(transpose(%t), %y) becomes store(%t, transposed view of %y), where a kernel makes %t. */
static void fold_views_into_store(Module *m, Op *store) {
  Value *value = op_operand(store, 0), *buffer = accessed_buffer(store);
  Layout layout;
  if (!value->op || !op_is_view(value->op) || !static_layout(buffer->type, &layout))
    return;
  for (int i = 0; i < MAX_VIEW_DEPTH && value->op; i++) {
    Layout before = layout;
    if (!layout_of_operand(m, value->op, &before))
      break;
    layout = before;
    value = op_operand(value->op, 0);
  }
  if (value == op_operand(store, 0) || !value->op || !op_computes(value->op))
    return;
  Builder b = builder_before(m, store);
  use_set(&store->operands[0], value);
  use_set(&store->operands[1], build_strided_view(&b, buffer, value->type->shape, &layout));
}

static Value *build_temporary(Converter *c, Builder *b, Value *tensor) {
  Value *indices[MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < type_rank(tensor->type); i++) {
    if (tensor->type->shape.at[i] != DYNAMIC)
      continue;
    const Size *size = sizes_find(c->sizes, (Extent){tensor, i});
    void **index = map_slot_of(&c->arena, &c->indices, size);
    indices[count++] = *index = *index ? *index : size_build(b, size);
  }
  return build_alloc(b, temporary_type(c->m, tensor, c->convolves), (Values){indices, count});
}

/* A builder for the body of a new fusion. */
static Builder build_fusion(Builder *b) {
  Builder inside =
      builder_at_end(b->m, op_body(build_op(b, OP_FUSION, NO_VALUES, NO_TYPES, NULL)), b->origin);
  inside.before = build_op(&inside, OP_TERMINATOR, NO_VALUES, NO_TYPES, NULL);
  return inside;
}

static Value *build_inside(Builder *inside, Value *value) {
  return value_is_leaf(value) ? build_leaf(inside, value)
                              : build_load(inside, accessed_buffer(value->op));
}

/* A load of a new buffer that holds the value. */
static Value *build_spill(Converter *c, Builder *b, Value *value) {
  Value *buffer = build_temporary(c, b, value);
  if (value_is_leaf(value) || defined_by(value, OP_TO_TENSOR)) {
    Builder inside = build_fusion(b);
    build_store(&inside, build_inside(&inside, value), buffer);
  } else {
    build_store(b, value, buffer);
  }
  Value *load = build_load(b, buffer);
  sizes_share(c->sizes, load, value);
  return load;
}

static void replace_by_load(Converter *c, Builder *b, Value *value, Value *buffer) {
  Value *load = build_value(b, OP_TO_TENSOR, VALUES(buffer), value->type, NULL);
  sizes_share(c->sizes, load, value);
  value_replace(value, load);
}

static const Attr *global_for(Converter *c, const Op *constant, const Type *type) {
  Module *m = c->m;
  Block *module = c->function->block;
  if (!c->globals->count)
    *c->globals = symbol_table(&m->arena, module->region->op);
  const Attr *value = op_attr(constant, "value"), *known = map_get_of(c->globals, value);
  if (known)
    return known;
  const char *name;
  size_t suffix = c->globals->count / 2;
  do
    name = format(&m->arena, "constant_%zu", suffix++);
  while (symbol_find(c->globals, name));
  Builder b = {m, module, c->function, constant->origin};
  *map_slot(&m->arena, c->globals, name, strlen(name)) =
      build_op(&b, OP_GLOBAL, NO_VALUES, NO_TYPES,
               DICTIONARY(m, {"sym_name", attr_string(m, name)},
                          {"sym_visibility", attr_string(m, "private")}, {"constant", attr_unit(m)},
                          {"type", attr_type(m, type)}, {"initial_value", value}));
  return *map_slot_of(&m->arena, c->globals, value) = (void *)attr_symbol(m, name);
}

static void convert_constant(Converter *c, Op *op) {
  Builder b = builder_before(c->m, op);
  const Type *type = type_memref(c->m, op->results->type->shape, op->results->type->element);
  replace_by_load(c, &b, op->results,
                  build_value(&b, OP_GET_GLOBAL, NO_VALUES, type,
                              DICTIONARY(c->m, {"name", global_for(c, op, type)})));
}

static bool convert_alias(Converter *c, Op *view) {
  const Op *load = defined_by(op_operand(view, 0), OP_TO_TENSOR);
  Layout layout;
  if (!load || !static_layout(operand_type(load, 0), &layout) ||
      !layout_of_result(c->m, view, &layout))
    return false;
  Builder b = builder_before(c->m, view);
  replace_by_load(
      c, &b, view->results,
      build_strided_view(&b, accessed_buffer(load), view->results->type->shape, &layout));
  return true;
}

/* Makes each tensor operand a load or a leaf. Matrices are read from memory. */
static void prepare_operands(Converter *c, Builder *b, Op *op) {
  bool only_matrices = op->kind == OP_VALUE_FUSION ? fusion_kind(op) >= FUSION_GEMM
                                                   : op_fusion_kind(op) == FUSION_TRIANGULAR;
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    bool is_matrix = only_matrices || use_is_matrix(&op->operands[i]);
    if (value->type->kind == TYPE_TENSOR && !defined_by(value, OP_TO_TENSOR) &&
        (is_matrix || !value_is_leaf(value)))
      use_set(&op->operands[i], build_spill(c, b, value));
  }
}

/* The temporary that holds what the result updates, if nothing later reads it. Earlier kernels have
 * loads of their own by now. */
static Value *dead_temporary(const Converter *c, const Value *result) {
  const Value *operand = updated_operand(result);
  const Op *load = operand ? defined_by(operand, OP_TO_TENSOR) : NULL;
  if (!load || !has_one_use(operand) || !map_get_of(&c->temporaries, accessed_buffer(load)))
    return NULL;
  FOR_EACH_USE (use, accessed_buffer(load)) {
    const Op *user = use->user;
    if (user != load && user->block == load->block && op_is_used(user))
      return NULL;
  }
  return accessed_buffer(load);
}

/* Lists the buffers that the kernel stores a result in, and makes its other users load it. */
static ValueList take_destinations(Converter *c, Builder *before, Builder *after, Value *result) {
  ValueList buffers = {0};
  Value *home = NULL;
  for (Use *use = result->uses, *next; use; use = next) {
    next = use->next;
    Op *user = use->user;
    if (user->block != before->block || !c->placements[user->number].is_direct)
      continue;
    PUSH(&c->arena, buffers, accessed_buffer(user));
    if (c->placements[user->number].is_home)
      home = accessed_buffer(user);
    op_erase(user);
  }
  if (!home && (result->uses || op_needs_homes(result->op))) {
    home = dead_temporary(c, result);
    home = home ? home : build_temporary(c, before, result);
    *map_slot_of(&c->arena, &c->temporaries, home) = home;
    PUSH(&c->arena, buffers, home);
  }
  if (result->uses)
    replace_by_load(c, after, result, home);
  return buffers;
}

/* Takes buffers in the order of the value form, and puts each output after its group's inputs. */
static void build_on_buffers(Converter *c, Builder *b, const Op *op, Value *const *buffers) {
  int period = op->operand_count / op->result_count;
  ValueList operands = {0};
  for (int i = 0; i < op->result_count; i++) {
    for (int j = 0; j < period; j++)
      PUSH(&c->arena, operands, buffers[i * period + j]);
    PUSH(&c->arena, operands, buffers[op->operand_count + i]);
  }
  build_op(b, op->kind, AS_VALUES(operands), NO_TYPES, op->attrs);
}

/* A named gemm or an attention that only loads and stores needs no fusion around it. */
static bool convert_to_plain(Converter *c, Builder *b, Op *op, const ValueList *destinations) {
  /* Only attention's value form may leave its result in f32. */
  const Type *result = op->results->type->element;
  if (op->kind == OP_ATTENTION && element_bytes(result) == 4 &&
      result != operand_type(op, QUERY)->element)
    return false;
  Value **buffers = NEW(&c->arena, Value *, op_port_count(op));
  for (int i = 0; i < op->operand_count; i++) {
    if (value_is_leaf(op_operand(op, i)))
      return false;
    buffers[i] = accessed_buffer(op_operand(op, i)->op);
  }
  for (int i = 0; i < op->result_count; i++) {
    if (destinations[i].count != 1)
      return false;
    buffers[op->operand_count + i] = destinations[i].at[0];
  }
  if (op->kind == OP_ATTENTION)
    build_attention_twin(b, op, buffers);
  else
    build_on_buffers(c, b, op, buffers);
  op_erase(op);
  return true;
}

static void move_inside(Converter *c, Builder *inside, Op *op) {
  Map copies = {0};
  for (int i = 0; i < op->operand_count; i++) {
    if (operand_type(op, i)->kind != TYPE_TENSOR)
      continue;
    void **copy = map_slot_of(&c->arena, &copies, op_operand(op, i));
    *copy = *copy ? *copy : build_inside(inside, op_operand(op, i));
    use_set(&op->operands[i], *copy);
  }
  op_move(inside->block, inside->before, op);
}

static void convert_kernel(Converter *c, Op *op) {
  Builder b = builder_before(c->m, op);
  prepare_operands(c, &b, op);
  /* The ops after this one may be stores that go, so new loads stand before a mark of our own. */
  Builder after = {c->m, op->block, op->next, op->origin};
  after.before = build_index(&after, 0)->op;
  ValueList *destinations = NEW(&c->arena, ValueList, op->result_count);
  for (int i = 0; i < op->result_count; i++)
    destinations[i] = take_destinations(c, &b, &after, &op->results[i]);
  op_erase(after.before);
  /* A factorisation's buffer form would need a scratch buffer. */
  if (op_has(op, TWO_FORMS) && op->kind != OP_CHOLESKY && convert_to_plain(c, &b, op, destinations))
    return;

  Builder inside = build_fusion(&b);
  move_inside(c, &inside, op);
  for (int i = 0; i < op->result_count; i++)
    for (size_t j = 0; j < destinations[i].count; j++)
      build_store(&inside, &op->results[i], destinations[i].at[j]);
  if (op->kind == OP_VALUE_FUSION) {
    dissolve_fusion(op);
    erase_dead_ops(inside.block);
  }
}

static void convert_op(Converter *c, Op *op) {
  const Placement *placement = &c->placements[op->number];
  Builder b = builder_before(c->m, op);
  if (op_is_marker(op)) {
    c->temporaries = (Map){0}; /* A loop reads them again in its next round. */
  } else if (placement->is_copied ||
             (c->convolves && op->kind == OP_TO_TENSOR && pays_to_repack(c->m, op))) {
    value_replace(op->results, build_spill(c, &b, op->results));
  } else if (op->kind == OP_MATERIALIZE) {
    if (value_is_leaf(op_operand(op, 0)) || defined_by(op_operand(op, 0), OP_TO_TENSOR))
      convert_kernel(c, op);
  } else if (op->kind == OP_CONSTANT || op->kind == OP_ARITH_CONSTANT) {
    if (op->result_count && op->results->type->kind == TYPE_TENSOR && !op_is_leaf(op))
      convert_constant(c, op);
  } else if (placement->computes && !(placement->is_alias && convert_alias(c, op))) {
    convert_kernel(c, op);
  }
}

/* Anyone can write an mhlo.fusion, but only some are kernels. */
static bool dissolve_misfits(Module *m, Sizes *sizes, Block *body) {
  bool any = false;
  FOR_EACH_OP_SAFELY (op, body)
    if (op->kind == OP_VALUE_FUSION && !fusion_is_kernel(m, sizes, op)) {
      dissolve_fusion(op);
      any = true;
    }
  return any;
}

static Sizes *prepare_function(Module *m, Op *function) {
  Block *body = op_body(function);
  for (;;) {
    FOR_EACH_OP (op, body)
      if (op->kind == OP_MATERIALIZE)
        fold_views_into_store(m, op);
    Sizes *sizes = tidy_keeping_sizes(m, function);
    if (!sizes || !dissolve_misfits(m, sizes, body))
      return sizes;
    sizes_destroy(sizes);
  }
}

static bool uses_tensors(const Block *body) {
  FOR_EACH_OP (op, body)
    for (int i = 0; i < op_port_count(op); i++)
      if (port_type(op, i)->kind == TYPE_TENSOR)
        return true;
  return false;
}

static bool convert_body(Module *m, Op *function, Map *globals) {
  Converter c = {m,
                 function,
                 arena_like(&m->arena),
                 prepare_function(m, function),
                 .globals = globals,
                 .convolves = has_convolution(function)};
  if (!c.sizes)
    return false;
  c.placements = place_values(m, &c.arena, function);
  OpList ops = {0};
  FOR_EACH_OP (op, op_body(function))
    PUSH(&c.arena, ops, op);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.at[i]->block)
      convert_op(&c, ops.at[i]);
  erase_dead_ops(op_body(function));
  sizes_destroy(c.sizes);
  arena_destroy(&c.arena);
  return true;
}

bool function_to_buffers(Module *m, Op *function, Map *globals) {
  if (!function_is_straight(function))
    return true;
  flatten_control_flow(m, function, true);
  if (uses_tensors(op_body(function)) && !convert_body(m, function, globals))
    return false;
  separate_overlaps(m, function);
  name_convolutions(m, function);
  return true;
}

static bool run(Module *m, Op *module, const Step *step) {
  signatures_to_buffers(m, module);
  Map globals = {0};
  bool ok = true;
  FOR_EACH_OP (op, op_body(module))
    if (op->kind == OP_MODULE)
      ok &= run(m, op, step);
    else if (op->kind == OP_FUNC)
      ok &= function_to_buffers(m, op, &globals);
  return ok;
}

const Pass to_buffers_pass = {
    .name = "to-buffers",
    .title = "ToBuffers",
    .help = "Give each tensor a buffer, and each kernel an lmhlo.fusion",
    .scope = ON_MODULE,
    .needs_shapes = true,
    .run = run,
};
