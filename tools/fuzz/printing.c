/* Whatever parses and verifies must print, parse again and print the same, in each form, and must
 * still do so after the generic passes. */
#include "dialects/verify.h"
#include "fuzz.h"
#include "passes/pass.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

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
  } else if (!strstr(last_error(m->diag), "than the limit")) {
    /* Printing adds a module and some brackets, which may take text at a limit past it. */
    fail("printed what it cannot read", first.data, last_error(m->diag));
  }
  module_destroy(again);
}

static void check_passes(Module *m, const char *text) {
  bool shapes_held = verify_shapes(m, m->root);
  const Step *passes =
      pipeline_parse(m->diag, &m->arena, "builtin.module(cse,inline,canonicalize,cse,symbol-dce)");
  if (!pipeline_run(m, passes, &(PassObserver){0})) {
    if (!strstr(last_error(m->diag), " inlin"))
      fail("a pass failed", text, last_error(m->diag));
    return;
  }
  /* A size that becomes known can show a mismatch that would have been met at run time. */
  if (shapes_held && !strchr(text, '?') && !verify_shapes(m, m->root))
    fail("a pass broke the shapes", text, last_error(m->diag));
  check_round_trip(m, (PrintOptions){.debug_info = true});
}

bool check_printing(Diag *diag, Source source) {
  Module *m = module_create(&(Arena){0}, diag);
  bool ok = read_module(m, source.data, source.length);
  if (ok) {
    check_round_trip(m, (PrintOptions){0});
    check_round_trip(m, (PrintOptions){.generic = true, .debug_info = true, .local_scope = true});
    check_passes(m, source.data);
  }
  module_destroy(m);
  return ok;
}
