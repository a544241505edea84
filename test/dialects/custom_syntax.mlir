// The custom syntax of mhlo's ops and of convolutions. MLIR's own ops are in ../syntax/builtin.mlir.
// RUN: gpu-opt %s -verify-shapes | FileCheck %s
// RUN: %python -m round_trip %s

// CHECK-LABEL: func @elementwise
func.func @elementwise(%x: tensor<4xf32>, %any: tensor<?xf32>, %flag: tensor<i1>) {
  // CHECK-NEXT: mhlo.constant {name = "c"} dense<1.000000e+00> : tensor<4xf32>
  %0 = "mhlo.constant"() <{value = dense<1.0> : tensor<4xf32>}> {name = "c"} : () -> tensor<4xf32>
  // CHECK-NEXT: mhlo.add %arg0, %0 {xla_shape = "f32[4]"} : tensor<4xf32>
  %1 = "mhlo.add"(%x, %0) {xla_shape = "f32[4]"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: mhlo.add %arg0, %arg1 : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
  %2 = mhlo.add %x, %any : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
  // CHECK-NEXT: mhlo.compare LT, %arg0, %1, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %3 = mhlo.compare LT, %x, %1, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK-NEXT: mhlo.select %arg2, %arg0, %1 : tensor<i1>, tensor<4xf32>
  %4 = mhlo.select %flag, %x, %1 : tensor<i1>, tensor<4xf32>
  // CHECK-NEXT: mhlo.complex %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
  %5 = mhlo.complex %x, %x : tensor<4xcomplex<f32>>
  // CHECK-NEXT: mhlo.reshape %arg0 : (tensor<4xf32>) -> tensor<2x2xf32>
  %6 = mhlo.reshape %x : (tensor<4xf32>) -> tensor<2x2xf32>
  // CHECK-NEXT: mhlo.reduce_precision %arg0, format = e5m10 : tensor<4xf32>
  %7 = "mhlo.reduce_precision"(%x) {exponent_bits = 5 : i32, mantissa_bits = 10 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: mhlo.tuple %arg0, %arg2 : tuple<tensor<4xf32>, tensor<i1>>
  %8 = mhlo.tuple %x, %flag : tuple<tensor<4xf32>, tensor<i1>>
  // CHECK-NEXT: mhlo.get_tuple_element %8[1] : (tuple<tensor<4xf32>, tensor<i1>>) -> tensor<i1>
  %9 = mhlo.get_tuple_element %8[1] : (tuple<tensor<4xf32>, tensor<i1>>) -> tensor<i1>
  return
}

// CHECK-LABEL: func @reductions
func.func @reductions(%x: tensor<4xf32>, %i: tensor<4xi32>, %zero: tensor<f32>, %none: tensor<i32>) {
  // CHECK-NEXT: mhlo.reduce(%arg0 init: %arg2) applies mhlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %0 = "mhlo.reduce"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = mhlo.add %a, %b : tensor<f32>
    mhlo.return %sum : tensor<f32>
  }) {dimensions = dense<0> : tensor<1xi64>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  // CHECK-NEXT: %1:2 = mhlo.reduce(%arg0 init: %arg2), (%arg1 init: %arg3) across dimensions = [0]
  // CHECK-NEXT: reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>) {
  // CHECK-NEXT: mhlo.return %arg6, %arg5
  %1:2 = mhlo.reduce(%x init: %zero), (%i init: %none) across dimensions = [0]
    : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>) {
    mhlo.return %b, %c : tensor<f32>, tensor<i32>
  }
  return
}

// CHECK-LABEL: func @fusion
// CHECK: mhlo.abs
// CHECK-NEXT: mhlo.return
func.func @fusion(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "mhlo.fusion"(%x) ({
  ^bb0(%a: tensor<4xf32>):
    %1 = mhlo.abs %a : tensor<4xf32>
    mhlo.return %1 : tensor<4xf32>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

#config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true,
  knob_ids = [2], knob_values = [1], is_cudnn_frontend = true, workspace_size = -1,
  operand_0_layout = [2, 1, 0], operand_1_layout = [2, 1, 0], result_layout = [2, 1, 0]>

// CHECK-LABEL: func @convolutions
func.func @convolutions(%x: memref<1x8x2xf32>, %w: memref<3x2x4xf32>, %y: memref<1x4x4xf32>, %s: memref<0xi8>) {
  // CHECK-NEXT: lmhlo_gpu.conv_backwardinput(%arg2, %arg1, %arg0, %arg3) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
  // CHECK-SAME{LITERAL}: window = {stride = [2], pad = [[0, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [1]}
  "lmhlo_gpu.conv_backwardinput"(%y, %w, %x, %s) {backend_config = #config,
    dimension_numbers = #mhlo.conv<raw input_feature_dimension = 2, input_spatial_dimensions = [1],
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0],
      output_feature_dimension = 2, output_spatial_dimensions = [1]>,
    window_strides = dense<2> : tensor<1xi64>, padding = dense<[[0, 1]]> : tensor<1x2xi64>,
    lhs_dilation = dense<1> : tensor<1xi64>, rhs_dilation = dense<1> : tensor<1xi64>,
    window_reversal = dense<true> : tensor<1xi1>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0}
    : (memref<1x4x4xf32>, memref<3x2x4xf32>, memref<1x8x2xf32>, memref<0xi8>) -> ()
  // XLA's symmetric padding, with one number for each axis.
  // CHECK-NEXT: window = {stride = [2], pad = [1]}
  lmhlo_gpu.conv_forward(%x, %w, %y, %s) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [1], stride = [2]}
    {backend_config = #config, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0}
    : (memref<1x8x2xf32>, memref<3x2x4xf32>, memref<1x4x4xf32>, memref<0xi8>) -> ()
  return
}
