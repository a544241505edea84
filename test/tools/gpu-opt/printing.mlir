// RUN: gpu-opt %s -mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// RUN: gpu-opt %s -mlir-elide-elementsattrs-if-larger=2 | gpu-opt | FileCheck %s --check-prefix=ELIDED
// RUN: gpu-opt %s -mlir-print-elementsattrs-with-hex-if-larger=2 | FileCheck %s --check-prefix=HEX
// RUN: gpu-opt %s -mlir-print-local-scope | FileCheck %s --check-prefix=LOCAL --implicit-check-not=#map

// GENERIC: "func.func"() <{function_type = (memref<2xf32, #map>) -> (), sym_name = "f"}> ({
// GENERIC-NEXT: ^bb0(%arg0: memref<2xf32, #map>):
// LOCAL: memref<2xf32, affine_map<(d0) -> (d0 * 2)>>
func.func @f(%x: memref<2xf32, affine_map<(i) -> (2 * i)>>) {
  // ELIDED: dense<[1, 2]>
  // HEX: dense<[1, 2]>
  %two = mhlo.constant dense<[1, 2]> : tensor<2xi8>
  // ELIDED: dense_resource<__elided__> : tensor<3xi8>
  // HEX: dense<"0x010203">
  %three = mhlo.constant dense<[1, 2, 3]> : tensor<3xi8>
  // ELIDED: dense<1> : tensor<99xi8>
  %splat = mhlo.constant dense<1> : tensor<99xi8>
  // GENERIC: "func.return"() : () -> ()
  return
}
