// RUN: gpu-opt %s --fuse=remarks 2>%t.remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s --check-prefix=LOWERED
// RUN: for entry in layer overlapping dependent in_place; do gpu-run %s --entry=$entry --device=cpu --verify || exit 1; done
!x = tensor<64xf32>
!w = tensor<64x64xf32>
!half = tensor<32xf32>

// The norm, both products, the rotation and the update of the cache are one launch, in place.
// CHECK-LABEL: func @layer
// CHECK:         mhlo.fusion
// CHECK:           reduce
// CHECK-COUNT-2:   dot_general
// CHECK:           dynamic_update_slice
// CHECK-NOT:     mhlo.fusion
// LOWERED:       prefetch_together
// LOWERED-LABEL: func @layer
// LOWERED-NOT:     hip.launch
// LOWERED:         hip.launch @gemv{{.*}}starts_early
// LOWERED-NOT:     hip.launch
// LOWERED:         return
func.func @layer(%x: !x, %wq: !w, %wk: !w, %cache: tensor<256xf32> {tf.aliasing_output = 1 : i32}, %at: tensor<i32>)
    -> (!x, tensor<256xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %squares = stablehlo.multiply %x, %x : !x
  %sum = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [0] : (!x, tensor<f32>) -> tensor<f32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [] : (tensor<f32>) -> !x
  %h = stablehlo.divide %x, %sums : !x
  %q = stablehlo.dot_general %wq, %h, contracting_dims = [1] x [0] : (!w, !x) -> !x
  %k = stablehlo.dot_general %wk, %h, contracting_dims = [1] x [0] : (!w, !x) -> !x
  %a = stablehlo.slice %k [0:32] : (!x) -> !half
  %b = stablehlo.slice %k [32:64] : (!x) -> !half
  %low = stablehlo.subtract %a, %b : !half
  %high = stablehlo.add %a, %b : !half
  %turned = stablehlo.concatenate %low, %high, dim = 0 : (!half, !half) -> !x
  %updated = stablehlo.dynamic_update_slice %cache, %turned, %at : (tensor<256xf32>, !x, tensor<i32>) -> tensor<256xf32>
  return %q, %updated : !x, tensor<256xf32>
}

// CHECK-LABEL: func @overlapping
// CHECK-NEXT:    dot_general
// CHECK-NEXT:    mhlo.fusion
// REMARK: it would read rows of the matrix twice
func.func @overlapping(%x: !x, %w: !w) -> tensor<63xf32> {
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0] : (!w, !x) -> !x
  %a = stablehlo.slice %y [0:63] : (!x) -> tensor<63xf32>
  %b = stablehlo.slice %y [1:64] : (!x) -> tensor<63xf32>
  %steps = stablehlo.subtract %b, %a : tensor<63xf32>
  return %steps : tensor<63xf32>
}

// The second product's vector needs all of the first's result.
// LOWERED-LABEL: func @dependent
// LOWERED-COUNT-2: hip.launch @gemv
func.func @dependent(%x: !x, %w: !w) -> !x {
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0] : (!w, !x) -> !x
  %z = stablehlo.dot_general %y, %w, contracting_dims = [0] x [0] : (!x, !w) -> !x
  return %z : !x
}

// Every block sums the buffer that the blocks overwrite, so they get a copy.
// LOWERED-LABEL: func @in_place
// LOWERED:         hip.launch @loop
// LOWERED:         hip.launch @gemv
func.func @in_place(%buffer: memref<64xf32>, %v: !x, %w: !w) {
  %x = bufferization.to_tensor %buffer : memref<64xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (!x, tensor<f32>) -> tensor<f32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [] : (tensor<f32>) -> !x
  %h = stablehlo.multiply %v, %sums : !x
  %y = stablehlo.dot_general %w, %h, contracting_dims = [1] x [0] : (!w, !x) -> !x
  %z = stablehlo.add %y, %x : !x
  bufferization.materialize_in_destination %z in writable %buffer : (!x, memref<64xf32>) -> ()
  return
}
