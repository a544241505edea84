// RUN: gpu-opt %s --plan-memory | FileCheck %s --implicit-check-not=alloc\(
// RUN: gpu-opt %s --plan-memory -o %t && gpu-opt %t --plan-memory | diff - %t

// %c takes the place of %a. An op's input and output never share.
// CHECK-LABEL: func @chain
// CHECK-NEXT: %[[W:.+]] = memref.alloc() {alignment = 256 : i64} : memref<1024xi8>
// CHECK: arith.constant [[A:[0-9]+]]
// CHECK: arith.constant 512
// CHECK: arith.constant [[A]]
func.func @chain(%x: memref<100xf32>) {
  %a = memref.alloc() : memref<100xf32>
  "lmhlo.abs"(%x, %a) : (memref<100xf32>, memref<100xf32>) -> ()
  %b = memref.alloc() : memref<100xf32>
  "lmhlo.negate"(%a, %b) : (memref<100xf32>, memref<100xf32>) -> ()
  memref.dealloc %a : memref<100xf32>
  %c = memref.alloc() : memref<100xf32>
  "lmhlo.exponential"(%b, %c) : (memref<100xf32>, memref<100xf32>) -> ()
  "lmhlo.copy"(%c, %x) : (memref<100xf32>, memref<100xf32>) -> ()
  return
}

// A use through a view keeps its buffer alive.
// CHECK-LABEL: func @through_a_view
// CHECK-NEXT: memref.alloc() {{.*}} : memref<512xi8>
func.func @through_a_view(%x: memref<4xf32>) {
  %bytes = memref.alloc() : memref<16xi8>
  %c0 = arith.constant 0 : index
  %a = memref.view %bytes[%c0][] : memref<16xi8> to memref<4xf32>
  "lmhlo.abs"(%x, %a) : (memref<4xf32>, memref<4xf32>) -> ()
  %b = memref.alloc() : memref<4xf32>
  "lmhlo.negate"(%x, %b) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.copy"(%b, %x) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.add"(%x, %a, %x) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @with_a_layout
// CHECK-NEXT: memref.alloc() {{.*}} : memref<512xi8>
// CHECK: memref.view {{.*}} to memref<66xf32>
// CHECK: memref.reinterpret_cast {{.*}} strides: [64, 1]
func.func @with_a_layout(%x: memref<2x2xf32>) {
  %a = memref.alloc() : memref<2x2xf32, strided<[64, 1]>>
  "lmhlo.abs"(%x, %a) : (memref<2x2xf32>, memref<2x2xf32, strided<[64, 1]>>) -> ()
  "lmhlo.copy"(%a, %x) : (memref<2x2xf32, strided<[64, 1]>>, memref<2x2xf32>) -> ()
  return
}

// CHECK-LABEL: func @returned
// CHECK-NEXT: memref.alloc() : memref<4xf32>
func.func @returned(%x: memref<4xf32>) -> memref<4xf32> {
  %y = memref.alloc() : memref<4xf32>
  "lmhlo.abs"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return %y : memref<4xf32>
}

// CHECK-LABEL: func @symbolic
// CHECK: %[[A:.+]] = memref.alloc(%arg1)
// CHECK: %[[B:.+]] = memref.alloc(%arg1)
// CHECK: "lmhlo.exponential"(%[[B]], %[[A]])
func.func @symbolic(%x: memref<?xf32>, %n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  %c = memref.alloc(%n) : memref<?xf32>
  "lmhlo.abs"(%x, %a) : (memref<?xf32>, memref<?xf32>) -> ()
  "lmhlo.negate"(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  "lmhlo.exponential"(%b, %c) : (memref<?xf32>, memref<?xf32>) -> ()
  "lmhlo.copy"(%c, %x) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: func @symbolic_view
// CHECK: memref.alloc() : memref<64xi8>
func.func @symbolic_view(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %bytes = memref.alloc() : memref<64xi8>
  %t = memref.view %bytes[%c0][%n] : memref<64xi8> to memref<?xf32>
  "lmhlo.abs"(%x, %t) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}
