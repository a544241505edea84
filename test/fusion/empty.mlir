// RUN: gpu-opt %s --fuse --to-buffers --plan-memory | FileCheck %s
// RUN: gpu-run %s --device=cpu --verify | FileCheck %s --check-prefix=VALUE

// Sums and products of nothing are zero, whatever fuses with them.
// CHECK-COUNT-2: lmhlo.fusion
// VALUE: [1, 1, 1]
// VALUE: [1, 1]
func.func @main(
    %x: tensor<3x0xf32>, %w: tensor<0x2xf32>)
    -> (tensor<3xf32>, tensor<3x2xf32>, tensor<0x3xf32>) {
  %e = mhlo.exponential %x : tensor<3x0xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%e init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<3x0xf32>, tensor<f32>) -> tensor<3xf32>
  %rows = mhlo.exponential %sum : tensor<3xf32>
  %p = "mhlo.dot"(%x, %w) : (tensor<3x0xf32>, tensor<0x2xf32>) -> tensor<3x2xf32>
  %q = mhlo.exponential %p : tensor<3x2xf32>
  %t = "mhlo.transpose"(%e) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<3x0xf32>) -> tensor<0x3xf32>
  return %rows, %q, %t : tensor<3xf32>, tensor<3x2xf32>, tensor<0x3xf32>
}
