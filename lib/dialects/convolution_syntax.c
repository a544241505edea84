/* The custom syntax of convolutions. */
#include "hooks.h"
#include "window.h"

/* window-value ::= `[` integers `]`, or for `pad` also `[` (`[` low `,` high `]`),* `]` */
static const Attr *parse_window_value(Parser *p, int key) {
  Loc loc = p->token.loc;
  const Attr *array = p->token.kind == '[' || expect(p, '[') ? parse_attribute(p) : NULL;
  if (!array)
    return NULL;
  bool pairs = key == PAD && (!array->count || attr_item(array, 0)->kind == ATTR_ARRAY);
  int64_t *values = NEW(&p->scratch, int64_t, 2 * array->count), count = (int64_t)array->count;
  bool ok = true;
  for (size_t i = 0; ok && i < array->count << pairs; i++) {
    const Attr *item = attr_item(array, i >> pairs);
    if (pairs)
      item = item->kind == ATTR_ARRAY && item->count == 2 ? attr_item(item, i % 2) : array;
    ok = item->kind == ATTR_INTEGER && (key != REVERSE || item->bits <= 1);
    values[i] = attr_integer_value(item);
  }
  if (ok)
    return attr_dense_ints(p->m, pairs ? INTS(count, 2) : INTS(count), key == REVERSE ? 1 : 64,
                           values);
  diag_report(p->m->diag, SEVERITY_ERROR, loc, "expected %s for each spatial axis",
              pairs            ? "[low, high]"
              : key == REVERSE ? "0 or 1"
                               : "an integer");
  return NULL;
}

/* convolution ::= `(` operands `)` `dim_numbers` `=` conv-dimensions `,`
 *                 `window` `=` `{` (key `=` window-value),* `}` dictionary? `:` function-type */
static bool parse_convolution(Parser *p, OpState *state) {
  const Attr *value = NULL;
  bool ok = parse_operands_in(p, state, '(', ')') && expect_word(p, "dim_numbers") &&
            expect(p, '=') && (value = parse_conv_dimensions(p)) && expect(p, ',') &&
            expect_word(p, "window") && expect(p, '=') && expect(p, '{');
  state_attr(p, state, "dimension_numbers", value);
  for (size_t i = 0; list_continues(p, '}', i, &ok); i++) {
    int key = 0;
    while (key < WINDOW_KEYS && !accept_word(p, window_keys[key].key))
      key++;
    if (key == WINDOW_KEYS)
      return expected(p, "stride, pad, lhs_dilate, rhs_dilate or reverse");
    ok = expect(p, '=') && (value = parse_window_value(p, key));
    state_attr(p, state, window_keys[key].attr, value);
  }
  return ok && parse_attrs_and_signature(p, state);
}

static void print_convolution(Printer *p, const Op *op) {
  print_text(p, "(");
  print_operands(p, op, 0, op->operand_count);
  print_text(p, ") dim_numbers = ");
  print_conv_dimensions(p, op_attr(op, "dimension_numbers"));
  print_text(p, ", window = {");
  for (int key = 0, printed = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    if (!attr)
      continue;
    Ints values = attr_list(p->m, attr);
    text_printf(p->out, "%s%s = ", printed++ ? ", " : "", window_keys[key].key);
    if (key != PAD || !is_pairs(attr)) {
      print_ints(p, values);
      continue;
    }
    print_text(p, "[");
    for (size_t i = 0; i < values.count; i += 2) {
      print_text(p, i ? ", " : "");
      print_ints(p, (Ints){values.at + i, 2});
    }
    print_text(p, "]");
  }
  print_text(p, "}");
  print_attrs(p, op, " ",
              "dimension_numbers window_strides padding lhs_dilation rhs_dilation window_reversal");
  print_signature(p, op);
}

static bool convolution_fits(const Op *op) {
  for (int key = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    if (attr &&
        (attr->kind != ATTR_DENSE || attr->type->element->width != (key == REVERSE ? 1 : 64) ||
         (type_rank(attr->type) != 1 && !(key == PAD && is_pairs(attr)))))
      return false;
  }
  return true;
}

const Syntax convolution_syntax = {parse_convolution, print_convolution, convolution_fits};
