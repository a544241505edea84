// Dead ops, constants, and the driver's limits.
// RUN: gpu-opt %s -allow-unregistered-dialect -canonicalize | FileCheck %s
// RUN: gpu-opt %s -allow-unregistered-dialect -canonicalize=region-simplify=disabled | grep other.unreachable
// RUN: gpu-opt %s -allow-unregistered-dialect -canonicalize='max-iterations=1 max-num-rewrites=0' | grep mhlo.copy
// RUN: not gpu-opt %s -allow-unregistered-dialect -canonicalize='max-iterations=1 test-convergence' 2>&1 \
// RUN:   | grep 'was still changing'

// CHECK-LABEL: func @dead
// CHECK-NEXT: %[[WRITTEN:.*]] = memref.alloc
// CHECK-NEXT: "lmhlo.copy"(%arg0, %[[WRITTEN]])
// CHECK-NEXT: "lmhlo.copy"(%arg0, %arg0)
// CHECK-NEXT: "other.unknown"
// CHECK-NEXT: call @dead
// CHECK-NEXT: return
func.func @dead(%x: memref<4xf32>) {
  %unused = memref.alloc() : memref<4xf32>
  %loaded = bufferization.to_tensor %unused : memref<4xf32>
  %0 = mhlo.tanh %loaded : tensor<4xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %1 = mhlo.reduce(%0 init: %zero) applies mhlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  memref.dealloc %unused : memref<4xf32>
  %written = memref.alloc() : memref<4xf32>
  "lmhlo.copy"(%x, %written) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.copy"(%x, %x) : (memref<4xf32>, memref<4xf32>) -> ()
  %2 = "other.unknown"() : () -> i32
  call @dead(%x) : (memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @constants
// CHECK-NEXT: %[[OUTER:.*]] = mhlo.constant
// CHECK-NEXT: "other.use"(%arg0)
// CHECK-NEXT: "other.use"(%[[OUTER]], %[[OUTER]])
// CHECK-NEXT: "lmhlo.fusion"
// CHECK-NEXT:   %[[INNER:.*]] = mhlo.constant
// CHECK-NEXT:   %[[X:.*]] = bufferization.to_tensor
// CHECK-NEXT:   mhlo.add %[[X]], %[[INNER]]
func.func @constants(%x: memref<f32>) {
  "other.use"(%x) : (memref<f32>) -> ()
  %a = mhlo.constant dense<2.0> : tensor<f32>
  %b = mhlo.constant dense<2.0> : tensor<f32>
  "other.use"(%a, %b) : (tensor<f32>, tensor<f32>) -> ()
  "lmhlo.fusion"() ({
    %0 = bufferization.to_tensor %x : memref<f32>
    %1 = mhlo.copy %0 : tensor<f32>
    %c = mhlo.constant dense<2.0> : tensor<f32>
    %2 = mhlo.add %1, %c : tensor<f32>
    bufferization.materialize_in_destination %2 in writable %x : (tensor<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: func @blocks
// CHECK-NOT: other.unreachable
// CHECK: return
func.func @blocks() {
  "other.branch"()[^end] : () -> ()
^never:
  "other.unreachable"()[^end] : () -> ()
^end:
  return
}

// Outside a function, values can be defined in a circle. The driver must still end.
// CHECK: "other.circle"
%p = "mhlo.transpose"(%q) {permutation = [1, 2, 0]} : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
%q = "mhlo.transpose"(%p) {permutation = [1, 2, 0]} : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
%r = mhlo.negate %r : tensor<f32>
"other.circle"(%p, %r) : (tensor<2x2x2xf32>, tensor<f32>) -> ()
