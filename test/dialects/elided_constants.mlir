// Dumps often leave out their constants' elements. No pass makes any up.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics --fuse | FileCheck %s

// CHECK: mhlo.constant dense_resource<__elided__> : tensor<4xf32>
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
  %c = memref.alloc() : memref<4xf32>
  "lmhlo.constant"(%c) {value = dense_resource<__elided__> : tensor<4xf32>} : (memref<4xf32>) -> ()
  "lmhlo.add"(%x, %c, %y) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @main(%x: tensor<f32>) -> tensor<?xf32> {
  %shape = stablehlo.constant dense_resource<__elided__> : tensor<1xi32>
  // expected-error @+1 {{has a result whose sizes follow from no operand}}
  %y = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
