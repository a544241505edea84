// RUN: gpu-opt %s --split-input-file --fuse --verify-diagnostics
// RUN: echo 'func.func @f() { return }' | not gpu-opt --fuse=max-ops=0 2>&1 | FileCheck %s
// RUN: echo | not gpu-opt --fuse-conv=max-inputs=-1 2>&1 | FileCheck %s --check-prefix=UNUSED

// CHECK: error: option 'max-ops' of pass 'fuse' expects at least 1, found '0'
// UNUSED: error: option 'max-inputs' of pass 'fuse-conv' expects at least 1, found '-1'

// Nothing uses the product, but its shapes are checked before it can be dropped.
func.func @before_any_rewrite(%a: tensor<2x3xf32>) {
  // expected-error@+1 {{expects dimension 1 of lhs to equal dimension 0 of rhs, found 3 and 2}}
  %p = "mhlo.dot"(%a, %a) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @no_size(%x: tensor<f32>) -> tensor<?xf32> {
  // expected-error@+1 {{has a result whose sizes follow from no operand}}
  %y = "mhlo.broadcast_in_dim"(%x) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @wrong_region(%x: tensor<2xf32>) {
  // expected-error@+1 {{expects a region that takes its operands}}
  %y = "mhlo.fusion"(%x) ({
  ^bb0(%a: tensor<3xf32>):
    mhlo.return %a : tensor<3xf32>
  }) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @effect_inside(%x: tensor<2xf32>) {
  %y = "mhlo.fusion"(%x) ({
  ^bb0(%a: tensor<2xf32>):
    // expected-error@+1 {{is in an 'mhlo.fusion', which takes only ops on values}}
    %t = memref.alloc() : memref<2xf32>
    mhlo.return %a : tensor<2xf32>
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
