/* Ops that are short for several elementwise ones, most of them on a number's bits. */
#include "hooks.h"
#include "plain.h"

void square_decompose(Builder *b, const Op *op, Value **ports) {
  ports[1] = build_binary(b, OP_MULTIPLY, ports[0], ports[0]);
}

void conjugate_decompose(Builder *b, const Op *op, Value **ports) {
  Value *real = plain_part(b, OP_REAL, ports[0]);
  Value *imaginary = build_unary(b, OP_NEGATE, plain_part(b, OP_IMAG, ports[0]));
  ports[1] = build_value(b, OP_COMPLEX, VALUES(real, imaginary), ports[0]->type, NULL);
}

/* A double could not hold every 64-bit pattern. */
static Value *build_bits(Builder *b, uint64_t bits, Value *like) {
  const Type *type = type_tensor(b->m, (Ints){0}, like->type->element);
  Value *scalar = build_value(b, OP_CONSTANT, NO_VALUES, type,
                              DICTIONARY(b->m, {"value", attr_dense(b->m, type, &bits, 1)}));
  return type_rank(like->type) ? build_broadcast(b, scalar, (Ints){0}, like) : scalar;
}

static Value *with_bits(Builder *b, OpKind kind, Value *value, uint64_t bits) {
  return build_binary(b, kind, value, build_bits(b, bits, value));
}

const char *next_after_unsupported(const Op *op) {
  return operand_type(op, 0)->element->format->specials == SPECIALS_FNUZ
             ? "it takes only floats that have a negative zero"
             : NULL;
}

/* A magnitude's bits count the floats from zero. */
void next_after_decompose(Builder *b, const Op *op, Value **ports) {
  Value *from = ports[0], *toward = ports[1];
  const Type *element = from->type->element, *integer = type_integer(b->m, element->format->bits);
  Value *rises = plain_compare(b, from, "LT", toward), *bits = plain_bitcast(b, from, integer);
  Value *shrinks = build_binary(b, OP_XOR, rises, plain_compare_with(b, from, "GT", 0));
  Value *step = plain_select_or(b, shrinks, build_splat(b, -1, 0, bits), 1);
  Value *sign =
      with_bits(b, OP_AND, plain_bitcast(b, toward, integer), UINT64_C(1) << (integer->width - 1));
  Value *least = with_bits(b, OP_OR, sign, 1), *beside = build_binary(b, OP_ADD, bits, step);
  Value *next = plain_bitcast(
      b, plain_select(b, plain_compare_with(b, from, "EQ", 0), least, beside), element);
  Value *moves = build_binary(b, OP_OR, rises, plain_compare(b, from, "GT", toward));
  Value *stays = plain_select(b, plain_compare(b, from, "NE", from), from, toward);
  ports[2] = plain_select(b, moves, next, stays);
}

const char *reduce_precision_unsupported(const Op *op) {
  if (op_integer(op, "exponent_bits", 0) < 1 || op_integer(op, "mantissa_bits", 0) < 0)
    return "it needs at least one bit of exponent, and no negative number of bits";
  return operand_type(op, 0)->element->format->specials == SPECIALS_IEEE
             ? NULL
             : "it takes only floats that have infinities";
}

/* To nearest, with ties to even. A carry moves into the exponent, as it should. */
static Value *round_off(Builder *b, Value *bits, int dropped) {
  Value *last_kept =
      with_bits(b, OP_AND, with_bits(b, OP_SHIFT_RIGHT_LOGICAL, bits, (uint64_t)dropped), 1);
  Value *bias = with_bits(b, OP_ADD, last_kept, low_bits(UINT64_MAX, dropped - 1));
  return with_bits(b, OP_AND, build_binary(b, OP_ADD, bits, bias), ~low_bits(UINT64_MAX, dropped));
}

static Value *limit_exponent(Builder *b, Value *bits, const FloatFormat *format, int width) {
  uint64_t sign = UINT64_C(1) << (format->bits - 1), reach = low_bits(UINT64_MAX, width - 1);
  uint64_t field = (sign - 1) >> format->mantissa_bits << format->mantissa_bits;
  Value *exponent = with_bits(b, OP_AND, bits, field), *zero = with_bits(b, OP_AND, bits, sign);
  Value *highest = build_bits(b, ((uint64_t)format->bias + reach) << format->mantissa_bits, bits);
  Value *lowest = build_bits(b, ((uint64_t)format->bias - reach) << format->mantissa_bits, bits);
  Value *infinity = with_bits(b, OP_OR, zero, field);
  bits = plain_select(b, plain_compare(b, exponent, "GT", highest), infinity, bits);
  return plain_select(b, plain_compare(b, exponent, "LE", lowest), zero, bits);
}

void reduce_precision_decompose(Builder *b, const Op *op, Value **ports) {
  const Type *element = ports[0]->type->element;
  const FloatFormat *format = element->format;
  int64_t exponent = op_integer(op, "exponent_bits", 0),
          mantissa = op_integer(op, "mantissa_bits", 0);
  Value *bits = plain_bitcast(b, ports[0], type_integer(b->m, format->bits));
  int dropped = (int)MAX(format->mantissa_bits - mantissa, 0);
  if (dropped > 0)
    bits = round_off(b, bits, dropped);
  if (exponent < format->bits - 1 - format->mantissa_bits)
    bits = limit_exponent(b, bits, format, (int)exponent);
  Value *rounded = plain_bitcast(b, bits, element);
  ports[1] = plain_select(b, plain_compare(b, ports[0], "NE", ports[0]), ports[0], rounded);
}

static int width_of(const Type *element) {
  return element->format ? element->format->bits : element->width;
}

bool pieces_check_shapes(ShapeCheck *check, const Op *op) {
  int narrow = type_rank(port_type(op, 1)) > type_rank(port_type(op, 0));
  const Type *pieces = port_type(op, narrow), *whole = port_type(op, !narrow);
  int rank = type_rank(whole), width = width_of(pieces->element);
  if (!has_rank(check, op, narrow, (size_t)rank + 1))
    return false;
  if (width < 1 || width_of(whole->element) > 64 || width_of(whole->element) % width ||
      pieces->shape.at[rank] != width_of(whole->element) / width)
    return op_error(check->m, op, "expects the last dimension of %s to make up one %s",
                    type_text(check->m, pieces), type_text(check->m, whole->element));
  for (int i = 0; i < rank; i++)
    if (!same_size(check, op, 0, i, 1, i))
      return false;
  return true;
}

void pieces_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const Type *result = op->results->type;
  bool splits = type_rank(result) > type_rank(ports[0]->type);
  int rank = type_rank(port_type(op, !splits));
  int piece_width = width_of(port_type(op, splits)->element);
  int whole_width = width_of(port_type(op, !splits)->element);
  const Type *piece = type_integer(m, piece_width), *whole = type_integer(m, whole_width);
  const Formula *sizes[MAX_RANK];
  int64_t leading[MAX_RANK];
  for (int i = 0; i < rank; i++)
    sizes[i] = formula_extent(m, (Extent){ports[0], i}), leading[i] = i;
  sizes[rank] = formula_constant(m, whole_width / piece_width);
  Shape shape = {sizes, (size_t)rank + 1};
  Value *shift =
      plain_with(b, OP_MULTIPLY, build_convert(b, plain_iota(b, rank, shape), whole), piece_width);
  Value *bits = plain_bitcast(b, ports[0], splits ? whole : piece);
  if (splits) {
    bits = plain_broadcast(b, bits, (Ints){leading, (size_t)rank}, shape);
    bits = build_convert(b, build_binary(b, OP_SHIFT_RIGHT_LOGICAL, bits, shift), piece);
  } else {
    bits = with_bits(b, OP_AND, build_convert(b, bits, whole), low_bits(UINT64_MAX, piece_width));
    bits = plain_reduce(b, OP_OR, build_binary(b, OP_SHIFT_LEFT, bits, shift), 0, INTS(rank));
  }
  ports[1] = plain_as(b, plain_bitcast(b, bits, result->element), result);
}
