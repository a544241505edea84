// RUN: gpu-run %s --device=ref --entry=snapshot --input=0='dense<[1, 2, 3]>' | FileCheck %s --check-prefix=SNAPSHOT
// SNAPSHOT:      arg0: 3xi32
// SNAPSHOT-NEXT:   [-1, -2, -3]
// SNAPSHOT-NEXT: arg1: 3xi32
// SNAPSHOT-NEXT:   [1, 2, 3]
func.func @snapshot(%x: memref<3xi32>, %y: memref<3xi32>) {
  %before = bufferization.to_tensor %x : memref<3xi32>
  "lmhlo.negate"(%x, %x) : (memref<3xi32>, memref<3xi32>) -> ()
  bufferization.materialize_in_destination %before in writable %y : (tensor<3xi32>, memref<3xi32>) -> ()
  return
}

// An op reads all of its input before it writes.
// RUN: gpu-run %s --device=ref --entry=overlap --input=0='dense<[1, 2, 3, 4]>' | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: [1, 1, 2, 3]
func.func @overlap(%x: memref<4xi32>) {
  %low = memref.reinterpret_cast %x to offset: [0], sizes: [3], strides: [1] : memref<4xi32> to memref<3xi32>
  %high = memref.reinterpret_cast %x to offset: [1], sizes: [3], strides: [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
  "lmhlo.copy"(%low, %high) : (memref<3xi32>, memref<3xi32, strided<[1], offset: 1>>) -> ()
  return
}

// RUN: gpu-run %s --device=ref --entry=returned | FileCheck %s --check-prefix=RETURNED
// RETURNED:      out0: 3xi32
// RETURNED-NEXT:   [-30, -20, -10]
// RETURNED-NEXT: out1: 3xi32
// RETURNED-NEXT:   [10, 20, 30]
memref.global "private" constant @table : memref<3xi32> = dense<[10, 20, 30]>
func.func @returned() -> (memref<3xi32>, memref<3xi32>) {
  %table = memref.get_global @table : memref<3xi32>
  %reversed = memref.reinterpret_cast %table to offset: [2], sizes: [3], strides: [-1] : memref<3xi32> to memref<3xi32, strided<[-1], offset: 2>>
  %result = memref.alloc() : memref<3xi32>
  "lmhlo.negate"(%reversed, %result) : (memref<3xi32, strided<[-1], offset: 2>>, memref<3xi32>) -> ()
  return %result, %table : memref<3xi32>, memref<3xi32>
}

// Sizes come from inputs, from other values and from scalars.
// RUN: gpu-run %s --device=ref --entry=sized --input=0='dense<[1, 2, 3]> : tensor<3xi32>' --input=1='dense<2>' | FileCheck %s --check-prefix=SIZED
// SIZED:      out0: 6xi32
// SIZED-NEXT:   [-1, -2, -3, 0, -1, -2]
// RUN: not gpu-run %s --device=ref --entry=sized --input=0='dense<1> : tensor<3xi32>' --input=1='dense<-2>' 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: expected a size that is not negative
func.func @sized(%x: tensor<?xi32>, %rows: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %negated = func.call @negate(%x) : (tensor<?xi32>) -> tensor<?xi32>
  %columns = tensor.dim %negated, %c0 : tensor<?xi32>
  %shape = tensor.from_elements %rows, %columns : tensor<2xindex>
  %wide = "mhlo.dynamic_broadcast_in_dim"(%negated, %shape) {broadcast_dimensions = array<i64: 1>} : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %row = "mhlo.dynamic_iota"(%shape) {iota_dimension = 0} : (tensor<2xindex>) -> tensor<?x?xi32>
  %sum = mhlo.add %wide, %row : tensor<?x?xi32>
  %count = arith.muli %rows, %columns : index
  %flat = tensor.from_elements %count : tensor<1xindex>
  %result = mhlo.dynamic_reshape %sum, %flat : (tensor<?x?xi32>, tensor<1xindex>) -> tensor<?xi32>
  return %result : tensor<?xi32>
}

func.func private @negate(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = mhlo.negate %x : tensor<?xi32>
  return %y : tensor<?xi32>
}
