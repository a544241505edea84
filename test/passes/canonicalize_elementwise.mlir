// RUN: gpu-opt %s -canonicalize | FileCheck %s

!f = tensor<4xf32>
!h = tensor<4xf16>
!i = tensor<4xi32>

// CHECK-LABEL: func @exact_identities
// CHECK-NEXT: return %arg0
func.func @exact_identities(%x: !f, %y: !f) -> !f {
  %one = mhlo.constant dense<1.0> : !f
  %zero = mhlo.constant dense<0.0> : !f
  %minus_zero = mhlo.constant dense<-0.0> : !f
  %lowest = mhlo.constant dense<0xFF800000> : !f
  %yes = mhlo.constant dense<true> : tensor<i1>
  %0 = mhlo.multiply %one, %x : !f
  %1 = mhlo.divide %0, %one : !f
  %2 = mhlo.add %1, %minus_zero : !f
  %3 = mhlo.subtract %2, %zero : !f
  %4 = mhlo.maximum %3, %lowest : !f
  %5 = mhlo.negate %4 : !f
  %6 = mhlo.negate %5 : !f
  %7 = mhlo.copy %6 : !f
  %8 = mhlo.convert %7 : !f
  %9 = mhlo.select %yes, %8, %y : tensor<i1>, !f
  %z = mhlo.complex %y, %9 : tensor<4xcomplex<f32>>
  %10 = mhlo.imag %z : (tensor<4xcomplex<f32>>) -> !f
  return %10 : !f
}

// -0 + 0 is 0, NaN * 0 and infinity - infinity are NaN, and (infinity + 0i)(1 + 0i) has a NaN part.
// CHECK-LABEL: func @inexact_identities
// CHECK: mhlo.add
// CHECK-NEXT: mhlo.multiply
// CHECK-NEXT: mhlo.subtract
// CHECK-NEXT: mhlo.divide
// CHECK-NEXT: mhlo.multiply
func.func @inexact_identities(%x: !f, %z: tensor<complex<f32>>) -> (!f, !f, !f, !f, tensor<complex<f32>>) {
  %zero = mhlo.constant dense<0.0> : !f
  %one = mhlo.constant dense<1.0> : !f
  %complex_one = mhlo.constant dense<(1.0, 0.0)> : tensor<complex<f32>>
  %0 = mhlo.add %x, %zero : !f
  %1 = mhlo.multiply %x, %zero : !f
  %2 = mhlo.subtract %x, %x : !f
  %3 = mhlo.divide %one, %x : !f
  %4 = mhlo.multiply %z, %complex_one : tensor<complex<f32>>
  return %0, %1, %2, %3, %4 : !f, !f, !f, !f, tensor<complex<f32>>
}

// CHECK-LABEL: func @integers
// CHECK-NEXT: %[[ZERO:.*]] = mhlo.constant dense<0>
// CHECK-NEXT: return %arg0, %[[ZERO]]
func.func @integers(%x: !i) -> (!i, !i) {
  %zero = mhlo.constant dense<0> : !i
  %0 = mhlo.add %zero, %x : !i
  %1 = mhlo.multiply %x, %zero : !i
  return %0, %1 : !i, !i
}

// CHECK-LABEL: func @roundings_stay
// CHECK-COUNT-4: mhlo.convert
func.func @roundings_stay(%x: !f, %y: !h) -> (!f, !h) {
  %0 = mhlo.convert %x : (!f) -> !h
  %1 = mhlo.convert %0 : (!h) -> !f
  %2 = mhlo.convert %y : (!h) -> !f
  %3 = mhlo.convert %2 : (!f) -> !h
  return %1, %3 : !f, !h
}

// CHECK-LABEL: func @widening_is_skipped
// CHECK-NEXT: mhlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xf16>
// CHECK-NEXT: return
func.func @widening_is_skipped(%x: !f) -> !h {
  %0 = mhlo.convert %x : (!f) -> tensor<4xf64>
  %1 = mhlo.convert %0 : (tensor<4xf64>) -> !h
  return %1 : !h
}

// A seventh, rounded to f16 on the way, is 0.142822265625.
// CHECK-LABEL: func @splats
// CHECK-NEXT: mhlo.constant dense<0.142822266> : tensor<4xf32>
// CHECK-NEXT: return
func.func @splats() -> !f {
  %one = mhlo.constant dense<1.0> : !f
  %scalar = mhlo.constant dense<7.0> : tensor<f32>
  %seven = "mhlo.broadcast"(%scalar) {broadcast_sizes = dense<4> : tensor<1xi64>} : (tensor<f32>) -> !f
  %0 = mhlo.divide %one, %seven : !f
  %1 = mhlo.convert %0 : (!f) -> !h
  %2 = mhlo.convert %1 : (!h) -> !f
  return %2 : !f
}
