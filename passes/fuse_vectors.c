/* Joins the kernels around products of a matrix and a vector, as in a step of decoding. Those are
 * so short that their number counts for more than their work.
 *
 * Before:  %h = mhlo.fusion %x { a norm }
 *          %q = mhlo.dot_general %wq, %h
 *          %k = mhlo.dot_general %wk, %h
 *          %c = mhlo.fusion %k, %cache { a rotation, and a dynamic_update_slice }
 * After:   %q, %c = mhlo.fusion %x, %wq, %wk, %cache { all of those }
 */
#include "clusters.h"
#include "dialects/vector_product.h"
#include "vector_rules.h"

/* Each block computes the vector for itself, from so many bytes at most. */
enum { MOST_REPEATED_BYTES = 4 * MOST_VECTOR_BYTES, MOST_USERS = 8 };

/* The first product with a vector that the op is or holds. */
static const Op *vector_product_in(Module *m, const Op *kernel) {
  if (kernel->kind != OP_VALUE_FUSION)
    return vector_side(m, kernel) < 0 ? NULL : kernel;
  FOR_EACH_OP (op, op_body(kernel))
    if (vector_side(m, op) >= 0)
      return op;
  return NULL;
}

static bool is_kernel(const Op *op) {
  return op->result_count && !op_is_barrier(op) && op->kind != OP_TO_TENSOR && !op_is_leaf(op);
}

/* The outputs that `members` would have together. */
static ValueList find_outputs(Graph *g, OpList members) {
  ValueList outputs = {0};
  int visit = ++g->visit;
  for (size_t i = 0; i < members.count; i++)
    cluster_of(g, members.at[i])->visit = visit;
  for (size_t i = 0; i < members.count; i++)
    for (int j = 0; j < members.at[i]->result_count; j++)
      FOR_EACH_USE (use, &members.at[i]->results[j])
        if (cluster_of(g, use->user)->visit != visit && !values_contain(outputs, use->value))
          PUSH(&g->arena, outputs, use->value);
  return outputs;
}

static void add_in_order(Graph *g, OpList *ops, Op *op) {
  size_t i = ops->count;
  PUSH(&g->arena, *ops, op);
  for (; i && ops->at[i - 1]->number > op->number; i--)
    ops->at[i] = ops->at[i - 1], ops->at[i - 1] = op;
}

/* Adds lone ops to the product's kernel, if it can take them all. Each prefix of them must be fit
 * too, since a cycle may still stop the rest. */
static void join(Graph *g, Node *product, NodeList nodes) {
  OpList members = graph_members(&g->arena, product->cluster, NULL);
  const char *reason = NULL;
  for (size_t i = 0; !reason && i < nodes.count; i++) {
    add_in_order(g, &members, nodes.at[i]->op);
    reason = nodes.at[i]->cluster->size > 1
                 ? "it is in the kernel of another product"
                 : check_vector_kernel(g->m, members, AS_VALUES(find_outputs(g, members)));
  }
  for (size_t i = 0; !reason && i < nodes.count; i++) {
    graph_describe(g, nodes.at[i]);
    reason = graph_check_caps(g, product->cluster, nodes.at[i]->cluster);
    reason = reason ? reason : graph_merge(g, product->cluster, nodes.at[i]->cluster);
    product->cluster->hero = product->op;
  }
  for (size_t i = 0; reason && i < nodes.count; i++)
    graph_refuse(nodes.at[i], product, reason);
}

/* The elements that a kernel computes. An update computes only its slice. */
static double computed_elements(const Op *kernel) {
  const Op *last =
      kernel->kind == OP_VALUE_FUSION ? op_operand(op_body(kernel)->last, 0)->op : kernel;
  return estimated_elements(last && op_updates(last) ? op_operand(last, 1) : kernel->results);
}

/* Takes all the users of a result, or none: to store it as well would read its rows twice. */
static void join_users(Graph *g, Node *product, Value *result) {
  NodeList users = {0};
  double elements = 0;
  int visit = ++g->visit;
  FOR_EACH_USE (use, result) {
    Node *user = node_of(g, use->user);
    if (user->cluster == product->cluster || user->cluster->visit == visit)
      continue;
    if (!is_kernel(user->op) || op_is_view(user->op) || users.count == MOST_USERS)
      return;
    user->cluster->visit = visit;
    elements += computed_elements(user->op);
    PUSH(&g->arena, users, user);
  }
  if (elements <= estimated_elements(result))
    join(g, product, users);
}

/* Takes the reshapes on the way from the vector's kernel, and then that kernel if it reduces. */
static void join_maker(Graph *g, Node *product, Value *vector) {
  Op *maker = vector->op;
  if (!maker || maker->kind != OP_VALUE_FUSION || fusion_kind(maker) != FUSION_REDUCTION)
    return;
  double bytes = 0;
  for (int i = 0; i < maker->operand_count; i++)
    bytes += estimated_bytes(op_operand(maker, i));
  if (bytes > MOST_REPEATED_BYTES)
    return;
  /* Each join changes the inputs, so the search starts again. */
  for (size_t i = 0; i < product->cluster->inputs.count;) {
    Value *input = product->cluster->inputs.at[i], *source = input;
    while (source->op && op_is_reshape(source->op))
      source = op_operand(source->op, 0);
    int size = product->cluster->size;
    if (input->op && source == vector)
      join(g, product, (NodeList){&(Node *){node_of(g, input->op)}, 1});
    i = product->cluster->size > size ? 0 : i + 1;
  }
}

static bool has_vector_product(Module *m, const Block *body) {
  FOR_EACH_OP (op, body)
    if (vector_product_in(m, op))
      return true;
  return false;
}

/* Gives the first product of each kernel. */
static NodeList join_siblings(Graph *g) {
  NodeList firsts = {0};
  Map by_vector = {0};
  for (size_t i = 1; i < g->original_count; i++) {
    Node *node = g->nodes.at[i];
    const Op *product = vector_product_in(g->m, node->op);
    if (!product)
      continue;
    void **slot = map_slot_of(&g->arena, &by_vector, vector_source(g->m, product));
    Node *first = *slot;
    if (first && node->order - first->order <= MAX_DISTANCE)
      join(g, first, (NodeList){&node, 1});
    if (node->cluster->size > 1)
      continue;
    graph_describe(g, node);
    PUSH(&g->arena, firsts, *slot = node);
  }
  return firsts;
}

static bool run(Module *m, Op *function, const Step *step) {
  Graph g;
  if (!function_is_straight(function) || !has_vector_product(m, op_body(function)))
    return true;
  if (!graph_create(&g, m, function, step))
    return false;
  graph_build(&g);
  NodeList firsts = join_siblings(&g);
  for (size_t i = 0; i < firsts.count; i++) {
    Node *first = firsts.at[i];
    OpList products = graph_members(&g.arena, first->cluster, NULL);
    for (size_t j = 0; j < products.count; j++)
      for (int result = 0; result < products.at[j]->result_count; result++)
        join_users(&g, first, &products.at[j]->results[result]);
    join_maker(&g, first, vector_source(m, vector_product_in(m, first->op)));
  }
  graph_finish(&g);
  return true;
}

const Pass fuse_vectors_pass = {
    .name = "fuse-vectors",
    .title = "FuseVectors",
    .help = "Join products with a vector to their siblings, norms and users",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){FUSION_OPTIONS, {0}},
};
