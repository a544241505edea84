/* Lists, maps, text and parallel loops. */
#include "runtime/parallel.h"
#include "support/map.h"
#include "support/text.h"
#include "unit.h"

enum { MANY = 20000 };

static void keeps_entries_as_it_grows(void **state) {
  Arena arena = {0};
  Map map = {0};
  LIST(const char *) keys = {0};
  for (int i = 0; i < MANY; i++) {
    PUSH(&arena, keys, format(&arena, "key %d", i));
    *map_slot(&arena, &map, keys.at[i], strlen(keys.at[i])) = (void *)keys.at[i];
  }
  for (int i = 0; i < MANY; i++) {
    const char *key = format(&arena, "key %d", i);
    assert_ptr_equal(map_get(&map, key, strlen(key)), keys.at[i]);
  }
  assert_null(map_get(&map, "key", 3));
  arena_destroy(&arena);
}

typedef struct Numbered {
  const char *tail;
  int64_t number;
} Numbered;

static const void *intern_number(Arena *arena, Map *map, int64_t number, bool is_new) {
  return map_intern_record(
      arena, map,
      (Record){&(Numbered){NULL, number}, .head_bytes = sizeof(Numbered), .is_new = is_new});
}

static void finds_records_that_came_without_a_search(void **state) {
  Arena arena = {0};
  Map map = {0};
  const void **first = NEW(&arena, const void *, MANY);
  for (int i = 0; i < MANY; i++)
    first[i] = intern_number(&arena, &map, i, i % 7);
  for (int i = MANY; i-- > 0;)
    assert_ptr_equal(intern_number(&arena, &map, i, false), first[i]);
  assert_int_equal(map.count, MANY);
  arena_destroy(&arena);
}

static void prints_the_ends_of_each_range(void **state) {
  Arena arena = {0};
  Text text = {&arena};
  text_integer(&text, INT64_MIN);
  text_char(&text, ' ');
  text_unsigned(&text, UINT64_MAX);
  assert_string_equal(text_string(&text), "-9223372036854775808 18446744073709551615");
  arena_destroy(&arena);
}

static void visit(void *context, int worker, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; i++)
    ((char *)context)[i] += worker < core_count() && end - begin <= 7 ? 1 : 2;
}

static void visits_each_index_once(void **state) {
  char visits[MANY + 1] = {0};
  parallel_for(MANY, 7, visits, visit);
  parallel_for(0, 7, visits, visit);
  for (int i = 0; i <= MANY; i++)
    assert_int_equal(visits[i], i < MANY);
}

int container_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_entries_as_it_grows),
                                     cmocka_unit_test(finds_records_that_came_without_a_search),
                                     cmocka_unit_test(prints_the_ends_of_each_range),
                                     cmocka_unit_test(visits_each_index_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
