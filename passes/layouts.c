/* Convolutions are fastest on contiguous features. So the temporaries that they read and write are
 * channels-last, whatever their logical order, and so are those that elementwise kernels make from
 * such ones. A chain changes layout only in the kernels at its two ends. */
#include "layouts.h"
#include "dialects/convolution.h"
#include "dialects/product.h"
#include "strides.h"

/* How many ops one search may visit. */
enum { BUDGET = 256 };

/* A list of dimensions. As an order, it goes from major to minor, and is unknown if it is empty. */
typedef struct Order {
  size_t count;
  int64_t at[MAX_RANK];
} Order;

static Order row_major(const Value *value) {
  Order order = {value->type->shape.count};
  for (size_t i = 0; i < order.count; i++)
    order.at[i] = (int64_t)i;
  return order;
}

static Order renamed(Order order, Ints names) {
  for (size_t i = 0; i < order.count; i++)
    order.at[i] = names.at[order.at[i]];
  return order;
}

static Ints as_ints(const Order *order) { return (Ints){order->at, order->count}; }

/* Has the other dimensions between these two, as they come. */
static Order between(const Value *value, int first, int last) {
  Order order = {1, {first}};
  for (int i = 0; i < type_rank(value->type); i++)
    if (i != first && i != last)
      order.at[order.count++] = i;
  order.at[order.count++] = last;
  return order;
}

/* Whether the dimensions follow each other in this order, apart from those of size 1. */
static bool are_adjacent(const Order *order, Ints dimensions, Ints shape) {
  size_t next = 0;
  bool started = false;
  for (size_t i = 0; i < order->count; i++) {
    while (next < dimensions.count && shape.at[dimensions.at[next]] == 1)
      next++;
    if (next == dimensions.count || shape.at[order->at[i]] == 1)
      continue;
    if (order->at[i] == dimensions.at[next])
      started = true, next++;
    else if (started)
      return false;
  }
  return true;
}

static size_t count_long(Ints dimensions, Ints shape) {
  size_t count = 0;
  for (size_t i = 0; i < dimensions.count; i++)
    count += shape.at[dimensions.at[i]] != 1;
  return count;
}

/* A depthwise kernel takes either layout as it is. */
static bool is_depthwise(const Op *op, const Convolution *c) {
  return c->feature_groups > 1 && operand_type(op, RHS)->shape.at[c->filter_input] == 1;
}

/* What the readers of a tensor ask for. */
typedef struct Wishes {
  Module *m;
  const Value *tensor;
  Order order; /* Of the first that cares. */
  int convolutions, budget;
  bool needs_rows; /* One would be slower with any order but the logical one. */
} Wishes;

static void wish(Wishes *w, Order order) { w->order = w->order.count ? w->order : order; }

/* `names` gives the tensor's dimension for each of the operand's. */
static void ask_convolution(Wishes *w, const Use *use, Ints names) {
  Convolution c = convolution_of(w->m, use->user);
  bool is_input = use_index(use) == LHS;
  if (convolution_sums_images(&c)) {
    if (c.batch_groups == 1)
      wish(w, renamed(is_input ? between(use->value, c.input_feature, c.input_batch)
                               : between(use->value, c.filter_input, c.filter_output),
                      names));
  } else if (is_input && !is_depthwise(use->user, &c)) {
    wish(w, renamed(between(use->value, c.input_batch, c.input_feature), names));
    w->convolutions++;
  }
}

/* A product wants one stride for its rows, and one for what it sums over. */
static void ask_product(Wishes *w, const Use *use, Ints names) {
  Product product = product_of(w->m, use->user);
  int side = use_index(use);
  Order rows = {0}, depth = {0};
  for (size_t i = 0; !product.batch[!side].count && i < product.batch[side].count; i++)
    rows.at[rows.count++] = names.at[product.batch[side].at[i]];
  for (size_t i = 0; i < product.free[side].count; i++)
    rows.at[rows.count++] = names.at[product.free[side].at[i]];
  for (size_t i = 0; i < product.contracting[side].count; i++)
    depth.at[depth.count++] = names.at[product.contracting[side].at[i]];
  Ints shape = w->tensor->type->shape;
  if (count_long(as_ints(&rows), shape) < 2 && count_long(as_ints(&depth), shape) < 2)
    return;
  Order choices[] = {row_major(w->tensor), renamed(row_major(use->value), names)};
  for (size_t i = 0; i < COUNT_OF(choices); i++)
    if (are_adjacent(&choices[i], as_ints(&rows), shape) &&
        are_adjacent(&choices[i], as_ints(&depth), shape))
      wish(w, choices[i]);
}

/* Follows the value into fusions and through views. */
static void ask_readers(Wishes *w, const Value *value, Ints names) {
  for (const Use *use = value->uses; use && w->budget-- > 0; use = use->next) {
    const Op *user = use->user;
    if (user->kind == OP_VALUE_FUSION) {
      ask_readers(w, op_body(user)->arguments.at[use_index(use)], names);
    } else if (user->kind == OP_TRANSPOSE) {
      Order moved = renamed(row_major(value), op_list(w->m, user, "permutation"));
      moved = renamed(moved, names);
      ask_readers(w, user->results, as_ints(&moved));
    } else if (user->kind == OP_SLICE) {
      ask_readers(w, user->results, names);
    } else if (user->kind == OP_CONVOLUTION) {
      ask_convolution(w, use, names);
    } else if (op_is_product(user) && use_is_matrix(use)) {
      ask_product(w, use, names);
    } else {
      w->needs_rows |= op_is_reshape(user) || op_is_barrier(user) || user->kind == OP_RETURN ||
                       use_is_matrix(use);
    }
  }
}

static Wishes find_wishes(Module *m, const Value *tensor) {
  Wishes w = {m, tensor, .budget = BUDGET};
  Order names = row_major(tensor);
  ask_readers(&w, tensor, as_ints(&names));
  return w;
}

static Order order_of_buffer(const Value *buffer) {
  Layout layout;
  if (!buffer->type->layout || !memref_layout(buffer->type, &layout))
    return (Order){0};
  Order order = {buffer->type->shape.count};
  order_by_stride(&layout, type_rank(buffer->type), order.at);
  return order;
}

typedef struct Search {
  int budget;
  bool met_convolution;
} Search;

static Order order_of_making(Module *m, const Value *value, Search *search);

static Order order_of_convolution(Module *m, const Op *op, Search *search) {
  Convolution c = convolution_of(m, op);
  if (convolution_sums_images(&c))
    return (Order){0};
  search->met_convolution = true;
  Order input = order_of_making(m, op_operand(op, LHS), search);
  int last = input.count ? (int)input.at[input.count - 1] : c.axis_count + 1;
  return is_depthwise(op, &c) && last != c.input_feature
             ? (Order){0}
             : between(op->results, c.output_batch, c.output_feature);
}

/* The order in which a kernel has the value's elements at hand. */
static Order order_of_making(Module *m, const Value *value, Search *search) {
  const Op *op = value->op, *owner = value_block(value)->region->op;
  Order order = {0};
  if (--search->budget < 0 || (!op && owner->kind != OP_VALUE_FUSION))
    return order;
  if (!op)
    return order_of_making(m, op_operand(owner, value->index), search);
  if (op->kind == OP_VALUE_FUSION)
    return order_of_making(m, op_operand(op_body(op)->last, value->index), search);
  if (op->kind == OP_TO_TENSOR)
    return order_of_buffer(op_operand(op, 0));
  if (op->kind == OP_CONVOLUTION)
    return order_of_convolution(m, op, search);
  if (op_is_product(op))
    return row_major(value);
  if (op_is_broadcast(op) || op_is_reshape(op) || !op_is_loop_kind(op))
    return order;
  for (int i = 0; !order.count && i < op->operand_count; i++)
    if (type_rank(operand_type(op, i)) == type_rank(value->type))
      order = order_of_making(m, op_operand(op, i), search);
  for (size_t i = 0; op->kind == OP_TRANSPOSE && i < order.count; i++)
    order.at[i] = ints_find(op_list(m, op, "permutation"), order.at[i]);
  return order;
}

/* Row-major if the order changes nothing, or if a stride would be symbolic. */
static const Type *type_in_order(Module *m, const Type *tensor, const Order *order) {
  const Type *plain = type_memref(m, tensor->shape, tensor->element);
  int64_t strides[MAX_RANK], stride = 1, inner = MAX_RANK;
  bool moves = false;
  for (size_t i = order->count; i-- > 0;) {
    int64_t dimension = order->at[i], size = tensor->shape.at[dimension];
    if (stride <= 0)
      return plain;
    strides[dimension] = stride;
    stride = ints_product(INTS(stride, size));
    moves |= size != 1 && dimension > inner;
    inner = size != 1 ? dimension : inner;
  }
  Type type = *plain;
  type.layout = moves && stride ? attr_strided(m, (Ints){strides, order->count}, 0) : NULL;
  return type_get(m, type);
}

/* Reductions and attention can only store rows quickly. */
static bool stores_rows(const Op *op) {
  FusionKind kind = op->kind == OP_VALUE_FUSION ? fusion_kind(op) : op_fusion_kind(op);
  return kind == FUSION_REDUCTION || kind == FUSION_ATTENTION;
}

const Type *temporary_type(Module *m, Value *tensor, bool follows_maker) {
  Order order = {0};
  if (type_rank(tensor->type) > 2 && tensor->op && !stores_rows(tensor->op)) {
    Wishes w = find_wishes(m, tensor);
    order = w.order.count || w.needs_rows || !follows_maker
                ? w.order
                : order_of_making(m, tensor, &(Search){BUDGET});
  }
  return type_in_order(m, tensor->type, &order);
}

int contiguous_after_convolution(Module *m, const Value *tensor) {
  Search search = {BUDGET};
  Order order = order_of_making(m, tensor, &search);
  return search.met_convolution && order.count ? (int)order.at[order.count - 1] : -1;
}

bool pays_to_repack(Module *m, const Op *load) {
  Wishes w = find_wishes(m, load->results);
  Layout layout;
  if (w.convolutions < 2 || !memref_layout(operand_type(load, 0), &layout))
    return false;
  const Type *type = load->results->type;
  int64_t last = w.order.at[w.order.count - 1];
  return layout.strides[last] != 1 && type->shape.at[last] > 0 &&
         type->shape.at[last] * element_bytes(type->element) % 16 == 0 &&
         type_in_order(m, type, &w.order)->layout;
}

bool has_convolution(const Op *function) {
  FOR_EACH_NESTED_OP (op, function)
    if (op->kind == OP_CONVOLUTION)
      return true;
  return false;
}
