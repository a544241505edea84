// A product with symbolic rows has a kernel for up to 64 of them, which may be split along K.
// DEFINE: %{run} = gpu-run %s --device=cpu --verify --random-inputs --bench
// RUN: %{run} --input=0='dense<0.5> : tensor<1x4096xf16>' | FileCheck %s --check-prefix=FEW
// RUN: %{run} --input=0='dense<0.5> : tensor<64x4096xf16>' | FileCheck %s --check-prefix=FEW
// RUN: %{run} --input=0='dense<0.5> : tensor<65x4096xf16>' | FileCheck %s --check-prefix=MANY

// With no tolerance the result is wrong, and the last launch of the fusion answers for it.
// RUN: not gpu-run %s --device=cpu --verify --random-inputs --rtol=0 --atol=0 --input=0='dense<0.3> : tensor<64x4096xf16>' 2>&1 | FileCheck %s --check-prefix=BLAME
// BLAME: launch 2 of 2, @merge_{{[0-9]+}}, is the first to go wrong

// FEW:      microseconds
// FEW-NEXT: portable {{.*}}, split
// FEW-NEXT: merge of
// FEW-NEXT: in all

// MANY:      microseconds
// MANY-NEXT: portable
// MANY-NEXT: in all
func.func @main(%a: tensor<?x4096xf16>, %b: tensor<4096x24xf16>) -> tensor<?x24xf32> {
  %c = "mhlo.dot"(%a, %b) : (tensor<?x4096xf16>, tensor<4096x24xf16>) -> tensor<?x24xf32>
  return %c : tensor<?x24xf32>
}

// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s

// CHECK-LABEL: func @few_columns
// CHECK: hip.variant {{.*}}split
// CHECK: hip.variant @merge
// CHECK: hip.variant @gemm
// CHECK: hip.launch @gemm
func.func @few_columns(%a: tensor<24x4096xf16>, %b: tensor<4096x?xf16>) -> tensor<24x?xf16> {
  %c = "mhlo.dot"(%a, %b) : (tensor<24x4096xf16>, tensor<4096x?xf16>) -> tensor<24x?xf16>
  return %c : tensor<24x?xf16>
}

// CHECK-LABEL: func @never_few
// CHECK: hip.variant @gemm
// CHECK-NOT: hip.variant
// CHECK: hip.launch @gemm
func.func @never_few(%a: tensor<?x128x64xf16>, %b: tensor<64x24xf16>) -> tensor<?x128x24xf16> {
  %c = "mhlo.dot_general"(%a, %b) {dot_dimension_numbers =
    #mhlo.dot<lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>}
    : (tensor<?x128x64xf16>, tensor<64x24xf16>) -> tensor<?x128x24xf16>
  return %c : tensor<?x128x24xf16>
}
