// RUN: gpu-opt %s --fuse | FileCheck %s
// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s --check-prefix=WIDE
// RUN: gpu-run %s --device=cpu --verify

// The last row starts past element 2^31, so the index needs 64 bits, also once the slice is strides.
// CHECK: memref.reinterpret_cast %arg0 to offset: [2147483712]
// WIDE: 2147483712
func.func @main(
    %x: memref<3x64xi8, strided<[1073741856, 1]>>, %y: memref<3x64xi8>, %z: memref<1x64xi8>) {
  "lmhlo.copy"(%x, %y) : (memref<3x64xi8, strided<[1073741856, 1]>>, memref<3x64xi8>) -> ()
  %last = memref.alloc() : memref<1x64xi8>
  "lmhlo.slice"(%x, %last) {start_indices = dense<[2, 0]> : tensor<2xi64>,
      limit_indices = dense<[3, 64]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (memref<3x64xi8, strided<[1073741856, 1]>>, memref<1x64xi8>) -> ()
  %tall = memref.alloc() : memref<64x1xi8>
  "lmhlo.transpose"(%last, %tall) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<1x64xi8>, memref<64x1xi8>) -> ()
  %w = memref.alloc() : memref<1x1xi8>
  "lmhlo.constant"(%w) {value = dense<1> : tensor<1x1xi8>} : (memref<1x1xi8>) -> ()
  "lmhlo.dot"(%w, %last, %z) {dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
      : (memref<1x1xi8>, memref<1x64xi8>, memref<1x64xi8>) -> ()
  return
}
