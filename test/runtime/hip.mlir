// The hip device on ROCm's real runtime and compiler, over a stand-in for their driver.
// REQUIRES: stand-in-hsa
// DEFINE: %{hip} = %stand_in_hsa STAND_IN_GPUS=gfx942,gfx1100,gfx906
// DEFINE: %{run} = gpu-run %s --device=hip --input=0='dense<[1, 2, 3]>'

// RUN: %{hip} STAND_IN_LOG=1 %{run} 2>&1 | FileCheck %s
// CHECK:      dispatch add: 304 blocks of 64, 0 bytes of LDS
// CHECK-NEXT: dispatch reverse: 1 blocks of 3, 65536 bytes of LDS
// CHECK-NEXT: arg1: 3xi32
// CHECK-NEXT:   [307, 306, 305]

// One run, and then 18 replays of a graph of four sets. A failed capture would give a warning.
// RUN: %{hip} STAND_IN_LOG=1 gpu-run %s --device=hip --entry=timed --bench 2>&1 | FileCheck %s --check-prefix=BENCH --implicit-check-not=warning
// BENCH-COUNT-73: dispatch reverse
// BENCH-NOT:      dispatch
// BENCH:          {{[1-9][0-9]*\.[0-9]+ .*}} in all, on the hip device (Stand-in 0), for gfx942

// RUN: %{hip} HIP_VISIBLE_DEVICES=1 not %{run} 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: %{hip} HIP_VISIBLE_DEVICES=2 not %{run} 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: %{hip} HIP_VISIBLE_DEVICES=3 not %{run} 2>&1 | FileCheck %s --check-prefix=HIDDEN
// OTHER:   error: the hip device (Stand-in 1) cannot run kernels for gfx942; lower the module's source again, with gpu-opt --compile=target=gfx1100
// UNKNOWN: error: the hip device is not available: the first GPU (Stand-in 2) is a gfx906, and gpuir supports gfx90a, gfx942, {{.*}}gfx1201; $HIP_VISIBLE_DEVICES can choose another
// HIDDEN:  error: the hip device is not available: hipInit gave hipErrorNoDevice (100): no ROCm-capable device is detected; $HIP_VISIBLE_DEVICES is '3'

// RUN: %{hip} HIP_VISIBLE_DEVICES=2 gpu-run %s --entry=timed 2>&1 | FileCheck %s --check-prefix=AUTO
// AUTO:      warning: the first GPU (Stand-in 2) is a gfx906
// AUTO-NEXT: note: running on the cpu device

// RUN: %{hip} STAND_IN_FAULT=allocation not %{run} 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: error: the hip device cannot allocate {{[0-9]+}} bytes, with {{[0-9]+}} free: hipErrorOutOfMemory (2): out of memory

// RUN: sed 's/= x.i. + n/= missing/' %s | %{hip} not gpu-run - --device=hip 2>&1 | FileCheck %s --check-prefix=COMPILE
// RUN: %{hip} STAND_IN_FAULT=load not %{run} 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: sed 's/block = 64/block = 128/' %s | %{hip} not gpu-run - --device=hip 2>&1 | FileCheck %s --check-prefix=LAUNCH
// RUN: rm -rf %t && %{hip} STAND_IN_FAULT=reverse not %{run} --output=%t 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: test ! -e %t

module attributes {hip.format_version = 1 : i64, hip.target = "gfx942"} {
  // COMPILE: <stdin>:[[@LINE+3]]:3: error: hiprtc cannot compile @add for gfx942:
  // COMPILE: undeclared identifier 'missing'
  // LOAD: hip.mlir:[[@LINE+1]]:3: error: the hip device cannot load @add: hipError{{[A-Za-z]+ \([0-9]+\): [a-z]+}}
  hip.kernel @add {
    "extern \"C\" __global__ __launch_bounds__(64) void add(const int *x, long long n, int *y) {"
    "  unsigned i = __builtin_amdgcn_workgroup_id_x();"
    "  if (i < 3 && __builtin_amdgcn_workitem_id_x() == 63) y[i] = x[i] + n;"
    "}"
  }
  hip.kernel @reverse {
    "extern __shared__ unsigned char dynamic_shared[];"
    "extern \"C\" __global__ void reverse(const int *x, int *y) {"
    "  int i = __builtin_amdgcn_workitem_id_x(), *last = (int *)(dynamic_shared + 65532);"
    "  last[-i] = x[i];"
    "  __builtin_amdgcn_s_barrier();"
    "  y[i] = last[i - 2];"
    "}"
  }

  func.func @main(%x: memref<3xi32>, %y: memref<3xi32>) {
    %one = arith.constant 1 : index
    %n = hip.processor_count
    %t = memref.alloc() : memref<3xi32>
    // LAUNCH: <stdin>:[[@LINE+1]]:5: error: the hip device cannot launch @add: hipErrorLaunchFailure (719): unspecified launch failure
    hip.launch @add grid(%n) flops(%one) (read %x : memref<3xi32>, %n : index, write %t : memref<3xi32>) {block = 64}
    // ROCm 6 aborts, and ROCm 7 returns an error.
    // FAULT: HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION
    // FAULT: hip.mlir:[[@LINE+1]]:5: error: the hip device cannot {{finish|launch}} @reverse: {{ROCm aborted the process|hipErrorIllegalAddress}}
    hip.launch @reverse grid(%one) flops(%one) (read %t : memref<3xi32>, write %y : memref<3xi32>) {block = 3, shared_bytes = 65536}
    return
  }

  func.func @timed(%x: memref<5000000xf64>, %y: memref<3xi32>) {
    %one = arith.constant 1 : index
    hip.launch @reverse grid(%one) flops(%one) (read %x : memref<5000000xf64>, write %y : memref<3xi32>) {block = 3, shared_bytes = 65536}
    return
  }
}
