#include "fusion_cost.h"
#include "dialects/attention.h"

/* Roughly what a GPU executes in the time that a byte takes to move, and so what a kernel that is
 * bound by memory has to spare for each element. */
enum { INSTRUCTIONS_PER_BYTE = 10, SPARE_INSTRUCTIONS = 16 };
/* An epilogue runs on few waves, and keeps the matrix instructions waiting. */
enum { SPARE_IN_EPILOGUE = 4 };
/* Longer chains are computed once, which also bounds the growth of the code. */
enum { MAX_DUPLICATED_OPS = 8 };

static double instructions(const Op *op) {
  double cost;
  switch (op->kind) {
  case OP_EXPONENTIAL:
  case OP_RSQRT:
  case OP_DIVIDE:
  case OP_SQRT: cost = 8; break;
  case OP_EXPM1:
  case OP_LOG:
  case OP_LOG1P:
  case OP_LOGISTIC:
  case OP_TANH: cost = 20; break;
  case OP_ATAN2:
  case OP_CBRT:
  case OP_COSINE:
  case OP_POWER:
  case OP_REMAINDER:
  case OP_SINE:
  case OP_TAN: cost = 40; break;
  default: cost = op_is_view(op) ? 0 : 1;
  }
  return element_bytes(op->results->type->element) > 4 ? 4 * cost : cost;
}

bool can_duplicate(const Op *op) {
  if (!op_is_loop_kind(op))
    return false;
  const Type *element = op->results->type->element;
  switch (op->kind) {
  case OP_BITCAST_CONVERT:
  case OP_CEIL:
  case OP_CLAMP:
  case OP_CONVERT:
  case OP_COPY:
  case OP_FLOOR:
  case OP_MAXIMUM:
  case OP_MINIMUM:
  case OP_NEGATE:
  case OP_SELECT: return true;
  case OP_ABS: return operand_type(op, 0)->element == element;
  case OP_ADD:
  case OP_SUBTRACT: return type_is_integral(element) || element_bytes(element) >= 4;
  default: return type_is_integral(element) || !op_has(op, ELEMENTWISE);
  }
}

static void estimate_source(Graph *g, Node *node) {
  const Op *op = node->op;
  node->source_ops = !op_is_view(op);
  node->source_bytes = 0;
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    if (value_is_leaf(value) || (i && value == op_operand(op, i - 1)))
      continue;
    const Node *source = value->op ? node_of(g, value->op) : NULL;
    bool recomputed = source && can_duplicate(source->op) &&
                      source->source_bytes <= estimated_bytes(value) &&
                      node->source_ops + source->source_ops <= MAX_DUPLICATED_OPS;
    node->source_bytes += recomputed ? source->source_bytes : estimated_bytes(value);
    node->source_ops += recomputed ? source->source_ops : 0;
    node->follows_reduce |= source && source->follows_reduce &&
                            estimated_elements(value) == estimated_elements(op->results);
  }
  if (op_is_view(op))
    node->source_bytes = MIN(node->source_bytes, estimated_bytes(op->results));
}

void estimate_sources(Graph *g) {
  for (size_t i = 1; i < g->original_count; i++) {
    Node *node = g->nodes.at[i];
    node->follows_reduce = node->op->kind == OP_REDUCE;
    if (op_is_loop_kind(node->op))
      estimate_source(g, node);
  }
}

/* Sharing reads the sources once, writes the result, and reads it in each of the other kernels. */
bool pays_to_duplicate(const Node *node, size_t kernels) {
  double others = (double)kernels - 1, bytes = estimated_bytes(node->op->results);
  return can_duplicate(node->op) && others * node->source_bytes < (others + 1) * bytes;
}

static uint64_t mix(uint64_t hash, uintptr_t word) {
  hash = (hash ^ word ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
  return (hash ^ hash >> 32) | 2;
}

/* From a reading of the user's result to that of its operand. A reshape keeps the linear index. */
static Reading reading_through(const Use *use, Reading reading) {
  const Op *user = use->user;
  double elements = estimated_elements(use->value), made = estimated_elements(user->results);
  if (user->kind == OP_CONCATENATE || user->kind == OP_PAD)
    return (Reading){mix(reading.map, (uintptr_t)use),
                     reading.evaluations * elements / MAX(made, 1), reading.per_score};
  if (elements == 1 && made != 1)
    reading.map = 1;
  else if (op_gathers(user))
    reading.map = mix(reading.map, (uintptr_t)use);
  else if ((op_is_view(user) && !op_is_reshape(user)) || user->kind == OP_REVERSE)
    reading.map = mix(mix(mix(reading.map, (uintptr_t)user->attrs), (uintptr_t)use->value->type),
                      (uintptr_t)user->results->type);
  return reading;
}

static bool add_reading(Readings *readings, Reading reading) {
  for (Reading *known = readings->at; known < readings->at + readings->count; known++)
    if (known->map == reading.map) {
      known->evaluations = MAX(known->evaluations, reading.evaluations);
      known->per_score |= reading.per_score;
      return true;
    }
  if (readings->count == MAX_READINGS)
    return false;
  readings->at[readings->count++] = reading;
  return true;
}

/* An attention reads a mask for each score, however many heads share it. */
static Reading reading_by_attention(const Use *use, Reading once) {
  Attention a = attention_of(use->user);
  int port = use_index(use);
  if (port != a.ports[ATTN_MASK] && port != a.ports[DROPOUT_MASK] && port < a.captures.first)
    return once;
  double scores = estimated_size(a.keys.value ? extent_size(a.keys) : a.stated_keys);
  for (int i = BATCH; i <= ROW; i++)
    scores *= estimated_size(a.tensors[QUERY]->type->shape.at[i]);
  return (Reading){0, MAX(scores, once.evaluations), true};
}

/* Windows that overlap read an element again. */
static Reading reading_by_indexing(Module *m, const Use *use, Reading once) {
  const Op *op = use->user;
  if (op->kind != OP_REDUCE_WINDOW && op->kind != OP_SELECT_AND_SCATTER)
    return once;
  Pooling pooling = pooling_of(m, op);
  double windows =
      estimated_elements(op->kind == OP_REDUCE_WINDOW ? op->results : op_operand(op, 1));
  if (pooling.scanned < 0 && type_rank(use->value->type))
    once.evaluations = windows * (double)pooling.taps;
  return once;
}

bool find_readings(const Graph *g, const Node *node, const Cluster *cluster, Readings *readings) {
  Reading once = {0, estimated_elements(node->op->results)};
  bool ok = true;
  readings->count = 0;
  FOR_EACH_USE (use, node->op->results) {
    const Node *user = node_of(g, use->user);
    if (user->cluster == cluster && user->op->kind == OP_ATTENTION)
      ok = ok && add_reading(readings, reading_by_attention(use, once));
    else if (user->cluster == cluster && op_is_indexing(user->op))
      ok = ok && add_reading(readings, reading_by_indexing(g->m, use, once));
    else if (user->cluster != cluster || op_fusion_kind(user->op) != FUSION_LOOP)
      ok = ok && add_reading(readings, once);
    else
      for (int i = 0; i < user->readings.count; i++)
        ok = ok && add_reading(readings, reading_through(use, user->readings.at[i]));
  }
  return ok;
}

static double evaluations(const Readings *readings) {
  double total = 0;
  for (int i = 0; i < readings->count; i++)
    total += readings->at[i].evaluations;
  return total;
}

/* What follows a reduce is computed once for each row, if the reduce joins too. The hope costs
 * little where it fails, because few ops stand there. */
double wasted_instructions(const Node *node, const Readings *readings) {
  double repeats = MAX(evaluations(readings) - estimated_elements(node->op->results), 0);
  return instructions(node->op) * repeats / (node->follows_reduce ? 16 : 1);
}

double affordable_waste(const Node *node, const Readings *readings, bool in_epilogue) {
  double bytes = LAUNCH_BYTES + 2 * estimated_bytes(node->op->results);
  /* Attention has nothing to spare, and an op there tends to bring a load of its own. */
  for (int i = 0; i < readings->count; i++)
    if (readings->at[i].per_score)
      return bytes;
  return INSTRUCTIONS_PER_BYTE * bytes + (in_epilogue ? SPARE_IN_EPILOGUE : SPARE_INSTRUCTIONS) *
                                             evaluations(readings) / MAX(readings->count, 1);
}
