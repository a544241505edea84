// A transpose that is not its own inverse becomes the right strides.
// RUN: gpu-opt %s --to-buffers | FileCheck %s

// CHECK: memref.reinterpret_cast %arg0 {{.*}} sizes: [3, 4, 2], strides: [4, 1, 12]
func.func @main(%x: tensor<2x3x4xf32>, %w: tensor<2x5xf32>) -> tensor<3x4x5xf32> {
  %turned = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %y = stablehlo.dot_general %turned, %w, contracting_dims = [2] x [0]
      : (tensor<3x4x2xf32>, tensor<2x5xf32>) -> tensor<3x4x5xf32>
  return %y : tensor<3x4x5xf32>
}
