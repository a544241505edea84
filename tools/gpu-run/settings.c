#include "run.h"

#include <math.h>
#include <stdlib.h>

static const Option options[] = {
    {"entry", OPTION_VALUE, "NAME", "The function to run: main, or the only public one"},
    {"device", OPTION_VALUE, "NAME", "hip, cuda, cpu, ref, or auto: the first that works"},
    {"target", OPTION_VALUE, "ARCH", "What to lower for; the default is the device's own"},
    {"allow-tf32", OPTION_FLAG, NULL, "Let products of f32 round their operands to TF32"},
    {"list-devices", OPTION_FLAG, NULL, "Show each device, or why it is not there"},
    {"self-test", OPTION_FLAG, NULL, "Verify each family of kernels on the device, and report"},
    {"input", OPTION_VALUE, "PATH", "A folder, .npz or .safetensors; N=FILE.npy; N='dense<...>'"},
    {"random-inputs", OPTION_OPTIONAL, "SEED", "Fill what was not given; implied without --input"},
    {"output", OPTION_VALUE, "PATH",
     "Save outN and written argN in a folder, .npz or .safetensors"},
    {"expect", OPTION_VALUE, "PATH", "Compare with such a folder or file, or with one .npy file"},
    {"verify", OPTION_FLAG, NULL, "Compare with the reference interpreter"},
    {"rtol", OPTION_VALUE, "NUMBER", "The tolerance, as a share of each expected element"},
    {"atol", OPTION_VALUE, "NUMBER", "The tolerance that every element has besides"},
    {"bench", OPTION_FLAG, NULL, "Time each launch, and all of them"},
    {"json", OPTION_FLAG, NULL, "Print the times of --bench as JSON, and nothing else"},
    {"trace", OPTION_VALUE, "FILE",
     "Time the launches as --bench does, and write a timeline for Perfetto"},
    {"tune", OPTION_VALUE, "FILE",
     "Time the best few kernels for each product, and write the IR with the winners"},
    {"compile-only", OPTION_OPTIONAL, "FOLDER",
     "Compile each kernel with hiprtc or NVRTC, and save it; needs no GPU"},
    {"version", OPTION_FLAG, NULL, "Show the version"},
    {"help", OPTION_FLAG, NULL, "Show this"},
    {"h", OPTION_FLAG, NULL, "The same"},
};

static bool read_tolerance(Diag *diag, const Settings *s, const char *name, double *tolerance) {
  const char *text = argument_value(s->arguments, name, NULL);
  *tolerance = -1;
  if (!text)
    return true;
  char *end;
  *tolerance = strtod(text, &end);
  if (end == text || *end || !isfinite(*tolerance) || *tolerance < 0)
    return diag_error(diag, NOWHERE, "option '--%s' expects a number of at least 0, found '%s'",
                      name, text);
  return s->verify || s->expect ||
         diag_error(diag, NOWHERE, "option '--%s' needs --verify or --expect", name);
}

/* Whoever writes such a name wants a file, and would be misled by a folder. */
static bool names_npy_file(const char *path) {
  const char *suffix = path ? strrchr(path, '.') : NULL;
  return suffix && string_is(suffix, ".npy");
}

bool settings_want_results(const Settings *s) {
  return s->output || s->expect || s->verify || s->bench || s->trace;
}

static bool check_self_test(Diag *diag, const Settings *s) {
  for (size_t i = 0; i < s->arguments.count; i++) {
    const Option *option = s->arguments.at[i].option;
    if (!option || !is_listed(option->name, "self-test device target entry help h version"))
      return diag_error(diag, NOWHERE, "--self-test has its own programs, so it takes no %s%s",
                        option ? "--" : "file", option ? option->name : "");
  }
  return !string_is(s->device, "ref") ||
         diag_error(diag, NOWHERE, "--self-test checks kernels, and --device=ref has none");
}

static bool check_combination(Diag *diag, const Settings *s) {
  static const char *const of_a_run[] = {"input", "random-inputs", "output", "expect", "verify",
                                         "bench", "device",        "tune",   "trace"};
  for (size_t i = 0; s->compile_only && i < COUNT_OF(of_a_run); i++)
    if (argument_find(s->arguments, of_a_run[i]))
      return diag_error(diag, NOWHERE, "--compile-only runs nothing, so it takes no --%s",
                        of_a_run[i]);
  for (size_t i = 0; i < s->arguments.count; i++) {
    const Argument *a = &s->arguments.at[i];
    if (a->option && a->value && !*a->value)
      return diag_error(diag, NOWHERE, "option '--%s' expects a value, %s", a->option->name,
                        a->option->value_name);
  }
  if (names_npy_file(s->output))
    return diag_error(diag, NOWHERE,
                      "option '--output' expects a folder for outN.npy and argN.npy, and '%s' "
                      "names a file",
                      s->output);
  if (s->tune && string_is(s->device, "ref"))
    return diag_error(diag, NOWHERE, "--tune times kernels, and --device=ref has none");
  if (s->tune && string_is(s->tune, "-") && settings_want_results(s))
    return diag_error(diag, NOWHERE,
                      "--tune=- takes standard output; name a file to run the tuned program too");
  if (s->trace && string_is(s->trace, "-"))
    return diag_error(diag, NOWHERE,
                      "option '--trace' expects a file, since results take standard output");
  return !s->json || s->bench || diag_error(diag, NOWHERE, "option '--json' needs --bench");
}

bool settings_read(Settings *s, Diag *diag, Arena *arena, int argc, char **argv) {
  Arguments a;
  if (!options_parse(diag, arena, options, COUNT_OF(options), argc, argv, &a))
    return false;
  *s = (Settings){a,
                  .entry = argument_value(a, "entry", NULL),
                  .device = argument_value(a, "device", "auto"),
                  .target = argument_value(a, "target", NULL),
                  .output = argument_value(a, "output", NULL),
                  .expect = argument_value(a, "expect", NULL),
                  .tune = argument_value(a, "tune", NULL),
                  .trace = argument_value(a, "trace", NULL),
                  .code_folder = argument_value(a, "compile-only", NULL),
                  .self_test = argument_flag(a, "self-test", false),
                  .compile_only = argument_find(a, "compile-only"),
                  .allow_tf32 = argument_flag(a, "allow-tf32", false),
                  .verify = argument_flag(a, "verify", false),
                  .bench = argument_flag(a, "bench", false),
                  .json = argument_flag(a, "json", false),
                  .random = argument_find(a, "random-inputs") || !argument_find(a, "input")};
  if ((s->self_test && !check_self_test(diag, s)) || !check_combination(diag, s))
    return false;
  const char *seed_text = argument_value(a, "random-inputs", "0");
  int64_t seed;
  if (!read_integer(seed_text, &seed))
    return diag_error(diag, NOWHERE, "option '--random-inputs' expects an integer, found '%s'",
                      seed_text);
  s->seed = (uint64_t)seed;
  return read_tolerance(diag, s, "rtol", &s->relative) &&
         read_tolerance(diag, s, "atol", &s->absolute) && argument_file(diag, a, &s->file);
}

bool settings_answer(const Settings *s, Diag *diag, Arena *arena) {
  if (argument_flag(s->arguments, "help", false) || argument_flag(s->arguments, "h", false)) {
    puts("Usage: gpu-run [options] FILE\n\n"
         "Runs a function of a lowered module, or of any other, which it compiles first.\n"
         "FILE may be - for standard input. Exits 0, 1 for an error, or 2 for a mismatch.\n");
    options_print(options, COUNT_OF(options));
  } else if (argument_flag(s->arguments, "version", false)) {
    puts("gpu-run " GPUIR_VERSION);
  } else if (argument_flag(s->arguments, "list-devices", false)) {
    devices_list(diag, arena);
  } else {
    return false;
  }
  return true;
}
