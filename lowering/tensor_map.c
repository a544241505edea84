#include "tensor_map.h"
#include "ir/buffer.h"
#include "table.h"

/* TMA wants the base and each stride on a multiple of 16 bytes, and strides under 2^40 bytes. */
static bool fits_stride(const Index *stride, const Index *least, int64_t bytes) {
  int64_t constant, bound;
  return stride->count && index_alignment(stride, 16 / bytes) == 16 / bytes &&
         index_lowest(stride) >= 0 &&
         (!index_is_constant(stride, &constant) ||
          (constant < (INT64_C(1) << 40) / bytes &&
           (!index_is_constant(least, &bound) || constant >= bound)));
}

static bool box_plain(Kernel *k, Boxed *boxed, const Index *offset) {
  const Index *one = index_constant(k->algebra, 1);
  int64_t bytes = element_bytes(boxed->buffer->type->element);
  bool fits = bytes <= 4 && buffer_alignment(boxed->buffer) == 16 &&
              index_is_constant(offset, &boxed->offset) && boxed->offset * bytes % 16 == 0 &&
              boxed->sizes[0]->count && (boxed->strides[0] == one || boxed->sizes[0] == one);
  boxed->strides[0] = one;
  for (int i = 1; fits && i < boxed->rank; i++) {
    if (i >= boxed->first_broadcast && !boxed->strides[i]->count)
      boxed->sizes[i] = one;
    if (boxed->sizes[i] == one)
      boxed->strides[i] = index_constant(k->algebra, 0);
    else
      fits = fits_stride(boxed->strides[i], boxed->sizes[0], bytes);
  }
  return fits;
}

/* A row with no elements gets a map of one, which is never read. */
static bool box_row(Kernel *k, const Boxed *boxed, size_t row, Boxed *own) {
  Value *const *buffers = table_cells(k, boxed->buffer);
  *own = (Boxed){buffers ? buffers[row] : boxed->buffer, boxed->rank, boxed->rank,
                 .tf32 = boxed->tf32};
  bool empty = false;
  for (int i = 0; i < boxed->rank; i++) {
    own->sizes[i] = table_index_in(k, boxed->sizes[i], row);
    own->strides[i] = table_index_in(k, boxed->strides[i], row);
    empty |= !own->sizes[i]->count;
  }
  for (int i = 0; empty && i < boxed->rank; i++)
    own->sizes[i] = index_constant(k->algebra, 1);
  return box_plain(
      k, own, empty ? index_constant(k->algebra, 0) : table_index_in(k, boxed->table_offset, row));
}

/* Completes the rest of `boxed`, and returns whether TMA can reach it. */
static bool box_strides(Kernel *k, Boxed *boxed, const Index *offset) {
  if (!k->table)
    return box_plain(k, boxed, offset);
  boxed->table_offset = offset;
  bool fits = box_plain(k, boxed, index_constant(k->algebra, 0));
  for (size_t row = 0; fits && row < k->table->rows; row++)
    fits = box_row(k, boxed, row, &(Boxed){0});
  return fits;
}

bool box_address(Kernel *k, Address address, const Point *axes, const Point *sizes,
                 int first_broadcast, Boxed *boxed) {
  *boxed = (Boxed){address.buffer, (int)axes->rank, first_broadcast};
  for (size_t i = 0; i < axes->rank; i++) {
    boxed->sizes[i] = sizes->at[i];
    if (!sizes->at[i]->count ||
        !index_split(k->algebra, address.offset, axes->at[i], &boxed->strides[i],
                     &address.offset) ||
        !index_is_size(boxed->strides[i]))
      return false;
  }
  return box_strides(k, boxed, address.offset);
}

static const Attr *optional_list(Module *m, Ints list) {
  return list.count ? attr_dense_array(m, 64, list) : NULL;
}

static Value *build_map(Kernel *k, const Boxed *boxed, Ints shape) {
  Module *m = k->m;
  Value *operands[1 + 2 * MAX_MAP_RANK] = {boxed->buffer};
  for (int i = 0; i < boxed->rank; i++) {
    Value *size = host_size(k, boxed->sizes[i]);
    /* A map cannot be empty, so a kernel must ask for nothing inside one whose size was 0. */
    operands[1 + i] = k->assumptions.count ? size : host_at_least(k, size, 1);
    operands[1 + boxed->rank + i] = host_size(k, boxed->strides[i]);
  }
  return build_value(&k->host, OP_TENSOR_MAP, (Values){operands, 1 + 2 * (size_t)boxed->rank},
                     type_tensor_map(m),
                     DICTIONARY(m, {"box", attr_dense_array(m, 64, shape)},
                                {"offset", boxed->offset ? attr_i64(m, boxed->offset) : NULL},
                                {"tf32", boxed->tf32 ? attr_unit(m) : NULL},
                                {"lower", optional_list(m, boxed->lower)},
                                {"upper", optional_list(m, boxed->upper)},
                                {"steps", optional_list(m, boxed->steps)}));
}

const char *box_parameter(Kernel *k, const Boxed *boxed, Ints shape, Access access) {
  if (!k->table)
    return kernel_parameter(k, build_map(k, boxed, shape), access);
  Value **maps = NEW(k->arena, Value *, k->table->rows);
  for (size_t row = 0; row < k->table->rows; row++) {
    Boxed own;
    box_row(k, boxed, row, &own);
    maps[row] = build_map(k, &own, shape);
  }
  return kernel_parameter(k, table_column(k, maps), access);
}

const char *box_coordinate(const Boxed *boxed, int axis, const char *coordinate) {
  return axis >= boxed->first_broadcast && index_is(boxed->sizes[axis], 1) ? "0" : coordinate;
}
