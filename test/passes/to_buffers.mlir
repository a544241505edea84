// RUN: gpu-opt %s --to-buffers | FileCheck %s
// RUN: gpu-opt %s --to-buffers -o %t && gpu-opt %t --to-buffers | diff - %t
// RUN: gpu-opt %s --to-values --to-buffers | FileCheck %s --check-prefix=BOTH

#numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// CHECK: memref.global "private" constant @[[TABLE:.+]] : memref<2xf32> = dense<[1.0
// CHECK-LABEL: func @tensors(%arg0: memref<2xf32>) -> (memref<2xf32>, memref<2xf32>)
// CHECK: memref.get_global @[[TABLE]]
// CHECK: lmhlo.fusion
// CHECK: mhlo.add
// CHECK: lmhlo.fusion
// CHECK: mhlo.constant dense<3.0
// CHECK: mhlo.multiply
// CHECK: lmhlo.fusion
// CHECK-NEXT: to_tensor %arg0
// CHECK-NEXT: materialize_in_destination
func.func @tensors(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %table = mhlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %three = mhlo.constant dense<3.0> : tensor<2xf32>
  %sum = mhlo.add %x, %table : tensor<2xf32>
  %y = mhlo.multiply %sum, %three : tensor<2xf32>
  return %y, %x : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func @caller
// CHECK: call @tensors(%{{.+}}) : (memref<2xf32>) -> (memref<2xf32>, memref<2xf32>)
func.func @caller(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y, %z = call @tensors(%x) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %y : tensor<2xf32>
}

// The load is a snapshot, and is still wanted after its buffer has changed.
// CHECK-LABEL: func @swap
// CHECK: %[[COPY:.+]] = memref.alloc
// CHECK: to_tensor %arg0
// CHECK-NEXT: writable %[[COPY]]
// CHECK: to_tensor %arg1
// CHECK-NEXT: writable %arg0
// CHECK: to_tensor %[[COPY]]
// CHECK-NEXT: writable %arg1
func.func @swap(%x: memref<4xf32>, %y: memref<4xf32>) {
  %a = bufferization.to_tensor %x : memref<4xf32>
  %b = bufferization.to_tensor %y : memref<4xf32>
  bufferization.materialize_in_destination %b in writable %x : (tensor<4xf32>, memref<4xf32>) -> ()
  bufferization.materialize_in_destination %a in writable %y : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}

// BOTH-LABEL: func @in_place
// BOTH-NOT: memref.alloc
// BOTH: return
func.func @in_place(%x: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.add"(%x, %y, %x) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.multiply"(%x, %y, %y) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  return
}

// BOTH-LABEL: func @transpose_in_place
// BOTH: %[[COPY:.+]] = memref.alloc
// BOTH: writable %[[COPY]]
// BOTH: to_tensor %[[COPY]]
// BOTH-NEXT: mhlo.transpose
// BOTH-NEXT: writable %arg0
func.func @transpose_in_place(%x: memref<4x4xf32>) {
  "lmhlo.transpose"(%x, %x) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// BOTH-LABEL: func @lone_gemm
// BOTH-NEXT: "lmhlo_gpu.gemm"(%arg0, %arg1, %arg2)
// BOTH-NEXT: return
func.func @lone_gemm(
    %a: memref<8x4xf16>, %b: memref<4x6xf16, strided<[1, 4]>>,
    %c: memref<8x6xf16, strided<[1, 16]>>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<8x4xf16>, memref<4x6xf16, strided<[1, 4]>>, memref<8x6xf16, strided<[1, 16]>>) -> ()
  return
}

// BOTH-LABEL: func @gemm_over_its_operand
// BOTH: %[[COPY:.+]] = memref.alloc
// BOTH: "lmhlo_gpu.gemm"(%[[COPY]], %arg1, %arg0)
func.func @gemm_over_its_operand(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  "lmhlo_gpu.gemm"(%a, %b, %a) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// BOTH-LABEL: func @views_become_strides
// BOTH-DAG: %[[A:.+]] = memref.reinterpret_cast %arg0 to offset: [2], sizes: [4, 8], strides: [1, 6]
// BOTH-DAG: %[[C:.+]] = memref.reinterpret_cast %arg2 to offset: [0], sizes: [4, 3], strides: [1, 4]
// BOTH-NEXT: "lmhlo_gpu.gemm"(%[[A]], %arg1, %[[C]])
// BOTH-NEXT: return
func.func @views_become_strides(%x: memref<8x6xf32>, %b: memref<8x3xf32>, %y: memref<3x4xf32>) {
  %part = memref.alloc() : memref<8x4xf32>
  "lmhlo.slice"(%x, %part) {start_indices = dense<[0, 2]> : tensor<2xi64>,
      limit_indices = dense<[8, 6]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (memref<8x6xf32>, memref<8x4xf32>) -> ()
  %a = memref.alloc() : memref<4x8xf32>
  "lmhlo.transpose"(%part, %a) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<8x4xf32>, memref<4x8xf32>) -> ()
  %c = memref.alloc() : memref<4x3xf32>
  "lmhlo_gpu.gemm"(%a, %b, %c) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<4x8xf32>, memref<8x3xf32>, memref<4x3xf32>) -> ()
  "lmhlo.transpose"(%c, %y) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<4x3xf32>, memref<3x4xf32>) -> ()
  return
}

// No kernel stores two sizes, so this fusion comes apart.
// CHECK-LABEL: func @fusion_that_is_no_kernel
// CHECK-COUNT-2: lmhlo.fusion
func.func @fusion_that_is_no_kernel(%x: tensor<2xf32>, %y: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<3xf32>) {
  %r:2 = "mhlo.fusion"(%x, %y) ({
  ^bb0(%a: tensor<2xf32>, %b: tensor<3xf32>):
    %c = mhlo.abs %a : tensor<2xf32>
    %d = mhlo.abs %b : tensor<3xf32>
    mhlo.return %c, %d : tensor<2xf32>, tensor<3xf32>
  }) : (tensor<2xf32>, tensor<3xf32>) -> (tensor<2xf32>, tensor<3xf32>)
  return %r#0, %r#1 : tensor<2xf32>, tensor<3xf32>
}

// An op that cannot run stays, between a load and a store.
// CHECK-LABEL: func @unknown_meaning
// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK: %[[T:.+]] = bufferization.to_tensor
// CHECK-NEXT: %[[R:.+]] = "mhlo.reverse"(%[[T]])
// CHECK: materialize_in_destination %[[R]]
func.func @unknown_meaning(%x: tensor<4xf32>) -> tensor<4xf32> {
  %t = mhlo.abs %x : tensor<4xf32>
  %r = "mhlo.reverse"(%t) {dimensions = array<i64: 0>} : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// The first kernel cannot store to %y itself, because the second still reads what that held.
// CHECK-LABEL: func @store_must_wait
// CHECK: %[[T:.+]] = memref.alloc
// CHECK: mhlo.abs
// CHECK-NEXT: writable %[[T]]
// CHECK: to_tensor %arg1
// CHECK-NEXT: mhlo.negate
// CHECK: to_tensor %[[T]]
// CHECK-NEXT: writable %arg1
func.func @store_must_wait(%x: memref<4xf32>, %y: memref<4xf32>, %z: memref<4xf32>) {
  %a = bufferization.to_tensor %x : memref<4xf32>
  %b = bufferization.to_tensor %y : memref<4xf32>
  %c = mhlo.abs %a : tensor<4xf32>
  %d = mhlo.negate %b : tensor<4xf32>
  bufferization.materialize_in_destination %c in writable %y : (tensor<4xf32>, memref<4xf32>) -> ()
  bufferization.materialize_in_destination %d in writable %z : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}
