/* Custom calls: those that JAX prints, in terms of gpuir's own ops, and the checks of lmhlo's. */
#include "hooks.h"
#include "plain.h"

static bool is_identity(const Op *op) {
  bool same = op->operand_count == op->result_count;
  for (int i = 0; same && i < op->operand_count; i++)
    same = operand_type(op, i) == op->results[i].type;
  return same;
}

bool identity_verify(Module *m, const Op *op) {
  return is_identity(op) || op_error(m, op, "expects results of its operands' types");
}

void identity_decompose(Builder *b, const Op *op, Value **ports) {
  for (int i = 0; i < op->operand_count; i++)
    ports[op->operand_count + i] = ports[i];
}

static const char *identity_unsupported(const Op *op) {
  return is_identity(op) ? NULL : "its results must have its operands' types";
}

/* With symbolic sizes, the shapes of the results come last. Those follow from the other operands.
 */
static int data_operands(const Op *op) {
  const Attr *shapes = op_attr(op, "indices_of_shape_operands");
  return op->operand_count - (shapes ? (int)attr_list_length(shapes) : 0);
}

/* LAPACK's options are letters, as ui8. Gives 0 unless the option is one of the `letters`. */
static int option(const Op *op, const char *name, const char *letters) {
  const Attr *config = op_attr(op, "mhlo.backend_config");
  config = config ? config : op_attr(op, "backend_config");
  const Attr *value = config && config->kind == ATTR_DICTIONARY ? dictionary_get(config, name) : 0;
  if (!value || value->kind != ATTR_INTEGER || value->bits > 'Z')
    return 0;
  int letter = type_is_bool(value->type) ? "UL"[value->bits] : (int)value->bits;
  return strchr(letters, letter) ? letter : 0;
}

/* The GPU libraries have a flag in place of LAPACK's letter. */
static int triangle(const Op *op) {
  int letter = option(op, "uplo", "LU");
  return letter ? letter : option(op, "lower", "LU");
}

static const char *potrf_unsupported(const Op *op) {
  return data_operands(op) == 1 && op->result_count == 2 && triangle(op)
             ? NULL
             : "it must take a matrix, give the factor and info, and have 'uplo' or 'lower'";
}

static void potrf_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  Op *cholesky = build_op(b, OP_CHOLESKY, VALUES(ports[0]), op_result_types(&m->arena, op),
                          DICTIONARY(m, {"is_lower", attr_bool(m, triangle(op) == 'L')}));
  for (int i = 0; i < op->result_count; i++)
    ports[op->operand_count + i] = &cholesky->results[i];
}

static const char *trsm_unsupported(const Op *op) {
  bool has_options = triangle(op) && option(op, "side", "LR") && option(op, "diag", "UN") &&
                     option(op, "trans_x", "NTC");
  bool has_alpha = data_operands(op) == 3 && !type_rank(operand_type(op, 2));
  return (data_operands(op) == 2 || has_alpha) && op->result_count == 1 && has_options
             ? NULL
             : "it must take two matrices, give one, and have 'side', 'uplo', 'trans_x' and 'diag'";
}

/* Older versions of JAX pass a factor for the right side. */
static void trsm_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  int letter = option(op, "trans_x", "NTC");
  const char *transpose = letter == 'N' ? "NO_TRANSPOSE" : letter == 'T' ? "TRANSPOSE" : "ADJOINT";
  Value *side = ports[1];
  if (data_operands(op) == 3)
    side = build_binary(b, OP_MULTIPLY, side, build_broadcast(b, ports[2], (Ints){0}, side));
  ports[op->operand_count] =
      build_value(b, OP_TRIANGULAR_SOLVE, VALUES(ports[0], side), op->results->type,
                  DICTIONARY(m, {"left_side", attr_bool(m, option(op, "side", "L"))},
                             {"lower", attr_bool(m, triangle(op) == 'L')},
                             {"unit_diagonal", attr_bool(m, option(op, "diag", "U"))},
                             {"transpose_a", attr_enum(m, &transpose_enum, transpose)}));
}

/* --import-stablehlo has replaced those that can run. */
static const char *assertion_unsupported(const Op *op) {
  return "its condition must follow from the arguments' sizes alone";
}

static const char *window_unsupported(const Op *op) {
  return "a cumulative sum, or any other window, needs a static size along its dimension";
}

static const char *top_k_unsupported(const Op *op) { return "top_k needs a static k"; }

typedef struct CallTarget {
  const char *names; /* With spaces between. */
  const char *(*unsupported)(const Op *op);
  void (*decompose)(Builder *b, const Op *op, Value **ports);
} CallTarget;

static const CallTarget call_targets[] = {
    {"check.expect_eq check.expect_close check.expect_almost_eq", expectation_unsupported,
     expectation_decompose},
    {"lapack_spotrf_ffi lapack_dpotrf_ffi lapack_cpotrf_ffi lapack_zpotrf_ffi cusolver_potrf_ffi "
     "hipsolver_potrf_ffi",
     potrf_unsupported, potrf_decompose},
    {"lapack_strsm_ffi lapack_dtrsm_ffi lapack_ctrsm_ffi lapack_ztrsm_ffi", trsm_unsupported,
     trsm_decompose},
    {"shape_assertion", assertion_unsupported},
    {"stablehlo.dynamic_reduce_window", window_unsupported},
    {"stablehlo.dynamic_top_k", top_k_unsupported},
    {"Sharding annotate_device_placement LayoutConstraint", identity_unsupported,
     identity_decompose},
};

static const CallTarget *target_of(const Op *op) {
  for (size_t i = 0; i < COUNT_OF(call_targets); i++)
    if (is_listed(attr_text(op_attr(op, "call_target_name")), call_targets[i].names))
      return &call_targets[i];
  return NULL;
}

const char *custom_call_unsupported(const Op *op) {
  const CallTarget *target = target_of(op);
  if (!target)
    return "gpuir does not have this target";
  for (int port = 0; port < op_port_count(op); port++)
    if (port_type(op, port)->kind != TYPE_TENSOR)
      return "it must take and give tensors";
  return target->unsupported(op);
}

void custom_call_decompose(Builder *b, const Op *op, Value **ports) {
  target_of(op)->decompose(b, op, ports);
}

static bool verify_mapping(Module *m, const Op *op, const char *what, int64_t count,
                           int64_t targets, Ints mapping) {
  if ((int64_t)mapping.count != count)
    return op_error(m, op,
                    "number of entries in the mapping for %s (%zu) should match the number of "
                    "%s for the operation (%" PRId64 ")",
                    what, mapping.count, what, count);
  for (size_t i = 0; i < mapping.count; i++) {
    if (mapping.at[i] < 0 || mapping.at[i] >= targets)
      return op_error(m, op,
                      "entries in mapping for %s must be >= 0 and less than target's number "
                      "of %s (%" PRId64 ")",
                      what, what, targets);
    if (ints_find(mapping, mapping.at[i]) != (int)i)
      return op_error(m, op, "entry %" PRId64 " cannot appear more than once in the mapping for %s",
                      mapping.at[i], what);
  }
  return true;
}

bool custom_call_verify(Module *m, const Op *op) {
  const Attr *mapping = op_attr(op, "target_arg_mapping");
  Ints counts = op_list(m, op, "operandSegmentSizes");
  for (size_t i = 0; mapping && i < 2; i++)
    if (!verify_mapping(m, op, i ? "results" : "args", counts.at[i],
                        attr_integer_value(attr_item(mapping, i)),
                        attr_ints(attr_item(mapping, 2 + i))))
      return false;
  return true;
}
