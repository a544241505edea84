#include "gemm_maps.h"

/* Gives an axis to the start that the address depends on, such as a layer of stacked weights or the
 * expert that each batch picks. A second one stays in the offset, which is then refused. */
static bool take_start(Scope *s, Address address, const Index **axis, const Index **size) {
  FOR_EACH (start, s->starts)
    if (index_depends_on(s->k->algebra, address.offset, start->variable) &&
        fits_int(start->choices)) {
      *axis = start->variable, *size = start->choices;
      text_printf(&s->after, "return %s;\n", index_code(s, *axis).text);
      return true;
    }
  return false;
}

/* The batch's dimensions from `cut` on make the inner batch axis, and the others the outer. */
static bool map_at(const Gemm *g, Operand operand, const Index *rows, const Index *columns,
                   size_t cut, Mapped *mapped) {
  Kernel *k = g->k;
  Algebra *a = k->algebra;
  const Point *batch = point_select(k, operand_shape(g, operand), operand.batch);
  const Index *inner = point_product(a, point_create(a, batch->at + cut, batch->rank - cut));
  int row = !mapped->transposed, column = mapped->transposed;
  const Index *axes[4],
      *sizes[4] = {[2] = inner, point_product(a, point_create(a, batch->at, cut))};
  sizes[row] = rows, sizes[column] = columns;
  for (size_t i = 0; i < COUNT_OF(axes); i++)
    axes[i] = index_variable(a, i == 2 ? "batch" : "", sizes[i], 1);
  const Index *position = index_add(a, index_multiply(a, axes[3], inner), axes[2]);
  Scope *s = scope_create(k, NULL, 1);
  Address address;
  if (operand.value == g->result.value
          ? !result_address(g, position, axes[row], axes[column], &address)
          : !trace_slice(s, operand.value,
                         operand_point(g, operand, position, axes[row], axes[column]),
                         point_create(a, axes, 2), &address))
    return false;
  mapped->inner_batches = inner;
  mapped->start = !cut && take_start(s, address, &axes[3], &sizes[3]) ? s : NULL;
  return box_address(k, address, point_create(a, axes, 4), point_create(a, sizes, 4), 2,
                     &mapped->boxed);
}

static bool map_batches(const Gemm *g, Operand operand, const Index *rows, const Index *columns,
                        bool transposed, Mapped *mapped) {
  mapped->transposed = transposed;
  for (size_t cut = 0; cut < MAX(operand.batch.count, 1); cut++)
    if (map_at(g, operand, rows, columns, cut, mapped))
      return true;
  return false;
}

bool map_operand(const Gemm *g, Operand operand, const Index *rows, Mapped *mapped) {
  return !operand_is_guarded(operand) && (map_batches(g, operand, rows, g->depth, false, mapped) ||
                                          map_batches(g, operand, rows, g->depth, true, mapped));
}

/* A TMA store stops at the end of a row only to the nearest 16 bytes. */
bool map_result(const Gemm *g, Mapped *mapped) {
  return index_alignment(g->n, 8) == 8 && map_batches(g, g->result, g->m, g->n, false, mapped);
}

const char *mapped_code(const Gemm *g, const Mapped *mapped, int rows, Access access) {
  Kernel *k = g->k;
  const Boxed *boxed = &mapped->boxed;
  const char *map = box_parameter(
      k, boxed, INTS(128 / element_bytes(boxed->buffer->type->element), rows, 1, 1), access);
  const char *inner = "batch", *outer = "0";
  if (mapped->start) {
    const char *name = kernel_name(k, "start");
    scope_define(mapped->start, format(k->arena, "int %s(int batch)", name));
    outer = format(k->arena, "%s(batch)", name);
  } else if (mapped->inner_batches != g->batches && !index_is(mapped->inner_batches, 1)) {
    const char *count = index_code(scope_create(k, NULL, 1), mapped->inner_batches).text;
    inner = format(k->arena, "batch %% int(%s)", count);
    outer = format(k->arena, "batch / int(%s)", count);
  } else if (mapped->inner_batches != g->batches) {
    inner = "0", outer = "batch";
  }
  return format(k->arena, "Mapped{&%s, %s, %s}", map, box_coordinate(boxed, 2, inner),
                box_coordinate(boxed, 3, outer));
}
