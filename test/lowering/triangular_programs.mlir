// Factorisations and solves among other ops, and as users meet them in gpu-run.
// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s
// RUN: for entry in in_place overlapping views; do \
// RUN:   gpu-run %s --entry=$entry --device=cpu --verify || exit 1; done

!matrix = memref<4x4xf32>
!shifted = memref<4x4xf32, strided<[4, 1], offset: 4>>

// CHECK-LABEL: func @in_place
// CHECK-NOT: memref.alloc
// CHECK: lmhlo_gpu.cholesky
// CHECK: triangular_solve
// CHECK-NOT: layout_a
// CHECK: return
func.func @in_place(%a: !matrix, %b: !matrix, %scratch: memref<64xi8>, %info: memref<i32>) {
  "lmhlo_gpu.cholesky"(%a, %a, %scratch, %info) {is_lower = true}
      : (!matrix, !matrix, memref<64xi8>, memref<i32>) -> ()
  "lmhlo.triangular_solve"(%a, %b, %b) {left_side = true, lower = true, unit_diagonal = false,
      transpose_a = #mhlo<transpose NO_TRANSPOSE>, layout_a = dense<[1, 0]> : tensor<2xindex>}
      : (!matrix, !matrix, !matrix) -> ()
  return
}

// Any other overlap costs a copy.
// CHECK-LABEL: func @overlapping
// CHECK: %[[COPY:.*]] = memref.alloc() : memref<4x4xf32>
// CHECK: in writable %[[COPY]]
// CHECK: lmhlo_gpu.cholesky
// CHECK: %[[TRIANGLE:.*]] = memref.alloc() : memref<4x4xf32>
// CHECK: in writable %[[TRIANGLE]]
// CHECK: triangular_solve
func.func @overlapping(%all: memref<20xf32>, %t: !matrix, %scratch: memref<0xi8>, %info: memref<i32>) {
  %a = memref.reinterpret_cast %all to offset: [0], sizes: [4, 4], strides: [4, 1] : memref<20xf32> to !matrix
  %l = memref.reinterpret_cast %all to offset: [4], sizes: [4, 4], strides: [4, 1] : memref<20xf32> to !shifted
  "lmhlo_gpu.cholesky"(%a, %l, %scratch, %info) {is_lower = false}
      : (!matrix, !shifted, memref<0xi8>, memref<i32>) -> ()
  "lmhlo.triangular_solve"(%t, %t, %t) {left_side = true, lower = true, unit_diagonal = false,
      transpose_a = #mhlo<transpose TRANSPOSE>} : (!matrix, !matrix, !matrix) -> ()
  return
}

// Transposes become strides, a splat is stored first, and a result that is wanted twice is copied.
// CHECK-LABEL: func @views
// CHECK-NOT: mhlo.transpose
// CHECK: return
func.func @views(%a: tensor<5x5xf32>) -> (tensor<2x5xf32>, tensor<2x5xf32>) {
  %t = "mhlo.transpose"(%a) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<5x5xf32>) -> tensor<5x5xf32>
  %l = "mhlo.cholesky"(%t) {lower = true} : (tensor<5x5xf32>) -> tensor<5x5xf32>
  %ones = mhlo.constant dense<1.0> : tensor<2x5xf32>
  %x = "mhlo.triangular_solve"(%l, %ones) {left_side = false, lower = true, unit_diagonal = false,
      transpose_a = #mhlo<transpose ADJOINT>} : (tensor<5x5xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return %x, %x : tensor<2x5xf32>, tensor<2x5xf32>
}

// Only `info` is wanted. Failures are no errors, and the summary shows them.
// DEFINE: %{definite} = gpu-run %s --entry=definite --device=cpu --verify
// RUN: %{definite} --input=0='dense<[[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0], [6.0, 7.0, 8.0]]]> : tensor<1x3x3xf64>' \
// RUN:   | FileCheck %s --check-prefix=COUNTING
// COUNTING: [1, 0, 0, 0]
// RUN: %{definite} --input=0='dense<[[[1.0, 1.0], [1.0, 1.0]], [[1.0e-320, 0.0], [0.0, 1.0e308]], \
// RUN:   [[1.0, 0.0], [0x7FF8000000000000, 1.0]], [[-0.0, 0.0], [0.0, 1.0]]]> : tensor<4x2x2xf64>' \
// RUN:   | FileCheck %s --check-prefix=BATCH
// BATCH: [2, 0, 2, 1]
// RUN: %{definite} --input=0='dense<0x7FF8000000000000> : tensor<1x2x2xf64>' | FileCheck %s --check-prefix=COUNTING
// RUN: not %{definite} --input=0='dense<1.0> : tensor<5x2x2xf64>' 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not %{definite} --input=0='dense<1.0> : tensor<1x2x3xf64>' 2>&1 | FileCheck %s --check-prefix=OBLONG
func.func @definite(%a: tensor<?x?x?xf64>) -> tensor<4xi32> {
  // SHORT: :[[@LINE+2]]:{{.*}} expects as many entries in info as there are matrices, found 4 and 5
  // OBLONG: :[[@LINE+1]]:{{.*}} dimension 1 of argument 0 must equal dimension 2 of argument 0, found 2 and 3
  %l, %info = "lmhlo_gpu.cholesky"(%a) {is_lower = true} : (tensor<?x?x?xf64>) -> (tensor<?x?x?xf64>, tensor<4xi32>)
  return %info : tensor<4xi32>
}
