#include "observe.h"
#include "emit.h"
#include "support/clock.h"

#include <stdio.h>

/* A pass that has begun. One that stands for others stays open while they run. */
typedef struct OpenPass {
  const Pass *pass;
  const Op *op;
  Text before; /* For --mlir-print-ir-after-change. */
  double start;
} OpenPass;

typedef struct Observer {
  PassObserver base;
  Module *m;
  const Settings *settings;
  Timing *timing;
  Arena arena;
  LIST(OpenPass) open;
} Observer;

static bool is_wanted(const DumpPoints *points, const Pass *pass) {
  for (size_t i = 0; i < points->passes.count; i++)
    if (points->passes.at[i] == pass)
      return true;
  return points->all && !pass->expansion;
}

static void release(Text *text) { arena_free(text->arena, text->data, text->capacity); }

static void dump(Observer *observer, OpenPass open, bool after, bool failed) {
  Module *m = observer->m;
  bool whole = observer->settings->module_scope;
  Text text = {.arena = &observer->arena};
  text_printf(&text, "// -----// IR Dump %s %s%s (%s)", after ? "After" : "Before",
              open.pass->title, failed ? " Failed" : "", open.pass->name);
  if (whole) {
    const char *name = symbol_name(open.op);
    text_printf(&text, " ('%s' operation%s%s)", op_name(m, open.op), name ? ": @" : "",
                name ? name : "");
  }
  text_append(&text, " //----- //\n");
  const Op *op = whole ? m->root : open.op;
  PrintOptions options = print_options(m, observer->settings);
  options.generic |= failed;
  options.local_scope |= op != m->root;
  print_ir(&text, m, op, options);
  text_append(&text, op == m->root ? "\n\n" : "\n");
  fwrite(text.data, 1, text.length, stderr);
  release(&text);
}

static Text snapshot(Observer *observer, const Op *op) {
  Text text = {.arena = &observer->arena};
  print_ir(&text, observer->m, op, (PrintOptions){.generic = true});
  return text;
}

static bool has_changed(Observer *observer, OpenPass *open) {
  Text after = snapshot(observer, open->op);
  bool changed = !string_is(text_string(&open->before), text_string(&after));
  release(&after);
  release(&open->before);
  return changed;
}

static void notify(PassObserver *base, const Pass *pass, Op *op, bool after) {
  Observer *observer = (Observer *)base;
  const Settings *settings = observer->settings;
  bool shown_after = is_wanted(&settings->after, pass) && !settings->after_failure;
  if (!after) {
    OpenPass open = {pass, op};
    if (is_wanted(&settings->before, pass))
      dump(observer, open, false, false);
    if (shown_after && settings->after_change)
      open.before = snapshot(observer, op);
    open.start = clock_seconds();
    PUSH(&observer->arena, observer->open, open);
    return;
  }
  OpenPass open = observer->open.at[--observer->open.count];
  if (!pass->expansion)
    timing_add(observer->timing, pass->title, open.start);
  if (shown_after && (!settings->after_change || has_changed(observer, &open)))
    dump(observer, open, true, false);
}

bool run_observed(Module *m, const Settings *settings, Timing *timing) {
  Observer observer = {{notify, .skip_verifier = !settings->verify_each},
                       m,
                       settings,
                       timing,
                       arena_like(&m->arena)};
  bool ok = pipeline_run(m, settings->pipeline, &observer.base);
  if (observer.open.count) {
    OpenPass failed = observer.open.at[observer.open.count - 1];
    if (settings->after_failure || is_wanted(&settings->after, failed.pass))
      dump(&observer, failed, true, true);
  }
  arena_destroy(&observer.arena);
  return ok;
}
