/* Prints types. */
#include "syntax/printer.h"

void print_remembered(Printer *p, const void *what, void (*print)(Printer *p, const void *what)) {
  Printed *last = p->printed ? &p->printed[(uintptr_t)what / 8 % PRINTED_COUNT] : &(Printed){0};
  size_t start = p->out->length;
  if (last->respelled == p->respelled && last->what == what) {
    char *to = text_reserve(p->out, last->length);
    memcpy(to, p->out->data + last->offset, last->length);
    p->out->length += last->length;
  } else {
    print(p, what);
  }
  *last = (Printed){what, start, p->out->length - start, p->respelled};
}

void print_types(Printer *p, Types types) {
  for (size_t i = 0; i < types.count; i++) {
    print_text(p, i ? ", " : "");
    print_type(p, types.at[i]);
  }
}

static void print_shaped(Printer *p, const Type *type) {
  print_text(p, type->kind == TYPE_MEMREF   ? "memref<"
                : type->kind == TYPE_TENSOR ? "tensor<"
                                            : "vector<");
  print_text(p, type->unranked ? "*x" : "");
  for (size_t i = 0; i < type->shape.count; i++) {
    if (type->shape.at[i] == DYNAMIC)
      text_char(p->out, '?');
    else
      text_integer(p->out, type->shape.at[i]);
    text_char(p->out, 'x');
  }
  print_type(p, type->element);
  if (type->layout) {
    print_text(p, ", ");
    print_attribute(p, type->layout);
  }
  if (type->space) {
    print_text(p, ", ");
    if (type->kind == TYPE_MEMREF && type->space->kind == ATTR_INTEGER &&
        type->space->type == type_integer(p->m, 64))
      text_integer(p->out, attr_integer_value(type->space));
    else
      print_attribute(p, type->space);
  }
  text_char(p->out, '>');
}

static void print_function_type(Printer *p, const Type *type) {
  bool bare = type->results.count == 1 && type->results.at[0]->kind != TYPE_FUNCTION;
  print_text(p, "(");
  print_types(p, type->inputs);
  print_text(p, bare ? ") -> " : ") -> (");
  print_types(p, type->results);
  print_text(p, bare ? "" : ")");
}

static void print_type_anew(Printer *p, const void *what) {
  const Type *type = what;
  if (type_is_shaped(type)) {
    print_shaped(p, type);
  } else if (type->kind == TYPE_FUNCTION) {
    print_function_type(p, type);
  } else if (type->kind == TYPE_TUPLE) {
    print_text(p, "tuple<");
    print_types(p, type->inputs);
    print_text(p, ">");
  } else {
    element_name(p->out, type);
  }
}

void print_type(Printer *p, const Type *type) { print_remembered(p, type, print_type_anew); }

void print_colon_type(Printer *p, const Type *type) {
  print_text(p, " : ");
  print_type(p, type);
}

const char *type_text(Module *m, const Type *type) { return attribute_text(m, attr_type(m, type)); }
