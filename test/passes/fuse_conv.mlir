// RUN: gpu-opt %s --fuse | FileCheck %s
// RUN: gpu-run %s --entry=buffers --device=cpu --verify
// RUN: for batch in 0 3; do gpu-run %s --entry=block --device=cpu --verify --random-inputs \
// RUN:   --input=0="dense<0.5> : tensor<${batch}x8x6x6xf16>" || exit 1; done

!padded = memref<2x4x8x8xf32>
!image = memref<2x4x6x6xf32>

// The side input is also the output.
// CHECK-LABEL: func @buffers
// CHECK-SAME: (%[[X:[^:]+]]: {{[^%]+}}%[[W:[^:]+]]: {{[^%]+}}%[[BIAS:[^:]+]]: {{[^%]+}}%[[Y:[^:]+]]:
// CHECK-NEXT: %[[SCRATCH:.+]] = memref.alloc() : memref<0xi8>
// CHECK-NEXT: lmhlo_gpu.conv_forward_fused_with_side_input(%[[X]], %[[W]], %[[BIAS]], %[[Y]], %[[Y]], %[[SCRATCH]])
// CHECK-SAME: pad = {{\[}}[1, 1], [1, 1]]
// CHECK-SAME: activation Relu>
// CHECK-NEXT: return
func.func @buffers(%x: !image, %w: memref<4x4x3x3xf32>, %bias: memref<4xf32>, %y: !image) {
  %zero = memref.alloc() : memref<f32>
  %p = memref.alloc() : !padded
  %t = memref.alloc() : !image
  %u = memref.alloc() : !image
  %scratch = memref.alloc() : memref<64xi8>
  "lmhlo.constant"(%zero) {value = dense<0.0> : tensor<f32>} : (memref<f32>) -> ()
  "lmhlo.pad"(%x, %zero, %p) {edge_padding_low = dense<[0, 0, 1, 1]> : tensor<4xi64>,
    edge_padding_high = dense<[0, 0, 1, 1]> : tensor<4xi64>,
    interior_padding = dense<0> : tensor<4xi64>} : (!image, memref<f32>, !padded) -> ()
  lmhlo_gpu.conv_forward(%p, %w, %t, %scratch)
    dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
    {feature_group_count = 1, batch_group_count = 1, result_scale = 1.0}
    : (!padded, memref<4x4x3x3xf32>, !image, memref<64xi8>) -> ()
  "lmhlo.broadcast_in_dim"(%bias, %u) {broadcast_dimensions = dense<1> : tensor<1xi64>}
    : (memref<4xf32>, !image) -> ()
  "lmhlo.add"(%t, %u, %t) : (!image, !image, !image) -> ()
  "lmhlo.add"(%y, %t, %t) : (!image, !image, !image) -> ()
  "lmhlo.broadcast_in_dim"(%zero, %u) {broadcast_dimensions = dense<> : tensor<0xi64>}
    : (memref<f32>, !image) -> ()
  "lmhlo.maximum"(%t, %u, %y) : (!image, !image, !image) -> ()
  return
}

!x = tensor<?x8x6x6xf16>
!p = tensor<?x8x8x8xf16>
!v = tensor<8xf32>

// On tensors, with a symbolic batch: two kernels, of which the second is a gemm.
// CHECK-LABEL: func @block
// CHECK-NOT: mhlo.pad
// CHECK: mhlo.convolution
// CHECK: mhlo.rsqrt
// CHECK: mhlo.return
// CHECK: lmhlo_gpu.gemm
// CHECK: mhlo.add
// CHECK: mhlo.return
// CHECK-NOT: mhlo.fusion
func.func @block(%x: !x, %d: tensor<8x1x3x3xf16>, %w: tensor<8x8x1x1xf16>, %v: !v) -> !x {
  %zero = mhlo.constant dense<0.0> : tensor<f16>
  %p = "mhlo.pad"(%x, %zero) {edge_padding_low = dense<[0, 0, 0, 2]> : tensor<4xi64>,
    edge_padding_high = dense<[0, 0, 2, 0]> : tensor<4xi64>,
    interior_padding = dense<0> : tensor<4xi64>} : (!x, tensor<f16>) -> !p
  %t = mhlo.convolution(%p, %d) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
    {feature_group_count = 8, batch_group_count = 1} : (!p, tensor<8x1x3x3xf16>) -> !x
  %variance = mhlo.abs %v : !v
  %n = "mhlo.batch_norm_inference"(%t, %v, %v, %v, %variance) {epsilon = 0.5 : f32, feature_index = 1}
    : (!x, !v, !v, !v, !v) -> !x
  %u = mhlo.convolution(%n, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
    {feature_group_count = 1, batch_group_count = 1} : (!x, tensor<8x8x1x1xf16>) -> !x
  %y = mhlo.add %u, %x : !x
  return %y : !x
}
