// RUN: gpu-opt %s -canonicalize | FileCheck %s
// RUN: gpu-opt %s -canonicalize=top-down=false | FileCheck %s

// CHECK-LABEL: func @constants
// CHECK-DAG: %[[WRAPPED:.*]] = arith.constant -56 : i8
// CHECK-DAG: %[[UP:.*]] = arith.constant 15 : i8
// CHECK: return %[[WRAPPED]], %[[UP]]
func.func @constants() -> (i8, i8) {
  %a = arith.constant 100 : i8
  %b = arith.constant 7 : i8
  %sum = arith.addi %a, %a : i8
  %up = arith.ceildivsi %a, %b : i8
  %less = arith.cmpi slt, %sum, %b : i8
  cf.assert %less, "always holds"
  return %sum, %up : i8, i8
}

// CHECK-LABEL: func @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: index, %y: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.addi %c0, %x : index
  %1 = arith.muli %0, %c1 : index
  %2 = arith.subi %y, %y : index
  %3 = arith.ori %1, %2 : index
  %4 = arith.maxsi %3, %x : index
  %same = arith.cmpi sge, %4, %x : index
  %5 = arith.select %same, %4, %y : index
  %wide = arith.index_cast %5 : index to i64
  %6 = arith.index_cast %wide : i64 to index
  return %6 : index
}

// CHECK-LABEL: func @faults_and_truncations_stay
// CHECK: cf.assert %false
// CHECK-NEXT: arith.divsi
// CHECK-COUNT-2: arith.index_cast
func.func @faults_and_truncations_stay(%x: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %no = arith.cmpi ne, %c0, %c0 : index
  cf.assert %no, "never holds"
  %0 = arith.divsi %c0, %c0 : index
  %narrow = arith.index_cast %x : index to i32
  %1 = arith.index_cast %narrow : i32 to index
  return %0, %1 : index, index
}

// CHECK-LABEL: func @sizes
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4
// CHECK-NEXT: return %[[FOUR]], %arg1, %arg1, %arg0
func.func @sizes(%m: index, %n: index, %bytes: memref<?xi8>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %buffer = memref.alloc(%m, %n) : memref<?x4x?xf32>
  %0 = memref.dim %buffer, %c1 : memref<?x4x?xf32>
  %tensor = bufferization.to_tensor %buffer : memref<?x4x?xf32>
  %1 = tensor.dim %tensor, %c2 : tensor<?x4x?xf32>
  memref.dealloc %buffer : memref<?x4x?xf32>
  %view = memref.view %bytes[%c0][%n] : memref<?xi8> to memref<?xf32>
  %2 = memref.dim %view, %c0 : memref<?xf32>
  %shape = tensor.from_elements %m : tensor<1xindex>
  %iota = "mhlo.dynamic_iota"(%shape) {iota_dimension = 0} : (tensor<1xindex>) -> tensor<?xi32>
  %3 = tensor.dim %iota, %c0 : tensor<?xi32>
  return %0, %1, %2, %3 : index, index, index, index
}
