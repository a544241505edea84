// RUN: gpu-opt %s --fuse | grep mhlo.multiply | count 2
// RUN: gpu-run %s --device=cpu | FileCheck %s

// One kernel finds each column's largest cube and another looks for it. If each computed the cubes
// for itself, they could round differently, and the search would find nothing.
// CHECK: [1, 1, 1, 1, 1, 1]
func.func @main(%x: tensor<50x6xf16>) -> tensor<6xi32> {
  %square = mhlo.multiply %x, %x : tensor<50x6xf16>
  %cube = mhlo.multiply %square, %x : tensor<50x6xf16>
  %low = mhlo.constant dense<0xFC00> : tensor<f16>
  %top = mhlo.reduce(%cube init: %low) applies mhlo.maximum across dimensions = [0]
      : (tensor<50x6xf16>, tensor<f16>) -> tensor<6xf16>
  %tops = "mhlo.broadcast_in_dim"(%top) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<6xf16>) -> tensor<50x6xf16>
  %is_top = mhlo.compare EQ, %cube, %tops : (tensor<50x6xf16>, tensor<50x6xf16>) -> tensor<50x6xi1>
  %ones = mhlo.convert %is_top : (tensor<50x6xi1>) -> tensor<50x6xi32>
  %zero = mhlo.constant dense<0> : tensor<i32>
  %found = mhlo.reduce(%ones init: %zero) applies mhlo.maximum across dimensions = [0]
      : (tensor<50x6xi32>, tensor<i32>) -> tensor<6xi32>
  return %found : tensor<6xi32>
}
