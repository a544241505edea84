/* Walks a function, and keeps its tensors and temporary buffers for as long as they are needed.
 * The frame already has every integer and view. */
#include "interp/interpreter.h"
#include "dialects/control.h"
#include "dialects/fusion.h"
#include "indexing.h"

#include <inttypes.h>

typedef struct Tensor {
  char *data;
  Ints shape;
  size_t bytes, uses_left;
  Noise noise;
} Tensor;

typedef struct Buffer {
  size_t touches_left;
  bool temporary;
  Noise noise;
  const View *rows; /* The view for which `by_rows` holds, if there is one. */
} Buffer;

typedef struct Begun {
  const Op *marker;
  int64_t rounds; /* So far. */
} Begun;

struct Interpreter {
  Arena arena;
  Module *m;
  const Frame *frame;
  Sizes *sizes;
  Memory *memory;
  bool short_sums;
  Map tensors;
  Buffer *buffers; /* For each root. */
  const Op *next;
  /* The markers that have begun. Ops between them may run again, so they free nothing. */
  LIST(Begun) begun;
};

static int64_t size_of(const Interpreter *it, Extent extent) {
  const Size *size = sizes_find(it->sizes, extent);
  return size->constant != DYNAMIC ? size->constant
         : size->dimension >= 0    ? frame_view(it->frame, size->value)->shape.at[size->dimension]
                                   : frame_integer(it->frame, size->value);
}

static Tensor *tensor_of(const Interpreter *it, const Value *value) {
  return map_get_of(&it->tensors, value);
}

static Array array_of(const Interpreter *it, const Value *value) {
  const Tensor *tensor = tensor_of(it, value);
  return array_dense(value->type->element, tensor->data, tensor->shape);
}

/* It counts as used once more, by whoever fills it. */
static bool tensor_create(Interpreter *it, Value *value, Loc loc) {
  const Tensor *earlier = tensor_of(it, value); /* From the last round of a loop. */
  if (earlier) {
    memset(earlier->data, 0, earlier->bytes);
    return true;
  }
  int64_t *sizes = NEW(&it->arena, int64_t, type_rank(value->type));
  Tensor tensor = {.shape = {sizes, value->type->shape.count}, .uses_left = 1};
  for (int i = 0; i < type_rank(value->type); i++)
    if ((sizes[i] = size_of(it, (Extent){value, i})) < 0)
      return diag_error(it->m->diag, loc, "expected a size that is not negative, found %" PRId64,
                        sizes[i]);
  tensor.bytes =
      (size_t)saturating_multiply(ints_product(tensor.shape), element_bytes(value->type->element));
  tensor.data = arena_alloc(&it->arena, tensor.bytes);
  FOR_EACH_USE (use, value)
    tensor.uses_left++;
  *map_slot_of(&it->arena, &it->tensors, value) = arena_copy(&it->arena, &tensor, sizeof tensor);
  return true;
}

static void tensor_release(Interpreter *it, const Value *value) {
  Tensor *tensor = tensor_of(it, value);
  if (tensor && !it->begun.count && !--tensor->uses_left)
    arena_free(&it->arena, tensor->data, tensor->bytes);
}

static Array buffer_acquire(Interpreter *it, const View *view) {
  Memory *memory = it->memory;
  char **root = &memory->host[view->root];
  if (!*root) {
    size_t bytes = (size_t)it->frame->roots.at[view->root].bytes;
    *root = arena_alloc(&memory->arena, bytes);
    if (memory->guard_bytes)
      memset(*root, POISON, bytes);
    root_initialise(it->frame, view->root, *root);
    it->buffers[view->root].temporary = true;
  }
  return memory_array(memory, view);
}

static void buffer_release(Interpreter *it, const View *view) {
  Buffer *buffer = &it->buffers[view->root];
  if (!it->begun.count && !--buffer->touches_left && buffer->temporary)
    arena_free(&it->memory->arena, it->memory->host[view->root],
               (size_t)it->frame->roots.at[view->root].bytes);
}

static bool load(Interpreter *it, Value *tensor, const View *view, Loc loc) {
  if (!tensor_create(it, tensor, loc))
    return false;
  Array to = array_of(it, tensor), from = buffer_acquire(it, view);
  array_copy(&to, &from);
  const Buffer *buffer = &it->buffers[view->root];
  tensor_of(it, tensor)->noise = buffer->noise;
  tensor_of(it, tensor)->noise.by_rows = buffer->rows == view;
  tensor_release(it, tensor);
  return true;
}

static bool store(Interpreter *it, const Value *tensor, const View *view) {
  Array to = buffer_acquire(it, view), from = array_of(it, tensor);
  array_copy(&to, &from);
  if (it->frame->roots.at[view->root].is_status)
    return frame_check_faults(it->frame, it->memory->host[view->root]);
  Buffer *buffer = &it->buffers[view->root];
  buffer->rows = tensor_of(it, tensor)->noise.by_rows ? view : NULL;
  bool replaces = view_bytes(view) == it->frame->roots.at[view->root].bytes;
  buffer->noise = noise_join(replaces ? (Noise){0} : buffer->noise, tensor_of(it, tensor)->noise);
  return true;
}

static void from_elements(const Interpreter *it, const Op *op, const Array *output) {
  size_t bytes = (size_t)element_bytes(output->element);
  for (int i = 0; i < op->operand_count; i++)
    memcpy(output->data + (size_t)i * bytes,
           &(int64_t){frame_integer(it->frame, op_operand(op, i))}, bytes);
}

static void reduce(const Interpreter *it, Ports ports) {
  Map captured = {0};
  FOR_EACH_NESTED_OP (op, ports.op)
    for (int i = 0; i < op->operand_count; i++) {
      const Tensor *outside = tensor_of(it, op_operand(op, i));
      if (outside)
        *map_slot_of(ports.scratch, &captured, op_operand(op, i)) = outside->data;
    }
  evaluate_reduce(ports, &captured);
}

static void evaluate_plain(const Interpreter *it, Ports ports) {
  const Op *op = ports.op;
  if (!array_count(&ports.at[op->operand_count]))
    return;
  if (op_has(op, ELEMENTWISE))
    evaluate_elementwise(ports);
  else if (op->kind == OP_DOT_GENERAL)
    evaluate_product(ports);
  else if (op->kind == OP_CONVOLUTION)
    evaluate_convolution(ports);
  else if (op->kind == OP_REDUCE)
    reduce(it, ports);
  else if (op_gathers(op) || op_updates(op))
    evaluate_slicing(ports);
  else if (op->kind == OP_REDUCE_WINDOW || op->kind == OP_SELECT_AND_SCATTER)
    evaluate_pooling(ports);
  else if (op->kind == OP_SORT || op->kind == OP_TOP_K)
    evaluate_sorting(ports);
  else if (op->kind == OP_FROM_ELEMENTS)
    from_elements(it, op, &ports.at[op->operand_count]);
  else
    evaluate_movement(ports);
}

static bool evaluate(const Interpreter *it, Ports ports, const Noise *operands, Noise *results) {
  if (ports.op->kind == OP_ATTENTION)
    return evaluate_attention(ports, noise_of_operands(ports.op, operands), results);
  if (op_fusion_kind(ports.op) == FUSION_TRIANGULAR) {
    *results = evaluate_triangular(ports, noise_of_operands(ports.op, operands));
    return true;
  }
  if (ports.op->kind != OP_RAGGED_GEMM)
    evaluate_plain(it, ports);
  else if (!evaluate_ragged_product(ports))
    return false;
  for (int i = 0; i < ports.op->result_count; i++)
    results[i] = noise_after(ports, ports.op->operand_count + i, operands);
  return true;
}

static bool compute(Interpreter *it, const Op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (!tensor_create(it, &op->results[i], op_loc(op)))
      return false;
  Arena scratch = arena_like(&it->arena);
  Array *arrays = NEW(&scratch, Array, op_port_count(op));
  Noise *operands = NEW(&scratch, Noise, op_port_count(op));
  for (int i = 0; i < op_port_count(op); i++)
    if (tensor_of(it, op_port(op, i))) {
      arrays[i] = array_of(it, op_port(op, i));
      operands[i] = tensor_of(it, op_port(op, i))->noise;
    }
  Ports ports = {it->m, &scratch, op, arrays, it->short_sums};
  Noise *results = NEW(&scratch, Noise, op->result_count);
  bool ok = evaluate(it, ports, operands, results);
  for (int i = 0; i < op->result_count; i++) {
    tensor_of(it, &op->results[i])->noise = results[i];
    tensor_release(it, &op->results[i]);
  }
  arena_destroy(&scratch);
  return ok;
}

static void release_operands(Interpreter *it, const Op *op) {
  for (int i = 0; i < op->operand_count; i++)
    tensor_release(it, op_operand(op, i));
}

static bool runs_again(Interpreter *it, Begun begun) {
  const Op *begin = begun.marker;
  if (op_attr(begin, "rounds"))
    return begun.rounds < op_integer(begin, "rounds", 0);
  Array word = buffer_acquire(it, frame_view(it->frame, op_operand(begin, 0)));
  int64_t value = scalar_load(word.element, word.data).integer;
  return marker_loops(begin) ? value != 0
                             : !begun.rounds && value == op_integer(begin, "branch", 0);
}

static void pass_marker(Interpreter *it, const Op *marker) {
  if (marker->kind == OP_BEGIN)
    PUSH(&it->arena, it->begun, (Begun){marker});
  Begun *begun = &it->begun.at[it->begun.count - 1];
  if (runs_again(it, *begun)) {
    begun->rounds++;
    it->next = begun->marker->next;
    return;
  }
  it->begun.count--;
  it->next = (marker->kind == OP_BEGIN ? marker_partner(marker) : marker)->next;
}

static bool execute(Interpreter *it, const Op *op) {
  bool transfers = op->kind == OP_TO_TENSOR || op->kind == OP_MATERIALIZE;
  const View *view =
      transfers ? frame_view(it->frame, op_operand(op, op->operand_count - 1)) : NULL;
  bool ok = true;
  if (op->kind == OP_FUSION) {
    FOR_EACH_OP (nested, op_body(op))
      ok = ok && execute(it, nested);
    return ok;
  }
  if (op->kind == OP_TO_TENSOR)
    ok = load(it, op->results, view, op_loc(op));
  else if (op->kind == OP_MATERIALIZE)
    ok = store(it, op_operand(op, 0), view);
  else if (op->result_count && op->results->type->kind == TYPE_TENSOR)
    ok = compute(it, op);
  for (int i = 0; op->kind == OP_RETURN && i < op->operand_count; i++)
    buffer_acquire(it, frame_view(it->frame, op_operand(op, i)));
  if (view)
    buffer_release(it, view);
  release_operands(it, op);
  FOR_EACH_NESTED_OP (nested, op)
    release_operands(it, nested);
  return ok;
}

Interpreter *interpreter_create(const Reference *reference, Memory *memory) {
  const Frame *frame = memory->frame;
  Arena arena = arena_like(&frame->m->arena);
  Interpreter *it = NEW(&arena, Interpreter, 1);
  *it = (Interpreter){arena, frame->m, frame, reference->sizes, memory, reference->short_sums};
  it->buffers = NEW(&it->arena, Buffer, frame->roots.count);
  for (size_t i = 0; i < frame->touches.count; i++)
    it->buffers[frame->touches.at[i].view->root].touches_left++;
  const Block *body = op_body(reference->function);
  for (size_t i = 0; i < body->arguments.count; i++)
    if (body->arguments.at[i]->type->kind == TYPE_TENSOR)
      load(it, body->arguments.at[i], frame_argument(frame, i), NOWHERE);
  it->next = body->first;
  return it;
}

void interpreter_destroy(Interpreter *interpreter) {
  Arena arena = interpreter->arena;
  arena_destroy(&arena);
}

bool interpreter_run(Interpreter *interpreter, const Op *last) {
  for (const Op *op = NULL; interpreter->next && (!op || op != last);) {
    op = interpreter->next;
    interpreter->next = op->next;
    if (op_is_marker(op))
      pass_marker(interpreter, op);
    else if (!execute(interpreter, op))
      return false;
  }
  return true;
}

Leeway interpreter_leeway(const Interpreter *interpreter, const View *view) {
  const Buffer *buffer = &interpreter->buffers[view->root];
  return (Leeway){noise_total(buffer->noise), buffer->noise.spread, buffer->rows == view};
}

double interpreter_magnification(const Interpreter *interpreter, const View *view) {
  return interpreter->buffers[view->root].noise.magnified;
}

double interpreter_undefined(const Interpreter *interpreter, const View *view) {
  return interpreter->buffers[view->root].noise.undefined;
}
