// RUN: gpu-opt %s --compile=target=gfx942 -o %t.mlir && FileCheck %s --check-prefix=ONCE < %t.mlir
// RUN: gpu-run %t.mlir --device=cpu --input=0='dense<[[1, 2], [3, 4], [5, 6], [7, 8]]> : tensor<4x2xi32>' \
// RUN:   | FileCheck %s
// RUN: for device in cpu ref; do not gpu-run %s --device=$device --input=0='dense<1> : tensor<2x2xi32>' \
// RUN:   2>&1 | FileCheck %s --check-prefix=SHORT || exit 1; done

// ONCE: cf.assert
// ONCE-NOT: cf.assert
// CHECK: {{\[}}[4],
// CHECK-NEXT: [6]]
// SHORT: error: dimension 0 of argument 0 must reach the limit of a slice, found 2 and 3
func.func @main(%x: memref<?x2xi32>, %y: memref<2x1xi32>) {
  "lmhlo.slice"(%x, %y) {start_indices = [1, 1], limit_indices = [3, 2], strides = [1, 1]}
    : (memref<?x2xi32>, memref<2x1xi32>) -> ()
  return
}
