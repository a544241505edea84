/* What the parser's files share. */
#pragma once

#include "syntax/parser.h"

/* A literal number, before its type is known. */
typedef struct Number {
  Token token;
  bool negative;
} Number;

bool parse_number(Parser *p, Number *number);
/* The number as `type` stores it. */
bool number_bits(Parser *p, Number number, const Type *type, uint64_t *bits);

/* Calls `parse` on the `{...}` or `word<...>` that is next, unless it lately read the same text. */
const void *parse_remembered(Parser *p, const void *(*parse)(Parser *p));
/* `(types) -> results`, without making a function type of them. */
bool parse_signature(Parser *p, TypeList *inputs, TypeList *results);

const Attr *parse_affine_map(Parser *p);
const Attr *parse_dialect_attribute(Parser *p);
/* What follows `loc`. */
const Attr *parse_location(Parser *p);
/* Reads a `loc(...)` if one is next. Its alias may be defined later in the file, so `origin`
 * must stay where it is. */
bool parse_trailing_location(Parser *p, Origin *origin);
bool resolve_late_locations(Parser *p);

bool parse_alias_definition(Parser *p);
/* Whether the `#x` or `!x` token is an alias, rather than a dialect's attribute or type. */
bool at_alias(const Parser *p);
/* Consumes the token and returns the Attr or Type that it stands for. */
const void *parse_alias(Parser *p);
/* Consumes `#dialect.name<...>` or `!dialect<...>`, and returns its text. */
const char *parse_opaque(Parser *p);

/* Names of values and blocks. A scope is a region. */
void scope_open(Parser *p);
bool scope_close(Parser *p);
/* For a name that will be defined once its op is read. A new one is a cache miss in a large file.
 */
void prefetch_name(Parser *p, Token name);
bool define_values(Parser *p, Token name, Value *first, int count);
Value *resolve_value(Parser *p, OperandName name, const Type *type);
Block *resolve_block(Parser *p, Token name);
Block *define_block(Parser *p, Token name);

/* The op's row, or the one of the same name that is for its types. Nothing is verified yet. */
OpKind row_for_types(Module *m, const Op *op);

/* Everything that older versions of MLIR and the dialects spelled differently. */
const char *legacy_op_name(const char *name);
/* The custom syntax that went with an old name, or NULL if today's serves. */
const Syntax *legacy_syntax(const char *name);
bool legacy_upgrade(Parser *p, OpState *state);
/* Whether the op that has been read no longer exists: a module once had a terminator. */
bool legacy_is_dropped(const OpState *state);
/* `offset: 0, strides: [...]` in a memref type. */
const Attr *legacy_parse_strides(Parser *p);

/* Builds a record from named values of any spelling. */
const Attr *record_from_entries(Parser *p, Loc loc, const RecordInfo *info,
                                const NamedAttr *entries, size_t count);
const Attr *enum_from_name(Parser *p, Loc loc, const EnumInfo *info, const char *name);
