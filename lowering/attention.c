/* Reads an attention out of a fusion, and shares its work out among tiles and launches. */
#include "attention.h"
#include "dialects/forms.h"

#include <math.h>

/* Kernels count rows, keys and tiles in ints, and add bounds to them. */
enum { MOST_COUNTED = 1 << 29, MOST_BOUND = 1 << 30 };
enum { WIDEST_PACK = 64, WAVE_ROWS = 16, FEW_QUERIES = 256 };
enum { MOST_SPLITS = 64, SECTION_BYTES = 16 << 20, MOST_PARTIAL_BYTES = 48 << 20 };
enum { FLOATS_IN_TOTAL = 4, CHIPLETS = 8 };

static const Index *formula_index(Kernel *k, const Formula *formula) {
  if (formula->constant != DYNAMIC)
    return index_constant(k->algebra, formula->constant);
  if (!formula->lhs)
    return kernel_size(k, formula->extent);
  return kernel_index(k,
                      host_apply(k, formula->kind, host_size(k, formula_index(k, formula->lhs)),
                                 host_size(k, formula_index(k, formula->rhs))),
                      MOST_COUNTED);
}

/* How many consecutive heads have the same keys and the same values. */
static int group_of(const Attention *a) {
  int64_t heads = a->tensors[QUERY]->type->shape.at[HEAD], group = 0;
  for (AttentionTensor side = KEY; side <= VALUE; side++) {
    int64_t own = a->tensors[side]->type->shape.at[HEAD];
    if (heads <= 0 || own <= 0 || heads > MOST_COUNTED)
      return 1;
    group = greatest_common_divisor(group, heads / own);
  }
  return (int)group;
}

static bool varies_with_queries(const Value *operand) {
  int rank = type_rank(operand->type);
  return rank >= 2 && operand->type->shape.at[rank - 2] != 1;
}

/* Few queries fill a tile only together with those of other heads, which then also share each read
 * of the keys. With many there is no gain, and a bias or a block mask is harder to read. */
static int choose_pack(const Flash *f) {
  int64_t queries = f->a.tensors[QUERY]->type->shape.at[ROW];
  if (f->a.tensors[BLOCK_MASK] || queries >= FEW_QUERIES)
    return 1;
  int pack = 1;
  while (pack < MIN(f->group, WIDEST_PACK))
    pack *= 2;
  if (queries != DYNAMIC && queries * pack <= WIDEST_PACK)
    return pack;
  bool has_bias = f->a.tensors[ATTN_MASK] && varies_with_queries(f->a.tensors[ATTN_MASK]);
  for (int i = 0; i < f->a.captures.count; i++)
    has_bias |= varies_with_queries(op_operand(f->op, f->a.captures.first + i));
  return has_bias && queries == DYNAMIC ? 1 : (int)greatest_common_divisor(f->group, WAVE_ROWS);
}

static Flash flash_read(Kernel *k) {
  Op *op = op_body(k->fusion)->first;
  while (op->kind != OP_ATTENTION)
    op = op->next;
  Flash f = {k, op, attention_of(op)};
  const Type *type = f.a.tensors[QUERY]->type;
  const Point *shape = kernel_shape(k, f.a.tensors[QUERY]);
  f.batches = shape->at[BATCH], f.heads = shape->at[HEAD], f.queries = shape->at[ROW];
  f.keys = formula_index(k, attention_keys(k->m, &f.a));
  f.width = (int)type->shape.at[WIDTH];
  f.value_width = (int)f.a.tensors[VALUE]->type->shape.at[WIDTH];
  f.element = type->element->format->bits == 8 ? type_float(k->m, FORMAT_BF16) : type->element;
  f.group = group_of(&f.a);
  f.pack = choose_pack(&f);
  return f;
}

/* The general kernel's assertions stand for its variant too. */
static void require_countable(const Flash *f, Value *count, const char *what) {
  Kernel *k = f->k;
  const char *message =
      format(k->arena, "has more %s than the limit of %d", what, (int)MOST_COUNTED);
  int64_t constant;
  if (constant_integer(count, &constant)) {
    if (constant > MOST_COUNTED)
      kernel_fail(k, f->op, message);
  } else if (!k->assumptions.count) {
    build_op(
        &k->host, OP_ASSERT,
        VALUES(build_compare(&k->host, AT_MOST, count, host_constant(k, MOST_COUNTED))), NO_TYPES,
        DICTIONARY(k->m, {"msg", attr_string(k->m, format(k->arena, "attention %s", message))}));
  }
}

static int stripes_of(const Flash *f, int columns) {
  return (int)ceil_divide(MAX(f->value_width, 1), columns);
}

double flash_typical_tiles(const Flash *f, int rows, int columns) {
  return typical_size(f->batches) * typical_size(f->heads) / f->group *
         (double)ceil_divide(f->group, f->pack) * ceil(typical_size(f->queries) * f->pack / rows) *
         stripes_of(f, columns);
}

/* Where tiles are too few to fill the device, each is split along its keys. */
static Value *split_count(const Flash *f, Value *tiles, Tiling t) {
  Kernel *k = f->k;
  Value *visited = host_size(k, f->keys);
  if (f->a.left_bound != UNBOUNDED && f->a.right_bound != UNBOUNDED)
    visited = host_at_most(k, visited,
                           MIN(f->a.left_bound, MOST_BOUND) + MIN(f->a.right_bound, MOST_BOUND) +
                               t.rows / f->pack);
  int64_t capacity = (int64_t)t.blocks_per_processor * k->target->processors, known;
  Value *wanted = host_apply(k, OP_DIVSI, host_constant(k, capacity), host_at_least(k, tiles, 1));
  Value *possible = host_apply(k, OP_DIVSI, visited, host_constant(k, LEAST_SPLIT_KEYS));
  if ((constant_integer(wanted, &known) && known < 2) ||
      (constant_integer(possible, &known) && known < 2))
    return host_constant(k, 1);
  return host_at_least(k, host_at_most(k, host_apply(k, OP_MINSI, wanted, possible), MOST_SPLITS),
                       1);
}

bool flash_always_splits(const Flash *f) {
  int64_t splits;
  return constant_integer(f->splits, &splits) && splits > 1;
}

/* The rows that wait for a merge: none, or all. */
static Value *split_rows(const Flash *f) {
  Kernel *k = f->k;
  Algebra *a = k->algebra;
  Value *rows =
      host_size(k, index_multiply(a, index_multiply(a, f->batches, f->heads), f->queries));
  Value *more = host_apply(k, OP_SUBI, f->splits, host_constant(k, 1));
  return host_apply(k, OP_MULI, rows, host_at_most(k, more, 1));
}

static void allocate(Flash *f) {
  Kernel *k = f->k;
  const Type *f32 = type_float(k->m, FORMAT_F32);
  if (f->splits != host_constant(k, 1)) {
    f->split_rows = split_rows(f);
    Value *rows = host_apply(k, OP_MULI, f->split_rows, f->splits);
    f->partial_sums =
        host_scratch(k, host_apply(k, OP_MULI, rows, host_constant(k, f->value_width)), f32, 0);
    f->partial_totals =
        host_scratch(k, host_apply(k, OP_MULI, rows, host_constant(k, FLOATS_IN_TOTAL)), f32, 1);
  }
  if (f->a.tensors[AMAX_S] || f->a.tensors[AMAX_O])
    f->amax_words = host_zeroed_words(k);
}

/* Cuts the groups of heads into equal sections whose keys and values fit in the L2 cache. Where
 * chiplets take the groups in turn, each keeps its own through the whole section. */
static Value *section_groups(const Flash *f, Value *groups) {
  Kernel *k = f->k;
  Value *bytes = host_size(
      k, index_scale(k->algebra, f->keys, (f->width + f->value_width) * element_bytes(f->element)));
  Value *sections = host_ceil_divide(k, host_apply(k, OP_MULI, groups, bytes), SECTION_BYTES);
  Value *size =
      host_at_least(k, host_apply(k, OP_CEILDIVSI, groups, host_at_least(k, sections, 1)), 1);
  return k->target->family == CDNA3 ? host_apply(k, OP_MULI, host_ceil_divide(k, size, CHIPLETS),
                                                 host_constant(k, CHIPLETS))
                                    : size;
}

/* Without a split of its own, a plan leaves that to split_count. Only --tune or the attribute gets
 * another. */
void flash_offer(const Flash *f, Plan plan, Plans *plans) {
  static const double other_split = 1.2;
  Algebra *a = f->k->algebra;
  const Tiling *t = plan.context;
  plan.bm = t->rows, plan.bn = t->step;
  PUSH(f->k->arena, *plans, plan);
  int64_t part_bytes = saturating_multiply(
      index_highest(index_multiply(a, index_multiply(a, f->batches, f->heads), f->queries)),
      4 * (int64_t)(f->value_width + FLOATS_IN_TOTAL));
  int64_t asked = tuned_split(tuning_asked(f->k, f->op));
  double tiles = flash_typical_tiles(f, t->rows, t->columns);
  plan.cycles *= other_split;
  for (plan.split = 1; plan.split <= MOST_SPLITS; plan.split++) {
    double fill = plan.split * tiles / (t->blocks_per_processor * f->k->target->processors);
    bool is_useful = (plan.split & (plan.split - 1)) == 0 && fill > 0.25 && fill <= 4 &&
                     plan.split * t->step <= typical_size(f->keys);
    if (plan.split == 1 ||
        ((is_useful || plan.split == asked) && part_bytes <= MOST_PARTIAL_BYTES / plan.split))
      PUSH(f->k->arena, *plans, plan);
  }
}

const Plan *flash_divide(Flash *f, Plans plans) {
  Kernel *k = f->k;
  if (!apply_tuning(k, f->op, tuning_asked(k, f->op), &plans))
    return NULL;
  const Plan *plan = best_plan(k, plans);
  Tiling t = *(const Tiling *)plan->context;
  Value *heads = host_size(k, index_multiply(k->algebra, f->batches, f->heads));
  Value *groups = host_apply(k, OP_DIVSI, heads, host_constant(k, f->group));
  Value *packs_in_group = host_constant(k, ceil_divide(f->group, f->pack));
  Value *down = host_ceil_divide(k, host_size(k, f->queries), t.rows / f->pack);
  Value *tiles =
      host_apply(k, OP_MULI, host_apply(k, OP_MULI, groups, packs_in_group),
                 host_apply(k, OP_MULI, down, host_constant(k, stripes_of(f, t.columns))));
  f->splits = plan->split ? host_constant(k, plan->split) : split_count(f, tiles, t);
  f->tiles = host_apply(k, OP_MULI, tiles, f->splits);
  require_countable(f, heads, "heads in its batch");
  require_countable(f, host_size(k, f->queries), "queries");
  require_countable(f, host_size(k, f->keys), "keys");
  require_countable(f, f->tiles, "tiles");
  allocate(f);

  kernel_printf(k, "  using Element = %s;\n", stored_type(k, f->element));
  kernel_printf(k,
                "  static constexpr int BM = %d, BN = %d, COLUMNS = %d, GROUP = %d, PACK = %d;\n",
                t.rows, t.step, t.columns, f->group, f->pack);
  kernel_printf(k, "  static constexpr int LEFT = %d, RIGHT = %d;\n",
                (int)MIN(f->a.left_bound, MOST_BOUND), (int)MIN(f->a.right_bound, MOST_BOUND));
  kernel_printf(k, "  static constexpr bool BOTTOM_RIGHT = %s, MAY_SPLIT = %s;\n",
                bool_text(f->a.bottom_right), bool_text(f->partial_sums));
  define_size(k, "tiles", kernel_index(k, f->tiles, MOST_COUNTED));
  define_size(k, "splits", kernel_index(k, f->splits, MOST_SPLITS));
  define_size(k, "section",
              kernel_index(k, host_apply(k, OP_MULI, section_groups(f, groups), packs_in_group),
                           MOST_COUNTED));
  flash_define_masks(f);
  return plan;
}

static double triangle(double side) { return side > 0 ? side * (side + 1) / 2 : 0; }

/* The pairs of a query i and a key j with j - i <= most. */
static double pairs_up_to(double queries, double keys, double most) {
  most = fmin(most, keys);
  return triangle(queries + most) - triangle(most) - triangle(queries + most - keys) +
         triangle(most - keys);
}

/* A band is left out only where the lengths are constants. */
static const Index *flash_flops(const Flash *f) {
  Algebra *a = f->k->algebra;
  const Index *pairs = index_multiply(a, f->queries, f->keys);
  int64_t queries, keys, left = f->a.left_bound, right = f->a.right_bound;
  if (index_is_constant(f->queries, &queries) && index_is_constant(f->keys, &keys) &&
      !f->k->failed) {
    double rows = (double)queries, columns = (double)keys;
    double diagonal = f->a.bottom_right ? columns - rows : 0;
    double live =
        pairs_up_to(rows, columns, right == UNBOUNDED ? columns : diagonal + (double)right) -
        (left == UNBOUNDED ? 0 : pairs_up_to(rows, columns, diagonal - (double)left));
    pairs = index_constant(a, (int64_t)live);
  }
  return index_scale(a, index_multiply(a, index_multiply(a, f->batches, f->heads), pairs),
                     2 * (int64_t)(f->width + f->value_width));
}

bool flash_launch(const Flash *f, const Plan *plan, Launch launch) {
  Tiling t = *(const Tiling *)plan->context;
  Text text = {.arena = f->k->arena};
  int64_t splits;
  text_printf(&text, "%s %dx%d", plan->kernel->name, t.rows, t.step);
  if (t.columns < f->value_width)
    text_printf(&text, ", %d columns", t.columns);
  if (f->pack > 1)
    text_printf(&text, ", %d heads packed", f->pack);
  if (constant_integer(f->splits, &splits) && splits > 1)
    text_printf(&text, ", %d splits", (int)splits);
  launch.name = "attention";
  launch.choice = text_string(&text);
  launch.flops = flash_flops(f);
  launch.is_brief = flash_is_plain(f);
  launch.tuning = plan_tuning(f->k, plan);
  return kernel_launch(f->k, launch);
}

static bool lower_following(const Flash *first, bool (*lower)(const Flash *)) {
  Flash f = flash_read(kernel_again(first->k));
  f.splits = first->splits, f.split_rows = first->split_rows;
  f.partial_sums = first->partial_sums, f.partial_totals = first->partial_totals;
  f.amax_words = first->amax_words;
  return lower(&f);
}

bool lower_attention(Kernel *k) {
  Flash f = flash_read(k);
  flash_check_stores(&f);
  return !k->failed &&
         (k->target->family == HOPPER ? lower_attention_hopper : lower_attention_portable)(&f) &&
         (!f.partial_sums || lower_following(&f, lower_attention_merge)) &&
         (!f.amax_words || lower_following(&f, lower_attention_amax)) &&
         (!f.a.tensors[RNG_DUMP] || lower_following(&f, lower_attention_dump));
}
