/* Finishes a kernel: its entry point, its place in the module, and its launch. */
#include "ir/scalar.h"
#include "support/embedded.h"
#include "table.h"

extern const EmbeddedFile kernel_files[];

/* With so few, a start takes a good part of a launch's time. */
enum { BRIEF_THREADS = 1 << 19 };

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

/* Saying so saves a register, and makes products with the column cheaper. */
static bool fits_int(const Kernel *k, Value *const *cells) {
  int64_t constant;
  for (size_t row = 0; row < k->table->rows; row++)
    if (!constant_integer(cells[row], &constant) || constant > INT32_MAX)
      return false;
  return true;
}

/* The Problem's members, in order. The table lies column by column, and `row` is added to each
 * start. */
static const char *members(Kernel *k, const char *row) {
  Text text = {.arena = k->arena};
  for (size_t i = 0, column = 0; i < k->parameters.count; i++) {
    Parameter parameter = k->parameters.at[i];
    const Type *type = parameter.value->type;
    const char *member = parameter.name;
    if (k->table && table_cells(k, parameter.value)) {
      member = format(k->arena, "table[%zu%s]", column++ * k->table->rows, row);
      if (type->kind == TYPE_MEMREF)
        member = format(k->arena, "global_pointer<%s>(%s)", stored_type(k, type->element), member);
      else if (type->kind != TYPE_INDEX)
        member = format(k->arena, "*global_pointer<TensorMap>(%s)", member);
      else if (fits_int(k, table_cells(k, parameter.value)))
        member = format(k->arena, "int(%s)", member);
    }
    text_printf(&text, "%s%s", !i ? "" : k->table ? ",\n            " : ", ", member);
  }
  return text_string(&text);
}

static void define_table(Kernel *k) {
  kernel_printf(
      k,
      "\n  static constexpr int TABLE_ROWS = %zu;\n  const i64 *table;\n"
      "  DEVICE Problem part(int row) const {\n    return {%s,\n            table};\n  }\n",
      k->table->rows, members(k, " + row"));
}

/* What follows the threads in __launch_bounds__. NVIDIA counts blocks, and AMD waves on each of
 * four SIMDs. On CDNA two are enough to keep sums out of the registers that only matrix cores can
 * use. */
static const char *least_resident(const Kernel *k, const Launch *launch) {
  int blocks = launch->alone ? 1 : launch->resident, wave = k->target->wave;
  if (target_is_nvidia(k->target))
    return blocks ? format(k->arena, ", %d", blocks) : "";
  return wave == 64 && blocks * launch->threads >= 2 * 4 * wave ? ", 2" : "";
}

/* Loads through a restricted pointer could move above the wait for an earlier launch. */
static const char *kernel_text(Kernel *k, const Launch *launch, const char *name) {
  Text text = {.arena = k->arena};
  text_printf(&text, "namespace for_%s {\nstruct Problem {\n", name);
  for (size_t i = 0; i < k->parameters.count; i++)
    text_printf(&text, "  %s;\n", declaration(k, k->parameters.at[i], false, false));
  text_printf(&text, "\n%s};\n}\n\nextern \"C\" __global__ void __launch_bounds__(%d%s)",
              text_string(&k->problem), launch->threads, least_resident(k, launch));
  if (launch->cluster > 1)
    text_printf(&text, " __cluster_dims__(%d, 1, 1)", launch->cluster);
  text_printf(&text, "\n%s(", name);
  const char *comma = "";
  for (size_t i = 0; i < k->parameters.count; i++)
    if (!table_cells(k, k->parameters.at[i].value)) {
      text_printf(&text, "%s\n    %s", comma,
                  declaration(k, k->parameters.at[i], true, !launch->starts_early));
      comma = ",";
    }
  if (k->table)
    text_printf(&text, "%s\n    const i64 *__restrict__ table", comma);
  text_append(&text, ") {\n");
  if (target_starts_early(k->target) && (launch->is_brief || !launch->starts_early))
    text_printf(&text, "  %s();\n",
                launch->is_brief ? "follow_earlier_launch" : "admit_next_launch");
  text_printf(&text, "  %s(for_%s::Problem{%s%s});\n}\n", launch->function, name, members(k, ""),
              k->table ? ", table" : "");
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

typedef struct Operands {
  ValueList values;
  LIST(int64_t) access;
} Operands;

static void add_operand(Kernel *k, Operands *operands, Value *value, Access access) {
  PUSH(k->arena, operands->values, value);
  PUSH(k->arena, operands->access, access);
}

/* Returns how many of them, at the end, are the words of a table. */
static int64_t add_arguments(Kernel *k, Operands *operands) {
  const Parameter *end = k->parameters.at + k->parameters.count;
  for (const Parameter *parameter = k->parameters.at; parameter < end; parameter++)
    if (!table_cells(k, parameter->value))
      add_operand(k, operands, parameter->value, parameter->access);
  size_t plain = operands->values.count;
  for (const Parameter *parameter = k->parameters.at; parameter < end; parameter++) {
    Value *const *cells = table_cells(k, parameter->value);
    for (size_t row = 0; cells && row < k->table->rows; row++)
      add_operand(k, operands, cells[row], parameter->access);
  }
  return (int64_t)(operands->values.count - plain);
}

bool kernel_launch(Kernel *k, Launch launch) {
  Module *m = k->m;
  if (k->failed)
    return false;
  int64_t count;
  launch.is_brief |= !launch.starts_early && !launch.flops &&
                     constant_integer(launch.blocks, &count) &&
                     count <= BRIEF_THREADS / launch.threads;
  launch.starts_early = (launch.starts_early || launch.is_brief) && target_starts_early(k->target);
  Value *blocks = launch.alone ? launch.blocks
                               : host_apply(k, OP_MINSI, launch.blocks,
                                            host_constant(k, most_blocks(launch.threads)));
  Operands operands = {0};
  add_operand(k, &operands, host_if_running(k, blocks), NO_ACCESS);
  add_operand(k, &operands, launch.flops ? host_size(k, launch.flops) : host_constant(k, 0),
              NO_ACCESS);
  int64_t words = add_arguments(k, &operands);
  if (k->table)
    define_table(k);
  build_op(
      &k->host, k->assumptions.count ? OP_VARIANT : OP_LAUNCH, AS_VALUES(operands.values), NO_TYPES,
      DICTIONARY(
          m, {"kernel", kernel_symbol(k, &launch)},
          {"access", attr_dense_array(m, 32, (Ints){operands.access.at, operands.access.count})},
          {"block", attr_i64(m, launch.threads)},
          {"cluster", launch.cluster > 1 ? attr_i64(m, launch.cluster) : NULL},
          {"shared_bytes", launch.shared_bytes ? attr_i64(m, launch.shared_bytes) : NULL},
          {"table", words ? attr_i64(m, words) : NULL},
          {"starts_early", launch.starts_early ? attr_unit(m) : NULL},
          {"choice", attr_string(m, launch.choice)}, {"tuning", launch.tuning},
          {"step", attr_i64(m, k->lowering->step)}));
  return true;
}
