/* Scopes, and the code of indices, loads and stores. */
#include "scope.h"
#include "ir/buffer.h"
#include "table.h"

#include <inttypes.h>
#include <stdlib.h>

Scope *scope_create(Kernel *k, Scope *outer, int run) {
  Scope *s = NEW(k->arena, Scope, 1);
  *s = (Scope){k,          outer,
               run,        index_variable(k->algebra, "lane", index_constant(k->algebra, run), 1),
               {k->arena}, {k->arena},
               {k->arena}};
  return s;
}

Scope *scope_beside(const Scope *s) {
  Scope *beside = scope_create(s->k, NULL, s->run);
  beside->lane = s->lane;
  return beside;
}

static void append_lines(Text *out, const Text *lines, int indent) {
  for (size_t at = 0, length; at < lines->length; at += length + 1) {
    length =
        (size_t)((char *)memchr(lines->data + at, '\n', lines->length - at) - lines->data) - at;
    text_printf(out, "%*s%.*s\n", indent, "", (int)length, lines->data + at);
  }
}

void scope_finish(const Scope *s, Text *out, int indent) {
  append_lines(out, &s->before, indent);
  if (s->inside.length) {
    text_printf(out, "%*sUNROLL for (int lane = 0; lane < %d; lane++) {\n", indent, "", s->run);
    append_lines(out, &s->inside, indent + 2);
    text_printf(out, "%*s}\n", indent, "");
  }
  append_lines(out, &s->after, indent);
}

void scope_nest(Scope *s, const char *head, const Scope *inner) {
  text_printf(&s->before, "%s {\n", head);
  scope_finish(inner, &s->before, 2);
  text_append(&s->before, "}\n");
}

void scope_define(const Scope *s, const char *signature) {
  kernel_printf(s->k, "\n  DEVICE %s const {\n", signature);
  scope_finish(s, &s->k->problem, 4);
  kernel_printf(s->k, "  }\n");
}

Code scope_let(Scope *s, const char *type, const char *prefix, Code expression) {
  Code name = {kernel_name(s->k, prefix), expression.varies};
  text_printf(name.varies ? &s->inside : &s->before, "const %s %s = %s;\n", type, name.text,
              expression.text);
  return name;
}

typedef struct Key {
  const void *what, *where, *guard;
} Key;

/* What was computed under a guard is of no use where that may be false. */
const Code *scope_recall(const Scope *s, const void *what, const void *where) {
  const Code *code = map_get(&s->known, &(Key){what, where, s->guard.text}, sizeof(Key));
  for (const Scope *at = s; at && !code; at = at->outer)
    code = map_get(&at->known, &(Key){what, where}, sizeof(Key));
  return code;
}

Code scope_remember(Scope *s, const void *what, const void *where, Code code) {
  Arena *arena = s->k->arena;
  *map_slot(arena, &s->known, arena_copy(arena, &(Key){what, where, s->guard.text}, sizeof(Key)),
            sizeof(Key)) = arena_copy(arena, &code, sizeof code);
  return code;
}

const Index *scope_axis(Scope *s, const char *name, const Index *size) {
  return index_add(s->k->algebra, index_variable(s->k->algebra, name, size, s->run), s->lane);
}

static bool is_wide(const Index *index) { return index_magnitude(index) > INT32_MAX; }

/* Dividing without a sign is cheaper, and the numerator is never negative. */
static Code quotient_code(Scope *s, const Atom *atom) {
  const Code *known = scope_recall(s, atom, NULL);
  if (known)
    return *known;
  Code numerator = index_code(s, atom->numerator), divisor = index_code(s, atom->bound);
  const char *type =
      index_highest(atom->numerator) > UINT32_MAX || index_highest(atom->bound) > UINT32_MAX
          ? "u64"
          : "u32";
  int64_t constant;
  /* A guard may be false because a size is 0. */
  if (!index_is_constant(atom->bound, &constant))
    divisor.text =
        format(s->k->arena, s->guard.text ? "larger<%s>(%s, 1)" : "%s(%s)", type, divisor.text);
  const char *text = format(s->k->arena, "%s(%s) / %s", type, numerator.text, divisor.text);
  return scope_remember(
      s, atom, NULL,
      scope_let(s, atom->highest > INT32_MAX ? "i64" : "int", "q", (Code){text, numerator.varies}));
}

static void print_term(Scope *s, Text *text, Term term, bool wide, bool *varies) {
  Text factors = {.arena = s->k->arena};
  int64_t coefficient = term.coefficient;
  for (size_t i = 0; i < term.degree; i++) {
    const Atom *atom = term.atoms[i];
    Code factor = {atom->name,
                   atom->lane || (s->lane->count && atom == s->lane->terms[0].atoms[0])};
    if (atom->kind == ATOM_QUOTIENT)
      factor = quotient_code(s, atom);
    else if (atom->kind == ATOM_SYMBOL)
      factor.text = kernel_parameter(s->k, atom->owner, NO_ACCESS);
    if (coefficient % atom->unit == 0)
      coefficient /= atom->unit;
    else
      factor.text = format(s->k->arena, "(%s / %" PRId64 ")", factor.text, atom->unit);
    bool widens = wide && !i && atom->kind != ATOM_SYMBOL;
    text_printf(&factors, widens ? "%si64(%s)" : "%s%s", i ? " * " : "", factor.text);
    *varies |= factor.varies;
  }
  text_append(text, coefficient < 0 ? (text->length ? " - " : "-") : text->length ? " + " : "");
  uint64_t magnitude = coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient;
  text_append(text, text_string(&factors));
  if (magnitude != 1 || !term.degree)
    text_printf(text, "%s%" PRIu64, term.degree ? " * " : "", magnitude);
}

Code index_code(Scope *s, const Index *index) {
  Text text = {.arena = s->k->arena};
  bool varies = false;
  for (size_t i = 0; i < index->count; i++)
    print_term(s, &text, index->terms[i], is_wide(index), &varies);
  return (Code){index->count ? text_string(&text) : "0", varies};
}

void define_size(Kernel *k, const char *name, const Index *size) {
  kernel_printf(k, "  DEVICE Int %s() const { return %s; }\n", name,
                index_code(scope_create(k, NULL, 1), size).text);
}

Address address_of(Kernel *k, Value *buffer, const Point *point) {
  if (k->table)
    return table_address(k, buffer, point);
  const Point *strides = kernel_strides(k, buffer);
  const Index *offset = index_constant(k->algebra, 0);
  for (size_t i = 0; i < point->rank; i++)
    offset =
        index_add(k->algebra, offset, index_multiply(k->algebra, point->at[i], strides->at[i]));
  return (Address){buffer, offset};
}

bool address_is_run(Kernel *k, Address address, const Index *variable, int run, const Index **first,
                    int64_t *bytes) {
  const Index *stride;
  if (!index_split(k->algebra, address.offset, variable, &stride, first) || !index_is(stride, 1))
    return false;
  int64_t element = element_bytes(address.buffer->type->element);
  *bytes = MIN(index_alignment(*first, run) * element, buffer_alignment(address.buffer));
  return true;
}

const char *run_code(Scope *s, Address address, const Index *variable, int run) {
  const Index *first;
  int64_t bytes;
  if (!address_is_run(s->k, address, variable, run, &first, &bytes))
    return NULL;
  return format(s->k->arena, "load<%d, %" PRId64 ">(%s + (%s))", run, bytes,
                kernel_parameter(s->k, address.buffer, READ), index_code(s, first).text);
}

/* Whether kernels/arch/buffer.hip can reach all of the buffer, from an address that waves share. */
static bool is_near(const Kernel *k, const Value *buffer) {
  enum { MOST_BYTES = INT32_MAX - (1 << 24) };
  Layout layout;
  memref_layout(buffer->type, &layout);
  bool near = !target_is_nvidia(k->target) && !k->table && type_is_static(buffer->type);
  for (int i = 0; i < type_rank(buffer->type); i++)
    near &= layout.strides[i] >= 0;
  layout.offset = 0;
  return near && layout_span(buffer->type->shape, &layout) <=
                     MOST_BYTES / element_bytes(buffer->type->element);
}

/* A run from `first` on, or zeros where the scope's guard does not hold. */
static Code guarded_run(Scope *s, Value *buffer, const Index *first, int run, int64_t bytes) {
  Kernel *k = s->k;
  bool near = is_near(k, buffer);
  if (near)
    kernel_include(k, "buffer");
  Code offset = index_code(s, first);
  return (Code){format(k->arena, "load%s_if<%d, %" PRId64 ">(%s, %s%s (%s))", near ? "_near" : "",
                       run, bytes, s->guard.text, kernel_parameter(k, buffer, READ),
                       near ? "," : " +", offset.text),
                offset.varies || s->guard.varies};
}

static Code load_run(Scope *s, Address address) {
  const Index *first;
  int64_t bytes;
  if (!s->guard.text)
    return (Code){run_code(s, address, s->lane, s->run)};
  return !s->guard.varies && address_is_run(s->k, address, s->lane, s->run, &first, &bytes)
             ? guarded_run(s, address.buffer, first, s->run, bytes)
             : (Code){0};
}

static Code load_element(Scope *s, Address address) {
  Kernel *k = s->k;
  int64_t bytes = element_bytes(type_real_part(address.buffer->type->element));
  Code code = s->guard.text ? guarded_run(s, address.buffer, address.offset, 1, bytes)
                            : index_code(s, address.offset);
  code.text = s->guard.text ? format(k->arena, "%s[0]", code.text)
                            : format(k->arena, "%s[%s]", kernel_parameter(k, address.buffer, READ),
                                     code.text);
  return code;
}

Code emit_load(Scope *s, Address address) {
  Kernel *k = s->k;
  const char *buffer = kernel_parameter(k, address.buffer, READ),
             *type = stored_type(k, address.buffer->type->element);
  const Code *known = scope_recall(s, buffer, address.offset);
  if (known)
    return *known;
  Code code;
  if (s->intercept && !s->guard.text && s->intercept(s, address, &code))
    return scope_remember(s, buffer, address.offset, code);
  code = load_run(s, address);
  if (code.text) {
    code = scope_let(s, format(k->arena, "Run<%s, %d>", type, s->run), "run", code);
    code = (Code){format(k->arena, "%s[lane]", code.text), true};
  } else {
    code = scope_let(s, type, "element", load_element(s, address));
  }
  return scope_remember(s, buffer, address.offset, code);
}

/* Puts each lane's code in a Run, and returns its name. */
static const char *collect_lanes(Scope *s, const char *type, Code code) {
  const char *name = kernel_name(s->k, "result");
  text_printf(&s->before, "Run<%s, %d> %s;\n", type, s->run, name);
  text_printf(&s->inside, "%s[lane] = %s;\n", name, code.text);
  return name;
}

void scope_return(Scope *s, const char *type, Code code) {
  const char *run = collect_lanes(s, type, code);
  text_printf(&s->after, "return %s;\n", run);
}

Code lane_code(const Scope *s, const char *run) {
  return (Code){format(s->k->arena, "%s[%s]", run, s->run > 1 ? "lane" : "0"), s->run > 1};
}

/* Stores follow the lanes' loop, so that a run that is written in place has been read. */
void emit_store(Scope *s, Address address, Code value, const char *condition) {
  Kernel *k = s->k;
  const Type *element = address.buffer->type->element;
  const char *buffer = kernel_parameter(k, address.buffer, WRITE), *type = stored_type(k, element);
  const char *test = condition ? format(k->arena, "if (%s) ", condition) : "";
  const char *given = value.narrow ? type : computed_type(k, element);
  const Index *first;
  int64_t bytes;
  if (address_is_run(k, address, s->lane, s->run, &first, &bytes)) {
    const char *run = collect_lanes(s, given, value);
    text_printf(&s->after, "%sstore<%" PRId64 ">(%s + (%s), narrow_run<%s>(%s));\n", test, bytes,
                buffer, index_code(s, first).text, type, run);
  } else if (s->run == 1) {
    text_printf(&s->after, "%s%s[%s] = narrow<%s>(%s);\n", test, buffer,
                index_code(s, address.offset).text, type, value.text);
  } else {
    const char *offsets =
        collect_lanes(s, is_wide(address.offset) ? "i64" : "int", index_code(s, address.offset));
    const char *run = collect_lanes(s, given, value);
    text_printf(
        &s->after,
        "UNROLL for (int lane = 0; lane < %d; lane++) %s%s[%s[lane]] = narrow<%s>(%s[lane]);\n",
        s->run, test, buffer, offsets, type, run);
  }
}

OpList fusion_stores(Kernel *k) {
  OpList stores = {0};
  FOR_EACH_OP (op, op_body(k->fusion))
    if (op->kind == OP_MATERIALIZE)
      PUSH(k->arena, stores, op);
  return stores;
}
