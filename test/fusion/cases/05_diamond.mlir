// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// A diamond is no cycle, and its top is computed once.
// CHECK: lmhlo.fusion
// CHECK: mhlo.exponential
// CHECK-NEXT: mhlo.subtract
// CHECK-NOT: {{mhlo.exponential|mhlo.subtract}}
func.func @main(%a: memref<999xf32>, %b: memref<999xf32>, %y: memref<999xf32>) {
  %e = memref.alloc() : memref<999xf32>
  "lmhlo.exponential"(%b, %e) : (memref<999xf32>, memref<999xf32>) -> ()
  %s = memref.alloc() : memref<999xf32>
  "lmhlo.subtract"(%a, %e, %s) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  %zero = memref.alloc() : memref<999xf32>
  "lmhlo.constant"(%zero) {value = dense<0.0> : tensor<999xf32>} : (memref<999xf32>) -> ()
  %relu = memref.alloc() : memref<999xf32>
  "lmhlo.maximum"(%s, %zero, %relu) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  %p = memref.alloc() : memref<999xf32>
  "lmhlo.multiply"(%s, %e, %p) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  %m = memref.alloc() : memref<999xf32>
  "lmhlo.abs"(%p, %m) : (memref<999xf32>, memref<999xf32>) -> ()
  "lmhlo.add"(%relu, %m, %y) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  return
}
