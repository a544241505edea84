/* The kinds and the checks of fusions. */
#include "dialects/fusion.h"
#include "hooks.h"

const char *const fusion_kind_names[] = {"loop", "reduction",   "triangular", "indexing",
                                         "gemm", "convolution", "attention"};

FusionKind op_fusion_kind(const Op *op) {
  switch (op->kind) {
  case OP_DOT:
  case OP_DOT_GENERAL:
  case OP_GEMM:
  case OP_GEMM_BIAS:
  case OP_GROUPED_GEMM:
  case OP_RAGGED_GEMM: return FUSION_GEMM;
  case OP_CONVOLUTION:
  case OP_CONV_FUSED:
  case OP_CONV_FUSED_SIDE: return FUSION_CONVOLUTION;
  case OP_ATTENTION: return FUSION_ATTENTION;
  case OP_CHOLESKY:
  case OP_TRIANGULAR_SOLVE: return FUSION_TRIANGULAR;
  case OP_DYNAMIC_UPDATE_SLICE:
  case OP_REDUCE_WINDOW:
  case OP_SCATTER:
  case OP_SELECT_AND_SCATTER:
  case OP_SORT:
  case OP_TOP_K: return FUSION_INDEXING;
  case OP_REDUCE: return FUSION_REDUCTION;
  default: return FUSION_LOOP;
  }
}

FusionKind fusion_kind(const Op *fusion) {
  FusionKind kind = FUSION_LOOP;
  FOR_EACH_OP (op, op_body(fusion))
    kind = MAX(kind, op_fusion_kind(op));
  return kind;
}

void dissolve_fusion(Op *fusion) {
  Block *body = op_body(fusion);
  for (int i = 0; i < fusion->operand_count; i++)
    value_replace(body->arguments.at[i], op_operand(fusion, i));
  for (int i = 0; i < fusion->result_count; i++)
    value_replace(&fusion->results[i], op_operand(body->last, i));
  while (body->first != body->last)
    op_move(fusion->block, fusion, body->first);
  op_erase(fusion);
}

bool fusion_check_shapes(ShapeCheck *check, const Op *op) {
  if (op_body(op)->arguments.count || op_body(op)->last->kind != OP_TERMINATOR)
    return op_error(check->m, op,
                    "expects a region without arguments that ends in 'lmhlo.terminator'");
  FOR_EACH_OP (nested, op_body(op))
    if (nested->next && !nested->foreign && !op_is_pure(nested) && nested->kind != OP_TO_TENSOR &&
        nested->kind != OP_MATERIALIZE)
      return op_error(check->m, nested,
                      "is in a fusion, which takes only loads, stores and ops on values");
  return true;
}

bool value_fusion_verify(Module *m, const Op *op) {
  const Block *body = op_body(op);
  bool ok = body->arguments.count == (size_t)op->operand_count && body->last->kind == OP_YIELD &&
            body->last->operand_count == op->result_count;
  for (int i = 0; ok && i < op->operand_count; i++)
    ok = body->arguments.at[i]->type == operand_type(op, i) &&
         operand_type(op, i)->kind != TYPE_MEMREF;
  for (int i = 0; ok && i < op->result_count; i++)
    ok = operand_type(body->last, i) == op->results[i].type &&
         op->results[i].type->kind == TYPE_TENSOR;
  if (!ok)
    return op_error(m, op,
                    "expects a region that takes its operands, which are not memrefs, and ends in "
                    "an 'mhlo.return' of its results, which are tensors");
  FOR_EACH_OP (nested, body)
    if (nested->next && !nested->foreign && !op_is_pure(nested))
      return op_error(m, nested, "is in an 'mhlo.fusion', which takes only ops on values");
  return true;
}
