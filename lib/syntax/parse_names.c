/* The names of values and blocks. Both may be used before they are defined. Whether a definition
 * dominates its uses is for the verifier to say. */
#include "parser_internal.h"
#include "syntax/printer.h"

#include <inttypes.h>

/* Stands for result `result` of a name that is not defined yet. */
typedef struct Forward {
  Value value;
  OperandName name;
  struct Forward *next;
} Forward;

typedef struct Name {
  Value *first; /* NULL unless the name is defined in an open scope. */
  Forward *forwards;
  struct Name *next_in_scope;
  int count;
} Name;

typedef struct Label {
  Block *block;
  Token first_use;
} Label;

typedef struct Names {
  Map values;
  LIST(Forward *) forwards;
} Names;

typedef struct Scope {
  struct Scope *outer;
  Names *names;
  Name *defined;
  Map labels;
  LIST(Label *) label_list;
} Scope;

void scope_open(Parser *p) {
  Scope *scope = NEW(&p->scratch, Scope, 1);
  *scope = (Scope){p->scope, p->scope ? p->scope->names : NEW(&p->names, Names, 1)};
  p->scope = scope;
}

bool scope_close(Parser *p) {
  Scope *scope = p->scope;
  p->scope = scope->outer;
  for (Name *name = scope->defined; name; name = name->next_in_scope)
    name->first = NULL;
  for (size_t i = 0; i < scope->label_list.count; i++) {
    const Label *label = scope->label_list.at[i];
    if (!label->block->region)
      return parse_error(p, label->first_use.loc, "block '%s' is not defined in this region",
                         token_text(p, label->first_use));
  }
  for (size_t i = 0; !scope->outer && i < scope->names->forwards.count; i++) {
    const Forward *forward = scope->names->forwards.at[i];
    if (forward->value.uses)
      return parse_error(p, forward->name.token.loc, "value '%s' is not defined",
                         token_text(p, forward->name.token));
  }
  return true;
}

static Name *find_name(Parser *p, Token token) {
  void **slot = map_slot(&p->names, &p->scope->names->values, token.start, token.length);
  if (!*slot)
    *slot = NEW(&p->names, Name, 1);
  return *slot;
}

void prefetch_name(Parser *p, Token name) {
  map_prefetch(&p->scope->names->values, name.start, name.length);
}

static Value *pick(Parser *p, const Name *name, OperandName use, const Type *type) {
  if (use.result >= name->count) {
    diag_report(p->m->diag, SEVERITY_ERROR, use.token.loc,
                "expected a result number under %d for '%s', found %" PRId64, name->count,
                token_text(p, use.token), use.result);
    return NULL;
  }
  Value *value = name->first + use.result;
  if (value->type == type)
    return value;
  diag_report(p->m->diag, SEVERITY_ERROR, use.token.loc, "'%s' is used as %s, but its type is %s",
              token_text(p, use.token), type_text(p->m, type), type_text(p->m, value->type));
  return NULL;
}

bool define_values(Parser *p, Token token, Value *first, int count) {
  Name *name = find_name(p, token);
  if (name->first)
    return parse_error(p, token.loc, "value '%s' is defined twice", token_text(p, token));
  Forward *forward = name->forwards;
  *name = (Name){.first = first, .count = count, .next_in_scope = p->scope->defined};
  p->scope->defined = name;
  for (; forward; forward = forward->next) {
    Value *value = pick(p, name, forward->name, forward->value.type);
    if (!value)
      return false;
    value_replace(&forward->value, value);
  }
  return true;
}

Value *resolve_value(Parser *p, OperandName use, const Type *type) {
  Name *name = find_name(p, use.token);
  if (name->first)
    return pick(p, name, use, type);
  Forward *forward = NEW(&p->names, Forward, 1);
  *forward = (Forward){{.type = type}, use, name->forwards};
  name->forwards = forward;
  PUSH(&p->names, p->scope->names->forwards, forward);
  return &forward->value;
}

Block *resolve_block(Parser *p, Token name) {
  void **slot = map_slot(&p->names, &p->scope->labels, name.start, name.length);
  if (!*slot) {
    Label *label = *slot = NEW(&p->names, Label, 1);
    *label = (Label){block_create(p->m), name};
    PUSH(&p->names, p->scope->label_list, label);
  }
  return ((Label *)*slot)->block;
}

Block *define_block(Parser *p, Token name) {
  Block *block = resolve_block(p, name);
  return !block->region ||
                 parse_error(p, name.loc, "block '%s' is defined twice", token_text(p, name))
             ? block
             : NULL;
}
