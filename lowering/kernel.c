#include "kernel.h"
#include "ir/buffer.h"
#include "table.h"

#include <stdlib.h>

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

Kernel *kernel_again(const Kernel *first) {
  Kernel *k = kernel_create(first->lowering, first->arena, first->fusion, first->assumptions);
  k->needs = first->needs;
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
  for (size_t i = 0; i < k->parameters.count; i++) {
    Parameter *known = &k->parameters.at[i];
    if (known->value == value || (buffer && known->value->type->kind == TYPE_MEMREF &&
                                  buffers_identical(known->value, value))) {
      known->access |= access;
      return known->name;
    }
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
  if (*slot)
    return *slot;
  int64_t highest = INT64_MAX, unit = 1;
  for (size_t i = 0; i < k->assumptions.count; i++)
    if (k->assumptions.at[i].size == size)
      highest = k->assumptions.at[i].highest, unit = k->assumptions.at[i].unit;
  return *slot = (void *)index_symbol(k->algebra, NULL, highest, unit, host_symbol(k, size));
}

const Index *kernel_size(Kernel *k, Extent extent) {
  if (k->table)
    return ((const Point *)map_get_of(&k->table->shapes, extent.value))->at[extent.dimension];
  return index_of(k, sizes_find(k->lowering->sizes, extent));
}

const Index *kernel_index(Kernel *k, Value *value, int64_t highest) {
  int64_t constant;
  return constant_integer(value, &constant) ? index_constant(k->algebra, constant)
                                            : index_symbol(k->algebra, NULL, highest, 1, value);
}

const Point *kernel_shape(Kernel *k, Value *value) {
  const Index *sizes[MAX_RANK];
  for (int i = 0; i < type_rank(value->type); i++)
    sizes[i] = kernel_size(k, (Extent){value, i});
  return point_create(k->algebra, sizes, value->type->shape.count);
}

const Index *kernel_count(Kernel *k, Value *value) {
  return point_product(k->algebra, kernel_shape(k, value));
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

/* The dimension that is `position` places from the outermost, in a layout without gaps. */
static size_t dense_dimension(const Type *type, size_t position) {
  const Attr *map = type->layout;
  bool permutes = map && map->kind != ATTR_STRIDED && map->count > 1;
  return permutes ? (size_t)attr_integer_value(attr_item(map, position)) : position;
}

/* A `?` that nothing states steps over all the other strides, as the runtime lays such buffers out.
 */
const Point *kernel_strides(Kernel *k, Value *buffer) {
  Algebra *a = k->algebra;
  const Point *shape = kernel_shape(k, buffer);
  const Index *strides[MAX_RANK] = {0}, *one = index_constant(a, 1), *reach = one;
  Layout layout;
  memref_layout(buffer->type, &layout);
  for (int choosing = 0; choosing < 2; choosing++)
    for (size_t position = shape->rank; position-- > 0;) {
      size_t i = dense_dimension(buffer->type, position);
      if ((layout.strides[i] == DYNAMIC) != choosing)
        continue;
      const Index *step = choosing ? reach : index_constant(a, llabs(layout.strides[i]));
      reach = index_add(a, reach, index_multiply(a, index_subtract(a, shape->at[i], one), step));
      strides[i] = !choosing                                 ? index_constant(a, layout.strides[i])
                   : defined_by(buffer, OP_REINTERPRET_CAST) ? stated_stride(k, buffer->op, (int)i)
                                                             : step;
    }
  return point_create(a, strides, shape->rank);
}

const char *stored_type(Kernel *k, const Type *element) {
  if (element->kind == TYPE_COMPLEX) {
    kernel_include(k, "scalar");
    kernel_include(k, "complex");
    return format(k->arena, "Complex<%s>", stored_type(k, element->element));
  }
  if (!element->format)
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

void kernel_define_fault(Kernel *k, const char *signature, const Op *op, const char *message) {
  Builder b = k->host;
  b.origin = op->origin;
  Value *word =
      build_value(&b, OP_FAULT, NO_VALUES, type_memref(k->m, (Ints){0}, type_integer(k->m, 32)),
                  DICTIONARY(k->m, {"msg", attr_string(k->m, message)}));
  kernel_printf(k, "  DEVICE void %s const { *%s = 1; }\n", signature,
                kernel_parameter(k, word, WRITE));
}
