/* How precisely a product is computed: its `precision_config` and its `algorithm`. */
#include "dialects/fusion.h"
#include "dialects/product.h"
#include "hooks.h"

/* In the order of #mhlo.dot_algorithm's fields, which start with a type for LHS and for RHS. */
enum { ACCUMULATION = 2, FIRST_COUNT, COUNTS = 3 };

const Attr *product_algorithm(const Op *op) {
  const Attr *algorithm = op_attr(op, "algorithm");
  return algorithm && algorithm->kind == ATTR_RECORD ? algorithm : NULL;
}

static bool asks_for(const Op *op, const char *precision) {
  const Attr *precisions = op_attr(op, "precision_config");
  for (size_t i = 0; i < attr_count(precisions); i++)
    if (string_is(attr_enum_name(attr_item(precisions, i)), precision))
      return true;
  return false;
}

static bool is_float(const Type *type, int format) {
  return type->format == &float_formats[format];
}

bool product_allows_tf32(const Op *op) {
  const Attr *algorithm = product_algorithm(op);
  bool allows = algorithm;
  for (int side = LHS; allows && side <= RHS; side++)
    allows = is_float(operand_type(op, side)->element, FORMAT_F32) &&
             is_float(attr_item(algorithm, (size_t)side)->type, FORMAT_TF32);
  return allows;
}

bool product_allows_short_sums(const Op *op) {
  if (op_fusion_kind(op) != FUSION_GEMM)
    return false;
  const Attr *algorithm = product_algorithm(op);
  const Type *lhs = algorithm ? attr_item(algorithm, LHS)->type : operand_type(op, LHS)->element;
  return type_float_bits(lhs) == 8 && !asks_for(op, "HIGHEST");
}

const Type *product_rounding(const Op *op) {
  const Attr *algorithm = product_algorithm(op);
  if (op->kind != OP_PROMOTED_DOT || !algorithm || !op->results->type->element->format)
    return NULL;
  const Type *lhs = attr_item(algorithm, LHS)->type;
  return lhs == attr_item(algorithm, RHS)->type && type_float_bits(lhs) == 16 ? lhs : NULL;
}

/* Whether rounding an element to `precision` changes nothing. */
static bool holds_exactly(const Type *precision, const Type *element) {
  const FloatFormat *wide = precision->format, *narrow = element->format;
  return wide && narrow &&
         (wide == narrow || (wide->bits > 8 && wide->mantissa_bits >= narrow->mantissa_bits &&
                             float_largest(wide) >= float_largest(narrow)));
}

/* StableHLO wants an error for an algorithm that is not supported, rather than another one. */
static const char *check_algorithm(Module *m, const Op *op, const Attr *algorithm,
                                   const Type *result) {
  for (size_t i = FIRST_COUNT; i < FIRST_COUNT + COUNTS; i++)
    if (attr_integer_value(attr_item(algorithm, i)) != 1)
      return format(&m->arena, "has %s = %" PRId64, algorithm_record.fields[i].name,
                    attr_integer_value(attr_item(algorithm, i)));
  const Type *rounding = product_rounding(op);
  for (int side = LHS; !rounding && side <= RHS; side++) {
    const Type *precision = attr_item(algorithm, (size_t)side)->type,
               *element = operand_type(op, side)->element;
    if (!holds_exactly(precision, element) && !product_allows_tf32(op))
      return format(&m->arena, "rounds %s to %s", type_text(m, element), type_text(m, precision));
  }
  const Type *asked = attr_item(algorithm, ACCUMULATION)->type,
             *sum = rounding ? type_float(m, FORMAT_F32)
                             : accumulator_type(m, operand_type(op, LHS)->element, result);
  return asked == sum ? NULL
                      : format(&m->arena, "accumulates in %s rather than %s", type_text(m, asked),
                               type_text(m, sum));
}

bool check_precision(Module *m, const Op *op, const Type *result) {
  if (asks_for(op, "PACKED_NIBBLE"))
    return op_error(m, op, "does not support precision PACKED_NIBBLE");
  const Attr *algorithm = product_algorithm(op);
  if (!algorithm)
    return true;
  if (asks_for(op, "HIGHEST"))
    return op_error(m, op, "cannot have both an algorithm and precision HIGHEST");
  const char *reason = check_algorithm(m, op, algorithm, result);
  return !reason || op_error(m, op, "does not support an algorithm that %s", reason);
}

static bool sums_f32(const Op *op) {
  int output = 0;
  while (!(op_access(op, output) & WRITE))
    output++;
  const Type *result = port_type(op, output)->element;
  return is_float(operand_type(op, LHS)->element, FORMAT_F32) &&
         is_float(operand_type(op, RHS)->element, FORMAT_F32) && !is_float(result, FORMAT_F64);
}

static bool takes_algorithm(const Op *op) {
  const AttrSpec *spec = op_attr_spec(op_info(op), "algorithm");
  return spec && spec->info == &algorithm_record && !op_has(op, STRUCTURAL);
}

void allow_tf32(Module *m) {
  const Attr *tf32 = attr_type(m, type_float(m, FORMAT_TF32)), *one = attr_i64(m, 1);
  const Attr *fields[] = {tf32, tf32, attr_type(m, type_float(m, FORMAT_F32)), one, one, one, NULL};
  const Attr *algorithm = attr_record(m, &algorithm_record, fields);
  FOR_EACH_NESTED_OP (op, m->root)
    if (takes_algorithm(op) && sums_f32(op) && !product_algorithm(op) && !asks_for(op, "HIGHEST"))
      op_set_attr(m, op, "algorithm", algorithm);
}
