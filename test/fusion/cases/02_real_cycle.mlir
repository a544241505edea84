// RUN: gpu-opt %s --fuse-elementwise=remarks 2>%t | FileCheck %s --check-prefix=APART
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: gpu-opt %s --fuse | FileCheck %s --implicit-check-not=lmhlo.fusion
// RUN: gpu-run %s --device=cpu --verify

// The product needs all of %a, and the sum needs the product.
// APART: mhlo.abs
// APART-NEXT: materialize_in_destination
// APART: lmhlo_gpu.gemm
// APART: lmhlo.fusion
// APART: mhlo.add
// REMARK: remark: 'mhlo.abs' is not fused with 'mhlo.add' on line {{[0-9]+}}: that would form a cycle

// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK-NEXT: materialize_in_destination {{.*}} writable %[[A:[^ ]+]]
// CHECK: "lmhlo_gpu.gemm_bias"(%[[A]], %arg1, %[[A]], %arg2)
#numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
func.func @main(%x: memref<999x10xf32>, %w: memref<10x10xf32>, %y: memref<999x10xf32>) {
  %a = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%x, %a) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %p = memref.alloc() : memref<999x10xf32>
  "lmhlo_gpu.gemm"(%a, %w, %p) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<999x10xf32>, memref<10x10xf32>, memref<999x10xf32>) -> ()
  "lmhlo.add"(%a, %p, %y) : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  return
}
