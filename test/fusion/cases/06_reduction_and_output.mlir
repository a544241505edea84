// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// The reduction's kernel also writes %y.
// CHECK: lmhlo.fusion
// CHECK: %[[Y:.+]] = mhlo.add
// CHECK: mhlo.reduce(%[[Y]]
// CHECK-COUNT-2: materialize_in_destination
func.func @main(
    %a: memref<1x1x160xf16>, %b: memref<128x64x160xf16>, %c: memref<128x64x160xf16>,
    %d: memref<1x1x1xf16>, %y: memref<128x64x160xf32>, %product: memref<128x64x1xf32>) {
  %a32 = memref.alloc() : memref<1x1x160xf32>
  "lmhlo.convert"(%a, %a32) : (memref<1x1x160xf16>, memref<1x1x160xf32>) -> ()
  %b32 = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.convert"(%b, %b32) : (memref<128x64x160xf16>, memref<128x64x160xf32>) -> ()
  %c32 = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.convert"(%c, %c32) : (memref<128x64x160xf16>, memref<128x64x160xf32>) -> ()
  %d32 = memref.alloc() : memref<1x1x1xf32>
  "lmhlo.convert"(%d, %d32) : (memref<1x1x1xf16>, memref<1x1x1xf32>) -> ()
  %as = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.broadcast_in_dim"(%a32, %as) {broadcast_dimensions = dense<[0, 1, 2]> : tensor<3xi64>}
      : (memref<1x1x160xf32>, memref<128x64x160xf32>) -> ()
  %ds = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.broadcast_in_dim"(%d32, %ds) {broadcast_dimensions = dense<[0, 1, 2]> : tensor<3xi64>}
      : (memref<1x1x1xf32>, memref<128x64x160xf32>) -> ()
  %ab = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.multiply"(%as, %b32, %ab)
      : (memref<128x64x160xf32>, memref<128x64x160xf32>, memref<128x64x160xf32>) -> ()
  %abc = memref.alloc() : memref<128x64x160xf32>
  "lmhlo.subtract"(%ab, %c32, %abc)
      : (memref<128x64x160xf32>, memref<128x64x160xf32>, memref<128x64x160xf32>) -> ()
  "lmhlo.add"(%ds, %abc, %y)
      : (memref<128x64x160xf32>, memref<128x64x160xf32>, memref<128x64x160xf32>) -> ()
  %one = memref.alloc() : memref<f32>
  "lmhlo.constant"(%one) {value = dense<1.0> : tensor<f32>} : (memref<f32>) -> ()
  %rows = memref.alloc() : memref<128x64xf32>
  "lmhlo.reduce"(%y, %one, %rows) ({
  ^bb0(%lhs: memref<f32>, %rhs: memref<f32>, %out: memref<f32>):
    "lmhlo.multiply"(%lhs, %rhs, %out) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<[2]> : tensor<1xi64>}
      : (memref<128x64x160xf32>, memref<f32>, memref<128x64xf32>) -> ()
  "lmhlo.reshape"(%rows, %product) : (memref<128x64xf32>, memref<128x64x1xf32>) -> ()
  return
}
