// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// A broadcast is only index arithmetic.
// CHECK: lmhlo.fusion
// CHECK: to_tensor {{.*}} : memref<999x1xf32>
// CHECK: mhlo.broadcast_in_dim
// CHECK: mhlo.add
func.func @main(%x: memref<999x1xf32>, %y: memref<999x10xf32>) {
  %t = memref.alloc() : memref<999x10xf32>
  "lmhlo.broadcast_in_dim"(%x, %t) {broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}
      : (memref<999x1xf32>, memref<999x10xf32>) -> ()
  %a = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%t, %a) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %b = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%t, %b) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  "lmhlo.add"(%a, %b, %y) : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  return
}
