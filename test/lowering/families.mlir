// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s
// RUN: gpu-opt %s --compile=target=sm_90 | FileCheck %s --check-prefix=PORTABLE

// PORTABLE-NOT: wgmma

#plain = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// CHECK-LABEL: func @large
// CHECK: %[[A:.*]] = hip.tensor_map %arg0
// CHECK: %[[B:.*]] = hip.tensor_map %arg1
// CHECK: %[[C:.*]] = hip.tensor_map %arg2
// CHECK: hip.launch {{.*}}(read %[[A]] : {{.*}}, read %[[B]] : {{.*}}, write %[[C]] : {{.*}} "wgmma {{128x256|256x128}}
// CHECK-NOT: hip.launch
func.func @large(%a: memref<4096x6000xbf16>, %b: memref<6000x8192xbf16>, %c: memref<4096x8192xbf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<4096x6000xbf16>, memref<6000x8192xbf16>, memref<4096x8192xbf16>) -> ()
  return
}

// TMA cannot store rows of 2,002 bytes, but can still load the operands.
// CHECK-LABEL: func @unaligned_result
// CHECK: hip.launch {{.*}}, write %arg2 : {{.*}} "wgmma
func.func @unaligned_result(%a: memref<2048x512xf16>, %b: memref<512x1001xf16, strided<[1, 512]>>, %c: memref<2048x1001xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<2048x512xf16>, memref<512x1001xf16, strided<[1, 512]>>, memref<2048x1001xf16>) -> ()
  return
}

// A copy is worth its launch only for a large product.
// CHECK-LABEL: func @large_unaligned_operand
// CHECK: hip.launch {{.*}} "pack"
// CHECK: hip.launch {{.*}} "wgmma
func.func @large_unaligned_operand(%a: memref<2048x1333xf16>, %b: memref<1333x2048xf16>, %c: memref<2048x2048xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #plain}
    : (memref<2048x1333xf16>, memref<1333x2048xf16>, memref<2048x2048xf16>) -> ()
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

// The variant bounds the batch, so that an int can count all the rows.
// CHECK-LABEL: func @symbolic_batch
// CHECK: hip.variant {{.*}} "wgmma
func.func @symbolic_batch(%a: tensor<?x1024x768xf16>, %b: tensor<768x768xf16>) -> tensor<?x1024x768xf16> {
  %c = "mhlo.dot_general"(%a, %b) {dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>}
    : (tensor<?x1024x768xf16>, tensor<768x768xf16>) -> tensor<?x1024x768xf16>
  return %c : tensor<?x1024x768xf16>
}
