// Each custom form prints as JAX prints it, and survives the generic form.
// RUN: gpu-opt %s > %t
// RUN: sed '/^\/\//d; /^$/d' %s | diff -B - %t
// RUN: gpu-opt %s --mlir-print-op-generic | gpu-opt | diff - %t
// RUN: gpu-opt %s --mlir-print-op-generic | FileCheck %s
// CHECK: "stablehlo.dot_general"{{.*}} <{algorithm = #stablehlo.dot_algorithm<{{.*}}#stablehlo<precision HIGHEST>]}>

module {
  sdy.mesh @mesh = <["x"=1]>
  func.func @f(%arg0: tensor<4x4xf32>, %arg1: tensor<f32>, %arg2: tensor<2xi32>) {
    %0 = stablehlo.iota dim = 0 : tensor<4x4xi32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
    %2 = stablehlo.dynamic_broadcast_in_dim %arg1, %arg2, dims = [] : (tensor<f32>, tensor<2xi32>) -> tensor<?x?xf32>
    %3 = stablehlo.transpose %1, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %4 = stablehlo.reverse %3, dims = [0] : tensor<4x4xf32>
    %5 = stablehlo.slice %4 [0:4:2, 1:3] : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %6 = stablehlo.concatenate %5, %5, dim = 1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
    %7 = stablehlo.pad %5, %arg1, low = [1, -1], high = [0, 0], interior = [0, 1] : (tensor<2x2xf32>, tensor<f32>) -> tensor<3x2xf32>
    %8 = stablehlo.dot_general %3, %4, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, HIGHEST], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %9 = stablehlo.cholesky %arg0, lower = true : tensor<4x4xf32>
    %10 = stablehlo.reduce(%9 init: %arg1) applies stablehlo.maximum across dimensions = [1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    %11 = chlo.erf %10 : tensor<4xf32> -> tensor<4xf32>
    %12 = stablehlo.get_dimension_size %2, dim = 1 : (tensor<?x?xf32>) -> tensor<i32>
    %13:2 = stablehlo.optimization_barrier %11, %12 : tensor<4xf32>, tensor<i32>
    %14 = sdy.sharding_constraint %11 <@mesh, [{"x"}]> : tensor<4xf32>
    %15 = stablehlo.fft %14, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    stablehlo.custom_call @"a target"(%14) {sdy.sharding_rule = #sdy.op_sharding_rule<([i])->() {i=4}, custom>} : (tensor<4xf32>) -> ()
    stablehlo.composite "my.f" %arg0, %arg1, %arg2 {decomposition = @f} : (tensor<4x4xf32>, tensor<f32>, tensor<2xi32>) -> ()
    return
  }
}
