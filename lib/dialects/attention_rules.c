/* Which options of lmhlo_gpu.attention go together, and the types and shapes of its tensors. */
#include "dialects/attention.h"
#include "hooks.h"

#include <ctype.h>

typedef struct Rules {
  ShapeCheck *check;
  Module *m;
  const Op *op;
  Attention a;
} Rules;

#define broken(r, ...) op_error((r)->m, (r)->op, __VA_ARGS__)

static bool has(const Rules *r, AttentionTensor tensor) { return r->a.tensors[tensor]; }
static bool is_set(const Rules *r, const char *name) { return op_attr(r->op, name); }
static bool is_on(const Rules *r, const char *name) { return op_integer(r->op, name, 0); }
static bool is_paged(const Rules *r) { return has(r, PAGE_TABLE_K) || has(r, PAGE_TABLE_V); }
static const Type *type_of(const Rules *r, AttentionTensor tensor) {
  return port_type(r->op, r->a.ports[tensor]);
}
static bool is_fp8(const Type *element) { return type_float_bits(element) == 8; }

/* Options */

static bool both_or_neither(const Rules *r, AttentionTensor a, AttentionTensor b) {
  return has(r, a) == has(r, b) ||
         broken(r, "takes %s and %s together, found only %s", attention_tensor_name(a),
                attention_tensor_name(b), attention_tensor_name(has(r, a) ? a : b));
}

static bool check_lengths(const Rules *r) {
  if (!both_or_neither(r, SEQ_LEN_Q, SEQ_LEN_KV))
    return false;
  if (!has(r, SEQ_LEN_Q) && (is_on(r, "padding_mask") || is_paged(r)))
    return broken(r, "requires seq_len_q and seq_len_kv for %s",
                  is_paged(r) ? "paging" : "'padding_mask'");
  if (is_set(r, "max_seq_len_kv") && !is_paged(r))
    return broken(r, "takes 'max_seq_len_kv' only with paging, by page_table_k or page_table_v");
  return op_integer(r->op, "max_seq_len_kv", 0) >= 0 ||
         broken(r, "expects 'max_seq_len_kv' not to be negative");
}

static bool check_band(const Rules *r) {
  int64_t left = op_integer(r->op, "left_bound", UNBOUNDED);
  int64_t right = op_integer(r->op, "right_bound", 0);
  if (left == 0 || left < UNBOUNDED)
    return broken(r,
                  "expects 'left_bound', which counts the diagonal, to be at least 1, or -1 for no "
                  "limit, found %" PRId64,
                  left);
  if (right < UNBOUNDED)
    return broken(r, "expects 'right_bound' to be at least 0, or -1 for no limit, found %" PRId64,
                  right);
  bool from_top = is_on(r, "causal_mask"), from_bottom = is_on(r, "causal_mask_bottom_right");
  if (from_top && from_bottom)
    return broken(r, "takes 'causal_mask' or 'causal_mask_bottom_right', not both");
  if (!from_top && !from_bottom)
    return true;
  const char *flag = from_top ? "causal_mask" : "causal_mask_bottom_right";
  const Attr *alignment = op_attr(r->op, "diagonal_alignment");
  if (right)
    return broken(r, "has '%s', which contradicts a 'right_bound' of %" PRId64, flag, right);
  return !alignment || string_is(attr_enum_name(alignment), "TOP_LEFT") == from_top ||
         broken(r, "has '%s', which contradicts a 'diagonal_alignment' of %s", flag,
                attr_enum_name(alignment));
}

static bool check_dropout(const Rules *r) {
  double p = r->a.dropout_probability;
  bool stated = is_set(r, "dropout_probability"), seeded = has(r, SEED) && has(r, OFFSET);
  if (has(r, DROPOUT_MASK) && (stated || has(r, SEED) || has(r, OFFSET)))
    return broken(r, "takes one kind of dropout, not both: dropout_mask, or "
                     "'dropout_probability' with seed and offset");
  if (!(p >= 0 && p < 1))
    return broken(r, "expects 'dropout_probability' to be at least 0 and below 1, found %g", p);
  if (p > 0 && !seeded)
    return broken(r, "requires seed and offset for a 'dropout_probability' above 0");
  if (has(r, RNG_DUMP) && !(stated && seeded))
    return broken(r, "writes rng_dump only for Philox dropout: 'dropout_probability' with seed "
                     "and offset");
  return both_or_neither(r, DROPOUT_MASK, DROPOUT_SCALE);
}

static bool check_options(const Rules *r) {
  if (has(r, SCALE) && is_set(r, "attn_scale_value"))
    return broken(r, "is given its scale twice, as the tensor scale and as 'attn_scale_value'");
  if (is_on(r, "generate_stats") && !has(r, STATS))
    return broken(r, "requires stats for 'generate_stats'");
  return check_lengths(r) && check_band(r) && check_dropout(r);
}

/* Element types */

static const char *allowed_elements(Rules *r, AttentionTensor tensor) {
  const Type *query = type_of(r, QUERY)->element;
  switch (tensor) {
  case QUERY: return is_fp8(query) ? NULL : "f16, bf16, f32 or an fp8 type";
  case KEY:
  case VALUE: return type_text(r->m, query);
  case OUTPUT:
    /* The value form may leave its result unrounded, for the ops that it is fused with. */
    if (!op_on_buffers(r->op) && type_of(r, OUTPUT)->element == type_float(r->m, FORMAT_F32))
      return NULL;
    return format(&r->m->arena, "%s%s", type_text(r->m, query),
                  is_fp8(query) ? ", f16 or bf16" : "");
  case ATTN_MASK:
  case DROPOUT_MASK: return type_of(r, tensor)->element->format ? NULL : "floats";
  case SEQ_LEN_Q:
  case SEQ_LEN_KV:
  case PAGE_TABLE_K:
  case PAGE_TABLE_V: return "i32";
  case SEED:
  case OFFSET: return "i64 or i32";
  case BLOCK_MASK: return "i8 or ui8";
  default: return "f32";
  }
}

/* `names` is a list in words, as in "f16, bf16 or f32". */
static bool is_among(Module *m, const Type *element, const char *names) {
  return is_listed(type_text(m, element), names) ||
         is_listed(format(&m->arena, "%s,", type_text(m, element)), names);
}

static bool check_core_mode(const Rules *r) {
  const Type *query = type_of(r, QUERY)->element;
  const Attr *mode = op_attr(r->op, "mma_core_mode");
  const char *implied = query->format->bits == 16           ? "HALF"
                        : !is_fp8(query)                    ? ""
                        : query->format->mantissa_bits == 3 ? "FP8_E4M3"
                                                            : "FP8_E5M2";
  return !mode || string_is(attr_enum_name(mode), implied) ||
         broken(r, "has an 'mma_core_mode' of %s, which contradicts a q of %s",
                attr_enum_name(mode), type_text(r->m, query));
}

static bool check_elements(Rules *r) {
  if (has(r, ATTN_MASK) && type_is_bool(type_of(r, ATTN_MASK)->element))
    return broken(r, "takes no boolean attn_mask, since it is a bias that is added; give 0 and "
                     "-inf, or capture the booleans and select in the region");
  for (AttentionTensor tensor = 0; tensor < ATTENTION_TENSORS; tensor++) {
    if (!has(r, tensor))
      continue;
    const Type *element = type_of(r, tensor)->element, *query = type_of(r, QUERY)->element;
    const char *allowed = allowed_elements(r, tensor), *name = attention_tensor_name(tensor);
    if (allowed && !is_among(r->m, element, allowed))
      return broken(r, "expects %s to hold %s%s, found %s", name, allowed,
                    tensor > QUERY && tensor <= OUTPUT ? ", given the type of q" : "",
                    type_text(r->m, element));
    if (tensor >= DESCALE_Q && tensor <= SCALE_O && !is_fp8(query))
      return broken(r, "takes the fp8 factor %s only with an fp8 q, found %s", name,
                    type_text(r->m, query));
  }
  const Attr *compute = op_attr(r->op, "compute_type");
  if (compute && !is_fp8(compute->type) && !is_among(r->m, compute->type, "f16 bf16 f32"))
    return broken(r, "expects 'compute_type' to be f16, bf16, f32 or an fp8 type, found %s",
                  type_text(r->m, compute->type));
  return check_core_mode(r);
}

/* Shapes */

static const Formula *size_of(const Rules *r, AttentionTensor tensor, int dimension) {
  return formula_extent(r->m, (Extent){r->a.tensors[tensor], dimension});
}

static const Formula *number(const Rules *r, int64_t value) {
  return formula_constant(r->m, value);
}

static const Formula *blocks_of(const Rules *r, const Formula *size, int64_t block) {
  return formula_apply(r->m, OP_CEILDIVSI, size, number(r, block));
}

static bool dimension_is(const Rules *r, int port, int dimension, Predicate predicate,
                         const Formula *wanted, const char *what) {
  return require_sizes(r->check, r->op,
                       formula_extent(r->m, (Extent){op_port(r->op, port), dimension}), predicate,
                       wanted,
                       format(&r->m->arena, "dimension %d of %s to be %s", dimension,
                              port_name(r->m, r->op, port), what));
}

/* A letter for each dimension: those of q, `v` for the width of v, `k` for the keys, `1`, or `.`
 * for one that is checked elsewhere. A capital may also be a static 1, which broadcasts. */
static bool check_shape(const Rules *r, int port, const char *pattern) {
  if (!has_rank(r->check, r->op, port, strlen(pattern)))
    return false;
  bool ok = true;
  for (int i = 0; ok && pattern[i]; i++) {
    if (isupper((unsigned char)pattern[i]) && port_type(r->op, port)->shape.at[i] == 1)
      continue;
    int letter = tolower((unsigned char)pattern[i]);
    static const char of_query[] = "bhqd";
    if (strchr(of_query, letter))
      ok = same_size(r->check, r->op, port, i, r->a.ports[QUERY],
                     strchr(of_query, letter) - of_query);
    else if (letter == 'v')
      ok = same_size(r->check, r->op, port, i, r->a.ports[VALUE], WIDTH);
    else if (letter == 'k')
      ok = dimension_is(r, port, i, EQUAL, attention_keys(r->m, &r->a),
                        is_set(r, "max_seq_len_kv") ? "'max_seq_len_kv'" : "the number of keys");
    else if (letter == '1')
      ok = dimension_is(r, port, i, EQUAL, number(r, 1), "1");
  }
  return ok;
}

static bool check_broadcast(const Rules *r, int port, int least_rank) {
  int rank = type_rank(port_type(r->op, port));
  if (rank < least_rank || rank > ATTENTION_RANK)
    return broken(r, "expects %s to have %d to 4 dimensions, found %s",
                  port_name(r->m, r->op, port), least_rank,
                  type_text(r->m, port_type(r->op, port)));
  return check_shape(r, port, &"BHQK"[ATTENTION_RANK - rank]);
}

static bool check_static(const Rules *r, AttentionTensor tensor, int dimension, const char *what) {
  return type_of(r, tensor)->shape.at[dimension] > 0 ||
         broken(r, "expects the %s of %s to be static and above 0, found %s", what,
                attention_tensor_name(tensor), type_text(r->m, type_of(r, tensor)));
}

/* What the number of keys is worked out from. */
static bool check_frame(const Rules *r) {
  static const AttentionTensor ranked[] = {QUERY,        KEY,          VALUE,   OUTPUT,
                                           PAGE_TABLE_K, PAGE_TABLE_V, RNG_DUMP};
  for (size_t i = 0; i < COUNT_OF(ranked); i++)
    if (has(r, ranked[i]) && !has_rank(r->check, r->op, r->a.ports[ranked[i]], ATTENTION_RANK))
      return false;
  for (AttentionTensor tensor = QUERY; tensor <= VALUE; tensor++)
    if (!check_static(r, tensor, WIDTH, "head width") ||
        (tensor != QUERY && has(r, attention_page_table(tensor)) &&
         !check_static(r, tensor, ROW, "page size")))
      return false;
  bool from_output =
      r->a.stated_keys == DYNAMIC && has(r, RNG_DUMP) && r->a.keys.value == r->a.tensors[RNG_DUMP];
  return !from_output || extent_size(r->a.keys) != DYNAMIC ||
         broken(r, "requires 'max_seq_len_kv', since only the symbolic width of rng_dump gives the "
                   "number of keys");
}

static bool check_heads(const Rules *r, AttentionTensor side) {
  const Formula *heads = size_of(r, side, HEAD), *of_query = size_of(r, QUERY, HEAD);
  const char *name = attention_tensor_name(side);
  /* An empty batch may stand in the place of the heads, and then no side has any. */
  const Formula *least = formula_apply(r->m, OP_MINSI, of_query, number(r, 1));
  if (heads->constant < 1 &&
      !dimension_is(r, r->a.ports[side], HEAD, AT_LEAST, least, "at least 1"))
    return false;
  const Formula *rest =
      formula_apply(r->m, OP_REMSI, of_query, formula_apply(r->m, OP_MAXSI, heads, number(r, 1)));
  if (rest->constant > 0)
    return broken(
        r, "expects the heads of q to be divisible by those of %s, found %" PRId64 " and %" PRId64,
        name, of_query->constant, heads->constant);
  return require_sizes(
      r->check, r->op, rest, EQUAL, number(r, 0),
      format(&r->m->arena, "the heads of q to be divisible by those of %s, with a remainder of 0",
             name));
}

/* A table may have pages to spare, unless the number of keys is stated. */
static bool check_pages(const Rules *r, AttentionTensor side) {
  int table = r->a.ports[attention_page_table(side)];
  const Formula *pages = blocks_of(r, attention_keys(r->m, &r->a), type_of(r, side)->shape.at[ROW]);
  if (!check_shape(r, table, "b1.1"))
    return false;
  if (r->a.stated_keys != DYNAMIC)
    return dimension_is(r, table, ROW, EQUAL, pages, "the pages that 'max_seq_len_kv' needs");
  return !r->a.keys.value ||
         dimension_is(r, table, ROW, AT_LEAST, pages, "at least the pages that the keys need");
}

static bool check_side(const Rules *r, AttentionTensor side) {
  bool paged = has(r, attention_page_table(side));
  const char *pattern = side == KEY ? (paged ? "...d" : "b.kd") : (paged ? "...." : "b.k.");
  return check_shape(r, r->a.ports[side], pattern) && check_heads(r, side) &&
         (!paged || check_pages(r, side));
}

static bool check_block_mask(const Rules *r) {
  int port = r->a.ports[BLOCK_MASK];
  return check_shape(r, port, "bh..") &&
         dimension_is(r, port, ROW, EQUAL, blocks_of(r, size_of(r, QUERY, ROW), MASK_BLOCK),
                      "the queries over 128, rounded up") &&
         dimension_is(r, port, WIDTH, EQUAL,
                      blocks_of(r, attention_keys(r->m, &r->a), (int64_t)8 * MASK_BLOCK),
                      "the keys over 1024, rounded up");
}

static bool check_tensor(const Rules *r, AttentionTensor tensor) {
  int port = r->a.ports[tensor];
  switch (tensor) {
  case QUERY:
  case PAGE_TABLE_K:
  case PAGE_TABLE_V: return true;
  case KEY:
  case VALUE: return check_side(r, tensor);
  case OUTPUT: return check_shape(r, port, "bhqv");
  case ATTN_MASK: return check_broadcast(r, port, 1);
  case SEQ_LEN_Q:
  case SEQ_LEN_KV: return check_shape(r, port, "b111");
  case DROPOUT_MASK: return check_shape(r, port, "BHqk");
  case BLOCK_MASK: return check_block_mask(r);
  case SINK_TOKEN: return check_shape(r, port, "1h11");
  case STATS:
  case ROW_MAX:
  case SUM_EXP: return check_shape(r, port, "bhq1");
  case RNG_DUMP: return check_shape(r, port, "bhqk");
  default:
    return ints_product(type_of(r, tensor)->shape) == 1 ||
           broken(r, "expects %s to be a scalar, of one element, found %s",
                  attention_tensor_name(tensor), type_text(r->m, type_of(r, tensor)));
  }
}

/* The region */

static bool is_scalar(const Type *type) {
  return type->kind == TYPE_TENSOR && !type->unranked && !type_rank(type);
}

static bool check_rewrite_signature(const Rules *r) {
  const Block *body = r->a.rewrite;
  const Type *score = type_tensor(r->m, (Ints){0}, type_float(r->m, FORMAT_F32));
  bool ok = body->arguments.count == FIRST_CAPTURE_ARGUMENT + (size_t)r->a.captures.count &&
            body->arguments.at[SCORE_ARGUMENT]->type == score;
  for (int i = FIRST_POSITION_ARGUMENT; ok && (size_t)i < body->arguments.count; i++) {
    const Type *type = body->arguments.at[i]->type;
    int capture = i - FIRST_CAPTURE_ARGUMENT;
    ok = is_scalar(type) &&
         (capture < 0 ? type_is_integral(type->element) && !type_is_bool(type->element)
                      : type->element == port_type(r->op, r->a.captures.first + capture)->element);
  }
  if (!ok)
    return broken(r, "expects its region to take a tensor<f32> score, integer scalars b, h, i and "
                     "j, and a scalar of each capture's type");
  return (body->last->kind == OP_YIELD && body->last->operand_count == 1 &&
          operand_type(body->last, 0) == score) ||
         broken(r, "expects its region to end in an 'mhlo.return' of one tensor<f32>");
}

static bool check_rewrite(const Rules *r) {
  if (!r->a.rewrite)
    return !r->a.captures.count || broken(r, "takes captures only with a region that uses them");
  for (int i = 0; i < r->a.captures.count; i++) {
    const Type *type = port_type(r->op, r->a.captures.first + i);
    if (!type->element->format && !type_is_integral(type->element))
      return broken(r, "expects captures of real numbers or booleans, found %s",
                    type_text(r->m, type));
    if (!check_broadcast(r, r->a.captures.first + i, 0))
      return false;
  }
  if (!check_rewrite_signature(r))
    return false;
  FOR_EACH_OP (nested, r->a.rewrite) {
    bool ok = op_has(nested, ELEMENTWISE) || nested->kind == OP_CONSTANT || !nested->next;
    for (int i = 0; ok && i < op_port_count(nested); i++)
      ok = is_scalar(port_type(nested, i));
    if (!ok)
      return op_error(r->m, nested,
                      "is in the region of an attention, which takes only elementwise ops and "
                      "constants on rank-0 tensors");
  }
  return true;
}

/* Libraries name these options in many ways, and one that is dropped changes the result. */
static bool check_names(Module *m, const Op *op) {
  for (size_t i = 0; i < attr_count(op->attrs); i++) {
    Suggestion suggestion = {attr_entry(op->attrs, i).name};
    if (strchr(suggestion.typed, '.') || op_attr_spec(op_info(op), suggestion.typed))
      continue;
    for (const AttrSpec *spec = op_info(op)->attrs; spec->name; spec++)
      suggestion_offer(&suggestion, spec->name);
    for (const AttrSpec *spec = op_info(op)->attrs; spec->name && !suggestion.best; spec++)
      suggestion.best = strstr(spec->name, suggestion.typed) ? spec->name : NULL;
    return op_error(m, op, "has no attribute '%s'%s", suggestion.typed,
                    suggestion_text(&m->arena, &suggestion));
  }
  return true;
}

bool attention_check_shapes(ShapeCheck *check, const Op *op) {
  Rules r = {check, check->m, op, attention_of(op)};
  if (!check_names(check->m, op) || !check_options(&r) || !check_elements(&r) || !check_frame(&r))
    return false;
  for (AttentionTensor tensor = 0; tensor < ATTENTION_TENSORS; tensor++)
    if (has(&r, tensor) && !check_tensor(&r, tensor))
      return false;
  return check_rewrite(&r);
}
