/* What the rows of ops.def point to, and the helpers that those share. */
#pragma once

#include "dialects/forms.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

#include <inttypes.h>

extern const Syntax module_syntax, func_syntax, return_syntax, call_syntax, assert_syntax,
    constant_syntax, arith_syntax, cast_syntax, alloc_syntax, dealloc_syntax, view_syntax,
    reinterpret_syntax, dim_syntax, global_syntax, get_global_syntax, to_tensor_syntax,
    materialize_syntax, from_elements_syntax, value_syntax, functional_syntax, reduce_syntax,
    reduce_precision_syntax, tuple_syntax, tuple_element_syntax, convolution_syntax, source_syntax,
    processor_count_syntax, tensor_map_syntax, launch_syntax, attention_syntax, fault_syntax,
    for_syntax;

/* stablehlo_syntax.c. The first serves any op whose attributes have a `keyword` in its row. */
extern const Syntax keyword_syntax, slice_syntax, dot_general_syntax, custom_call_syntax,
    composite_syntax, barrier_syntax, mesh_syntax, constraint_syntax;

typedef bool Verify(Module *m, const Op *op);
Verify module_verify, func_verify, return_verify, assert_verify, constant_verify, arith_verify,
    index_cast_verify, alloc_verify, view_verify, reinterpret_verify, index_result_verify,
    global_verify, transfer_verify, from_elements_verify, real_result_verify, part_verify,
    bitcast_convert_verify, complex_verify, compare_verify, select_verify, sized_verify,
    gemm_verify, grouped_gemm_verify, cholesky_verify, pad_verify, custom_call_verify,
    kernel_verify, tensor_map_verify, launch_verify, value_fusion_verify, identity_verify,
    fault_verify, for_verify;

typedef bool CheckShapes(ShapeCheck *check, const Op *op);
CheckShapes view_check_shapes, dim_check_shapes, elementwise_check_shapes, constant_check_shapes,
    iota_check_shapes, broadcast_check_shapes, transpose_check_shapes, reshape_check_shapes,
    bitcast_check_shapes, slice_check_shapes, concatenate_check_shapes, pad_check_shapes,
    reverse_check_shapes, batch_norm_check_shapes, reduce_check_shapes, fusion_check_shapes,
    product_check_shapes, grouped_gemm_check_shapes, ragged_gemm_check_shapes,
    convolution_check_shapes, cholesky_check_shapes, plain_cholesky_check_shapes,
    triangular_solve_check_shapes, attention_check_shapes, mha_check_shapes;

/* Control flow. */
extern const Syntax while_syntax;
Verify while_verify, branches_verify, marker_verify, host_test_verify, host_body_verify;
const char *control_unsupported(const Op *op);

/* Computed indices, windows and order. */
extern const Syntax top_k_syntax;
CheckShapes gather_check_shapes, dynamic_update_slice_check_shapes, scatter_check_shapes,
    reduce_window_check_shapes, select_and_scatter_check_shapes, sort_check_shapes,
    top_k_check_shapes, real_dynamic_slice_check_shapes;
const char *real_dynamic_slice_unsupported(const Op *op);
const char *scalar_regions_unsupported(const Op *op);
/* Whether it is a tensor or a memref, as `kind` says, of rank 0. */
bool is_scalar_of(const Value *value, TypeKind kind, const Type *element);
/* The signature of the op's last region, or its first, for its first `count` operands. */
bool check_combiner(Module *m, const Op *op, int count);
bool check_comparator(Module *m, const Op *op, int count);

void product_decompose(Builder *b, const Op *op, Value **ports);
void grouped_gemm_decompose(Builder *b, const Op *op, Value **ports);
void convolution_decompose(Builder *b, const Op *op, Value **ports);
const char *convolution_unsupported(const Op *op);
void batch_norm_decompose(Builder *b, const Op *op, Value **ports);
void mha_decompose(Builder *b, const Op *op, Value **ports);
const char *mha_unsupported(const Op *op);
void plain_cholesky_decompose(Builder *b, const Op *op, Value **ports);
const char *triangular_solve_unsupported(const Op *op);
void custom_call_decompose(Builder *b, const Op *op, Value **ports);
const char *custom_call_unsupported(const Op *op);
void expectation_decompose(Builder *b, const Op *op, Value **ports);
const char *expectation_unsupported(const Op *op);
void square_decompose(Builder *b, const Op *op, Value **ports);
void conjugate_decompose(Builder *b, const Op *op, Value **ports);
void promoted_decompose(Builder *b, const Op *op, Value **ports);
void next_after_decompose(Builder *b, const Op *op, Value **ports);
const char *accuracy_unsupported(const Op *op);
const char *next_after_unsupported(const Op *op);
void reduce_precision_decompose(Builder *b, const Op *op, Value **ports);
const char *reduce_precision_unsupported(const Op *op);
void pieces_decompose(Builder *b, const Op *op, Value **ports);
void ragged_dot_decompose(Builder *b, const Op *op, Value **ports);
const char *ragged_dot_unsupported(const Op *op);
void dimension_size_decompose(Builder *b, const Op *op, Value **ports);
void symbolic_concatenate_decompose(Builder *b, const Op *op, Value **ports);
void symbolic_pad_decompose(Builder *b, const Op *op, Value **ports);
CheckShapes symbolic_concatenate_check_shapes, pieces_check_shapes, ragged_dot_check_shapes,
    dimension_size_check_shapes;
void identity_decompose(Builder *b, const Op *op, Value **ports);
void bitcast_decompose(Builder *b, const Op *op, Value **ports);

/* Checks an op against its row. */
bool verify_against_table(Module *m, const Op *op);
bool attr_fits(const Attr *attr, const AttrSpec *spec);
/* Checks the entries of a `tuning` dictionary. */
bool verify_tuning(Module *m, const Op *op, const Attr *tuning);
/* Checks that each definition dominates its uses, and that none enters an isolated op. */
bool verify_dominance(Module *m, Op *root);

/* "lhs", or "operand 3" where the name would not tell. */
const char *port_name(Module *m, const Op *op, int port);

/* These take ports of `op`, and report if the shapes cannot agree. */
bool same_size(ShapeCheck *check, const Op *op, int a, int64_t a_dimension, int b,
               int64_t b_dimension);
bool same_shape(ShapeCheck *check, const Op *op, int a, int b);
bool has_rank(ShapeCheck *check, const Op *op, int port, size_t rank);
/* For EQUAL or AT_LEAST. The op "expects" the `rule`, now or when it runs. */
bool require_sizes(ShapeCheck *check, const Op *op, const Formula *lhs, Predicate predicate,
                   const Formula *rhs, const char *rule);
/* Each entry of the attribute `name` is a different dimension, under `rank`. */
bool are_dimensions(ShapeCheck *check, const Op *op, const char *name, Ints dimensions, int rank);

/* The element types and the precision of a product whose first two operands are its matrices. */
bool check_product_elements(Module *m, const Op *op, const Type *result);
bool check_precision(Module *m, const Op *op, const Type *result);
/* The 16-bit float to which a promoted product's algorithm rounds both operands, or NULL. */
const Type *product_rounding(const Op *op);
/* That the last two dimensions of the port are there, and equal. */
bool is_square(ShapeCheck *check, const Op *op, int port);
/* Whether the memref's strides grow in this order of its dimensions. */
bool has_order(const Type *memref, Ints order);
/* That the layouts in its `backend_config` are those of its memrefs. */
bool check_convolution_layouts(Module *m, const Op *op);

/* `{attrs}? : type to type`, for the first operand and the result. Other operands are indices. */
bool parse_cast_types(Parser *p, OpState *state);
void print_cast_types(Printer *p, const Op *op);
/* `{attrs}? : type`, for all operands and the result, or a function type. */
bool parse_value_types(Parser *p, OpState *state);
/* ` operands {attrs}` */
void print_operands_and_attrs(Printer *p, const Op *op, const char *omit);
