// Products of each type, in all four layouts. No size is a multiple of a tile.

func.func @gemm_f16(%a: tensor<136x104xf16>, %b: tensor<104x72xf16>) -> tensor<136x72xf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<136x104xf16>, tensor<104x72xf16>) -> tensor<136x72xf16>
  return %y : tensor<136x72xf16>
}

func.func @gemm_bf16(%a: tensor<136x104xbf16>, %b: tensor<72x104xbf16>) -> tensor<136x72xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<136x104xbf16>, tensor<72x104xbf16>) -> tensor<136x72xbf16>
  return %y : tensor<136x72xbf16>
}

func.func @gemm_f32(%a: tensor<51x67xf32>, %b: tensor<51x45xf32>) -> tensor<67x45xf32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0]
      : (tensor<51x67xf32>, tensor<51x45xf32>) -> tensor<67x45xf32>
  return %y : tensor<67x45xf32>
}

func.func @gemm_f64(%a: tensor<51x67xf64>, %b: tensor<45x51xf64>) -> tensor<67x45xf64> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [0] x [1]
      : (tensor<51x67xf64>, tensor<45x51xf64>) -> tensor<67x45xf64>
  return %y : tensor<67x45xf64>
}

func.func @gemm_i8(%a: tensor<72x144xi8>, %b: tensor<40x144xi8>) -> tensor<72x40xi32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<72x144xi8>, tensor<40x144xi8>) -> tensor<72x40xi32>
  return %y : tensor<72x40xi32>
}

func.func @gemm_f8(%a: tensor<72x144xf8E4M3FN>, %b: tensor<40x144xf8E4M3FN>) -> tensor<72x40xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<72x144xf8E4M3FN>, tensor<40x144xf8E4M3FN>) -> tensor<72x40xbf16>
  return %y : tensor<72x40xbf16>
}

func.func @gemm_f8_fnuz(%a: tensor<72x144xf8E4M3FNUZ>, %b: tensor<40x144xf8E4M3FNUZ>)
    -> tensor<72x40xbf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<72x144xf8E4M3FNUZ>, tensor<40x144xf8E4M3FNUZ>) -> tensor<72x40xbf16>
  return %y : tensor<72x40xbf16>
}

func.func @gemm_complex(%a: tensor<19x23xcomplex<f32>>, %b: tensor<23x21xcomplex<f32>>)
    -> tensor<19x21xcomplex<f32>> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<19x23xcomplex<f32>>, tensor<23x21xcomplex<f32>>) -> tensor<19x21xcomplex<f32>>
  return %y : tensor<19x21xcomplex<f32>>
}

func.func @gemm_vector(%a: tensor<200x520xf16>, %b: tensor<520xf16>) -> tensor<200xf16> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<200x520xf16>, tensor<520xf16>) -> tensor<200xf16>
  return %y : tensor<200xf16>
}

func.func @gemm_grouped(
    %a0: tensor<72x64xf16>, %b0: tensor<64x40xf16>,
    %a1: tensor<24x128xf16>, %b1: tensor<128x136xf16>) -> (tensor<72x40xf16>, tensor<24x136xf16>) {
  %y:2 = "lmhlo_gpu.grouped_gemm"(%a0, %b0, %a1, %b1)
      : (tensor<72x64xf16>, tensor<64x40xf16>, tensor<24x128xf16>, tensor<128x136xf16>)
      -> (tensor<72x40xf16>, tensor<24x136xf16>)
  return %y#0, %y#1 : tensor<72x40xf16>, tensor<24x136xf16>
}

func.func @gemm_ragged(%rows: tensor<100x64xbf16>, %weights: tensor<4x64x72xbf16>)
    -> tensor<100x72xbf16> {
  %sizes = stablehlo.constant dense<[17, 0, 70, 9]> : tensor<4xi32>
  %y = "lmhlo_gpu.ragged_gemm"(%rows, %weights, %sizes)
      : (tensor<100x64xbf16>, tensor<4x64x72xbf16>, tensor<4xi32>) -> tensor<100x72xbf16>
  return %y : tensor<100x72xbf16>
}
