#include "space.h"

Ints memory_order(Kernel *k, Value *buffer) {
  const Point *strides = kernel_strides(k, buffer);
  int64_t *order = NEW(k->arena, int64_t, strides->rank);
  for (size_t i = 0; i < strides->rank; i++) {
    size_t at = i;
    for (; at && buffer->type->layout &&
           index_magnitude(strides->at[order[at - 1]]) < index_magnitude(strides->at[i]);
         at--)
      order[at] = order[at - 1];
    order[at] = (int64_t)i;
  }
  return (Ints){order, strides->rank};
}

const Point *point_select(Kernel *k, const Point *point, Ints dimensions) {
  const Index *at[MAX_RANK] = {0};
  for (size_t i = 0; i < dimensions.count; i++)
    at[i] = point->at[dimensions.at[i]];
  return point_create(k->algebra, at, dimensions.count);
}

const Index *count_along(Kernel *k, const Point *shape, Ints dimensions) {
  return point_product(k->algebra, point_select(k, shape, dimensions));
}

void point_spread(Kernel *k, const Index **at, const Point *shape, Ints dimensions,
                  const Index *position) {
  const Point *part = point_unflatten(k->algebra, position, point_select(k, shape, dimensions));
  for (size_t i = 0; i < dimensions.count; i++)
    at[dimensions.at[i]] = part->at[i];
}

/* Sixteen bytes of the narrowest type that is as large as the space, and at most 32 of the widest.
 */
int preferred_run(Kernel *k, const Index *count) {
  int64_t narrowest = 16, widest = 1;
  FOR_EACH_OP (op, op_body(k->fusion)) {
    if (op->kind != OP_TO_TENSOR && op->kind != OP_MATERIALIZE)
      continue;
    Value *buffer = op_operand(op, op->operand_count - 1);
    int64_t bytes = element_bytes(buffer->type->element);
    if (index_highest(kernel_count(k, buffer)) >= index_highest(count))
      narrowest = MIN(narrowest, bytes), widest = MAX(widest, bytes);
  }
  return (int)MIN(16 / (narrowest == 16 && widest == 1 ? 4 : narrowest), 32 / widest);
}

void emit_stores_at(Scope *s, OpList stores, const Point *shape, const Point *point,
                    const char *condition) {
  Kernel *k = s->k;
  for (size_t i = 0; i < stores.count; i++) {
    Value *value = op_operand(stores.at[i], 0), *buffer = op_operand(stores.at[i], 1);
    const Point *own = kernel_shape(k, buffer);
    if (point_product(k->algebra, own) != point_product(k->algebra, shape))
      kernel_fail(k, stores.at[i],
                  "stores another number of elements than the rest of its fusion; --compile "
                  "regroups such ops");
    const Point *at = point_reshape(k->algebra, point, shape, own);
    emit_store(s, address_of(k, buffer, at), emit_stored(s, value, at), condition);
  }
}

double typical_size(const Index *size) {
  double total = 0;
  for (size_t i = 0; i < size->count; i++) {
    double term = (double)size->terms[i].coefficient;
    for (size_t j = 0; j < size->terms[i].degree; j++) {
      const Atom *atom = size->terms[i].atoms[j];
      term *= MIN(1024.0 / (double)atom->unit, (double)atom->highest);
    }
    total += term;
  }
  return total;
}

double typical_count(Kernel *k, Value *value) { return typical_size(kernel_count(k, value)); }

typedef struct Survey {
  const Point *shape, *point;
  Reads reads;
} Survey;

static bool note_load(Scope *s, Address address, Code *code) {
  Survey *survey = s->context;
  int64_t element = element_bytes(address.buffer->type->element);
  double bytes = (double)element;
  int contiguous = -1;
  for (size_t i = 0; i < survey->point->rank; i++) {
    const Index *stride, *rest;
    if (!index_depends_on(s->k->algebra, address.offset, survey->point->at[i]))
      continue;
    bytes *= typical_size(survey->shape->at[i]);
    if (index_split(s->k->algebra, address.offset, survey->point->at[i], &stride, &rest) &&
        index_is(stride, 1))
      contiguous = (int)i;
  }
  survey->reads.bytes += bytes;
  if (contiguous >= 0) {
    survey->reads.along[contiguous] += bytes;
    survey->reads.widest[contiguous] = MAX(survey->reads.widest[contiguous], element);
  }
  return false;
}

Reads survey_reads(Kernel *k, Values values, Value *like) {
  /* The code is thrown away, and with it the parameters and any complaint. */
  Kernel *trial = kernel_again(k);
  trial->quiet = true;
  Survey survey = {kernel_shape(trial, like)};
  const Index *at[MAX_RANK] = {0};
  for (size_t i = 0; i < survey.shape->rank; i++)
    at[i] = index_variable(trial->algebra, "", survey.shape->at[i], 1);
  survey.point = point_create(trial->algebra, at, survey.shape->rank);
  Scope *s = scope_create(trial, NULL, 1);
  s->intercept = note_load;
  s->context = &survey;
  for (size_t i = 0; i < values.count; i++)
    emit_value(s, values.at[i],
               point_reshape(trial->algebra, survey.point, survey.shape,
                             kernel_shape(trial, values.at[i])));
  return survey.reads;
}

int busiest_dimension(const Reads *reads, int except) {
  int busiest = -1;
  for (int i = 0; i < MAX_RANK; i++)
    if (i != except && reads->along[i] > (busiest < 0 ? 0 : reads->along[busiest]))
      busiest = i;
  return busiest;
}
