// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify
// RUN: gpu-run %s --device=cpu --input=0='dense<-1.5>' --input=1='dense<-2.75>' \
// RUN:   | FileCheck %s --check-prefix=VALUE

// Casts of any width fuse, and the truncation survives.
// CHECK: lmhlo.fusion
// CHECK: mhlo.convert {{.*}} -> tensor<999x10xi64>
// VALUE: [3.5, 3.5, 3.5
func.func @main(%a: memref<999x10xf16>, %b: memref<999x10xf32>, %y: memref<999x10xf32>) {
  %a_abs = memref.alloc() : memref<999x10xf16>
  "lmhlo.abs"(%a, %a_abs) : (memref<999x10xf16>, memref<999x10xf16>) -> ()
  %a_wide = memref.alloc() : memref<999x10xf32>
  "lmhlo.convert"(%a_abs, %a_wide) : (memref<999x10xf16>, memref<999x10xf32>) -> ()
  %b_abs = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%b, %b_abs) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %b_whole = memref.alloc() : memref<999x10xi64>
  "lmhlo.convert"(%b_abs, %b_whole) : (memref<999x10xf32>, memref<999x10xi64>) -> ()
  %b_back = memref.alloc() : memref<999x10xf32>
  "lmhlo.convert"(%b_whole, %b_back) : (memref<999x10xi64>, memref<999x10xf32>) -> ()
  "lmhlo.add"(%a_wide, %b_back, %y)
      : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  return
}
