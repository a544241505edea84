// RUN: gpu-opt %s --fuse --emit=dot | FileCheck %s
// RUN: gpu-opt %s --compile=target=gfx942 --emit=dot | FileCheck %s --check-prefix=LOWERED

// CHECK: digraph {
// CHECK-NEXT: subgraph cluster_{{.*}} label="@a \"b\" \\N &amp;lt;";
// CHECK-NEXT: [[X:n[0-9]+]] [shape=cylinder, label="argument 0\n4xf32"];
// CHECK-NEXT: [[Y:n[0-9]+]] [shape=cylinder, label="argument 1\n4xf32"];
// CHECK-NEXT: subgraph cluster_{{.*}} label="loop fusion, line [[#@LINE + 14]]";
// CHECK-NEXT: [[LOAD:n[0-9]+]] {{.*}}to_tensor
// CHECK-NEXT: [[ABS:n[0-9]+]] {{.*}}"mhlo.abs\n4xf32"
// CHECK-NEXT: [[NEGATE:n[0-9]+]] {{.*}}"mhlo.negate\n4xf32"
// CHECK-NEXT: [[STORE:n[0-9]+]] {{.*}}materialize_in_destination
// CHECK-NEXT: }
// CHECK: [[X]] -> [[LOAD]];
// CHECK: [[ABS]] -> [[NEGATE]];
// CHECK: [[STORE]] -> [[Y]];

// LOWERED: label="hip.launch @loop
func.func @"a\20\22b\22\20\5CN\20&lt;"(%x: memref<4xf32>, %y: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
