// What --emit=hip writes compiles alone, whichever templates its kernels mix, and in any order.
// RUN: %if hiprtc %{ gpu-opt %s --compile=target=gfx942 --emit=hip -o %t.amd.hip && \
// RUN:   %python %inputs/compile_alone.py %t.amd.hip gfx942 %}
// RUN: %if nvrtc %{ gpu-opt %s --compile=target=sm_90a --emit=hip -o %t.nvidia.hip && \
// RUN:   %python %inputs/compile_alone.py %t.nvidia.hip sm_90a %}
// RUN: gpu-opt %s --compile=target=sm_90a | FileCheck %s
// REQUIRES: hiprtc || nvrtc

// CHECK-COUNT-2: choice = "portable
// CHECK: choice = "wgmma
func.func @main(%f: tensor<32x32xf32>, %i: tensor<32x32xi32>, %h: tensor<512x512xf16>)
    -> (tensor<32x32xf32>, tensor<32x32xi32>, tensor<512x512xf16>) {
  %0 = stablehlo.dot %f, %f : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
  %1 = stablehlo.dot %i, %i : (tensor<32x32xi32>, tensor<32x32xi32>) -> tensor<32x32xi32>
  %2 = stablehlo.dot %h, %h : (tensor<512x512xf16>, tensor<512x512xf16>) -> tensor<512x512xf16>
  return %0, %1, %2 : tensor<32x32xf32>, tensor<32x32xi32>, tensor<512x512xf16>
}
