// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// CHECK: lmhlo.fusion
// CHECK: mhlo.add
// CHECK: mhlo.maximum
// CHECK: mhlo.abs
func.func @main(%x: memref<60xf32>, %c: memref<f32>, %y: memref<60xf32>) {
  %a = memref.alloc() : memref<60xf32>
  "lmhlo.abs"(%x, %a) : (memref<60xf32>, memref<60xf32>) -> ()
  %sum = memref.alloc() : memref<60xf32>
  "lmhlo.add"(%a, %x, %sum) : (memref<60xf32>, memref<60xf32>, memref<60xf32>) -> ()
  %cs = memref.alloc() : memref<60xf32>
  "lmhlo.broadcast_in_dim"(%c, %cs) {broadcast_dimensions = dense<> : tensor<0xi64>}
      : (memref<f32>, memref<60xf32>) -> ()
  %m = memref.alloc() : memref<60xf32>
  "lmhlo.maximum"(%sum, %cs, %m) : (memref<60xf32>, memref<60xf32>, memref<60xf32>) -> ()
  "lmhlo.abs"(%m, %y) : (memref<60xf32>, memref<60xf32>) -> ()
  return
}
