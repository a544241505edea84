/* Brings each group of a grouped gemm to a form that hides its sizes and layout, and builds the one
 * fusion that stands for the groups of a form.
 *
 * Before:  store(transpose(dot(a, slice(b)) + broadcast(bias)))
 * After:   store(dot(load, load) + load), with an address for each load and store
 */
#include "dialects/forms.h"
#include "dialects/product.h"
#include "gemm_groups.h"
#include "table.h"

enum { AXES = 3, MOST_NODES = 20000 };

typedef struct Tracer {
  Kernel *k;
  Scope *scope; /* It knows where the products' elements go. */
  const Point *axes;
  Map common; /* From each group's axes to those. */
  Group *group;
  Map known; /* Of that group: the numbers of nodes. */
  int product;
  bool failed;
} Tracer;

static Operand operand_in(Kernel *k, Op *dot, Space space) {
  Product product = product_of(k->m, dot);
  if (space != RESULT_SPACE)
    return (Operand){op_operand(dot, space), product.batch[space], product.free[space],
                     product.contracting[space]};
  int64_t *all = NEW(k->arena, int64_t, MAX_RANK);
  for (int i = 0; i < MAX_RANK; i++)
    all[i] = i;
  size_t batch = product.batch[LHS].count, rows = product.free[LHS].count;
  return (Operand){dot->results,
                   {all, batch},
                   {all + batch, rows},
                   {all + batch + rows, product.free[RHS].count}};
}

/* Gives the space its shape, and returns the point that its axes name in the product's port. */
static const Point *open_space(Tracer *t, Group *group, Space space) {
  Kernel *k = t->k;
  Operand operand = operand_in(k, group->product, space);
  const Ints dimensions[AXES] = {operand.batch, operand.rows, operand.columns};
  const Index *sizes[AXES], *at[AXES];
  for (int i = 0; i < AXES; i++) {
    sizes[i] = count_along(k, kernel_shape(k, operand.value), dimensions[i]);
    at[i] = index_variable(k->algebra, "", sizes[i], 1);
    index_assign(k->algebra, &t->common, at[i], t->axes->at[i]);
  }
  group->shapes[space] = point_create(k->algebra, sizes, AXES);
  return operand_point(&(Gemm){k}, operand, at[0], at[1], at[2]);
}

static void describe(Tracer *t, const void *interned) {
  text_bytes(&t->group->form, &interned, sizeof interned);
}

static int add_node(Tracer *t, Node node, OpKind kind) {
  int head[] = {kind, node.space, node.operands[0], node.operands[1], node.operands[2]};
  text_bytes(&t->group->form, head, sizeof head);
  describe(t, op_output(node.op)->type->element);
  PUSH(t->k->arena, t->group->nodes, node);
  t->failed |= t->group->nodes.count > MOST_NODES;
  return (int)t->group->nodes.count - 1;
}

/* The batch's bit says that neither other axis is contiguous. */
static unsigned contiguous_axes(Tracer *t, const Index *offset, const Point *shape) {
  if (!point_product(t->k->algebra, shape)->count)
    return ~0U;
  unsigned are = 0, may_be = 0;
  for (int i = 1; i < AXES; i++) {
    const Index *stride, *rest;
    index_split(t->k->algebra, offset, t->axes->at[i], &stride, &rest);
    are |= (unsigned)index_is(stride, 1) << i;
    may_be |= (unsigned)index_is(shape->at[i], 1) << i;
  }
  return (are ? are : 1) | may_be;
}

/* Strides may differ within a form, but the divisions that a reshape leaves may not. */
static int add_indexed(Tracer *t, Node node, OpKind kind, const Index *index) {
  Algebra *a = t->k->algebra;
  node.index = index_substitute(a, index, &t->common);
  const Index *divisions = index_constant(a, 0), *factor;
  for (size_t i = 0; i < node.index->count; i++) {
    const Index *variables = term_variables(a, node.index->terms[i], &factor);
    if (variables->terms->degree && variables->terms->atoms[0]->kind == ATOM_QUOTIENT)
      divisions = index_add(a, divisions, variables);
  }
  describe(t, divisions);
  if (kind != OP_IOTA)
    node.contiguous = contiguous_axes(t, node.index, t->group->shapes[node.space]);
  return add_node(t, node, kind);
}

/* Its bits may differ within a form, if an index can hold them. */
static int add_constant(Tracer *t, Node node) {
  const Attr *value = op_attr(node.op, "value");
  const Type *element = node.op->results->type->element;
  int64_t bytes = element_bytes(element), bits = INT64_MIN;
  if (element->kind != TYPE_COMPLEX && !type_is_bool(element))
    bits = (int64_t)bits_load(value->data, bytes);
  if (bits != INT64_MIN)
    node.index = index_constant(t->k->algebra, bits);
  describe(t, node.index ? NULL : module_intern(t->k->m, value->data, (size_t)bytes));
  return add_node(t, node, OP_CONSTANT);
}

static int trace(Tracer *t, Value *value, const Point *point, Space space);

static int trace_elementwise(Tracer *t, Node node, const Point *point) {
  Kernel *k = t->k;
  const Op *op = node.op;
  const void *key[] = {op, point, &t->group->shapes[node.space]};
  const int *known = map_get(&t->known, key, sizeof key);
  if (known)
    return *known;
  for (int i = 0; i < op->operand_count; i++) {
    const Point *own = type_rank(operand_type(op, i)) ? point : point_create(k->algebra, NULL, 0);
    node.operands[i] = trace(t, op_operand(op, i), own, node.space);
  }
  for (const AttrSpec *spec = op_info(op)->attrs; spec && spec->name; spec++)
    describe(t, op_attr(op, spec->name));
  int number = add_node(t, node, op->kind);
  *map_slot(k->arena, &t->known, arena_copy(k->arena, key, sizeof key), sizeof key) =
      arena_copy(k->arena, &number, sizeof number);
  return number;
}

/* Each use of a leaf is a node, so that it does not matter which leaves a group happens to share.
 */
static int trace(Tracer *t, Value *value, const Point *point, Space space) {
  const Op *op = follow_moves(t->scope, value, &point)->op;
  Node node = {op, space, .contiguous = ~0U};
  if (!op || t->failed)
    return t->failed = true, 0;
  if (op_has(op, ELEMENTWISE))
    return trace_elementwise(t, node, point);
  if (op == t->group->product && space == RESULT_SPACE &&
      point == scope_position(t->scope, op->results))
    return t->product;
  if (op->kind == OP_TO_TENSOR)
    return add_indexed(t, node, op->kind, address_of(t->k, op_operand(op, 0), point).offset);
  if (op->kind == OP_IOTA || op->kind == OP_DYNAMIC_IOTA)
    return add_indexed(t, node, OP_IOTA, point->at[op_integer(op, "iota_dimension", 0)]);
  if ((op->kind == OP_CONSTANT || op->kind == OP_ARITH_CONSTANT) &&
      op_attr(op, "value")->count == 1)
    return add_constant(t, node);
  return t->failed = true, 0;
}

static const Attr *product_attrs(Module *m, const Op *dot) {
  return dot_general_attrs(m, dot,
                           (Product){{INTS(0), INTS(0)}, .contracting = {INTS(2), INTS(2)}});
}

static void find_form(Tracer *t, Group *group) {
  t->group = group;
  t->known = (Map){0};
  t->failed = false;
  group->form = (Text){t->k->arena};
  Node product = {group->product, RESULT_SPACE, .contiguous = ~0U};
  for (Space side = LHS_SPACE; side <= RHS_SPACE; side++)
    product.operands[side] =
        trace(t, op_operand(group->product, side), open_space(t, group, side), side);
  describe(t, product_attrs(t->k->m, group->product));
  t->product = add_node(t, product, OP_DOT_GENERAL);
  for (size_t i = 0; i < group->stores.count && !t->failed; i++) {
    const Op *store = group->stores.at[i];
    const Point *point = scope_position(t->scope, op_operand(store, 0));
    t->failed = !point;
    if (point)
      add_indexed(
          t, (Node){store, RESULT_SPACE, {trace(t, op_operand(store, 0), point, RESULT_SPACE)}},
          store->kind, stored_address(t->scope, store).offset);
  }
  if (t->failed)
    group->form.length = 0;
}

const Point *find_forms(Kernel *k, Groups groups) {
  const Index *axes[AXES];
  for (int i = 0; i < AXES; i++)
    axes[i] = index_variable(k->algebra, "", index_symbol(k->algebra, NULL, INT64_MAX, 1, NULL), 1);
  Tracer t = {k, scope_create(k, NULL, 1), point_create(k->algebra, axes, AXES)};
  FOR_EACH (group, groups)
    if ((*group)->product->kind == OP_DOT_GENERAL)
      scope_bind(t.scope, (*group)->product->results, open_space(&t, *group, RESULT_SPACE),
                 (Code){""});
  scope_follow(t.scope);
  FOR_EACH (group, groups)
    if ((*group)->product->kind == OP_DOT_GENERAL)
      find_form(&t, *group);
  return t.axes;
}

typedef struct FormBuilder {
  Kernel *k;
  Groups groups;
  Builder b;
  const Point *shapes[SPACES];
  Value **values; /* For each node. */
} FormBuilder;

static const Point *common_shape(Kernel *k, Groups groups, Space space) {
  const Index *shape[AXES], **sizes = NEW(k->arena, const Index *, groups.count);
  for (int i = 0; i < AXES; i++) {
    for (size_t row = 0; row < groups.count; row++)
      sizes[row] = groups.at[row]->shapes[space]->at[i];
    shape[i] = table_size(k, sizes);
  }
  return point_create(k->algebra, shape, AXES);
}

static const Index *common_index(const FormBuilder *f, size_t node) {
  const Index **indices = NEW(f->k->arena, const Index *, f->groups.count);
  const Point **shapes = NEW(f->k->arena, const Point *, f->groups.count);
  for (size_t row = 0; row < f->groups.count; row++) {
    const Group *group = f->groups.at[row];
    indices[row] = group->nodes.at[node].index;
    shapes[row] = group->shapes[group->nodes.at[node].space];
  }
  return table_offset(f->k, indices, shapes);
}

static Value *place(const FormBuilder *f, Value *value, Address address) {
  Arena *arena = f->k->arena;
  *map_slot_of(arena, &f->k->table->places, value) = arena_copy(arena, &address, sizeof address);
  return value;
}

/* For a load or a store. */
static Value *build_buffer(const FormBuilder *f, size_t node, const Type *tensor) {
  Kernel *k = f->k;
  Value **buffers = NEW(k->arena, Value *, f->groups.count);
  for (size_t row = 0; row < f->groups.count; row++) {
    const Op *op = f->groups.at[row]->nodes.at[node].op;
    buffers[row] = op_operand(op, op->operand_count - 1);
  }
  Value *buffer = block_add_argument(
      k->m, f->b.block, type_memref(k->m, tensor->shape, tensor->element), f->b.origin);
  Value *common = table_buffer(k, buffers);
  return place(f, buffer, (Address){common, common_index(f, node)});
}

static Value *build_iota(FormBuilder *f, const Type *type, const Index *value) {
  return place(f, build_value(&f->b, OP_IOTA, NO_VALUES, type, NULL), (Address){NULL, value});
}

static Value *build_constant(FormBuilder *f, size_t number, const Type *type) {
  Module *m = f->k->m;
  const Node *node = &f->groups.at[0]->nodes.at[number];
  const Index *bits = node->index ? common_index(f, number) : NULL;
  if (bits == node->index)
    return build_value(&f->b, OP_CONSTANT, NO_VALUES, type, node->op->attrs);
  const Type *word = type_integer(m, 8 * (int)element_bytes(type->element));
  return build_value(&f->b, OP_BITCAST_CONVERT,
                     VALUES(build_iota(f, type_tensor(m, type->shape, word), bits)), type, NULL);
}

/* NULL for a store. */
static Value *build_node(FormBuilder *f, size_t number) {
  Module *m = f->k->m;
  const Node *node = &f->groups.at[0]->nodes.at[number];
  const Op *op = node->op;
  const Type *type = type_tensor(m, INTS(DYNAMIC, DYNAMIC, DYNAMIC), op_output(op)->type->element);
  Value *operands[] = {f->values[node->operands[0]], f->values[node->operands[1]],
                       f->values[node->operands[2]]};
  f->b.origin = op->origin;
  switch (op->kind) {
  case OP_TO_TENSOR: return build_load(&f->b, build_buffer(f, number, type));
  case OP_MATERIALIZE: return build_store(&f->b, operands[0], build_buffer(f, number, type)), NULL;
  case OP_IOTA:
  case OP_DYNAMIC_IOTA: return build_iota(f, type, common_index(f, number));
  case OP_CONSTANT:
  case OP_ARITH_CONSTANT: return build_constant(f, number, type);
  default:
    return build_value(&f->b, op->kind, (Values){operands, (size_t)op->operand_count}, type,
                       op->kind == OP_DOT_GENERAL ? product_attrs(m, op) : op->attrs);
  }
}

Op *build_form(Kernel *k, Groups groups) {
  const Group *first = groups.at[0];
  FormBuilder f = {k, groups, builder_at_end(k->m, op_body(k->fusion), k->fusion->origin),
                   .values = NEW(k->arena, Value *, first->nodes.count)};
  for (Space space = 0; space < SPACES; space++)
    f.shapes[space] = common_shape(k, groups, space);
  Op *product = NULL;
  for (size_t i = 0; i < first->nodes.count; i++) {
    Value *value = f.values[i] = build_node(&f, i);
    if (!value)
      continue;
    *map_slot_of(k->arena, &k->table->shapes, value) = (void *)f.shapes[first->nodes.at[i].space];
    if (first->nodes.at[i].op == first->product)
      product = value->op;
  }
  find_needs(k);
  return product;
}
