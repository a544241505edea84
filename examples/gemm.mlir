// c = a b
func.func @main(%a: memref<256x128xf16>, %b: memref<128x192xf16>, %c: memref<256x192xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {
    alpha_real = 1.0, alpha_imag = 0.0,
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1],
                                      rhs_contracting_dimensions = [0]>
  } : (memref<256x128xf16>, memref<128x192xf16>, memref<256x192xf16>) -> ()
  return
}
