// RUN: gpu-run %s --device=ref --input=0='dense<0.0>' --input=1='dense<[1.0, 2.0]>' | FileCheck %s

// The bias of cublas.lt.matmul runs along the output's shortest stride, whatever its sign.
// CHECK-LABEL: arg2
// CHECK-COUNT-2: [1, 2]
// CHECK-LABEL: arg3
// CHECK-NEXT: [1, 1]
// CHECK-NEXT: [2, 2]
// CHECK-LABEL: arg4
// CHECK-COUNT-2: [1, 2]
!m = memref<2x2xf32>
!columns = memref<2x2xf32, strided<[1, ?]>>
!mirrored = memref<2x2xf32, strided<[2, -1], offset: 1>>
#dot = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

func.func @main(%a: !m, %bias: memref<2xf32>, %x: !m, %y: !columns, %z: !mirrored) {
  "lmhlo_gpu.cublas.lt.matmul"(%a, %a, %a, %x, %bias) {
    dot_dimension_numbers = #dot, alpha_real = 1.0, alpha_imag = 0.0, beta = 0.0,
    epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>
  } : (!m, !m, !m, !m, memref<2xf32>) -> ()
  "lmhlo_gpu.cublas.lt.matmul"(%a, %a, %a, %y, %bias) {
    dot_dimension_numbers = #dot, alpha_real = 1.0, alpha_imag = 0.0, beta = 0.0,
    epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>
  } : (!m, !m, !m, !columns, memref<2xf32>) -> ()
  "lmhlo_gpu.cublas.lt.matmul"(%a, %a, %a, %z, %bias) {
    dot_dimension_numbers = #dot, alpha_real = 1.0, alpha_imag = 0.0, beta = 0.0,
    epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>
  } : (!m, !m, !m, !mirrored, memref<2xf32>) -> ()
  return
}
