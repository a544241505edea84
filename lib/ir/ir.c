#include "ir/ir.h"

Module *module_create(const Arena *like, Diag *diag) {
  Arena arena = arena_like(like);
  Module *m = NEW(&arena, Module, 1);
  *m = (Module){.arena = arena, .interned_arena = arena_like(like), .diag = diag};
  return m;
}

void module_destroy(Module *m) {
  Arena arena = m->arena;
  arena_destroy(&m->interned_arena);
  arena_destroy(&arena);
}

/* The first op of `block`, or of a later block or region of the same op. */
static Op *first_op_from(const Region *region, const Block *block) {
  const Region *end = region->op->regions + region->op->region_count;
  for (;; block = region->first) {
    for (; block; block = block->next)
      if (block->first)
        return block->first;
    if (++region == end)
      return NULL;
  }
}

int number_ops(Block *block) {
  int count = 0;
  FOR_EACH_OP (op, block)
    op->number = ++count;
  return count;
}

Op *op_next_within(const Op *op, const Op *root) {
  Op *next = op->region_count ? first_op_from(op->regions, op->regions->first) : NULL;
  for (; !next && op != root; op = op_parent(op))
    next = op->next ? op_after(op) : first_op_from(op->block->region, op->block->next);
  return next;
}

const char *op_name(Module *m, const Op *op) {
  if (op->foreign)
    return op->foreign->name;
  return format(&m->arena, "%s.%s", dialect_name(op->dialect),
                op_spelling(op_info(op), op->dialect));
}

const Attr *origin_location(Module *m, Origin origin) {
  int64_t position[] = {origin.loc.line, origin.loc.column};
  Attr file = {ATTR_LOC_FILE, .data = position, .count = 2, .text = origin.loc.file};
  return origin.attr       ? origin.attr
         : origin.loc.file ? attr_get(m, file, sizeof position)
                           : attr_get(m, (Attr){ATTR_LOC_UNKNOWN}, 0);
}

static bool is_installed_python(const char *file) {
  return strstr(file, "/site-packages/") || strstr(file, "/dist-packages/");
}

static const Attr *first_file(const Attr *location, bool users_own) {
  if (location->kind == ATTR_LOC_FILE)
    return users_own && is_installed_python(location->text) ? NULL : location;
  for (size_t i = 0; i < location->count; i++) {
    const Attr *file = first_file(attr_item(location, i), users_own);
    if (file)
      return file;
  }
  return NULL;
}

Loc location_place(const Attr *location) {
  const Attr *file = location ? first_file(location, true) : NULL;
  if (location && !file)
    file = first_file(location, false);
  return file ? (Loc){file->text, (int)attr_ints(file).at[0], (int)attr_ints(file).at[1]} : NOWHERE;
}

Loc op_loc(const Op *op) {
  Loc named = location_place(op->origin.attr);
  return named.file ? named : op->origin.loc;
}

int64_t op_integer(const Op *op, const char *name, int64_t otherwise) {
  const Attr *attr = op_attr(op, name);
  return attr ? attr_integer_value(attr) : otherwise;
}

bool op_flag(const Op *op, const char *name) {
  const Attr *flag = op_attr(op, name);
  return flag && (flag->kind == ATTR_UNIT || flag->bits);
}

double op_float(const Op *op, const char *name, double otherwise) {
  const Attr *attr = op_attr(op, name);
  return attr ? attr_float_value(attr) : otherwise;
}

Ints op_list(Module *m, const Op *op, const char *name) { return attr_list(m, op_attr(op, name)); }

Values op_operands(Arena *arena, const Op *op) {
  Value **values = NEW(arena, Value *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    values[i] = op_operand(op, i);
  return (Values){values, (size_t)op->operand_count};
}

Types types_of(Arena *arena, Values values) {
  const Type **types = NEW(arena, const Type *, values.count);
  for (size_t i = 0; i < values.count; i++)
    types[i] = values.at[i]->type;
  return (Types){types, values.count};
}

Types op_result_types(Arena *arena, const Op *op) {
  const Type **types = NEW(arena, const Type *, op->result_count);
  for (int i = 0; i < op->result_count; i++)
    types[i] = op->results[i].type;
  return (Types){types, (size_t)op->result_count};
}

bool op_is_used(const Op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i].uses)
      return true;
  return false;
}

void use_set(Use *use, Value *value) {
  if (use->value) {
    *use->link = use->next;
    if (use->next)
      use->next->link = use->link;
  }
  use->value = value;
  if (value) {
    use->link = &value->uses;
    use->next = value->uses;
    if (use->next)
      use->next->link = &use->next;
    value->uses = use;
  }
}

void value_replace(Value *old, Value *replacement) {
  while (old != replacement && old->uses)
    use_set(old->uses, replacement);
}

/* An op's operands, results and regions follow it in memory. */
static Op *allocate_op(Module *m, size_t operands, size_t results, size_t regions) {
  Op *op = arena_alloc(&m->arena, sizeof(Op) + operands * sizeof(Use) + results * sizeof(Value) +
                                      regions * sizeof(Region));
  op->operand_count = (int)operands;
  op->result_count = (int)results;
  op->region_count = (int)regions;
  op->operands = (Use *)(op + 1);
  op->results = (Value *)(op->operands + operands);
  op->regions = (Region *)(op->results + results);
  for (size_t i = 0; i < regions; i++)
    op->regions[i].op = op;
  return op;
}

Op *op_create(Module *m, OpKind kind, Values operands, Types results, int regions) {
  Dialect dialects = op_table[kind].dialects;
  Op *op = allocate_op(m, operands.count, results.count, (size_t)regions);
  op->kind = kind;
  op->dialect = dialects != HLO ? dialects : results.count ? MHLO : LMHLO;
  for (size_t i = 0; i < operands.count; i++) {
    op->operands[i].user = op;
    use_set(&op->operands[i], operands.at[i]);
  }
  for (size_t i = 0; i < results.count; i++)
    op->results[i] = (Value){.type = results.at[i], .op = op, .index = (int)i};
  return op;
}

void op_insert(Block *block, Op *before, Op *op) {
  op->block = block;
  op->next = before;
  op->previous = before ? before->previous : block->last;
  *(op->previous ? &op->previous->next : &block->first) = op;
  *(before ? &before->previous : &block->last) = op;
}

static void unlink_op(Op *op) {
  *(op->previous ? &op->previous->next : &op->block->first) = op->next;
  *(op->next ? &op->next->previous : &op->block->last) = op->previous;
  op->block = NULL;
}

void op_move(Block *block, Op *before, Op *op) {
  if (op == before)
    return;
  unlink_op(op);
  op_insert(block, before, op);
}

void op_erase(Op *op) {
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i])
      FOR_EACH_OP_SAFELY (nested, block)
        op_erase(nested);
  for (int i = 0; i < op->operand_count; i++)
    use_set(&op->operands[i], NULL);
  unlink_op(op);
}

void op_set_attr(Module *m, Op *op, const char *name, const Attr *value) {
  op->attrs = dictionary_with(m, op->attrs, name, value);
}

Block *block_create(Module *m) { return NEW(&m->arena, Block, 1); }

void region_append(Region *region, Block *block) {
  block->region = region;
  *(region->last ? &region->last->next : &region->first) = block;
  region->last = block;
}

void region_take(Region *to, Region *from) {
  to->first = from->first;
  to->last = from->last;
  from->first = from->last = NULL;
  FOR_EACH_BLOCK (block, to)
    block->region = to;
}

/* The copy's uses take the places of the op's, since passes follow uses in their order. */
static Op *relocate(Module *m, Op *op) {
  Op *copy =
      allocate_op(m, (size_t)op->operand_count, (size_t)op->result_count, (size_t)op->region_count);
  copy->kind = op->kind;
  copy->dialect = op->dialect;
  copy->origin = op->origin;
  copy->attrs = op->attrs;
  copy->foreign = op->foreign;
  for (int i = 0; i < op->operand_count; i++) {
    Use *use = &copy->operands[i];
    *use = op->operands[i];
    use->user = copy;
    *use->link = use;
    if (use->next)
      use->next->link = &use->next;
  }
  for (int i = 0; i < op->result_count; i++) {
    Value *result = &copy->results[i];
    *result = op->results[i];
    result->op = copy;
    if (result->uses)
      result->uses->link = &result->uses;
    FOR_EACH_USE (use, result)
      use->value = result;
  }
  for (int i = 0; i < op->region_count; i++)
    region_take(&copy->regions[i], &op->regions[i]);
  op_insert(op->block, op, copy);
  unlink_op(op);
  return copy;
}

void op_compact_regions(Module *m, Op *root) {
  FOR_EACH_NESTED_OP (op, root)
    op = relocate(m, op);
}

Value *block_add_argument(Module *m, Block *block, const Type *type, Origin origin) {
  BlockArgument *argument = NEW(&m->arena, BlockArgument, 1);
  *argument = (BlockArgument){{.type = type}, .origin = origin};
  return block_adopt_argument(m, block, argument);
}

Value *block_adopt_argument(Module *m, Block *block, BlockArgument *argument) {
  argument->block = block;
  argument->value.index = (int)block->arguments.count;
  PUSH(&m->arena, block->arguments, &argument->value);
  return &argument->value;
}

const char *symbol_name(const Op *op) {
  const Attr *name = op_attr(op, "sym_name");
  return name && name->kind == ATTR_STRING ? attr_text(name) : NULL;
}

bool symbol_is_private(const Op *op) {
  const Attr *visibility = op_attr(op, "sym_visibility");
  return visibility && visibility->kind == ATTR_STRING &&
         !string_is(attr_text(visibility), "public");
}

Map symbol_table(Arena *arena, const Op *module) {
  Map table = {0};
  FOR_EACH_OP (op, op_body(module)) {
    const char *name = symbol_name(op);
    void **slot = name ? map_slot(arena, &table, name, strlen(name)) : NULL;
    if (slot && !*slot)
      *slot = op;
  }
  return table;
}

const Attr *argument_attr(const Op *function, size_t index, const char *name) {
  const Attr *all = op_attr(function, "arg_attrs");
  return all ? dictionary_get(attr_item(all, index), name) : NULL;
}
