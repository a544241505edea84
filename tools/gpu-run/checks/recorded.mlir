// These run as a graph, the way that --bench runs launches.

// Its second launch must wait for its first.
func.func @graph_of_split_gemm(%a: tensor<16x4096xf16>, %b: tensor<24x4096xf16>)
    -> tensor<16x24xf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<16x4096xf16>, tensor<24x4096xf16>) -> tensor<16x24xf16>
  return %y : tensor<16x24xf16>
}
