#include "kernel.h"
#include "dialects/forms.h"
#include "ir/buffer.h"
#include "syntax/printer.h"

Kernel *kernel_create(Lowering *lowering, Arena *arena, Op *fusion, Assumptions assumptions) {
  Kernel *k = NEW(arena, Kernel, 1);
  *k = (Kernel){lowering->m,
                lowering,
                lowering->target,
                fusion,
                builder_before(lowering->m, fusion),
                arena,
                arena_copy(arena, &(Algebra){arena}, sizeof(Algebra)),
                assumptions,
                .problem = {arena}};
  kernel_include(k, "base");
  kernel_include(k, target_is_nvidia(k->target) ? "nvidia" : "amd");
  kernel_include(k, "memory");
  return k;
}

void kernel_fail(Kernel *k, const Op *op, const char *reason) {
  if (!k->failed && !k->quiet)
    op_report(k->m, op, "%s", reason);
  k->failed = true;
}

void kernel_include(Kernel *k, const char *name) {
  for (size_t i = 0; i < k->headers.count; i++)
    if (string_is(k->headers.at[i], name))
      return;
  PUSH(k->arena, k->headers, name);
}

const char *kernel_name(Kernel *k, const char *prefix) {
  return format(k->arena, "%s%d", prefix, k->name_count++);
}

const char *kernel_parameter(Kernel *k, Value *value, Access access) {
  bool buffer = value->type->kind == TYPE_MEMREF;
  for (Parameter *known = k->parameters.at; known && known < k->parameters.at + k->parameters.count;
       known++)
    if (known->value == value || (buffer && known->value->type->kind == TYPE_MEMREF &&
                                  buffers_identical(known->value, value))) {
      known->access |= access;
      return known->name;
    }
  const char *name = format(k->arena, "%s%zu",
                            buffer                            ? "buffer"
                            : value->type->kind == TYPE_INDEX ? "size"
                                                              : "map",
                            k->parameters.count);
  PUSH(k->arena, k->parameters, (Parameter){value, name, access});
  return name;
}

static const Index *index_of(Kernel *k, const Size *size) {
  if (size->constant != DYNAMIC)
    return index_constant(k->algebra, size->constant);
  void **slot = map_slot_of(k->arena, &k->symbols, size);
  int64_t highest = INT64_MAX, unit = 1;
  for (size_t i = 0; i < k->assumptions.count; i++)
    if (k->assumptions.at[i].size == size)
      highest = ASSUMED_HIGHEST, unit = k->assumptions.at[i].unit;
  if (!*slot)
    *slot = (void *)index_symbol(k->algebra, NULL, highest, unit, host_symbol(k, size));
  return *slot;
}

const Index *kernel_size(Kernel *k, Extent extent) {
  return index_of(k, sizes_find(k->lowering->sizes, extent));
}

const Point *kernel_shape(Kernel *k, Value *value) {
  const Index *sizes[MAX_RANK];
  for (int i = 0; i < type_rank(value->type); i++)
    sizes[i] = kernel_size(k, (Extent){value, i});
  return point_create(k->algebra, sizes, value->type->shape.count);
}

/* The stride that a reinterpret_cast gives a dimension, where its type has `?`. */
static const Index *stated_stride(Kernel *k, const Op *cast, int dimension) {
  Ints strides = op_list(k->m, cast, "static_strides");
  if (strides.at[dimension] != DYNAMIC)
    return index_constant(k->algebra, strides.at[dimension]);
  int operand = cast->operand_count;
  for (size_t i = (size_t)dimension; i < strides.count; i++)
    operand -= strides.at[i] == DYNAMIC;
  return index_of(k, sizes_find_index(k->lowering->sizes, op_operand(cast, operand)));
}

const Point *kernel_strides(Kernel *k, Value *buffer) {
  const Type *type = buffer->type;
  const Index *strides[MAX_RANK], *row_major = index_constant(k->algebra, 1);
  Layout layout;
  memref_layout(type, &layout);
  for (int i = type_rank(type); i-- > 0;) {
    strides[i] = row_major;
    if (layout.strides[i] != DYNAMIC)
      strides[i] = index_constant(k->algebra, layout.strides[i]);
    else if (defined_by(buffer, OP_REINTERPRET_CAST))
      strides[i] = stated_stride(k, buffer->op, i);
    else if (type->layout)
      kernel_fail(k, k->fusion,
                  format(k->arena,
                         "is not supported on %s: a stride that is '?' must come from "
                         "'memref.reinterpret_cast'",
                         type_text(k->m, type)));
    row_major = index_multiply(k->algebra, row_major, kernel_size(k, (Extent){buffer, i}));
  }
  return point_create(k->algebra, strides, type->shape.count);
}

const char *stored_type(Kernel *k, const Type *element) {
  if (element->kind == TYPE_COMPLEX) {
    kernel_include(k, "scalar");
    kernel_include(k, "complex");
    return format(k->arena, "Complex<%s>", stored_type(k, element->element));
  }
  if (element->kind != TYPE_FLOAT)
    return format(k->arena, "%c%d",
                  element->signedness == UNSIGNED && element->width > 1 ? 'u' : 'i',
                  element->width);
  if (element->format->bits == 8)
    kernel_include(k, "float8");
  return element->format->bits == 64   ? "double"
         : element->format->bits == 32 ? "float"
                                       : element->format->name;
}

const char *computed_type(Kernel *k, const Type *element) {
  return type_is_bool(element)                           ? "bool"
         : element->format && element->format->bits < 32 ? "float"
                                                         : stored_type(k, element);
}

void kernel_declare_int(Kernel *k, int64_t highest) {
  kernel_printf(k, "  using Int = %s;\n", highest <= ASSUMED_HIGHEST ? "int" : "i64");
}
