// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s
// RUN: gpu-opt %s --compile=target=sm_90 | FileCheck %s --check-prefix=PORTABLE

// PORTABLE-NOT: wgmma

#plain = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// CHECK-LABEL: func @large
// CHECK: %[[A:.*]] = hip.tensor_map %arg0
// CHECK: %[[B:.*]] = hip.tensor_map %arg1
// CHECK: %[[C:.*]] = hip.tensor_map %arg2
// CHECK: hip.launch {{.*}}(read %[[A]] : {{.*}}, read %[[B]] : {{.*}}, write %[[C]] : {{.*}} "wgmma 128x256
// CHECK-NOT: hip.launch
func.func @large(%a: memref<4096x6000xbf16>, %b: memref<6000x8192xbf16>, %c: memref<4096x8192xbf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<4096x6000xbf16>, memref<6000x8192xbf16>, memref<4096x8192xbf16>) -> ()
  return
}

// TMA cannot store rows of 250 bytes, but can still load the operands.
// CHECK-LABEL: func @unaligned_result
// CHECK: hip.launch {{.*}}, write %arg2 : {{.*}} "wgmma
func.func @unaligned_result(%a: memref<64x64xf16>, %b: memref<64x125xf16, strided<[1, 64]>>, %c: memref<64x125xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<64x64xf16>, memref<64x125xf16, strided<[1, 64]>>, memref<64x125xf16>) -> ()
  return
}

// CHECK-LABEL: func @unaligned_operand
// CHECK: hip.launch {{.*}} "portable
func.func @unaligned_operand(%a: memref<64x133xf16>, %b: memref<133x64xf16>, %c: memref<64x64xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<64x133xf16>, memref<133x64xf16>, memref<64x64xf16>) -> ()
  return
}

// CHECK-LABEL: func @same_kernel_twice
// CHECK: hip.launch @[[KERNEL:gemm_[0-9]+]]
// CHECK: hip.launch @[[KERNEL]]
func.func @same_kernel_twice(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %c: memref<8x8xf32>, %d: memref<8x8xf32>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>) -> ()
  "lmhlo_gpu.gemm"(%c, %b, %d) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// CHECK-LABEL: func @symbolic
// CHECK: cf.assert
// CHECK: hip.variant {{.*}} "wgmma
// CHECK: hip.launch {{.*}} "portable
func.func @symbolic(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<?x?xf16>, memref<?x?xf16>, memref<?x?xf16>) -> ()
  return
}
