// Convolutions, and their gradients as JAX writes them.

func.func @conv_forward(%x: tensor<2x9x9x64xf16>, %w: tensor<40x3x3x64xf16>)
    -> tensor<2x9x9x40xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<2x9x9x64xf16>, tensor<40x3x3x64xf16>) -> tensor<2x9x9x40xf16>
  return %y : tensor<2x9x9x40xf16>
}

func.func @conv_depthwise(%x: tensor<2x9x9x24xf16>, %w: tensor<24x3x3x1xf16>)
    -> tensor<2x9x9x24xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]}
      {feature_group_count = 24 : i64, batch_group_count = 1 : i64}
      : (tensor<2x9x9x24xf16>, tensor<24x3x3x1xf16>) -> tensor<2x9x9x24xf16>
  return %y : tensor<2x9x9x24xf16>
}

func.func @conv_backward_input(%x: tensor<2x5x5x64xf16>, %w: tensor<64x2x2x32xf16>)
    -> tensor<2x10x10x32xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[i, 0, 1, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]], lhs_dilate = [2, 2], reverse = [true, true]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<2x5x5x64xf16>, tensor<64x2x2x32xf16>) -> tensor<2x10x10x32xf16>
  return %y : tensor<2x10x10x32xf16>
}

func.func @conv_backward_filter(%x: tensor<2x9x9x32xf16>, %w: tensor<2x9x9x64xf16>)
    -> tensor<64x3x3x32xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[f, 0, 1, b],
      window = {pad = [[1, 1], [1, 1]]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<2x9x9x32xf16>, tensor<2x9x9x64xf16>) -> tensor<64x3x3x32xf16>
  return %y : tensor<64x3x3x32xf16>
}
