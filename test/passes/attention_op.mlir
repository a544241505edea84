// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --canonicalize --cse | FileCheck %s --check-prefix=SIMPLE
// RUN: gpu-opt %s --to-buffers | FileCheck %s --check-prefix=UNFUSED
// RUN: gpu-opt %s --fuse=remarks --emit=dot 2>&1 | FileCheck %s --check-prefix=PICTURE
// RUN: gpu-run %s --device=cpu --verify --entry=packed
// RUN: gpu-run %s --device=cpu --verify --entry=in_place
// RUN: gpu-run %s --device=cpu --verify --entry=epilogues
// RUN: gpu-run %s --device=cpu --verify --entry=mixes_results
// RUN: gpu-run %s --device=cpu --verify --entry=symbolic --random-inputs \
// RUN:   --input=0='dense<0.25> : tensor<2x5x48xf16>'

// An attention that was written as the op, through the passes.
// PICTURE: remark: fused 7 ops into an attention kernel with 2 inputs and 2 outputs
// PICTURE: label="attention fusion, line

!q = tensor<2x3x8x16xf16>
!row = tensor<2x3x8x1xf32>
!buffer = memref<2x3x8x16xf16>

// CHECK-LABEL: func @packed
// CHECK-DAG: %[[Q:.*]] = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 3, 8, 16], strides: [768, 16, 96, 1]
// CHECK-DAG: %[[K:.*]] = memref.reinterpret_cast %arg0 to offset: [48], sizes: [2, 3, 8, 16], strides: [768, 16, 96, 1]
// CHECK-DAG: %[[O:.*]] = memref.reinterpret_cast %alloc to offset: [0], sizes: [2, 3, 8, 16], strides: [384, 16, 48, 1]
// CHECK: lmhlo_gpu.attention(%[[Q]], %[[K]], %[[K]], %[[O]])
func.func @packed(%qkv: tensor<2x8x6x16xf16>) -> tensor<2x8x3x16xf16> {
  %all = "mhlo.transpose"(%qkv) {permutation = array<i64: 0, 2, 1, 3>} : (tensor<2x8x6x16xf16>) -> tensor<2x6x8x16xf16>
  %q = "mhlo.slice"(%all) {start_indices = array<i64: 0, 0, 0, 0>, limit_indices = array<i64: 2, 3, 8, 16>,
      strides = array<i64: 1, 1, 1, 1>} : (tensor<2x6x8x16xf16>) -> !q
  %k = "mhlo.slice"(%all) {start_indices = array<i64: 0, 3, 0, 0>, limit_indices = array<i64: 2, 6, 8, 16>,
      strides = array<i64: 1, 1, 1, 1>} : (tensor<2x6x8x16xf16>) -> !q
  %o = lmhlo_gpu.attention(%q, %k, %k) : (!q, !q, !q) -> !q
  %y = "mhlo.transpose"(%o) {permutation = array<i64: 0, 2, 1, 3>} : (!q) -> tensor<2x8x3x16xf16>
  return %y : tensor<2x8x3x16xf16>
}

// CHECK-LABEL: func @in_place
// CHECK: lmhlo.fusion
// CHECK: materialize_in_destination %{{.*}} in writable %[[COPY:[a-z_0-9]*]]
// CHECK: lmhlo_gpu.attention(%[[COPY]], %arg1, %arg1, %arg0, captures = [%arg2]) {{.*}} rewrite(
// UNFUSED-LABEL: func @in_place
// UNFUSED: lmhlo_gpu.attention(%alloc, %arg1, %arg1, %arg0,
func.func @in_place(%x: !buffer, %k: !buffer, %gate: memref<8xf32>) {
  lmhlo_gpu.attention(%x, %k, %k, %x, captures = [%gate]) : (!buffer, !buffer, !buffer, !buffer, memref<8xf32>) -> ()
      rewrite(%s: tensor<f32>, %b: tensor<i32>, %h: tensor<i32>, %i: tensor<i32>, %j: tensor<i32>, %g: tensor<f32>) {
    %gated = mhlo.multiply %s, %g : tensor<f32>
    mhlo.return %gated : tensor<f32>
  }
  return
}

// CHECK-LABEL: func @unused_result
// CHECK-NEXT: lmhlo_gpu.attention(%arg0, %arg0, %arg0, %arg1, max = %arg2) :
func.func @unused_result(%x: !buffer, %o: !buffer, %max: memref<2x3x8x1xf32>) {
  %stats = memref.alloc() : memref<2x3x8x1xf32>
  lmhlo_gpu.attention(%x, %x, %x, %o, stats = %stats, max = %max) {generate_stats = true}
      : (!buffer, !buffer, !buffer, !buffer, memref<2x3x8x1xf32>, memref<2x3x8x1xf32>) -> ()
  return
}

// CHECK-LABEL: func @only_statistics
// CHECK-COUNT-2: memref.alloc
// CHECK-NEXT: lmhlo_gpu.attention
func.func @only_statistics(%x: !q) -> !row {
  %o, %stats = lmhlo_gpu.attention(%x, %x, %x) : (!q, !q, !q) -> (!q, stats = !row)
  return %stats : !row
}

// CHECK-LABEL: func @epilogues
// CHECK: lmhlo.fusion
// CHECK: mhlo.negate
// CHECK: lmhlo_gpu.attention
// CHECK-COUNT-2: materialize_in_destination
func.func @epilogues(%x: !q, %bias: tensor<2x3x8x8xf32>) -> (tensor<2x8x48xf32>, tensor<2x3x8xf32>) {
  %mask = mhlo.negate %bias : tensor<2x3x8x8xf32>
  %o, %stats = lmhlo_gpu.attention(%x, %x, %x, attn_mask = %mask) : (!q, !q, !q, tensor<2x3x8x8xf32>) -> (!q, stats = !row)
  %t = "mhlo.transpose"(%o) {permutation = array<i64: 0, 2, 1, 3>} : (!q) -> tensor<2x8x3x16xf16>
  %flat = mhlo.reshape %t : (tensor<2x8x3x16xf16>) -> tensor<2x8x48xf16>
  %y = mhlo.convert %flat : (tensor<2x8x48xf16>) -> tensor<2x8x48xf32>
  %rows = mhlo.reshape %stats : (!row) -> tensor<2x3x8xf32>
  %z = mhlo.abs %rows : tensor<2x3x8xf32>
  return %y, %z : tensor<2x8x48xf32>, tensor<2x3x8xf32>
}

// CHECK-LABEL: func @mixes_results
// CHECK: lmhlo_gpu.attention(%arg0
// CHECK-NEXT: lmhlo.fusion
// CHECK: mhlo.add
func.func @mixes_results(%x: !q) -> (!q, !row) {
  %o, %max, %sum = lmhlo_gpu.attention(%x, %x, %x) : (!q, !q, !q) -> (!q, max = !row, sum_exp = !row)
  %both = mhlo.add %max, %sum : !row
  return %o, %both : !q, !row
}

// Each of 64 heads would compute the mask again.
// CHECK-LABEL: func @shared_mask
// CHECK: lmhlo.fusion
// CHECK: mhlo.add
// CHECK: lmhlo.terminator
// CHECK: lmhlo_gpu.attention(%arg0
!long = tensor<4x16x1024x64xf16>
func.func @shared_mask(%x: !long, %a: tensor<1024x1024xf32>, %b: tensor<1024x1024xf32>) -> !long {
  %mask = mhlo.add %a, %b : tensor<1024x1024xf32>
  %o = lmhlo_gpu.attention(%x, %x, %x, attn_mask = %mask) : (!long, !long, !long, tensor<1024x1024xf32>) -> !long
  return %o : !long
}

// CHECK-LABEL: func @symbolic
// CHECK: lmhlo.fusion
// CHECK: mhlo.dynamic_reshape
// CHECK: lmhlo_gpu.attention
// CHECK: mhlo.dynamic_reshape
!heads = tensor<?x3x?x16xf16>
func.func @symbolic(%x: tensor<?x?x48xf16>) -> tensor<?x?x48xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  %batch = tensor.dim %x, %c0 : tensor<?x?x48xf16>
  %length = tensor.dim %x, %c1 : tensor<?x?x48xf16>
  %split = tensor.from_elements %batch, %length, %c3, %c16 : tensor<4xindex>
  %joined = tensor.from_elements %batch, %length, %c48 : tensor<3xindex>
  %parts = mhlo.dynamic_reshape %x, %split : (tensor<?x?x48xf16>, tensor<4xindex>) -> tensor<?x?x3x16xf16>
  %q = "mhlo.transpose"(%parts) {permutation = array<i64: 0, 2, 1, 3>} : (tensor<?x?x3x16xf16>) -> !heads
  %o = lmhlo_gpu.attention(%q, %q, %q) {causal_mask = true} : (!heads, !heads, !heads) -> !heads
  %t = "mhlo.transpose"(%o) {permutation = array<i64: 0, 2, 1, 3>} : (!heads) -> tensor<?x?x3x16xf16>
  %y = mhlo.dynamic_reshape %t, %joined : (tensor<?x?x3x16xf16>, tensor<3xindex>) -> tensor<?x?x48xf16>
  return %y : tensor<?x?x48xf16>
}

// Equal ops merge, and a region is simplified and compared.
// CHECK-LABEL: func @twins
// CHECK-COUNT-2: lmhlo_gpu.attention
// CHECK: lmhlo.fusion
// SIMPLE-LABEL: func @twins
// SIMPLE-NEXT: %[[A:.*]] = lmhlo_gpu.attention
// SIMPLE-NEXT: %[[B:.*]] = lmhlo_gpu.attention{{.*}} rewrite(%[[S:[^:]*]]:
// SIMPLE-NEXT: mhlo.tanh %[[S]]
// SIMPLE: return %[[A]], %[[A]], %[[B]]
func.func @twins(%x: !q) -> (!q, !q, !q) {
  %a = lmhlo_gpu.attention(%x, %x, %x) : (!q, !q, !q) -> !q
  %b = lmhlo_gpu.attention(%x, %x, %x) : (!q, !q, !q) -> !q
  %c = lmhlo_gpu.attention(%x, %x, %x) : (!q, !q, !q) -> !q
      rewrite(%s: tensor<f32>, %n: tensor<i32>, %h: tensor<i32>, %i: tensor<i32>, %j: tensor<i32>) {
    %one = mhlo.constant dense<1.0> : tensor<f32>
    %same = mhlo.multiply %s, %one : tensor<f32>
    %capped = mhlo.tanh %same : tensor<f32>
    mhlo.return %capped : tensor<f32>
  }
  return %a, %b, %c : !q, !q, !q
}
