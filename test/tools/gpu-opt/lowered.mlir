// A lowered module keeps its locations unless told not to, so that a launch knows its source line.
// RUN: gpu-opt %s -compile=target=gfx942 -o %t.mlir
// RUN: gpu-opt %t.mlir | FileCheck %s
// RUN: gpu-opt %t.mlir -mlir-print-debuginfo=false | not grep '#loc'
// RUN: gpu-opt %t.mlir -emit=hip | grep __global__
// RUN: gpu-opt %t.mlir | cmp %t.mlir -

// CHECK: hip.launch {{.*}} loc([[LOC:#loc[0-9]*]])
// CHECK: [[LOC]] = loc("{{.*}}lowered.mlir":[[@LINE+2]]:3)
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.tanh"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
