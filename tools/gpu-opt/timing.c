#include "timing.h"
#include "support/clock.h"

#include <stdio.h>

void timing_add(Timing *timing, const char *name, double start) {
  size_t i = 0;
  while (i < timing->rows.count && !string_is(timing->rows.at[i].name, name))
    i++;
  if (i == timing->rows.count)
    PUSH(timing->arena, timing->rows, (TimingRow){name});
  timing->rows.at[i].seconds += clock_seconds() - start;
}

static void print_row(const char *name, double seconds, double total) {
  fprintf(stderr, "  %8.4f (%5.1f%%)  %s\n", seconds, 100 * seconds / total, name);
}

void timing_print(Timing *timing) {
  static const char rule[] =
      "===-------------------------------------------------------------------------===";
  double total = clock_seconds() - timing->start, rest = total;
  fprintf(stderr,
          "%s\n%25s... Execution time report ...\n%s\n  Total Execution Time: %.4f seconds\n\n"
          "  ----Wall Time----  ----Name----\n",
          rule, "", rule, total);
  for (size_t i = 0; i < timing->rows.count; i++) {
    print_row(timing->rows.at[i].name, timing->rows.at[i].seconds, total);
    rest -= timing->rows.at[i].seconds;
  }
  print_row("Rest", rest, total);
  print_row("Total", total, total);
}
