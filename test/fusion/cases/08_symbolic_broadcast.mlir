// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion --implicit-check-not=broadcast_in_dim
// RUN: gpu-run %s --device=cpu --verify --random-inputs --input=1='dense<7>' --input=2='dense<33>'
// RUN: gpu-run %s --device=cpu --verify --random-inputs --input=1='dense<0>' --input=2='dense<8>'

// No tensor carries the sizes, so they are arguments. Neither broadcast stays outside.
// CHECK: %[[Y:.+]] = memref.alloc(%arg1, %arg2)
// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK-COUNT-2: mhlo.dynamic_broadcast_in_dim
// CHECK: materialize_in_destination {{.*}} writable %[[Y]]
func.func @main(%x: tensor<1x1xf32>, %s0: index, %s1: index) -> tensor<?x?xf32> {
  %shape = tensor.from_elements %s0, %s1 : tensor<2xindex>
  %a = mhlo.abs %x : tensor<1x1xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %as = "mhlo.dynamic_broadcast_in_dim"(%a, %shape) {broadcast_dimensions = array<i64: 0, 1>}
      : (tensor<1x1xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %zeros = "mhlo.dynamic_broadcast_in_dim"(%zero, %shape) {broadcast_dimensions = array<i64>}
      : (tensor<f32>, tensor<2xindex>) -> tensor<?x?xf32>
  %y = mhlo.add %as, %zeros : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
