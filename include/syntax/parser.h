/* The recursive-descent parser, and what an op's custom syntax may ask of it.
 * Functions report an error and return false or NULL. The first error ends the parse. */
#pragma once

#include "ir/ir.h"
#include "syntax/lexer.h"

enum { MAX_NESTING = 500, MAX_BLOCKS = 10000 };

typedef struct ParseOptions {
  bool allow_unregistered;
  /* Unknown ops of StableHLO keep only their results, so that one run can report all of them. */
  bool skim_unknown;
} ParseOptions;

/* Sets m->root, wrapping the source's ops in a module unless they are one. Does not verify. */
bool parse_module(Module *m, Source source, ParseOptions options);
/* Parses a source that is one attribute. A dense literal without a type gets `dense_type`. */
const Attr *parse_lone_attribute(Module *m, Source source, const Type *dense_type);

struct Parser {
  Module *m;
  ParseOptions options;
  Lexer lexer;
  Token token, previous;
  Arena scratch; /* Rewound after each op. */
  Arena names;   /* Lasts for the parse. */
  Map aliases, op_names;
  struct Scope *scope;
  struct Memo *memos;
  int depth, deepest;
  size_t expanded, expansion_limit; /* The bytes that uses of aliases stand for. */
  LIST(struct LateLocation) late_locations;
};

/* An operand whose type is not known yet. */
typedef struct OperandName {
  Token token;
  int64_t result;
} OperandName;

typedef struct RegionArgument {
  Token name;
  BlockArgument *argument; /* In no block yet. */
} RegionArgument;
typedef LIST(RegionArgument) RegionArguments;
typedef LIST(const Type *) TypeList;
#define AS_TYPES(list) ((Types){(list).at, (list).count})

/* An op as it is being read. Its lists are in the parser's scratch arena. */
struct OpState {
  OpKind kind;
  Dialect dialect;
  Token name;
  LIST(OperandName) operands;
  TypeList operand_types, result_types;
  LIST(NamedAttr) attrs;
  const Attr *written; /* The last `{...}`, which is often all of `attrs`. */
  LIST(Region) regions;
  Foreign foreign;
};

/* Tokens. */

void advance(Parser *p);
static inline bool accept(Parser *p, int kind) {
  if (p->token.kind != kind)
    return false;
  advance(p);
  return true;
}
static inline bool at_word(const Parser *p, const char *word) {
  return p->token.kind == TOKEN_WORD && *p->token.start == *word &&
         p->token.length == strlen(word) && !memcmp(p->token.start, word, strlen(word));
}
static inline bool accept_word(Parser *p, const char *word) {
  return at_word(p, word) && accept(p, TOKEN_WORD);
}
void report_expected_token(Parser *p, int kind);
static inline bool expect(Parser *p, int kind) {
  return accept(p, kind) || (report_expected_token(p, kind), false);
}
bool expect_word(Parser *p, const char *word);
/* "expected WHAT, found ..." */
void report_expected(Parser *p, const char *what);
#define expected(p, what) (report_expected(p, what), failure())
#define parse_error(p, loc, ...) diag_error((p)->m->diag, loc, __VA_ARGS__)
const char *token_text(Parser *p, Token token);

/* Drives `open (item (, item)*)? close`: for (int i = 0; list_continues(p, ']', i, &ok); i++). */
bool list_continues(Parser *p, int close, size_t items, bool *ok);

/* Bounds recursion. Each successful `enter` has a `leave`. */
bool enter(Parser *p);
static inline void leave(Parser *p) { p->depth--; }

/* With the token on an opening bracket: the text up to its partner, which is consumed. */
const char *parse_balanced(Parser *p);

/* Literals, types and attributes. */

bool parse_integer(Parser *p, int64_t *value);
/* `[1, 2]`, where `?` is DYNAMIC if allowed. */
bool parse_int_list(Parser *p, bool allow_dynamic, Ints *list);
const Attr *parse_string(Parser *p);
/* `@name`, as a string. */
const Attr *parse_symbol_name(Parser *p);
const Type *parse_type(Parser *p);
/* One or more types with commas between. */
bool parse_types(Parser *p, TypeList *types);
const Attr *parse_attribute(Parser *p);
/* What follows `dense`. With a `type`, the literal need not be followed by its own. */
const Attr *parse_dense(Parser *p, const Type *type);
/* `[b, 0, f]x[0, i, o]->[b, 0, f]` */
const Attr *parse_conv_dimensions(Parser *p);
/* What follows a record's `<`. */
const Attr *parse_fields(Parser *p, Loc loc, const RecordInfo *info);
const Attr *parse_enum_case(Parser *p, const EnumInfo *info);

/* Parts of ops. */

void state_attr(Parser *p, OpState *state, const char *name, const Attr *value);
bool parse_operand(Parser *p, OpState *state);
/* Any number of operands with commas between. */
bool parse_operands(Parser *p, OpState *state);
bool parse_operands_in(Parser *p, OpState *state, int open, int close);
/* Gives `type` to every operand that has none yet. */
void state_type_rest(Parser *p, OpState *state, const Type *type);
void state_result(Parser *p, OpState *state, const Type *type);
/* Adds the entries of a `{...}`, if one is next. */
bool parse_attrs(Parser *p, OpState *state);
/* `{attrs}? : type` */
const Type *parse_attrs_and_type(Parser *p, OpState *state);
/* Whether `type`, which was just read or is NULL after an error, is a memref. */
static inline bool expect_memref(Parser *p, const Type *type) {
  return type &&
         (type->kind == TYPE_MEMREF || parse_error(p, p->previous.loc, "expected a memref type"));
}
/* Takes operand and result types from a function type. */
bool state_signature(Parser *p, OpState *state, const Type *type);
/* `{attrs}? : (operand types) -> results` */
bool parse_attrs_and_signature(Parser *p, OpState *state);
/* `%name: type` and, through `attrs` if that is not NULL, a dictionary; then a location. */
bool parse_region_argument(Parser *p, RegionArguments *arguments, const Attr **attrs);
/* Adds a region. If it has `arguments`, they are those of its first block. */
bool parse_region(Parser *p, OpState *state, const RegionArguments *arguments);
