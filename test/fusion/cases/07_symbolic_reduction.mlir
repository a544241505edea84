// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion --implicit-check-not=cf.assert
// RUN: gpu-opt %s --compile=target=gfx942 -o %t.mlir
// RUN: gpu-run %s --device=cpu --verify --random-inputs --input=0='dense<0.5> : tensor<3x5x77xf16>'
// RUN: %python %inputs/symbolic_sizes.py %s %t.mlir %t f16:3x5x77 f16:2x2x4096 f16:1x1x1 f16:4x3x0

// The casts on both sides fuse, the sum is in f32, and one compilation serves every size.
// CHECK: %[[Y:.+]] = memref.alloc
// CHECK: lmhlo.fusion
// CHECK: mhlo.negate
// CHECK: mhlo.reduce{{.*}} -> tensor<?x?xf32>
// CHECK: mhlo.convert {{.*}}xf16>
// CHECK: return %[[Y]]
func.func @main(%x: tensor<?x?x?xf16>) -> tensor<?x?x1xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s0 = tensor.dim %x, %c0 : tensor<?x?x?xf16>
  %s1 = tensor.dim %x, %c1 : tensor<?x?x?xf16>
  %shape = tensor.from_elements %s0, %s1, %c1 : tensor<3xindex>
  %wide = mhlo.convert %x : (tensor<?x?x?xf16>) -> tensor<?x?x?xf32>
  %minus = mhlo.negate %wide : tensor<?x?x?xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%minus init: %zero) applies mhlo.add across dimensions = [2]
      : (tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  %kept = mhlo.dynamic_reshape %sum, %shape
      : (tensor<?x?xf32>, tensor<3xindex>) -> tensor<?x?x1xf32>
  %y = mhlo.convert %kept : (tensor<?x?x1xf32>) -> tensor<?x?x1xf16>
  return %y : tensor<?x?x1xf16>
}
