/* Copies the inputs that a kernel would overwrite before it has read them. */
#include "dialects/forms.h"
#include "dialects/fusion.h"
#include "dialects/indexing.h"
#include "ir/buffer.h"

/* Whether element i of the op's result takes only element i of this operand, or its kernels are
 * made to work in that operand's place. */
static bool keeps_index(const Op *op, int operand) {
  return (op->kind == OP_GEMM_BIAS && operand == 2) || op->kind == OP_CHOLESKY ||
         (op->kind == OP_TRIANGULAR_SOLVE && operand == 1) ||
         (op_updates(op) && op->result_count == 1 && !operand) ||
         (op_has(op, ELEMENTWISE) &&
          type_rank(operand_type(op, operand)) == type_rank(op->results->type));
}

/* Whether each of the load's elements is read only by the thread that stores to it, and before it
 * does. Loops and reductions make all stores of one shape together, after the last read of that
 * index. An epilogue's stores each follow the product along a path of their own. */
static bool stays_in_place(Arena *arena, Op *load, const Op *store, bool together) {
  OpList reached = {0};
  Map seen = {0};
  PUSH(arena, reached, load);
  for (size_t i = 0; i < reached.count; i++)
    for (int j = 0; j < reached.at[i]->result_count; j++)
      FOR_EACH_USE (use, &reached.at[i]->results[j]) {
        Op *op = use->user;
        if (op->block != load->block || op->kind == OP_TENSOR_DIM ||
            (together && op->kind == OP_REDUCE && use_index(use) < op->result_count))
          continue;
        if (op->kind == OP_MATERIALIZE ? op != store && !together
                                       : !keeps_index(op, use_index(use)))
          return false;
        void **mark = map_slot_of(arena, &seen, op);
        if (!*mark)
          PUSH(arena, reached, *mark = op);
      }
  return together || map_get_of(&seen, store);
}

/* An operand that a kernel writes. A grouped gemm has hundreds. */
typedef struct Destination {
  const Use *use;
  Footprint footprint;
} Destination;
typedef LIST(Destination) Destinations;

typedef struct Separator {
  Arena arena;
  Builder before;
  Map by_root;   /* To Destinations. */
  bool together; /* See stays_in_place. */
} Separator;

static void add_destinations(Separator *s, const Op *op) {
  for (int i = 0; i < op->operand_count; i++) {
    if (!(op_access(op, i) & WRITE))
      continue;
    Destination destination = {&op->operands[i], buffer_footprint(op_operand(op, i))};
    void **list = map_slot_of(&s->arena, &s->by_root, root_identity(destination.footprint.root));
    *list = *list ? *list : NEW(&s->arena, Destinations, 1);
    PUSH(&s->arena, *(Destinations *)*list, destination);
  }
}

/* `source` is the operand of a load, or of a named gemm or an attention with no fusion around it.
 */
static bool is_overwritten(Separator *s, const Use *source) {
  Footprint footprint = buffer_footprint(source->value);
  const Destinations *list = map_get_of(&s->by_root, root_identity(footprint.root));
  Op *reader = source->user;
  for (size_t i = 0; list && i < list->count; i++) {
    const Use *to = list->at[i].use;
    if (footprints_overlap(footprint, list->at[i].footprint) &&
        !(buffers_identical(source->value, to->value) &&
          (reader->kind == OP_TO_TENSOR ? stays_in_place(&s->arena, reader, to->user, s->together)
                                        : keeps_index(reader, use_index(source)))))
      return true;
  }
  return false;
}

static Value *build_snapshot(Builder *b, Value *source) {
  Module *m = b->m;
  Value *copy = build_alloc_like(b, source);
  Builder inside =
      builder_at_end(m, op_body(build_op(b, OP_FUSION, NO_VALUES, NO_TYPES, NULL)), b->origin);
  build_store(&inside, build_load(&inside, source), copy);
  build_op(&inside, OP_TERMINATOR, NO_VALUES, NO_TYPES, NULL);
  return copy;
}

static void separate_inputs(Separator *s, Op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (op_access(op, i) == READ && is_overwritten(s, &op->operands[i]))
      use_set(&op->operands[i], build_snapshot(&s->before, op_operand(op, i)));
}

static void separate_fusion(Separator *s, const Op *fusion) {
  s->together = fusion_kind(fusion) < FUSION_GEMM;
  FOR_EACH_OP (store, op_body(fusion))
    if (store->kind == OP_MATERIALIZE)
      add_destinations(s, store);
  FOR_EACH_OP (load, op_body(fusion))
    if (load->kind == OP_TO_TENSOR)
      separate_inputs(s, load);
}

void separate_overlaps(Module *m, Op *function) {
  Separator s = {arena_like(&m->arena)};
  FOR_EACH_OP (op, op_body(function)) {
    s.before = builder_before(m, op);
    s.by_root = (Map){0};
    if (op->kind == OP_FUSION) {
      separate_fusion(&s, op);
    } else if (op_has(op, TWO_FORMS) && op_on_buffers(op)) {
      add_destinations(&s, op);
      separate_inputs(&s, op);
    }
  }
  arena_destroy(&s.arena);
}
