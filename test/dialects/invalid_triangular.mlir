// RUN: gpu-opt %s -split-input-file -verify-diagnostics -compile=target=gfx942

func.func @oblong(%a: memref<3x4xf32>, %scratch: memref<0xi8>, %info: memref<i32>) {
  // expected-error @+1 {{expects square matrices, found memref<3x4xf32>}}
  "lmhlo_gpu.cholesky"(%a, %a, %scratch, %info) {is_lower = true} : (memref<3x4xf32>, memref<3x4xf32>, memref<0xi8>, memref<i32>) -> ()
  return
}

// -----

func.func @info_of_no_known_size(%a: tensor<?x3x4x4xf32>) {
  // expected-error @+1 {{expects an info of symbolic size to have the batch's 2 dimensions, found tensor<?xi32>}}
  %l, %info = "lmhlo_gpu.cholesky"(%a) {is_lower = true} : (tensor<?x3x4x4xf32>) -> (tensor<?x3x4x4xf32>, tensor<?xi32>)
  return
}

// -----

func.func @info_of_bytes(%a: tensor<4x4xf32>) {
  // expected-error @+1 {{info must be tensor of i32, found tensor<i8>}}
  %l, %info = "lmhlo_gpu.cholesky"(%a) {is_lower = true} : (tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<i8>)
  return
}

// -----

func.func @other_shape(%a: tensor<4x4xf32>) {
  // expected-error @+1 {{expects output to have the shape of a, [4, 4], found [2, 2]}}
  %l = "mhlo.cholesky"(%a) : (tensor<4x4xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @solves(%a: tensor<2x4x4xf32>, %b: tensor<2x4x3xf32>, %c: tensor<5x4x3xf32>, %d: tensor<4xf32>) {
  // expected-error @+1 {{expects dimension 2 of b to equal dimension 2 of a, found 3 and 4}}
  %0 = "mhlo.triangular_solve"(%a, %b) {left_side = false, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (tensor<2x4x4xf32>, tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  // expected-error @+1 {{expects dimension 0 of b to equal dimension 0 of a, found 5 and 2}}
  %1 = "mhlo.triangular_solve"(%a, %c) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (tensor<2x4x4xf32>, tensor<5x4x3xf32>) -> tensor<5x4x3xf32>
  // expected-error @+1 {{expects b to have 3 dimensions}}
  %2 = "mhlo.triangular_solve"(%a, %d) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (tensor<2x4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{expects square matrices}}
  %3 = "mhlo.triangular_solve"(%b, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  // expected-error @+1 {{expects 'transpose_a' to be NO_TRANSPOSE, TRANSPOSE or ADJOINT}}
  %4 = "mhlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose TRANSPOSE_INVALID>} : (tensor<2x4x4xf32>, tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  return
}

// -----

func.func @layout(%a: memref<4x4xf32>, %b: memref<4x3xf32>) {
  // expected-error @+1 {{has 'layout_b' = [0, 1], which is not the order of memref<4x3xf32> from minor to major}}
  "lmhlo.triangular_solve"(%a, %b, %b) {layout_a = dense<[1, 0]> : tensor<2xindex>, layout_b = dense<[0, 1]> : tensor<2xindex>, left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (memref<4x4xf32>, memref<4x3xf32>, memref<4x3xf32>) -> ()
  return
}

// -----

func.func @narrow(%a: tensor<4x4xf16>) -> tensor<4x4xf16> {
  // expected-error @+1 {{is not supported: it takes f32, f64 or their complex forms; convert its operands first}}
  %0 = "mhlo.triangular_solve"(%a, %a) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #mhlo<transpose ADJOINT>} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return %0 : tensor<4x4xf16>
}
