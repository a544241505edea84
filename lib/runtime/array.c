#include "runtime/array.h"

#include <fp16.h>
#include <math.h>
#include <stdlib.h>

Array array_dense(const Type *element, void *data, Ints shape) {
  Array array = {element, data, (int)shape.count};
  int64_t step = element_bytes(element);
  for (size_t i = shape.count; i-- > 0;) {
    array.sizes[i] = shape.at[i];
    array.steps[i] = step;
    step = saturating_multiply(step, shape.at[i]);
  }
  return array;
}

Array array_of_dense(const Attr *dense, Ints shape) {
  Array array = array_dense(dense->type->element, (void *)dense->data, shape);
  if (dense->count == 1)
    memset(array.steps, 0, sizeof array.steps);
  return array;
}

Array array_permuted(const Array *array, Ints order) {
  Array permuted = *array;
  for (size_t i = 0; i < order.count; i++) {
    permuted.sizes[i] = array->sizes[order.at[i]];
    permuted.steps[i] = array->steps[order.at[i]];
  }
  return permuted;
}

Array array_in_memory_order(const Array *array) {
  int64_t order[MAX_RANK];
  for (int i = 0; i < array->rank; i++) {
    int at = i;
    for (; at && llabs(array->steps[order[at - 1]]) < llabs(array->steps[i]); at--)
      order[at] = order[at - 1];
    order[at] = i;
  }
  return array_permuted(array, (Ints){order, (size_t)array->rank});
}

Rows rows_start(const Array *a, const Array *b) {
  int64_t bytes = element_bytes(a->element);
  Rows rows = {{a->data, b->data}, 1, {bytes, bytes}, .left = array_count(a) != 0};
  for (int i = a->rank; rows.left && i-- > 0;) {
    if (a->sizes[i] == 1)
      continue;
    if (rows.length == 1) {
      rows.step[0] = a->steps[i];
      rows.step[1] = b->steps[i];
    }
    if (!rows.rank && a->steps[i] == rows.length * rows.step[0] &&
        b->steps[i] == rows.length * rows.step[1]) {
      rows.length *= a->sizes[i];
      continue;
    }
    rows.steps[0][rows.rank] = a->steps[i];
    rows.steps[1][rows.rank] = b->steps[i];
    rows.left *= rows.sizes[rows.rank++] = a->sizes[i];
  }
  return rows;
}

void rows_advance(Rows *rows) {
  rows->left--;
  for (int i = 0; i < rows->rank; i++) {
    bool wraps = rows->index[i] + 1 == rows->sizes[i];
    int64_t move = wraps ? -rows->index[i] : 1;
    rows->index[i] += move;
    rows->at[0] += move * rows->steps[0][i];
    rows->at[1] += move * rows->steps[1][i];
    if (!wraps)
      return;
  }
}

static inline void copy_row(const Rows *rows, size_t bytes) {
  for (int64_t i = 0; i < rows->length; i++)
    memcpy(rows->at[0] + i * rows->step[0], rows->at[1] + i * rows->step[1], bytes);
}

void array_copy(const Array *to, const Array *from) {
  int64_t bytes = element_bytes(to->element);
  FOR_EACH_ROW (rows, to, from) {
    /* Widths that the compiler knows become single moves. */
    if (rows.step[0] == bytes && rows.step[1] == bytes)
      memcpy(rows.at[0], rows.at[1], (size_t)(rows.length * bytes));
    else if (bytes == 2)
      copy_row(&rows, 2);
    else if (bytes == 4)
      copy_row(&rows, 4);
    else
      copy_row(&rows, (size_t)bytes);
  }
}

void array_set_bytes(const Array *array, int byte) {
  char element[16];
  memset(element, byte, sizeof element);
  Array to = array_in_memory_order(array), from = {array->element, element};
  array_copy(&to, &from);
}

void floats_load(const FloatFormat *format, const char *from, int64_t step, int64_t count,
                 double *to) {
  for (int64_t i = 0; i < count; i++, from += step) {
    uint32_t bits = 0;
    switch (format - float_formats) {
    case FORMAT_F32:
      memcpy(&bits, from, 4);
      to[i] = fp32_from_bits(bits);
      break;
    case FORMAT_F16:
      memcpy(&bits, from, 2);
      to[i] = fp16_ieee_to_fp32_value((uint16_t)bits);
      break;
    case FORMAT_BF16:
      memcpy(&bits, from, 2);
      to[i] = fp32_from_bits(bits << 16);
      break;
    default: to[i] = float_decode(format, bits_load(from, format->bits / 8));
    }
  }
}

static void numbers_load(const Type *type, const char *from, int64_t step, int64_t count,
                         double *to) {
  if (type->kind == TYPE_FLOAT) {
    floats_load(type->format, from, step, count, to);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    Scalar x = scalar_load(type, from + i * step);
    to[i] = type->kind == TYPE_COMPLEX ? hypot(x.real, x.imaginary)
            : type_is_unsigned(type)   ? (double)(uint64_t)x.integer
                                       : (double)x.integer;
  }
}

static void add_numbers(Statistics *statistics, const double *numbers, int64_t count) {
  Statistics s = *statistics;
  for (int64_t i = 0; i < count; i++) {
    double value = numbers[i];
    if (!isfinite(value))
      continue;
    s.least = s.finite ? MIN(s.least, value) : value;
    s.greatest = s.finite ? MAX(s.greatest, value) : value;
    s.sum += value;
    s.squares += (long double)value * value;
    s.finite++;
  }
  s.count += count;
  *statistics = s;
}

void statistics_add(Statistics *statistics, const Array *array) {
  enum { PIECE = 512 };
  double numbers[PIECE];
  Array ordered = array_in_memory_order(array);
  FOR_EACH_ROW (rows, &ordered, &ordered)
    for (int64_t first = 0; first < rows.length; first += PIECE) {
      int64_t count = MIN(rows.length - first, PIECE);
      numbers_load(array->element, rows.at[0] + first * rows.step[0], rows.step[0], count, numbers);
      add_numbers(statistics, numbers, count);
    }
}

double statistics_rms(const Statistics *statistics) {
  return statistics->finite ? (double)sqrtl(statistics->squares / statistics->finite) : 0;
}

double array_rms(const Array *array) {
  Statistics statistics = {0};
  statistics_add(&statistics, array);
  return statistics_rms(&statistics);
}
