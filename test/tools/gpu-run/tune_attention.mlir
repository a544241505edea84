// RUN: rm -rf %t && mkdir -p %t/lib
// RUN: cc -shared -fPIC %inputs/stand_in_gpu.c -o %t/lib/libamdhip64.so.7 && ln -s libamdhip64.so.7 %t/lib/libhiprtc.so.7
// DEFINE: %{gpu} = env ROCM_PATH=%t GPUIR_CACHE=%t/cache gpu-run --device=hip

// The stand-in takes as long for any launch, so a plan with no merge wins.
// RUN: %{gpu} %s --entry=op --tune=%t/op.mlir --bench 2>/dev/null | FileCheck %s --check-prefix=WINS
// RUN: %{gpu} %s --entry=plain --tune=%t/plain.mlir --bench 2>/dev/null | FileCheck %s --check-prefix=WINS
// RUN: FileCheck %s --check-prefix=OP < %t/op.mlir
// RUN: FileCheck %s --check-prefix=PLAIN < %t/plain.mlir
// WINS:      1.000 portable 64x64, 2 splits; merge
// WINS:      * {{.*}} 2.000 [[WINNER:portable .*x64]]{{$}}
// WINS:      TFLOP/s
// WINS-NEXT: @attention_0 at {{.*}}: [[WINNER]]{{$}}
// WINS-NEXT: in all
!q = tensor<1x40x64x32xf16>
!k = tensor<1x40x1024x32xf16>
!s = tensor<1x40x64x1024xf16>
!r = tensor<1x40x64xf16>

// OP: lmhlo_gpu.attention{{.*}}tuning = {kernel = "portable", split = 1 : i64, target = "gfx942", tile = [
func.func @op(%q: !q, %k: !k, %v: !k) -> !q {
  %o = lmhlo_gpu.attention(%q, %k, %v) : (!q, !k, !k) -> !q
  return %o : !q
}

// The second product carries the attribute of the attention that it becomes part of.
// PLAIN-LABEL: func @plain
// PLAIN-NOT:     tuning
// PLAIN:         stablehlo.divide
// PLAIN-NEXT:    dot_general{{.*}}tuning = {kernel = "portable", split = 1
func.func @plain(%q: !q, %k: !k, %v: !k) -> !q {
  %s = stablehlo.dot_general %q, %k, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3] : (!q, !k) -> !s
  %lowest = stablehlo.constant dense<0xFC00> : tensor<f16>
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %max = stablehlo.reduce(%s init: %lowest) applies stablehlo.maximum across dimensions = [3] : (!s, tensor<f16>) -> !r
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0, 1, 2] : (!r) -> !s
  %shifted = stablehlo.subtract %s, %maxes : !s
  %e = stablehlo.exponential %shifted : !s
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [3] : (!s, tensor<f16>) -> !r
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1, 2] : (!r) -> !s
  %p = stablehlo.divide %e, %sums : !s
  %o = stablehlo.dot_general %p, %v, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : (!s, !k) -> !q
  return %o : !q
}

// RUN: %{gpu} %s --entry=convolutions --tune=- 2>/dev/null | FileCheck %s --check-prefix=CONVOLUTIONS
// CONVOLUTIONS: convolution{{.*}}kernel = "portable"
// CONVOLUTIONS: convolution{{.*}}kernel = "depthwise_
!image = tensor<2x8x8x32xf16>
func.func @convolutions(%x: !image, %w: tensor<3x3x32x32xf16>, %d: tensor<3x3x1x32xf16>) -> !image {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!image, tensor<3x3x32x32xf16>) -> !image
  %z = stablehlo.convolution(%y, %d) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]}
    {batch_group_count = 1 : i64, feature_group_count = 32 : i64} : (!image, tensor<3x3x1x32xf16>) -> !image
  return %z : !image
}
