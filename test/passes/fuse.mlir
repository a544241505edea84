// RUN: gpu-opt %s --fuse | FileCheck %s --implicit-check-not=func.func
// RUN: gpu-opt %s --fuse | gpu-run - --device=cpu --verify
// RUN: gpu-opt %s --pass-pipeline='builtin.module(inline,func.func(cse,fuse-elementwise))' \
// RUN:   | FileCheck %s

// The callee is inlined and dropped, and its reducer's scalar becomes an input of the reduction.
// CHECK: func.func @main
// CHECK-NEXT: "mhlo.fusion"(%arg0, %arg1)
// CHECK: mhlo.abs
// CHECK: :2 = mhlo.reduce
// CHECK: })
// CHECK-NEXT: return
func.func @main(%x: tensor<6x50xi32>, %limit: tensor<i32>) -> tensor<6xi32> {
  %a = mhlo.abs %x : tensor<6x50xi32>
  %y = call @capped_sum(%a, %limit) : (tensor<6x50xi32>, tensor<i32>) -> tensor<6xi32>
  return %y : tensor<6xi32>
}

func.func private @capped_sum(%x: tensor<6x50xi32>, %limit: tensor<i32>) -> tensor<6xi32> {
  %zero = mhlo.constant dense<0> : tensor<i32>
  %y = mhlo.reduce(%x init: %zero) across dimensions = [1]
      : (tensor<6x50xi32>, tensor<i32>) -> tensor<6xi32>
    reducer(%a: tensor<i32>, %b: tensor<i32>) {
      %sum = mhlo.add %a, %b : tensor<i32>
      %positive = mhlo.maximum %sum, %zero : tensor<i32>
      %capped = mhlo.minimum %positive, %limit : tensor<i32>
      mhlo.return %capped : tensor<i32>
    }
  return %y : tensor<6xi32>
}
