// RUN: gpu-opt %s --to-values | FileCheck %s
// RUN: gpu-opt %s --to-values -o %t && gpu-opt %t --to-values | diff - %t

#numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// CHECK-LABEL: func @temporary_goes
// CHECK-NEXT: %[[X:.+]] = bufferization.to_tensor %arg0
// CHECK-NEXT: %[[T:.+]] = mhlo.abs %[[X]]
// CHECK-NEXT: %[[Y:.+]] = mhlo.add %[[T]], %[[X]]
// CHECK-NEXT: materialize_in_destination %[[Y]] in writable %arg1
// CHECK-NEXT: return
func.func @temporary_goes(%x: memref<4xf32>, %y: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.add"(%t, %x, %y) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  memref.dealloc %t : memref<4xf32>
  return
}

// CHECK-LABEL: func @visible_write_stays
// CHECK: %[[T:.+]] = mhlo.abs
// CHECK-NEXT: materialize_in_destination %[[T]] in writable %arg1
// CHECK-NEXT: mhlo.negate %[[T]]
func.func @visible_write_stays(%x: memref<4xf32>, %t: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @overwritten_write_goes
// CHECK-NOT: materialize_in_destination
// CHECK: mhlo.negate
// CHECK-NEXT: materialize_in_destination
func.func @overwritten_write_goes(%x: memref<4xf32>) {
  "lmhlo.abs"(%x, %x) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%x, %x) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @identical_views
// CHECK: %[[T:.+]] = mhlo.abs
// CHECK: mhlo.negate %[[T]]
func.func @identical_views(%bytes: memref<64xi8>, %x: memref<4xf32>, %y: memref<4xf32>) {
  %c16 = arith.constant 16 : index
  %a = memref.view %bytes[%c16][] : memref<64xi8> to memref<4xf32>
  %b = memref.view %bytes[%c16][] : memref<64xi8> to memref<4xf32>
  "lmhlo.abs"(%x, %a) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%b, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// A view that only overlaps the write reads memory again, and so does one that it has damaged.
// CHECK-LABEL: func @overlapping_views
// CHECK: mhlo.abs
// CHECK-NEXT: materialize_in_destination {{.*}} writable %[[A:[^ ]+]]
// CHECK-NEXT: to_tensor %[[B:[^ ]+]]
// CHECK-NEXT: mhlo.negate
// CHECK-NEXT: materialize_in_destination {{.*}} writable %[[B]]
// CHECK-NEXT: to_tensor %[[A]]
func.func @overlapping_views(%x: memref<4xf32>, %y: memref<4xf32>) {
  %bytes = memref.alloc() : memref<64xi8>
  %c0 = arith.constant 0 : index
  %a = memref.view %bytes[%c0][] : memref<64xi8> to memref<4xf32>
  %c12 = arith.constant 12 : index
  %b = memref.view %bytes[%c12][] : memref<64xi8> to memref<4xf32>
  "lmhlo.abs"(%x, %a) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%b, %b) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.copy"(%a, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @gemm_that_accumulates
// CHECK: %[[C:.+]] = bufferization.to_tensor %arg2
// CHECK: "lmhlo_gpu.gemm_bias"(%{{.+}}, %{{.+}}, %[[C]]) {{.*}}beta = 2.0
func.func @gemm_that_accumulates(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0, beta = 2.0}
      : (memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// Its caller may pass one buffer twice.
// CHECK-LABEL: func private @arguments_may_alias
// CHECK: to_tensor %arg0
// CHECK: materialize_in_destination {{.*}} writable %arg1
// CHECK-NEXT: to_tensor %arg0
func.func private @arguments_may_alias(%x: memref<4xf32>, %t: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @call_reads_and_writes
// CHECK: materialize_in_destination {{.*}} writable %[[T:[^ ]+]]
// CHECK-NEXT: call
// CHECK-NEXT: to_tensor %[[T]]
func.func @call_reads_and_writes(%x: memref<4xf32>, %y: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  call @overwritten_write_goes(%t) : (memref<4xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @xla_temporary
// CHECK-NOT: writable %arg2
// CHECK: writable %arg1
// CHECK-NEXT: return
func.func @xla_temporary(%x: memref<4xf32> {lmhlo.params = 0 : index},
    %y: memref<4xf32> {lmhlo.output_index = dense<0> : tensor<1xi64>}, %t: memref<4xf32>) {
  "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// The temporary goes, but what its size had to be is still checked.
// CHECK-LABEL: func @asserts_survive
// CHECK: cf.assert {{.*}} "dimension 0 of argument 0 must equal argument 2"
// CHECK: cf.assert {{.*}}argument 1
// CHECK-NOT: memref.alloc
func.func @asserts_survive(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  %t = memref.alloc(%n) : memref<?xf32>
  "lmhlo.abs"(%x, %t) : (memref<?xf32>, memref<?xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: func @reshape_is_checked_once
// CHECK: cf.assert {{.*}} "a reshape must keep the number of elements"
// CHECK-NOT: cf.assert
func.func @reshape_is_checked_once(%x: memref<?x4xf32>, %y: memref<?xf32>) {
  "lmhlo.reshape"(%x, %y) : (memref<?x4xf32>, memref<?xf32>) -> ()
  return
}

// The loop may not run, so its load of an empty buffer cannot serve the result.
// CHECK-LABEL: func @empty_loop_value
// CHECK: hip.end
// CHECK-NEXT: %[[Y:.*]] = bufferization.to_tensor
// CHECK-NEXT: return %[[Y]]
func.func @empty_loop_value(%x: tensor<0x4xf32>, %p: tensor<i1>) -> tensor<0x4xf32> {
  %y:2 = "mhlo.while"(%x, %p) ({
  ^bb0(%a: tensor<0x4xf32>, %q: tensor<i1>):
    mhlo.return %q : tensor<i1>
  }, {
  ^bb0(%a: tensor<0x4xf32>, %q: tensor<i1>):
    %b = mhlo.multiply %a, %a : tensor<0x4xf32>
    %r = mhlo.not %q : tensor<i1>
    mhlo.return %b, %r : tensor<0x4xf32>, tensor<i1>
  }) : (tensor<0x4xf32>, tensor<i1>) -> (tensor<0x4xf32>, tensor<i1>)
  return %y#0 : tensor<0x4xf32>
}
