// A lowered module, saved to a file, gives the same bits without its source.
// RUN: rm -rf %t && mkdir %t && gpu-opt %s --compile=target=gfx942 -o %t/lowered.mlir
// RUN: gpu-run %s --device=cpu --verify --output=%t/source
// RUN: gpu-run %t/lowered.mlir --device=cpu --output=%t/saved
// RUN: cmp %t/source/arg2.npy %t/saved/arg2.npy

func.func @main(%a: memref<17x24xbf16>, %b: memref<24x9xbf16, strided<[1, 24]>>, %c: memref<17x9xbf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {
    alpha_real = 1.0, alpha_imag = 0.0,
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
  } : (memref<17x24xbf16>, memref<24x9xbf16, strided<[1, 24]>>, memref<17x9xbf16>) -> ()
  return
}
