// Attention over many queries, and over one.

func.func @attention_causal(
    %q: tensor<1x2x100x64xf16>, %k: tensor<1x2x100x64xf16>,
    %v: tensor<1x2x100x64xf16>) -> tensor<1x2x100x64xf16> {
  %y = lmhlo_gpu.attention(%q, %k, %v) {attn_scale_value = 0.125 : f32, causal_mask = true}
      : (tensor<1x2x100x64xf16>, tensor<1x2x100x64xf16>, tensor<1x2x100x64xf16>)
      -> tensor<1x2x100x64xf16>
  return %y : tensor<1x2x100x64xf16>
}

func.func @attention_decode(
    %q: tensor<1x4x1x64xbf16>, %k: tensor<1x1x1100x64xbf16>,
    %v: tensor<1x1x1100x64xbf16>) -> tensor<1x4x1x64xbf16> {
  %y = lmhlo_gpu.attention(%q, %k, %v) {attn_scale_value = 0.125 : f32}
      : (tensor<1x4x1x64xbf16>, tensor<1x1x1100x64xbf16>, tensor<1x1x1100x64xbf16>)
      -> tensor<1x4x1x64xbf16>
  return %y : tensor<1x4x1x64xbf16>
}
