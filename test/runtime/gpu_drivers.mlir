// What the cuda device asks of its driver, which a stand-in logs.
// RUN: rm -rf %t && mkdir -p %t/lib && cc -shared -fPIC %inputs/stand_in_gpu.c -o %t/lib/libcuda.so.1
// RUN: ln -s libcuda.so.1 %t/lib/libnvrtc.so.13
// RUN: export LD_LIBRARY_PATH=%t/lib CUDA_PATH=%t GPUIR_CACHE=%t/cache

// RUN: gpu-run --list-devices | FileCheck %s --check-prefix=LIST
// LIST: cuda  Stand-in, target sm_90a

// RUN: gpu-run %s --input=0='dense<[1, 2, 3, 4, 5, 6]>' 2>&1 | FileCheck %s --check-prefix=CUDA
// CUDA:      note: running on the cuda device (Stand-in), for sm_90a
// CUDA-NEXT: load copy from -arch=sm_90a -std=c++17 --fmad=false{{$}}
// CUDA-NEXT: attribute 8 of copy is 65536
// CUDA-NEXT: launch copy grid 132x1x1 block 256x1x1 shared 0 addresses 8 0
// CUDA-NEXT: 1 launch attribute: 6 is 1
// CUDA-NEXT: launch copy grid 1x1x1 block 64x1x1 shared 65536 addresses 0 0
// CUDA-NEXT: arg1: 4xi32
// CUDA-NEXT:   [3, 4, 5, 6]

// From 12.9 on, NVRTC has a cache of its own, for which it would start the driver.
// RUN: env RTC_MINOR=9 gpu-run %s 2>&1 | FileCheck %s --check-prefix=UNCACHED
// UNCACHED: load copy from -arch=sm_90a -std=c++17 --fmad=false --no-cache{{$}}

// A large input goes to the device straight from its file.
// RUN: %python -c 'import numpy; numpy.savez("%t/large.npz", numpy.arange(7, 7 + 10**7, dtype="i4").view("f8"))'
// RUN: gpu-run %s --entry=timed --input=%t/large.npz 2>&1 | FileCheck %s --check-prefix=MAPPED
// MAPPED: [7, 8, 9, 10]

// Portable kernels are compiled for a later chip; Hopper's are not.
// RUN: sed 's/"sm_90a"/"sm_80"/' %s | gpu-run - --device=cuda 2>&1 | FileCheck %s --check-prefix=LATER
// RUN: env CAPABILITY=89 not gpu-run %s --device=cuda 2>&1 | FileCheck %s --check-prefix=EARLIER
// RUN: env CAPABILITY=89 not gpu-run %s 2>&1 | FileCheck %s --check-prefix=NONE
// LATER: load copy from -arch=sm_90 -std
// EARLIER: error: the cuda device (Stand-in) cannot run kernels for sm_90a; lower the module's source again, with gpu-opt --compile=target=sm_89
// NONE:      error: no device here can run kernels for sm_90a:
// NONE-NEXT:   cuda: its target is sm_89

// RUN: gpu-run %s --entry=mapped_entry 2>&1 | FileCheck %s --check-prefix=MAP
// MAP: launch mapped with type 1 rank 2 at 32 sizes 100 8 stride 208 box 64 8 steps 1 1 modes 0 3 2 0
// RUN: sed 's/64, 8>/&, steps = array<i64: 2>/' %s | not gpu-run - --entry=mapped_entry 2>&1 | FileCheck %s --check-prefix=NOT-IM2COL
// RUN: sed 's/sizes(%%c100, %%c8) strides(%%c1, %%c104) {box = array<i64: 64, 8>/sizes(%%c100, %%c8, %%c1) strides(%%c1, %%c104, %%c104) {box = array<i64: 64, 8>, lower = [-1], upper = [-3], steps = [2]/' %s \
// RUN:   | gpu-run - --entry=mapped_entry 2>&1 | FileCheck %s --check-prefix=IM2COL
// IM2COL: launch mapped with im2col rank 3 corners -1 -3 box 64 8 steps 1 2 1 modes 0 3 2 0
// NOT-IM2COL: error: 'hip.tensor_map' op expects 'lower', 'upper' and 'steps' for each dimension but
// RUN: sed 's/64, 8>/&, tf32/; s/xf16/xf32/' %s | gpu-run - --entry=mapped_entry 2>&1 | FileCheck %s --check-prefix=TF32
// RUN: sed 's/64, 8>/&, tf32/' %s | not gpu-run - --entry=mapped_entry 2>&1 | FileCheck %s --check-prefix=NOT-F32
// TF32: launch mapped with type 11 rank 2
// NOT-F32: error: 'hip.tensor_map' op expects a buffer of f32 with 'tf32'

// A table holds a pointer, an index and a map, which follows the words at a multiple of 128 bytes.
// RUN: gpu-run %s --entry=table_entry 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: sed 's/table = 3/table = 5/' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=LONG-TABLE
// TABLE: launch tabled with 8, address 32, 100 and at 128 type 1 rank 2 at 32 sizes 100 8
// LONG-TABLE: error: 'hip.launch' op expects 'table' to count some of its 4 arguments

// 150 MB / 40 MB + 1 sets, and the median of replays 4 to 18.
// RUN: gpu-run %s --entry=timed --bench 2>&1 | FileCheck %s --check-prefix=BENCH
// BENCH:      graph of 8 launches, replayed 18 times, after 3 allocations
// BENCH-NEXT: graph of 4 launches, replayed 18 times
// BENCH-NEXT: graph of 4 launches, replayed 18 times
// BENCH-NEXT: microseconds TFLOP/s GB/s
// BENCH-NEXT: 11.00 2 3636 @copy at {{.*}}gpu_drivers.mlir:{{[0-9]+}}:5: first
// BENCH-NEXT: 11.00 2 3636 @copy at
// BENCH-NEXT: 22.00 2 3636 in all, on the cuda device (Stand-in), for sm_90a

// Without a graph, each of the 18 replays launches the kernels itself.
// RUN: env NO_GRAPHS=1 gpu-run %s --entry=timed --bench 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN:           warning: the cuda device cannot capture a graph, and launches kernels one by one: STAND_IN_ERROR (2)
// PLAIN-COUNT-288: {{^}}launch copy
// PLAIN-NEXT:      microseconds

// RUN: env FAULT=1 not gpu-run %s --output=%t/out 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: test ! -e %t/out
// FAULT: error: the cuda device cannot finish its kernels: STAND_IN_ERROR (700)

// RUN: not gpu-run %s --entry=large 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: error: the function needs 3814.7 MiB more on the cuda device (Stand-in), where 1024.0 MiB is free

// RUN: sed 's/"copies"/"crash"/' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=CRASH
// RUN: sed 's/"copies"/"#error"/' %s | not gpu-run - 2>&1 | FileCheck %s --check-prefix=REFUSED
// CRASH: <stdin>:{{[0-9]+}}:3: error: NVRTC crashed (Aborted) on @copy for sm_90a
// REFUSED:      error: NVRTC cannot compile @copy for sm_90a:
// REFUSED-NEXT: gave an error

// RUN: gpu-run %s --compile-only=%t/code | FileCheck %s --check-prefix=COMPILED
// RUN: grep -q -e --ptxas-options=-v %t/code/copy.log && test -s %t/code/mapped.cubin
// COMPILED: compiled 3 kernels for sm_90a

module attributes {hip.format_version = 1 : i64, hip.target = "sm_90a"} {
  hip.kernel @copy { "copies" }
  hip.kernel @mapped { "takes a map" }
  hip.kernel @tabled { "takes a table" }

  func.func @main(%x: memref<6xi32>, %y: memref<4xi32>) {
    %one = arith.constant 1 : index
    %processors = hip.processor_count
    %tail = memref.reinterpret_cast %x to offset: [2], sizes: [4], strides: [1] : memref<6xi32> to memref<4xi32, strided<[1], offset: 2>>
    %t = memref.alloc() : memref<4xi32>
    hip.launch @copy grid(%processors) flops(%one) (read %tail : memref<4xi32, strided<[1], offset: 2>>, write %t : memref<4xi32>) {block = 256}
    hip.launch @copy grid(%one) flops(%one) (read %t : memref<4xi32>, write %y : memref<4xi32>) {block = 64, shared_bytes = 65536, starts_early}
    return
  }

  func.func @mapped_entry(%x: memref<8x100xf16, strided<[104, 1], offset: 16>>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c100 = arith.constant 100 : index
    %c104 = arith.constant 104 : index
    %map = hip.tensor_map %x sizes(%c100, %c8) strides(%c1, %c104) {box = array<i64: 64, 8>} : memref<8x100xf16, strided<[104, 1], offset: 16>>
    hip.launch @mapped grid(%c1) flops(%c1) (read %map : !hip.tensor_map) {block = 128}
    return
  }

  func.func @table_entry(%x: memref<8x100xf16, strided<[104, 1], offset: 16>>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c100 = arith.constant 100 : index
    %c104 = arith.constant 104 : index
    %map = hip.tensor_map %x sizes(%c100, %c8) strides(%c1, %c104) {box = array<i64: 64, 4>} : memref<8x100xf16, strided<[104, 1], offset: 16>>
    hip.launch @tabled grid(%c1) flops(%c1) (%c8 : index, read %x : memref<8x100xf16, strided<[104, 1], offset: 16>>, %c100 : index, read %map : !hip.tensor_map) {block = 128, table = 3}
    return
  }

  func.func @timed(%x: memref<5000000xf64>, %y: memref<4xi32>) {
    %one = arith.constant 1 : index
    %flops = arith.constant 22000000 : index
    hip.launch @copy grid(%one) flops(%flops) (read %x : memref<5000000xf64>, write %y : memref<4xi32>) {block = 64, choice = "first"}
    hip.launch @copy grid(%one) flops(%flops) (read %x : memref<5000000xf64>, write %y : memref<4xi32>) {block = 64}
    return
  }

  func.func @large(%x: memref<1000000000xf32>) {
    return
  }
}
