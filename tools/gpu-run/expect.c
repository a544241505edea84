/* --expect, and what it shares with --verify. */
#include "dialects/product.h"
#include "run.h"

#include <errno.h>
#include <sys/stat.h>

void announce(const Run *run, const char *format, ...) {
  Text line = {.arena = run->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&line, format, arguments);
  va_end(arguments);
  bool taken = run->settings.json || (run->settings.tune && string_is(run->settings.tune, "-"));
  fprintf(taken ? stderr : stdout, "%s\n", text_string(&line));
}

Tolerance tolerance_chosen(const Run *run, const Type *element, Leeway leeway, double rms) {
  Tolerance tolerance =
      tolerance_for(element, leeway.noise, leeway.by_rows ? rms : rms * MAX(leeway.spread, 1));
  tolerance.by_rows = leeway.by_rows;
  if (run->settings.relative >= 0)
    tolerance.relative = run->settings.relative;
  if (run->settings.absolute >= 0)
    tolerance = (Tolerance){tolerance.relative, run->settings.absolute};
  return tolerance;
}

static void report(Run *run, const char *name, const char *authority, const Comparison *comparison,
                   const Array *array, bool column_major) {
  if (!comparison->wrong)
    return;
  run->mismatch = true;
  diag_report(run->diag, SEVERITY_ERROR, NOWHERE, "mismatch: %s differs from %s in %s", name,
              authority, comparison_text(run->arena, comparison, array, column_major));
}

Comparison compare_view(Run *run, const char *name, const char *authority, const Array *got,
                        const Array *want, Leeway leeway) {
  Comparison comparison = {tolerance_chosen(run, want->element, leeway, array_rms(want))};
  compare_arrays(&comparison, got, want);
  report(run, name, authority, &comparison, got, false);
  return comparison;
}

/* Nothing says how a file was computed, so allow for a sum of 4096 terms, or one more rounding. */
static Leeway leeway_of_file(const Run *run, const Type *element) {
  const FloatFormat *format = type_real_part(element)->format;
  double tf32 = run->settings.allow_tf32 ? 2 * TF32_ROUNDING : 0;
  return (Leeway){format ? (format->bits < 32 ? 2 : 16 * 64) * float_epsilon(format) + tf32 : 0};
}

static void add_statistics(void *context, const Array *piece, const Array *from_file) {
  statistics_add(context, from_file);
}

static void add_comparison(void *context, const Array *piece, const Array *from_file) {
  compare_arrays(context, piece, from_file);
}

/* Reading the file twice saves holding a copy of it. */
static bool compare_streaming(Run *run, const char *name, const Array *got, Npy *file) {
  Statistics statistics = {0};
  if (!npy_visit(file, got, &statistics, add_statistics))
    return false;
  Comparison comparison = {tolerance_chosen(run, got->element, leeway_of_file(run, got->element),
                                            statistics_rms(&statistics))};
  if (!npy_visit(file, got, &comparison, add_comparison))
    return false;
  report(run, name, format(run->arena, "'%s'", file->path), &comparison, got, file->fortran_order);
  return true;
}

/* Later views come first, and then hide what they overlap of earlier ones. */
static bool compare_bytes(Run *run, const Output *output, const Memory *memory, Npy *file) {
  const Parameter *parameter = &output->parameter;
  size_t bytes = (size_t)memory->frame->roots.at[parameter->whole->root].bytes;
  char *expected = arena_alloc(run->arena, bytes);
  Array whole = view_array(parameter->whole, expected);
  bool ok = npy_read(file, &whole);
  for (size_t i = parameter->outputs.count; ok && i-- > 0;) {
    const View *view = parameter->outputs.at[i];
    Array got = memory_array(memory, view), want = view_array(view, expected);
    compare_view(run, output_view_name(run, output, view), format(run->arena, "'%s'", file->path),
                 &got, &want, leeway_of_file(run, view->element));
    array_copy(&want, &got);
  }
  arena_free(run->arena, expected, bytes);
  return ok;
}

static bool compare_file(Run *run, const Output *output, const Memory *memory, Npy *file) {
  const View *view = match_file(run, output->name, &output->parameter, file);
  if (!view)
    return false;
  if (view == output->parameter.whole && parameter_is_bytes(&output->parameter))
    return compare_bytes(run, output, memory, file);
  Array got = memory_array(memory, view);
  return compare_streaming(run, output_view_name(run, output, view), &got, file);
}

/* These leave the file closed, with a warning, if the output has none. */
static bool open_member(Run *run, const Keys *keys, const Output *output, Npy *file) {
  const Member *member;
  if (!keys_find_output(keys, output, &member))
    return false;
  if (!member)
    diag_report(run->diag, SEVERITY_WARNING, NOWHERE, "%s is not compared: '%s' has no '%s'",
                output->name, keys->archive.path, output->file);
  return !member || archive_open(&keys->archive, member, file);
}

static bool open_file(Run *run, bool in_folder, const Output *output, Npy *file) {
  const char *path = run->settings.expect;
  path = in_folder ? format(run->arena, "%s/%s.npy", path, output->file) : path;
  struct stat status;
  if (lstat(path, &status) == 0 || errno != ENOENT)
    return npy_open(file, run->diag, run->arena, path);
  diag_report(run->diag, SEVERITY_WARNING, NOWHERE, "%s is not compared: there is no '%s'",
              output->name, path);
  return true;
}

bool expect_outputs(Run *run, const Memory *memory) {
  const char *path = run->settings.expect;
  Outputs outputs = outputs_of(run, memory->frame);
  struct stat status;
  if (stat(path, &status) != 0)
    return diag_error(run->diag, NOWHERE, "cannot open '%s': %s", path, strerror(errno));
  bool folder = S_ISDIR(status.st_mode), archive = !folder && is_archive(path);
  if (!folder && !archive && outputs.count != 1)
    return diag_error(run->diag, NOWHERE, "--expect needs a folder, because @%s has %zu outputs",
                      symbol_name(run->function), outputs.count);
  Keys keys;
  if (archive && !keys_read(&keys, run, path))
    return false;
  size_t compared = 0;
  for (size_t i = 0; i < outputs.count; i++) {
    const Output *output = &outputs.at[i];
    Npy file = {0};
    bool ok = (archive ? open_member(run, &keys, output, &file)
                       : open_file(run, folder, output, &file)) &&
              (!file.stream || compare_file(run, output, memory, &file));
    compared += file.stream != NULL;
    npy_close(&file);
    if (!ok)
      return false;
  }
  if (!compared)
    return diag_error(run->diag, NOWHERE, "'%s' holds nothing to compare with", path);
  if (!run->mismatch)
    announce(run, "as expected: %zu output%s", compared, plural(compared));
  return true;
}
