/* Ops, values, blocks and regions, as in MLIR. The module's arena owns them all. */
#pragma once

#include "ir/op_table.h"
#include "support/diag.h"
#include "support/map.h"

typedef struct Block Block;
typedef struct Region Region;

struct Module {
  Arena arena;
  Arena interned_arena; /* Apart, so that ops lie close together for those who walk them. */
  Map interned, types, attributes;
  const void *newest; /* The type or attribute that was made last, which no other holds yet. */
  const Type *index, *integers[65], *floats[FORMAT_COUNT]; /* Asked for too often to look up. */
  unsigned verifications;                                  /* How many have begun. */
  Diag *diag;
  Op *root;              /* A builtin.module. */
  const char *resources; /* The file's `{-# ... #-}` section, kept as written. */
};

/* The module runs out of memory as `like` does. */
Module *module_create(const Arena *like, Diag *diag);
void module_destroy(Module *m);

static inline const void *module_intern(Module *m, const void *bytes, size_t length) {
  return map_intern(&m->interned_arena, &m->interned, bytes, length);
}
/* `map` is the module's types or its attributes. */
static inline const void *module_intern_record(Module *m, Map *map, Record record) {
  size_t before = map->count;
  const void *interned = map_intern_record(&m->interned_arena, map, record);
  m->newest = map->count > before ? interned : m->newest;
  return interned;
}
static inline const char *module_name(Module *m, const char *name) {
  return module_intern(m, name, strlen(name));
}

typedef struct Use {
  Value *value;
  Op *user;
  struct Use *next, **link;
} Use;

struct Value {
  const Type *type;
  Op *op; /* NULL for a block's argument. */
  Use *uses;
  int index;  /* Among the op's results or the block's arguments. */
  int number; /* Free for whoever walks the IR. Printing changes it. */
};

/* Where something was written, and the `loc(...)` written with it, if any. */
typedef struct Origin {
  Loc loc;
  const Attr *attr;
} Origin;

/* The `loc(...)` that was written, or else one for the place in the IR. */
const Attr *origin_location(Module *m, Origin origin);
/* The first place in a file that a `loc(...)` names, or NOWHERE. A Python library's comes last. */
Loc location_place(const Attr *location);

typedef struct BlockArgument {
  Value value;
  Block *block;
  Origin origin;
} BlockArgument;

/* What only an unregistered op has. */
typedef struct Foreign {
  const char *name;
  const Attr *properties;
  Block **successors;
  size_t successor_count;
} Foreign;

struct Op {
  OpKind kind : 16;
  Dialect dialect : 16;
  int number;            /* Free for whoever walks the IR. */
  unsigned verification; /* The last of the module's that passed this op. */
  int operand_count, result_count, region_count;
  Origin origin;
  const Attr *attrs; /* A dictionary, or NULL. */
  Use *operands;
  Value *results;
  Region *regions;
  Foreign *foreign;
  Block *block; /* NULL once erased. */
  Op *previous, *next;
};

struct Block {
  Op *first, *last;
  LIST(Value *) arguments;
  Region *region;
  Block *next;
  int number;    /* Free for whoever walks the IR. Printing and verifying change it. */
  int isolation; /* Zero unless the verifier has the block open. */
};

struct Region {
  Block *first, *last;
  Op *op;
};

typedef struct Values {
  Value *const *at;
  size_t count;
} Values;
#define VALUES(...) SLICE(Values, Value *, __VA_ARGS__)
#define NO_VALUES ((Values){0})

typedef LIST(Op *) OpList;
typedef LIST(Value *) ValueList;
#define AS_VALUES(list) ((Values){(list).at, (list).count})

/* Walking a large module is bound by cache misses. Ops mostly lie in the order of the text, so this
 * asks for an op's worth of the memory that the walk will soon reach. */
enum { PREFETCH_DISTANCE = 4096 };
static inline void prefetch_ops(uintptr_t address) {
  enum { LINE_BYTES = 64, LINES = 4 };
  for (uintptr_t i = 0; i < LINES; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)(address + i * LINE_BYTES));
}
static inline Op *op_after(const Op *op) {
  prefetch_ops((uintptr_t)op + PREFETCH_DISTANCE);
  return op->next;
}
static inline Op *op_before(const Op *op) {
  prefetch_ops((uintptr_t)op - PREFETCH_DISTANCE);
  return op->previous;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declared names. */
#define FOR_EACH_BLOCK(block, region) \
  for (Block *block = (region)->first; block; block = block->next)
#define FOR_EACH_USE(use, value) for (Use *use = (value)->uses; use; use = use->next)
#define FOR_EACH_OP(op, block) for (Op *op = (block)->first; op; op = op_after(op))
/* The body may erase or move `op`. */
#define FOR_EACH_OP_SAFELY(op, block) \
  for (Op *op = (block)->first, *op##_next; op && (op##_next = op_after(op), true); op = op##_next)
/* The same, from the last to the first. */
#define FOR_EACH_OP_BACKWARD(op, block) \
  for (Op *op = (block)->last, *op##_next; op && (op##_next = op_before(op), true); op = op##_next)
/* Every op inside `root`, each before those in its regions. */
#define FOR_EACH_NESTED_OP(op, root) \
  for (Op *op = op_next_within(root, root); op; op = op_next_within(op, root))
/* NOLINTEND(bugprone-macro-parentheses) */

Op *op_next_within(const Op *op, const Op *root);

/* Reading. */

static inline const OpInfo *op_info(const Op *op) { return &op_table[op->kind]; }
static inline bool op_has(const Op *op, Trait trait) {
  return (op_info(op)->traits & trait) == trait;
}
static inline Value *op_operand(const Op *op, int i) { return op->operands[i].value; }
static inline const Type *operand_type(const Op *op, int i) { return op_operand(op, i)->type; }
static inline const Attr *op_attr(const Op *op, const char *name) {
  return dictionary_get(op->attrs, name);
}
static inline Op *op_parent(const Op *op) { return op->block ? op->block->region->op : NULL; }
/* The op of `body` that is or holds `op`. */
static inline Op *op_within(Op *op, const Block *body) {
  while (op->block != body)
    op = op_parent(op);
  return op;
}
/* Numbers the block's ops from 1, and returns how many there are. */
int number_ops(Block *block);
/* The first block of the first region. */
static inline Block *op_body(const Op *op) { return op->regions[0].first; }
static inline Block *value_block(const Value *value) {
  return value->op ? value->op->block : ((const BlockArgument *)value)->block;
}
/* The op that defines the value, if it is of this kind. */
static inline Op *defined_by(const Value *value, OpKind kind) {
  return value->op && value->op->kind == kind ? value->op : NULL;
}
static inline bool has_one_use(const Value *value) { return value->uses && !value->uses->next; }
static inline int use_index(const Use *use) { return (int)(use - use->user->operands); }

const char *op_name(Module *m, const Op *op);
/* Where to report about the op: in the file that its `loc(...)` names, or else in the IR. */
Loc op_loc(const Op *op);
int64_t op_integer(const Op *op, const char *name, int64_t otherwise);
bool op_flag(const Op *op, const char *name);
double op_float(const Op *op, const char *name, double otherwise);
Ints op_list(Module *m, const Op *op, const char *name);
Values op_operands(Arena *arena, const Op *op);
Types types_of(Arena *arena, Values values);
Types op_result_types(Arena *arena, const Op *op);
bool op_is_used(const Op *op);

/* Changing. */

struct Builder {
  Module *m;
  Block *block;
  Op *before; /* NULL appends. */
  Origin origin;
};

static inline Builder builder_before(Module *m, Op *op) {
  return (Builder){m, op->block, op, op->origin};
}
static inline Builder builder_at_end(Module *m, Block *block, Origin origin) {
  return (Builder){m, block, NULL, origin};
}

/* An op in no block. */
Op *op_create(Module *m, OpKind kind, Values operands, Types results, int regions);
/* An op at the builder's place, with the row's regions, each with an empty block. A row of lmhlo
 * and mhlo gives the lmhlo op if there are no results. */
Op *build_op(Builder *b, OpKind kind, Values operands, Types results, const Attr *attrs);
Value *build_value(Builder *b, OpKind kind, Values operands, const Type *result, const Attr *attrs);
Value *build_index(Builder *b, int64_t value);

void op_insert(Block *block, Op *before, Op *op);
void op_move(Block *block, Op *before, Op *op);
void op_erase(Op *op);
void op_set_attr(Module *m, Op *op, const char *name, const Attr *value);
void use_set(Use *use, Value *value);
void value_replace(Value *old, Value *replacement);

Block *block_create(Module *m);
void region_append(Region *region, Block *block);
/* Moves all of `from`'s blocks to the empty region `to`. */
void region_take(Region *to, Region *from);
/* Moves the ops inside `root` next to each other in memory, which speeds up the walks after a pass
 * that erased most ops. Pointers to them and to their results are stale afterwards. */
void op_compact_regions(Module *m, Op *root);
Value *block_add_argument(Module *m, Block *block, const Type *type, Origin origin);
Value *block_adopt_argument(Module *m, Block *block, BlockArgument *argument);

/* Copies `op` to the builder's place. `copies`, in `arena`, maps values to those that stand for
 * them, and gains what the op defines. */
Op *build_copy(Builder *b, const Op *op, Arena *arena, Map *copies);

/* Forms. An op's ports are its operands and then its results, so that most ops have the same ports
 * in both forms. */

typedef struct Span {
  int first, count;
} Span;

/* A loop or a branch of a lowered module. Its body has no terminator. */
static inline bool op_is_host_control(const Op *op) {
  return op->kind == OP_FOR || op->kind == OP_HOST_WHILE || op->kind == OP_HOST_IF;
}

bool op_on_buffers(const Op *op);
bool op_is_pure(const Op *op);
static inline int op_port_count(const Op *op) { return op->operand_count + op->result_count; }
static inline Value *op_port(const Op *op, int i) {
  return i < op->operand_count ? op_operand(op, i) : &op->results[i - op->operand_count];
}
static inline const Type *port_type(const Op *op, int i) { return op_port(op, i)->type; }
/* The last port, which for most ops is the one output. */
static inline Value *op_output(const Op *op) { return op_port(op, op_port_count(op) - 1); }

/* Finds the ports of each of the row's groups, for the first time round if it REPEATS. False if
 * their numbers fit no division. */
bool op_groups(const Op *op, Span groups[MAX_GROUPS]);
/* The first port of the group with this name, or -1 if it is empty or the op has none. */
int op_port_named(const Op *op, const char *name);
/* How often the row's operands are there: once, unless it REPEATS. */
int op_repeats(const Op *op);
/* The port of the row's operand `spec` in one repeat, or -1 if the op does not have it. */
int op_repeated_port(const Op *op, int spec, int repeat);
/* The other way: the row's operand for a port, or NULL. `repeat` may be NULL. */
const OperandSpec *op_port_spec(const Op *op, int port, int *repeat);
/* What the op does to the memory of a port, or would do in its buffer form. */
Access op_access(const Op *op, int port);

/* Symbols. */

const char *symbol_name(const Op *op);
bool symbol_is_private(const Op *op);
/* Maps the name of each symbol directly inside `module` to its op. */
Map symbol_table(Arena *arena, const Op *module);
static inline Op *symbol_find(const Map *table, const char *name) {
  return map_get(table, name, strlen(name));
}
static inline const Type *function_type(const Op *function) {
  return op_attr(function, "function_type")->type;
}
const Attr *argument_attr(const Op *function, size_t index, const char *name);
