/* Redraws the random inputs that an argument's `hip.random` says are no ordinary numbers. */
#include "run.h"

#include <stdlib.h>

/* The least of factor x size, over triples of a factor, an argument and its dimension. */
static bool read_limit(const Run *run, const Attr *terms, int64_t *limit) {
  *limit = INT32_MAX;
  if (!terms || terms->kind != ATTR_DENSE_ARRAY || terms->count % 3)
    return false;
  for (size_t i = 0; i < terms->count; i += 3) {
    const int64_t *term = attr_ints(terms).at + i;
    int64_t argument = term[1], dimension = term[2], size = 1;
    if (term[0] < 0 || argument >= (int64_t)frame_argument_count(run->frame))
      return false;
    if (argument >= 0) {
      Ints shape = frame_argument(run->frame, (size_t)argument)->shape;
      if (dimension >= (int64_t)shape.count)
        return false;
      size = dimension < 0 ? MAX(run->given[argument].scalar, 0) : shape.at[dimension];
    }
    *limit = MIN(*limit, saturating_multiply(term[0], size));
  }
  return true;
}

static bool read_draw(const Run *run, const Attr *hint, Draw *draw) {
  static const char *const kinds[] = {"length", "parts", "index",   "factor",
                                      "flag",   "bits",  "definite"};
  if (hint->kind != ATTR_DICTIONARY)
    return false;
  const Attr *kind = dictionary_get(hint, "kind"), *bytes = dictionary_get(hint, "bytes");
  const Attr *around = dictionary_get(hint, "around");
  if (!kind || kind->kind != ATTR_STRING || !bytes || bytes->kind != ATTR_DENSE_ARRAY ||
      bytes->count != 2)
    return false;
  *draw = (Draw){.begin = attr_ints(bytes).at[0], .end = attr_ints(bytes).at[1]};
  while (draw->kind < COUNT_OF(kinds) && !string_is(kinds[draw->kind], attr_text(kind)))
    draw->kind++;
  if (draw->kind == DRAW_FACTOR && around && around->kind == ATTR_FLOAT) {
    draw->around = attr_float_value(around);
    return true;
  }
  if (draw->kind > DRAW_INDEX)
    return draw->kind > DRAW_FACTOR && draw->kind < COUNT_OF(kinds);
  bool ok = read_limit(run, dictionary_get(hint, "limit"), &draw->most);
  draw->most = MAX(draw->most - (draw->kind == DRAW_INDEX), 0);
  return ok;
}

static int loosest_first(const void *a, const void *b) {
  const Draw *x = a, *y = b;
  return x->most != y->most ? (x->most < y->most) - (x->most > y->most)
                            : (int)x->kind - (int)y->kind;
}

bool hints_apply(Run *run, const Op *function, size_t argument, Memory *memory, uint64_t seed) {
  const Attr *hints = argument_attr(function, argument, "hip.random");
  if (!hints)
    return true;
  bool ok = hints->kind == ATTR_ARRAY;
  Draw *draws = NEW(run->arena, Draw, hints->count + 1);
  for (size_t i = 0; ok && i < hints->count; i++)
    ok = read_draw(run, attr_item(hints, i), &draws[i]);
  if (!ok)
    return diag_error(run->diag, op_loc(function),
                      "argument %zu has a 'hip.random' that is not as gpu-opt writes it", argument);
  /* Where several uses share elements, the tightest limit suits them all. */
  qsort(draws, hints->count, sizeof *draws, loosest_first);
  const Views *views = &run->parameters[argument].inputs;
  for (size_t i = 0; i < hints->count; i++)
    for (size_t j = views->count; j-- > 0;) {
      Array array = memory_array(memory, views->at[j]);
      random_redraw(&array, memory->host[argument], seed, &draws[i]);
    }
  return true;
}
