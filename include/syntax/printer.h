/* Prints IR as MLIR 19 does, and what an op's custom syntax may ask of the printer. */
#pragma once

#include "ir/ir.h"

typedef struct PrintOptions {
  bool generic, debug_info;
  bool local_scope; /* No aliases. */
  bool elide;       /* Leaves out dense elements that number more than elide_above. */
  int64_t elide_above;
  bool hex_chosen;   /* Dense elements are hex if they number more than hex_above, or else 100. */
  int64_t hex_above; /* -1 is never. */
} PrintOptions;

/* Appends the op, with the aliases that it uses. Only IR that verifies has a custom form. */
void print_ir(Text *out, Module *m, const Op *op, PrintOptions options);

/* For messages. They last as long as the module. */
const char *type_text(Module *m, const Type *type);
const char *attribute_text(Module *m, const Attr *attr);
const char *ints_text(Module *m, Ints ints);

typedef struct Aliases {
  Map numbers; /* Attribute to its number, plus 1. */
  LIST(const Attr *) list;
} Aliases;

/* Where in the output a type or an attribute was last printed. */
typedef struct Printed {
  const void *what;
  size_t offset, length;
  Dialect respelled;
} Printed;
enum { PRINTED_COUNT = 256 };

struct Printer {
  Module *m;
  Text *out;
  PrintOptions options;
  Arena arena;
  int indent;
  Aliases maps, locations;
  Printed *printed;  /* Optional. */
  Dialect respelled; /* If not 0, the op's own, in which mhlo's attributes are then spelled. */
};

static inline void print_text(Printer *p, const char *text) { text_append(p->out, text); }
/* Ends the line, and indents the next. */
void print_newline(Printer *p);
void print_string(Printer *p, const char *bytes, size_t length);
void print_symbol_name(Printer *p, const char *name);
/* `[1, 2]` */
void print_ints(Printer *p, Ints ints);
void print_type(Printer *p, const Type *type);
void print_types(Printer *p, Types types);
void print_attribute(Printer *p, const Attr *attr);
/* `dense<...>` without its type. */
void print_elements(Printer *p, const Attr *dense);
/* `name = value, ...` */
void print_fields(Printer *p, const Attr *record);
void print_conv_dimensions(Printer *p, const Attr *record);
/* ` loc(...)`, if debug information is wanted. */
void print_origin(Printer *p, Origin origin);

void print_value(Printer *p, const Value *value);
/* Operands from `first` up to `end`, with commas between. */
void print_operands(Printer *p, const Op *op, int first, int end);
/* All of them, after a space if there are any. */
void print_all_operands(Printer *p, const Op *op);
void print_operand_types(Printer *p, const Op *op, int first);
/* `prefix` and `{attributes}`, if there are any, without those named in the space-separated `omit`.
 */
void print_attrs(Printer *p, const Op *op, const char *prefix, const char *omit);
/* ` : type` */
void print_colon_type(Printer *p, const Type *type);
/* ` : (operand types) -> results` */
void print_signature(Printer *p, const Op *op);
/* `%name: type {attributes} loc(...)` */
void print_region_argument(Printer *p, const Value *argument, const Attr *attrs);
/* Without `label`, the caller has shown the first block's arguments. */
void print_region(Printer *p, const Region *region, bool label);

/* Calls `print`, unless it can copy what that lately gave for the same type or attribute. */
void print_remembered(Printer *p, const void *what, void (*print)(Printer *p, const void *what));
/* Sets Value.number throughout `op`, as printing reads it. */
void number_values(Printer *p, const Op *op);
/* Without the `#map = ` or `#loc = ` that would otherwise stand for it. */
void print_alias_definition(Printer *p, const Attr *attr);
/* `{a = 1}`, with the entries that `wanted` accepts. Returns whether there were any. */
bool print_dictionary(Printer *p, const char *prefix, const Attr *dictionary,
                      bool (*wanted)(const char *name, const void *context), const void *context);
