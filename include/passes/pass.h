/* Passes, and the pipelines that run them. */
#pragma once

#include "ir/ir.h"

typedef enum PassOptionKind { PASS_BOOL, PASS_INTEGER, PASS_POSITIVE, PASS_STRING } PassOptionKind;

typedef struct PassOption {
  const char *name;
  PassOptionKind kind;
  const char *initial; /* NULL if the option must be given. */
  const char *help;
  const char *choices; /* Optional: the strings allowed, with spaces between. */
} PassOption;

typedef struct Step Step;

typedef enum PassScope {
  ON_ANY_OP,   /* Runs on the op that its pipeline is anchored to. */
  ON_FUNCTION, /* Anchored to a module, it runs on each function that has a body. */
  ON_MODULE,
} PassScope;

/* The manager brings functions to values once for each run of passes that want them, if one of
 * those needs them. It verifies shapes first. A function that computed on buffers then goes back.
 */
typedef enum PassForm { ANY_FORM, PREFERS_VALUES, NEEDS_VALUES } PassForm;

typedef struct Pass {
  const char *name, *title, *help;
  PassScope scope;
  bool needs_shapes; /* The shape verifier runs first. */
  PassForm form;
  bool (*run)(Module *m, Op *op, const Step *step);
  /* Instead of `run`: other passes, as a pipeline's text, with $NAME for one of its options. */
  const char *expansion;
  const PassOption *options; /* Ends with a NULL name. */
} Pass;

#define PASS(id) extern const Pass id##_pass;
#include "passes/passes.def"
#undef PASS

/* Ends with NULL. */
extern const Pass *const all_passes[];
/* Reports a name that is unknown. */
const Pass *pass_find(Diag *diag, Arena *arena, const char *name);

enum { MAX_PASS_OPTIONS = 8 };

/* A pass with its options, or a nested pipeline. */
struct Step {
  const Pass *pass;
  const char *values[MAX_PASS_OPTIONS];
  const char *anchor; /* The name of the ops that the steps inside run on, or "any". */
  Step *first, *last; /* The steps inside: those of a nested pipeline, or a pass's expansion. */
  Step *next;
};

const char *step_string(const Step *step, const char *option);
int64_t step_integer(const Step *step, const char *option);
bool step_flag(const Step *step, const char *option);

/* `builtin.module(func.func(cse,canonicalize{max-iterations=1}))`. NULL after an error. */
Step *pipeline_parse(Diag *diag, Arena *arena, const char *text);
/* Adds a pass to the pipeline, with options as they stand between braces. */
bool pipeline_append(Diag *diag, Arena *arena, Step *pipeline, const Pass *pass,
                     const char *options);
/* Returns the number of its steps, with expansions written out. */
size_t pipeline_print(Text *text, const Step *pipeline);

/* Is told before and after each pass runs on an op, but not after one that fails. */
typedef struct PassObserver {
  void (*notify)(struct PassObserver *observer, const Pass *pass, Op *op, bool after);
  bool skip_verifier;
} PassObserver;

/* Runs on m->root, whose structure must be sound, and verifies after each pass. */
bool pipeline_run(Module *m, const Step *pipeline, PassObserver *observer);
bool pipeline_run_on(Module *m, const Step *pipeline, Op *op, PassObserver *observer);
/* Parses and runs passes that are separated by commas. */
bool run_passes(Module *m, const char *passes);
