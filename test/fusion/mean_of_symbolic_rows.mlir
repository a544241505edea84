// RUN: gpu-opt %s --fuse --to-buffers | grep lmhlo.fusion | count 1
// RUN: gpu-opt %s --compile=target=gfx942 -o %t.mlir
// RUN: %python %inputs/symbolic_sizes.py %s %t.mlir %t f32:5x7,f32:5x7 f32:3x1024,f32:3x1024
// RUN: not gpu-run %t.mlir --device=cpu --input=0='dense<1.0> : tensor<2x3xf32>' \
// RUN:   --input=1='dense<1.0> : tensor<2x4xf32>' 2>&1 | FileCheck %s

// A size is data here, and comes from a tensor that fusion does away with.
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  // CHECK: mean_of_symbolic_rows.mlir:[[@LINE+1]]:{{.*}} error: dimension 1 of argument {{[01]}} must equal dimension 1 of argument {{[01]}}
  %sum = mhlo.add %x, %y : tensor<?x?xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %sum, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %sum, %c1 : tensor<?x?xf32>
  %shape = tensor.from_elements %rows, %columns : tensor<2xindex>
  %narrow = arith.index_cast %columns : index to i32
  %count = tensor.from_elements %narrow : tensor<i32>
  %n = mhlo.convert %count : (tensor<i32>) -> tensor<f32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %total = mhlo.reduce(%sum init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
  %totals = "mhlo.dynamic_broadcast_in_dim"(%total, %shape) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %ns = "mhlo.dynamic_broadcast_in_dim"(%n, %shape) {broadcast_dimensions = dense<> : tensor<0xi64>}
      : (tensor<f32>, tensor<2xindex>) -> tensor<?x?xf32>
  %mean = mhlo.divide %totals, %ns : tensor<?x?xf32>
  %centred = mhlo.subtract %sum, %mean : tensor<?x?xf32>
  return %centred : tensor<?x?xf32>
}
