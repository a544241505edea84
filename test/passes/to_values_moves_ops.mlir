// RUN: gpu-opt %s --to-values --allow-unregistered-dialect --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s

// The pass packs the remaining ops in memory. Each keeps its uses, regions, attributes and location.
// CHECK-LABEL: func @main
// CHECK: %[[X:.+]] = bufferization.to_tensor
// CHECK: mhlo.add{{.*}}%[[X]], %[[X]]{{.*}} loc("sum")
// CHECK: %[[PAIR:.+]]:2 = "other.graph"() <{kept = 1 : i32}> ({
// CHECK-NEXT: %[[FIRST:.+]] = "other.node"(%[[SECOND:.+]]) {tag} :
// CHECK-NEXT: %[[SECOND]] = "other.node"(%[[SECOND]], %[[FIRST]], %[[SECOND]])
// CHECK: "other.use"(%[[PAIR]]#1, %[[PAIR]]#0)
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.add"(%x, %x, %y) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> () loc("sum")
  %pair:2 = "other.graph"() <{kept = 1 : i32}> ({
    %first = "other.node"(%second) {tag} : (i32) -> i32
    %second = "other.node"(%second, %first, %second) : (i32, i32, i32) -> i32
  }) : () -> (i32, f32)
  "other.use"(%pair#1, %pair#0) : (f32, i32) -> ()
  return
}
