// The first feed-forward layer of GPT-2 on 512 tokens. gpt2_feed_forward.py fetches its weights.
func.func @main(%tokens: memref<512x768xf16>, %weights: memref<768x3072xf16>,
                %bias: memref<512x3072xf16>, %out: memref<512x3072xf16>) {
  "lmhlo_gpu.gemm_bias"(%tokens, %weights, %bias, %out) {
    alpha_real = 1.0, alpha_imag = 0.0, beta = 1.0,
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1],
                                      rhs_contracting_dimensions = [0]>
  } : (memref<512x768xf16>, memref<768x3072xf16>, memref<512x3072xf16>, memref<512x3072xf16>) -> ()
  return
}
