// RUN: gpu-opt %s -verify-shapes -verify-diagnostics

// Each op is sound in structure, and no simplification may trust its shapes.
// RUN: gpu-opt %s -canonicalize -cse -o %t

func.func @f0(%a: tensor<*xf32>) {
  // expected-error @+1 {{expects input to have a known rank}}
  %0 = "mhlo.abs"(%a) : (tensor<*xf32>) -> tensor<*xf32>
  return
}

func.func @f1(%a: memref<4xf32, affine_map<(i) -> (i mod 2)>>, %b: memref<4xf32>) {
  // expected-error @+1 {{expects a layout that strides can express}}
  "lmhlo.abs"(%a, %b) : (memref<4xf32, affine_map<(i) -> (i mod 2)>>, memref<4xf32>) -> ()
  return
}

func.func @f2(%a: memref<2x2xf32>, %b: memref<2x2xf32, strided<[1, 1]>>) {
  // expected-error @+1 {{writes output, so its strides must keep its elements apart}}
  "lmhlo.abs"(%a, %b) : (memref<2x2xf32>, memref<2x2xf32, strided<[1, 1]>>) -> ()
  return
}

func.func @f3(%a: memref<2x2xf32>) {
  // expected-error @+1 {{expects a value like its output, memref<2x2xf32>, found tensor<2xf32>}}
  "lmhlo.constant"(%a) {value = dense<1.0> : tensor<2xf32>} : (memref<2x2xf32>) -> ()
  return
}

func.func @f4(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects the last dimension of tensor<2x3xf16> to make up one f32}}
  %0 = "mhlo.bitcast_convert"(%a) : (tensor<2xf32>) -> tensor<2x3xf16>
  return
}

func.func @f5(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{expects compare_type FLOAT for f32, found SIGNED}}
  %0 = "mhlo.compare"(%a, %b) {comparison_direction = "LT", compare_type = "SIGNED"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return
}

func.func @f6(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{expects 'broadcast_dimensions' to leave every dimension in place}}
  "lmhlo.add"(%a, %b, %c) {broadcast_dimensions = dense<[1, 0]> : tensor<2xi64>} : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @f7(%a: tensor<3xi1>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error @+1 {{expects pred to have the shape of output, [2], found [3]}}
  %0 = "mhlo.select"(%a, %b, %c) : (tensor<3xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @f8(%a: memref<2x2xf32>, %b: index) {
  // expected-error @+1 {{expects a constant dimension}}
  %0 = "memref.dim"(%a, %b) : (memref<2x2xf32>, index) -> index
  return
}

func.func @f9(%a: memref<2x2xf32>) -> index {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{expects its index to be dimensions of a rank-2 shape, found 2}}
  %0 = memref.dim %a, %c2 : memref<2x2xf32>
  return %0 : index
}

func.func @f10(%a: memref<16xi8>) {
  %c4 = arith.constant 4 : index
  // expected-error @+1 {{reaches bytes 4 to 20 of a buffer of 16}}
  %0 = memref.view %a[%c4][] : memref<16xi8> to memref<2x2xf32>
  return
}

func.func @f11(%a: memref<32xi8>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{expects an offset that is a multiple of its 4-byte elements, found 2}}
  %0 = memref.view %a[%c2][] : memref<32xi8> to memref<2x2xf32>
  return
}

func.func @f12(%a: memref<2x2xf32>) {
  // expected-error @+1 {{expects 'iota_dimension' to be dimensions of a rank-2 shape, found 2}}
  "lmhlo.iota"(%a) {iota_dimension = 2} : (memref<2x2xf32>) -> ()
  return
}

func.func @f13(%a: tensor<3xindex>) {
  // expected-error @+1 {{expects output_shape to list 2 sizes}}
  %0 = "mhlo.dynamic_iota"(%a) {iota_dimension = 0} : (tensor<3xindex>) -> tensor<?x?xf32>
  return
}

func.func @f14(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects the output's shape to start with [3]}}
  %0 = "mhlo.broadcast"(%a) {broadcast_sizes = dense<[3]> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<2x2xf32>
  return
}

func.func @f15(%a: tensor<3xf32>) {
  // expected-error @+1 {{expects dimension 0 of operand to equal dimension 1 of output, found 3 and 2}}
  %0 = "mhlo.broadcast_in_dim"(%a) {broadcast_dimensions = dense<[1]> : tensor<1xi64>} : (tensor<3xf32>) -> tensor<2x2xf32>
  return
}

func.func @f16(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{lists dimension 0 twice in 'permutation'}}
  %0 = "mhlo.transpose"(%a) {permutation = dense<[0, 0]> : tensor<2xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

func.func @f17(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects operand to have 1 dimension, found tensor<2x2xf32>}}
  %0 = "mhlo.transpose"(%a) {permutation = dense<[0]> : tensor<1xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

func.func @f18(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects as many elements in its output as in its operand, found 2 and 4}}
  %0 = "mhlo.reshape"(%a) : (tensor<2x2xf32>) -> tensor<2xf32>
  return
}

func.func @f19(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects static shapes, and elements of one width}}
  %0 = "mhlo.bitcast"(%a) : (tensor<2xf32>) -> tensor<2xf16>
  return
}

func.func @f20(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects a start, a limit and a stride for each of 2 dimensions}}
  %0 = "mhlo.slice"(%a) {start_indices = dense<[0]> : tensor<1xi64>, limit_indices = dense<[1]> : tensor<1xi64>, strides = dense<[1]> : tensor<1xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

func.func @f21(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects 0 <= start <= limit <= size}}
  %0 = "mhlo.slice"(%a) {start_indices = dense<[0]> : tensor<1xi64>, limit_indices = dense<[3]> : tensor<1xi64>, strides = dense<[1]> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<3xf32>
  return
}

func.func @f22(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects dimension 0 of its output to be 1}}
  %0 = "mhlo.slice"(%a) {start_indices = dense<[0]> : tensor<1xi64>, limit_indices = dense<[2]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @f23() {
  // expected-error @+1 {{expects at least one input}}
  %0 = "mhlo.concatenate"() {dimension = 0} : () -> tensor<2xf32>
  return
}

func.func @f24(%a: tensor<?xf32>) {
  // expected-error @+1 {{expects static sizes along dimension 0}}
  %0 = "mhlo.concatenate"(%a) {dimension = 0} : (tensor<?xf32>) -> tensor<2xf32>
  return
}

func.func @f25(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{expects dimension 0 of its output to be 4}}
  %0 = "mhlo.concatenate"(%a, %b) {dimension = 0} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @f26(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{expects as many initial values and outputs as inputs}}
  %0:2 = "mhlo.reduce"(%a, %b) ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %s = mhlo.add %x, %y : tensor<f32>
    mhlo.return %s : tensor<f32>
  }) {dimensions = dense<[0]> : tensor<1xi64>} : (tensor<2xf32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}

func.func @f27(%a: tensor<2xf32>, %b: tensor<f16>) {
  // expected-error @+1 {{expects an initial value and an output of f32 for input 0}}
  %0 = "mhlo.reduce"(%a, %b) ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %s = mhlo.add %x, %y : tensor<f32>
    mhlo.return %s : tensor<f32>
  }) {dimensions = dense<[0]> : tensor<1xi64>} : (tensor<2xf32>, tensor<f16>) -> tensor<f32>
  return
}

func.func @f28(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{expects a region that combines two scalars of each input's type}}
  %0 = "mhlo.reduce"(%a, %b) ({
  ^bb0(%x: tensor<f16>, %y: tensor<f16>):
    %s = mhlo.add %x, %y : tensor<f16>
    mhlo.return %s : tensor<f16>
  }) {dimensions = dense<[0]> : tensor<1xi64>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

func.func @f29(%a: tensor<2xf32>, %b: tensor<f32>) {
  %0 = mhlo.reduce(%a init: %b) across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
   reducer(%x: tensor<f32>, %y: tensor<f32>) {
    // expected-error @+1 {{is in a reduction, which takes only elementwise ops on its own scalars}}
    %s = mhlo.reshape %x : (tensor<f32>) -> tensor<f32>
    mhlo.return %s : tensor<f32>
  }
  return
}

func.func @f30() {
  // expected-error @+1 {{expects a region without arguments that ends in 'lmhlo.terminator'}}
  "lmhlo.fusion"() ({ mhlo.return }) : () -> ()
  return
}

func.func @f31(%a: memref<2x2xf32>) {
  "lmhlo.fusion"() ({
    // expected-error @+1 {{is in a fusion, which takes only loads, stores and ops on values}}
    "lmhlo.abs"(%a, %a) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

func.func @f32(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %c: memref<2x2xi32>, %d: memref<i32>) {
  // expected-error @+1 {{expects input and output of one type: f32, f64 or their complex forms}}
  "lmhlo_gpu.cholesky"(%a, %b, %c, %d) {is_lower = true} : (memref<2x2xi32>, memref<2x2xi32>, memref<2x2xi32>, memref<i32>) -> ()
  return
}

func.func @f33(%a: memref<2xf32>, %b: memref<2xf32>, %c: memref<2x2xf32>, %d: memref<i32>) {
  // expected-error @+1 {{expects square matrices, found memref<2xf32>}}
  "lmhlo_gpu.cholesky"(%a, %b, %c, %d) {is_lower = true} : (memref<2xf32>, memref<2xf32>, memref<2x2xf32>, memref<i32>) -> ()
  return
}

func.func @f34(%a: memref<3x2x2xf32>, %b: memref<3x2x2xf32>, %c: memref<2x2xf32>, %d: memref<i32>) {
  // expected-error @+1 {{expects as many entries in info as there are matrices, found 1 and 3}}
  "lmhlo_gpu.cholesky"(%a, %b, %c, %d) {is_lower = true} : (memref<3x2x2xf32>, memref<3x2x2xf32>, memref<2x2xf32>, memref<i32>) -> ()
  return
}

func.func @pads(%x: tensor<?x4xf32>, %zero: tensor<f32>, %zeros: tensor<1xf32>) {
  // expected-error @+1 {{expects static sizes along dimension 0, which it pads}}
  %0 = "mhlo.pad"(%x, %zero) {edge_padding_low = array<i64: 1, 0>, edge_padding_high = array<i64: 0, 0>, interior_padding = array<i64: 0, 0>} : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x4xf32>
  // expected-error @+1 {{expects paddings of at most 1073741824, and no negative one between elements}}
  %1 = "mhlo.pad"(%x, %zero) {edge_padding_low = array<i64: 0, 0>, edge_padding_high = array<i64: 0, 0>, interior_padding = array<i64: 0, -1>} : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x1xf32>
  // expected-error @+1 {{expects padding_value to have 0 dimensions}}
  %2 = "mhlo.pad"(%x, %zeros) {edge_padding_low = array<i64: 0, 0>, edge_padding_high = array<i64: 0, 1>, interior_padding = array<i64: 0, 0>} : (tensor<?x4xf32>, tensor<1xf32>) -> tensor<?x5xf32>
  // expected-error @+1 {{expects 'dimensions' to be dimensions of a rank-2 shape, found 2}}
  %3 = "mhlo.reverse"(%x) {dimensions = array<i64: 2>} : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return
}

func.func @batch_norms(%x: tensor<2x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{expects dimension 0 of scale to equal dimension 0 of operand, found 4 and 2}}
  %0 = "mhlo.batch_norm_inference"(%x, %v, %v, %v, %v) {epsilon = 0.5 : f32, feature_index = 0} : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{expects 'feature_index' to be dimensions of a rank-2 shape, found 2}}
  %1 = "mhlo.batch_norm_inference"(%x, %v, %v, %v, %v) {epsilon = 0.5 : f32, feature_index = 2} : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

func.func @unwritten_result(%a: memref<2xf32>, %b: memref<f32>) {
  // expected-error @+1 {{expects its region to write a result to its argument 2}}
  "lmhlo.reduce"(%a, %b, %b) ({
  ^bb0(%x: memref<f32>, %y: memref<f32>, %sum: memref<f32>):
    "lmhlo.add"(%x, %y, %x) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<[0]> : tensor<1xi64>} : (memref<2xf32>, memref<f32>, memref<f32>) -> ()
  return
}

memref.global "private" constant @table : memref<16xi8> = dense<1>
memref.global "private" @state : memref<16xi8> = dense<1>

func.func @written_constant(%x: memref<4xf32>) {
  %start = arith.constant 0 : index
  %table = memref.get_global @table : memref<16xi8>
  %state = memref.get_global @state : memref<16xi8>
  "lmhlo.copy"(%table, %state) : (memref<16xi8>, memref<16xi8>) -> ()
  %floats = memref.view %table[%start][] : memref<16xi8> to memref<4xf32>
  // expected-error @+1 {{writes to @table, which is constant}}
  "lmhlo.add"(%floats, %x, %floats) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  return
}
