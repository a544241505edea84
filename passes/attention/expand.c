/* The first step of --fuse-attention: replaces each attention that asks for it by plain ops.
 *
 * Before:  %o = lmhlo_gpu.attention(%q, %k, %v) {implementation = COMPOSITE}
 * After:   %s = mhlo.dot_general %q, %k
 *          ...
 *          %y = mhlo.dot_general %e, %v {lmhlo_gpu.composite}
 */
#include "../tidy.h"
#include "dialects/hints.h"
#include "match.h"

static bool is_composite(const Op *op) {
  const Attr *implementation = op->kind == OP_ATTENTION ? op_attr(op, "implementation") : NULL;
  return implementation && op->result_count &&
         string_is(attr_enum_name(implementation), "COMPOSITE");
}

bool expand_composite_attention(Module *m, Op *function) {
  bool expanded = false;
  FOR_EACH_OP_SAFELY (op, op_body(function)) {
    if (!is_composite(op))
      continue;
    /* Afterwards nothing would say which inputs are lengths. */
    if (!expanded && !hint_random_inputs(m, function))
      return false;
    expanded = true;
    attention_expand(m, op);
  }
  return !expanded || tidy_function(m, function);
}
