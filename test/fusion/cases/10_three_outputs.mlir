// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify

// %y1 is both stored and used again.
// CHECK: lmhlo.fusion
// CHECK: %[[A:.+]] = mhlo.abs
// CHECK: %[[Y1:.+]] = mhlo.convert %[[A]]
// CHECK: mhlo.select {{.*}}, %[[Y1]],
// CHECK: materialize_in_destination %[[Y1]] in writable %arg4
func.func @main(
    %x: memref<32x60xf32>, %w: memref<1x60xf32>, %c: memref<i64>, %y0: memref<32x60xi64>,
    %y1: memref<32x60xi64>, %y2: memref<32x60xi64>) {
  %a = memref.alloc() : memref<32x60xf32>
  "lmhlo.abs"(%x, %a) : (memref<32x60xf32>, memref<32x60xf32>) -> ()
  %ws = memref.alloc() : memref<32x60xf32>
  "lmhlo.broadcast_in_dim"(%w, %ws) {broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}
      : (memref<1x60xf32>, memref<32x60xf32>) -> ()
  %g = memref.alloc() : memref<32x60xf32>
  "lmhlo.sign"(%ws, %g) : (memref<32x60xf32>, memref<32x60xf32>) -> ()
  %sum = memref.alloc() : memref<32x60xf32>
  "lmhlo.add"(%a, %x, %sum) : (memref<32x60xf32>, memref<32x60xf32>, memref<32x60xf32>) -> ()
  "lmhlo.convert"(%sum, %y0) : (memref<32x60xf32>, memref<32x60xi64>) -> ()
  "lmhlo.convert"(%a, %y1) : (memref<32x60xf32>, memref<32x60xi64>) -> ()
  %square = memref.alloc() : memref<32x60xf32>
  "lmhlo.multiply"(%g, %g, %square)
      : (memref<32x60xf32>, memref<32x60xf32>, memref<32x60xf32>) -> ()
  %bound = memref.alloc() : memref<32x60xf32>
  "lmhlo.abs"(%square, %bound) : (memref<32x60xf32>, memref<32x60xf32>) -> ()
  %above = memref.alloc() : memref<32x60xi1>
  "lmhlo.compare"(%a, %bound, %above) {comparison_direction = #mhlo<comparison_direction GT>}
      : (memref<32x60xf32>, memref<32x60xf32>, memref<32x60xi1>) -> ()
  %cs = memref.alloc() : memref<32x60xi64>
  "lmhlo.broadcast_in_dim"(%c, %cs) {broadcast_dimensions = dense<> : tensor<0xi64>}
      : (memref<i64>, memref<32x60xi64>) -> ()
  "lmhlo.select"(%above, %y1, %cs, %y2)
      : (memref<32x60xi1>, memref<32x60xi64>, memref<32x60xi64>, memref<32x60xi64>) -> ()
  return
}
