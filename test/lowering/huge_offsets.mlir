// Few rows with a huge stride reach past 2^32 bytes and 2^31 elements, as a huge tensor would.
// The buffer's other pages are never touched.
// RUN: gpu-run %s --device=cpu --input=0='dense<[[1, 2], [3, 4], [5, 6]]>' | FileCheck %s
// RUN: gpu-opt %s --compile=target=gfx942 --emit=hip | FileCheck %s --check-prefix=CODE

// CHECK: {{\[}}[-1, -2],
// CHECK-NEXT: [-3, -4],
// CHECK-NEXT: [-5, -6]]
// CODE: i64({{.*}}) * 21474836

!far = memref<3x2xi8, strided<[2147483650, 1]>>
!next = memref<3x2xi8, strided<[2147483650, 1], offset: 2>>
func.func @main(%x: memref<3x2xi8>, %y: memref<3x2xi8>) {
  %all = memref.alloc() : memref<4294967400xi8>
  %far = memref.reinterpret_cast %all to offset: [0], sizes: [3, 2], strides: [2147483650, 1] : memref<4294967400xi8> to !far
  %next = memref.reinterpret_cast %all to offset: [2], sizes: [3, 2], strides: [2147483650, 1] : memref<4294967400xi8> to !next
  "lmhlo.negate"(%x, %far) : (memref<3x2xi8>, !far) -> ()
  "lmhlo.copy"(%x, %next) : (memref<3x2xi8>, !next) -> ()
  "lmhlo.copy"(%far, %y) : (!far, memref<3x2xi8>) -> ()
  return
}
