// Gaussian-process regression. Given noisy values y at 200 points x of a line, it predicts the mean
// and the variance at 50 more. The kernel is k(a, b) = exp(-(a - b)^2), and the noise's variance 0.1.
func.func @main(%x: tensor<200xf32>, %y: tensor<200x1xf32>, %at: tensor<50xf32>)
    -> (tensor<50x1xf32>, tensor<50xf32>, tensor<i32>) {
  // K = k(x, x) + 0.1 I
  %down = "mhlo.broadcast_in_dim"(%x) {broadcast_dimensions = dense<0> : tensor<1xi64>}
      : (tensor<200xf32>) -> tensor<200x200xf32>
  %across = "mhlo.broadcast_in_dim"(%x) {broadcast_dimensions = dense<1> : tensor<1xi64>}
      : (tensor<200xf32>) -> tensor<200x200xf32>
  %distance = mhlo.subtract %down, %across : tensor<200x200xf32>
  %square = mhlo.multiply %distance, %distance : tensor<200x200xf32>
  %exponent = mhlo.negate %square : tensor<200x200xf32>
  %signal = mhlo.exponential %exponent : tensor<200x200xf32>
  %noise = mhlo.constant dense<0.1> : tensor<200x200xf32>
  %noisy = mhlo.add %signal, %noise : tensor<200x200xf32>
  %row = "mhlo.iota"() {iota_dimension = 0} : () -> tensor<200x200xi32>
  %column = "mhlo.iota"() {iota_dimension = 1} : () -> tensor<200x200xi32>
  %diagonal = mhlo.compare EQ, %row, %column
      : (tensor<200x200xi32>, tensor<200x200xi32>) -> tensor<200x200xi1>
  %K = "mhlo.select"(%diagonal, %noisy, %signal)
      : (tensor<200x200xi1>, tensor<200x200xf32>, tensor<200x200xf32>) -> tensor<200x200xf32>

  // C = k(x, at)
  %known = "mhlo.broadcast_in_dim"(%x) {broadcast_dimensions = dense<0> : tensor<1xi64>}
      : (tensor<200xf32>) -> tensor<200x50xf32>
  %wanted = "mhlo.broadcast_in_dim"(%at) {broadcast_dimensions = dense<1> : tensor<1xi64>}
      : (tensor<50xf32>) -> tensor<200x50xf32>
  %gap = mhlo.subtract %known, %wanted : tensor<200x50xf32>
  %gap_square = mhlo.multiply %gap, %gap : tensor<200x50xf32>
  %gap_exponent = mhlo.negate %gap_square : tensor<200x50xf32>
  %C = mhlo.exponential %gap_exponent : tensor<200x50xf32>

  // K = L L^T,  L z = y,  L V = C
  %L, %info = "lmhlo_gpu.cholesky"(%K) {is_lower = true}
      : (tensor<200x200xf32>) -> (tensor<200x200xf32>, tensor<i32>)
  %z = "mhlo.triangular_solve"(%L, %y) {left_side = true, lower = true, unit_diagonal = false,
                                        transpose_a = #mhlo<transpose NO_TRANSPOSE>}
      : (tensor<200x200xf32>, tensor<200x1xf32>) -> tensor<200x1xf32>
  %V = "mhlo.triangular_solve"(%L, %C) {left_side = true, lower = true, unit_diagonal = false,
                                        transpose_a = #mhlo<transpose NO_TRANSPOSE>}
      : (tensor<200x200xf32>, tensor<200x50xf32>) -> tensor<200x50xf32>

  // mean = V^T z,  variance = 1 - diagonal(V^T V)
  %mean = "mhlo.dot_general"(%V, %z) {
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>
  } : (tensor<200x50xf32>, tensor<200x1xf32>) -> tensor<50x1xf32>
  %V_square = mhlo.multiply %V, %V : tensor<200x50xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %explained = mhlo.reduce(%V_square init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<200x50xf32>, tensor<f32>) -> tensor<50xf32>
  %prior = mhlo.constant dense<1.0> : tensor<50xf32>
  %variance = mhlo.subtract %prior, %explained : tensor<50xf32>
  return %mean, %variance, %info : tensor<50x1xf32>, tensor<50xf32>, tensor<i32>
}
