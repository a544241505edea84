// The threads of a block on the cpu device: barriers, exchanges, shared memory and faults.
// DEFINE: %{run} = gpu-run %s --device=cpu

// Each wave reads what the other wrote.
// RUN: %{run} --input=0='dense<0>' | FileCheck %s --check-prefix=BARRIER
// BARRIER: [63, 62, 61, {{.*}}, 2, 1, 0]

// Without the barrier, the first wave finds poison.
// RUN: %{run} --input=0='dense<1>' | FileCheck %s --check-prefix=RACE
// RACE: [-1, -1, {{.*}}, -1, 31, 30, {{.*}}, 1, 0]

// RUN: %{run} --input=0='dense<2>' | FileCheck %s --check-prefix=PERMUTE
// PERMUTE: [1, 2, {{.*}}, 31, 0, 33, 34, {{.*}}, 63, 32]

// Only lanes that take part count as first.
// RUN: %{run} --input=0='dense<3>' | FileCheck %s --check-prefix=FIRST
// FIRST: [0, 1, 2, 3, 3, 3, {{.*}}, 3, 32, 32, {{.*}}, 32]

// 0xFF008811, and 0x00FF.
// RUN: %{run} --input=0='dense<4>' | FileCheck %s --check-prefix=BYTES
// BYTES: [-16742383, 255,

// RUN: not %{run} --input=0='dense<5>' 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// DEADLOCK: cpu_threads.mlir:{{[0-9]+}}:5: error: @threads failed on the cpu device: deadlock: a matrix instruction waits for lanes that never reach it

// RUN: not %{run} --input=0='dense<6>' 2>&1 | FileCheck %s --check-prefix=DIVERGED
// DIVERGED: deadlock: the lanes of a wave wait at different instructions

// RUN: not %{run} --input=0='dense<7>' 2>&1 | FileCheck %s --check-prefix=HALVES
// HALVES: the halves of a wave gave different operands

// RUN: not %{run} --input=0='dense<8>' 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: it wrote outside its shared memory

// RUN: not gpu-run %s --device=cpu --entry=too_few 2>&1 | FileCheck %s --check-prefix=FEW
// FEW: its parameters are not the pointers and 64-bit integers that the launch passes

module attributes {hip.format_version = 1 : i64, hip.target = "gfx1100"} {
  hip.kernel @threads {
    "typedef _Float16 Operand __attribute__((vector_size(32)));"
    "typedef float Sums __attribute__((vector_size(32)));"
    "extern \"C\" __global__ void threads(long long which, int *out) {"
    "  extern __shared__ __attribute__((aligned(16))) unsigned char dynamic_shared[];"
    "  int *shared = (int *)dynamic_shared, t = __builtin_amdgcn_workitem_id_x();"
    "  shared[t + (which == 8)] = t;"
    "  if (which == 0) __builtin_amdgcn_s_barrier();"
    "  out[t] = which < 2 ? shared[63 - t] : t;"
    "  if (which == 2 || (which == 6 && t == 0)) out[t] = __builtin_amdgcn_ds_bpermute(4 * (t + 1), t);"
    "  if (which == 3 && t >= 3) out[t] = __builtin_amdgcn_readfirstlane(t);"
    "  if (which == 4) out[t] = __builtin_amdgcn_perm(0x88776655, 0x44332211, t ? 0x0C0C080B : 0x0D0C0700);"
    "  Operand a = {_Float16(t)};"
    "  if (which == 7 || ((which == 5 || which == 6) && t))"
    "    out[t] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, a, Sums{})[0];"
    "}"
  }
  func.func @main(%which: index, %out: memref<64xi32>) {
    %one = arith.constant 1 : index
    hip.launch @threads grid(%one) flops(%one) (%which : index, write %out : memref<64xi32>) {block = 64, shared_bytes = 256}
    return
  }
  func.func @too_few(%out: memref<64xi32>) {
    %one = arith.constant 1 : index
    hip.launch @threads grid(%one) flops(%one) (write %out : memref<64xi32>) {block = 64}
    return
  }
}
