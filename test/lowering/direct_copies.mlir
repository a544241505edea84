// Which operands the portable family copies to shared memory without registers.
// RUN: feeds() { gpu-opt %s --split-input-file --compile=target=$1 --emit=hip \
// RUN:   | awk '/^  struct [AB]0? / { name = $2 } /IS_DIRECT = (true|false);/ { print name, $NF }'; }
// RUN: feeds sm_80 | FileCheck %s
// RUN: feeds gfx942 | FileCheck %s --check-prefix=AMD --implicit-check-not=true

// AMD-COUNT-10: false

// Both lie along k.
// CHECK: A true
// CHECK-NEXT: B0 true
func.func @along_k(%a: memref<4096x1024xf16>, %b: memref<1024x4096xf16, strided<[1, 1024]>>, %c: memref<4096x4096xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (memref<4096x1024xf16>, memref<1024x4096xf16, strided<[1, 1024]>>, memref<4096x4096xf16>) -> ()
  return
}

// -----

// The runs of B must be turned.
// CHECK-NEXT: A true
// CHECK-NEXT: B0 false
func.func @turned(%a: memref<4096x1024xf16>, %b: memref<1024x4096xf16>, %c: memref<4096x4096xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (memref<4096x1024xf16>, memref<1024x4096xf16>, memref<4096x4096xf16>) -> ()
  return
}

// -----

// The rows of A start on multiples of 8 bytes only.
// CHECK-NEXT: A false
// CHECK-NEXT: B0 true
func.func @misaligned(%a: memref<4096x1024xf16, strided<[1028, 1]>>, %b: memref<1024x4096xf16, strided<[1, 1024]>>, %c: memref<4096x4096xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (memref<4096x1024xf16, strided<[1028, 1]>>, memref<1024x4096xf16, strided<[1, 1024]>>, memref<4096x4096xf16>) -> ()
  return
}

// -----

// Both must be widened.
// CHECK-NEXT: A false
// CHECK-NEXT: B0 false
func.func @widened(%a: memref<4096x1024xf8E5M2>, %b: memref<1024x4096xf8E5M2, strided<[1, 1024]>>, %c: memref<4096x4096xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (memref<4096x1024xf8E5M2>, memref<1024x4096xf8E5M2, strided<[1, 1024]>>, memref<4096x4096xf16>) -> ()
  return
}

// -----

// A short sum has no second stage to copy into.
// CHECK-NEXT: A false
// CHECK-NEXT: B0 false
func.func @one_stage(%a: memref<4096x64xf16>, %b: memref<64x4096xf16, strided<[1, 64]>>, %c: memref<4096x4096xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
    : (memref<4096x64xf16>, memref<64x4096xf16, strided<[1, 64]>>, memref<4096x4096xf16>) -> ()
  return
}
