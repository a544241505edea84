// What is checked when a function is bound to its sizes.
// DEFINE: %{run} = not gpu-run %s --device=ref --random-inputs

// RUN: %{run} --entry=view --input=0='dense<12>' 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: %{run} --entry=view --input=0='dense<-4>' 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: %{run} --entry=view --input=0='dense<2>' 2>&1 | FileCheck %s --check-prefix=ALIGNED
// RUN: %{run} --entry=view --input=0='dense<9223372036854775807>' 2>&1 | FileCheck %s --check-prefix=HUGE
func.func @view(%shift: index, %bytes: memref<16xi8>) {
  // PAST: frame.mlir:[[@LINE+3]]:{{[0-9]+}}: error: a view of 2xf32 reaches bytes 12 to 20 of a buffer of 16
  // BEFORE: error: a view of 2xf32 reaches bytes -4 to 4 of a buffer of 16
  // ALIGNED: error: a view of 2xf32 needs an offset that is a multiple of 4, found 2
  %view = memref.view %bytes[%shift][] : memref<16xi8> to memref<2xf32>
  "lmhlo.negate"(%view, %view) : (memref<2xf32>, memref<2xf32>) -> ()
  return
}

// RUN: %{run} --entry=alloc --input=0='dense<-1>' 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: %{run} --entry=alloc --input=0='dense<4611686018427387904>' 2>&1 | FileCheck %s --check-prefix=HUGE
// NEGATIVE: error: expected a size that is not negative, found -1
// HUGE: error: a buffer of {{.*}} is larger than the limit of 64 TiB
func.func @alloc(%n: index) -> memref<?x8xf32> {
  %buffer = memref.alloc(%n) : memref<?x8xf32>
  return %buffer : memref<?x8xf32>
}

// RUN: %{run} --entry=cast --input=0='dense<0>' 2>&1 | FileCheck %s --check-prefix=REPEATS
// RUN: %{run} --entry=cast --input=0='dense<2>' 2>&1 | FileCheck %s --check-prefix=TYPE
// REPEATS: error: writes a view of 2xf32 whose strides do not keep its elements apart
// TYPE: error: dimension 0 of this view has stride 2, but its type has 1{{$}}
func.func @cast(%stride: index, %x: memref<4xf32>) {
  %free = memref.reinterpret_cast %x to offset: [0], sizes: [2], strides: [%stride] : memref<4xf32> to memref<2xf32, strided<[?]>>
  "lmhlo.negate"(%free, %free) : (memref<2xf32, strided<[?]>>, memref<2xf32, strided<[?]>>) -> ()
  %fixed = memref.reinterpret_cast %x to offset: [0], sizes: [2], strides: [%stride] : memref<4xf32> to memref<2xf32, strided<[1]>>
  return
}

// RUN: %{run} --entry=divide --input=0='dense<0>' 2>&1 | FileCheck %s --check-prefix=DIVIDE
// RUN: %{run} --entry=divide --input=0='dense<1>' 2>&1 | FileCheck %s --check-prefix=SCALAR
// DIVIDE: error: cannot divide 0 by 0
// SCALAR: error: result 0 is not supported: results must be tensors or memrefs
func.func @divide(%n: index) -> index {
  %quotient = arith.divsi %n, %n : index
  return %quotient : index
}

// RUN: %{run} --entry=external 2>&1 | FileCheck %s --check-prefix=EXTERNAL
// EXTERNAL: error: the elements of @elsewhere are not in this file
memref.global "private" @elsewhere : memref<4xf32>
func.func @external() -> memref<4xf32> {
  %global = memref.get_global @elsewhere : memref<4xf32>
  return %global : memref<4xf32>
}

// RUN: %{run} --entry=columns --input=0='dense<1>' --input=1='dense<3>' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFFSET
// RUN: %{run} --entry=columns --input=0='dense<0>' --input=1='dense<3>' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ROW-MAJOR
// OFFSET: error: this view has offset 1, but its type has 0
// ROW-MAJOR: has stride 4, but its type has 3, since one without strided<...> is row-major
func.func @columns(%first: index, %count: index, %x: memref<2x4xf32>) {
  %some = memref.reinterpret_cast %x to offset: [%first], sizes: [2, %count], strides: [4, 1] : memref<2x4xf32> to memref<2x?xf32>
  return
}
