// What the structural verifier checks of single ops: their rows of the table, and their hooks.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  // expected-error @+1 {{expects (lhs, rhs, output), found 2 operands and 0 results}}
  "lmhlo.add"(%a, %b) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{as 'operandSegmentSizes' divides them}}
  %0 = "memref.alloc"(%a) {operandSegmentSizes = array<i32: 0, 0>} : (index) -> memref<f32>
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  // expected-error @+1 {{expects 0 results, found 1}}
  %0 = "lmhlo.abs"(%a, %b) : (memref<2x2xf32>, memref<2x2xf32>) -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 1 region, found 0}}
  "lmhlo.fusion"() : () -> ()
  return
}

// -----

func.func @f(%a: memref<2xi32>, %b: memref<2xi32>) {
  // expected-error @+1 {{input must be memref of floating-point values, found memref<2xi32>}}
  "lmhlo.ceil"(%a, %b) : (memref<2xi32>, memref<2xi32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>) {
  // expected-error @+1 {{operand must be tensor, found memref<2x2xf32>}}
  %0 = "mhlo.reshape"(%a) : (memref<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: i32) {
  // expected-error @+1 {{operand 1 must be memref, found i32}}
  "lmhlo.outfeed"(%a, %b) : (memref<2x2xf32>, i32) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{requires attribute 'alpha_imag', a float}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{has no attribute 'betta'; did you mean 'beta'?}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {betta = 1.0, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects attribute 'beta' to be a float, found 1 : i64}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {beta = 1, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{to be an array of #mhlo<precision ...>}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {precision_config = [1], alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{to be #mhlo.dot<...>}}
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = 1} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects attribute 'permutation' to be a list of integers}}
  %0 = "mhlo.transpose"(%a) {permutation = dense<0> : tensor<1000000000000xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{has no output to read on tensors}}
  %0 = "lmhlo_gpu.gemm"(%a, %b) {beta = 1.0, alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<3xf32>) {
  // expected-error @+1 {{requires all operands to have the same type}}
  "lmhlo.tanh"(%a, %b) : (memref<2xf32>, memref<3xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<3xf16>) {
  // expected-error @+1 {{requires the same shape for all operands}}
  "lmhlo.convert"(%a, %b) : (memref<2xf32>, memref<3xf16>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<2xf16>) {
  // expected-error @+1 {{requires the same element type for all operands}}
  "lmhlo.reshape"(%a, %b) : (memref<2xf32>, memref<2xf16>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xi1>, %b: memref<2xf32>, %c: memref<2xf16>, %d: memref<2xf32>) {
  // expected-error @+1 {{requires all operands to have the same type, found memref<2xf32> and memref<2xf16>}}
  "lmhlo.select"(%a, %b, %c, %d) : (memref<2xi1>, memref<2xf32>, memref<2xf16>, memref<2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xcomplex<f32>>, %b: memref<2xf64>) {
  // expected-error @+1 {{requires output type to be the same as the element type of the input, f32}}
  "lmhlo.abs"(%a, %b) : (memref<2xcomplex<f32>>, memref<2xf64>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<2xf32>) {
  // expected-error @+1 {{input must be memref of complex-type values}}
  "lmhlo.real"(%a, %b) : (memref<2xf32>, memref<2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<3xi32>) {
  // expected-error @+1 {{requires the same shape for all operands}}
  "lmhlo.bitcast_convert"(%a, %b) : (memref<2xf32>, memref<3xi32>) -> ()
  return
}

// -----

func.func @f(%a: memref<f32>, %b: memref<f32>, %c: memref<complex<f64>>) {
  // expected-error @+1 {{expects an output of complex<f32>}}
  "lmhlo.complex"(%a, %b, %c) : (memref<f32>, memref<f32>, memref<complex<f64>>) -> ()
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<1xindex>) {
  // expected-error @+1 {{requires the same element type for its operand and its result}}
  %0 = "mhlo.dynamic_reshape"(%a, %b) : (tensor<2xf32>, tensor<1xindex>) -> tensor<?xf16>
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>, %d: memref<i64>) {
  // expected-error @+1 {{info must be memref of i32, found memref<i64>}}
  "lmhlo_gpu.cholesky"(%a, %b, %c, %d) {is_lower = true} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>, memref<i64>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<f32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{output's rank(2) is not same as operand's rank(1)}}
  "lmhlo.pad"(%a, %b, %c) {edge_padding_low = dense<[0]> : tensor<1xi64>, edge_padding_high = dense<[0]> : tensor<1xi64>, interior_padding = dense<[0]> : tensor<1xi64>} : (memref<2xf32>, memref<f32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<f32>, %c: memref<2xf32>) {
  // expected-error @+1 {{expects pad configurations to be specified for all 1 dimensions}}
  "lmhlo.pad"(%a, %b, %c) {edge_padding_low = dense<[0, 0]> : tensor<2xi64>, edge_padding_high = dense<[0]> : tensor<1xi64>, interior_padding = dense<[0]> : tensor<1xi64>} : (memref<2xf32>, memref<f32>, memref<2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<f32>, %c: memref<2xf32>) {
  // expected-error @+1 {{expected 0-th dimension size after padding is 3 but found 2}}
  "lmhlo.pad"(%a, %b, %c) {edge_padding_low = dense<[1]> : tensor<1xi64>, edge_padding_high = dense<[0]> : tensor<1xi64>, interior_padding = dense<[0]> : tensor<1xi64>} : (memref<2xf32>, memref<f32>, memref<2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  // expected-error @+1 {{number of entries in the mapping for args (1) should match}}
  "lmhlo.custom_call"(%a, %b) {call_target_name = "f", operandSegmentSizes = array<i32: 2, 0>, target_arg_mapping = #lmhlo.custom_call_target_arg_mapping<num_args = 2, num_results = 0, args_to_target_args = [0], results_to_target_results = []>} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  // expected-error @+1 {{entries in mapping for args must be >= 0 and less than}}
  "lmhlo.custom_call"(%a, %b) {call_target_name = "f", operandSegmentSizes = array<i32: 2, 0>, target_arg_mapping = #lmhlo.custom_call_target_arg_mapping<num_args = 2, num_results = 0, args_to_target_args = [0, 2], results_to_target_results = []>} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  // expected-error @+1 {{entry 1 cannot appear more than once in the mapping for args}}
  "lmhlo.custom_call"(%a, %b) {call_target_name = "f", operandSegmentSizes = array<i32: 2, 0>, target_arg_mapping = #lmhlo.custom_call_target_arg_mapping<num_args = 2, num_results = 0, args_to_target_args = [1, 1], results_to_target_results = []>} : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects a region that takes its operands}}
  "mhlo.fusion"(%a) ({ mhlo.return }) : (tensor<2x2xf32>) -> ()
  return
}

// -----

func.func @f() {
  "mhlo.fusion"() ({
    // expected-error @+1 {{is in an 'mhlo.fusion', which takes only ops on values}}
    %0 = memref.alloc() : memref<f32>
    mhlo.return
  }) : () -> ()
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{expects an i1 condition}}
  "cf.assert"(%a) {msg = "m"} : (i32) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a value of its result's type, i32}}
  %0 = "arith.constant"() {value = 1} : () -> i32
  return
}

// -----

// expected-error @+1 {{expects a signless integer}}
%0 = arith.constant 1 : ui8

// -----

func.func @f(%flag: i1, %a: f32) {
  // expected-error @+1 {{expects true_value to be the op's one signless integer or index type}}
  %0 = "arith.select"(%flag, %a, %a) : (i1, f32, f32) -> f32
  return
}

// -----

func.func @f(%a: i8, %b: i32) {
  // expected-error @+1 {{expects lhs to be the op's one signless integer or index type, found i8}}
  %0 = "arith.addi"(%a, %b) : (i8, i32) -> i32
  return
}

// -----

func.func @f(%a: i32, %b: i32) {
  // expected-error @+1 {{expects result 0 to be i1, found i32}}
  %0 = "arith.cmpi"(%a, %b) {predicate = 0} : (i32, i32) -> i32
  return
}

// -----

func.func @f(%a: i32, %b: i32) {
  // expected-error @+1 {{expects a predicate from 0 to 9}}
  %0 = "arith.cmpi"(%a, %b) {predicate = 10} : (i32, i32) -> i1
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{expects to convert between index and a signless integer}}
  %0 = "arith.index_cast"(%a) : (i32) -> i64
  return
}

// -----

// expected-error @+1 {{expects a ranked memref as its result}}
%0 = memref.alloc() : memref<*xf32>

// -----

// expected-error @+1 {{expects 1 size, one for each '?', found 0}}
%0 = memref.alloc() : memref<?xf32>

// -----

func.func @f(%a: memref<2x2xf32>, %b: index) {
  // expected-error @+1 {{expects an index as its result}}
  %0 = "memref.dim"(%a, %b) : (memref<2x2xf32>, index) -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects an index as its result}}
  %0 = "hip.processor_count"() : () -> i32
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: index) {
  // expected-error @+1 {{expects a flat buffer of bytes, memref<Nxi8>, found memref<4xf32>}}
  %0 = "memref.view"(%a, %b) : (memref<4xf32>, index) -> memref<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<16xi8>, %b: index) {
  // expected-error @+1 {{expects a result without a layout}}
  %0 = "memref.view"(%a, %b) : (memref<16xi8>, index) -> memref<2xf32, strided<[2]>>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{expects a strided result with its source's element type}}
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<4xf32> to memref<4xi32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{expects the strides of its result's type, [1], found [2]}}
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [2] : memref<4xf32> to memref<2xf32>
  return
}

// -----

// expected-error @+1 {{expects a memref type with a static shape, found memref<?xf32>}}
memref.global @g : memref<?xf32>

// -----

// expected-error @+1 {{expects an initial value of type tensor<2xf32>}}
memref.global @g : memref<2xf32> = 1.0

// -----

func.func @f(%a: memref<2x2xf32>) {
  // expected-error @+1 {{expects a tensor with the shape and elements of memref<2x2xf32>, found tensor<2xf32>}}
  %0 = "bufferization.to_tensor"(%a) : (memref<2x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: index) {
  // expected-error @+1 {{expects an operand for each element of tensor<2xindex>}}
  %0 = "tensor.from_elements"(%a) : (index) -> tensor<2xindex>
  return
}

// -----

// expected-error @+1 {{expects a name that is a C identifier}}
hip.kernel @"two words" {}

// -----

// expected-error @+1 {{expects 'headers' to be symbols}}
hip.kernel @k attributes {headers = [1]} {}

// -----

func.func @f(%a: memref<2x2xf32>, %b: index, %c: index) {
  // expected-error @+1 {{expects a size, a stride and a box for each of 1 to 5 dimensions}}
  %0 = "hip.tensor_map"(%a, %b, %c) {box = [1, 2]} : (memref<2x2xf32>, index, index) -> !hip.tensor_map
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %b: index, %c: index) {
  // expected-error @+1 {{expects to give a !hip.tensor_map}}
  %0 = "hip.tensor_map"(%a, %b, %c) {box = [1]} : (memref<2x2xf32>, index, index) -> i32
  return
}

// -----

func.func @f(%a: index, %b: index) {
  // expected-error @+1 {{expects 'access' to be an array with an entry for each operand}}
  "hip.launch"(%a, %b) {kernel = @k, access = array<i32: 0>, block = 64} : (index, index) -> ()
  return
}

// -----

func.func @f(%a: index, %b: index, %c: f32) {
  // expected-error @+1 {{expects memrefs, tensor maps and indices, found f32}}
  "hip.launch"(%a, %b, %c) {kernel = @k, access = array<i32: 0, 0, 0>, block = 64} : (index, index, f32) -> ()
  return
}

// -----

func.func @f(%a: index, %b: index, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects 'read', 'write' or 'update' on buffers and tensor maps alone}}
  "hip.launch"(%a, %b, %c) {kernel = @k, access = array<i32: 0, 0, 0>, block = 64} : (index, index, memref<2x2xf32>) -> ()
  return
}

// -----

func.func @f(%a: index, %b: index) {
  // expected-error @+1 {{expects 1 to 1024 threads}}
  "hip.launch"(%a, %b) {kernel = @k, access = array<i32: 0, 0>, block = 2048} : (index, index) -> ()
  return
}
