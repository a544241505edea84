/* Turns what MLIR and the dialects wrote between 2020 and 2024 into today's IR, as it is parsed,
 * so that nothing after the parser knows about it. */
#include "parser_internal.h"

/* tensor-store ::= `%tensor` `,` `%memref` `:` memref-type */
static bool parse_tensor_store(Parser *p, OpState *state) {
  const Type *type = parse_operands(p, state) ? parse_attrs_and_type(p, state) : NULL;
  if (!expect_memref(p, type))
    return false;
  PUSH(&p->scratch, state->operand_types, type_tensor(p->m, type->shape, type->element));
  PUSH(&p->scratch, state->operand_types, type);
  return true;
}

static const Syntax tensor_store_syntax = {parse_tensor_store};

static const struct {
  const char *old, *name;
  const Syntax *syntax;
} renamed_ops[] = {
    {"module", "builtin.module"},
    {"func", "func.func"},
    {"builtin.func", "func.func"},
    {"return", "func.return"},
    {"call", "func.call"},
    {"assert", "cf.assert"},
    {"constant", "arith.constant"},
    {"addi", "arith.addi"},
    {"subi", "arith.subi"},
    {"muli", "arith.muli"},
    {"index_cast", "arith.index_cast"},
    {"alloc", "memref.alloc"},
    {"dealloc", "memref.dealloc"},
    {"view", "memref.view"},
    {"dim", "memref.dim"},
    {"memref_reinterpret_cast", "memref.reinterpret_cast"},
    {"global_memref", "memref.global"},
    {"get_global_memref", "memref.get_global"},
    {"tensor_load", "bufferization.to_tensor"},
    {"memref.tensor_load", "bufferization.to_tensor"},
    {"tensor_store", "bufferization.materialize_in_destination", &tensor_store_syntax},
    {"memref.tensor_store", "bufferization.materialize_in_destination", &tensor_store_syntax},
    {"module_terminator", "lmhlo.terminator"}, /* See legacy_is_dropped. */
    {"chlo.tan", "stablehlo.tan"},
    {"mhlo.dynamic-slice", "mhlo.dynamic_slice"},
    {"mhlo.dynamic-update-slice", "mhlo.dynamic_update_slice"},
};

static size_t find_renamed(const char *name) {
  size_t i = 0;
  name += starts_with(name, "std.") ? 4 : 0;
  while (i < COUNT_OF(renamed_ops) && !string_is(renamed_ops[i].old, name))
    i++;
  return i;
}

const char *legacy_op_name(const char *name) {
  size_t i = find_renamed(name);
  return i < COUNT_OF(renamed_ops) ? renamed_ops[i].name : name;
}

const Syntax *legacy_syntax(const char *name) {
  size_t i = find_renamed(name);
  return i < COUNT_OF(renamed_ops) ? renamed_ops[i].syntax : NULL;
}

static bool is_spelled(const OpState *state, const char *part) {
  return memmem(state->name.start, state->name.length, part, strlen(part));
}

bool legacy_is_dropped(const OpState *state) {
  return state->kind == OP_TERMINATOR && is_spelled(state, "module_terminator") &&
         !state->operands.count && !state->result_types.count && !state->regions.count;
}

const Attr *legacy_parse_strides(Parser *p) {
  int64_t offset = DYNAMIC;
  Ints strides;
  Loc loc = p->token.loc;
  bool ok =
      expect_word(p, "offset") && expect(p, ':') && (accept(p, '?') || parse_integer(p, &offset)) &&
      expect(p, ',') && expect_word(p, "strides") && expect(p, ':') &&
      parse_int_list(p, true, &strides) &&
      (ints_find(strides, 0) < 0 || parse_error(p, loc, "expected strides that are not zero"));
  return ok ? attr_strided(p->m, strides, offset) : NULL;
}

static NamedAttr *find_attr(OpState *state, const char *name) {
  for (size_t i = 0; i < state->attrs.count; i++)
    if (string_is(state->attrs.at[i].name, name))
      return &state->attrs.at[i];
  return NULL;
}

static void add_if_absent(Parser *p, OpState *state, const char *name, const Attr *value) {
  if (!find_attr(state, name))
    state_attr(p, state, name, value);
}

static NamedAttr *rename_attr(OpState *state, const char *old, const char *name) {
  NamedAttr *attr = find_attr(state, old);
  if (attr)
    attr->name = name;
  return attr;
}

static const Attr *upgrade_enum(Parser *p, Loc loc, const EnumInfo *info, const Attr *value) {
  return value->kind == ATTR_STRING ? enum_from_name(p, loc, info, attr_text(value)) : value;
}

/* Enumerations were strings, records were dictionaries, and dense arrays were other lists. */
static const Attr *upgrade_value(Parser *p, const OpState *state, const AttrSpec *spec,
                                 const Attr *value) {
  Loc loc = state->name.loc;
  if (spec->is == IS_ENUM)
    return upgrade_enum(p, loc, spec->info, value);
  if (spec->is == IS_RECORD && value->kind == ATTR_DICTIONARY)
    return record_from_entries(p, loc, spec->info, value->data, value->count);
  if (spec->is == IS_ENUM_ARRAY && value->kind == ATTR_ARRAY) {
    const Attr **items = NEW(&p->scratch, const Attr *, value->count);
    for (size_t i = 0; i < value->count; i++)
      if (!(items[i] = upgrade_enum(p, loc, spec->info, attr_item(value, i))))
        return NULL;
    return attr_array(p->m, items, value->count);
  }
  bool segments = spec->is == IS_LIST && string_is(spec->name, "operandSegmentSizes");
  if (!(segments || (spec->is == IS_LIST && state->dialect == MEMREF)) ||
      attr_list_length(value) < 0 || attr_list_length(value) > MAX_RANK)
    return value;
  Ints list = attr_list(p->m, value);
  int64_t items[MAX_RANK];
  /* A symbolic size was -1. */
  for (size_t i = 0; i < list.count; i++)
    items[i] = list.at[i] == -1 && string_is(spec->name, "static_sizes") ? DYNAMIC : list.at[i];
  return attr_dense_array(p->m, segments ? 32 : 64, (Ints){items, list.count});
}

/* lmhlo.dot had no dimension numbers at first. */
static const Attr *plain_dot(Module *m, const Type *lhs) {
  const Attr *fields[] = {NULL, NULL, attr_dense_array(m, 64, INTS(type_rank(lhs) - 1)),
                          attr_dense_array(m, 64, INTS(0))};
  return attr_record(m, &dot_record, fields);
}

/* Before an op had segments, it had no more than one group that could vary. */
static void add_segments(Parser *p, OpState *state) {
  int64_t count = (int64_t)state->operands.count;
  Ints sizes = state->kind == OP_ALLOC       ? INTS(count, 0)
               : state->kind == OP_MATMUL    ? INTS(1, 1, 1, 1, count > 4, 0)
               : state->kind == OP_MATMUL_F8 ? INTS(1, 1, 1, 1, 1, 1, 1, 1, 0, count > 8)
               : state->kind == OP_MHA       ? INTS(1, 1, 1, 0, 0, 1, 1, count > 5)
                                             : (Ints){0};
  /* An attention may leave them out if it has only its four required tensors. */
  static const int64_t required[MAX_GROUPS] = {1, 1, 1, 1};
  if (state->kind == OP_ATTENTION)
    for (sizes.at = required; op_table[OP_ATTENTION].operands[sizes.count].name;)
      sizes.count++;
  if (sizes.count && !find_attr(state, "operandSegmentSizes"))
    state_attr(p, state, "operandSegmentSizes", attr_dense_array(p->m, 32, sizes));
}

static void upgrade_names(Parser *p, OpState *state) {
  Module *m = p->m;
  NamedAttr *attr;
  if (op_table[state->kind].traits & SEGMENTS) {
    rename_attr(state, "operand_segment_sizes", "operandSegmentSizes");
    add_segments(p, state);
  }
  switch (state->kind) {
  case OP_FUNC:
    if (!find_attr(state, "function_type"))
      rename_attr(state, "type", "function_type");
    /* A declaration could once be public. */
    if (state->regions.count && !state->regions.at->first && !is_spelled(state, "func.func"))
      add_if_absent(p, state, "sym_visibility", attr_string(m, "private"));
    break;
  case OP_ADDI:
  case OP_SUBI:
  case OP_MULI:
    attr = find_attr(state, "overflowFlags");
    if (attr && attr->value->text && string_is(attr->value->text, "#arith.overflow<none>"))
      attr->value = NULL;
    break;
  case OP_DOT_GENERAL:
    if (state->dialect == LMHLO && state->operand_types.count &&
        type_rank(state->operand_types.at[0]))
      add_if_absent(p, state, "dot_dimension_numbers", plain_dot(m, state->operand_types.at[0]));
    break;
  case OP_MATERIALIZE:
    if (is_spelled(state, "tensor_store"))
      add_if_absent(p, state, "writable", attr_unit(m));
    break;
  case OP_CHOLESKY:
    attr = rename_attr(state, "is_upper", "is_lower");
    if (attr && attr->value->kind == ATTR_INTEGER)
      attr->value = attr_integer(m, attr->value->type, !attr->value->bits);
    break;
  case OP_GEMM:
  case OP_GEMM_BIAS:
    if (rename_attr(state, "alpha", "alpha_real"))
      add_if_absent(p, state, "alpha_imag", attr_float(m, type_float(m, FORMAT_F64), 0));
    break;
  case OP_ATTENTION:
    if (!state->regions.count)
      PUSH(&p->scratch, state->regions, (Region){0});
    break;
  case OP_MHA: rename_attr(state, "isFlashAttention", "is_flash_attention"); break;
  default: break;
  }
}

bool legacy_upgrade(Parser *p, OpState *state) {
  upgrade_names(p, state);
  for (size_t i = 0; i < state->attrs.count; i++) {
    NamedAttr *attr = &state->attrs.at[i];
    const AttrSpec *spec = attr->value ? op_attr_spec(&op_table[state->kind], attr->name) : NULL;
    if (spec && !(attr->value = upgrade_value(p, state, spec, attr->value)))
      return false;
  }
  return true;
}
