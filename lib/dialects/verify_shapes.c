/* The shape verifier's walk, and the helpers of the hooks that it calls. */
#include "hooks.h"

bool same_size(ShapeCheck *check, const Op *op, int a, int64_t a_dimension, int b,
               int64_t b_dimension) {
  Extent x = {op_port(op, a), (int)a_dimension}, y = {op_port(op, b), (int)b_dimension};
  if (extent_size(x) == DYNAMIC || extent_size(y) == DYNAMIC) {
    if (check->same_size)
      check->same_size(check, x, y);
    return true;
  }
  return extent_size(x) == extent_size(y) ||
         op_error(check->m, op,
                  "expects dimension %d of %s to equal dimension %d of %s, found %" PRId64
                  " and %" PRId64,
                  x.dimension, port_name(check->m, op, a), y.dimension, port_name(check->m, op, b),
                  extent_size(x), extent_size(y));
}

bool same_shape(ShapeCheck *check, const Op *op, int a, int b) {
  Module *m = check->m;
  if (!shapes_compatible(port_type(op, a), port_type(op, b)))
    return op_error(m, op, "expects %s to have the shape of %s, %s, found %s", port_name(m, op, a),
                    port_name(m, op, b), ints_text(m, port_type(op, b)->shape),
                    ints_text(m, port_type(op, a)->shape));
  for (int i = 0; i < type_rank(port_type(op, a)); i++)
    same_size(check, op, a, i, b, i);
  return true;
}

bool has_rank(ShapeCheck *check, const Op *op, int port, size_t rank) {
  return port_type(op, port)->shape.count == rank ||
         op_error(check->m, op, "expects %s to have %zu dimension%s, found %s",
                  port_name(check->m, op, port), rank, plural(rank),
                  type_text(check->m, port_type(op, port)));
}

bool require_sizes(ShapeCheck *check, const Op *op, const Formula *lhs, Predicate predicate,
                   const Formula *rhs, const char *rule) {
  Module *m = check->m;
  if (lhs->constant == DYNAMIC || rhs->constant == DYNAMIC) {
    if (check->require)
      check->require(check, lhs, predicate, rhs,
                     format(&m->arena, "'%s' op expects %s", op_name(m, op), rule));
    return true;
  }
  return (predicate == EQUAL ? lhs->constant == rhs->constant : lhs->constant >= rhs->constant) ||
         op_error(m, op, "expects %s, found %" PRId64 " and %" PRId64, rule, lhs->constant,
                  rhs->constant);
}

bool are_dimensions(ShapeCheck *check, const Op *op, const char *name, Ints dimensions, int rank) {
  for (size_t i = 0; i < dimensions.count; i++) {
    int64_t dimension = dimensions.at[i];
    if (dimension < 0 || dimension >= rank)
      return op_error(check->m, op,
                      "expects %s to be dimensions of a rank-%d shape, found %" PRId64, name, rank,
                      dimension);
    if (ints_find(dimensions, dimension) != (int)i)
      return op_error(check->m, op, "lists dimension %" PRId64 " twice in %s", dimension, name);
  }
  return true;
}

static bool check_layout(Module *m, const Op *op, int port) {
  const Type *type = port_type(op, port);
  Layout layout;
  if (type->unranked)
    return op_error(m, op, "expects %s to have a known rank", port_name(m, op, port));
  if (type->kind != TYPE_MEMREF || !type->layout)
    return true;
  if (!memref_layout(type, &layout))
    return op_error(m, op, "expects a layout that strides can express, found %s",
                    type_text(m, type));
  bool known =
      type_is_static(type) && ints_find((Ints){layout.strides, type->shape.count}, DYNAMIC) < 0;
  if (known && op->kind != OP_CALL && op_access(op, port) & WRITE &&
      layout_may_repeat(type->shape, &layout))
    return op_error(m, op, "writes %s, so its strides must keep its elements apart, found %s",
                    port_name(m, op, port), type_text(m, type));
  return true;
}

/* A library op whose result an attribute of this name changes, or NULL. */
static const OpInfo *owner_of_option(const char *name) {
  /* XLA writes these on ops of every kind. */
  if (string_is(name, "backend_config") || string_is(name, "operandSegmentSizes"))
    return NULL;
  for (const OpInfo *info = op_table + 1; info < op_table + OP_COUNT; info++) {
    const AttrSpec *spec = op_attr_spec(info, name);
    if (spec && spec->presence != TUNING && info->dialects & LMHLO_GPU &&
        !(info->traits & STRUCTURAL))
      return info;
  }
  return NULL;
}

/* Products, convolutions and factorisations have near twins, whose options are easily mixed up. */
static bool check_options(Module *m, const Op *op) {
  bool has_twins = op_attr_spec(op_info(op), "precision_config") || op->kind == OP_MHA ||
                   op->kind == OP_PLAIN_CHOLESKY;
  if (!has_twins || op_has(op, STRUCTURAL))
    return true;
  for (size_t i = 0; i < attr_count(op->attrs); i++) {
    const char *name = attr_entry(op->attrs, i).name;
    const OpInfo *owner = op_attr_spec(op_info(op), name) ? NULL : owner_of_option(name);
    if (owner)
      return op_error(m, op, "has no attribute '%s', which belongs to 'lmhlo_gpu.%s'", name,
                      owner->name);
  }
  return true;
}

static bool check_op(ShapeCheck *check, const Op *op) {
  if (op->foreign)
    return true;
  for (int port = 0; port < op_port_count(op); port++)
    if (!check_layout(check->m, op, port))
      return false;
  return (!op_info(op)->check_shapes || op_info(op)->check_shapes(check, op)) &&
         check_options(check->m, op);
}

/* An op that writes the buffer or a view of it, or NULL. What a callee does shows once inlined. */
static const Op *find_writer(Arena *arena, Value *buffer) {
  LIST(Value *) views = {0};
  PUSH(arena, views, buffer);
  for (size_t i = 0; i < views.count; i++)
    FOR_EACH_USE (use, views.at[i]) {
      Op *user = use->user;
      if (op_has(user, VIEW))
        PUSH(arena, views, user->results);
      else if (!user->foreign && user->kind != OP_CALL && user->dialect != HIP &&
               op_access(user, use_index(use)) & WRITE)
        return user;
    }
  return NULL;
}

/* Passes may fold what a constant global holds. `tables` maps a module to its symbols. */
static bool check_stays_constant(Module *m, Arena *arena, Map *tables, const Op *get) {
  const Op *writer = find_writer(arena, get->results), *module = get;
  if (!writer)
    return true;
  while (module->kind != OP_MODULE)
    module = op_parent(module);
  void **table = map_slot_of(arena, tables, module);
  if (!*table) {
    Map symbols = symbol_table(arena, module);
    *table = arena_copy(arena, &symbols, sizeof symbols);
  }
  const Op *global = symbol_find(*table, attr_text(op_attr(get, "name")));
  return !op_attr(global, "constant") ||
         op_error(m, writer, "writes to @%s, which is constant", symbol_name(global));
}

bool verify_shapes(Module *m, const Op *root) {
  ShapeCheck check = {m};
  Arena arena = arena_like(&m->arena);
  Map tables = {0};
  bool ok = true;
  FOR_EACH_NESTED_OP (op, root)
    ok &= check_op(&check, op) &&
          (op->kind != OP_GET_GLOBAL || check_stays_constant(m, &arena, &tables, op));
  arena_destroy(&arena);
  return ok;
}

static void ignore(Diag *diag, Severity severity, Loc loc, const char *message) {}

bool op_shapes_hold(Module *m, const Op *op) {
  Diag *diag = m->diag, silent = {ignore};
  m->diag = &silent;
  bool ok = check_op(&(ShapeCheck){m}, op);
  m->diag = diag;
  return ok;
}

static bool is_runnable_type(const Type *type) {
  const Type *element = type_element(type), *part = type_real_part(element);
  int64_t bytes = element_bytes(part);
  if (type->kind == TYPE_OPAQUE)
    return string_is(type->text, "!hip.tensor_map");
  if (type->kind == TYPE_VECTOR || type->unranked ||
      (element != part && (!part->format || bytes < 4)))
    return false;
  return part->format
             ? part->format->bits % 8 == 0
             : type_is_bool(part) || (bytes && part->width == 8 * bytes && !(bytes & (bytes - 1)));
}

static bool check_runnable(Module *m, const Op *op) {
  if (op->foreign || op_has(op, STRUCTURAL))
    return op_error(m, op, "is not supported: gpuir reads and prints it, but cannot run it");
  const char *reason = op_info(op)->unsupported ? op_info(op)->unsupported(op) : NULL;
  if (reason && op->kind == OP_VALUE_CUSTOM_CALL)
    return op_error(m, op, "@%s is not supported: %s", attr_text(op_attr(op, "call_target_name")),
                    reason);
  if (reason)
    return op_error(m, op, "is not supported: %s", reason);
  if (op->kind == OP_CALL)
    return op_error(
        m, op, "is not supported: @%s is recursive, has no body of one block, or was not inlined",
        attr_text(op_attr(op, "callee")));
  const Attr *value =
      op->kind == OP_CONSTANT || op->kind == OP_ARITH_CONSTANT ? op_attr(op, "value") : NULL;
  if (value && value->kind == ATTR_OPAQUE)
    return op_error(m, op, "is not supported: its elements are elided, sparse or in a resource");
  for (int port = 0; port < op_port_count(op); port++)
    if (!is_runnable_type(port_type(op, port)))
      return op_error(m, op, "is not supported on %s", type_text(m, port_type(op, port)));
  return true;
}

bool op_can_run(Module *m, const Op *op) {
  Diag *diag = m->diag, silent = {ignore};
  m->diag = &silent;
  bool ok = verify_against_table(m, op) && (!op_info(op)->verify || op_info(op)->verify(m, op)) &&
            check_op(&(ShapeCheck){m}, op) && check_runnable(m, op);
  m->diag = diag;
  return ok;
}

static bool check_all_runnable(Module *m, const Op *function, bool on_memory) {
  bool ok = true;
  FOR_EACH_NESTED_OP (op, function)
    if ((bool)(op->dialect & (MEMREF | BUFFERIZATION)) == on_memory)
      ok &= check_runnable(m, op);
  return ok;
}

bool verify_runnable(Module *m, const Op *function) {
  if (!op_body(function) || op_body(function)->next)
    return op_error(m, function, "is not supported: @%s has no body of one block",
                    symbol_name(function));
  Types inputs = function_type(function)->inputs;
  Layout layout;
  for (size_t i = 0; i < inputs.count; i++)
    if (!is_runnable_type(inputs.at[i]) || inputs.at[i]->kind == TYPE_OPAQUE ||
        (inputs.at[i]->kind == TYPE_MEMREF && !memref_layout(inputs.at[i], &layout)))
      return op_error(m, function, "is not supported: argument %zu is %s", i,
                      type_text(m, inputs.at[i]));
  /* Passes make the ops on memory for the others, whose errors they would only repeat. */
  return check_all_runnable(m, function, false) && check_all_runnable(m, function, true);
}
