// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// %t is not cancelled: with an infinity in it the result is NaN.
// CHECK: lmhlo.fusion
// CHECK: %[[T:.+]] = "mhlo.broadcast_in_dim"
// CHECK: mhlo.add %[[T]]
// CHECK: mhlo.subtract {{.*}}, %[[T]]
func.func @main(%a: memref<4x28x1x1xf16>, %b: memref<4x28x28x4xf16>, %y: memref<4x28x28x4xf16>) {
  %a32 = memref.alloc() : memref<4x28x1x1xf32>
  "lmhlo.convert"(%a, %a32) : (memref<4x28x1x1xf16>, memref<4x28x1x1xf32>) -> ()
  %m = memref.alloc() : memref<4x28x1x1xf32>
  "lmhlo.abs"(%a32, %m) : (memref<4x28x1x1xf32>, memref<4x28x1x1xf32>) -> ()
  %t = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.broadcast_in_dim"(%m, %t) {broadcast_dimensions = dense<[0, 1, 2, 3]> : tensor<4xi64>}
      : (memref<4x28x1x1xf32>, memref<4x28x28x4xf32>) -> ()
  %b32 = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.convert"(%b, %b32) : (memref<4x28x28x4xf16>, memref<4x28x28x4xf32>) -> ()
  %zero = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.constant"(%zero) {value = dense<0.0> : tensor<4x28x28x4xf32>}
      : (memref<4x28x28x4xf32>) -> ()
  %r = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.maximum"(%b32, %zero, %r)
      : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  %plus = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.add"(%t, %r, %plus)
      : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  %minus = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.subtract"(%r, %t, %minus)
      : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  %sum = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.add"(%plus, %minus, %sum)
      : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  %size = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.abs"(%sum, %size) : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  %relu = memref.alloc() : memref<4x28x28x4xf32>
  "lmhlo.maximum"(%size, %zero, %relu)
      : (memref<4x28x28x4xf32>, memref<4x28x28x4xf32>, memref<4x28x28x4xf32>) -> ()
  "lmhlo.convert"(%relu, %y) : (memref<4x28x28x4xf32>, memref<4x28x28x4xf16>) -> ()
  return
}
