// RUN: gpu-opt %s --fuse-elementwise | grep lmhlo.fusion | count 1
// RUN: gpu-opt %s --fuse-elementwise='max-inputs=3 remarks' 2>%t.remarks -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=to_tensor < %t.mlir
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: gpu-run %s --device=ref --output=%t.want
// RUN: gpu-opt %t.mlir --lower-to-hip=target=gfx942 | gpu-run - --device=cpu --expect=%t.want
// RUN: gpu-opt %s --fuse-elementwise=max-ops=2 | grep lmhlo.fusion | count 2

// CHECK: lmhlo.fusion
// CHECK-COUNT-3: to_tensor
// CHECK: lmhlo.fusion
// CHECK-COUNT-3: to_tensor
// REMARK: remark: 'mhlo.add' is not fused with 'mhlo.add' {{.*}}: the fusion would pass max-inputs
func.func @main(
    %a: memref<999xf32>, %b: memref<999xf32>, %c: memref<999xf32>, %d: memref<999xf32>,
    %e: memref<999xf32>, %y: memref<999xf32>) {
  %ab = memref.alloc() : memref<999xf32>
  "lmhlo.add"(%a, %b, %ab) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  %abc = memref.alloc() : memref<999xf32>
  "lmhlo.add"(%ab, %c, %abc) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  %abcd = memref.alloc() : memref<999xf32>
  "lmhlo.add"(%abc, %d, %abcd) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  "lmhlo.add"(%abcd, %e, %y) : (memref<999xf32>, memref<999xf32>, memref<999xf32>) -> ()
  return
}
