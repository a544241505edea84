/* Checks an op against what its row of the table declares. */
#include "hooks.h"

const char *port_name(Module *m, const Op *op, int port) {
  const OperandSpec *specs = op_info(op)->operands;
  Span groups[MAX_GROUPS];
  int repeat;
  const OperandSpec *repeated = op_has(op, REPEATS) ? op_port_spec(op, port, &repeat) : NULL;
  if (repeated)
    return format(&m->arena, "%s of group %d", repeated->name, repeat);
  if (specs && op_groups(op, groups))
    for (int i = 0; specs[i].name; i++)
      if (groups[i].count == 1 && groups[i].first == port)
        return specs[i].name;
  return port < op->operand_count ? format(&m->arena, "operand %d", port)
                                  : format(&m->arena, "result %d", port - op->operand_count);
}

static bool is_enum(const Attr *attr, const void *info) {
  return attr->kind == ATTR_ENUM && attr->info == info;
}

bool attr_fits(const Attr *attr, const AttrSpec *spec) {
  switch (spec->is) {
  case IS_ANY: return true;
  case IS_UNIT: return attr->kind == ATTR_UNIT;
  case IS_FLAG: return attr->kind == ATTR_UNIT || attr_fits(attr, &(AttrSpec){.is = IS_BOOL});
  case IS_BOOL: return attr->kind == ATTR_INTEGER && type_is_bool(attr->type);
  case IS_INTEGER: return attr->kind == ATTR_INTEGER && !type_is_bool(attr->type);
  case IS_FLOAT: return attr->kind == ATTR_FLOAT;
  case IS_STRING:
    return attr->kind == ATTR_STRING && !attr->type && strlen(attr->data) == attr->count;
  case IS_SYMBOL: return attr->kind == ATTR_SYMBOL;
  case IS_TYPE: return attr->kind == ATTR_TYPE;
  case IS_ARRAY: return attr->kind == ATTR_ARRAY;
  case IS_TUNING: return attr->kind == ATTR_DICTIONARY;
  case IS_DENSE: return attr->kind == ATTR_DENSE || (attr->kind == ATTR_OPAQUE && attr->type);
  case IS_LIST: {
    /* A splat can claim any length, and a list is always written out for use. */
    int64_t length = attr_list_length(attr);
    return length >= 0 && (attr->kind != ATTR_DENSE || length <= 2 * (int64_t)MAX_RANK);
  }
  case IS_ENUM: return is_enum(attr, spec->info);
  case IS_INTEGER_OR_RECORD:
    return attr_fits(attr, &(AttrSpec){.is = attr->kind == ATTR_RECORD ? IS_RECORD : IS_INTEGER,
                                       .info = spec->info});
  case IS_RECORD: return attr->kind == ATTR_RECORD && attr->info == spec->info;
  case IS_ENUM_ARRAY:
    for (size_t i = 0; attr->kind == ATTR_ARRAY && i < attr->count; i++)
      if (!is_enum(attr_item(attr, i), spec->info))
        return false;
    return attr->kind == ATTR_ARRAY;
  }
  return false;
}

const char *attr_spec_text(Arena *arena, const AttrSpec *spec) {
  static const char *const plain[] = {
      "any attribute", "a unit",   "true or false",  "a unit, true or false",
      "an integer",    "a float",  "a string",       "a symbol",
      "a type",        "an array", "dense elements", "a list of integers",
      "a dictionary"};
  const EnumInfo *enumeration = spec->info;
  const RecordInfo *record = spec->info;
  if (spec->is == IS_RECORD || spec->is == IS_INTEGER_OR_RECORD)
    return format(arena, "%s#%s.%s<...>", spec->is == IS_RECORD ? "" : "an integer or ",
                  record->dialect, record->name);
  if (spec->is == IS_ENUM || spec->is == IS_ENUM_ARRAY)
    return format(arena, "%s#%s<%s ...>", spec->is == IS_ENUM ? "" : "an array of ",
                  enumeration->dialect, enumeration->name);
  return plain[spec->is];
}

/* Other attributes are kept and have no effect, so a slip of the finger would pass in silence. */
static const char *near_miss(const Op *op, const char *missing) {
  for (size_t i = 0; i < attr_count(op->attrs); i++) {
    Suggestion suggestion = {attr_entry(op->attrs, i).name};
    if (!strchr(suggestion.typed, '.') && !op_attr_spec(op_info(op), suggestion.typed))
      suggestion_offer(&suggestion, missing);
    if (suggestion.best)
      return suggestion.typed;
  }
  return NULL;
}

static bool verify_attrs(Module *m, const Op *op) {
  size_t declared = 0;
  bool incomplete = false;
  for (const AttrSpec *spec = op_info(op)->attrs; spec && spec->name; spec++) {
    const Attr *attr = op_attr(op, spec->name);
    declared += attr != NULL;
    incomplete |= !attr && spec->presence == REQUIRED;
    if (attr && !attr_fits(attr, spec))
      return op_error(m, op, "expects attribute '%s' to be %s, found %.200s", spec->name,
                      attr_spec_text(&m->arena, spec), attribute_text(m, attr));
    if (attr && spec->is == IS_TUNING && !verify_tuning(m, op, attr))
      return false;
  }
  bool suspect = declared < attr_count(op->attrs) && !op_has(op, STRUCTURAL);
  if (!incomplete && !suspect)
    return true;
  for (const AttrSpec *spec = op_info(op)->attrs; spec && spec->name; spec++) {
    bool required = spec->presence == REQUIRED;
    if ((!required && !suspect) || op_attr(op, spec->name))
      continue;
    const char *typed = near_miss(op, spec->name);
    if (typed)
      return op_error(m, op, "has no attribute '%s'; did you mean '%s'?", typed, spec->name);
    if (required)
      return op_error(m, op, "requires attribute '%s', %s", spec->name,
                      attr_spec_text(&m->arena, spec));
  }
  return true;
}

static Elements class_of(const Type *element) {
  return type_is_bool(element)           ? BOOLS
         : type_is_integral(element)     ? INTEGERS
         : element->kind == TYPE_FLOAT   ? FLOATS
         : element->kind == TYPE_COMPLEX ? COMPLEXES
                                         : ANY_ELEMENTS;
}

const char *elements_text(Arena *arena, Elements elements) {
  static const char *const names[] = {"boolean", "integer", "floating-point", "complex-type"};
  Text text = {.arena = arena};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (elements >> i & 1)
      text_printf(&text, "%s%s", text.length ? " or " : "", names[i]);
  return text_string(&text);
}

static bool verify_port(Module *m, const Op *op, const OperandSpec *spec, int port) {
  const Type *type = port_type(op, port);
  Takes takes = spec->takes != TAKES_DATA ? spec->takes
                : op_on_buffers(op)       ? TAKES_MEMREF
                                          : TAKES_TENSOR;
  static const struct {
    TypeKind kind;
    const char *name;
  } wanted[] = {[TAKES_MEMREF] = {TYPE_MEMREF, "memref"},
                [TAKES_TENSOR] = {TYPE_TENSOR, "tensor"},
                [TAKES_INDEX] = {TYPE_INDEX, "index"},
                [TAKES_TOKEN] = {TYPE_OPAQUE, "!mhlo.token"}};
  if (takes == TAKES_ANY || (type->kind == wanted[takes].kind &&
                             (!spec->elements || spec->elements & class_of(type->element))))
    return true;
  return op_error(m, op, "%s must be %s%s, found %s", port_name(m, op, port), wanted[takes].name,
                  spec->elements
                      ? format(&m->arena, " of %s values", elements_text(&m->arena, spec->elements))
                      : "",
                  type_text(m, type));
}

static bool wrong_ports(Module *m, const Op *op) {
  Text names = {.arena = &m->arena};
  for (const OperandSpec *spec = op_info(op)->operands; spec && spec->name; spec++)
    if (!spec->given_if || op_flag(op, spec->given_if))
      text_printf(&names, "%s%s%s", names.length ? ", " : "", spec->name,
                  (const char *[]){"", "?", "..."}[spec->arity]);
  const char *how = op_has(op, SEGMENTS) ? " as 'operandSegmentSizes' divides them" : "";
  if (op_has(op, REPEATS))
    how = op_on_buffers(op) && op->result_count
              ? " for each group, and no result"
              : format(&m->arena, " for each group, but group %d is incomplete",
                       op_on_buffers(op) ? op_repeats(op) : MIN(op_repeats(op), op->result_count));
  return op_error(m, op, "expects (%s)%s, found %d operand%s and %d result%s", text_string(&names),
                  how, op->operand_count, plural((size_t)op->operand_count), op->result_count,
                  plural((size_t)op->result_count));
}

static bool verify_ports(Module *m, const Op *op) {
  const OpInfo *info = op_info(op);
  Span groups[MAX_GROUPS];
  if (!op_groups(op, groups))
    return wrong_ports(m, op);
  bool values = op->dialect & COMPUTE_DIALECTS && !op_on_buffers(op);
  if (!values && info->results != ANY_NUMBER && op->result_count != info->results)
    return op_error(m, op, "expects %d result%s, found %d", info->results,
                    plural((size_t)info->results), op->result_count);
  if (info->regions != ANY_NUMBER && op->region_count != info->regions)
    return op_error(m, op, "expects %d region%s, found %d", info->regions,
                    plural((size_t)info->regions), op->region_count);
  if (op_has(op, REPEATS)) {
    for (int port = 0; port < op_port_count(op); port++)
      if (!verify_port(m, op, op_port_spec(op, port, NULL), port))
        return false;
    return true;
  }
  for (int i = 0; info->operands && info->operands[i].name; i++)
    for (int port = groups[i].first; port < groups[i].first + groups[i].count; port++)
      if (!verify_port(m, op, &info->operands[i], port))
        return false;
  return true;
}

static bool verify_alike(Module *m, const Op *op) {
  bool shape = op_has(op, SAME_SHAPE), element = op_has(op, SAME_ELEMENT);
  for (int i = 1; (shape || element) && i < op_port_count(op); i++) {
    const Type *first = port_type(op, 0), *other = port_type(op, i);
    if ((shape && !shapes_compatible(first, other)) ||
        (element && first->element != other->element))
      return op_error(m, op, "requires %s, found %s and %s",
                      shape && element ? "all operands to have the same type"
                      : shape          ? "the same shape for all operands"
                                       : "the same element type for all operands",
                      type_text(m, first), type_text(m, other));
  }
  return true;
}

bool verify_against_table(Module *m, const Op *op) {
  return verify_attrs(m, op) && verify_ports(m, op) && verify_alike(m, op);
}
