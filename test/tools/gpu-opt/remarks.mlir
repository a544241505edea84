// Remarks are printed, fail nothing, and can be expected.
// RUN: gpu-opt %s -fuse=remarks 2>&1 > /dev/null | FileCheck %s
// RUN: gpu-opt %s -fuse=remarks -verify-diagnostics 2>&1 > /dev/null | count 0
// RUN: not gpu-opt %s -fuse -verify-diagnostics

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = mhlo.tanh %x : tensor<4xf32>
  // CHECK: remarks.mlir:[[@LINE+2]]:8: remark:
  // expected-remark @+1 {{}}
  %1 = mhlo.negate %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}
