/* chlo.ragged_dot, in the two forms that jax.lax.ragged_dot and its gradients give. */
#include "dialects/product.h"
#include "hooks.h"
#include "plain.h"

enum { OUTPUT = GROUP_SIZES + 1 };

typedef struct Ragged {
  int64_t contracting[2], ragged, group; /* Each is -1 unless the op lists just one. */
  bool is_gradient;                      /* The groups divide the dimension that is summed. */
} Ragged;

static Ints field(const Op *op, const char *name) {
  return attr_ints(record_field(op_attr(op, "ragged_dot_dimension_numbers"), name));
}

static int64_t only(const Op *op, const char *name, int port) {
  Ints list = field(op, name);
  return list.count == 1 && *list.at >= 0 && *list.at < type_rank(port_type(op, port)) ? *list.at
                                                                                       : -1;
}

static Ragged ragged_of(const Op *op) {
  Ragged r = {
      {only(op, "lhs_contracting_dimensions", LHS), only(op, "rhs_contracting_dimensions", RHS)},
      only(op, "lhs_ragged_dimensions", LHS),
      only(op, "rhs_group_dimensions", RHS)};
  r.is_gradient = r.ragged == r.contracting[LHS];
  return r;
}

const char *ragged_dot_unsupported(const Op *op) {
  Ragged r = ragged_of(op);
  bool groups_fit = r.is_gradient ? !field(op, "rhs_group_dimensions").count
                                  : r.group >= 0 && r.group != r.contracting[RHS];
  return groups_fit && r.ragged >= 0 && r.contracting[LHS] >= 0 && r.contracting[RHS] >= 0 &&
                 !field(op, "lhs_batching_dimensions").count &&
                 !field(op, "rhs_batching_dimensions").count &&
                 type_rank(port_type(op, LHS)) == 2 &&
                 type_rank(port_type(op, RHS)) == (r.is_gradient ? 2 : 3)
             ? NULL
             : "its lhs must be one matrix, with no batch";
}

static int64_t free_in_rhs(Ragged r) {
  return r.is_gradient ? 1 - r.contracting[RHS] : 3 - r.contracting[RHS] - r.group;
}

bool ragged_dot_check_shapes(ShapeCheck *check, const Op *op) {
  if (ragged_dot_unsupported(op))
    return true;
  Ragged r = ragged_of(op);
  int first = r.is_gradient;
  return has_rank(check, op, GROUP_SIZES, 1) && has_rank(check, op, OUTPUT, 2 + (size_t)first) &&
         same_size(check, op, LHS, r.contracting[LHS], RHS, r.contracting[RHS]) &&
         same_size(check, op, GROUP_SIZES, 0, first ? OUTPUT : RHS, first ? 0 : r.group) &&
         same_size(check, op, LHS, 1 - r.contracting[LHS], OUTPUT, first) &&
         same_size(check, op, RHS, free_in_rhs(r), OUTPUT, first + 1);
}

/* For each group and row, whether the row is in the group. */
static Value *build_membership(Builder *b, Value *sizes, const Formula *groups,
                               const Formula *rows) {
  Shape square = SHAPE(groups, groups), shape = SHAPE(groups, rows);
  Value *earlier = plain_compare(b, plain_iota(b, 1, square), "LT", plain_iota(b, 0, square));
  Value *terms = plain_select_or(b, earlier, plain_broadcast(b, sizes, INTS(1), square), 0);
  Value *starts = plain_broadcast(b, plain_reduce(b, OP_ADD, terms, 0, INTS(1)), INTS(0), shape);
  Value *place = build_binary(b, OP_SUBTRACT, plain_iota(b, 1, shape), starts);
  Value *begun = plain_compare_with(b, place, "GE", 0);
  return build_binary(b, OP_AND, begun,
                      plain_compare(b, place, "LT", plain_broadcast(b, sizes, INTS(0), shape)));
}

/* A product for each group over all rows, with those of the other groups as zeros. */
static Value *build_gradient(Builder *b, const Op *op, Value **ports, const Attr *attrs) {
  Module *m = b->m;
  Ragged r = ragged_of(op);
  const Formula *groups = formula_extent(m, (Extent){ports[GROUP_SIZES], 0});
  const Formula *rows = formula_extent(m, (Extent){ports[LHS], (int)r.ragged});
  Value *sizes = build_convert(b, ports[GROUP_SIZES], type_integer(m, 64));
  Value *member = build_membership(b, sizes, groups, rows), *masked[2];
  for (int side = LHS; side <= RHS; side++) {
    int summed = (int)r.contracting[side];
    Shape shape = SHAPE(groups, rows, formula_extent(m, (Extent){ports[side], 1 - summed}));
    Value *matrix = build_transpose(b, ports[side], INTS(summed, 1 - summed));
    matrix = plain_broadcast(b, matrix, INTS(1, 2), shape);
    masked[side] = plain_select_or(b, plain_broadcast(b, member, INTS(0, 1), shape), matrix, 0);
  }
  const Attr *batch = attr_dense_array(m, 64, INTS(0)), *summed = attr_dense_array(m, 64, INTS(1));
  const Attr *numbers = attr_record(m, &dot_record, (const Attr *[]){batch, batch, summed, summed});
  return build_value(b, OP_DOT_GENERAL, (Values){masked, 2}, op->results->type,
                     dictionary_with(m, attrs, "dot_dimension_numbers", numbers));
}

void ragged_dot_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  Ragged r = ragged_of(op);
  const Attr *attrs = DICTIONARY(m, {"precision_config", op_attr(op, "precision_config")});
  if (r.is_gradient) {
    ports[OUTPUT] = build_gradient(b, op, ports, attrs);
    return;
  }
  Value *rows = build_transpose(b, ports[LHS], INTS(r.ragged, r.contracting[LHS]));
  Value *weights =
      build_transpose(b, ports[RHS], INTS(r.group, r.contracting[RHS], free_in_rhs(r)));
  Value *sizes = ports[GROUP_SIZES];
  if (sizes->type->element != type_integer(m, 32))
    sizes = build_convert(b, sizes, type_integer(m, 64));
  ports[OUTPUT] =
      build_value(b, OP_RAGGED_GEMM, VALUES(rows, weights, sizes), op->results->type, attrs);
}
