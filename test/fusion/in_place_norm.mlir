// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// Each element is read and written by one thread, so neither buffer needs a copy.
// CHECK: lmhlo.fusion
// CHECK: mhlo.reduce
// CHECK-DAG: materialize_in_destination {{.*}} writable %arg0
// CHECK-DAG: materialize_in_destination {{.*}} writable %arg1
func.func @main(%x: memref<70x300xf32>, %residual: memref<70x300xf32>) {
  "lmhlo.add"(%x, %residual, %residual)
      : (memref<70x300xf32>, memref<70x300xf32>, memref<70x300xf32>) -> ()
  %squares = memref.alloc() : memref<70x300xf32>
  "lmhlo.multiply"(%residual, %residual, %squares)
      : (memref<70x300xf32>, memref<70x300xf32>, memref<70x300xf32>) -> ()
  %zero = memref.alloc() : memref<f32>
  "lmhlo.constant"(%zero) {value = dense<0.0> : tensor<f32>} : (memref<f32>) -> ()
  %sum = memref.alloc() : memref<70xf32>
  "lmhlo.reduce"(%squares, %zero, %sum) ({
  ^bb0(%lhs: memref<f32>, %rhs: memref<f32>, %out: memref<f32>):
    "lmhlo.add"(%lhs, %rhs, %out) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<[1]> : tensor<1xi64>}
      : (memref<70x300xf32>, memref<f32>, memref<70xf32>) -> ()
  %scale = memref.alloc() : memref<70xf32>
  "lmhlo.rsqrt"(%sum, %scale) : (memref<70xf32>, memref<70xf32>) -> ()
  %scales = memref.alloc() : memref<70x300xf32>
  "lmhlo.broadcast_in_dim"(%scale, %scales) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (memref<70xf32>, memref<70x300xf32>) -> ()
  "lmhlo.multiply"(%residual, %scales, %x)
      : (memref<70x300xf32>, memref<70x300xf32>, memref<70x300xf32>) -> ()
  return
}
