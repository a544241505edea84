// RUN: gpu-opt %s --lower-to-hip=target=gfx942 --split-input-file --verify-diagnostics
// RUN: echo | not gpu-opt --compile=target=gfx9000 2>&1 | FileCheck %s

// CHECK: error: target 'gfx9000' is unknown; expected one of gfx90a, gfx942,

func.func @structural(%x: memref<ui32>) {
  // expected-error @below {{is not supported: gpuir reads and prints it, but cannot run it}}
  "lmhlo.replica_id"(%x) : (memref<ui32>) -> ()
  return
}

// -----

// expected-error @below {{takes tensors, but only buffers can be lowered}}
func.func @tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

func.func @unfused(%x: memref<4xf32>) {
  // expected-error @below {{makes a tensor outside any fusion}}
  %0 = bufferization.to_tensor %x : memref<4xf32>
  return
}

// -----

func.func @two_sizes(%x: memref<4xf32>, %y: memref<5xf32>) {
  "lmhlo.fusion"() ({
    %0 = mhlo.constant dense<1.0> : tensor<4xf32>
    %1 = mhlo.constant dense<1.0> : tensor<5xf32>
    memref.tensor_store %0, %x : memref<4xf32>
    // expected-error @below {{stores another number of elements than the rest of its fusion}}
    memref.tensor_store %1, %y : memref<5xf32>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @product_read_elsewhere(%x: memref<4x4xf32>, %y: memref<4x4xf32>) {
  "lmhlo.fusion"() ({
    %0 = bufferization.to_tensor %x : memref<4x4xf32>
    // expected-error @below {{has no place in one kernel with the rest of its fusion}}
    %1 = "mhlo.dot"(%0, %0) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = "mhlo.transpose"(%1) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = mhlo.add %1, %2 : tensor<4x4xf32>
    memref.tensor_store %3, %y : memref<4x4xf32>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @part_of_a_product(%x: memref<4x4xf32>, %y: memref<2x4xf32>) {
  "lmhlo.fusion"() ({
    %0 = bufferization.to_tensor %x : memref<4x4xf32>
    %1 = "mhlo.dot"(%0, %0) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = "mhlo.slice"(%1) {start_indices = [0, 0], limit_indices = [2, 4], strides = [1, 1]} : (tensor<4x4xf32>) -> tensor<2x4xf32>
    // expected-error @below {{stores what is not its fusion's product, element for element}}
    memref.tensor_store %2, %y : memref<2x4xf32>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @rows_and_columns(%x: memref<4x4xf32>, %y: memref<4xf32>) {
  "lmhlo.fusion"() ({
    %0 = bufferization.to_tensor %x : memref<4x4xf32>
    %1 = mhlo.constant dense<0.0> : tensor<f32>
    %2 = mhlo.reduce(%0 init: %1) applies mhlo.add across dimensions = [0] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    // expected-error @below {{folds another shape or other dimensions than the rest of its fusion}}
    %3 = mhlo.reduce(%0 init: %1) applies mhlo.add across dimensions = [1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    %4 = mhlo.add %2, %3 : tensor<4xf32>
    memref.tensor_store %4, %y : memref<4xf32>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

// expected-error @below {{has been lowered already}}
module attributes {hip.format_version = 1, hip.target = "gfx942"} {}

// -----

module {
  // expected-error @below {{is nested in another}}
  module {}
}

// -----

func.func @load_after_store(%x: memref<4xf32>, %y: memref<4xf32>) {
  "lmhlo.fusion"() ({
    %0 = mhlo.constant dense<1.0> : tensor<4xf32>
    memref.tensor_store %0, %x : memref<4xf32>
    // expected-error @below {{touches what its fusion has stored already}}
    %1 = bufferization.to_tensor %x : memref<4xf32>
    memref.tensor_store %1, %y : memref<4xf32>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

!t = tensor<1x1x4x8xf16>
func.func @store_beside_attention(%x: memref<1x1x4x8xf16>, %y: memref<1x1x4x8xf16>, %z: memref<1x1x4x8xf16>) {
  // expected-error @below {{stores what is not a result of its attention}}
  "lmhlo.fusion"() ({
    %0 = bufferization.to_tensor %x : memref<1x1x4x8xf16>
    %1 = lmhlo_gpu.attention(%0, %0, %0) : (!t, !t, !t) -> !t
    memref.tensor_store %1, %y : memref<1x1x4x8xf16>
    memref.tensor_store %0, %z : memref<1x1x4x8xf16>
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @main(%a: memref<4x4xf32>, %l: memref<4x4xf32>) {
  // expected-error @+1 {{needs a fusion of its own, which only loads its operands and stores each result once; use --compile}}
  "lmhlo.cholesky"(%a, %l) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}
