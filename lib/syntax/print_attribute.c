/* Prints attributes. */
#include "ir/scalar.h"
#include "syntax/printer.h"

#include <ctype.h>

static void print_hex_byte(char *to, unsigned char byte) {
  to[0] = "0123456789ABCDEF"[byte >> 4];
  to[1] = "0123456789ABCDEF"[byte & 15];
}

void print_string(Printer *p, const char *bytes, size_t length) {
  text_char(p->out, '"');
  for (size_t i = 0; i < length; i++) {
    char escape[3] = {'\\', '\\'};
    if (bytes[i] == '\\') {
      text_bytes(p->out, escape, 2);
    } else if (bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '"') {
      text_char(p->out, bytes[i]);
    } else {
      print_hex_byte(escape + 1, (unsigned char)bytes[i]);
      text_bytes(p->out, escape, 3);
    }
  }
  text_char(p->out, '"');
}

static void print_name(Printer *p, const char *name) {
  bool bare = isalpha((unsigned char)*name) || *name == '_';
  for (const char *c = name; bare && *c; c++)
    bare = isalnum((unsigned char)*c) || *c == '_' || *c == '$' || *c == '.';
  if (bare)
    print_text(p, name);
  else
    print_string(p, name, strlen(name));
}

void print_symbol_name(Printer *p, const char *name) {
  text_char(p->out, '@');
  print_name(p, name);
}

static void print_size(Printer *p, int64_t size) {
  if (size == DYNAMIC)
    text_char(p->out, '?');
  else
    text_integer(p->out, size);
}

static void print_list(Printer *p, Ints ints, bool dynamic) {
  text_char(p->out, '[');
  for (size_t i = 0; i < ints.count; i++) {
    print_text(p, i ? ", " : "");
    if (dynamic)
      print_size(p, ints.at[i]);
    else
      text_integer(p->out, ints.at[i]);
  }
  text_char(p->out, ']');
}

void print_ints(Printer *p, Ints ints) { print_list(p, ints, false); }

/* Returns whether the literal shows, without a type, that it is a float or an integer. */
static bool print_number(Printer *p, const Type *type, uint64_t bits) {
  if (type->kind == TYPE_FLOAT)
    return float_print(p->out, type->format, bits);
  if (type_is_bool(type) && type->signedness == SIGNLESS)
    print_text(p, bits ? "true" : "false");
  else if (type->signedness == UNSIGNED)
    text_unsigned(p->out, low_bits(bits, type->width));
  else
    text_integer(p->out, sign_extend(bits, type->width));
  return true;
}

static void print_element(Printer *p, const Type *type, const char *element) {
  if (type->kind != TYPE_COMPLEX) {
    print_number(p, type, bits_load(element, element_bytes(type)));
    return;
  }
  print_text(p, "(");
  print_element(p, type->element, element);
  print_text(p, ",");
  print_element(p, type->element, element + element_bytes(type->element));
  print_text(p, ")");
}

static void print_rows(Printer *p, const Type *type, size_t dimension, const char **next) {
  if (dimension == type->shape.count) {
    print_element(p, type->element, *next);
    *next += element_bytes(type->element);
    return;
  }
  text_char(p->out, '[');
  for (int64_t i = 0; i < type->shape.at[dimension]; i++) {
    print_text(p, i ? ", " : "");
    print_rows(p, type, dimension + 1, next);
  }
  text_char(p->out, ']');
}

static void print_hex(Printer *p, const Attr *dense) {
  const unsigned char *bytes = dense->data;
  bool packed = type_is_bool(dense->type->element);
  size_t length =
      packed ? (dense->count + 7) / 8 : dense->count * (size_t)element_bytes(dense->type->element);
  print_text(p, "\"0x");
  char *out = text_reserve(p->out, 2 * length);
  for (size_t i = 0; i < length; i++) {
    unsigned byte = packed ? 0 : bytes[i];
    for (size_t bit = 0; packed && bit < 8 && 8 * i + bit < dense->count; bit++)
      byte |= (unsigned)bytes[8 * i + bit] << bit;
    print_hex_byte(out + 2 * i, (unsigned char)byte);
  }
  p->out->length += 2 * length;
  print_text(p, "\"");
}

void print_elements(Printer *p, const Attr *dense) {
  const char *next = dense->data;
  if (dense->kind == ATTR_OPAQUE) {
    print_text(p, dense->text);
    return;
  }
  if (p->options.elide && dense->count > 1 && (int64_t)dense->count > p->options.elide_above) {
    print_text(p, "dense_resource<__elided__>");
    return;
  }
  print_text(p, "dense<");
  if (dense->count == 1)
    print_element(p, dense->type->element, next);
  else if (dense->count > (p->options.hex_chosen ? (uint64_t)p->options.hex_above : 100))
    print_hex(p, dense);
  else if (dense->count)
    print_rows(p, dense->type, 0, &next);
  print_text(p, ">");
}

static bool is_negative(const Attr *e) {
  return e->affine == AFFINE_CONSTANT && attr_integer_value(e) < 0;
}

/* An operand of anything but `+` is tight, and needs parentheses unless it is a leaf. */
static void print_affine(Printer *p, const Attr *e, bool tight) {
  if (e->affine <= AFFINE_SYMBOL) {
    print_text(p, e->affine == AFFINE_DIMENSION ? "d" : e->affine == AFFINE_SYMBOL ? "s" : "");
    text_integer(p->out, attr_integer_value(e));
    return;
  }
  static const char *const operators[] = {" + ", " * ", " floordiv ", " ceildiv ", " mod "};
  const Attr *left = attr_item(e, 0), *right = attr_item(e, 1);
  bool adds = e->affine == AFFINE_ADD;
  print_text(p, tight ? "(" : "");
  if (e->affine == AFFINE_MULTIPLY && is_negative(right) && attr_integer_value(right) == -1) {
    print_text(p, "-");
    print_affine(p, left, true);
  } else if (adds && (is_negative(right) ||
                      (right->affine == AFFINE_MULTIPLY && is_negative(attr_item(right, 1)) &&
                       attr_item(right, 0)->affine != AFFINE_MULTIPLY &&
                       attr_item(right, 0)->affine != AFFINE_CONSTANT))) {
    int64_t amount = -attr_integer_value(is_negative(right) ? right : attr_item(right, 1));
    print_affine(p, left, false);
    print_text(p, " - ");
    if (!is_negative(right))
      print_affine(p, attr_item(right, 0), true);
    if (is_negative(right) || amount != 1) {
      print_text(p, is_negative(right) ? "" : " * ");
      text_integer(p->out, amount);
    }
  } else {
    print_affine(p, left, !adds);
    print_text(p, operators[e->affine - AFFINE_ADD]);
    print_affine(p, right, !adds || right->affine == AFFINE_ADD);
  }
  print_text(p, tight ? ")" : "");
}

static void print_affine_map(Printer *p, const Attr *map) {
  print_text(p, "affine_map<(");
  for (uint32_t i = 0; i < (uint32_t)map->bits; i++)
    text_printf(p->out, "%sd%u", i ? ", " : "", i);
  print_text(p, ")");
  for (uint32_t i = 0; i < map->bits >> 32; i++)
    text_printf(p->out, "%ss%u", i ? ", " : "[", i);
  print_text(p, map->bits >> 32 ? "] -> (" : " -> (");
  for (size_t i = 0; i < map->count; i++) {
    print_text(p, i ? ", " : "");
    print_affine(p, attr_item(map, i), false);
  }
  print_text(p, ")>");
}

void print_conv_dimensions(Printer *p, const Attr *record) {
  for (size_t group = 0; group < 3; group++) {
    Ints spatial = attr_ints(attr_item(record, 3 * group + 2));
    int64_t first = attr_integer_value(attr_item(record, 3 * group));
    int64_t second = attr_integer_value(attr_item(record, 3 * group + 1));
    print_text(p, (const char *[]){"[", "x[", "->["}[group]);
    for (size_t i = 0, labelled = 0; labelled < spatial.count + 2; i++) {
      int axis = ints_find(spatial, (int64_t)i), role = (int64_t)i == first    ? 0
                                                        : (int64_t)i == second ? 1
                                                                               : 2;
      print_text(p, i ? ", " : "");
      if (axis >= 0)
        text_integer(p->out, axis);
      else
        text_char(p->out, (group == 1 ? "io?" : "bf?")[role]);
      labelled += axis >= 0 || role < 2;
    }
    print_text(p, "]");
  }
}

void print_fields(Printer *p, const Attr *record) {
  const FieldInfo *fields = ((const RecordInfo *)record->info)->fields;
  const char *separator = "";
  for (size_t i = 0; i < record->count; i++) {
    const Attr *value = attr_item(record, i);
    if (fields[i].optional && !value->bits && !value->count)
      continue;
    print_text(p, separator);
    print_text(p, fields[i].name);
    print_text(p, " = ");
    if (fields[i].kind == FIELD_LIST)
      print_ints(p, attr_ints(value));
    else if (fields[i].kind == FIELD_TYPE)
      print_type(p, value->type);
    else
      print_number(p, value->type, value->bits);
    separator = ", ";
  }
}

static const char *spelled(const Printer *p, const char *dialect) {
  return p->respelled && string_is(dialect, "mhlo") ? dialect_name(p->respelled) : dialect;
}

static void print_record(Printer *p, const Attr *record) {
  const RecordInfo *info = record->info;
  print_text(p, "#");
  print_text(p, spelled(p, info->dialect));
  print_text(p, ".");
  print_text(p, info->name);
  print_text(p, "<");
  (info == &conv_record ? print_conv_dimensions : print_fields)(p, record);
  print_text(p, ">");
}

/* The attribute's alias, which is made on first use, after those of any locations inside it. */
static size_t alias_number(Printer *p, Aliases *aliases, const Attr *attr) {
  if (!map_get_of(&aliases->numbers, attr)) {
    for (size_t i = 0; attr->kind > ATTR_LOC_FILE && i < attr->count; i++)
      alias_number(p, aliases, attr_item(attr, i));
    PUSH(&p->arena, aliases->list, attr);
    *map_slot_of(&p->arena, &aliases->numbers, attr) =
        arena_copy(&p->arena, &aliases->list.count, sizeof(size_t));
  }
  return *(size_t *)map_get_of(&aliases->numbers, attr) - 1;
}

static void print_alias(Printer *p, const char *name, Aliases *aliases, const Attr *attr) {
  size_t number = alias_number(p, aliases, attr);
  print_text(p, name);
  if (number)
    text_unsigned(p->out, number);
}

static void print_location(Printer *p, const Attr *location, bool alias, bool nested_alias) {
  if (alias) {
    print_alias(p, "#loc", &p->locations, location);
    return;
  }
  if (location->text)
    print_string(p, location->text, strlen(location->text));
  if (location->kind == ATTR_LOC_FILE) {
    static const char *const before[][4] = {
        {":", ":"}, {":", ":", " to :"}, {":", ":", " to ", ":"}};
    for (size_t i = 0; i < location->count; i++) {
      print_text(p, before[location->count - 2][i]);
      text_integer(p->out, attr_ints(location).at[i]);
    }
    return;
  }
  bool fused = location->kind == ATTR_LOC_FUSED;
  print_text(p, location->kind == ATTR_LOC_UNKNOWN    ? "unknown"
                : fused                               ? "fused"
                : location->kind == ATTR_LOC_CALLSITE ? "callsite"
                                                      : "");
  if (location->info) {
    print_text(p, "<");
    print_text(p, attribute_text(p->m, location->info));
    print_text(p, ">");
  }
  print_text(p, fused ? "[" : location->count ? "(" : "");
  for (size_t i = 0; i < location->count; i++) {
    print_text(p, !i ? "" : fused ? ", " : " at ");
    print_location(p, attr_item(location, i), nested_alias, nested_alias);
  }
  print_text(p, fused ? "]" : location->count ? ")" : "");
}

static void print_loc(Printer *p, const Attr *location, bool alias, bool nested_alias) {
  print_text(p, "loc(");
  print_location(p, location, alias, nested_alias);
  print_text(p, ")");
}

void print_origin(Printer *p, Origin origin) {
  if (!p->options.debug_info)
    return;
  print_text(p, " ");
  print_loc(p, origin_location(p->m, origin), !p->options.local_scope, false);
}

void print_alias_definition(Printer *p, const Attr *attr) {
  if (attr->kind == ATTR_AFFINE_MAP)
    print_affine_map(p, attr);
  else
    print_loc(p, attr, false, true);
}

bool print_dictionary(Printer *p, const char *prefix, const Attr *dictionary,
                      bool (*wanted)(const char *name, const void *context), const void *context) {
  bool any = false;
  for (size_t i = 0; i < attr_count(dictionary); i++) {
    NamedAttr entry = attr_entry(dictionary, i);
    if (wanted && !wanted(entry.name, context))
      continue;
    print_text(p, any ? ", " : prefix);
    print_text(p, any ? "" : "{");
    any = true;
    print_name(p, entry.name);
    if (entry.value->kind != ATTR_UNIT) {
      print_text(p, " = ");
      print_attribute(p, entry.value);
    }
  }
  print_text(p, any ? "}" : "");
  return any;
}

/* Inside an array, i64 and f64 go without saying. */
static void print_number_attribute(Printer *p, const Attr *attr, bool in_array) {
  const Type *type = attr->type;
  bool plain = print_number(p, type, attr->bits);
  bool signless = type->kind == TYPE_INTEGER && type->signedness == SIGNLESS;
  bool usual = (signless && type->width == 64) || type->format == &float_formats[FORMAT_F64];
  if (!(signless && type->width == 1) && !(in_array && plain && usual))
    print_colon_type(p, type);
}

static void print_array(Printer *p, const Attr *array) {
  print_text(p, "[");
  for (size_t i = 0; i < array->count; i++) {
    const Attr *item = attr_item(array, i);
    print_text(p, i ? ", " : "");
    if (item->kind == ATTR_INTEGER || item->kind == ATTR_FLOAT)
      print_number_attribute(p, item, true);
    else
      print_attribute(p, item);
  }
  print_text(p, "]");
}

static void print_dense_array(Printer *p, const Attr *array) {
  print_text(p, "array<");
  print_type(p, array->type);
  for (size_t i = 0; i < array->count; i++) {
    print_text(p, i ? ", " : ": ");
    print_number(p, array->type, (uint64_t)attr_ints(array).at[i]);
  }
  print_text(p, ">");
}

static void print_strided(Printer *p, const Attr *layout) {
  print_text(p, "strided<");
  print_list(p, attr_ints(layout), true);
  if (layout->bits) {
    print_text(p, ", offset: ");
    print_size(p, attr_integer_value(layout));
  }
  print_text(p, ">");
}

static void print_attribute_anew(Printer *p, const void *what) {
  const Attr *attr = what;
  const EnumInfo *enumeration = attr->info;
  switch (attr->kind) {
  case ATTR_UNIT: print_text(p, "unit"); break;
  case ATTR_INTEGER:
  case ATTR_FLOAT: print_number_attribute(p, attr, false); break;
  case ATTR_TYPE: print_type(p, attr->type); break;
  case ATTR_ARRAY: print_array(p, attr); break;
  case ATTR_DENSE_ARRAY: print_dense_array(p, attr); break;
  case ATTR_STRIDED: print_strided(p, attr); break;
  case ATTR_RECORD: print_record(p, attr); break;
  case ATTR_DICTIONARY: print_text(p, print_dictionary(p, "", attr, NULL, NULL) ? "" : "{}"); break;
  case ATTR_ENUM:
    text_printf(p->out, "#%s<%s %s>", spelled(p, enumeration->dialect), enumeration->name,
                attr_enum_name(attr));
    break;
  case ATTR_SYMBOL:
    for (size_t i = 0; i < attr->count; i++) {
      print_text(p, i ? "::" : "");
      print_symbol_name(p, attr_text(attr_item(attr, i)));
    }
    break;
  case ATTR_AFFINE_MAP:
    if (p->options.local_scope)
      print_affine_map(p, attr);
    else
      print_alias(p, "#map", &p->maps, attr);
    break;
  case ATTR_STRING:
  case ATTR_DENSE:
  case ATTR_OPAQUE:
    if (attr->kind == ATTR_STRING)
      print_string(p, attr->data, attr->count);
    else
      print_elements(p, attr);
    if (attr->type)
      print_colon_type(p, attr->type);
    break;
  default: print_loc(p, attr, false, false);
  }
}

void print_attribute(Printer *p, const Attr *attr) {
  print_remembered(p, attr, print_attribute_anew);
}

const char *attribute_text(Module *m, const Attr *attr) {
  Text text = {.arena = &m->arena};
  print_attribute(&(Printer){m, &text, {.local_scope = true}}, attr);
  return text_string(&text);
}

const char *ints_text(Module *m, Ints ints) {
  Text text = {.arena = &m->arena};
  print_list(&(Printer){m, &text}, ints, true);
  return text_string(&text);
}
