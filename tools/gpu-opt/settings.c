#include "settings.h"
#include "common/options.h"

#include <stdio.h>

static const char default_marker[] = "// -----";
static const char *const emit_names[] = {
    [EMIT_MLIR] = "mlir", [EMIT_HIP] = "hip", [EMIT_DOT] = "dot"};

static const Option flags[] = {
    {"o", OPTION_VALUE, "FILE", "Where to write; a failure leaves it untouched"},
    {"emit", OPTION_VALUE, "mlir|hip|dot",
     "Write IR, a lowered module's kernels as one HIP file, or a Graphviz picture"},
    {"allow-unregistered-dialect", OPTION_FLAG, NULL, "Keep unknown ops, types and attributes"},
    {"allow-tf32", OPTION_FLAG, NULL, "Let products of f32 round their operands to TF32"},
    {"split-input-file", OPTION_OPTIONAL, "MARKER", "Treat the parts between `// -----` as files"},
    {"output-split-marker", OPTION_VALUE, "MARKER", "What stands between their outputs"},
    {"verify-diagnostics", OPTION_FLAG, NULL, "Compare diagnostics with expected-* comments"},
    {"verify-each", OPTION_FLAG, NULL, "Verify after each pass; on unless =false"},
    {"pass-pipeline", OPTION_VALUE, "TEXT", "Passes, as in builtin.module(func.func(cse))"},
    {"p", OPTION_VALUE, "TEXT", "The same"},
    {"dump-pass-pipeline", OPTION_FLAG, NULL, "Show the pipeline before it runs"},
    {"mlir-print-op-generic", OPTION_FLAG, NULL, "Print every op in the generic form"},
    {"mlir-print-debuginfo", OPTION_FLAG, NULL, "Print locations; on for a lowered module"},
    {"mlir-print-local-scope", OPTION_FLAG, NULL, "Print no aliases"},
    {"mlir-elide-elementsattrs-if-larger", OPTION_VALUE, "N",
     "Leave out constants of over N elements"},
    {"mlir-print-elementsattrs-with-hex-if-larger", OPTION_VALUE, "N",
     "Use hex for over N elements: 100, or -1 for never"},
    {"mlir-print-op-on-diagnostic", OPTION_FLAG, NULL,
     "Show the op after an error; on unless =false"},
    {"mlir-print-ir-before", OPTION_VALUE, "PASS,...", "Show the IR before these passes"},
    {"mlir-print-ir-after", OPTION_VALUE, "PASS,...", "Show the IR after these passes"},
    {"mlir-print-ir-before-all", OPTION_FLAG, NULL, "Show the IR before each pass"},
    {"mlir-print-ir-after-all", OPTION_FLAG, NULL, "Show the IR after each pass"},
    {"mlir-print-ir-after-change", OPTION_FLAG, NULL, "Of those, only where the pass changed it"},
    {"mlir-print-ir-after-failure", OPTION_FLAG, NULL, "Show the IR after a pass that fails"},
    {"mlir-print-ir-module-scope", OPTION_FLAG, NULL, "Show the whole module each time"},
    {"mlir-timing", OPTION_FLAG, NULL, "Show how long parsing, each pass and printing took"},
    {"mlir-disable-threading", OPTION_FLAG, NULL, "Changes nothing: there is only one thread"},
    {"show-dialects", OPTION_FLAG, NULL, "List the dialects"},
    {"version", OPTION_FLAG, NULL, "Show the version"},
    {"help", OPTION_FLAG, NULL, "Show this"},
    {"h", OPTION_FLAG, NULL, "The same"},
};

static Option pass_flag(const Pass *pass) {
  return (Option){pass->name, OPTION_OPTIONAL, pass->options ? "OPTIONS" : NULL, pass->help};
}

static void print_help(Arena *arena) {
  puts("Usage: gpu-opt [options] [passes] [FILE]\n\n"
       "Reads MLIR text from FILE or standard input, verifies it, runs the passes in order, and\n"
       "prints the result. Options take one dash or two.\n\nOptions:");
  options_print(flags, COUNT_OF(flags));
  puts("\nPasses, with options as in --canonicalize='max-iterations=1 top-down=false':");
  for (const Pass *const *pass = all_passes; *pass; pass++) {
    Option flag = pass_flag(*pass);
    options_print(&flag, 1);
    for (const PassOption *option = (*pass)->options; option && option->name; option++)
      options_print_row(format(arena, "      %s=%s", option->name,
                               option->initial ? option->initial : "(required)"),
                        option->help);
  }
}

static bool answer(Arena *arena, Arguments arguments) {
  if (argument_flag(arguments, "help", false) || argument_flag(arguments, "h", false)) {
    print_help(arena);
  } else if (argument_flag(arguments, "version", false)) {
    puts("gpu-opt " GPUIR_VERSION);
  } else if (argument_flag(arguments, "show-dialects", false)) {
    printf("Available Dialects: ");
    for (Dialect dialect = 1; dialect <= LAST_DIALECT; dialect <<= 1)
      printf("%s%c", dialect_name(dialect), dialect == LAST_DIALECT ? '\n' : ',');
  } else {
    return false;
  }
  return true;
}

/* `pass_flags` has an option for each of all_passes. */
static Step *read_pipeline(Diag *diag, Arena *arena, Arguments arguments,
                           const Option *pass_flags) {
  const char *text =
      argument_value(arguments, "pass-pipeline", argument_value(arguments, "p", NULL));
  Step *pipeline = pipeline_parse(diag, arena, text ? text : "builtin.module()");
  for (size_t i = 0; pipeline && i < arguments.count; i++) {
    Argument argument = arguments.at[i];
    if (!argument.option || argument.option < pass_flags)
      continue;
    bool ok = text
                  ? diag_error(diag, NOWHERE,
                               "'--pass-pipeline' cannot be mixed with pass flags such as '--%s'",
                               argument.option->name)
                  : pipeline_append(diag, arena, pipeline, all_passes[argument.option - pass_flags],
                                    argument.value ? argument.value : "");
    if (!ok)
      return NULL;
  }
  return pipeline;
}

static bool read_dump_points(Diag *diag, Arena *arena, Arguments arguments, const char *flag,
                             DumpPoints *points) {
  points->all = argument_flag(arguments, format(arena, "%s-all", flag), false);
  for (size_t i = 0; i < arguments.count; i++) {
    if (!arguments.at[i].option || !string_is(arguments.at[i].option->name, flag))
      continue;
    for (const char *name = arguments.at[i].value; *name; name += *name == ',') {
      size_t length = strcspn(name, ",");
      const Pass *pass = pass_find(diag, arena, string_copy(arena, name, length));
      if (!pass)
        return false;
      PUSH(arena, points->passes, pass);
      name += length;
    }
  }
  return true;
}

static bool read_count(Diag *diag, Arguments arguments, const char *flag, int64_t least,
                       bool *given, int64_t *count) {
  const char *text = argument_value(arguments, flag, NULL);
  *given = text;
  return !text || (read_integer(text, count) && *count >= least) ||
         diag_error(diag, NOWHERE, "option '--%s' expects a number of elements, found '%s'", flag,
                    text);
}

static bool read_output(Diag *diag, Arguments arguments, Settings *settings) {
  PrintOptions *print = &settings->print;
  print->generic = argument_flag(arguments, "mlir-print-op-generic", false);
  print->debug_info = argument_flag(arguments, "mlir-print-debuginfo", false);
  print->local_scope = argument_flag(arguments, "mlir-print-local-scope", false);
  settings->debug_info_given = argument_find(arguments, "mlir-print-debuginfo");
  const char *emit = argument_value(arguments, "emit", "mlir");
  while (settings->emit < COUNT_OF(emit_names) && !string_is(emit, emit_names[settings->emit]))
    settings->emit++;
  if (settings->emit == COUNT_OF(emit_names))
    return diag_error(diag, NOWHERE, "option '--emit' expects %s, found '%s'",
                      argument_find(arguments, "emit")->option->value_name, emit);
  return read_count(diag, arguments, "mlir-elide-elementsattrs-if-larger", 0, &print->elide,
                    &print->elide_above) &&
         read_count(diag, arguments, "mlir-print-elementsattrs-with-hex-if-larger", -1,
                    &print->hex_chosen, &print->hex_above);
}

bool settings_read(Diag *diag, Arena *arena, int argc, char **argv, Settings *settings) {
  LIST(Option) options = {0};
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    PUSH(arena, options, flags[i]);
  for (const Pass *const *pass = all_passes; *pass; pass++)
    PUSH(arena, options, pass_flag(*pass));
  Arguments arguments;
  if (!options_parse(diag, arena, options.at, options.count, argc, argv, &arguments))
    return false;
  bool split = argument_find(arguments, "split-input-file");
  *settings = (Settings){
      .answered = answer(arena, arguments),
      .output = argument_value(arguments, "o", "-"),
      .input_marker = argument_value(arguments, "split-input-file", split ? default_marker : ""),
      .output_marker = argument_value(arguments, "output-split-marker", default_marker),
      .verify_diagnostics = argument_flag(arguments, "verify-diagnostics", false),
      .verify_each = argument_flag(arguments, "verify-each", true),
      .op_notes = argument_flag(arguments, "mlir-print-op-on-diagnostic", true),
      .allow_tf32 = argument_flag(arguments, "allow-tf32", false),
      .parse = {argument_flag(arguments, "allow-unregistered-dialect", false),
                .skim_unknown = argument_find(arguments, "compile")},
      .show_pipeline = argument_flag(arguments, "dump-pass-pipeline", false),
      .timing = argument_flag(arguments, "mlir-timing", false),
      .after_change = argument_flag(arguments, "mlir-print-ir-after-change", false),
      .after_failure = argument_flag(arguments, "mlir-print-ir-after-failure", false),
      .module_scope = argument_flag(arguments, "mlir-print-ir-module-scope", false)};
  return settings->answered ||
         (argument_file(diag, arguments, &settings->input) &&
          (settings->pipeline =
               read_pipeline(diag, arena, arguments, options.at + COUNT_OF(flags))) &&
          read_dump_points(diag, arena, arguments, "mlir-print-ir-before", &settings->before) &&
          read_dump_points(diag, arena, arguments, "mlir-print-ir-after", &settings->after) &&
          read_output(diag, arguments, settings));
}
