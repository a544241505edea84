// RUN: gpu-opt %s --split-input-file --fuse=remarks --verify-diagnostics -o /dev/null
// RUN: gpu-opt %s --split-input-file --fuse -o /dev/null 2>&1 | count 0

func.func @stored_sizes(%x: tensor<8x4xf32>) -> (tensor<8x4xf32>, tensor<2x4xf32>) {
  // expected-remark@+1 {{the kernel would store tensors of different sizes}}
  %a = mhlo.abs %x : tensor<8x4xf32>
  %top = "mhlo.slice"(%a) {start_indices = dense<[0, 0]> : tensor<2xi64>,
      limit_indices = dense<[2, 4]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (tensor<8x4xf32>) -> tensor<2x4xf32>
  // expected-remark@+1 {{fused 2 ops into a loop kernel with 1 input and 1 output}}
  %y = mhlo.negate %top : tensor<2x4xf32>
  return %a, %y : tensor<8x4xf32>, tensor<2x4xf32>
}

// -----

func.func @columns(%x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{only a reduction over the last dimensions can use its result on its input's shape}}
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<8x4xf32>, tensor<f32>) -> tensor<4xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<4xf32>) -> tensor<8x4xf32>
  // expected-remark@+1 {{fused 2 ops}}
  %y = mhlo.divide %x, %sums : tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}

// -----

func.func @few_long_rows(%x: tensor<2x100000xf32>) -> tensor<2x100000xf32> {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{the rows are too few and too long to give each to one block}}
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<2x100000xf32>, tensor<f32>) -> tensor<2xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (tensor<2xf32>) -> tensor<2x100000xf32>
  // expected-remark@+1 {{fused 2 ops}}
  %y = mhlo.divide %x, %sums : tensor<2x100000xf32>
  return %y : tensor<2x100000xf32>
}

// -----

func.func @other_row(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{a reduction's result would be used outside its own row}}
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<8xf32>) -> tensor<8x8xf32>
  // expected-remark@+1 {{fused 2 ops}}
  %y = mhlo.divide %x, %sums : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

func.func @unlike_reductions(%x: tensor<8x8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{the reductions differ in shape or dimensions}}
  %rows = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  %columns = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  return %rows, %columns : tensor<8xf32>, tensor<8xf32>
}

// -----

func.func @third_shape(%x: tensor<8x8xf32>) -> (tensor<8xf32>, tensor<16x8xf32>) {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{a reduction stores only the shapes of its input and its result}}
  %rows = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  %twice = "mhlo.concatenate"(%x, %x) {dimension = 0}
      : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<16x8xf32>
  return %rows, %twice : tensor<8xf32>, tensor<16x8xf32>
}

// -----

func.func @dear_under_a_broadcast(
    %x: tensor<8192xf32>, %y: tensor<8192x8192xf32>) -> tensor<8192x8192xf32> {
  // expected-remark@+1 {{computing its elements again and again would cost more than storing them}}
  %s = mhlo.sine %x : tensor<8192xf32>
  %ss = "mhlo.broadcast_in_dim"(%s) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<8192xf32>) -> tensor<8192x8192xf32>
  // expected-remark@+1 {{fused 2 ops}}
  %z = mhlo.multiply %ss, %y : tensor<8192x8192xf32>
  return %z : tensor<8192x8192xf32>
}

// -----

func.func @stencil(%x: tensor<12xf32>) -> tensor<8xf32> {
  // expected-remark@+1 {{the kernel would compute it at too many different indices}}
  %e = mhlo.exponential %x : tensor<12xf32>
  %a = "mhlo.slice"(%e) {start_indices = dense<[0]> : tensor<1xi64>,
      limit_indices = dense<[8]> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      : (tensor<12xf32>) -> tensor<8xf32>
  %b = "mhlo.slice"(%e) {start_indices = dense<[1]> : tensor<1xi64>,
      limit_indices = dense<[9]> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      : (tensor<12xf32>) -> tensor<8xf32>
  %c = "mhlo.slice"(%e) {start_indices = dense<[2]> : tensor<1xi64>,
      limit_indices = dense<[10]> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      : (tensor<12xf32>) -> tensor<8xf32>
  %d = "mhlo.slice"(%e) {start_indices = dense<[3]> : tensor<1xi64>,
      limit_indices = dense<[11]> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      : (tensor<12xf32>) -> tensor<8xf32>
  %f = "mhlo.slice"(%e) {start_indices = dense<[4]> : tensor<1xi64>,
      limit_indices = dense<[12]> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      : (tensor<12xf32>) -> tensor<8xf32>
  %ab = mhlo.add %a, %b : tensor<8xf32>
  %abc = mhlo.add %ab, %c : tensor<8xf32>
  %abcd = mhlo.add %abc, %d : tensor<8xf32>
  // expected-remark@+1 {{fused 9 ops}}
  %y = mhlo.add %abcd, %f : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func private @outside()

func.func @across_a_call(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark@+1 {{an op that nothing may move across stands between them}}
  %a = mhlo.abs %x : tensor<8xf32>
  call @outside() : () -> ()
  %y = mhlo.negate %a : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @prologue(
    %x: tensor<8x8xf32>, %w: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark@+1 {{a product reads its operands from memory, through views and gathers alone}}
  %a = mhlo.abs %x : tensor<8x8xf32>
  %p = "mhlo.dot"(%a, %w) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark@+1 {{fused with the product on line}}
  %y = mhlo.add %p, %c : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

func.func @after_a_product(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<8xf32> {
  %p = "mhlo.dot"(%x, %w) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  // expected-remark@+1 {{a product and a reduction cannot share a kernel}}
  %sum = mhlo.reduce(%p init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  return %sum : tensor<8xf32>
}

// -----

func.func @part_of_a_product(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<2x8xf32> {
  %p = "mhlo.dot"(%x, %w) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark@+1 {{an epilogue takes only elementwise ops, transposes, reverses and reshapes}}
  %top = "mhlo.slice"(%p) {start_indices = dense<[0, 0]> : tensor<2xi64>,
      limit_indices = dense<[2, 8]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (tensor<8x8xf32>) -> tensor<2x8xf32>
  return %top : tensor<2x8xf32>
}

// -----

func.func @two_elements(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %p = "mhlo.dot"(%x, %w) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %t = "mhlo.transpose"(%p) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark@+2 {{it needs more than one element of the product}}
  // expected-remark@+1 {{fused 2 ops into a loop kernel}}
  %y = mhlo.add %p, %t : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

func.func @not_strides(%x: tensor<512x4x256xf32>, %w: tensor<1024x8xf32>) -> tensor<512x8xf32> {
  %t = "mhlo.transpose"(%x) {permutation = dense<[0, 2, 1]> : tensor<3xi64>}
      : (tensor<512x4x256xf32>) -> tensor<512x256x4xf32>
  // expected-remark@+2 {{strides cannot express this view}}
  // expected-remark@+1 {{fused 2 ops into a loop kernel}}
  %a = mhlo.reshape %t : (tensor<512x256x4xf32>) -> tensor<512x1024xf32>
  %y = "mhlo.dot"(%a, %w) : (tensor<512x1024xf32>, tensor<1024x8xf32>) -> tensor<512x8xf32>
  return %y : tensor<512x8xf32>
}
