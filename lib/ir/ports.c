/* Reads an op through its row of the table: its form, and which port plays which part. */
#include "ir/ir.h"

static const char *const dialect_names[] = {
    "builtin", "func",      "arith", "memref", "tensor",    "bufferization", "cf",
    "hip",     "lmhlo_gpu", "lmhlo", "mhlo",   "stablehlo", "chlo",          "sdy"};

const char *dialect_name(Dialect dialect) { return dialect_names[__builtin_ctz(dialect)]; }

Dialect dialect_find(const char *name, size_t length) {
  for (size_t i = 0; i < COUNT_OF(dialect_names); i++)
    if (strlen(dialect_names[i]) == length && !memcmp(dialect_names[i], name, length))
      return 1 << i;
  return 0;
}

const AttrSpec *op_attr_spec(const OpInfo *info, const char *name) {
  for (const AttrSpec *spec = info->attrs; spec && spec->name; spec++)
    if (string_is(spec->name, name))
      return spec;
  return NULL;
}

bool op_on_buffers(const Op *op) {
  bool on_tensors =
      op_has(op, TWO_FORMS) && op->operand_count && operand_type(op, 0)->kind == TYPE_TENSOR;
  return op->dialect == LMHLO || (op->dialect == LMHLO_GPU && !on_tensors);
}

static bool on_values(const Op *op) { return op->dialect & COMPUTE_DIALECTS && !op_on_buffers(op); }

bool op_is_pure(const Op *op) {
  if (op_has(op, TERMINATOR) || op_has(op, EFFECTS) || !(op_has(op, PURE) || on_values(op)))
    return false;
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i])
      FOR_EACH_OP (nested, block)
        if (!op_has(nested, TERMINATOR) && !op_is_pure(nested))
          return false;
  return true;
}

typedef enum Side { OPERANDS, RESULTS, NEITHER } Side;

static Side side_of(const OperandSpec *spec, bool values) {
  return !values                   ? OPERANDS
         : spec->access == SCRATCH ? NEITHER
         : spec->access & WRITE    ? RESULTS
                                   : OPERANDS;
}

/* Groups of no fixed size share equally what the others leave. */
static bool divide(const OperandSpec *specs, bool values, Side side, Span ports, Span *groups) {
  int spare = ports.count, flexible = 0, next = ports.first;
  for (const OperandSpec *spec = specs; spec->name; spec++)
    if (side_of(spec, values) == side)
      *(spec->arity == ONE ? &spare : &flexible) += spec->arity == ONE ? -1 : 1;
  if (spare < 0 || (flexible ? spare % flexible : spare))
    return false;
  for (int i = 0; specs[i].name; i++) {
    if (side_of(&specs[i], values) != side)
      continue;
    groups[i] = (Span){next, specs[i].arity == ONE || !flexible ? 1 : spare / flexible};
    next += groups[i].count;
    if (specs[i].arity == OPTIONAL && groups[i].count > 1)
      return false;
  }
  return true;
}

/* The sizes list every group, whichever side it is on. */
static bool divide_by_segments(const Op *op, const OperandSpec *specs, Span *groups) {
  const Attr *sizes = op_attr(op, "operandSegmentSizes");
  if (!sizes || sizes->kind != ATTR_DENSE_ARRAY)
    return false;
  bool values = op_has(op, TWO_FORMS) && on_values(op);
  int next[] = {[OPERANDS] = 0, [RESULTS] = op->operand_count};
  size_t i = 0;
  for (; specs[i].name && i < sizes->count; i++) {
    int64_t size = attr_ints(sizes).at[i];
    if (size < (specs[i].arity == ONE) ||
        size > (specs[i].arity == VARIADIC ? op->operand_count : 1))
      return false;
    int *port = &next[side_of(&specs[i], values) == RESULTS];
    groups[i] = (Span){*port, (int)size};
    *port += (int)size;
  }
  return !specs[i].name && i == sizes->count && next[OPERANDS] == op->operand_count &&
         (!values || next[RESULTS] == op_port_count(op));
}

static const OperandSpec *operand_specs(const Op *op) {
  static const OperandSpec none[] = {{0}};
  return op_info(op)->operands ? op_info(op)->operands : none;
}

static bool is_given(const Op *op, const OperandSpec *spec) {
  return !spec->given_if || op_flag(op, spec->given_if);
}

/* How many ports each repeat has on this side. */
static int period_of(const Op *op, Side side) {
  int period = 0;
  for (const OperandSpec *spec = operand_specs(op); spec->name; spec++)
    period += side_of(spec, on_values(op)) == side && is_given(op, spec);
  return period;
}

static bool divide_first_repeat(const Op *op, const OperandSpec *specs, Span *groups) {
  int next[] = {[OPERANDS] = 0, [RESULTS] = op->operand_count}, repeats = op_repeats(op);
  for (int i = 0; specs[i].name; i++)
    if (is_given(op, &specs[i]))
      groups[i] = (Span){next[side_of(&specs[i], on_values(op)) == RESULTS]++, 1};
  return repeats && op->operand_count == repeats * next[OPERANDS] &&
         op->result_count == repeats * (next[RESULTS] - op->operand_count);
}

bool op_groups(const Op *op, Span groups[MAX_GROUPS]) {
  const OperandSpec *specs = operand_specs(op);
  for (int i = 0; specs[i].name; i++)
    groups[i] = (Span){0};
  if (op_has(op, SEGMENTS))
    return divide_by_segments(op, specs, groups);
  if (op_has(op, REPEATS))
    return divide_first_repeat(op, specs, groups);
  bool values = on_values(op);
  int extra = op_info(op)->results;
  if (!divide(specs, values, OPERANDS, (Span){0, op->operand_count}, groups))
    return false;
  return !values || extra == ANY_NUMBER ||
         divide(specs, values, RESULTS, (Span){op->operand_count, op->result_count - extra},
                groups);
}

int op_port_named(const Op *op, const char *name) {
  const OperandSpec *specs = operand_specs(op);
  Span groups[MAX_GROUPS];
  op_groups(op, groups);
  for (int i = 0; specs[i].name; i++)
    if (string_is(specs[i].name, name) && groups[i].count)
      return groups[i].first;
  return -1;
}

int op_repeats(const Op *op) {
  int period = op_has(op, REPEATS) ? period_of(op, OPERANDS) : 0;
  return period ? op->operand_count / period : 1;
}

int op_repeated_port(const Op *op, int spec, int repeat) {
  Span groups[MAX_GROUPS];
  op_groups(op, groups);
  Side side = side_of(&operand_specs(op)[spec], on_values(op));
  return groups[spec].count ? groups[spec].first + repeat * period_of(op, side) : -1;
}

const OperandSpec *op_port_spec(const Op *op, int port, int *repeat) {
  const OperandSpec *specs = operand_specs(op);
  Span groups[MAX_GROUPS];
  if (!op_groups(op, groups))
    return NULL;
  bool is_result = port >= op->operand_count;
  int period = op_has(op, REPEATS) ? period_of(op, is_result ? RESULTS : OPERANDS) : 0;
  int earlier = period ? (port - is_result * op->operand_count) / period : 0;
  port -= earlier * period;
  if (repeat)
    *repeat = earlier;
  for (int i = 0; specs[i].name; i++)
    if (port >= groups[i].first && port < groups[i].first + groups[i].count)
      return &specs[i];
  return NULL;
}

Access op_access(const Op *op, int port) {
  if (op_has(op, LAUNCHES))
    return (Access)attr_ints(op_attr(op, "access")).at[port];
  if (op->foreign)
    return READ_WRITE;
  const OperandSpec *spec = op_port_spec(op, port, NULL);
  if (!spec)
    return op_groups(op, (Span[MAX_GROUPS]){0}) ? NO_ACCESS : READ_WRITE;
  bool unread = spec->scaled_by && op_float(op, spec->scaled_by, 0) == 0;
  return unread ? spec->access & ~READ : spec->access;
}
