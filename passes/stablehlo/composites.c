/* jax.export wraps CHLO's ops in composites, whose decompositions are far slower than the ops. */
#include "dialects/verify.h"
#include "import.h"

static OpKind chlo_op_named(const char *name) {
  for (OpKind kind = 1; starts_with(name, "chlo.") && kind < OP_COUNT; kind++)
    if (op_table[kind].dialects & CHLO && string_is(op_table[kind].name, name + strlen("chlo.")))
      return kind;
  return OP_UNREGISTERED;
}

/* A composite holds only builtin attributes, so a record is an array of lists, and a case of an
 * enumeration is a string. NULL if the value is neither. */
static const Attr *unpack(Module *m, const AttrSpec *spec, const Attr *value) {
  if (spec->is != IS_RECORD && spec->is != IS_ENUM_ARRAY)
    return value;
  if (value->kind != ATTR_ARRAY || value->count >= MAX_FIELDS)
    return NULL;
  const Attr *items[MAX_FIELDS] = {0};
  for (size_t i = 0; i < value->count; i++) {
    const Attr *item = attr_item(value, i);
    if (spec->is == IS_RECORD && attr_list_length(item) >= 0 && attr_list_length(item) <= MAX_RANK)
      items[i] = attr_dense_array(m, 64, attr_list(m, item));
    else if (spec->is == IS_ENUM_ARRAY && item->kind == ATTR_STRING)
      items[i] = attr_enum(m, spec->info, attr_text(item));
    if (!items[i])
      return NULL;
  }
  return spec->is == IS_RECORD ? attr_record(m, spec->info, items)
                               : attr_array(m, items, value->count);
}

/* NULL unless the composite is such an op, and gpuir can run that. */
static Op *build_named(Builder *b, const Op *composite) {
  Module *m = b->m;
  OpKind kind = chlo_op_named(attr_text(op_attr(composite, "name")));
  const Attr *packed = op_attr(composite, "composite_attributes"), *attrs = NULL;
  if (!kind || (packed && packed->kind != ATTR_DICTIONARY))
    return NULL;
  for (size_t i = 0; i < attr_count(packed); i++) {
    NamedAttr entry = attr_entry(packed, i);
    const AttrSpec *spec = op_attr_spec(&op_table[kind], entry.name);
    const Attr *value = spec ? unpack(m, spec, entry.value) : NULL;
    if (!value)
      return NULL;
    attrs = dictionary_with(m, attrs, entry.name, value);
  }
  Op *op = build_op(b, kind, op_operands(&m->arena, composite),
                    op_result_types(&m->arena, composite), attrs);
  op->dialect = CHLO;
  if (op_can_run(m, op))
    return op;
  op_erase(op);
  return NULL;
}

void expand_composite(Module *m, Op *composite) {
  Builder b = builder_before(m, composite);
  Op *op = build_named(&b, composite);
  if (!op)
    op = build_op(&b, OP_CALL, op_operands(&m->arena, composite),
                  op_result_types(&m->arena, composite),
                  DICTIONARY(m, {"callee", op_attr(composite, "decomposition")}));
  for (int i = 0; i < op->result_count; i++)
    value_replace(&composite->results[i], &op->results[i]);
  op_erase(composite);
}
