// RUN: gpu-opt %s -verify-shapes -verify-diagnostics
// RUN: gpu-opt %s -o /dev/null

// An option of a similar op would change nothing, so it is refused before anything runs.
!m = memref<2x2xf32>
#plain = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
#turned = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>

func.func @f(%a: !m, %b: !m, %c: !m, %scratch: memref<0xi8>) {
  // expected-error @+1 {{has no attribute 'is_lower', which belongs to 'lmhlo_gpu.cholesky'}}
  "lmhlo.cholesky"(%a, %c) {is_lower = true} : (!m, !m) -> ()
  // expected-error @+1 {{has no attribute 'beta', which belongs to 'lmhlo_gpu.gemm'}}
  "lmhlo.dot"(%a, %b, %c) {dot_dimension_numbers = #plain, beta = 1.0} : (!m, !m, !m) -> ()
  // expected-error @+1 {{has no attribute 'dot_dimension_numbers'}}
  "lmhlo_gpu.grouped_gemm"(%a, %b, %c) {dot_dimension_numbers = #turned} : (!m, !m, !m) -> ()
  // expected-error @+1 {{'epilogue', which belongs to 'lmhlo_gpu.cublas.lt.matmul'}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {dot_dimension_numbers = #plain, alpha_real = 1.0, alpha_imag = 0.0,
      epilogue = #lmhlo_gpu<epilogue Relu>} : (!m, !m, !m) -> ()
  // expected-error @+1 {{'activation_mode', which belongs to 'lmhlo_gpu.conv_forward_fused'}}
  lmhlo_gpu.conv_forward(%a, %b, %c, %scratch) dim_numbers = [b, f]x[i, o]->[b, f], window = {}
      {feature_group_count = 1, batch_group_count = 1, result_scale = 1.0,
       activation_mode = #lmhlo_gpu<activation Relu>} : (!m, !m, !m, memref<0xi8>) -> ()

  // Notes, and options that only tune, may stand anywhere.
  "lmhlo.dot"(%a, %b, %c) {dot_dimension_numbers = #plain, xla_shape = "f32[2,2]", name = "dot.1",
      backend_config = "", batch_size = 1} : (!m, !m, !m) -> ()
  return
}
