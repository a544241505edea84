// RUN: gpu-opt %s --inline --symbol-dce --fuse-attention | FileCheck %s --implicit-check-not=lmhlo_gpu.attention
// RUN: gpu-opt %s --inline --symbol-dce --fuse-attention=remarks --verify-diagnostics -o /dev/null
// RUN: gpu-run %s --device=cpu --verify --entry=sliced_global
// RUN: gpu-run %s --device=cpu --verify --entry=early_log_sum
// RUN: gpu-run %s --device=cpu --verify --entry=other_views
// RUN: gpu-run %s --device=cpu --verify --entry=overwrites_queries

!q = memref<5x8xf32>
!k = memref<7x8xf32>
!s = memref<5x7xf32>
!row = memref<5xf32>
#by_width = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>
#by_key = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

func.func private @score(%q: !q, %k: !k, %s: !s) {
  "lmhlo_gpu.gemm"(%q, %k, %s) {dot_dimension_numbers = #by_width, alpha_real = 0.25, alpha_imag = 0.0} : (!q, !k, !s) -> ()
  return
}

// In place, with a reducer of each form.
func.func private @softmax(%s: !s, %log_sum: !row) {
  %start = memref.alloc() : memref<f32>
  %max = memref.alloc() : !row
  %sum = memref.alloc() : !row
  %wide = memref.alloc() : !s
  "lmhlo.constant"(%start) {value = dense<0xFF800000> : tensor<f32>} : (memref<f32>) -> ()
  "lmhlo.reduce"(%s, %start, %max) ({
  ^bb0(%a: memref<f32>, %b: memref<f32>, %c: memref<f32>):
    "lmhlo.maximum"(%a, %b, %c) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<1> : tensor<1xi64>} : (!s, memref<f32>, !row) -> ()
  "lmhlo.broadcast_in_dim"(%max, %wide) {broadcast_dimensions = dense<0> : tensor<1xi64>} : (!row, !s) -> ()
  "lmhlo.subtract"(%s, %wide, %s) : (!s, !s, !s) -> ()
  "lmhlo.exponential"(%s, %s) : (!s, !s) -> ()
  "lmhlo.constant"(%start) {value = dense<0.0> : tensor<f32>} : (memref<f32>) -> ()
  "lmhlo.reduce"(%s, %start, %sum) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = mhlo.add %b, %a : tensor<f32>
    mhlo.return %c : tensor<f32>
  }) {dimensions = dense<1> : tensor<1xi64>} : (!s, memref<f32>, !row) -> ()
  "lmhlo.log"(%sum, %log_sum) : (!row, !row) -> ()
  "lmhlo.add"(%log_sum, %max, %log_sum) : (!row, !row, !row) -> ()
  "lmhlo.broadcast_in_dim"(%sum, %wide) {broadcast_dimensions = dense<0> : tensor<1xi64>} : (!row, !s) -> ()
  "lmhlo.divide"(%s, %wide, %s) : (!s, !s, !s) -> ()
  return
}

memref.global "private" constant @lower : memref<7x7xi1> = dense<[
    [1, 0, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0],
    [1, 1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 1, 1, 1]]>

// CHECK-LABEL: func @sliced_global
// CHECK-NOT: get_global
// CHECK: lmhlo_gpu.attention({{.*}}attn_scale_value = 2.5{{.*}}BOTTOM_RIGHT{{.*}}right_bound = 0 : i64} : ({{.*}}) -> (){{$}}
func.func @sliced_global(%q: !q, %k: !k, %v: !k, %o: !q) {
  %s = memref.alloc() : !s
  %fill = memref.alloc() : !s
  %unused = memref.alloc() : !row
  %keep = memref.alloc() : memref<5x7xi1>
  %lower = memref.get_global @lower : memref<7x7xi1>
  "lmhlo.slice"(%lower, %keep) {start_indices = array<i64: 2, 0>, limit_indices = array<i64: 7, 7>,
      strides = array<i64: 1, 1>} : (memref<7x7xi1>, memref<5x7xi1>) -> ()
  "lmhlo.constant"(%fill) {value = dense<0xFF800000> : tensor<5x7xf32>} : (!s) -> ()
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  "lmhlo.select"(%keep, %s, %fill, %s) : (memref<5x7xi1>, !s, !s, !s) -> ()
  call @softmax(%s, %unused) : (!s, !row) -> ()
  // expected-remark@+1 {{fused with the softmax and the product}}
  "lmhlo.dot"(%s, %v, %o) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

// The store of the log-sum-exp, and what then reads its bytes, move after the attention.
// CHECK-LABEL: func @early_log_sum
// CHECK: lmhlo_gpu.attention({{.*}}stats =
// CHECK: mhlo.negate
func.func @early_log_sum(%q: !q, %k: !k, %v: !k, %o: !q, %log_sum: !row, %first: memref<2xf32>) {
  %s = memref.alloc() : !s
  %part = memref.reinterpret_cast %log_sum to offset: [0], sizes: [2], strides: [1] : !row to memref<2xf32>
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  call @softmax(%s, %log_sum) : (!s, !row) -> ()
  "lmhlo.negate"(%part, %first) : (memref<2xf32>, memref<2xf32>) -> ()
  // expected-remark@+1 {{fused with the softmax and the product}}
  "lmhlo.dot"(%s, %v, %o) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

// CHECK-LABEL: func @overwrites_queries
// CHECK: lmhlo.fusion
// CHECK: lmhlo_gpu.attention
func.func @overwrites_queries(%q: !q, %k: !k, %v: !k) {
  %s = memref.alloc() : !s
  %unused = memref.alloc() : !row
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  call @softmax(%s, %unused) : (!s, !row) -> ()
  // expected-remark@+1 {{fused with the softmax and the product}}
  "lmhlo.dot"(%s, %v, %q) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

// The products see the scores' bytes transposed, and with a batch dimension.
// CHECK-LABEL: func @other_views
// CHECK-NOT: memref.alloc
// CHECK: lmhlo_gpu.attention
func.func @other_views(%q: !q, %k: !k, %v: memref<1x7x8xf32>, %o: memref<1x5x8xf32>) {
  %c0 = arith.constant 0 : index
  %bytes = memref.alloc() : memref<140xi8>
  %unused = memref.alloc() : !row
  %s = memref.view %bytes[%c0][] : memref<140xi8> to !s
  %batched = memref.view %bytes[%c0][] : memref<140xi8> to memref<1x5x7xf32>
  %flipped = memref.reinterpret_cast %s to offset: [0], sizes: [7, 5], strides: [1, 7] : !s to memref<7x5xf32, strided<[1, 7]>>
  "lmhlo.dot"(%k, %q, %flipped) {dot_dimension_numbers = #by_width} : (!k, !q, memref<7x5xf32, strided<[1, 7]>>) -> ()
  call @softmax(%s, %unused) : (!s, !row) -> ()
  // expected-remark@+1 {{fused with the softmax and the product}}
  "lmhlo.dot"(%batched, %v, %o) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0],
      rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>}
      : (memref<1x5x7xf32>, memref<1x7x8xf32>, memref<1x5x8xf32>) -> ()
  return
}

// CHECK-LABEL: func @visible_weights
func.func @visible_weights(%q: !q, %k: !k, %v: !k, %o: !q, %s: !s) {
  %unused = memref.alloc() : !row
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  call @softmax(%s, %unused) : (!s, !row) -> ()
  // expected-remark@+1 {{the scores, their exponentials or the weights have another user}}
  "lmhlo.dot"(%s, %v, %o) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

// CHECK-LABEL: func @keys_change_between
func.func @keys_change_between(%q: !q, %k: !k, %v: !k, %o: !q) {
  %s = memref.alloc() : !s
  %unused = memref.alloc() : !row
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  "lmhlo.negate"(%k, %k) : (!k, !k) -> ()
  call @softmax(%s, %unused) : (!s, !row) -> ()
  // expected-remark@+1 {{one of its inputs is overwritten between the two products}}
  "lmhlo.dot"(%s, %v, %o) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

// CHECK-LABEL: func @cycle_through_memory
func.func @cycle_through_memory(%q: !q, %k: !k, %v: !k, %o: !q) {
  %s = memref.alloc() : !s
  %in_values = memref.reinterpret_cast %v to offset: [0], sizes: [5], strides: [1] : !k to !row
  call @score(%q, %k, %s) : (!q, !k, !s) -> ()
  call @softmax(%s, %in_values) : (!s, !row) -> ()
  // expected-remark@+1 {{that would form a cycle}}
  "lmhlo.dot"(%s, %v, %o) {dot_dimension_numbers = #by_key} : (!s, !k, !q) -> ()
  return
}

func.func private @elsewhere()

// CHECK-LABEL: func @call_between
func.func @call_between(%q: tensor<5x8xf32>, %k: tensor<8x7xf32>, %v: tensor<7x8xf32>) -> tensor<5x8xf32> {
  %lowest = mhlo.constant dense<0xFF800000> : tensor<f32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %s = "mhlo.dot"(%q, %k) : (tensor<5x8xf32>, tensor<8x7xf32>) -> tensor<5x7xf32>
  call @elsewhere() : () -> ()
  %max = mhlo.reduce(%s init: %lowest) applies mhlo.maximum across dimensions = [1] : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %maxes = "mhlo.broadcast_in_dim"(%max) {broadcast_dimensions = array<i64: 0>} : (tensor<5xf32>) -> tensor<5x7xf32>
  %shifted = mhlo.subtract %s, %maxes : tensor<5x7xf32>
  %e = mhlo.exponential %shifted : tensor<5x7xf32>
  %sum = mhlo.reduce(%e init: %zero) applies mhlo.add across dimensions = [1] : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = array<i64: 0>} : (tensor<5xf32>) -> tensor<5x7xf32>
  %p = mhlo.divide %e, %sums : tensor<5x7xf32>
  // expected-remark@+1 {{an op that nothing may move across stands between the two products}}
  %o = "mhlo.dot"(%p, %v) : (tensor<5x7xf32>, tensor<7x8xf32>) -> tensor<5x8xf32>
  return %o : tensor<5x8xf32>
}
