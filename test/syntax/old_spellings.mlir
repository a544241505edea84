// What MLIR and the dialects wrote from 2020 on becomes today's IR.
// RUN: gpu-opt %s -verify-shapes | FileCheck %s
// RUN: %python -m round_trip %s

!matrix = type memref<2x2xf32>
!image = type memref<1x1x4xf16>

// CHECK: memref.global "private" constant @ones : memref<2xf32> = dense<1.000000e+00>
global_memref "private" constant @ones : memref<2xf32> = dense<1.0>

// CHECK: func.func private @external(i32)
func @external(i32)

// CHECK-LABEL: func.func @standard_dialect
// CHECK-SAME: %arg1: memref<2x2xf32, strided<[1, 2], offset: ?>>
func @standard_dialect(%bytes: memref<16xi8>, %strided: memref<2x2xf32, offset: ?, strides: [1, 2]>) {
  // CHECK-NEXT: %c0 = arith.constant 0 : index
  // CHECK-NEXT: arith.addi %c0, %c0 : index
  // CHECK-NEXT: arith.index_cast
  // CHECK-NEXT: call @external
  %c0 = constant 0 : index
  %sum = addi %c0, %c0 : index
  %narrow = index_cast %sum : index to i32
  call @external(%narrow) : (i32) -> ()
  // CHECK-NEXT: %view = memref.view %arg0[%c0][] : memref<16xi8> to memref<2x2xf32>
  // CHECK-NEXT: memref.reinterpret_cast %view to offset: [0], sizes: [4], strides: [1]
  // CHECK-NEXT: memref.get_global @ones
  // CHECK-NEXT: %alloc = memref.alloc() : memref<2x2xf32>
  %view = std.view %bytes[%c0][] : memref<16xi8> to !matrix
  %flat = memref_reinterpret_cast %view to offset: [0], sizes: [4], strides: [1] : !matrix to memref<4xf32>
  %ones = get_global_memref @ones : memref<2xf32>
  %out = alloc() : !matrix
  "lmhlo.fusion"() ( {
    // CHECK: %[[X:.*]] = bufferization.to_tensor %view : memref<2x2xf32>
    // CHECK-NEXT: tensor.dim %[[X]], %c0
    // CHECK-NEXT: mhlo.compare GT, %[[X]], %[[X]], FLOAT
    // CHECK-NEXT: %[[Y:.*]] = mhlo.convert %[[X]] : tensor<2x2xf32>
    // CHECK-NEXT: bufferization.materialize_in_destination %[[X]] in writable %alloc
    // CHECK-NEXT: bufferization.materialize_in_destination %[[Y]] in writable %view
    %x = tensor_load %view : !matrix
    %rows = dim %x, %c0 : tensor<2x2xf32>
    %greater = "mhlo.compare"(%x, %x) {comparison_direction = "GT", compare_type = #mhlo<"comparison_type FLOAT">}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
    %y = mhlo.convert(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    tensor_store %x, %out : !matrix
    memref.tensor_store %y, %view : !matrix
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  // CHECK: memref.dealloc %alloc
  dealloc %out : !matrix
  return
}

// CHECK-LABEL: module @generic {
// CHECK-NEXT: func.func @f(%arg0: index) {
// CHECK-NEXT:   %alloc = memref.alloc(%arg0) : memref<?xf32>
// CHECK-NEXT:   memref.reinterpret_cast %alloc to offset: [0], sizes: [%arg0], strides: [1]
// CHECK-NEXT:   return
// CHECK-NEXT: }
// CHECK-NEXT: }
"module"() ( {
  "func"() ( {
  ^bb0(%n: index):
    %0 = "std.alloc"(%n) : (index) -> memref<?xf32>
    %1 = "memref.reinterpret_cast"(%0, %n) {operand_segment_sizes = dense<[1, 0, 1, 0]> : vector<4xi32>,
      static_offsets = [0], static_sizes = [-1], static_strides = [1]} : (memref<?xf32>, index) -> memref<?xf32>
    "std.return"() : () -> ()
  }) {sym_name = "f", type = (index) -> ()} : () -> ()
  "module_terminator"() : () -> ()
}) {sym_name = "generic"} : () -> ()

// CHECK-LABEL: func.func @products
builtin.func @products(%a: !matrix, %b: !matrix, %c: !matrix, %row: memref<2xf32>) {
  // CHECK-NEXT: {alpha_imag = 0.000000e+00 : f64, alpha_real = 2.000000e+00 : f64, batch_size = 1 : i64,
  // CHECK-SAME: dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha = 2.0, batch_size = 1, dot_dimension_numbers = {
    lhs_batching_dimensions = dense<> : tensor<0xi64>, lhs_contracting_dimensions = dense<1> : tensor<1xi64>,
    rhs_batching_dimensions = dense<[]> : tensor<0xi64>, rhs_contracting_dimensions = dense<0> : tensor<1xi64>}}
    : (!matrix, !matrix, !matrix) -> ()
  // CHECK-NEXT: #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
  // CHECK-SAME: precision_config = [#mhlo<precision DEFAULT>, #mhlo<precision HIGH>]
  "lmhlo.dot"(%a, %b, %c) {precision_config = ["DEFAULT", #mhlo<"precision HIGH">]} : (!matrix, !matrix, !matrix) -> ()
  // CHECK-NEXT: epilogue = #lmhlo_gpu<epilogue Bias>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %c, %row) {algorithm = 0, alpha_imag = 0.0, alpha_real = 1.0, beta = 0.0,
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
    epilogue = #lmhlo_gpu<epilogue Bias>} : (!matrix, !matrix, !matrix, !matrix, memref<2xf32>) -> ()
  // CHECK-NEXT: operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 1>
  "lmhlo_gpu.cublas.lt.matmul"(%a, %b, %c, %c, %a) {algorithm = 0, alpha_imag = 0.0, alpha_real = 1.0, beta = 0.0,
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
    epilogue = #lmhlo_gpu<epilogue GeluAux>, operand_segment_sizes = array<i32: 1, 1, 1, 1, 0, 1>}
    : (!matrix, !matrix, !matrix, !matrix, !matrix) -> ()
  return
}

// CHECK-LABEL: func.func @library
func @library(%x: !image, %w: memref<1x1x1xf16>, %bias: memref<1xf16>, %y: !image, %a: !matrix,
              %scratch: memref<0xi8>, %info: memref<i32>) {
  // CHECK-NEXT: dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [0]}
  // CHECK-SAME: activation_mode = #lmhlo_gpu<activation Relu>
  // CHECK-SAME: #lmhlo_gpu.convolution_backend_config<algorithm = 3, tensor_ops_enabled = true, knob_ids = [],
  "lmhlo_gpu.conv_forward_fused"(%x, %w, %bias, %y, %scratch) {activation_mode = "Relu",
    dimension_numbers = {
      input_batch_dimension = 0, input_feature_dimension = 1, input_spatial_dimensions = dense<2> : tensor<1xi64>,
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0, kernel_spatial_dimensions = dense<2> : tensor<1xi64>,
      output_batch_dimension = 0, output_feature_dimension = 1, output_spatial_dimensions = dense<2> : tensor<1xi64>},
    padding = dense<0> : tensor<1xi64>, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0,
    backend_config = {algorithm = 3, tensor_ops_enabled = true}}
    : (!image, memref<1x1x1xf16>, memref<1xf16>, !image, memref<0xi8>) -> ()
  // CHECK-NEXT: window = {stride = [1], reverse = [0]}
  // CHECK-SAME: activation_mode = #lmhlo_gpu<activation None>
  // CHECK-SAME: operand_0_layout = [2, 1, 0]
  lmhlo_gpu.conv_forward_fused(%x, %w, %bias, %y, %scratch)
    dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {reverse = [false], stride = [1]}
    {activation_mode = #lmhlo_gpu<"activation None">, feature_group_count = 1, batch_group_count = 1, result_scale = 1.0,
     backend_config = {algorithm = 0, tensor_ops_enabled = false, operand_0_layout = [2, 1, 0],
                       operand_1_layout = [2, 1, 0], result_layout = [2, 1, 0]}}
    : (!image, memref<1x1x1xf16>, memref<1xf16>, !image, memref<0xi8>) -> ()
  // CHECK-NEXT: {is_lower = false}
  "lmhlo_gpu.cholesky"(%a, %a, %scratch, %info) {is_upper = true} : (!matrix, !matrix, memref<0xi8>, memref<i32>) -> ()
  // CHECK-NEXT: channel_id = #mhlo.channel_handle<handle = 5, type = 2>
  "lmhlo.collective_permute"(%a, %a) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,
    channel_id = {handle = 5, type = 2}} : (!matrix, !matrix) -> ()
  // CHECK-NEXT: "lmhlo.case"(%arg6, %arg4, %arg4)
  "lmhlo.case"(%info, %a, %a) ( {
  ^bb0(%operand: !matrix):
    "lmhlo.terminator"() : () -> ()
  }) {operand_segment_sizes = dense<1> : vector<3xi32>} : (memref<i32>, !matrix, !matrix) -> ()
  return
}
