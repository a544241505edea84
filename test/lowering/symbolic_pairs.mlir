// Products that share an operand share a main loop only if their symbolic sizes are the same.
// RUN: gpu-run %s --entry=apart --device=cpu --verify --random-inputs \
// RUN:   --input=1='dense<0.25> : tensor<8x32xf32>' --input=2='dense<0.5> : tensor<24x32xf32>'
// RUN: gpu-opt %s --compile=target=gfx942 | FileCheck %s

// CHECK-LABEL: func @apart
// CHECK: choice = "portable {{[0-9x]+}}, 2 groups"
func.func @apart(%w: tensor<32x16xf32>, %a: tensor<?x32xf32>, %b: tensor<?x32xf32>)
    -> (tensor<?x16xf32>, tensor<?x16xf32>) {
  %0 = stablehlo.dot_general %a, %w, contracting_dims = [1] x [0] : (tensor<?x32xf32>, tensor<32x16xf32>) -> tensor<?x16xf32>
  %1 = stablehlo.dot_general %b, %w, contracting_dims = [1] x [0] : (tensor<?x32xf32>, tensor<32x16xf32>) -> tensor<?x16xf32>
  %2 = stablehlo.tanh %0 : tensor<?x16xf32>
  %3 = stablehlo.tanh %1 : tensor<?x16xf32>
  return %2, %3 : tensor<?x16xf32>, tensor<?x16xf32>
}

// CHECK-LABEL: func @together
// CHECK: choice = "portable {{[0-9x]+}}"
// CHECK-NOT: groups
func.func @together(%w: tensor<32x16xf32>, %a: tensor<?x32xf32>, %b: tensor<?x32xf32>)
    -> tensor<?x16xf32> {
  %0 = stablehlo.dot_general %a, %w, contracting_dims = [1] x [0] : (tensor<?x32xf32>, tensor<32x16xf32>) -> tensor<?x16xf32>
  %1 = stablehlo.dot_general %b, %w, contracting_dims = [1] x [0] : (tensor<?x32xf32>, tensor<32x16xf32>) -> tensor<?x16xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<?x16xf32>
  return %2 : tensor<?x16xf32>
}
