/* A libFuzzer target. Whatever parses and verifies must print, parse again and print the same, in
 * each form, and must still do so after the generic passes. docs/ir.md says how to run it. */
#include "dialects/verify.h"
#include "passes/pass.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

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

static const char *last_error(const Module *m) { return ((const LastError *)m->diag)->message; }

static void fail(const char *problem, const char *text, const char *detail) {
  fprintf(stderr, "%s:\n%s\n%s\n", problem, text, detail);
  abort();
}

static bool read_module(Module *m, const char *text, size_t length) {
  return parse_module(m, (Source){"fuzz.mlir", text, length}, (ParseOptions){true}) &&
         verify_structure(m, m->root);
}

static void check_round_trip(Module *m, PrintOptions options) {
  Module *again = module_create(&m->arena, m->diag);
  Text first = {.arena = &again->arena}, second = {.arena = &again->arena};
  print_ir(&first, m, m->root, options);
  if (read_module(again, text_string(&first), first.length)) {
    print_ir(&second, again, again->root, options);
    if (!string_is(first.data, text_string(&second)))
      fail("printed differently the second time", first.data, second.data);
  } else if (!strstr(last_error(m), "than the limit")) {
    /* Printing adds a module and some brackets, which may take text at a limit past it. */
    fail("printed what it cannot read", first.data, last_error(m));
  }
  module_destroy(again);
}

static void check_passes(Module *m, const char *text) {
  bool shapes_held = verify_shapes(m, m->root);
  const Step *passes =
      pipeline_parse(m->diag, &m->arena, "builtin.module(cse,inline,canonicalize,cse,symbol-dce)");
  if (!pipeline_run(m, passes, &(PassObserver){0})) {
    if (!strstr(last_error(m), " inlin"))
      fail("a pass failed", text, last_error(m));
    return;
  }
  /* A size that becomes known can show a mismatch that would have been met at run time. */
  if (shapes_held && !strchr(text, '?') && !verify_shapes(m, m->root))
    fail("a pass broke the shapes", text, last_error(m));
  check_round_trip(m, (PrintOptions){.debug_info = true});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  LastError last = {{remember, .op_notes_left = 1}};
  Module *m = module_create(&(Arena){0}, &last.diag);
  const char *text = string_copy(&m->arena, size ? (const char *)data : "", size);
  if (read_module(m, text, size)) {
    check_round_trip(m, (PrintOptions){0});
    check_round_trip(m, (PrintOptions){.generic = true, .debug_info = true, .local_scope = true});
    check_passes(m, text);
  } else if (!*last.message) {
    fail("failed without an error", text, "");
  }
  module_destroy(m);
  return 0;
}
