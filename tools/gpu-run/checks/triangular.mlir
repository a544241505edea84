// Factorisations by a wave and by a block, and a solve.

func.func @cholesky_small(%a: tensor<5x12x12xf32>) -> tensor<5x12x12xf32> {
  %y = stablehlo.cholesky %a, lower = true : tensor<5x12x12xf32>
  return %y : tensor<5x12x12xf32>
}

func.func @cholesky(%a: tensor<72x72xf64>) -> tensor<72x72xf64> {
  %y = stablehlo.cholesky %a, lower = true : tensor<72x72xf64>
  return %y : tensor<72x72xf64>
}

func.func @triangular_solve(%a: tensor<40x40xf32>, %b: tensor<40x9xf32>) -> tensor<40x9xf32> {
  %y = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false,
                                             transpose_a = #stablehlo<transpose NO_TRANSPOSE>}
      : (tensor<40x40xf32>, tensor<40x9xf32>) -> tensor<40x9xf32>
  return %y : tensor<40x9xf32>
}
