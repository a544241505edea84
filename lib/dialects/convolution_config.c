/* The parts of a convolution's `backend_config` that do more than tune. */
#include "dialects/convolution.h"
#include "hooks.h"
#include "ir/buffer.h"

static const char *const layout_fields[] = {"operand_0_layout", "operand_1_layout",
                                            "result_layout"};

/* Strides in the same order as the real ones. They are DYNAMIC where that order is not known. */
static Layout ordered_strides(const Type *memref) {
  Layout layout;
  memref_layout(memref, &layout);
  for (int i = 0; !memref->layout && i < type_rank(memref); i++)
    layout.strides[i] = type_rank(memref) - i;
  return layout;
}

static Ints minor_to_major(Module *m, const Type *memref) {
  Layout layout = ordered_strides(memref);
  int64_t order[MAX_RANK];
  int rank = type_rank(memref);
  for (int i = 0; i < rank; i++) {
    int at = i, dimension = rank - 1 - i;
    for (; at && (uint64_t)layout.strides[order[at - 1]] > (uint64_t)layout.strides[dimension];
         at--)
      order[at] = order[at - 1];
    order[at] = dimension;
  }
  return ints_intern(m, (Ints){order, (size_t)rank});
}

/* A dimension of one element may stand anywhere, and gaps between rows change no order. */
bool has_order(const Type *memref, Ints order) {
  Layout layout = ordered_strides(memref);
  int64_t least = 0;
  for (size_t i = 0; ints_product(memref->shape) && i < order.count; i++) {
    int64_t stride = layout.strides[order.at[i]];
    if (memref->shape.at[order.at[i]] == 1 || stride < 0)
      continue;
    if (stride < least)
      return false;
    least = stride;
  }
  return true;
}

bool check_convolution_layouts(Module *m, const Op *op) {
  const Attr *config = op->dialect == LMHLO_GPU ? op_attr(op, "backend_config") : NULL;
  for (int i = 0; config && i < (int)COUNT_OF(layout_fields); i++) {
    int port = i < 2 ? i : convolution_output_port(op);
    const Type *type = port_type(op, port);
    Ints order = attr_ints(record_field(config, layout_fields[i]));
    if (!order.count) /* It says nothing. */
      continue;
    if (order.count != type->shape.count || !ints_are_permutation(order))
      return op_error(
          m, op,
          "expects '%s' in 'backend_config' to list each of the %d dimensions of %s once, found %s",
          layout_fields[i], type_rank(type), port_name(m, op, port), ints_text(m, order));
    if (type->kind == TYPE_MEMREF && !has_order(type, order))
      return op_error(
          m, op,
          "has '%s' = %s in 'backend_config', but the strides of %s give %s, from minor to major",
          layout_fields[i], ints_text(m, order), port_name(m, op, port),
          ints_text(m, minor_to_major(m, type)));
  }
  return true;
}

const Attr *convolution_config(Module *m, const Type *first, const Type *second,
                               const Type *output) {
  const Type *types[] = {first, second, output};
  const Attr *fields[MAX_FIELDS] = {0};
  for (size_t field = 0; conv_config_record.fields[field].name; field++)
    for (size_t i = 0; i < COUNT_OF(types); i++)
      if (string_is(conv_config_record.fields[field].name, layout_fields[i]))
        fields[field] = attr_dense_array(m, 64, minor_to_major(m, types[i]));
  return attr_record(m, &conv_config_record, fields);
}

const char *convolution_unsupported(const Op *op) {
  const Attr *config = op_attr(op, "backend_config");
  if (config && attr_integer_value(record_field(config, "is_cudnn_reordered_int8")))
    return "'is_cudnn_reordered_int8' means a filter in an order that only cuDNN knows";
  if (op_port_named(op, "bias") < 0)
    return NULL;
  const char *activation = attr_enum_name(op_attr(op, "activation_mode"));
  return string_is(activation, "ReluX") ? "activation ReluX needs a bound that no attribute carries"
         : string_is(activation, "BandPass")
             ? "activation BandPass needs a bound that no attribute carries"
             : NULL;
}
