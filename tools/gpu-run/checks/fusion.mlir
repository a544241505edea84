// Reductions, transposes and loops.

func.func @reduce_rows(%x: tensor<9x1000xf32>) -> tensor<9xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<9x1000xf32>, tensor<f32>) -> tensor<9xf32>
  return %y : tensor<9xf32>
}

func.func @reduce_columns(%x: tensor<100x72xf32>) -> tensor<72xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<100x72xf32>, tensor<f32>) -> tensor<72xf32>
  return %y : tensor<72xf32>
}

func.func @transpose(%x: tensor<100x72xf32>) -> tensor<72x100xbf16> {
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<100x72xf32>) -> tensor<72x100xf32>
  %y = stablehlo.convert %t : (tensor<72x100xf32>) -> tensor<72x100xbf16>
  return %y : tensor<72x100xbf16>
}

// Calls the vendor's math library.
func.func @elementwise(%x: tensor<1001xf32>) -> tensor<1001xf32> {
  %power = stablehlo.exponential %x : tensor<1001xf32>
  %log = stablehlo.log_plus_one %power : tensor<1001xf32>
  %tanh = stablehlo.tanh %log : tensor<1001xf32>
  %sine = stablehlo.sine %x : tensor<1001xf32>
  %y = stablehlo.multiply %tanh, %sine : tensor<1001xf32>
  return %y : tensor<1001xf32>
}
