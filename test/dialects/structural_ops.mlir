// Ops of compiler dumps that do not run still parse, verify and print.
// RUN: gpu-opt %s -verify-shapes -canonicalize -cse | FileCheck %s
// RUN: %python -m round_trip %s

!m = memref<2x4x4xf16>
!s = memref<f32>
!bytes = memref<0xi8>
#dot = #mhlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>
#mha = #lmhlo_gpu.fHMA_algorithm_config<algorithm = 0, knob_ids = [], knob_values = [], workspace_size = 0>

// CHECK-LABEL: func @libraries
func.func @libraries(%a: !m, %out: !m, %scale: !s, %scratch: !bytes) {
  // CHECK-NEXT: "lmhlo_gpu.fMHA"{{.*}} fused_mha_dag = #lmhlo_gpu<fused_mha_dag ScaleBiasSoftmax>
  "lmhlo_gpu.fMHA"(%a, %a, %a, %a, %out, %scratch) {operandSegmentSizes = array<i32: 1, 1, 1, 0, 1, 1, 1, 0>,
    bmm1_dot_dimension_numbers = #dot, bmm2_dot_dimension_numbers = #dot, algorithm_config = #mha,
    intermediate_tensor_dimensions = [2, 4, 4], intermediate_tensor_layout = [2, 1, 0], fmha_scale = 0.5,
    fused_mha_dag = #lmhlo_gpu<fused_mha_dag ScaleBiasSoftmax>, is_flash_attention = false, is_causal_mask = false}
    : (!m, !m, !m, !m, !m, !bytes) -> ()
  // CHECK-NEXT: is_flash_attention = true, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1, 1, 0>
  "lmhlo_gpu.fMHA"(%a, %a, %a, %out, %scratch) {isFlashAttention = true,
    bmm1_dot_dimension_numbers = #dot, bmm2_dot_dimension_numbers = #dot, algorithm_config = #mha,
    intermediate_tensor_dimensions = [2, 4, 4], intermediate_tensor_layout = [2, 1, 0], fmha_scale = 1.0,
    fused_mha_dag = #lmhlo_gpu<fused_mha_dag Softmax>} : (!m, !m, !m, !m, !bytes) -> ()
  // CHECK-NEXT: "lmhlo_gpu.fMHABackward"{{.*}} #lmhlo_gpu<fused_mha_backward_dag BackwardSoftmax>
  "lmhlo_gpu.fMHABackward"(%a, %a, %a, %a, %a, %out, %out, %out, %out, %scratch) {algorithm_config = #mha,
    bmm1_grad_gemm1_dot_dimension_numbers = #dot, bmm1_grad_gemm2_dot_dimension_numbers = #dot,
    bmm2_grad_gemm1_dot_dimension_numbers = #dot, bmm2_grad_gemm2_dot_dimension_numbers = #dot,
    fmha_scale = 1.0, fused_mha_dag = #lmhlo_gpu<fused_mha_backward_dag BackwardSoftmax>}
    : (!m, !m, !m, !m, !m, !m, !m, !m, !m, !bytes) -> ()
  // CHECK-NEXT: operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 1, 0, 1>
  "lmhlo_gpu.cublas.lt.matmul.f8"(%a, %a, %out, %scale, %scale, %scale, %scale, %out, %scale) {algorithm = 0,
    alpha_real = 1.0, alpha_imag = 0.0, beta = 0.0, dot_dimension_numbers = #dot, epilogue = #lmhlo_gpu<epilogue Default>}
    : (!m, !m, !m, !s, !s, !s, !s, !m, !s) -> ()
  // CHECK-NEXT: "lmhlo_gpu.Norm"
  "lmhlo_gpu.Norm"(%a, %a, %a, %out, %scratch) {epsilon = 0.001, operand_layouts = [2, 1, 0],
    algorithm_config = #lmhlo_gpu.norm_algorithm_config<algorithm = 0, workspace_size = 0>} : (!m, !m, !m, !m, !bytes) -> ()
  // CHECK-NEXT: "lmhlo_gpu.radix_sort"
  "lmhlo_gpu.radix_sort"(%a, %a, %out, %out, %scratch) {descending = true} : (!m, !m, !m, !m, !bytes) -> ()
  // CHECK-NEXT: "lmhlo_gpu.cudnn_conv_reorder_filter"
  "lmhlo_gpu.cudnn_conv_reorder_filter"(%a, %out) {filter_dims = dense<[2, 4, 4]> : tensor<3xi64>} : (!m, !m) -> ()
  // CHECK-NEXT: "lmhlo_gpu.batch_norm_training"
  "lmhlo_gpu.batch_norm_training"(%a, %scale, %scale, %out, %scale, %scale) {epsilon = 0.001 : f32, feature_index = 2}
    : (!m, !s, !s, !m, !s, !s) -> ()
  return
}

// CHECK-LABEL: func @control
func.func @control(%a: !m, %out: !m, %again: memref<i1>) {
  // CHECK-NEXT: %[[TOKEN:.*]] = "lmhlo_gpu.all_reduce_start"
  %token = "lmhlo_gpu.all_reduce_start"(%a, %out) ({
  ^bb0(%x: tensor<f16>, %y: tensor<f16>):
    %sum = mhlo.add %x, %y : tensor<f16>
    mhlo.return %sum : tensor<f16>
  }) {replica_groups = dense<> : tensor<0x0xi64>, is_sync = true} : (!m, !m) -> !mhlo.token
  // CHECK: "lmhlo_gpu.all_reduce_done"(%[[TOKEN]])
  "lmhlo_gpu.all_reduce_done"(%token) : (!mhlo.token) -> ()
  // CHECK-NEXT: "lmhlo.while"
  // CHECK-NEXT: "lmhlo.custom_call"
  "lmhlo.while"(%again) ({
    "lmhlo.custom_call"(%a, %again) ({}) {call_target_name = "test", operandSegmentSizes = array<i32: 1, 1>}
      : (!m, memref<i1>) -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 3} : (memref<i1>) -> ()
  "lmhlo.terminator"() : () -> ()
}
