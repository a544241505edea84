/* One run of gpu-run, and the steps that it goes through. */
#pragma once

#include "api/function.h"
#include "common/options.h"
#include "interp/interpreter.h"
#include "runtime/archive.h"
#include "runtime/compare.h"
#include "runtime/executor.h"
#include "runtime/random.h"
#include "runtime/signature.h"

#include <jansson.h>

enum { STATUS_ERROR = 1, STATUS_MISMATCH = 2 };

/* settings.c */

typedef struct Settings {
  Arguments arguments;
  const char *file, *entry, *device, *target, *output, *expect, *tune, *trace;
  const char *code_folder; /* For --compile-only. */
  bool self_test, compile_only, allow_tf32, verify, bench, json, random;
  uint64_t seed;
  double relative, absolute; /* Negative unless they were given. */
} Settings;

bool settings_read(Settings *settings, Diag *diag, Arena *arena, int argc, char **argv);
static inline Request settings_request(const Settings *s) {
  return (Request){s->entry, s->device, s->target, s->allow_tf32, "--"};
}
/* Whether anything is to be saved, compared or timed. */
bool settings_want_results(const Settings *settings);
/* Prints what --help, --version or --list-devices asks for. False if there is no such question. */
bool settings_answer(const Settings *settings, Diag *diag, Arena *arena);

/* Where an argument's elements come from. With neither a file nor a literal they are random. */
typedef struct Input {
  Npy file;
  const Attr *literal;
  /* A file in a folder, or an archive with this member. Either is opened only if it is needed. */
  const char *offered;
  const Archive *archive;
  const Member *member;
  const View *view; /* The one that has the shape of what was given. */
} Input;

typedef struct Phase {
  const char *name;
  double start;
} Phase;

typedef struct Run {
  Settings settings;
  Diag *diag;
  Arena *arena;
  Module *m;
  Op *function;
  Device *device; /* NULL for the interpreter. */
  const Target *target;
  const char *passed_over; /* A line for each device that `auto` tried first, or NULL. */
  bool recorded;           /* Its launches, which have no junctions, run as a recording. */

  /* For source IR: the function as it was written and, with --verify, as it was about to be
   * lowered. */
  Reference reference, fused;
  Frame reference_frame, lowered_frame;
  const Frame *frame; /* Whichever runs. */
  Executable executable;
  Function callable; /* Without instances unless the run is a call. */
  LIST(Phase) phases;

  Given *given;
  Input *inputs;
  Parameter *parameters;
  RandomRange range;
  bool mismatch;
  double largest_error; /* Of --verify, as a share of the tolerance. */
} Run;

/* run.c */

bool run_source(Run *run, Source *source);
void run_destroy(Run *run);

/* call.c */

bool call_suits(const Run *run);
/* On memory that has no device, and has been filled. */
bool call_function(Run *run, Memory *memory);

/* program.c */

/* Finds the entry function, drops what it does not reach, and checks the rest. */
bool program_prepare(Run *run);
bool program_lower(Run *run);
/* Runs the passes that come before the lowering, and leaves each op in a fusion. */
bool program_fuse(Run *run);
bool program_compile_only(Run *run);

/* devices.c */

void devices_list(Diag *diag, Arena *arena);
/* Sets the device and the target. */
bool devices_choose(Run *run);
void devices_close(Run *run);

/* inputs.c */

/* Opens the inputs, and works out the first frame and the signature from their sizes. */
bool inputs_bind(Run *run);
bool inputs_fill(Run *run, Memory *memory);
/* Sends the device what it needs of a memory that has been filled. */
bool inputs_send(const Run *run, Memory *memory);
/* Does both. */
bool inputs_upload(Run *run, Memory *memory);
bool inputs_are_random(const Run *run);
/* For a run that has failed on the elements of its inputs: says if they were random, and is false.
 */
bool inputs_were_refused(const Run *run);
void inputs_close(Run *run);

/* Finds the view of the parameter that a file is shaped like. NULL, after an error, if none is. */
const View *match_file(Run *run, const char *name, const Parameter *parameter, const Npy *file);

/* hints.c */

/* Follows the `hip.random` of an argument that has just been filled with random numbers. */
bool hints_apply(Run *run, const Op *function, size_t argument, Memory *memory, uint64_t seed);

/* outputs.c */

/* A written argument, or a result. */
typedef struct Output {
  const char *file, *name; /* "arg2" and "argument 2". */
  Parameter parameter;
} Output;

typedef LIST(Output) Outputs;

/* Results come first, as views of the frame's roots. */
Outputs outputs_of(const Run *run, const Frame *frame);
/* Names one of the output's views, as in "argument 2 (4x8xf32 at byte 64)". */
const char *output_view_name(const Run *run, const Output *output, const View *view);
bool outputs_download(Run *run, Memory *memory);
bool outputs_save(Run *run, const Memory *memory);
void outputs_print(Run *run, const Memory *memory);

/* keys.c */

typedef struct Keys {
  Archive archive;
  Map by_words;
} Keys;

bool keys_read(Keys *keys, Run *run, const char *path);
/* These leave NULL where the archive has nothing. They are false after an error. */
bool keys_find_arguments(const Keys *keys, const Op *function, const Member **members);
bool keys_find_output(const Keys *keys, const Output *output, const Member **member);

/* expect.c */

bool expect_outputs(Run *run, const Memory *memory);
/* The default tolerance, unless flags replace parts of it. */
Tolerance tolerance_chosen(const Run *run, const Type *element, Leeway leeway, double rms);
/* Compares one view of two copies of a root, and reports a difference from `authority`. */
Comparison compare_view(Run *run, const char *name, const char *authority, const Array *got,
                        const Array *want, Leeway leeway);
/* A line of good news, on standard output unless that is for JSON or IR. */
PRINTF_LIKE(2) void announce(const Run *run, const char *format, ...);

/* verify.c */

typedef struct Verifier {
  Memory memory;
  Interpreter *interpreter;
  bool wrong;
} Verifier;

/* Runs the reference. */
bool verifier_start(Verifier *verifier, Run *run);
/* Compares, and in doing so clears the outputs of both. */
void verifier_compare(Verifier *verifier, Run *run, Memory *memory);
void verifier_destroy(Verifier *verifier);
/* Runs again, a launch at a time, to name the first that goes wrong. */
bool blame_launch(Run *run);
/* Says where a write fell outside every buffer or, if none did, gives NULL. */
const char *describe_overrun(const Run *run, const Memory *memory);

/* sets.c */

/* Copies of the buffers, and the run's launches on each. */
typedef struct Sets {
  Memory memory;
  size_t count, launch_count;
  Launch *launches;
} Sets;

/* For so many launches, that read so many bytes. */
size_t sets_needed(const Run *run, size_t launches, int64_t read_bytes);
bool sets_create(Sets *sets, Run *run, size_t count);
/* These take consecutive launches. The time is the median, for one set. */
bool sets_run(Sets *sets, size_t first, size_t count);
bool sets_time(Sets *sets, size_t first, size_t count, double *seconds);
bool sets_check_faults(Sets *sets);
void sets_destroy(Sets *sets);

/* bench.c */

bool bench(Run *run);
/* What the launch says of its kernel. */
const char *choice_of(const Op *launch);
const char *location_of(const Run *run, const Op *op);

/* trace.c */

/* Ends the phase before, and starts this one. The last has no name. */
void trace_phase(Run *run, const char *name);
/* Writes the phases, and then the launches of what --json would print. */
bool trace_write(Run *run, json_t *report);

/* self_test.c */

bool self_test(Run *run);

/* tune.c */

/* Writes the tuned program to its file, and makes it the source. */
bool tune(Run *run, Source *source);
