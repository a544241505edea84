/* Follows the small tensors of each attention and ragged gemm, and each matrix that is factored or
 * solved with, back to the arguments that they come from. docs/lowered-modules.md describes the
 * attribute. */
#include "dialects/hints.h"
#include "dialects/attention.h"
#include "dialects/fusion.h"
#include "dialects/product.h"
#include "dialects/sizes.h"
#include "ir/buffer.h"

#include <math.h>

typedef LIST(int64_t) Terms;

typedef struct Tracer {
  Module *m;
  Op *function;
  Arena arena;
  Sizes *sizes;
  OpList stores; /* Those before the op. */
  const Attr *hint;
  bool through_means; /* The hint still holds of (a + b) / c. */
  Map seen;
} Tracer;

static void attach(Tracer *t, int argument, int64_t begin, int64_t end) {
  Module *m = t->m;
  const Attr *hint =
      dictionary_with(m, t->hint, "bytes", attr_dense_array(m, 64, INTS(begin, end)));
  const Attr *old = argument_attr(t->function, (size_t)argument, "hip.random");
  size_t count = old && old->kind == ATTR_ARRAY ? old->count : 0;
  const Attr **hints = NEW(&t->arena, const Attr *, count + 1);
  for (size_t i = 0; i < count; i++)
    if ((hints[i] = attr_item(old, i)) == hint)
      return;
  hints[count] = hint;
  const Attr *all = op_attr(t->function, "arg_attrs");
  size_t arguments = op_body(t->function)->arguments.count;
  const Attr **each = NEW(&t->arena, const Attr *, arguments);
  for (size_t i = 0; i < arguments; i++)
    each[i] = all ? attr_item(all, i) : attr_entries(m, NULL, 0);
  each[argument] =
      dictionary_with(m, each[argument], "hip.random", attr_array(m, hints, count + 1));
  op_set_attr(m, t->function, "arg_attrs", attr_array(m, each, arguments));
}

/* How many of the op's first operands only pass their elements on. */
static int sources_of(const Op *op) {
  switch (op->kind) {
  case OP_BITCAST:
  case OP_BROADCAST:
  case OP_BROADCAST_IN_DIM:
  case OP_CONVERT:
  case OP_COPY:
  case OP_DYNAMIC_BROADCAST:
  case OP_DYNAMIC_RESHAPE:
  case OP_MATERIALIZE:
  case OP_RESHAPE:
  case OP_SLICE:
  case OP_TO_TENSOR:
  case OP_TRANSPOSE: return 1;
  case OP_CONCATENATE: return op_port_count(op) - 1;
  default: return 0;
  }
}

static int terms_of_mean(const Op *op) { return op->kind == OP_ADD ? 2 : op->kind == OP_DIVIDE; }

static void follow(Tracer *t, ValueList *pending, const Op *op) {
  for (int i = 0; i < sources_of(op) + (t->through_means ? terms_of_mean(op) : 0); i++)
    PUSH(&t->arena, *pending, op_operand(op, i));
}

static void visit(Tracer *t, ValueList *pending, Value *value) {
  Footprint footprint = buffer_footprint(value);
  Value *root = footprint.root;
  const Op *owner = root->op ? root->op : value_block(root)->region->op;
  if (owner == t->function && !argument_is_temporary(owner, (size_t)root->index))
    attach(t, root->index, footprint.begin, footprint.end);
  if (value->type->kind == TYPE_MEMREF) {
    for (size_t i = 0; i < t->stores.count; i++)
      if (footprints_overlap(footprint, buffer_footprint(op_output(t->stores.at[i]))))
        follow(t, pending, t->stores.at[i]);
  } else if (owner->kind == OP_VALUE_FUSION) {
    PUSH(&t->arena, *pending, op_operand(value->op ? op_body(owner)->last : owner, value->index));
  } else {
    follow(t, pending, owner);
  }
}

static void trace(Tracer *t, Value *value, const Attr *hint) {
  t->hint = hint;
  t->seen = (Map){0};
  ValueList pending = {0};
  PUSH(&t->arena, pending, value);
  while (pending.count) {
    value = pending.at[--pending.count];
    void **seen = map_slot_of(&t->arena, &t->seen, value);
    if (!*seen)
      visit(t, &pending, *seen = value);
  }
}

/* A size that comes from no argument is taken to be 1. */
static void add_terms(Tracer *t, Terms *terms, const Formula *formula, int64_t factor) {
  if (formula->kind == OP_MULI) {
    add_terms(t, terms, formula->lhs, formula->rhs->constant);
    return;
  }
  if (formula->kind == OP_MINSI) {
    add_terms(t, terms, formula->lhs, factor);
    add_terms(t, terms, formula->rhs, factor);
    return;
  }
  const Size *size = formula->constant == DYNAMIC ? sizes_find(t->sizes, formula->extent)
                                                  : &(Size){formula->constant};
  bool of_argument = size->constant == DYNAMIC && !size->value->op;
  PUSH(&t->arena, *terms,
       size->constant == DYNAMIC ? factor : saturating_multiply(factor, size->constant));
  PUSH(&t->arena, *terms, of_argument ? size->value->index : -1);
  PUSH(&t->arena, *terms, of_argument ? size->dimension : -1);
}

static const Attr *limited(Tracer *t, const char *kind, const Formula *limit) {
  Terms terms = {0};
  add_terms(t, &terms, limit, 1);
  return DICTIONARY(t->m, {"kind", attr_string(t->m, kind)},
                    {"limit", attr_dense_array(t->m, 64, (Ints){terms.at, terms.count})});
}

static const Attr *factor_around(Module *m, double typical) {
  return DICTIONARY(m, {"kind", attr_string(m, "factor")},
                    {"around", attr_float(m, type_float(m, FORMAT_F64), typical)});
}

static const Attr *hint_for(Tracer *t, const Op *op, const Attention *a, AttentionTensor tensor) {
  Module *m = t->m;
  const Type *query = operand_type(op, QUERY);
  /* It leaves room for dropout's weights. */
  double scale_s = float_largest(query->element->format) / 16;
  switch (tensor) {
  case SEQ_LEN_Q: return limited(t, "length", formula_extent(m, (Extent){a->tensors[QUERY], ROW}));
  case SEQ_LEN_KV: return limited(t, "length", attention_keys(m, a));
  case PAGE_TABLE_K:
  case PAGE_TABLE_V:
    return limited(
        t, "index",
        formula_extent(m, (Extent){a->tensors[tensor == PAGE_TABLE_K ? KEY : VALUE], BATCH}));
  case SEED:
  case OFFSET:
  case BLOCK_MASK: return DICTIONARY(m, {"kind", attr_string(m, "bits")});
  case DROPOUT_MASK: return DICTIONARY(m, {"kind", attr_string(m, "flag")});
  case SCALE: return factor_around(m, 1 / sqrt((double)query->shape.at[WIDTH]));
  case SCALE_S: return factor_around(m, a->tensors[DESCALE_S] ? scale_s : 1);
  case DESCALE_S: return factor_around(m, a->tensors[SCALE_S] ? 1 / scale_s : 1);
  case DROPOUT_SCALE:
  case DESCALE_Q:
  case DESCALE_K:
  case DESCALE_V:
  case SCALE_O: return factor_around(m, 1);
  default: return NULL;
  }
}

static bool find_sizes(Tracer *t) {
  return t->sizes || (t->sizes = sizes_create(t->m, t->function));
}

static bool hint_ragged_gemm(Tracer *t, const Op *op) {
  if (!find_sizes(t))
    return false;
  const Formula *rows = formula_extent(t->m, (Extent){op_operand(op, LHS), 0});
  trace(t, op_operand(op, GROUP_SIZES), limited(t, "parts", rows));
  return true;
}

static bool hint_attention(Tracer *t, const Op *op) {
  Attention a = attention_of(op);
  if (a.tensors[SEQ_LEN_Q] && !find_sizes(t))
    return false;
  for (AttentionTensor tensor = 0; tensor < ATTENTION_TENSORS; tensor++) {
    const Attr *hint = a.tensors[tensor] ? hint_for(t, op, &a, tensor) : NULL;
    if (hint)
      trace(t, a.tensors[tensor], hint);
  }
  return true;
}

/* Programs often make a matrix symmetric first, as its mean with its transpose. */
static void hint_matrix(Tracer *t, const Op *op) {
  t->through_means = true;
  trace(t, op_operand(op, 0), DICTIONARY(t->m, {"kind", attr_string(t->m, "definite")}));
  t->through_means = false;
}

bool hint_random_inputs(Module *m, Op *function) {
  Tracer t = {m, function, arena_like(&m->arena)};
  bool ok = true;
  FOR_EACH_NESTED_OP (op, function)
    if (op->kind == OP_ATTENTION)
      ok = ok && hint_attention(&t, op);
    else if (op->kind == OP_RAGGED_GEMM)
      ok = ok && hint_ragged_gemm(&t, op);
    else if (op_fusion_kind(op) == FUSION_TRIANGULAR || op->kind == OP_PLAIN_CHOLESKY)
      hint_matrix(&t, op);
    else if (!op->result_count && sources_of(op))
      PUSH(&t.arena, t.stores, op);
  if (t.sizes)
    sizes_destroy(t.sizes);
  arena_destroy(&t.arena);
  return ok;
}
