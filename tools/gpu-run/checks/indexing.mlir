// Scatters, sorts, scans and a loop that the host runs.

func.func @scatter(%x: tensor<8x20xi32>, %rows: tensor<50x1xi32>, %updates: tensor<50x20xi32>)
    -> tensor<8x20xi32> {
  %y = "stablehlo.scatter"(%x, %rows, %updates) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<8x20xi32>, tensor<50x1xi32>, tensor<50x20xi32>) -> tensor<8x20xi32>
  return %y : tensor<8x20xi32>
}

func.func @sort(%x: tensor<3x300xf32>) -> tensor<3x300xf32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<3x300xf32>) -> tensor<3x300xf32>
  return %y : tensor<3x300xf32>
}

func.func @scan(%x: tensor<3x300xi32>) -> tensor<3x300xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {window_dimensions = array<i64: 1, 300>, padding = dense<[[0, 0], [299, 0]]> : tensor<2x2xi64>}
      : (tensor<3x300xi32>, tensor<i32>) -> tensor<3x300xi32>
  return %y : tensor<3x300xi32>
}

func.func @while(%start: tensor<i32>) -> tensor<i32> {
  %limit = stablehlo.constant dense<1000> : tensor<i32>
  %y = stablehlo.while(%x = %start) : tensor<i32> cond {
    %more = stablehlo.compare LT, %x, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %square = stablehlo.multiply %x, %x : tensor<i32>
    %three = stablehlo.constant dense<3> : tensor<i32>
    %next = stablehlo.add %square, %three : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %y : tensor<i32>
}
