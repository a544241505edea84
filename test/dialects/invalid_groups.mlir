// RUN: gpu-opt %s --split-input-file --verify-shapes --verify-diagnostics -o /dev/null

func.func @no_groups() {
  // expected-error @+1 {{expects (lhs, rhs, output) for each group, but group 0 is incomplete}}
  "lmhlo_gpu.grouped_gemm"()
      : () -> ()
  return
}

// -----

func.func @incomplete(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: memref<3x4xf16>) {
  // expected-error @+1 {{expects (lhs, rhs, output) for each group, but group 1 is incomplete, found 5 operands}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<3x4xf16>) -> ()
  return
}

// -----

func.func @bias_left_out(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: memref<3x4xf16>, %f: memref<2x4xf16>) {
  // expected-error @+1 {{expects (lhs, rhs, bias, output) for each group, but group 1 is incomplete}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f) {has_bias = true}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @result_left_out(%a: tensor<2x3xf16>, %b: tensor<3x4xf16>, %c: tensor<2x3xf16>, %d: tensor<3x4xf16>) {
  // expected-error @+1 {{but group 1 is incomplete, found 4 operands and 1 result}}
  %0 = "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d)
      : (tensor<2x3xf16>, tensor<3x4xf16>, tensor<2x3xf16>, tensor<3x4xf16>) -> (tensor<2x4xf16>)
  return
}

// -----

func.func @result_on_buffers(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>) {
  // expected-error @+1 {{for each group, and no result}}
  %0 = "lmhlo_gpu.grouped_gemm"(%a, %b, %c)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>) -> (tensor<2x4xf16>)
  return
}

// -----

func.func @flag(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<4xf16>, %d: memref<2x4xf16>) {
  // expected-error @+1 {{expects attribute 'has_bias' to be a unit, true or false}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d) {has_bias = 1}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @mixed_forms(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: tensor<3x4xf16>, %f: memref<2x4xf16>) {
  // expected-error @+1 {{rhs of group 1 must be memref}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, tensor<3x4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @depth(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: memref<5x4xf16>, %f: memref<2x4xf16>) {
  // expected-error @+1 {{expects dimension 1 of lhs of group 1 to equal dimension 0 of rhs of group 1, found 3 and 5}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<5x4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @rows(%a: tensor<2x3xf16>, %b: tensor<3x4xf16>, %c: tensor<2x3xf16>, %d: tensor<3x4xf16>) {
  // expected-error @+1 {{expects dimension 0 of lhs of group 1 to equal dimension 0 of output of group 1}}
  %0:2 = "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d)
      : (tensor<2x3xf16>, tensor<3x4xf16>, tensor<2x3xf16>, tensor<3x4xf16>) -> (tensor<2x4xf16>, tensor<7x4xf16>)
  return
}

// -----

func.func @columns(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x5xf16>) {
  // expected-error @+1 {{expects dimension 1 of rhs of group 0 to equal dimension 1 of output of group 0}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c) {has_bias = false}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x5xf16>) -> ()
  return
}

// -----

func.func @rank(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<1x2x3xf16>, %e: memref<3x4xf16>, %f: memref<2x4xf16>) {
  // expected-error @+1 {{expects lhs of group 1 to have 2 dimensions}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<1x2x3xf16>, memref<3x4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @elements(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: memref<3x4xf16>, %f: memref<2x4xf32>) {
  // expected-error @+1 {{expects output of group 1 to hold f16, as in group 0, found f32}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf32>) -> ()
  return
}

// -----

func.func @kinds(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xi32>) {
  // expected-error @+1 {{cannot multiply f16 by f16 to give i32}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xi32>) -> ()
  return
}

// -----

func.func @bias_length(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<4xf16>, %d: memref<2x4xf16>, %e: memref<2x3xf16>, %f: memref<3x4xf16>, %g: memref<2xf16>, %h: memref<2x4xf16>) {
  // expected-error @+1 {{expects dimension 0 of bias of group 1 to equal dimension 1 of output of group 1}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f, %g, %h) {has_bias}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<3x4xf16>, memref<2xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @bias_rows(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<3x4xf16>, %d: memref<2x4xf16>) {
  // expected-error @+1 {{expects dimension 0 of bias of group 0 to equal dimension 0 of output of group 0}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d) {has_bias}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<3x4xf16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @bias_rank(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<f16>, %d: memref<2x4xf16>) {
  // expected-error @+1 {{expects bias of group 0 to be a vector or a matrix}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d) {has_bias}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<f16>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @bias_kind(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<4xi32>, %d: memref<2x4xf16>) {
  // expected-error @+1 {{expects bias of group 0 to hold numbers of the output's kind}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d) {has_bias}
      : (memref<2x3xf16>, memref<3x4xf16>, memref<4xi32>, memref<2x4xf16>) -> ()
  return
}

// -----

func.func @repeated_output(%a: memref<2x3xf16>, %b: memref<3x4xf16>, %c: memref<2x4xf16>, %d: memref<2x3xf16>, %e: memref<3x4xf16>, %f: memref<2x4xf16, strided<[1, 1]>>) {
  // expected-error @+1 {{writes output of group 1, so its strides must keep its elements apart}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c, %d, %e, %f)
      : (memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16>, memref<2x3xf16>, memref<3x4xf16>, memref<2x4xf16, strided<[1, 1]>>) -> ()
  return
}

// -----

func.func @size_type(%a: memref<8x3xf16>, %b: memref<2x3x4xf16>, %c: memref<2xi16>, %d: memref<8x4xf16>) {
  // expected-error @+1 {{expects group_sizes to hold i32 or i64, found i16}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<2x3x4xf16>, memref<2xi16>, memref<8x4xf16>) -> ()
  return
}

// -----

func.func @size_count(%a: memref<8x3xf16>, %b: memref<2x3x4xf16>, %c: memref<3xi64>, %d: memref<8x4xf16>) {
  // expected-error @+1 {{expects dimension 0 of group_sizes to equal dimension 0 of weights, found 3 and 2}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<2x3x4xf16>, memref<3xi64>, memref<8x4xf16>) -> ()
  return
}

// -----

func.func @weights_rank(%a: memref<8x3xf16>, %b: memref<3x4xf16>, %c: memref<2xi32>, %d: memref<8x4xf16>) {
  // expected-error @+1 {{expects weights to have 3 dimensions}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<3x4xf16>, memref<2xi32>, memref<8x4xf16>) -> ()
  return
}

// -----

func.func @ragged_depth(%a: memref<8x3xf16>, %b: memref<2x5x4xf16>, %c: memref<2xi32>, %d: memref<8x4xf16>) {
  // expected-error @+1 {{expects dimension 1 of rows to equal dimension 1 of weights}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<2x5x4xf16>, memref<2xi32>, memref<8x4xf16>) -> ()
  return
}

// -----

func.func @ragged_rows(%a: memref<8x3xf16>, %b: memref<2x3x4xf16>, %c: memref<2xi32>, %d: memref<9x4xf16>) {
  // expected-error @+1 {{expects dimension 0 of rows to equal dimension 0 of output}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<2x3x4xf16>, memref<2xi32>, memref<9x4xf16>) -> ()
  return
}

// -----

func.func @ragged_elements(%a: memref<8x3xf16>, %b: memref<2x3x4xbf16>, %c: memref<2xi32>, %d: memref<8x4xf16>) {
  // expected-error @+1 {{cannot multiply f16 by bf16}}
  "lmhlo_gpu.ragged_gemm"(%a, %b, %c, %d)
      : (memref<8x3xf16>, memref<2x3x4xbf16>, memref<2xi32>, memref<8x4xf16>) -> ()
  return
}
