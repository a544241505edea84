// A length that cannot be out of range needs no fault, which a call would have to wait for.
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s
// RUN: for n in -7 0 20 99; do gpu-run %s --entry=clamped --device=cpu --verify --random-inputs \
// RUN:   --input=3="dense<$n>" || exit 1; done
// RUN: not gpu-run %s --entry=one_too_many --device=cpu --random-inputs --input=3='dense<99>' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAULT

// FAULT: expects seq_len_kv to hold lengths from 0 to 32
!q = tensor<1x1x4x16xf16>
!k = tensor<1x1x32x16xf16>
!n = tensor<1x1x1x1xi32>
!byte = tensor<1x1x1x1xi8>

func.func private @attend(%q: !q, %k: !k, %v: !k, %keys: !n) -> !q {
  %queries = stablehlo.constant dense<4> : !n
  %o = lmhlo_gpu.attention(%q, %k, %v, seq_len_q = %queries, seq_len_kv = %keys)
      {padding_mask = true} : (!q, !k, !k, !n, !n) -> !q
  return %o : !q
}

// CHECK-LABEL: func @clamped
// CHECK-NOT: hip.fault
func.func @clamped(%q: !q, %k: !k, %v: !k, %last: !n) -> !q {
  %low = stablehlo.constant dense<-1> : !n
  %high = stablehlo.constant dense<31> : !n
  %inside = stablehlo.clamp %low, %last, %high : !n
  %keys = stablehlo.subtract %inside, %low : !n
  %o = call @attend(%q, %k, %v, %keys) : (!q, !k, !k, !n) -> !q
  return %o : !q
}

// CHECK-LABEL: func @one_too_many
// CHECK-NOT: seq_len_q
// CHECK: hip.fault {{.*}}seq_len_kv
func.func @one_too_many(%q: !q, %k: !k, %v: !k, %last: !n) -> !q {
  %one = stablehlo.constant dense<1> : !n
  %high = stablehlo.constant dense<32> : !n
  %above = stablehlo.maximum %last, %one : !n
  %inside = stablehlo.minimum %above, %high : !n
  %keys = stablehlo.add %inside, %one : !n
  %o = call @attend(%q, %k, %v, %keys) : (!q, !k, !k, !n) -> !q
  return %o : !q
}

// CHECK-LABEL: func @wrapped
// CHECK: hip.fault {{.*}}seq_len_kv
func.func @wrapped(%q: !q, %k: !k, %v: !k, %given: !byte) -> !q {
  %low = stablehlo.constant dense<100> : !byte
  %high = stablehlo.constant dense<120> : !byte
  %more = stablehlo.constant dense<10> : !byte
  %less = stablehlo.constant dense<110> : !n
  %inside = stablehlo.clamp %low, %given, %high : !byte
  %sum = stablehlo.add %inside, %more : !byte
  %wide = stablehlo.convert %sum : (!byte) -> !n
  %keys = stablehlo.subtract %wide, %less : !n
  %o = call @attend(%q, %k, %v, %keys) : (!q, !k, !k, !n) -> !q
  return %o : !q
}
