#include "footprints.h"

#include <limits.h>
#include <stdlib.h>

/* One end of a footprint. */
typedef struct Cut {
  intptr_t root;
  int64_t byte;
  int *position;
} Cut;

static int compare_cuts(const void *x, const void *y) {
  const Cut *a = x, *b = y;
  return a->root != b->root ? (a->root < b->root ? -1 : 1)
                            : (a->byte > b->byte) - (a->byte < b->byte);
}

static bool has_known_origin(const Value *buffer) {
  const Op *op = buffer->op;
  return !op || op->kind == OP_ALLOC || op->kind == OP_GET_GLOBAL || op_has(op, VIEW);
}

static ValueList memrefs_of(Arena *arena, const Op *function) {
  ValueList buffers = {0};
  const Block *body = op_body(function);
  for (size_t i = 0; i < body->arguments.count; i++)
    if (body->arguments.at[i]->type->kind == TYPE_MEMREF)
      PUSH(arena, buffers, body->arguments.at[i]);
  FOR_EACH_NESTED_OP (op, function)
    for (int i = 0; i < op->result_count; i++)
      if (op->results[i].type->kind == TYPE_MEMREF)
        PUSH(arena, buffers, &op->results[i]);
  return buffers;
}

Footprints footprints_create(Arena *arena, const Op *function) {
  ValueList buffers = memrefs_of(arena, function);
  /* What an unknown op returns may be any buffer. And only an entry function's caller promises that
   * its arguments are apart. */
  bool all_alias = false, arguments_alias = symbol_is_private(function);
  for (size_t i = 0; i < buffers.count; i++)
    all_alias |= !has_known_origin(buffers.at[i]);

  Footprints footprints = {arena, .roots = NEW(arena, int, 2 * buffers.count + 1)};
  Cut *cuts = NEW(arena, Cut, 2 * buffers.count + 1);
  Span *spans = NEW(arena, Span, buffers.count);
  for (size_t i = 0; i < buffers.count; i++) {
    Footprint footprint = buffer_footprint(buffers.at[i]);
    intptr_t root = (intptr_t)root_identity(footprint.root);
    if (all_alias || (arguments_alias && !defined_by(footprint.root, OP_ALLOC))) {
      footprint = (Footprint){.end = 1};
      root = 0;
    }
    cuts[2 * i] = (Cut){root, footprint.begin, &spans[i].first};
    cuts[2 * i + 1] = (Cut){root, footprint.end, &spans[i].count};
    *map_slot_of(arena, &footprints.pieces, buffers.at[i]) = &spans[i];
  }
  qsort(cuts, 2 * buffers.count, sizeof *cuts, compare_cuts);
  for (size_t i = 0; i < 2 * buffers.count; i++) {
    footprints.piece_count += i && compare_cuts(&cuts[i - 1], &cuts[i]);
    *cuts[i].position = footprints.piece_count;
    bool same_root = i && cuts[i - 1].root == cuts[i].root;
    footprints.roots[footprints.piece_count] =
        same_root ? footprints.roots[*cuts[i - 1].position] : footprints.piece_count;
  }
  for (size_t i = 0; i < buffers.count; i++)
    spans[i].count -= spans[i].first;
  return footprints;
}

/* A region's own arguments, such as a reducer's scalars, have none. */
Span footprints_pieces(const Footprints *footprints, const Value *buffer) {
  const Span *span = map_get_of(&footprints->pieces, buffer);
  return span ? *span : (Span){0};
}

/* Of a segment tree: node i has the children 2i and 2i + 1, and the pieces are the leaves. */
typedef struct MarkNode {
  int all, any; /* The highest mark given to every piece below, and to some piece. */
} MarkNode;

Marks marks_create(const Footprints *footprints) {
  return (Marks){footprints, NEW(footprints->arena, MarkNode, 2 * footprints->piece_count + 1)};
}

/* Raises the buffer's pieces to `mark`, and returns the highest among them. */
static int visit(const Marks *marks, const Value *buffer, int mark) {
  Span span = footprints_pieces(marks->footprints, buffer);
  int low = marks->footprints->piece_count + span.first, high = low + span.count;
  int highest = marks->everywhere;
  for (int end = 0; span.count && end < 2; end++)
    for (int i = end ? high - 1 : low; i; i /= 2) {
      highest = MAX(highest, marks->nodes[i].all);
      marks->nodes[i].any = MAX(marks->nodes[i].any, mark);
    }
  for (; low < high; low = (low + 1) / 2, high /= 2)
    for (int end = 0; end < 2; end++) {
      if (!((end ? high : low) & 1))
        continue;
      MarkNode *node = &marks->nodes[end ? high - 1 : low];
      highest = MAX(highest, node->any);
      *node = (MarkNode){MAX(node->all, mark), MAX(node->any, mark)};
    }
  return highest;
}

void marks_raise(Marks *marks, const Value *buffer, int mark) { visit(marks, buffer, mark); }
int marks_highest(const Marks *marks, const Value *buffer) { return visit(marks, buffer, 0); }

void marks_raise_accessed(Marks *marks, const Op *op, Access access, int mark) {
  for (const Op *part = op; part; part = op_next_within(part, op)) {
    if (part->foreign || part->kind == OP_CALL)
      marks->everywhere = MAX(marks->everywhere, mark);
    for (int i = 0; i < part->operand_count; i++) {
      if (operand_type(part, i)->kind != TYPE_MEMREF)
        continue;
      Access made = part->kind == OP_DEALLOC ? WRITE : op_access(part, i);
      if ((made == SCRATCH ? WRITE : made) & access)
        marks_raise(marks, op_operand(part, i), mark);
    }
  }
}

int *footprints_next_writes(const Footprints *footprints, const Block *body) {
  int *next = NEW(footprints->arena, int, body->last->number + 1);
  Marks writes = marks_create(footprints);
  for (const Op *op = body->last; op; op = op->previous) {
    if (op->kind == OP_TO_TENSOR || op->kind == OP_MATERIALIZE)
      next[op->number] = INT_MAX - marks_highest(&writes, accessed_buffer(op));
    marks_raise_accessed(&writes, op, WRITE, INT_MAX - op->number);
  }
  return next;
}
