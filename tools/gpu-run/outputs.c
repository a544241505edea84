/* What a run gives, and how it is saved or shown. */
#include "run.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

Outputs outputs_of(const Run *run, const Frame *frame) {
  Arena *arena = run->arena;
  Outputs outputs = {0};
  for (size_t i = 0; i < frame_result_count(frame); i++) {
    Output output = {
        format(arena, "out%zu", i), format(arena, "result %zu", i), {frame_result(frame, i)}};
    PUSH(arena, output.parameter.outputs, output.parameter.whole);
    PUSH(arena, outputs, output);
  }
  for (size_t i = 0; i < frame_argument_count(frame); i++)
    if (run->parameters[i].outputs.count)
      PUSH(arena, outputs,
           (Output){format(arena, "arg%zu", i), format(arena, "argument %zu", i),
                    run->parameters[i]});
  return outputs;
}

static const char *view_description(const Run *run, const Output *output, const View *view) {
  const char *shape = shape_name(run->arena, view->shape, view->element);
  return view->start == output->parameter.whole->start
             ? shape
             : format(run->arena, "%s at byte %" PRId64, shape, view->start);
}

const char *output_view_name(const Run *run, const Output *output, const View *view) {
  return format(run->arena, "%s (%s)", output->name, view_description(run, output, view));
}

bool outputs_download(Run *run, Memory *memory) {
  if (memory->guard_bytes)
    return memory_download_all(memory);
  Outputs outputs = outputs_of(run, memory->frame);
  for (size_t i = 0; i < outputs.count; i++)
    if (!memory_download(memory, outputs.at[i].parameter.whole->root))
      return false;
  return true;
}

static bool save_archive(Run *run, const Memory *memory) {
  Outputs outputs = outputs_of(run, memory->frame);
  NamedArray *arrays = NEW(run->arena, NamedArray, outputs.count);
  for (size_t i = 0; i < outputs.count; i++)
    arrays[i] =
        (NamedArray){outputs.at[i].file, memory_array(memory, outputs.at[i].parameter.whole)};
  return archive_write(run->diag, run->arena, run->settings.output, arrays, outputs.count);
}

/* No file takes its place until all of them have been written. */
bool outputs_save(Run *run, const Memory *memory) {
  const char *folder = run->settings.output;
  if (is_archive(folder))
    return save_archive(run, memory);
  if (!make_folders(run->arena, folder, 0777))
    return diag_error(run->diag, NOWHERE, "cannot create the folder '%s': %s", folder,
                      strerror(errno));
  Outputs outputs = outputs_of(run, memory->frame);
  OutputFile *files = NEW(run->arena, OutputFile, outputs.count);
  bool ok = true;
  for (size_t i = 0; ok && i < outputs.count; i++) {
    const char *path = format(run->arena, "%s/%s.npy", folder, outputs.at[i].file);
    if (!(ok = output_open(run->diag, run->arena, path, &files[i])))
      break;
    Array array = memory_array(memory, outputs.at[i].parameter.whole);
    npy_write(files[i].stream, run->arena, &array);
    ok = output_close(run->diag, &files[i]);
  }
  for (size_t i = 0; i < outputs.count; i++) {
    ok = ok && output_commit(run->diag, &files[i]);
    output_discard(&files[i]);
  }
  return ok;
}

/* Shows `edge` items at each end of a dimension that is too long. Rows get a line each. */
static void print_elements(Text *text, const Array *array, const char *at, int dimension,
                           int64_t edge) {
  if (dimension == array->rank) {
    scalar_print(text, array->element, scalar_load(array->element, at));
    return;
  }
  text_char(text, '[');
  int64_t size = array->sizes[dimension];
  bool is_row = dimension + 1 == array->rank;
  int64_t shown = array->rank - dimension > 2 && edge < size ? 1 : edge;
  for (int64_t i = 0; i < size; i++) {
    if (i)
      text_printf(text, is_row ? ",%*s" : ",\n%*s", is_row ? 1 : dimension + 3, "");
    if (i == shown && size > 2 * shown) {
      text_append(text, "...");
      i = shown == edge ? size - shown - 1 : size;
    } else {
      print_elements(text, array, at + i * array->steps[dimension], dimension + 1, edge);
    }
  }
  text_char(text, ']');
}

static void print_view(Run *run, const Output *output, const Memory *memory, const View *view) {
  enum { FEW = 64, EDGE = 3, MAX_SHOWN_RANK = 5 };
  Array array = memory_array(memory, view);
  int64_t count = array_count(&array);
  Text text = {.arena = run->arena};
  text_printf(&text, "%s: %s", output->file, view_description(run, output, view));
  if (count > FEW) {
    Statistics s = {0};
    statistics_add(&s, &array);
    if (s.finite)
      text_printf(&text, ", min %.6g, max %.6g, mean %.6g", s.least, s.greatest,
                  (double)(s.sum / s.finite));
    if (s.finite < count)
      text_printf(&text, ", %" PRId64 " not finite", count - s.finite);
  }
  if (count && (count <= FEW || array.rank <= MAX_SHOWN_RANK)) {
    text_append(&text, "\n  ");
    print_elements(&text, &array, array.data, 0, count > FEW ? EDGE : FEW);
  }
  puts(text_string(&text));
}

void outputs_print(Run *run, const Memory *memory) {
  Outputs outputs = outputs_of(run, memory->frame);
  for (size_t i = 0; i < outputs.count; i++) {
    const Parameter *parameter = &outputs.at[i].parameter;
    if (!parameter_is_bytes(parameter))
      print_view(run, &outputs.at[i], memory, parameter->whole);
    else
      for (size_t j = 0; j < parameter->outputs.count; j++)
        print_view(run, &outputs.at[i], memory, parameter->outputs.at[j]);
  }
}
