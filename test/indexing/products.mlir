// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s --check-prefix=HOPPER
// RUN: gpu-opt %s --fuse=remarks -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

#rows = #mhlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0],
                     index_vector_dim = 1>
#matrices = #mhlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [0], start_index_map = [0],
                         index_vector_dim = 1>
!x = tensor<1024x1024xbf16>

// A layer of stacked weights is read where it lies. The layers are an axis of the tensor map.
// CHECK-LABEL: func @layer
// CHECK: hip.launch @gemm
// CHECK-NOT: hip.launch
// HOPPER-LABEL: func @layer(
// HOPPER-SAME: %[[WEIGHTS:[^:]+]]:
// HOPPER: hip.tensor_map %[[WEIGHTS]] sizes(%c1024, %c1024, %c1, %c6)
// HOPPER-SAME: strides(%c1, %c1024, %c0, %c1048576)
// HOPPER: hip.launch @gemm{{.*}}wgmma
// HOPPER-NOT: hip.launch
func.func @layer(%all: tensor<6x1024x1024xbf16>, %x: !x, %i: tensor<i32>) -> !x {
  %one = "mhlo.dynamic_slice"(%all, %i, %i, %i) {slice_sizes = array<i64: 1, 1024, 1024>}
      : (tensor<6x1024x1024xbf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1024x1024xbf16>
  %w = mhlo.reshape %one : (tensor<1x1024x1024xbf16>) -> !x
  %y = "mhlo.dot"(%x, %w) : (!x, !x) -> !x
  return %y : !x
}

// So is the matrix that each batch picks.
// CHECK-LABEL: func @experts
// CHECK: hip.launch @gemm
// CHECK-NOT: hip.launch
// HOPPER-LABEL: func @experts
// HOPPER: sizes(%c1024, %c1024, %c1, %c6)
// HOPPER: hip.launch @gemm{{.*}}wgmma
// HOPPER-NOT: hip.launch
func.func @experts(%all: tensor<6x1024x1024xbf16>, %x: tensor<2x1024x1024xbf16>, %i: tensor<2xi32>)
    -> tensor<2x1024x1024xbf16> {
  %w = "mhlo.gather"(%all, %i) {dimension_numbers = #matrices, slice_sizes = array<i64: 1, 1024, 1024>}
      : (tensor<6x1024x1024xbf16>, tensor<2xi32>) -> tensor<2x1024x1024xbf16>
  %y = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<2x1024x1024xbf16>, tensor<2x1024x1024xbf16>) -> tensor<2x1024x1024xbf16>
  return %y : tensor<2x1024x1024xbf16>
}

// TMA cannot gather rows, so the Hopper family copies them first.
// CHECK-LABEL: func @rows
// CHECK: hip.launch @gemm
// CHECK-NOT: hip.launch
// HOPPER-LABEL: func @rows
// HOPPER: hip.launch @pack
// HOPPER: hip.launch @gemm{{.*}}wgmma
func.func @rows(%table: !x, %w: !x, %i: tensor<1024xi32>) -> !x {
  %x = "mhlo.gather"(%table, %i) {dimension_numbers = #rows, slice_sizes = array<i64: 1, 1024>}
      : (!x, tensor<1024xi32>) -> !x
  %y = "mhlo.dot"(%x, %w) : (!x, !x) -> !x
  return %y : !x
}

// Only the rows that are taken are converted, not the whole table.
// CHECK-LABEL: func @converted
// CHECK: hip.launch @loop{{.*}} write {{[^ ]+}} : memref<1024x1024xbf16>
// CHECK: hip.launch @gemm
// REMARK: 'mhlo.gather' is not fused {{.*}} a product gathers only from what is in memory
func.func @converted(%wide: tensor<9000x1024xf32>, %w: !x, %i: tensor<1024xi32>) -> !x {
  %table = mhlo.convert %wide : (tensor<9000x1024xf32>) -> tensor<9000x1024xbf16>
  %x = "mhlo.gather"(%table, %i) {dimension_numbers = #rows, slice_sizes = array<i64: 1, 1024>}
      : (tensor<9000x1024xbf16>, tensor<1024xi32>) -> !x
  %y = "mhlo.dot"(%x, %w) : (!x, !x) -> !x
  return %y : !x
}

// REMARK: 'mhlo.dynamic_slice' is not fused {{.*}} its slices are not whole rows
func.func @columns(%all: tensor<1024x2000xbf16>, %x: !x, %i: tensor<i32>) -> !x {
  %w = "mhlo.dynamic_slice"(%all, %i, %i) {slice_sizes = array<i64: 1024, 1024>}
      : (tensor<1024x2000xbf16>, tensor<i32>, tensor<i32>) -> !x
  %y = "mhlo.dot"(%x, %w) : (!x, !x) -> !x
  return %y : !x
}

// REMARK: 'mhlo.gather' is not fused {{.*}} a grouped gemm follows no indices
func.func @grouped(%table: !x, %w: !x, %i: tensor<1024xi32>) -> (!x, !x) {
  %x = "mhlo.gather"(%table, %i) {dimension_numbers = #rows, slice_sizes = array<i64: 1, 1024>}
      : (!x, tensor<1024xi32>) -> !x
  %y:2 = "lmhlo_gpu.grouped_gemm"(%x, %w, %w, %w) : (!x, !x, !x, !x) -> (!x, !x)
  return %y#0, %y#1 : !x, !x
}
