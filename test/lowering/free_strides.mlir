// Kernels and the runtime agree on strides and offsets that a type leaves open.
// RUN: gpu-run %s --device=cpu --verify --random-inputs --input=0='dense<[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0], [0.5, 1.5, 2.5]]]> : tensor<2x2x3xf32>'
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s

!permuted = memref<?x?x?xf32, affine_map<(d0, d1, d2) -> (d2, d0, d1)>>
!mixed = memref<?x?x?xf32, strided<[?, 2, ?], offset: ?>>
!open = memref<?x?x?xf32, strided<[?, ?, ?]>>
func.func @main(%x: !permuted, %y: !mixed, %z: !open) {
  "lmhlo.add"(%x, %y, %z) : (!permuted, !mixed, !open) -> ()
  return
}

// A column-major matrix of any size takes the tuned path.
// CHECK-LABEL: func.func @column_major
// CHECK: hip.variant {{.*}}wgmma
!columns = memref<?x?xf16, strided<[1, ?]>>
func.func @column_major(%a: !columns, %b: !columns, %c: !columns) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
      : (!columns, !columns, !columns) -> ()
  return
}
