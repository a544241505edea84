/* Finishes a kernel: its entry point, its place in the module, and its launch. */
#include "dialects/forms.h"
#include "kernel.h"
#include "support/embedded.h"

extern const EmbeddedFile kernel_files[];

const char *claim_symbol(Lowering *lowering, const char *stem, int number) {
  Arena *arena = &lowering->m->arena;
  for (;; number++) {
    const char *name = number < 0 ? stem : format(arena, "%s_%d", stem, number);
    void **slot = map_slot(arena, &lowering->symbols, name, strlen(name));
    if (!*slot) {
      *slot = lowering;
      return name;
    }
  }
}

static const Attr *add_source(Kernel *k, OpKind kind, const char *name, const char *source,
                              const Attr *headers) {
  Module *m = k->m;
  Builder b = builder_before(m, k->lowering->first_function);
  b.origin = (Origin){0};
  build_op(&b, kind, NO_VALUES, NO_TYPES,
           DICTIONARY(m, {"sym_name", attr_string(m, name)}, {"source", attr_string(m, source)},
                      {"headers", headers}));
  return attr_symbol(m, name);
}

static const Attr *header_symbol(Kernel *k, const char *name) {
  const EmbeddedFile *file = kernel_files;
  while (!string_is(file->name, name))
    file++;
  Lowering *lowering = k->lowering;
  void **slot = map_slot_of(&k->m->arena, &lowering->headers, file);
  if (!*slot)
    *slot = (void *)add_source(k, OP_HEADER,
                               claim_symbol(lowering, format(&k->m->arena, "%s.hip", name), -1),
                               file->text, NULL);
  return *slot;
}

static const char *declaration(Kernel *k, Parameter parameter, bool in_entry, bool restricted) {
  const Type *type = parameter.value->type;
  if (type->kind == TYPE_INDEX)
    return format(k->arena, "i64 %s", parameter.name);
  if (type->kind != TYPE_MEMREF)
    return format(k->arena,
                  in_entry ? "const __grid_constant__ TensorMap %s" : "const TensorMap &%s",
                  parameter.name);
  return format(k->arena, "%s%s *%s%s", parameter.access & WRITE ? "" : "const ",
                stored_type(k, type->element), restricted ? "__restrict__ " : "", parameter.name);
}

/* Loads through a restricted pointer could move above the wait for an earlier launch. */
static const char *kernel_text(Kernel *k, const Launch *launch, const char *name) {
  Text text = {.arena = k->arena};
  text_printf(&text, "namespace for_%s {\nstruct Problem {\n", name);
  for (size_t i = 0; i < k->parameters.count; i++)
    text_printf(&text, "  %s;\n", declaration(k, k->parameters.at[i], false, false));
  text_printf(&text, "\n%s};\n}\n\nextern \"C\" __global__ void __launch_bounds__(%d%s)",
              text_string(&k->problem), launch->threads, launch->alone ? ", 1" : "");
  if (launch->cluster > 1)
    text_printf(&text, " __cluster_dims__(%d, 1, 1)", launch->cluster);
  text_printf(&text, "\n%s(", name);
  for (size_t i = 0; i < k->parameters.count; i++)
    text_printf(&text, "%s\n    %s", i ? "," : "",
                declaration(k, k->parameters.at[i], true, !launch->starts_early));
  text_printf(&text, ") {\n  %s(for_%s::Problem{", launch->function, name);
  for (size_t i = 0; i < k->parameters.count; i++)
    text_printf(&text, "%s%s", i ? ", " : "", k->parameters.at[i].name);
  text_append(&text, "});\n}\n");
  return text_string(&text);
}

static const Attr *kernel_symbol(Kernel *k, const Launch *launch) {
  Module *m = k->m;
  Lowering *lowering = k->lowering;
  const char *text = module_name(m, kernel_text(k, launch, launch->name));
  int number = (int)lowering->kernels.count;
  void **slot = map_slot_of(&m->arena, &lowering->kernels, text);
  if (*slot)
    return *slot;
  const Attr **headers = NEW(k->arena, const Attr *, k->headers.count);
  for (size_t i = 0; i < k->headers.count; i++)
    headers[i] = header_symbol(k, k->headers.at[i]);
  const char *name = claim_symbol(lowering, launch->name, number);
  return *slot = (void *)add_source(k, OP_KERNEL, name, kernel_text(k, launch, name),
                                    attr_array(m, headers, k->headers.count));
}

bool kernel_launch(Kernel *k, Launch launch) {
  Module *m = k->m;
  if (k->failed)
    return false;
  launch.starts_early &= target_starts_early(k->target);
  Value *blocks = launch.alone ? launch.blocks
                               : host_apply(k, OP_MINSI, launch.blocks,
                                            host_constant(k, most_blocks(launch.threads)));
  size_t count = LAUNCH_ARGUMENTS + k->parameters.count;
  Value **operands = NEW(k->arena, Value *, count);
  int64_t *access = NEW(k->arena, int64_t, count);
  operands[LAUNCH_GRID] = host_if_running(k, blocks);
  operands[LAUNCH_FLOPS] = launch.flops ? host_size(k, launch.flops) : host_constant(k, 0);
  for (size_t i = 0; i < k->parameters.count; i++) {
    operands[LAUNCH_ARGUMENTS + i] = k->parameters.at[i].value;
    access[LAUNCH_ARGUMENTS + i] = k->parameters.at[i].access;
  }
  build_op(
      &k->host, k->assumptions.count ? OP_VARIANT : OP_LAUNCH, (Values){operands, count}, NO_TYPES,
      DICTIONARY(m, {"kernel", kernel_symbol(k, &launch)},
                 {"access", attr_dense_array(m, 32, (Ints){access, count})},
                 {"block", attr_i64(m, launch.threads)},
                 {"cluster", launch.cluster > 1 ? attr_i64(m, launch.cluster) : NULL},
                 {"shared_bytes", launch.shared_bytes ? attr_i64(m, launch.shared_bytes) : NULL},
                 {"starts_early", launch.starts_early ? attr_unit(m) : NULL},
                 {"choice", attr_string(m, launch.choice)}, {"tuning", launch.tuning},
                 {"step", attr_i64(m, k->lowering->step)}));
  return true;
}
