// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s
// RUN: for entry in lookup global dead alive on_buffers; do \
// RUN:   gpu-run %s --entry=$entry --device=cpu --verify || exit 1; done

#rows = #mhlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0],
                     index_vector_dim = 1>
#into_rows = #mhlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
                           scatter_dims_to_operand_dims = [0], index_vector_dim = 1>

// A gather and the arithmetic of its indices join the reduction that reads it.
// CHECK-LABEL: func @lookup
// CHECK: hip.launch
// CHECK-NOT: hip.launch
func.func @lookup(%table: tensor<9x64xf32>, %i: tensor<70xi32>) -> tensor<70xf32> {
  %j = mhlo.abs %i : tensor<70xi32>
  %x = "mhlo.gather"(%table, %j) {dimension_numbers = #rows, slice_sizes = array<i64: 1, 64>}
      : (tensor<9x64xf32>, tensor<70xi32>) -> tensor<70x64xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %y = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<70x64xf32>, tensor<f32>) -> tensor<70xf32>
  return %y : tensor<70xf32>
}

// One window over whole dimensions is a reduction, which its user joins.
// CHECK-LABEL: func @global
// CHECK: hip.launch @{{.*}}reduc
// CHECK-NOT: hip.launch
func.func @global(%x: tensor<2x7x7x8xf32>, %start: tensor<f32>) -> tensor<2x1x1x8xf32> {
  %sum = "mhlo.reduce_window"(%x, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = mhlo.add %a, %b : tensor<f32>
    mhlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1, 7, 7, 1>}
      : (tensor<2x7x7x8xf32>, tensor<f32>) -> tensor<2x1x1x8xf32>
  %y = mhlo.abs %sum : tensor<2x1x1x8xf32>
  return %y : tensor<2x1x1x8xf32>
}

// Nothing else reads the product, so it is updated where it lies.
// CHECK-LABEL: func @dead
// CHECK-NOT: @copy
// CHECK: hip.launch @update
func.func @dead(%x: tensor<8x8xf32>, %u: tensor<2x3xf32>, %i: tensor<i32>) -> tensor<8x8xf32> {
  %p = "mhlo.dot"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %q = mhlo.dynamic_update_slice %p, %u, %i, %i
      : (tensor<8x8xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<8x8xf32>
  %y = mhlo.abs %q : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// CHECK-LABEL: func @alive
// CHECK: hip.launch @copy
// CHECK: hip.launch @update
func.func @alive(%x: tensor<8x8xf32>, %u: tensor<2x3xf32>, %i: tensor<i32>) -> tensor<8x8xf32> {
  %p = "mhlo.dot"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %q = mhlo.dynamic_update_slice %p, %u, %i, %i
      : (tensor<8x8xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<8x8xf32>
  %y = mhlo.subtract %q, %p : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// A scatter works in place, and a sort reads a copy of what it overwrites.
// CHECK-LABEL: func @on_buffers
// CHECK-NOT: @copy
// CHECK: hip.launch @scatter{{.*}} update %arg0
// CHECK: hip.launch @loop
// CHECK: hip.launch @sort{{.*}} write %arg2
func.func @on_buffers(%x: memref<9x4xf32>, %i: memref<6xi32>, %u: memref<6x4xf32>) {
  "lmhlo.scatter"(%x, %i, %u, %x) ({
  ^bb0(%a: memref<f32>, %b: memref<f32>, %c: memref<f32>):
    "lmhlo.add"(%a, %b, %c) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {scatter_dimension_numbers = #into_rows}
      : (memref<9x4xf32>, memref<6xi32>, memref<6x4xf32>, memref<9x4xf32>) -> ()
  "lmhlo.sort"(%u, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = mhlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    mhlo.return %less : tensor<i1>
  }) {dimension = 0} : (memref<6x4xf32>, memref<6x4xf32>) -> ()
  return
}
