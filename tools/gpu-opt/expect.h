/* --verify-diagnostics: compares diagnostics with the source's `expected-error {{...}}` comments.
 */
#pragma once

#include "support/diag.h"
#include "support/map.h"

typedef struct Expectations {
  Diag diag; /* Takes the diagnostics to be compared. */
  Diag *out; /* Is told of each difference. */
  Arena arena;
  const char *file;
  LIST(struct Expectation *) list;
  Map by_line;
  bool failed;
} Expectations;

void expectations_read(Expectations *expectations, const Arena *like, Diag *out, Source source);
/* Reports what was not produced, releases everything, and says whether all matched. */
bool expectations_finish(Expectations *expectations);
