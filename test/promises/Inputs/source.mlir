// The source of the saved modules. It needs variants, a table, a fault, loops and a branch.
func.func @main(%x: tensor<?x64xf16>, %w: tensor<64x48xf16>, %q: tensor<1x2x16x64xf16>,
                %rounds: tensor<i32>, %a: tensor<8x64xf16>, %experts: tensor<2x64x8xf16>,
                %sizes: tensor<2xi32>)
    -> (tensor<?x48xf16>, tensor<1x2x16x64xf16>, tensor<64x48xf16>, tensor<i32>, tensor<8x48xf16>,
        tensor<8x48xf16>, tensor<8x8xf16>) {
  %y = stablehlo.dot %x, %w : (tensor<?x64xf16>, tensor<64x48xf16>) -> tensor<?x48xf16>
  %o = lmhlo_gpu.attention(%q, %q, %q) {attn_scale_value = 0.125 : f32, right_bound = 0}
      : (tensor<1x2x16x64xf16>, tensor<1x2x16x64xf16>, tensor<1x2x16x64xf16>) -> tensor<1x2x16x64xf16>
  %sorted = "stablehlo.sort"(%w) ({
  ^bb0(%first: tensor<f16>, %second: tensor<f16>):
    %less = stablehlo.compare LT, %first, %second : (tensor<f16>, tensor<f16>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1} : (tensor<64x48xf16>) -> tensor<64x48xf16>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %left, %power = stablehlo.while(%n = %rounds, %p = %one) : tensor<i32>, tensor<i32>
  cond {
    %going = stablehlo.compare GE, %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %going : tensor<i1>
  } do {
    %fewer = stablehlo.subtract %n, %one : tensor<i32>
    %twice = stablehlo.add %p, %p : tensor<i32>
    stablehlo.return %fewer, %twice : tensor<i32>, tensor<i32>
  }
  %chosen = "stablehlo.case"(%left) ({
    %negated = stablehlo.negate %power : tensor<i32>
    stablehlo.return %negated : tensor<i32>
  }, {
    stablehlo.return %power : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %g:2 = "lmhlo_gpu.grouped_gemm"(%a, %w, %a, %sorted)
      : (tensor<8x64xf16>, tensor<64x48xf16>, tensor<8x64xf16>, tensor<64x48xf16>)
      -> (tensor<8x48xf16>, tensor<8x48xf16>)
  %r = "lmhlo_gpu.ragged_gemm"(%a, %experts, %sizes)
      : (tensor<8x64xf16>, tensor<2x64x8xf16>, tensor<2xi32>) -> tensor<8x8xf16>
  return %y, %o, %sorted, %chosen, %g#0, %g#1, %r
      : tensor<?x48xf16>, tensor<1x2x16x64xf16>, tensor<64x48xf16>, tensor<i32>, tensor<8x48xf16>,
        tensor<8x48xf16>, tensor<8x8xf16>
}
