// A donated argument that comes back unchanged is not copied.
// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s --implicit-check-not=hip.launch
// RUN: gpu-run %s --device=cpu --verify
// CHECK: func @main(%[[KEPT:[^:]+]]:
// CHECK: hip.launch
// CHECK: return %[[KEPT]],
func.func @main(%kept: tensor<8xf32> {tf.aliasing_output = 0 : i32}, %x: tensor<8xf32>)
    -> (tensor<8xf32>, tensor<8xf32>) {
  %y = stablehlo.negate %x : tensor<8xf32>
  return %kept, %y : tensor<8xf32>, tensor<8xf32>
}
