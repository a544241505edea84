// The syntax of lmhlo_gpu.attention. Its options need not make sense to be kept.
// RUN: gpu-opt %s | FileCheck %s
// RUN: %python -m round_trip %s

!t = memref<1xf32>
// CHECK-LABEL: func @everything
// CHECK-NEXT: lmhlo_gpu.attention(%arg0, %arg0, %arg0, %arg0, attn_mask = %arg0, scale = %arg0, seq_len_q = %arg0, seq_len_kv = %arg0, seed = %arg0, offset = %arg0, dropout_mask = %arg0, dropout_scale = %arg0, page_table_k = %arg0, page_table_v = %arg0, block_mask = %arg0, sink_token = %arg0, descale_q = %arg0, descale_k = %arg0, descale_v = %arg0, descale_s = %arg0, scale_s = %arg0, scale_o = %arg0, stats = %arg0, max = %arg0, sum_exp = %arg0, rng_dump = %arg0, amax_s = %arg0, amax_o = %arg0)
// CHECK-SAME: {alibi_mask = true, attn_scale_value = 1.250000e-01 : f32, causal_mask = true, causal_mask_bottom_right = true, compute_type = f8E5M2,
// CHECK-SAME: diagonal_alignment = #lmhlo_gpu<diagonal_alignment BOTTOM_RIGHT>, dropout_probability = 1.000000e+00 : f32, empty_rows = #lmhlo_gpu<empty_rows NAN>,
// CHECK-SAME: generate_stats = true, implementation = #lmhlo_gpu<implementation UNIFIED>, left_bound = 0 : i64, max_seq_len_kv = 7 : i32,
// CHECK-SAME: mma_core_mode = #lmhlo_gpu<mma_core_mode FP8_E4M3>, name = "all", padding_mask = true, right_bound = -5 : i64} : (memref<1xf32>,
func.func @everything(%t: !t) {
  lmhlo_gpu.attention(
      %t, %t, %t, %t, attn_mask = %t, scale = %t, seq_len_q = %t, seq_len_kv = %t, seed = %t,
      offset = %t, dropout_mask = %t, dropout_scale = %t, page_table_k = %t, page_table_v = %t,
      block_mask = %t, sink_token = %t, descale_q = %t, descale_k = %t, descale_v = %t,
      descale_s = %t, scale_s = %t, scale_o = %t, stats = %t, max = %t, sum_exp = %t,
      rng_dump = %t, amax_s = %t, amax_o = %t)
      {generate_stats = true, attn_scale_value = 0.125 : f32, alibi_mask = true, padding_mask = true,
       left_bound = 0, right_bound = -5, diagonal_alignment = #lmhlo_gpu<diagonal_alignment BOTTOM_RIGHT>,
       causal_mask = true, causal_mask_bottom_right = true, dropout_probability = 1.0 : f32,
       max_seq_len_kv = 7 : i32, implementation = #lmhlo_gpu<implementation UNIFIED>,
       mma_core_mode = #lmhlo_gpu<mma_core_mode FP8_E4M3>, empty_rows = #lmhlo_gpu<empty_rows NAN>,
       compute_type = f8E5M2, name = "all"}
      : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
         !t, !t, !t, !t, !t) -> ()
  return
}

// CHECK-LABEL: func @unset_is_not_default
func.func @unset_is_not_default(%t: !t) {
  // CHECK-NEXT: attention(%arg0, %arg0, %arg0, %arg0) : (
  lmhlo_gpu.attention(%t, %t, %t, %t) : (!t, !t, !t, !t) -> ()
  // CHECK-NEXT: attention(%arg0, %arg0, %arg0, %arg0) {causal_mask = false, dropout_probability = 0.000000e+00 : f64, left_bound = -1 : i64, our.note} : (
  lmhlo_gpu.attention(%t, %t, %t, %t) {left_bound = -1, causal_mask = false, dropout_probability = 0.0, our.note} : (!t, !t, !t, !t) -> ()
  // CHECK-NEXT: attention(%arg0, %arg0, %arg0, %arg0) : (
  "lmhlo_gpu.attention"(%t, %t, %t, %t) : (!t, !t, !t, !t) -> ()
  return
}

// CHECK-LABEL: func @any_order
// CHECK-NEXT: attention(%arg0, %arg0, %arg0, %arg0, attn_mask = %arg1, stats = %arg2) : ({{.*}}, memref<2xf16>, memref<3xf32>) -> ()
func.func @any_order(%t: !t, %bias: memref<2xf16>, %lse: memref<3xf32>) {
  lmhlo_gpu.attention(%t, %t, %t, stats = %lse, o = %t, attn_mask = %bias) : (!t, !t, !t, memref<3xf32>, !t, memref<2xf16>) -> ()
  return
}

!x = tensor<1x1x4x8xf16>
!row = tensor<1x1x4x1xf32>
// CHECK-LABEL: func @values
func.func @values(%x: !x, %keep: tensor<4x4xi1>, %fill: tensor<f32>) -> (!x, !row) {
  // CHECK-NEXT: %0 = lmhlo_gpu.attention(%arg0, %arg0, %arg0) : ({{.*}}) -> tensor<1x1x4x8xf16>{{$}}
  %0 = "lmhlo_gpu.attention"(%x, %x, %x) : (!x, !x, !x) -> !x
  // CHECK-NEXT: %1:3 = lmhlo_gpu.attention(%0, %arg0, %arg0, scale = %arg2, captures = [%arg1, %arg2])
  // CHECK-SAME: -> (tensor<1x1x4x8xf16>, stats = tensor<1x1x4x1xf32>, amax_o = tensor<f32>) rewrite(%arg3: tensor<f32>, {{.*}}) {
  // CHECK-NEXT: mhlo.select %arg8, %arg3, %arg9
  %o, %lse, %amax = lmhlo_gpu.attention(%0, %x, %x, captures = [%keep, %fill], scale = %fill)
      : (!x, !x, !x, tensor<4x4xi1>, tensor<f32>, tensor<f32>) -> (!x, stats = !row, amax_o = tensor<f32>)
      rewrite(%score: tensor<f32>, %b: tensor<i32>, %h: tensor<i32>, %i: tensor<i64>, %j: tensor<ui8>,
              %kept: tensor<i1>, %other: tensor<f32>) {
    %new = mhlo.select %kept, %score, %other : tensor<i1>, tensor<f32>
    mhlo.return %new : tensor<f32>
  }
  return %o, %lse : !x, !row
}

// CHECK-LABEL: func @fault
// CHECK-NEXT: %fault = hip.fault "out of \22range\22" : memref<i32>
func.func @fault() {
  %f = hip.fault "out of \"range\"" : memref<i32>
  return
}
