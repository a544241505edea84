// RUN: gpu-opt %s | gpu-opt | FileCheck %s --check-prefix=PRINTED
// RUN: gpu-run %s --device=cpu --input=0='dense<4>' --input=1='dense<0>' --bench | FileCheck %s
// RUN: gpu-run %s --device=cpu --input=0='dense<-1>' --input=1='dense<0>' | count 0
// RUN: not gpu-run %s --device=cpu --input=0='dense<65537>' --input=1='dense<0>' 2>&1 | FileCheck %s --check-prefix=LONG
// RUN: sed 's/%%more = .*/%%more = memref.alloc() : memref<i32>/; /hip.launch/d' %s | not gpu-opt 2>&1 | FileCheck %s --check-prefix=BODY
// RUN: sed 's/%%i: index/%%i: i32/; /%%more/d' %s | not gpu-opt 2>&1 | FileCheck %s --check-prefix=INDEX

// Round i adds 10 i to the first i elements. The first has no blocks, and so is no launch.
// CHECK: [60, 50, 30, 0]
// CHECK-COUNT-3: @add
// CHECK-NEXT: in all
// BODY: 'memref.alloc' op cannot be in a 'hip.for', which holds arith ops and launches
// INDEX: 'hip.for' op expects a block that takes one index
module attributes {hip.format_version = 1 : i64, hip.target = "gfx942"} {
  hip.kernel @add {
    "extern \"C\" __global__ void add(int *x, long long more) {"
    "  x[__builtin_amdgcn_workgroup_id_x()] += more;"
    "}"
  }
  func.func @main(%count: index, %x: memref<4xi32>) {
    %c10 = arith.constant 10 : index
    // PRINTED: hip.for %{{.*}}: index {{.*}}below %arg0 {
    // LONG: :[[@LINE+1]]:5: error: a loop of 65537 rounds is longer than the limit of 65536
    hip.for %i: index below %count {
      %more = arith.muli %i, %c10 : index
      hip.launch @add grid(%i) flops(%i) (update %x : memref<4xi32>, %more : index) {block = 1}
    }
    return
  }
}
