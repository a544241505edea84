// RUN: gpu-opt %s --fuse-attention | FileCheck %s
// RUN: gpu-opt %s --fuse | FileCheck %s --check-prefix=FUSED
// RUN: gpu-run %s --entry=composite --device=cpu --verify

!x = memref<2x2x12x8xf16>
!lengths = memref<2x1x1x1xi32>

// CHECK-LABEL: func @composite
// CHECK-SAME: hip.random = [{bytes = array<i64: 0, 8>, kind = "length", limit = array<i64: 12, -1, -1>}]
// CHECK: hip.fault "a length in seq_len_kv is out of range"
// CHECK-NOT: lmhlo_gpu.attention
// CHECK: mhlo.exponential
// CHECK: lmhlo_gpu.composite
// FUSED-LABEL: func @composite
// FUSED-NOT: lmhlo_gpu.attention
func.func @composite(%q: !x, %k: !x, %v: !x, %o: !x, %n: !lengths) {
  lmhlo_gpu.attention(%q, %k, %v, %o, seq_len_q = %n, seq_len_kv = %n)
      {implementation = #lmhlo_gpu<implementation COMPOSITE>} : (!x, !x, !x, !x, !lengths, !lengths) -> ()
  return
}

// CHECK-LABEL: func @unified
// CHECK: lmhlo_gpu.attention
// FUSED-LABEL: func @unified
// FUSED: lmhlo_gpu.attention
func.func @unified(%q: !x, %k: !x, %v: !x, %o: !x) {
  lmhlo_gpu.attention(%q, %k, %v, %o) {implementation = #lmhlo_gpu<implementation UNIFIED>} : (!x, !x, !x, !x) -> ()
  return
}
