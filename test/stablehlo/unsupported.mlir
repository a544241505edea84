// Both tools list all that cannot run, even ops that they do not know, at the user's own line.
// RUN: not gpu-run %s --device=ref 2>&1 | FileCheck %s
// RUN: not gpu-opt %s --compile=target=gfx942 2>&1 | FileCheck %s

// CHECK: model.py:7:4: error: 'stablehlo.rng_bit_generator' op is not supported
// CHECK: model.py:8:4: error: 'chlo.zeta' op is not supported
// CHECK: unsupported.mlir:[[@LINE+8]]:8: error: 'stablehlo.novel' op is not supported
// CHECK: model.py:9:4: error: 'stablehlo.custom_call' op @ApproxTopK is not supported
// CHECK: @stablehlo.dynamic_reduce_window is not supported: a cumulative sum, or any other window,
// CHECK: @stablehlo.dynamic_top_k is not supported: top_k needs a static k
func.func @main(%key: tensor<2xui64>, %x: tensor<4xf32>) -> tensor<?xf32> {
  %state, %bits = stablehlo.rng_bit_generator %key, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>) loc(#draw)
  %0 = chlo.zeta %x, %x : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32> loc("model.py":8:4 to :20)

  %1 = "stablehlo.novel"(%0, %bits) <{n = 1}> : (tensor<4xf32>, tensor<4xui32>) -> tensor<4xf32>
  %2 = stablehlo.custom_call @ApproxTopK(%1) {called_computations = [@greater]}
      : (tensor<4xf32>) -> tensor<?xf32> loc("model.py":9:4)
  %3 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%2) : (tensor<?xf32>) -> tensor<?xf32>
  %4 = stablehlo.custom_call @stablehlo.dynamic_top_k(%3) : (tensor<?xf32>) -> tensor<?xf32>
  return %4 : tensor<?xf32>
}
func.func @greater(%a: tensor<f32>, %b: tensor<f32>) -> tensor<i1> {
  %0 = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %0 : tensor<i1>
}
#draw = loc(callsite("/lib/python3/site-packages/flax/stochastic.py":90:2 at "model.py":7:4))
