// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// Both ways from %a to the sum fuse, so no cycle arises.
// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK: mhlo.add
func.func @main(%x: memref<999x1xf32>, %y: memref<999x10xf32>) {
  %a = memref.alloc() : memref<999x1xf32>
  "lmhlo.abs"(%x, %a) : (memref<999x1xf32>, memref<999x1xf32>) -> ()
  %implicit = memref.alloc() : memref<999x10xf32>
  "lmhlo.broadcast_in_dim"(%a, %implicit) {broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}
      : (memref<999x1xf32>, memref<999x10xf32>) -> ()
  %explicit = memref.alloc() : memref<999x10xf32>
  "lmhlo.broadcast_in_dim"(%a, %explicit) {broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}
      : (memref<999x1xf32>, memref<999x10xf32>) -> ()
  "lmhlo.add"(%implicit, %explicit, %y)
      : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  return
}
