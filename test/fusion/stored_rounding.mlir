// A value that is stored is rounded before its other uses, however it is arranged for the store.
// RUN: for entry in transposed reversed; do gpu-run %s --entry=$entry --device=cpu \
// RUN:   --input=0='dense<1.001>' --input=1='dense<1.002>' | FileCheck %s || exit 1; done

// CHECK: out1: 8x8xf16
// CHECK-NEXT: [0, 0, 0, 0, 0, 0, 0, 0]
!t = tensor<8x8xf16>

func.func @transposed(%x: !t, %rounded: !t) -> (!t, !t) {
  %square = stablehlo.multiply %x, %x : !t
  %stored = stablehlo.transpose %square, dims = [1, 0] : (!t) -> !t
  %rest = stablehlo.subtract %square, %rounded : !t
  return %stored, %rest : !t, !t
}

func.func @reversed(%x: !t, %rounded: !t) -> (!t, !t) {
  %square = stablehlo.multiply %x, %x : !t
  %stored = stablehlo.reverse %square, dims = [1] : !t
  %rest = stablehlo.subtract %square, %rounded : !t
  return %stored, %rest : !t, !t
}
