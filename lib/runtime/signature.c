#include "runtime/signature.h"

bool *arguments_accessed(Module *m, const Op *function, Access access) {
  bool *accessed = NEW(&m->arena, bool, op_body(function)->arguments.count);
  FOR_EACH_NESTED_OP (op, function)
    for (int i = 0; i < op->operand_count; i++) {
      const Value *root = buffer_footprint(op_operand(op, i)).root;
      if (!root->op && value_block(root) == op_body(function))
        accessed[root->index] |=
            ((root->type->kind == TYPE_MEMREF ? op_access(op, i) : READ) & access) != 0;
    }
  return accessed;
}

static bool views_equal(const View *a, const View *b) {
  return a->start == b->start && a->element == b->element && ints_equal(a->shape, b->shape) &&
         ints_equal((Ints){a->strides, a->shape.count}, (Ints){b->strides, b->shape.count});
}

static size_t views_find(const Views *views, const View *view) {
  size_t i = 0;
  while (i < views->count && !views_equal(views->at[i], view))
    i++;
  return i;
}

/* Whether the view is one of those written, or lies in a run of them that has no gaps. */
static bool is_covered(const Views *written, const View *view) {
  int64_t reached = view->begin;
  for (bool progress = true; progress && reached < view->end;) {
    progress = false;
    for (size_t i = 0; i < written->count; i++) {
      const View *other = written->at[i];
      if (other->begin <= reached && reached < other->end &&
          view_bytes(other) == other->end - other->begin) {
        reached = other->end;
        progress = true;
      }
    }
  }
  return reached >= view->end || views_find(written, view) < written->count;
}

static void record(Arena *arena, Parameter *parameter, const Touch *touch) {
  Views *inputs = &parameter->inputs, *outputs = &parameter->outputs;
  if (touch->access & READ && views_find(inputs, touch->view) == inputs->count &&
      !is_covered(outputs, touch->view))
    PUSH(arena, *inputs, touch->view);
  if (!(touch->access & WRITE) || parameter->donated)
    return;
  size_t earlier = views_find(outputs, touch->view);
  if (earlier < outputs->count)
    memmove(outputs->at + earlier, outputs->at + earlier + 1,
            (--outputs->count - earlier) * sizeof(View *));
  PUSH(arena, *outputs, touch->view);
}

Parameter *signature_analyse(const Frame *frame) {
  Arena *arena = &frame->m->arena;
  size_t count = frame_argument_count(frame);
  Parameter *parameters = NEW(arena, Parameter, count);
  for (size_t i = 0; i < count; i++)
    parameters[i] = (Parameter){frame_argument(frame, i), argument_is_temporary(frame->function, i),
                                .donated = donated_to(frame->function, i) >= 0};
  /* An op reads before it writes, whatever the order of its operands. */
  for (size_t first = 0, end = 0; first < frame->touches.count; first = end)
    for (Access access = READ; access <= WRITE; access++)
      for (end = first;
           end < frame->touches.count && frame->touches.at[end].op == frame->touches.at[first].op;
           end++) {
        Touch touch = frame->touches.at[end];
        touch.access &= access;
        if (touch.view->root < count && !parameters[touch.view->root].temporary)
          record(arena, &parameters[touch.view->root], &touch);
      }
  return parameters;
}

/* The inputs, and then the outputs. NULL after the last. */
static const View *nth_view(const Parameter *parameter, size_t i) {
  if (i < parameter->inputs.count)
    return parameter->inputs.at[i];
  i -= parameter->inputs.count;
  return i < parameter->outputs.count ? parameter->outputs.at[i] : NULL;
}

bool parameter_is_bytes(const Parameter *parameter) {
  const View *view;
  for (size_t i = 0; (view = nth_view(parameter, i)); i++)
    if (view->element != parameter->whole->element)
      return true;
  return false;
}

const View *parameter_only_view(const Parameter *parameter) {
  const View *whole = parameter->whole, *first = nth_view(parameter, 0), *view;
  for (size_t i = 1; (view = nth_view(parameter, i)); i++)
    if (!views_equal(view, first))
      return NULL;
  return whole->shape.count == 1 && whole->element->width == 8 ? first : NULL;
}

bool parameter_is_overwritten(const Parameter *parameter) {
  return is_covered(&parameter->outputs, parameter->whole);
}
