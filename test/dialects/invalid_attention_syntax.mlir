// RUN: gpu-opt %s -split-input-file -verify-diagnostics

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{attention has no tensor 'atn_mask'; did you mean 'attn_mask'?}}
  lmhlo_gpu.attention(%t, %t, %t, %t, atn_mask = %t) : (!t, !t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{attention has no tensor 'left_bound'; that is an attribute}}
  lmhlo_gpu.attention(%t, %t, %t, %t, left_bound = 3) : (!t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{'stats' is given twice}}
  lmhlo_gpu.attention(%t, %t, %t, %t, stats = %t, stats = %t) : (!t, !t, !t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{expected a keyword, as in 'attn_mask = %bias'}}
  lmhlo_gpu.attention(%t, %t, %t, %t, %t) : (!t, !t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{attention requires the tensor 'o'}}
  lmhlo_gpu.attention(%t, %t, %t) : (!t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{expected a type for each of the 5 operands, found 4}}
  lmhlo_gpu.attention(%t, %t, %t, %t, scale = %t) : (!t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{%nowhere}}
  lmhlo_gpu.attention(%t, %t, %t, %t, scale = %nowhere) : (!t, !t, !t, !t, !t) -> ()
  return
}

// -----

!x = tensor<1xf32>
func.func @f(%x: !x) {
  // expected-error @+1 {{on tensors, 'stats' is a result, not an operand}}
  %0 = lmhlo_gpu.attention(%x, %x, %x, stats = %x) : (!x, !x, !x, !x) -> !x
  return
}

// -----

!t = memref<1xf32>
!x = tensor<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{on memrefs, attention has no results}}
  %0 = lmhlo_gpu.attention(%t, %t, %t) : (!t, !t, !t) -> !x
  return
}

// -----

!x = tensor<1xf32>
func.func @f(%x: !x) {
  // expected-error @+1 {{expected the result's keyword}}
  %0:2 = lmhlo_gpu.attention(%x, %x, %x) : (!x, !x, !x) -> (!x, tensor<f32>)
  return
}

// -----

!x = tensor<1xf32>
func.func @f(%x: !x) {
  // expected-error @+1 {{'scale' is an operand, not a result}}
  %0:2 = lmhlo_gpu.attention(%x, %x, %x) : (!x, !x, !x) -> (!x, scale = !x)
  return
}

// -----

!x = tensor<1xf32>
func.func @f(%x: !x) {
  // expected-error @+1 {{expected 'stats' before 'max'}}
  %0:3 = lmhlo_gpu.attention(%x, %x, %x) : (!x, !x, !x) -> (!x, max = !x, stats = !x)
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{has no attribute 'casual_mask'; did you mean 'causal_mask'?}}
  lmhlo_gpu.attention(%t, %t, %t, %t) {casual_mask = true} : (!t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{expects attribute 'left_bound' to be an integer}}
  lmhlo_gpu.attention(%t, %t, %t, %t) {left_bound = 1.0} : (!t, !t, !t, !t) -> ()
  return
}

// -----

!t = memref<1xf32>
func.func @f(%t: !t) {
  // expected-error @+1 {{as 'operandSegmentSizes' divides them}}
  "lmhlo_gpu.attention"(%t, %t, %t, %t, %t) : (!t, !t, !t, !t, !t) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected a message in quotes}}
  %f = hip.fault : memref<i32>
  return
}

// -----

!t = memref<1xf32>
func.func @f() {
  // expected-error @+1 {{expects to give a memref<i32>, found memref<1xf32>}}
  %f = hip.fault "no" : !t
  return
}
