// Each result of a reduce counts its initial value once, however many threads share the row.
// RUN: gpu-run %s --device=cpu --verify | FileCheck %s

// CHECK: [1100, 1100]
// CHECK: [5, 5]
func.func @main() -> (tensor<2xf32>, tensor<2xi32>) {
  %ones = mhlo.constant dense<1.0> : tensor<2x1000xf32>
  %counts = "mhlo.iota"() {iota_dimension = 1} : () -> tensor<2x1000xi32>
  %hundred = mhlo.constant dense<100.0> : tensor<f32>
  %five = mhlo.constant dense<5> : tensor<i32>
  %0:2 = "mhlo.reduce"(%ones, %counts, %hundred, %five) ({
  ^bb0(%x: tensor<f32>, %i: tensor<i32>, %y: tensor<f32>, %j: tensor<i32>):
    %sum = mhlo.add %x, %y : tensor<f32>
    %parity = mhlo.xor %j, %i : tensor<i32>
    mhlo.return %sum, %parity : tensor<f32>, tensor<i32>
  }) {dimensions = [1]} : (tensor<2x1000xf32>, tensor<2x1000xi32>, tensor<f32>, tensor<i32>)
      -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi32>
}
