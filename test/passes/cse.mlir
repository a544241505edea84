// RUN: gpu-opt %s -allow-unregistered-dialect -cse | FileCheck %s

!t = tensor<4xf32>
!m = memref<4xf32>

// CHECK-LABEL: func @values
// CHECK-NEXT: %[[SUM:.*]] = mhlo.add
// CHECK-NEXT: %[[TANH:.*]] = mhlo.tanh %[[SUM]]
// CHECK-NEXT: %[[AB:.*]] = mhlo.subtract
// CHECK-NEXT: %[[BA:.*]] = mhlo.subtract
// CHECK-NEXT: return %[[TANH]], %[[TANH]], %[[AB]], %[[BA]]
func.func @values(%a: !t, %b: !t) -> (!t, !t, !t, !t) {
  %0 = mhlo.add %a, %b : !t
  %1 = mhlo.tanh %0 : !t
  %2 = mhlo.add %b, %a : !t
  %3 = mhlo.tanh %2 : !t
  %4 = mhlo.subtract %a, %b : !t
  %5 = mhlo.subtract %b, %a : !t
  %dead = mhlo.sine %a : !t
  return %1, %3, %4, %5 : !t, !t, !t, !t
}

// CHECK-LABEL: func @types_and_attributes
// CHECK-COUNT-2: mhlo.convert
// CHECK-COUNT-2: mhlo.constant
func.func @types_and_attributes(%a: !t) -> (tensor<4xf16>, tensor<4xbf16>, !t, !t) {
  %0 = mhlo.convert %a : (!t) -> tensor<4xf16>
  %1 = mhlo.convert %a : (!t) -> tensor<4xbf16>
  %2 = mhlo.constant dense<0.0> : !t
  %3 = mhlo.constant dense<-0.0> : !t
  return %0, %1, %2, %3 : tensor<4xf16>, tensor<4xbf16>, !t, !t
}

// CHECK-LABEL: func @regions
// CHECK-NEXT: %[[SUM:.*]] = mhlo.reduce
// CHECK-NEXT: %[[MAX:.*]] = mhlo.reduce
// CHECK-NEXT: return %[[SUM]], %[[MAX]], %[[SUM]]
func.func @regions(%a: !t, %s: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %0 = mhlo.reduce(%a init: %s) applies mhlo.add across dimensions = [0] : (!t, tensor<f32>) -> tensor<f32>
  %1 = mhlo.reduce(%a init: %s) applies mhlo.maximum across dimensions = [0] : (!t, tensor<f32>) -> tensor<f32>
  %2 = mhlo.reduce(%a init: %s) applies mhlo.add across dimensions = [0] : (!t, tensor<f32>) -> tensor<f32>
  return %0, %1, %2 : tensor<f32>, tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func @loads
// CHECK-NEXT: %[[BEFORE:.*]] = bufferization.to_tensor
// CHECK-NEXT: "lmhlo.negate"
// CHECK-NEXT: %[[AFTER:.*]] = bufferization.to_tensor
// CHECK-NEXT: "other.unknown"
// CHECK-NEXT: %[[LAST:.*]] = bufferization.to_tensor
// CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]], %[[LAST]]
func.func @loads(%x: !m) -> (!t, !t, !t, !t) {
  %0 = bufferization.to_tensor %x : !m
  %1 = bufferization.to_tensor %x : !m
  "lmhlo.negate"(%x, %x) : (!m, !m) -> ()
  %2 = bufferization.to_tensor %x : !m
  "other.unknown"() : () -> ()
  %3 = bufferization.to_tensor %x : !m
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// CHECK-LABEL: func @effects
// CHECK-COUNT-2: memref.alloc
// CHECK-COUNT-2: lmhlo.add
func.func @effects() {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  "lmhlo.add"(%a, %b, %a) : (!m, !m, !m) -> ()
  "lmhlo.add"(%a, %b, %a) : (!m, !m, !m) -> ()
  return
}

// A loop may use what dominates it, but it reads memory anew. A fusion stays whole.
// CHECK-LABEL: func @nesting
// CHECK-NEXT: %[[C:.*]] = mhlo.constant
// CHECK: "lmhlo.while"
// CHECK-NEXT: %[[AGAIN:.*]] = bufferization.to_tensor
// CHECK-NEXT: "other.use"(%[[C]], %[[AGAIN]])
// CHECK: "lmhlo.fusion"
// CHECK-NEXT: mhlo.constant
func.func @nesting(%x: !m, %flag: memref<i1>) -> (!t, !t) {
  %0 = mhlo.constant dense<1.0> : !t
  %1 = bufferization.to_tensor %x : !m
  "lmhlo.while"(%flag) ({
    %2 = mhlo.constant dense<1.0> : !t
    %3 = bufferization.to_tensor %x : !m
    "other.use"(%2, %3) : (!t, !t) -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.fusion"() ({
      %2 = mhlo.constant dense<1.0> : !t
      bufferization.materialize_in_destination %2 in writable %x : (!t, !m) -> ()
      "lmhlo.terminator"() : () -> ()
    }) : () -> ()
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  return %0, %1 : !t, !t
}
