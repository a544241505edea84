// RUN: gpu-opt %s --compile=target=gfx942 -o %t.mlir && FileCheck %s < %t.mlir
// RUN: gpu-run %t.mlir --entry=collatz --input='0=dense<27>' --device=cpu | FileCheck %s --check-prefix=STEPS
// RUN: gpu-opt %s --fuse | gpu-run - --entry=collatz --input='0=dense<27>' --device=ref \
// RUN:   | FileCheck %s --check-prefix=STEPS
// RUN: gpu-run %t.mlir --entry=long --input='0=dense<1>' --device=cpu | FileCheck %s --check-prefix=LONG
// RUN: not gpu-run %t.mlir --entry=collatz --input='0=dense<27>' --device=cpu --bench 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BENCH
// RUN: gpu-run %s --entry=counted --device=cpu --verify

// STEPS: 111
// LONG: 210001
// BENCH: error: 'hip.while' op cannot be timed

// CHECK-LABEL: func @collatz
// CHECK: "hip.while"
// CHECK-COUNT-2: "hip.if"
func.func @collatz(%n: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %r:2 = stablehlo.while(%x = %n, %steps = %zero) : tensor<i32>, tensor<i32> cond {
    %more = stablehlo.compare NE, %x, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %bit = stablehlo.and %x, %one : tensor<i32>
    %odd = stablehlo.convert %bit : (tensor<i32>) -> tensor<i1>
    %next = "stablehlo.if"(%odd) ({
      %three = stablehlo.constant dense<3> : tensor<i32>
      %0 = stablehlo.multiply %x, %three : tensor<i32>
      %1 = stablehlo.add %0, %one : tensor<i32>
      stablehlo.return %1 : tensor<i32>
    }, {
      %0 = stablehlo.shift_right_logical %x, %one : tensor<i32>
      stablehlo.return %0 : tensor<i32>
    }) : (tensor<i1>) -> tensor<i32>
    %count = stablehlo.add %steps, %one : tensor<i32>
    stablehlo.return %next, %count : tensor<i32>, tensor<i32>
  }
  return %r#1 : tensor<i32>
}

// The host tests nothing, the rows are not copied, and the donated argument is updated in place.
// CHECK-LABEL: func @counted
// CHECK-SAME: (%[[CACHE:[^:]+]]: {{.*}}, %[[ROWS:[^:]+]]: memref<4x8xf32>
// CHECK-NOT: %[[CACHE]]
// CHECK: hip.for {{.*}} below %c4
// CHECK-NEXT: hip.launch @update{{.*}} read %[[ROWS]] {{.*}} write %[[CACHE]]
// CHECK-NEXT: hip.launch @loop{{.*}} (update %{{[^ ]*}} : memref<i32>)
// CHECK-NEXT: {{^ *}}}
// CHECK-NEXT: return %[[CACHE]]
func.func @counted(%cache: tensor<9x8xf32> {tf.aliasing_output = 0 : i32}, %rows: tensor<4x8xf32>)
    -> tensor<9x8xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %end = stablehlo.constant dense<7> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %c = %cache, %w = %rows)
      : tensor<i32>, tensor<9x8xf32>, tensor<4x8xf32> cond {
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %two : tensor<i32>
    %row = stablehlo.dynamic_slice %w, %i, %zero, sizes = [1, 8]
        : (tensor<4x8xf32>, tensor<i32>, tensor<i32>) -> tensor<1x8xf32>
    %d = stablehlo.dynamic_update_slice %c, %row, %i, %zero
        : (tensor<9x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
    stablehlo.return %next, %d, %w : tensor<i32>, tensor<9x8xf32>, tensor<4x8xf32>
  }
  return %r#1 : tensor<9x8xf32>
}

// More rounds than the runtime lists one by one.
// CHECK-LABEL: func @long
// CHECK: hip.for {{.*}} below %c70000
func.func @long(%x: tensor<i32>) -> tensor<i32> {
  %start = stablehlo.constant dense<210000> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %y = %x) : tensor<i32>, tensor<i32> cond {
    %more = stablehlo.convert %i : (tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.subtract %i, %three : tensor<i32>
    %z = stablehlo.add %y, %three : tensor<i32>
    stablehlo.return %next, %z : tensor<i32>, tensor<i32>
  }
  return %r#1 : tensor<i32>
}

// An index out of range means the last branch, and a constant one leaves no test.
// CHECK-LABEL: func @decided
// CHECK-NOT: hip.if
// CHECK: hip.launch {{.*}} (read %arg1
func.func @decided(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %index = stablehlo.constant dense<-1> : tensor<i32>
  %r = "stablehlo.case"(%index) ({
    stablehlo.return %x : tensor<4xf32>
  }, {
    stablehlo.return %y : tensor<4xf32>
  }) : (tensor<i32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
