// What cannot run is refused by name, when someone tries.
// RUN: gpu-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect -compile=target=gfx942

func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %scratch: memref<0xi8>) {
  // expected-error @+1 {{'lmhlo_gpu.radix_sort' op is not supported: gpuir reads and prints it, but cannot run it}}
  "lmhlo_gpu.radix_sort"(%a, %b, %scratch) : (memref<4xf32>, memref<4xf32>, memref<0xi8>) -> ()
  // expected-error @+1 {{'other.op' op is not supported}}
  "other.op"(%a) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{is not supported: @main is recursive, has no body of one block, or was not inlined}}
  call @main() : () -> ()
  return
}

// -----

func.func @main() -> tensor<4xf32> {
  // expected-error @+1 {{is not supported: its elements are elided, sparse or in a resource}}
  %0 = mhlo.constant dense_resource<__elided__> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%a: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @+1 {{is not supported on tensor<4xi3>}}
  %0 = mhlo.convert %a : (tensor<4xi8>) -> tensor<4xi3>
  // expected-error @+1 {{is not supported on tensor<4xi3>}}
  %1 = mhlo.convert %0 : (tensor<4xi3>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// -----

// expected-error @+1 {{is not supported: argument 0 is vector<4xf32>}}
func.func @main(%a: vector<4xf32>) {
  return
}

// -----

// expected-error @+1 {{is not supported: @main has no body of one block}}
func.func @main() {
  "other.branch"()[^next] : () -> ()
^next:
  return
}

// -----

func.func @main(%a: tensor<?xf32>) -> tensor<?x?xf32> {
  // expected-error @+1 {{has a result whose sizes follow from no operand}}
  %0 = mhlo.reshape %a : (tensor<?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
