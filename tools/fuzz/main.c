#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct LastError {
  Diag diag;
  char message[512];
} LastError;

static void remember(Diag *diag, Severity severity, Loc loc, const char *message) {
  LastError *last = (LastError *)diag;
  if (severity == SEVERITY_ERROR)
    snprintf(last->message, sizeof last->message, "%d:%d: %s", loc.line, loc.column, message);
}

const char *last_error(const Diag *diag) { return ((const LastError *)diag)->message; }

void fail(const char *problem, const char *text, const char *detail) {
  fprintf(stderr, "%s:\n%s\n%s\n", problem, text, detail);
  abort();
}

static bool accepts(bool (*check)(Diag *, Source), Source source) {
  LastError last = {{remember, .op_notes_left = 1}};
  bool ok = check(&last.diag, source);
  if (!ok && !*last.message)
    fail("failed without an error", source.data, "");
  return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Arena arena = {0};
  Source source = {"fuzz.mlir", string_copy(&arena, size ? (const char *)data : "", size), size};
  if (tensor_suffix(source))
    accepts(check_tensor_file, source);
  else if (accepts(check_printing, source))
    accepts(check_running, source);
  arena_destroy(&arena);
  return 0;
}
