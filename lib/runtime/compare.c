#include "runtime/compare.h"

#include <inttypes.h>
#include <math.h>

Tolerance tolerance_for(const Type *element, double noise, double rms) {
  const FloatFormat *format = type_real_part(element)->format;
  return format ? (Tolerance){2 * float_epsilon(format), float_decode(format, 1), noise, rms}
                : (Tolerance){0};
}

/* NaN matches only NaN, and an infinity only itself. */
static double distance(double got, double want) {
  if (got == want || (isnan(got) && isnan(want)))
    return 0;
  return isfinite(got) && isfinite(want) ? fabs(got - want) : INFINITY;
}

static void compare_element(Comparison *c, const Type *type, const char *got_at,
                            const char *want_at, int64_t index, double rms) {
  Scalar got = scalar_load(type, got_at), want = scalar_load(type, want_at);
  double error = distance(got.real, want.real), size = fabs(want.real), allowed = 0;
  if (type->kind == TYPE_COMPLEX) {
    error = hypot(error, distance(got.imaginary, want.imaginary));
    size = hypot(size, want.imaginary);
  }
  if (type_is_integral(type))
    error = got.integer != want.integer || (type_is_bool(type) && *got_at & ~1);
  else if (isfinite(size))
    allowed =
        c->tolerance.relative * size + c->tolerance.absolute + c->tolerance.noise * MAX(rms, size);
  if (error > c->worst * allowed)
    c->worst = allowed > 0 ? error / allowed : INFINITY;
  if (error <= allowed || c->wrong++)
    return;
  c->first = index;
  c->got = got;
  c->want = want;
  c->allowed = allowed;
  if (type_is_bool(type))
    c->got.integer = (unsigned char)*got_at;
}

void compare_arrays(Comparison *comparison, const Array *got, const Array *want) {
  size_t bytes = (size_t)element_bytes(want->element);
  int64_t width = comparison->tolerance.by_rows ? want->sizes[want->rank - 1] : 0;
  double rms = comparison->tolerance.rms;
  FOR_EACH_ROW (rows, got, want) {
    for (int64_t i = 0; i < rows.length; i++) {
      char *a = rows.at[0] + i * rows.step[0], *b = rows.at[1] + i * rows.step[1];
      if (width && i % width == 0)
        rms = fmax(comparison->tolerance.rms,
                   array_rms(&(Array){want->element, b, 1, {width}, {rows.step[1]}}));
      if (memcmp(a, b, bytes) != 0)
        compare_element(comparison, want->element, a, b, comparison->count + i, rms);
    }
    comparison->count += rows.length;
  }
}

static void print_real(Text *text, const FloatFormat *format, double value, bool with_sign) {
  int digits = (int)ceil((format->mantissa_bits + 1) * log10(2)) + 1;
  text_printf(text, with_sign ? "%+.*g" : "%.*g", digits, isnan(value) ? NAN : value);
}

void scalar_print(Text *text, const Type *element, Scalar value) {
  const FloatFormat *format = type_real_part(element)->format;
  if (format)
    print_real(text, format, value.real, false);
  else if (type_is_unsigned(element))
    text_unsigned(text, (uint64_t)value.integer);
  else
    text_integer(text, value.integer);
  if (format && element->kind == TYPE_COMPLEX) {
    print_real(text, format, value.imaginary, true);
    text_char(text, 'i');
  }
}

const char *comparison_text(Arena *arena, const Comparison *comparison, const Array *array,
                            bool column_major) {
  int64_t index[MAX_RANK] = {0}, rest = comparison->first;
  for (int i = 0; i < array->rank; i++) {
    int dimension = column_major ? i : array->rank - 1 - i;
    index[dimension] = rest % array->sizes[dimension];
    rest /= array->sizes[dimension];
  }
  Text text = {.arena = arena};
  text_printf(&text, "%" PRId64 " of %" PRId64 " element%s; the first is [", comparison->wrong,
              comparison->count, plural((size_t)comparison->count));
  for (int i = 0; i < array->rank; i++)
    text_printf(&text, "%s%" PRId64, i ? ", " : "", index[i]);
  text_append(&text, "]: found ");
  scalar_print(&text, array->element, comparison->got);
  text_append(&text, ", expected ");
  scalar_print(&text, array->element, comparison->want);
  if (comparison->allowed > 0)
    text_printf(&text, " within %.3g", comparison->allowed);
  return text_string(&text);
}
