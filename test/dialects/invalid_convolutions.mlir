// RUN: gpu-opt %s -verify-shapes -verify-diagnostics

#config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true,
  knob_ids = [], knob_values = [], is_cudnn_frontend = false, workspace_size = -1,
  operand_0_layout = [2, 1, 0], operand_1_layout = [2, 1, 0], result_layout = [2, 1, 0]>

func.func @f0(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects the same number of spatial axes in its input, filter and output}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f1(%a: memref<1x2x?xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects only the batch to be symbolic}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x?xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f2(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'window_strides' to have an entry for each of 1 spatial axes}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {window_strides = dense<[1, 1]> : tensor<2xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f3(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'rhs_dilation' to be from 1 to 1073741824}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {rhs_dilation = dense<[0]> : tensor<1xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f4(%a: memref<1x2x4xf32>, %b: memref<2x2x0xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{and a filter that is not empty}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x0xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f5(%a: memref<1x2x3xf32>, %b: memref<2x2x2xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{crops more than the 3 elements of spatial axis 0}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {padding = dense<[[-5, 1]]> : tensor<1x2xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x3xf32>, memref<2x2x2xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f6(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x4xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects spatial axis 0 of y to be (input 4 + padding 0 + 0 - window 3) / stride 1 + 1 = 2, found 4}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x4xf32>, memref<0xi8>) -> ()
  return
}

func.func @f7(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'batch_group_count' to be 1}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 2, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f8(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'feature_group_count' to divide the 2 output features}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 3, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f9(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects x to have 2 groups of 2 features, found 2}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 2, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f10(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x3x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects y to have the filter's 2 output features, found 3}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0, backend_config = #config} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x3x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f11(%a: memref<1x1x1x1x1x1xf32>, %b: memref<1x1x1x1x1x1xf32>, %c: memref<1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{expects at most 3 spatial axes, found 4}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0, 1, 2, 3]x[o, i, 0, 1, 2, 3]->[b, f, 0, 1, 2, 3]>, feature_group_count = 1, batch_group_count = 1} : (memref<1x1x1x1x1x1xf32>, memref<1x1x1x1x1x1xf32>, memref<1x1x1x1x1x1xf32>) -> ()
  return
}

func.func @f12(%a: memref<1x2x4xf32>, %b: memref<?x2x3xf32>, %c: memref<1x2x2xf32>) {
  // expected-error @+1 {{expects only the batch and the input features to be symbolic}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1} : (memref<1x2x4xf32>, memref<?x2x3xf32>, memref<1x2x2xf32>) -> ()
  return
}

func.func @f13(%a: memref<1x2x4xf32>, %b: memref<2x6xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects w to have 3 dimensions, found memref<2x6xf32>}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x6xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f14(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'padding' to be from -1073741824 to 1073741824}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {padding = dense<4611686018427387904> : tensor<1xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f15(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects spatial axis 0 of y to be 0, since input 4 + padding 0 + 0 is less than dilated window 5, found 2}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {rhs_dilation = dense<2> : tensor<1xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f16(%a: memref<1x2x2xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x4xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects spatial axis 0 of y to be (dilated input 7 + padding 1 + 1 - window 3) / stride 2 + 1 = 4, found 2}}
  "lmhlo_gpu.conv_backwardinput"(%a, %b, %c, %d) {lhs_dilation = dense<2> : tensor<1xi64>, window_strides = dense<2> : tensor<1xi64>, padding = dense<1> : tensor<1xi64>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x2xf32>, memref<2x2x3xf32>, memref<1x2x4xf32>, memref<0xi8>) -> ()
  return
}

func.func @f17(%a: memref<1x1x2x3xf32>, %b: memref<1x1x2x2xf32>, %c: memref<1x1x1x0xf32>) {
  // expected-error @+1 {{crops more than the 3 elements of spatial axis 1}}
  "lmhlo.convolution"(%a, %b, %c) {padding = dense<[[0, 0], [-5, 1]]> : tensor<2x2xi64>, dimension_numbers = #mhlo.conv<[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]>, feature_group_count = 1, batch_group_count = 1} : (memref<1x1x2x3xf32>, memref<1x1x2x2xf32>, memref<1x1x1x0xf32>) -> ()
  return
}

func.func @f18(%a: memref<3x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects dimension 0 of x to equal dimension 0 of y, found 3 and 1}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<3x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f19(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>) {
  // expected-error @+1 {{expects 'batch_group_count' to be 1 where there are feature groups}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 2, batch_group_count = 2} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>) -> ()
  return
}

func.func @f20(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>) {
  // expected-error @+1 {{expects 'batch_group_count' to divide the 2 output features}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>) -> ()
  return
}

func.func @f21(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>) {
  // expected-error @+1 {{expects lhs to have 2 groups of 1 images, found 1}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 2} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>) -> ()
  return
}

func.func @f22(%a: memref<?x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<?x2x2xf32>) {
  // expected-error @+1 {{cannot cut a symbolic number of images into groups}}
  "lmhlo.convolution"(%a, %b, %c) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 2} : (memref<?x2x4xf32>, memref<2x2x3xf32>, memref<?x2x2xf32>) -> ()
  return
}

func.func @f23(%a: memref<1x2x4xi32>, %b: memref<2x2x3xi32>, %c: memref<1x2x2xi32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects floats or 8-bit integers, found i32}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xi32>, memref<2x2x3xi32>, memref<1x2x2xi32>, memref<0xi8>) -> ()
  return
}

func.func @f24(%a: memref<1x2x4xi8>, %b: memref<1x2x2xi8>, %c: memref<2x2x3xi8>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects floats, found i8}}
  "lmhlo_gpu.conv_backwardfilter"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xi8>, memref<1x2x2xi8>, memref<2x2x3xi8>, memref<0xi8>) -> ()
  return
}

func.func @f25(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xi8>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects y to hold floats, found i8}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xi8>, memref<0xi8>) -> ()
  return
}

func.func @f26(%a: memref<1x2x4xi8>, %b: memref<2x2x3xi8>, %c: memref<2xi1>, %d: memref<1x2x2xi8>, %e: memref<0xi8>) {
  // expected-error @+1 {{expects bias to hold floats or integers, found i1}}
  "lmhlo_gpu.conv_forward_fused"(%a, %b, %c, %d, %e) {activation_mode = #lmhlo_gpu<activation Relu>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xi8>, memref<2x2x3xi8>, memref<2xi1>, memref<1x2x2xi8>, memref<0xi8>) -> ()
  return
}

func.func @f27(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf16>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{cannot multiply f32 by f16 to give f32}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf16>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f28(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<3xf32>, %d: memref<1x2x2xf32>, %e: memref<0xi8>) {
  // expected-error @+1 {{expects dimension 0 of bias to equal dimension 1 of y, found 3 and 2}}
  "lmhlo_gpu.conv_forward_fused"(%a, %b, %c, %d, %e) {activation_mode = #lmhlo_gpu<activation Relu>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f29(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<2xf32>, %d: memref<2xf32>, %e: memref<1x2x2xf32>, %f: memref<0xi8>) {
  // expected-error @+1 {{expects side_input to have the shape of y, [1, 2, 2], found [2]}}
  "lmhlo_gpu.conv_forward_fused_with_side_input"(%a, %b, %c, %d, %e, %f) {activation_mode = #lmhlo_gpu<activation Relu>, side_input_scale = 1.0, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<2xf32>, memref<2xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f30(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<2xf32>, %d: memref<1x2x2xf32>, %e: memref<0xi8>) {
  // expected-error @+1 {{expects 'leakyrelu_alpha' with activation LeakyRelu}}
  "lmhlo_gpu.conv_forward_fused"(%a, %b, %c, %d, %e) {activation_mode = #lmhlo_gpu<activation LeakyRelu>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<2xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f31(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{expects 'operand_1_layout' in 'backend_config' to list each of the 3 dimensions of w once, found [2, 2, 0]}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {backend_config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true, knob_ids = [], knob_values = [], is_cudnn_frontend = false, workspace_size = -1, operand_0_layout = [2, 1, 0], operand_1_layout = [2, 2, 0], result_layout = [2, 1, 0]>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f32(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x2xf32>, %d: memref<0xi8>) {
  // expected-error @+1 {{has 'operand_1_layout' = [1, 2, 0] in 'backend_config', but the strides of w give [2, 1, 0], from minor to major}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {backend_config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true, knob_ids = [], knob_values = [], is_cudnn_frontend = false, workspace_size = -1, operand_0_layout = [2, 1, 0], operand_1_layout = [1, 2, 0], result_layout = [2, 1, 0]>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @f33(%a: memref<1x2x2xf32>, %b: memref<2x2x3xf32>, %c: memref<1x2x4xf32, strided<[8, 1, 2]>>, %d: memref<0xi8>) {
  // expected-error @+1 {{has 'result_layout' = [2, 1, 0] in 'backend_config', but the strides of x give [1, 2, 0], from minor to major}}
  "lmhlo_gpu.conv_backwardinput"(%a, %b, %c, %d) {backend_config = #config, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x2xf32>, memref<2x2x3xf32>, memref<1x2x4xf32, strided<[8, 1, 2]>>, memref<0xi8>) -> ()
  return
}
