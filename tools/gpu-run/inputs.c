/* Where the arguments' sizes and elements come from. */
#include "run.h"
#include "syntax/parser.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Source IR says more about its arguments than what it is lowered to. */
static Op *described(const Run *run) {
  return run->reference.function ? run->reference.function : run->function;
}

static size_t argument_count(const Run *run) { return op_body(described(run))->arguments.count; }
static const Type *argument_type(const Run *run, size_t i) {
  return op_body(described(run))->arguments.at[i]->type;
}
static bool is_given(const Input *input) { return input->file.stream || input->literal; }

static bool offer_archive(Run *run, const char *path) {
  Keys *keys = NEW(run->arena, Keys, 1);
  const Member **members = NEW(run->arena, const Member *, argument_count(run));
  if (!keys_read(keys, run, path) || !keys_find_arguments(keys, described(run), members))
    return false;
  bool any = false;
  for (size_t i = 0; i < argument_count(run); i++)
    if (members[i] && !argument_is_temporary(described(run), i)) {
      run->inputs[i].offered = path;
      run->inputs[i].archive = &keys->archive;
      run->inputs[i].member = members[i];
      any = true;
    }
  if (any || !argument_count(run))
    return true;
  const char *name = argument_name(described(run), 0);
  return diag_error(
      run->diag, NOWHERE, "'%s' holds no argument of @%s; its keys must be like arg0%s", path,
      symbol_name(run->function),
      name ? format(run->arena, " or %s", name)
           : ", since the arguments have no names. In JAX, as_text(debug_info=True) gives them");
}

static bool offer_folder(Run *run, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return diag_error(run->diag, NOWHERE, "cannot open '%s': %s", path, strerror(errno));
  if (!S_ISDIR(status.st_mode) && is_archive(path))
    return offer_archive(run, path);
  if (!S_ISDIR(status.st_mode))
    return diag_error(run->diag, NOWHERE,
                      "--input expects a folder of argN.npy, a .npz or a .safetensors, and '%s' is "
                      "none; give one .npy file with its argument's number, as in --input=0=%s",
                      path, path);
  bool any = false;
  for (size_t i = 0; i < argument_count(run); i++) {
    const char *file = format(run->arena, "%s/arg%zu.npy", path, i);
    if ((lstat(file, &status) == 0 || errno != ENOENT) &&
        !argument_is_temporary(described(run), i)) {
      run->inputs[i].offered = file;
      run->inputs[i].member = NULL;
      any = true;
    }
  }
  /* Without random inputs, each one that is missing is an error. */
  if (!any && argument_count(run) && run->settings.random)
    diag_report(run->diag, SEVERITY_WARNING, NOWHERE,
                "'%s' holds no argument of @%s; its files must be like arg0.npy", path,
                symbol_name(run->function));
  return true;
}

static bool give_literal(Run *run, size_t index, const char *text) {
  const Type *type = argument_type(run, index);
  const Type *tensor = type_tensor(run->m, type->shape, type_element(type));
  Source source = {format(run->arena, "--input=%zu", index), text, strlen(text)};
  const Attr *literal = parse_lone_attribute(run->m, source, tensor);
  run->inputs[index].literal = literal;
  return literal && (literal->kind == ATTR_DENSE ||
                     diag_error(run->diag, NOWHERE, "%s expects numbers", source.name));
}

static bool give(Run *run, const char *value) {
  size_t digits = strspn(value, "0123456789");
  if (!digits || value[digits] != '=')
    return offer_folder(run, value);
  size_t index = strtoul(value, NULL, 10), count = argument_count(run);
  const char *text = value + digits + 1;
  if (index >= count)
    return diag_error(run->diag, NOWHERE,
                      "there is no argument %.*s: @%s has %zu, which count from 0", (int)digits,
                      value, symbol_name(run->function), count);
  if (argument_is_temporary(described(run), index))
    return diag_error(run->diag, NOWHERE,
                      "argument %zu is one of XLA's temporaries, and takes no input", index);
  if (is_given(&run->inputs[index]))
    return diag_error(run->diag, NOWHERE, "argument %zu is given twice", index);
  return starts_with(text, "dense<")
             ? give_literal(run, index, text)
             : npy_open(&run->inputs[index].file, run->diag, run->arena, text);
}

static bool accept_offer(Run *run, Input *input) {
  return is_given(input) || !input->offered ||
         (input->member ? archive_open(input->archive, input->member, &input->file)
                        : npy_open(&input->file, run->diag, run->arena, input->offered));
}

/* What was given: the literal or, without one, the file. */
typedef struct Offer {
  const Npy *file;
  const Attr *literal;
} Offer;

static Offer offer_of(const Input *input) { return (Offer){&input->file, input->literal}; }

static Ints offer_shape(Offer offer) {
  return offer.literal ? offer.literal->type->shape : offer.file->shape;
}

static bool offer_fits(Offer offer, Ints shape, const Type *element) {
  return shapes_compatible(&(Type){TYPE_TENSOR, .shape = shape},
                           &(Type){TYPE_TENSOR, .shape = offer_shape(offer)}) &&
         (offer.literal ? offer.literal->type->element == element : npy_holds(offer.file, element));
}

static bool report_misfit(Run *run, const char *name, const char *wanted, Offer offer) {
  if (!offer.literal)
    return diag_error(run->diag, NOWHERE, "%s is %s, but '%s' holds %s", name, wanted,
                      offer.file->path, npy_shape_name(run->arena, offer.file));
  return diag_error(run->diag, NOWHERE, "%s is %s, but its --input is %s", name, wanted,
                    shape_name(run->arena, offer_shape(offer), offer.literal->type->element));
}

static const View *match_offer(Run *run, const char *name, const Parameter *parameter,
                               Offer offer) {
  const View *whole = parameter->whole, *only = parameter_only_view(parameter);
  if (offer_fits(offer, whole->shape, whole->element))
    return whole;
  if (only && offer_fits(offer, only->shape, only->element))
    return only;
  const char *wanted = shape_name(run->arena, whole->shape, whole->element);
  if (only && only != whole)
    wanted = format(run->arena, "%s, used as %s", wanted,
                    shape_name(run->arena, only->shape, only->element));
  report_misfit(run, name, wanted, offer);
  return NULL;
}

const View *match_file(Run *run, const char *name, const Parameter *parameter, const Npy *file) {
  return match_offer(run, name, parameter, (Offer){file});
}

static bool read_input(Input *input, const Array *to) {
  if (!input->literal)
    return npy_read(&input->file, to);
  Array from = array_of_dense(input->literal, array_shape(to));
  array_copy(to, &from);
  return true;
}

/* Bytes may come shaped like their view, which is checked once it is known. */
static bool take_sizes(Run *run, size_t index) {
  Input *input = &run->inputs[index];
  Given *given = &run->given[index];
  const Type *type = argument_type(run, index), *element = type_element(type);
  Offer offer = offer_of(input);
  Ints shape = offer_shape(offer);
  if (type_rank(type) == 1 && element->width == 8) {
    int64_t bytes =
        offer.literal ? element_bytes(offer.literal->type->element) : offer.file->element_bytes;
    if (type->shape.at[0] == DYNAMIC)
      given->sizes[0] = saturating_multiply(ints_product(shape), bytes);
    return true;
  }
  if (!offer_fits(offer, type->shape, element))
    return report_misfit(run, format(run->arena, "argument %zu", index),
                         shape_name(run->arena, type->shape, element), offer);
  for (size_t i = 0; i < shape.count; i++)
    given->sizes[i] = shape.at[i];
  if (type_is_shaped(type))
    return true;
  uint64_t bits[2] = {0};
  Array scalar = array_dense(element, bits, shape);
  bool ok = read_input(input, &scalar);
  given->scalar = type_is_integral(type) ? scalar_load(type, bits).integer : (int64_t)bits[0];
  return ok;
}

static bool lacks_sizes(const Run *run, size_t index) {
  const Type *type = argument_type(run, index);
  return type_is_shaped(type)
             ? ints_find((Ints){run->given[index].sizes, type->shape.count}, DYNAMIC) >= 0
             : !is_given(&run->inputs[index]);
}

static bool find_sizes(Run *run) {
  const bool *read = arguments_accessed(run->m, described(run), READ);
  for (size_t i = 0; i < argument_count(run); i++) {
    Ints shape = argument_type(run, i)->shape;
    run->given[i].scalar = DYNAMIC;
    for (size_t j = 0; j < shape.count; j++)
      run->given[i].sizes[j] = shape.at[j];
    if ((read[i] && !accept_offer(run, &run->inputs[i])) ||
        (is_given(&run->inputs[i]) && !take_sizes(run, i)))
      return false;
  }
  for (size_t i = 0; i < argument_count(run); i++) {
    if (lacks_sizes(run, i))
      infer_sizes(run->m, described(run), run->given);
    if (!lacks_sizes(run, i))
      continue;
    const Type *type = argument_type(run, i);
    if (!run->inputs[i].offered)
      return diag_error(run->diag, op_loc(run->function),
                        "argument %zu is %s, and %s; give it an input, as in --input=%zu=FILE.npy",
                        i, shape_name(run->arena, type->shape, type_element(type)),
                        type_is_shaped(type) ? "its sizes follow from no other input"
                                             : "a scalar is never random",
                        i);
    if (!accept_offer(run, &run->inputs[i]) || !take_sizes(run, i))
      return false;
  }
  return true;
}

static bool match_inputs(Run *run) {
  for (size_t i = 0; i < argument_count(run); i++) {
    Input *input = &run->inputs[i];
    const Parameter *parameter = &run->parameters[i];
    const char *name = format(run->arena, "argument %zu", i);
    if (parameter->outputs.count && !parameter_is_overwritten(parameter) &&
        !accept_offer(run, input))
      return false;
    if (is_given(input) && !(input->view = match_offer(run, name, parameter, offer_of(input))))
      return false;
    if (argument_name(described(run), i))
      name = format(run->arena, "%s, %s", name, argument_name(described(run), i));
    if (!is_given(input) && parameter->inputs.count && !run->settings.random)
      return diag_error(
          run->diag, NOWHERE,
          "%s (%s) is read, but has no input; put arg%zu.npy in the folder, or add "
          "--input=%zu=FILE.npy or --random-inputs",
          name, shape_name(run->arena, parameter->whole->shape, parameter->whole->element), i, i);
  }
  return true;
}

/* Each file stays open, and a model can have more weights than the usual limit allows. */
static void allow_many_files(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool inputs_bind(Run *run) {
  allow_many_files();
  run->inputs = NEW(run->arena, Input, argument_count(run));
  run->given = NEW(run->arena, Given, argument_count(run));
  Arguments arguments = run->settings.arguments;
  FOR_EACH (a, arguments)
    if (a->option && string_is(a->option->name, "input") && !give(run, a->value))
      return false;
  Frame *frame = run->reference.function ? &run->reference_frame : &run->lowered_frame;
  if (!find_sizes(run) || !frame_bind(frame, run->m, described(run), run->given,
                                      run->device ? run->device->processors : 1))
    return false;
  run->frame = frame;
  run->parameters = signature_analyse(frame);
  return match_inputs(run);
}

static void note_difference(void *context, const Array *piece, const Array *from_file) {
  compare_arrays(context, piece, from_file);
}

/* Where strides put several elements in one place, they must all be the same. */
static bool check_repeats(Run *run, size_t index, const Array *array) {
  Input *input = &run->inputs[index];
  Layout layout = {0};
  memcpy(layout.strides, input->view->strides, (size_t)array->rank * sizeof(int64_t));
  if (!layout_may_repeat(input->view->shape, &layout))
    return true;
  Comparison comparison = {0};
  if (input->literal) {
    Array literal = array_of_dense(input->literal, input->view->shape);
    compare_arrays(&comparison, array, &literal);
  } else if (!npy_visit(&input->file, array, &comparison, note_difference)) {
    return false;
  }
  return !comparison.wrong ||
         diag_error(run->diag, NOWHERE,
                    "the strides of argument %zu put elements in one place, but they differ in its "
                    "input",
                    index);
}

/* The elements of a large argument that is only read, if they can be used where they lie. */
static char *mapped_elements(const Run *run, const Memory *memory, size_t index) {
  enum { LEAST_MAPPED_BYTES = 1 << 20 };
  Input *input = &run->inputs[index];
  bool suits = input->file.stream && !run->parameters[index].outputs.count &&
               !run->parameters[index].donated && input->view == run->parameters[index].whole &&
               !argument_type(run, index)->layout && npy_bytes(&input->file) >= LEAST_MAPPED_BYTES;
  char *elements = suits ? npy_map(&input->file) : NULL;
  return memory_can_adopt(memory, elements) ? elements : NULL;
}

bool inputs_fill(Run *run, Memory *memory) {
  for (size_t i = 0; i < argument_count(run); i++) {
    Input *input = &run->inputs[i];
    const Views *views = &run->parameters[i].inputs;
    if (!type_is_shaped(argument_type(run, i)))
      continue;
    char *mapped = mapped_elements(run, memory, i);
    if (mapped && !memory->device_block)
      memory_adopt(memory, i, mapped);
    if (mapped)
      continue;
    if (is_given(input)) {
      Array array = memory_array(memory, input->view);
      if (!read_input(input, &array) || !check_repeats(run, i, &array))
        return false;
      continue;
    }
    /* Where views overlap, the first to be read decides. */
    uint64_t seed = random_derive(random_derive(run->settings.seed, 0), i);
    for (size_t j = views->count; j-- > 0;) {
      Array array = memory_array(memory, views->at[j]);
      random_fill(&array, memory->host[i], seed, run->range);
    }
    if (!hints_apply(run, described(run), i, memory, seed))
      return false;
  }
  return true;
}

bool inputs_send(const Run *run, Memory *memory) {
  if (memory->guard_bytes)
    return memory_upload_all(memory);
  for (size_t i = 0; i < memory->frame->roots.count; i++) {
    const Parameter *parameter = i < argument_count(run) ? &run->parameters[i] : NULL;
    const Root *root = &memory->frame->roots.at[i];
    bool needed = !parameter ? root->global || root->is_status
                             : parameter->inputs.count || (parameter->outputs.count &&
                                                           !parameter_is_overwritten(parameter));
    char *mapped = parameter && memory->device_block ? mapped_elements(run, memory, i) : NULL;
    if (needed && !(mapped ? memory_adopt(memory, i, mapped) : memory_upload(memory, i)))
      return false;
  }
  return true;
}

bool inputs_upload(Run *run, Memory *memory) {
  return inputs_fill(run, memory) && inputs_send(run, memory);
}

bool inputs_are_random(const Run *run) {
  for (size_t i = 0; i < argument_count(run); i++)
    if (run->parameters[i].inputs.count && !is_given(&run->inputs[i]))
      return true;
  return false;
}

bool inputs_were_refused(const Run *run) {
  if (inputs_are_random(run))
    diag_report(run->diag, SEVERITY_NOTE, NOWHERE,
                "some inputs were random; give ones that suit the function, with --input");
  return false;
}

void inputs_close(Run *run) {
  for (size_t i = 0; run->inputs && i < argument_count(run); i++)
    npy_close(&run->inputs[i].file);
}
