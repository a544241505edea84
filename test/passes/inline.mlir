// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect -inline \
// RUN:   -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s --implicit-check-not=func.func
// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect \
// RUN:   -inline=default-pipeline= | grep mhlo.copy

// CHECK: func.func @values
// CHECK-NEXT: %[[FIRST:.*]] = mhlo.tanh %arg1 {{.*}} loc(callsite("tanh" at callsite("inner" at "first")))
// CHECK-NEXT: %[[SECOND:.*]] = mhlo.tanh %arg0 {{.*}} loc(callsite("tanh" at callsite("inner" at "second")))
// CHECK-NEXT: return %[[SECOND]], %[[FIRST]]
func.func @values(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = call @outer(%a, %b) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) loc("first")
  %1:2 = call @outer(%0#0, %0#1) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) loc("second")
  return %1#0, %1#1 : tensor<f32>, tensor<f32>
}
func.func private @outer(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = call @inner(%b) : (tensor<f32>) -> tensor<f32> loc("inner")
  return %0, %a : tensor<f32>, tensor<f32>
}
func.func private @inner(%x: tensor<f32>) -> tensor<f32> {
  %0 = mhlo.copy %x : tensor<f32>
  %1 = mhlo.tanh %0 : tensor<f32> loc("tanh")
  return %1 : tensor<f32>
}

// -----

// A public callee stays.
// CHECK: func.func @buffers
// CHECK-NEXT: "lmhlo.negate"(%arg1, %arg0)
// CHECK-NEXT: return
// CHECK: func.func @public
func.func @buffers(%a: memref<f32>, %b: memref<f32>) {
  call @public(%b, %a) : (memref<f32>, memref<f32>) -> ()
  return
}
func.func @public(%x: memref<f32>, %y: memref<f32>) {
  "lmhlo.negate"(%x, %y) : (memref<f32>, memref<f32>) -> ()
  "lmhlo.terminator"() : () -> ()
}

// -----

// CHECK: func.func @calls_that_stay
// CHECK-NEXT: call @ping
// CHECK-NEXT: call @declared
// CHECK-NEXT: call @branches
// CHECK-NEXT: "other.mention"
// CHECK: func.func private @ping
// CHECK-NEXT: "other.pong"
// CHECK-NEXT: call @ping
// CHECK: func.func private @declared
// CHECK: func.func private @branches
// CHECK: func.func private @mentioned
func.func @calls_that_stay() {
  call @ping() : () -> ()
  call @declared() : () -> ()
  call @branches() : () -> ()
  call @mentioned() : () -> ()
  "other.mention"() {of = [@mentioned]} : () -> ()
  return
}
func.func private @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  "other.pong"() : () -> ()
  call @ping() : () -> ()
  return
}
func.func private @declared()
func.func private @branches() {
  "other.branch"()[^next] : () -> ()
^next:
  return
}
func.func private @mentioned() {
  return
}

// -----

// Each module has its own symbols.
// CHECK: func.func @main
// CHECK-NEXT: "other.inner"
func.func private @f() {
  "other.outer"() : () -> ()
  return
}
module {
  func.func @main() {
    call @f() : () -> ()
    return
  }
  func.func private @f() {
    "other.inner"() : () -> ()
    return
  }
}

// -----

func.func private @same(%x: i32) -> i32 {
  return %x : i32
}
"other.graph"() ({
  // expected-error @+1 {{takes its own result, so it cannot be inlined}}
  %0 = func.call @same(%0) : (i32) -> i32
}) : () -> ()
