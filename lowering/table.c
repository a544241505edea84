#include "table.h"
#include "ir/buffer.h"

Kernel *table_kernel(const Kernel *first, size_t rows, const Point *axes) {
  Kernel *k = kernel_again(first);
  k->algebra = first->algebra;
  k->needs = (Map){0};
  k->fusion = op_create(k->m, OP_FUSION, NO_VALUES, NO_TYPES, 1);
  k->fusion->origin = first->fusion->origin;
  k->fusion->dialect = first->fusion->dialect;
  region_append(k->fusion->regions, block_create(k->m));
  k->table = NEW(k->arena, Table, 1);
  *k->table = (Table){rows, axes, .symbol_values = NEW(k->arena, Map, rows)};
  return k;
}

/* A column of buffers has only the alignment that they all have. */
static const Type *column_type(Kernel *k, Value *const *cells) {
  const Type *first = cells[0]->type;
  if (first->kind != TYPE_MEMREF)
    return first;
  int64_t alignment = 16;
  for (size_t row = 0; row < k->table->rows; row++)
    alignment = MIN(alignment, buffer_alignment(cells[row]));
  Type type = *type_memref(k->m, INTS(DYNAMIC), first->element);
  type.layout = attr_strided(k->m, INTS(1), alignment / element_bytes(first->element));
  return type_get(k->m, type);
}

Value *table_column(Kernel *k, Value *const *cells) {
  Table *table = k->table;
  void **slot = map_slot(k->arena, &table->columns, cells, table->rows * sizeof(Value *));
  if (!*slot) {
    *slot = block_add_argument(k->m, op_body(k->fusion), column_type(k, cells), k->fusion->origin);
    *map_slot_of(k->arena, &table->cells, *slot) = (void *)cells;
  }
  return *slot;
}

Value *table_buffer(Kernel *k, Value *const *buffers) {
  for (size_t row = 1; row < k->table->rows; row++)
    if (!buffers_identical(buffers[row], buffers[0]))
      return table_column(k, buffers);
  return buffers[0];
}

static const Index *symbol_for(Kernel *k, const Index *const *sizes) {
  Table *table = k->table;
  Value **cells = NEW(k->arena, Value *, table->rows);
  int64_t highest = 0, unit = 0;
  for (size_t row = 0; row < table->rows; row++) {
    cells[row] = host_size(k, sizes[row]);
    highest = MAX(highest, index_highest(sizes[row]));
    for (size_t i = 0; i < sizes[row]->count; i++)
      unit = greatest_common_divisor(sizes[row]->terms[i].coefficient, unit);
  }
  const Index *symbol = index_symbol(k->algebra, NULL, highest, unit, table_column(k, cells));
  for (size_t row = 0; row < table->rows; row++)
    index_assign(k->algebra, &table->symbol_values[row], symbol, sizes[row]);
  return symbol;
}

const Index *table_size(Kernel *k, const Index *const *sizes) {
  Table *table = k->table;
  const Index **filled = NEW(k->arena, const Index *, table->rows), *common = NULL;
  const Index *zero = index_constant(k->algebra, 0);
  bool differ = false;
  for (size_t row = 0; row < table->rows; row++) {
    filled[row] = sizes[row] ? sizes[row] : zero;
    common = common ? common : sizes[row];
    differ |= sizes[row] && sizes[row] != common;
  }
  if (!differ)
    return common ? common : zero;
  void **slot = map_slot(k->arena, &table->symbols, filled, table->rows * sizeof(Index *));
  return *slot = *slot ? *slot : (void *)symbol_for(k, filled);
}

/* What multiplies one product of variables in each row. A symbol has no sign, so there are two. */
typedef struct Coefficients {
  const Index *variables;
  const Index **added, **subtracted;
} Coefficients;

/* Nothing lies in an empty shape, and an axis of size 1 takes no step. */
static bool is_open(const Kernel *k, const Index *variables, const Point *shape) {
  for (size_t i = 0; i < shape->rank; i++)
    if (!shape->at[i]->count || (variables == k->table->axes->at[i] && index_is(shape->at[i], 1)))
      return true;
  return false;
}

static Coefficients *coefficients_create(Kernel *k, const Index *variables,
                                         const Point *const *shapes) {
  size_t rows = k->table->rows;
  Coefficients c = {variables, NEW(k->arena, const Index *, rows),
                    NEW(k->arena, const Index *, rows)};
  for (size_t row = 0; row < rows; row++)
    if (!is_open(k, variables, shapes[row]))
      c.added[row] = c.subtracted[row] = index_constant(k->algebra, 0);
  return arena_copy(k->arena, &c, sizeof c);
}

const Index *table_offset(Kernel *k, const Index *const *offsets, const Point *const *shapes) {
  Algebra *a = k->algebra;
  LIST(Coefficients *) all = {0};
  Map by_variables = {0};
  for (size_t row = 0; row < k->table->rows; row++)
    for (size_t i = 0; i < offsets[row]->count; i++) {
      const Index *factor, *variables = term_variables(a, offsets[row]->terms[i], &factor);
      void **slot = map_slot_of(k->arena, &by_variables, variables);
      if (!*slot)
        PUSH(k->arena, all, *slot = coefficients_create(k, variables, shapes));
      Coefficients *c = *slot;
      if (c->added[row] && offsets[row]->terms[i].coefficient > 0)
        c->added[row] = index_add(a, c->added[row], factor);
      else if (c->added[row])
        c->subtracted[row] = index_subtract(a, c->subtracted[row], factor);
    }
  const Index *offset = index_constant(a, 0);
  for (size_t i = 0; i < all.count; i++) {
    const Index *added = table_size(k, all.at[i]->added);
    const Index *factor = index_subtract(a, added, table_size(k, all.at[i]->subtracted));
    offset = index_add(a, offset, index_multiply(a, factor, all.at[i]->variables));
  }
  return offset;
}

Value *const *table_cells(const Kernel *k, const Value *value) {
  return k->table ? map_get_of(&k->table->cells, value) : NULL;
}

const Index *table_index_in(Kernel *k, const Index *index, size_t row) {
  return index_substitute(k->algebra, index, &k->table->symbol_values[row]);
}

Address table_address(Kernel *k, const Value *value, const Point *point) {
  const Address *place = map_get_of(&k->table->places, value);
  Map values = {0};
  for (size_t i = 0; i < point->rank; i++)
    index_assign(k->algebra, &values, k->table->axes->at[i], point->at[i]);
  return (Address){place->buffer, index_substitute(k->algebra, place->offset, &values)};
}
