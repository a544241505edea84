/* Evaluates the arith and memref ops of a function. */
#include "runtime/frame.h"
#include "ir/lowered.h"
#include "ir/scalar.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* More than any machine has, and small enough that sums of offsets cannot overflow. */
#define MAX_BUFFER_BYTES (INT64_C(1) << 46)

/* Each round's launches are listed. This many factor a matrix of 16 TiB. */
enum { MOST_ROUNDS = 1 << 16 };

typedef struct Slot {
  int64_t integer;
  const View *view;
} Slot;

typedef struct Binder {
  Frame *frame;
  Module *m;
  Map symbols, globals;
  int processors;
} Binder;

static Slot *slot_create(Frame *frame, const Value *value) {
  Arena *arena = frame->arena;
  void **slot = map_slot_of(arena, &frame->values, value);
  return *slot = *slot ? *slot : NEW(arena, Slot, 1);
}

int64_t frame_integer(const Frame *frame, const Value *value) {
  return ((const Slot *)map_get_of(&frame->values, value))->integer;
}

const View *frame_view(const Frame *frame, const Value *value) {
  const Slot *slot = map_get_of(&frame->values, value);
  return slot ? slot->view : NULL;
}

/* Puts the op's operands, from `*next` on, in the place of each `?`. */
static Ints resolve(const Binder *b, const Op *op, Ints written, int *next) {
  int64_t *values = arena_copy(b->frame->arena, written.at, written.count * sizeof *values);
  for (size_t i = 0; i < written.count; i++)
    if (values[i] == DYNAMIC)
      values[i] = frame_integer(b->frame, op_operand(op, (*next)++));
  return (Ints){values, written.count};
}

static bool check_sizes(Module *m, Loc loc, Ints shape) {
  for (size_t i = 0; i < shape.count; i++)
    if (shape.at[i] < 0)
      return diag_error(m->diag, loc, "expected a size that is not negative, found %" PRId64,
                        shape.at[i]);
  return true;
}

/* The layout that a type has with these sizes. A stride that is free steps over all the others. */
static Layout choose_layout(const Type *type, Ints shape) {
  Type sized = {TYPE_MEMREF, .shape = shape, .layout = type->layout};
  Layout layout;
  memref_layout(&sized, &layout);
  layout.offset = layout.offset == DYNAMIC ? 0 : layout.offset;
  int64_t reach = 1;
  for (int choosing = 0; choosing < 2; choosing++)
    for (size_t i = shape.count; i-- > 0;) {
      if ((layout.strides[i] == DYNAMIC) != choosing)
        continue;
      layout.strides[i] = choosing ? reach : layout.strides[i];
      reach = saturating_add(
          reach, saturating_multiply(MAX(shape.at[i] - 1, 0), llabs(layout.strides[i])));
    }
  return layout;
}

static int64_t limited(__int128 bytes) {
  return (int64_t)MAX(MIN(bytes, MAX_BUFFER_BYTES), -MAX_BUFFER_BYTES);
}

/* Completes a view that has its root, base, element and shape, and makes it the value's. */
static bool place(Binder *b, Value *value, Loc loc, View view, Layout layout) {
  Module *m = b->m;
  int64_t bytes = element_bytes(view.element);
  view.begin = view.end = view.start = view.base;
  if (ints_product(view.shape)) {
    view.begin = view.start = limited(view.base + (__int128)layout.offset * bytes);
    view.end = view.start + bytes;
  }
  for (size_t i = 0; i < view.shape.count; i++) {
    if (view.begin == view.end || view.shape.at[i] == 1)
      layout.strides[i] = 0;
    *(layout.strides[i] < 0 ? &view.begin : &view.end) +=
        limited((__int128)(view.shape.at[i] - 1) * layout.strides[i]) * bytes;
  }
  view.strides = arena_copy(b->frame->arena, layout.strides, view.shape.count * sizeof(int64_t));
  const char *name = shape_name(b->frame->arena, view.shape, view.element);
  if (view.end >= MAX_BUFFER_BYTES || view_bytes(&view) >= MAX_BUFFER_BYTES)
    return diag_error(m->diag, loc, "a buffer of %s is larger than the limit of 64 TiB", name);
  if (view.root == b->frame->roots.count)
    PUSH(b->frame->arena, b->frame->roots, (Root){value, view.end});
  assert(view.root < b->frame->roots.count);
  int64_t available = b->frame->roots.at[view.root].bytes;
  if (view.begin < view.end && (view.begin < 0 || view.end > available))
    return diag_error(m->diag, loc,
                      "a view of %s reaches bytes %" PRId64 " to %" PRId64
                      " of a buffer of %" PRId64,
                      name, view.begin, view.end, available);
  if (view.base % bytes)
    return diag_error(m->diag, loc,
                      "a view of %s needs an offset that is a multiple of %" PRId64
                      ", found %" PRId64,
                      name, bytes, view.base);
  if (view.begin == view.end)
    view.begin = view.end = view.start = 0;
  slot_create(b->frame, value)->view = arena_copy(b->frame->arena, &view, sizeof view);
  return true;
}

static bool bind_root(Binder *b, Value *value, Loc loc, Ints shape) {
  View view = {b->frame->roots.count, .element = type_element(value->type), .shape = shape};
  return check_sizes(b->m, loc, shape) &&
         place(b, value, loc, view, choose_layout(value->type, shape));
}

static bool bind_alloc(Binder *b, const Op *op) {
  int next = 0;
  Ints shape = resolve(b, op, op->results->type->shape, &next);
  return next == op->operand_count
             ? bind_root(b, op->results, op_loc(op), shape)
             : diag_error(b->m->diag, op_loc(op), "an allocation with symbols is not supported");
}

static bool bind_global(Binder *b, const Op *op) {
  const Op *global = symbol_find(&b->symbols, attr_text(op_attr(op, "name")));
  const Attr *initial = op_attr(global, "initial_value");
  if (!initial || initial->kind == ATTR_OPAQUE)
    return diag_error(b->m->diag, op_loc(op), "the elements of @%s are not in this file",
                      symbol_name(global));
  const Value *earlier = map_get_of(&b->globals, global);
  if (earlier) {
    const View *view = frame_view(b->frame, earlier);
    slot_create(b->frame, op->results)->view = view;
    return true;
  }
  *map_slot_of(b->frame->arena, &b->globals, global) = op->results;
  if (!bind_root(b, op->results, op_loc(op), op->results->type->shape))
    return false;
  b->frame->roots.at[b->frame->roots.count - 1].global = global;
  return true;
}

static bool bind_fault(Binder *b, Op *op) {
  Frame *frame = b->frame;
  if (!frame->faults.count) {
    frame->status = frame->roots.count;
    PUSH(frame->arena, frame->roots, (Root){op->results, .is_status = true});
  }
  Root *status = &frame->roots.at[frame->status];
  View view = {frame->status, status->bytes, .element = op->results->type->element};
  status->bytes += element_bytes(view.element);
  PUSH(frame->arena, frame->faults, op);
  return place(b, op->results, op_loc(op), view, (Layout){0});
}

bool frame_check_faults(const Frame *frame, const char *status) {
  for (size_t i = 0; i < frame->faults.count; i++) {
    const Op *fault = frame->faults.at[i];
    uint64_t word = bits_load(status + i * sizeof(int32_t), sizeof(int32_t));
    if (!word)
      continue;
    Diag *diag = frame->m->diag;
    const char *message = attr_text(op_attr(fault, "msg"));
    diag->check_failed = op_attr(fault, "check");
    return diag->check_failed ? diag_error(diag, op_loc(fault), "%s in %" PRIu64 " element%s",
                                           message, word, plural(word))
                              : diag_error(diag, op_loc(fault), "%s", message);
  }
  return true;
}

static bool bind_view(Binder *b, const Op *op) {
  View view = *frame_view(b->frame, op_operand(op, 0));
  int next = 2;
  view.base = limited((__int128)view.base + frame_integer(b->frame, op_operand(op, 1)));
  view.element = op->results->type->element;
  view.shape = resolve(b, op, op->results->type->shape, &next);
  return check_sizes(b->m, op_loc(op), view.shape) &&
         place(b, op->results, op_loc(op), view, choose_layout(op->results->type, view.shape));
}

/* Kernels are compiled for what the type says, so the operands must not say otherwise. */
static bool check_against_type(const Binder *b, const Op *cast, Ints shape, const Layout *layout) {
  const Type *type = cast->results->type;
  Diag *diag = b->m->diag;
  Layout stated;
  memref_layout(type->layout ? type : &(Type){TYPE_MEMREF, .shape = shape}, &stated);
  bool empty = !ints_product(shape);
  if (!empty && stated.offset != DYNAMIC && stated.offset != layout->offset)
    return diag_error(diag, op_loc(cast),
                      "this view has offset %" PRId64 ", but its type has %" PRId64, layout->offset,
                      stated.offset);
  for (size_t i = 0; i < shape.count; i++) {
    if (type->shape.at[i] != DYNAMIC && type->shape.at[i] != shape.at[i])
      return diag_error(diag, op_loc(cast),
                        "dimension %zu of this view has size %" PRId64
                        ", but its type has %" PRId64,
                        i, shape.at[i], type->shape.at[i]);
    if (!empty && shape.at[i] != 1 && stated.strides[i] != DYNAMIC &&
        stated.strides[i] != layout->strides[i])
      return diag_error(diag, op_loc(cast),
                        "dimension %zu of this view has stride %" PRId64
                        ", but its type has %" PRId64 "%s",
                        i, layout->strides[i], stated.strides[i],
                        type->layout ? "" : ", since one without strided<...> is row-major");
  }
  return true;
}

static bool bind_cast(Binder *b, const Op *op) {
  View view = *frame_view(b->frame, op_operand(op, 0));
  int next = 1;
  Layout layout = {resolve(b, op, op_list(b->m, op, "static_offsets"), &next).at[0]};
  view.shape = resolve(b, op, op_list(b->m, op, "static_sizes"), &next);
  Ints strides = resolve(b, op, op_list(b->m, op, "static_strides"), &next);
  for (size_t i = 0; i < strides.count; i++)
    layout.strides[i] = strides.at[i];
  return check_sizes(b->m, op_loc(op), view.shape) &&
         check_against_type(b, op, view.shape, &layout) &&
         place(b, op->results, op_loc(op), view, layout);
}

static bool bind_arith(Binder *b, const Op *op) {
  int64_t operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = frame_integer(b->frame, op_operand(op, i));
  return arith_apply(op, operands, &slot_create(b->frame, op->results)->integer) ||
         diag_error(b->m->diag, op_loc(op), "cannot divide %" PRId64 " by %" PRId64, operands[0],
                    operands[1]);
}

static bool check_assert(const Binder *b, const Op *op) {
  if (frame_integer(b->frame, op_operand(op, 0)))
    return true;
  const char *message = attr_text(op_attr(op, "msg"));
  const Op *comparison = defined_by(op_operand(op, 0), OP_CMPI);
  if (!comparison)
    return diag_error(b->m->diag, op_loc(op), "%s", message);
  return diag_error(b->m->diag, op_loc(op), "%s, found %" PRId64 " and %" PRId64, message,
                    frame_integer(b->frame, op_operand(comparison, 0)),
                    frame_integer(b->frame, op_operand(comparison, 1)));
}

static bool bind_dim(Binder *b, const Op *op) {
  const View *view = frame_view(b->frame, op_operand(op, 0));
  int64_t size = view->shape.at[frame_integer(b->frame, op_operand(op, 1))];
  slot_create(b->frame, op->results)->integer = size;
  return true;
}

/* A launch without blocks still counts for its empty views, so that an empty output is one. */
static bool record_touches(Binder *b, const Op *op) {
  bool idle = op_has(op, LAUNCHES) && !frame_integer(b->frame, op_operand(op, LAUNCH_GRID));
  for (int i = 0; i < op->operand_count; i++) {
    const View *view = frame_view(b->frame, op_operand(op, i));
    if (!view && op->kind == OP_RETURN)
      return diag_error(b->m->diag, op_loc(op),
                        "result %d is not supported: results must be tensors or memrefs", i);
    Access access = operand_type(op, i)->kind == TYPE_TENSOR ? READ : op_access(op, i);
    if (!view || !access || (idle && view_bytes(view)))
      continue;
    Layout layout = {0};
    memcpy(layout.strides, view->strides, view->shape.count * sizeof(int64_t));
    if (access & WRITE && layout_may_repeat(view->shape, &layout))
      return diag_error(b->m->diag, op_loc(op),
                        "writes a view of %s whose strides do not keep its elements apart",
                        shape_name(b->frame->arena, view->shape, view->element));
    PUSH(b->frame->arena, b->frame->touches, (Touch){op, view, access});
  }
  return true;
}

static bool bind_launch(Binder *b, Op *op) {
  Frame *frame = b->frame;
  size_t first_touch = frame->touches.count;
  if (!record_touches(b, op))
    return false;
  if (!frame_integer(frame, op_operand(op, LAUNCH_GRID)))
    return true;
  int64_t *integers = NEW(b->frame->arena, int64_t, op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    if (operand_type(op, i)->kind == TYPE_INDEX)
      integers[i] = frame_integer(frame, op_operand(op, i));
  PUSH(b->frame->arena, frame->invocations,
       (Invocation){op, integers, first_touch, frame->touches.count});
  return true;
}

static bool bind_op(Binder *b, Op *op);

static bool bind_body(Binder *b, const Op *control) {
  FOR_EACH_OP (op, op_body(control))
    if (!bind_op(b, op))
      return false;
  return true;
}

/* Lists the body once, between two junctions. */
static bool bind_junctions(Binder *b, const Op *control, int64_t rounds) {
  Frame *frame = b->frame;
  size_t start = frame->junctions.count;
  PUSH(b->frame->arena, frame->junctions, (Junction){control, frame->invocations.count, 0, rounds});
  if (!bind_body(b, control))
    return false;
  frame->junctions.at[start].partner = frame->junctions.count;
  PUSH(b->frame->arena, frame->junctions, (Junction){control, frame->invocations.count, start});
  return true;
}

/* An estimate of the launches that listing every round would give. */
static int64_t unrolled_size(const Binder *b, const Op *control) {
  int64_t size = 0;
  FOR_EACH_OP (op, op_body(control))
    size = saturating_add(size, op_is_host_control(op) ? unrolled_size(b, op) : 1);
  const Slot *count =
      control->kind == OP_FOR ? map_get_of(&b->frame->values, op_operand(control, 0)) : NULL;
  return saturating_multiply(MAX(size, 1), count ? MAX(count->integer, 0) : 1);
}

static bool bind_loop(Binder *b, const Op *loop) {
  int64_t rounds = frame_integer(b->frame, op_operand(loop, 0));
  Value *index = op_body(loop)->arguments.at[0];
  if (!index->uses && unrolled_size(b, loop) > MOST_ROUNDS)
    return bind_junctions(b, loop, rounds);
  if (rounds > MOST_ROUNDS)
    return diag_error(b->m->diag, op_loc(loop),
                      "a loop of %" PRId64 " rounds is longer than the limit of %d", rounds,
                      MOST_ROUNDS);
  for (int64_t round = 0; round < rounds; round++) {
    slot_create(b->frame, index)->integer = round;
    if (!bind_body(b, loop))
      return false;
  }
  return true;
}

static bool bind_op(Binder *b, Op *op) {
  switch (op->kind) {
  case OP_BEGIN:
  case OP_END: return true;
  case OP_FOR: return bind_loop(b, op);
  case OP_HOST_IF:
  case OP_HOST_WHILE: return record_touches(b, op) && bind_junctions(b, op, 0);
  case OP_LAUNCH:
  case OP_VARIANT: return bind_launch(b, op);
  case OP_ARITH_CONSTANT:
    slot_create(b->frame, op->results)->integer = attr_integer_value(op_attr(op, "value"));
    return true;
  case OP_PROCESSOR_COUNT: slot_create(b->frame, op->results)->integer = b->processors; return true;
  case OP_TENSOR_MAP: {
    const View *view = frame_view(b->frame, op_operand(op, 0));
    slot_create(b->frame, op->results)->view = view;
    return true;
  }
  case OP_ASSERT: return check_assert(b, op);
  case OP_ALLOC: return bind_alloc(b, op);
  case OP_GET_GLOBAL: return bind_global(b, op);
  case OP_FAULT: return bind_fault(b, op);
  case OP_MEMREF_VIEW: return bind_view(b, op);
  case OP_REINTERPRET_CAST: return bind_cast(b, op);
  case OP_MEMREF_DIM:
  case OP_TENSOR_DIM: return bind_dim(b, op);
  default: break;
  }
  if (op->dialect != ARITH)
    return record_touches(b, op);
  return type_is_shaped(op->results->type)
             ? diag_error(b->m->diag, op_loc(op), "arith ops on tensors are not supported")
             : bind_arith(b, op);
}

bool frame_bind(Frame *frame, Module *m, Op *function, const Given *arguments, int processors) {
  return frame_bind_in(frame, &m->arena, m, function, arguments, processors);
}

bool frame_bind_in(Frame *frame, Arena *arena, Module *m, Op *function, const Given *arguments,
                   int processors) {
  *frame = (Frame){m, function, arena};
  Binder b = {frame, m, symbol_table(arena, m->root), .processors = processors};
  for (size_t i = 0; i < frame_argument_count(frame); i++) {
    Value *argument = op_body(function)->arguments.at[i];
    size_t rank = argument->type->shape.count;
    Ints shape = {arena_copy(arena, arguments[i].sizes, rank * sizeof(int64_t)), rank};
    if (!bind_root(&b, argument, op_loc(function), shape))
      return false;
    ((Slot *)map_get_of(&frame->values, argument))->integer = arguments[i].scalar;
  }
  FOR_EACH_NESTED_OP (op, function)
    if (!op_is_host_control(op_parent(op)) && !bind_op(&b, op))
      return false;
  return true;
}
