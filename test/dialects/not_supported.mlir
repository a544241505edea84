// What cannot run is refused by name, when someone tries.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect -compile=target=gfx942

func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %scratch: memref<0xi8>) {
  // expected-error @+1 {{'lmhlo_gpu.radix_sort' op is not supported: gpuir reads and prints it, but cannot run it}}
  "lmhlo_gpu.radix_sort"(%a, %b, %scratch) : (memref<4xf32>, memref<4xf32>, memref<0xi8>) -> ()
  // expected-error @+1 {{'other.op' op is not supported}}
  "other.op"(%a) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{is not supported: @main is recursive, has no body of one block, or was not inlined}}
  call @main() : () -> ()
  return
}

// -----

func.func @main() -> tensor<4xf32> {
  // expected-error @+1 {{is not supported: its elements are elided, sparse or in a resource}}
  %0 = mhlo.constant dense_resource<__elided__> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%a: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @+1 {{is not supported on tensor<4xi3>}}
  %0 = mhlo.convert %a : (tensor<4xi8>) -> tensor<4xi3>
  // expected-error @+1 {{is not supported on tensor<4xi3>}}
  %1 = mhlo.convert %0 : (tensor<4xi3>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// -----

// expected-error @+1 {{is not supported: argument 0 is vector<4xf32>}}
func.func @main(%a: vector<4xf32>) {
  return
}

// -----

// expected-error @+1 {{is not supported: @main has no body of one block}}
func.func @main() {
  "other.branch"()[^next] : () -> ()
^next:
  return
}

// -----

func.func @main(%a: tensor<?xf32>) -> tensor<?x?xf32> {
  // expected-error @+1 {{has a result whose sizes follow from no operand}}
  %0 = mhlo.reshape %a : (tensor<?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

func.func @relu_x(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<2xf32>, %d: memref<1x2x2xf32>, %e: memref<0xi8>) {
  // expected-error @+1 {{is not supported: activation ReluX needs a bound that no attribute carries}}
  "lmhlo_gpu.conv_forward_fused"(%a, %b, %c, %d, %e) {activation_mode = #lmhlo_gpu<activation ReluX>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<2xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @band_pass(%a: memref<1x2x4xf32>, %b: memref<2x2x3xf32>, %c: memref<2xf32>, %d: memref<1x2x2xf32>, %e: memref<0xi8>) {
  // expected-error @+1 {{is not supported: activation BandPass needs a bound that no attribute carries}}
  "lmhlo_gpu.conv_forward_fused"(%a, %b, %c, %d, %e) {activation_mode = #lmhlo_gpu<activation BandPass>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xf32>, memref<2x2x3xf32>, memref<2xf32>, memref<1x2x2xf32>, memref<0xi8>) -> ()
  return
}

func.func @reordered(%a: memref<1x2x4xi8>, %b: memref<2x2x3xi8>, %c: memref<1x2x2xi8>, %d: memref<0xi8>) {
  // expected-error @+1 {{is not supported: 'is_cudnn_reordered_int8' means a filter in an order that only cuDNN knows}}
  "lmhlo_gpu.conv_forward"(%a, %b, %c, %d) {backend_config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true, knob_ids = [], knob_values = [], is_cudnn_frontend = false, is_cudnn_reordered_int8 = true, workspace_size = -1, operand_0_layout = [2, 1, 0], operand_1_layout = [2, 1, 0], result_layout = [2, 1, 0]>, dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0} : (memref<1x2x4xi8>, memref<2x2x3xi8>, memref<1x2x2xi8>, memref<0xi8>) -> ()
  return
}

// -----

!t = tensor<1x8x8xf32>
func.func @main(%q: !t, %k: !t, %v: !t) -> !t {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (!t, !t) -> !t
  %max = stablehlo.reduce(%s init: %lowest) applies stablehlo.maximum across dimensions = [2] : (!t, tensor<f32>) -> tensor<1x8xf32>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0, 1] : (tensor<1x8xf32>) -> !t
  %shifted = stablehlo.subtract %s, %maxes : !t
  // expected-error @+1 {{is not supported: gpuir has only the default 'result_accuracy'}}
  %e = stablehlo.exponential %shifted {result_accuracy = #stablehlo.result_accuracy<ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : !t
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [2] : (!t, tensor<f32>) -> tensor<1x8xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (tensor<1x8xf32>) -> !t
  %p = stablehlo.divide %e, %sums : !t
  %o = stablehlo.dot_general %p, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (!t, !t) -> !t
  %t = stablehlo.tanh %o {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<DEFAULT>>} : !t
  return %t : !t
}

// -----

func.func @main() -> tensor<ui32> {
  // expected-error @+1 {{'stablehlo.partition_id' op is not supported}}
  %0 = stablehlo.partition_id : tensor<ui32>
  return %0 : tensor<ui32>
}

// -----

// expected-error @+1 {{type 'f4E2M1FN' is not supported}}
func.func private @main(tensor<4xf4E2M1FN>)

// -----

// The buffer between two kernels gets no errors of its own.
func.func @main(%a: tensor<4x4xi8>, %x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{is not supported on tensor<4x4xi4>}}
  %0 = mhlo.convert %a : (tensor<4x4xi8>) -> tensor<4x4xi4>
  // expected-error @+1 {{is not supported on tensor<4x4xi4>}}
  %1 = mhlo.convert %0 : (tensor<4x4xi4>) -> tensor<4x4xf32>
  %2 = stablehlo.dot %x, %1 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}
