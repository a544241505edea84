// RUN: gpu-opt %s -verify-shapes -verify-diagnostics

func.func @f0(%a: tensor<2x2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{expects lhs to be a vector or a matrix}}
  %0 = "mhlo.dot"(%a, %b) : (tensor<2x2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

func.func @f1(%a: memref<2x3xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects dimension 1 of lhs to equal dimension 0 of rhs, found 3 and 2}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x3xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f2(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{lists dimension 0 of lhs as both batching and contracting}}
  "lmhlo.dot"(%a, %b, %c) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0], lhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f3(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects as many batching dimensions in lhs as in rhs, found 1 and 0}}
  "lmhlo.dot"(%a, %b, %c) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f4(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects as many contracting dimensions in lhs as in rhs, found 1 and 0}}
  "lmhlo.dot"(%a, %b, %c) {dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f5(%a: memref<2x2xf32>, %b: memref<2x2xf16>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{cannot multiply f32 by f16 to give f32}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf16>, memref<2x2xf32>) -> ()
  return
}

func.func @f6(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{does not support precision PACKED_NIBBLE}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {precision_config = ["PACKED_NIBBLE"], alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f7(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects alpha_imag to be 0 for f32}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 1.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f8(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %c: memref<2x2xi32>) {
  // expected-error @+1 {{expects whole numbers as alpha and beta for i32}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {beta = 0.5, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xi32>, memref<2x2xi32>, memref<2x2xi32>) -> ()
  return
}

func.func @alpha_out_of_range(%a: memref<2x2xi8>, %c: memref<2x2xi8>) {
  // expected-error @+1 {{expects whole numbers as alpha and beta for i8, within its range}}
  "lmhlo_gpu.gemm"(%a, %a, %c) {alpha_real = 200.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xi8>, memref<2x2xi8>, memref<2x2xi8>) -> ()
  return
}

func.func @beta_out_of_range(%a: memref<2x2xui8>, %c: memref<2x2xui32>) {
  // expected-error @+1 {{expects whole numbers as alpha and beta for ui32, within its range}}
  "lmhlo_gpu.gemm"(%a, %a, %c) {beta = -1.0, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xui8>, memref<2x2xui8>, memref<2x2xui32>) -> ()
  return
}

func.func @f9(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xi32>, %d: memref<2x2xf32>) {
  // expected-error @+1 {{expects bias to hold numbers of the output's kind}}
  "lmhlo_gpu.gemm_bias"(%a, %b, %c, %d) {beta = 1.0, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xi32>, memref<2x2xf32>) -> ()
  return
}

func.func @f10(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>, %d: memref<2x2xf32>) {
  // expected-error @+1 {{expects a bias and no aux operand with epilogue BiasRelu}}
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %d) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, beta = 0.0, epilogue = #lmhlo_gpu<epilogue BiasRelu>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 0>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f11(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %c: memref<2x2xi32>, %d: memref<2x2xi32>) {
  // expected-error @+1 {{expects floats with epilogue Gelu}}
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %d) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, beta = 0.0, epilogue = #lmhlo_gpu<epilogue Gelu>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 0>} : (memref<2x2xi32>, memref<2x2xi32>, memref<2x2xi32>, memref<2x2xi32>) -> ()
  return
}

func.func @f12(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>, %d: memref<2x2xf32>, %e: memref<2xi32>) {
  // expected-error @+1 {{expects bias to hold numbers of the output's kind}}
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %d, %e) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, beta = 0.0, epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<2xi32>) -> ()
  return
}

func.func @f13(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>, %d: memref<2x2xf32>, %e: memref<3xf32>) {
  // expected-error @+1 {{expects a bias as long as the output's innermost dimensions}}
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %d, %e) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, beta = 0.0, epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<3xf32>) -> ()
  return
}
