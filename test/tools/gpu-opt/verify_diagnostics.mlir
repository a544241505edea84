// Every way to write an expectation that is met. Then gpu-opt is silent and exits with 0.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics -verify-shapes 2>&1 > /dev/null | count 0

bad // expected-error {{op 'bad' is unknown}}

// -----

// expected-error@+2{{unknown}}

bad

// -----

bad
// expected-error @-1 {{}}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{found 3 and 2}}
  // expected-error @below {{found 4 and 2}}
  mhlo.reshape %x : (tensor<2xf32>) -> tensor<3xf32> mhlo.reshape %x : (tensor<2xf32>) -> tensor<4xf32>
  mhlo.reshape %x : (tensor<2xf32>) -> tensor<5xf32> mhlo.reshape %x : (tensor<2xf32>) -> tensor<6xf32>
  // expected-error @above {{found 5 and 2}}
  // expected-error @above {{found 6 and 2}}
  return
}

// -----

// expected-error-re @+1 {{expects (lhs, rhs, output), found {{[0-9]+}} operands and {{0|1}} results}}
"lmhlo.add"() : () -> ()

// -----

// These are no expectations, as in MLIR 19:
// expected-error {{text follows}} so
// expected-error @unknown {{nowhere}}
module {}
