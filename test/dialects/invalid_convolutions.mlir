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
