// RUN: gpu-opt %s --fuse | FileCheck %s
// RUN: gpu-run %s --device=cpu --input=0='dense<[1.0, 2.0, 3.0, 7.0]>' \
// RUN:   | FileCheck %s --check-prefix=VALUE

// A cast to f16 and back is not dropped, in one kernel or on the way there.
// CHECK: lmhlo.fusion
// CHECK: mhlo.convert {{.*}} -> tensor<4xf16>
// CHECK-NEXT: mhlo.convert {{.*}} -> tensor<4xf32>
// VALUE: [0.142822266, 0.285644531, 0.428466797, 1]
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
  %seven = memref.alloc() : memref<4xf32>
  "lmhlo.constant"(%seven) {value = dense<7.0> : tensor<4xf32>} : (memref<4xf32>) -> ()
  %sevenths = memref.alloc() : memref<4xf32>
  "lmhlo.divide"(%x, %seven, %sevenths) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  %narrow = memref.alloc() : memref<4xf16>
  "lmhlo.convert"(%sevenths, %narrow) : (memref<4xf32>, memref<4xf16>) -> ()
  "lmhlo.convert"(%narrow, %y) : (memref<4xf16>, memref<4xf32>) -> ()
  return
}
