// RUN: gpu-opt %s --fuse --to-buffers | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=lmhlo.fusion
// RUN: gpu-opt %s --compile=target=gfx942 | grep hip.launch | count 1
// RUN: gpu-run %s --device=cpu --verify
// RUN: gpu-opt %s --fuse-elementwise=max-inputs=1 | grep lmhlo.fusion | count 1

// Four loads of %x are one input. The sums alone are over that cap, but the whole is not.
// CHECK: lmhlo.fusion
// CHECK-NEXT: to_tensor
// CHECK-NOT: to_tensor
func.func @main(%x: memref<999x10xf32>, %y: memref<999x10xf32>) {
  %a = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%x, %a) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %b = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%x, %b) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %c = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%x, %c) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %d = memref.alloc() : memref<999x10xf32>
  "lmhlo.abs"(%x, %d) : (memref<999x10xf32>, memref<999x10xf32>) -> ()
  %ab = memref.alloc() : memref<999x10xf32>
  "lmhlo.add"(%a, %b, %ab) : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  %cd = memref.alloc() : memref<999x10xf32>
  "lmhlo.add"(%c, %d, %cd) : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  "lmhlo.add"(%ab, %cd, %y) : (memref<999x10xf32>, memref<999x10xf32>, memref<999x10xf32>) -> ()
  return
}
