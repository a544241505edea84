// RUN: gpu-opt %s --split-input-file --verify-diagnostics --compile=target=gfx942

func.func @keyword(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected 'dims', found 'dim'}}
  %0 = stablehlo.reverse %x, dim = [0] : tensor<2xf32>
}

// -----

func.func @no_decomposition() {
  // expected-error @+1 {{expects @missing to name a 'func.func' of this module}}
  stablehlo.composite "my.op" {decomposition = @missing} : () -> ()
  return
}

// -----

func.func @barrier(%x: tensor<2xf32>) {
  // expected-error @+1 {{expects results of its operands' types}}
  %0 = "stablehlo.optimization_barrier"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @shapes(%x: tensor<2x3xf32>, %w: tensor<4x3x5xf32>, %sizes: tensor<3xi32>) {
  // expected-error @+1 {{expects 'dimension' to be dimensions of a rank-2 shape, found 2}}
  %0 = stablehlo.get_dimension_size %x, dim = 2 : (tensor<2x3xf32>) -> tensor<i32>
  // expected-error @+1 {{expects dimension 0 of group_sizes to equal dimension 0 of rhs}}
  %1 = "chlo.ragged_dot"(%x, %w, %sizes) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1],
      lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}>
      : (tensor<2x3xf32>, tensor<4x3x5xf32>, tensor<3xi32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @all_at_once(%x: tensor<2x2xf32>, %p: tensor<i1>) -> tensor<2x2xf32> {
  // expected-error @+1 {{@lapack_sgetrf_ffi is not supported: gpuir does not have this target}}
  %0 = stablehlo.custom_call @lapack_sgetrf_ffi(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-error @+1 {{give the factor and info, and have 'uplo' or 'lower'}}
  %1:2 = stablehlo.custom_call @lapack_spotrf_ffi(%0) : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  // expected-error @+1 {{it must take two matrices, give one, and have 'side'}}
  %2 = stablehlo.custom_call @lapack_strsm_ffi(%x, %1#0) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-error @+1 {{it must take two tensors of one type, and give nothing}}
  stablehlo.custom_call @check.expect_eq(%x, %p) : (tensor<2x2xf32>, tensor<i1>) -> ()
  // expected-error @+1 {{its condition must follow from the arguments' sizes alone}}
  stablehlo.custom_call @shape_assertion(%p) : (tensor<i1>) -> ()
  // expected-error @+1 {{it needs at least one bit of exponent}}
  %3 = stablehlo.reduce_precision %2, format = e0m2 : tensor<2x2xf32>
  return %3 : tensor<2x2xf32>
}
