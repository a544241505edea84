/* Finds the sizes of arguments that come without data, by solving the function's assertions. */
#include "ir/scalar.h"
#include "runtime/frame.h"

typedef struct Solver {
  Arena arena;
  Map known; /* From a value to its integer. */
  Given *arguments;
} Solver;

static int64_t known(const Solver *s, const Value *value) {
  if (!value->op)
    return s->arguments[value->index].scalar;
  const int64_t *integer = map_get_of(&s->known, value);
  return integer ? *integer : DYNAMIC;
}

static bool reads_argument_size(const Op *op) {
  return op && (op->kind == OP_MEMREF_DIM || op->kind == OP_TENSOR_DIM) && !op_operand(op, 0)->op;
}

/* The shape verifier has checked that the dimension is a constant. */
static int64_t *size_read_by(const Solver *s, const Op *op) {
  int64_t dimension = 0;
  constant_integer(op_operand(op, 1), &dimension);
  return &s->arguments[op_operand(op, 0)->index].sizes[dimension];
}

static int64_t evaluate(const Solver *s, const Op *op) {
  int64_t operands[3] = {0}, result;
  if (reads_argument_size(op))
    return *size_read_by(s, op);
  if (op->dialect != ARITH || !type_is_integral(op->results->type))
    return DYNAMIC;
  if (constant_integer(op->results, &result))
    return result;
  for (int i = 0; i < op->operand_count; i++)
    if ((operands[i] = known(s, op_operand(op, i))) == DYNAMIC)
      return DYNAMIC;
  return op->operand_count && arith_apply(op, operands, &result) ? result : DYNAMIC;
}

/* Makes an unknown value equal `wanted`, if it is a size times known factors. */
static bool solve(Solver *s, const Value *value, int64_t wanted) {
  if (wanted < 0)
    return false;
  while (defined_by(value, OP_MULI)) {
    bool left_is_known = known(s, op_operand(value->op, 0)) != DYNAMIC;
    int64_t factor = known(s, op_operand(value->op, !left_is_known));
    if (factor <= 0)
      return false;
    wanted /= factor;
    value = op_operand(value->op, left_is_known);
  }
  if (!reads_argument_size(value->op) || *size_read_by(s, value->op) != DYNAMIC)
    return false;
  *size_read_by(s, value->op) = wanted;
  return true;
}

static bool sweep(Solver *s, const Op *function) {
  bool progress = false;
  FOR_EACH_NESTED_OP (op, function) {
    int64_t integer = op->result_count ? evaluate(s, op) : DYNAMIC;
    if (integer != DYNAMIC)
      *map_slot_of(&s->arena, &s->known, op->results) =
          arena_copy(&s->arena, &integer, sizeof integer);
    const Op *equal = op->kind == OP_ASSERT ? defined_by(op_operand(op, 0), OP_CMPI) : NULL;
    for (int side = 0; equal && op_integer(equal, "predicate", 0) == 0 && side < 2; side++)
      progress |= solve(s, op_operand(equal, side), known(s, op_operand(equal, !side)));
  }
  return progress;
}

void infer_sizes(Module *m, const Op *function, Given *arguments) {
  Solver solver = {arena_like(&m->arena), .arguments = arguments};
  while (sweep(&solver, function))
    continue;
  arena_destroy(&solver.arena);
}
