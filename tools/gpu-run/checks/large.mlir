// Sizes that fill a GPU, and so get the tiles and kernels of real work. The cpu device skips them.

func.func @large_gemm(%a: tensor<4096x512xbf16>, %b: tensor<512x4096xbf16>)
    -> tensor<4096x4096xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<4096x512xbf16>, tensor<512x4096xbf16>) -> tensor<4096x4096xbf16>
  return %y : tensor<4096x4096xbf16>
}

func.func @large_gemm_f8(%a: tensor<2048x512xf8E4M3FN>, %b: tensor<2048x512xf8E4M3FN>)
    -> tensor<2048x2048xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<2048x512xf8E4M3FN>, tensor<2048x512xf8E4M3FN>) -> tensor<2048x2048xbf16>
  return %y : tensor<2048x2048xbf16>
}

func.func @large_gemm_f32(%a: tensor<256x2048xf32>, %b: tensor<256x2048xf32>)
    -> tensor<2048x2048xf32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0]
      : (tensor<256x2048xf32>, tensor<256x2048xf32>) -> tensor<2048x2048xf32>
  return %y : tensor<2048x2048xf32>
}

func.func @large_ragged(%rows: tensor<4000x512xbf16>, %weights: tensor<4x512x1024xbf16>)
    -> tensor<4000x1024xbf16> {
  %sizes = stablehlo.constant dense<[700, 0, 2900, 333]> : tensor<4xi32>
  %y = "lmhlo_gpu.ragged_gemm"(%rows, %weights, %sizes)
      : (tensor<4000x512xbf16>, tensor<4x512x1024xbf16>, tensor<4xi32>)
      -> tensor<4000x1024xbf16>
  return %y : tensor<4000x1024xbf16>
}

func.func @large_conv_gradient(%x: tensor<32x28x28x128xf16>, %w: tensor<32x28x28x128xf16>)
    -> tensor<128x3x3x128xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[f, 0, 1, b],
      window = {pad = [[1, 1], [1, 1]]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<32x28x28x128xf16>, tensor<32x28x28x128xf16>) -> tensor<128x3x3x128xf16>
  return %y : tensor<128x3x3x128xf16>
}

func.func @large_conv(%x: tensor<32x28x28x128xf16>, %w: tensor<128x3x3x128xf16>)
    -> tensor<32x28x28x128xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<32x28x28x128xf16>, tensor<128x3x3x128xf16>) -> tensor<32x28x28x128xf16>
  return %y : tensor<32x28x28x128xf16>
}

func.func @large_conv_stem(%x: tensor<8x224x224x3xf16>, %w: tensor<64x7x7x3xf16>)
    -> tensor<8x112x112x64xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
      window = {stride = [2, 2], pad = [[3, 3], [3, 3]]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x112x112x64xf16>
  return %y : tensor<8x112x112x64xf16>
}

func.func @large_attention(
    %q: tensor<2x8x1024x128xbf16>, %k: tensor<2x8x1024x128xbf16>,
    %v: tensor<2x8x1024x128xbf16>) -> tensor<2x8x1024x128xbf16> {
  %y = lmhlo_gpu.attention(%q, %k, %v) {attn_scale_value = 0.125 : f32}
      : (tensor<2x8x1024x128xbf16>, tensor<2x8x1024x128xbf16>, tensor<2x8x1024x128xbf16>)
      -> tensor<2x8x1024x128xbf16>
  return %y : tensor<2x8x1024x128xbf16>
}

func.func @large_cholesky(%a: tensor<1100x1100xf32>) -> tensor<1100x1100xf32> {
  %y = stablehlo.cholesky %a, lower = true : tensor<1100x1100xf32>
  return %y : tensor<1100x1100xf32>
}
