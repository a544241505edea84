// Kernels report faults through hip.fault, and may keep a counter in a global.
// DEFINE: %{run} = gpu-run %s --device=cpu

// RUN: rm -rf %t && %{run} --input=0='dense<0>' --bench | FileCheck %s --check-prefix=SOUND
// SOUND: [1]
// SOUND: in all

// RUN: not %{run} --input=0='dense<[0, 9, 0, 0]>' --output=%t 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: not %{run} --input=0='dense<[0, 9, 0, 0]>' --bench 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: test ! -e %t
// RUN: not %{run} 2>&1 | FileCheck %s --check-prefix=RANDOM
// RANDOM: error: the first is wrong
// RANDOM: note: some inputs were random

// On a GPU the status and the counter are sent before the run, and the status comes back. The
// stand-in's kernels copy their first argument to their second.
// RUN: mkdir -p %t.gpu/lib && cc -shared -fPIC %inputs/stand_in_gpu.c -o %t.gpu/lib/libcuda.so.1
// RUN: ln -sf libcuda.so.1 %t.gpu/lib/libnvrtc.so.13
// RUN: sed 's/"gfx942"/"sm_90a"/' %s > %t.gpu/module.mlir
// RUN: export LD_LIBRARY_PATH=%t.gpu/lib CUDA_PATH=%t.gpu GPUIR_CACHE=%t.gpu/cache
// DEFINE: %{gpu} = gpu-run %t.gpu/module.mlir --device=cuda
// RUN: %{gpu} --input=0='dense<0>' --bench
// RUN: not %{gpu} --input=0='dense<[0, 9, 0, 0]>' 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: %{gpu} --entry=counter 2>&1 | FileCheck %s --check-prefix=COUNTER
// COUNTER: [0, 0, 0, 0]

module attributes {hip.format_version = 1 : i64, hip.target = "gfx942"} {
  hip.kernel @check {
    "extern \"C\" __global__ void check(const int *x, int *first, int *second, int *count, int *y) {"
    "  if (x[0]) *first = 1;"
    "  if (x[1]) *second = 1;"
    "  *y = ++*count;"
    "  *count = 0;"
    "}"
  }
  memref.global "private" @count : memref<4xi32> = dense<0>

  func.func @main(%x: memref<4xi32>, %y: memref<1xi32>) {
    %one = arith.constant 1 : index
    %first = hip.fault "the first is wrong" : memref<i32>
    // SECOND: mlir:[[@LINE+1]]:15: error: the second is wrong
    %second = hip.fault "the second is wrong" : memref<i32>
    // SECOND-NOT: {{arg1|random}}
    %count = memref.get_global @count : memref<4xi32>
    hip.launch @check grid(%one) flops(%one) (read %x : memref<4xi32>, write %first : memref<i32>, write %second : memref<i32>, update %count : memref<4xi32>, write %y : memref<1xi32>) {block = 1}
    return
  }

  func.func @counter(%y: memref<4xi32>) {
    %one = arith.constant 1 : index
    %count = memref.get_global @count : memref<4xi32>
    hip.launch @check grid(%one) flops(%one) (update %count : memref<4xi32>, write %y : memref<4xi32>) {block = 1}
    return
  }
}
