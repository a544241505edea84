/* The structural verifier's walk, and what it checks of regions and symbols. */
#include "hooks.h"

void op_report(Module *m, const Op *op, const char *format, ...) {
  Text text = {.arena = &m->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  diag_report(m->diag, SEVERITY_ERROR, op_loc(op), "'%s' op %s", op_name(m, op), text.data);
  if (m->diag->op_notes_left <= 0)
    return;
  m->diag->op_notes_left--;
  for (const Attr *at = op->origin.attr; at && at->kind == ATTR_LOC_CALLSITE;) {
    Loc caller = location_place(at = attr_item(at, 1));
    if (caller.file)
      diag_report(m->diag, SEVERITY_NOTE, caller, "called from");
  }
  text.length = 0;
  print_ir(&text, m, op,
           (PrintOptions){.generic = true, .local_scope = true, .elide = true, .elide_above = 16});
  diag_report(m->diag, SEVERITY_NOTE, op_loc(op), "see current operation: %.*s",
              (int)text.length - 1, text.data);
}

static bool verify_successors(Module *m, const Op *op) {
  for (size_t i = 0; op->foreign && i < op->foreign->successor_count; i++) {
    if (op->next)
      return op_error(m, op, "has successors, so it must end its block");
    if (op->foreign->successors[i] == op->block->region->first)
      return op_error(m, op, "cannot branch to the first block of its region");
  }
  return true;
}

static bool verify_blocks(Module *m, const Op *op, const Region *region) {
  bool single = op->kind != OP_FUNC && !op->foreign;
  if (single && region->first != region->last)
    return op_error(m, op, "expects one block in each region");
  if (single && !region->first && op->kind != OP_CUSTOM_CALL && op->kind != OP_ATTENTION)
    return op_error(m, op, "expects a block in each region");
  bool needs_terminator = op->foreign ? region->first != region->last
                                      : op->kind != OP_MODULE && !op_is_host_control(op);
  FOR_EACH_BLOCK (block, region) {
    const Op *last = block->last;
    if (needs_terminator && (!last || (!last->foreign && !op_has(last, TERMINATOR))))
      return op_error(m, last ? last : op,
                      "%s a block, which must end with a terminator such as '%s'",
                      last ? "ends" : "has",
                      op->kind == OP_FUNC                               ? "return"
                      : op->dialect == STABLEHLO                        ? "stablehlo.return"
                      : op->dialect == MHLO || op->kind == OP_ATTENTION ? "mhlo.return"
                                                                        : "lmhlo.terminator");
  }
  return true;
}

/* The module that is being walked. */
typedef struct Enclosing {
  Arena arena;
  Map symbols; /* Those met so far. */
  LIST(const Op *) users;
} Enclosing;

static bool verify_symbol(Module *m, const Op *op, Enclosing *module) {
  const Op *parent = op_parent(op);
  const char *name =
      op_has(op, SYMBOL) || !parent || parent->kind == OP_MODULE ? symbol_name(op) : NULL;
  if (op_has(op, SYMBOL) && name) {
    const Attr *visibility = op_attr(op, "sym_visibility");
    const char *word = visibility ? attr_text(visibility) : "public";
    if (!string_is(word, "public") && !string_is(word, "private") && !string_is(word, "nested"))
      return op_error(m, op, "expects visibility \"public\", \"private\" or \"nested\"");
    if (parent && !parent->foreign && parent->kind != OP_MODULE)
      return op_error(m, op, "defines a symbol, so it must be directly inside a module");
  }
  if (!name || !module || !parent || parent->kind != OP_MODULE)
    return true;
  void **slot = map_slot(&module->arena, &module->symbols, name, strlen(name));
  const Op *earlier = *slot;
  if (earlier)
    return op_error(m, op, "defines @%s, which line %d has defined already", name,
                    earlier->origin.loc.line);
  *slot = (Op *)op;
  return true;
}

static const Op *find_symbol(Module *m, const Op *op, const Map *symbols, const Attr *symbol,
                             OpKind kind) {
  const Op *found = symbol->count == 1 ? symbol_find(symbols, attr_text(symbol)) : NULL;
  if (found && found->kind == kind)
    return found;
  op_report(m, op, "expects %s to name a '%s.%s' of this module", attribute_text(m, symbol),
            dialect_name(op_table[kind].dialects), op_table[kind].name);
  return NULL;
}

static bool verify_call(Module *m, const Op *call, const Op *callee) {
  const Type *type = function_type(callee);
  bool same = type->inputs.count == (size_t)call->operand_count &&
              type->results.count == (size_t)call->result_count;
  for (int i = 0; same && i < op_port_count(call); i++)
    same =
        port_type(call, i) ==
        (i < call->operand_count ? type->inputs.at[i] : type->results.at[i - call->operand_count]);
  return same ||
         op_error(m, call, "expects the type of @%s, %s", symbol_name(callee), type_text(m, type));
}

static bool verify_symbol_uses(Module *m, const Op *op, const Map *symbols) {
  const Op *found;
  switch (op->kind) {
  case OP_CALL:
    return (found = find_symbol(m, op, symbols, op_attr(op, "callee"), OP_FUNC)) &&
           verify_call(m, op, found);
  case OP_COMPOSITE:
    return (found = find_symbol(m, op, symbols, op_attr(op, "decomposition"), OP_FUNC)) &&
           verify_call(m, op, found);
  case OP_GET_GLOBAL:
    return (found = find_symbol(m, op, symbols, op_attr(op, "name"), OP_GLOBAL)) &&
           (op_attr(found, "type")->type == op->results->type ||
            op_error(m, op, "expects the global's type, %s",
                     attribute_text(m, op_attr(found, "type"))));
  case OP_VARIANT:
  case OP_LAUNCH: return find_symbol(m, op, symbols, op_attr(op, "kernel"), OP_KERNEL);
  case OP_KERNEL:
    for (size_t i = 0; i < attr_count(op_attr(op, "headers")); i++)
      if (!find_symbol(m, op, symbols, attr_item(op_attr(op, "headers"), i), OP_HEADER))
        return false;
    return true;
  default: return true;
  }
}

static bool verify_op(Module *m, const Op *op, Enclosing *module);

static bool verify_nested(Module *m, const Op *op, Enclosing *module) {
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i])
      FOR_EACH_OP (nested, block)
        if (!verify_op(m, nested, module))
          return false;
  return true;
}

/* Uses of symbols come second, so that what they name is known to be sound. */
static bool verify_module_body(Module *m, const Op *op) {
  Enclosing module = {arena_like(&m->arena)};
  bool ok = verify_nested(m, op, &module);
  for (size_t i = 0; ok && i < module.users.count; i++)
    ok = verify_symbol_uses(m, module.users.at[i], &module.symbols);
  arena_destroy(&module.arena);
  return ok;
}

static bool verify_op(Module *m, const Op *op, Enclosing *module) {
  if (op_has(op, TERMINATOR) && op->next)
    return op_error(m, op, "must be the last op of its block");
  if (!verify_successors(m, op) || (!op->foreign && !verify_against_table(m, op)))
    return false;
  for (int i = 0; i < op->region_count; i++)
    if (!verify_blocks(m, op, &op->regions[i]))
      return false;
  if ((op_info(op)->verify && !op_info(op)->verify(m, op)) || !verify_symbol(m, op, module))
    return false;
  if (module && (op->kind == OP_CALL || op->kind == OP_COMPOSITE || op->kind == OP_GET_GLOBAL ||
                 op->dialect == HIP))
    PUSH(&module->arena, module->users, op);
  return op->kind == OP_MODULE ? verify_module_body(m, op) : verify_nested(m, op, module);
}

bool verify_structure(Module *m, Op *root) {
  return verify_dominance(m, root) && verify_op(m, root, NULL);
}
