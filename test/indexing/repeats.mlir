// Updates to one place all count, whether they are neighbours or not.
// RUN: gpu-run %s --device=cpu --input=0='dense<[[2], [2], [0], [2], [9], [0]]>' \
// RUN:   --input=1='dense<[1, 2, 4, 8, 16, 32]>' | FileCheck %s
// CHECK: [36, 0, 11]
func.func @main(%where: tensor<6x1xi32>, %updates: tensor<6xi32>) -> tensor<3xi32> {
  %zeros = stablehlo.constant dense<0> : tensor<3xi32>
  %sums = "stablehlo.scatter"(%zeros, %where, %updates) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %sum = stablehlo.add %x, %y : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<3xi32>, tensor<6x1xi32>, tensor<6xi32>) -> tensor<3xi32>
  return %sums : tensor<3xi32>
}
