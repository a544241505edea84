// RUN: gpu-opt %s -canonicalize -verify-shapes | FileCheck %s

// CHECK-LABEL: func @transposes
// CHECK-NEXT: %[[T:.*]] = "mhlo.transpose"(%arg0) {permutation = dense<[2, 1, 0]>
// CHECK-NEXT: return %[[T]], %arg0
func.func @transposes(%x: tensor<2x3x4xf32>) -> (tensor<4x3x2xf32>, tensor<2x3x4xf32>) {
  %0 = "mhlo.transpose"(%x) {permutation = [1, 2, 0]} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = "mhlo.transpose"(%0) {permutation = [1, 0, 2]} : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  %2 = "mhlo.transpose"(%0) {permutation = [2, 0, 1]} : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1, %2 : tensor<4x3x2xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func @square_shapes_still_move
// CHECK-NEXT: mhlo.transpose
// CHECK-NEXT: mhlo.broadcast_in_dim
func.func @square_shapes_still_move(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "mhlo.transpose"(%x) {permutation = [1, 0]} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "mhlo.broadcast_in_dim"(%0) {broadcast_dimensions = [1, 0]} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func @reshapes
// CHECK-NEXT: return %arg0
func.func @reshapes(%x: tensor<6xf32>) -> tensor<6xf32> {
  %0 = mhlo.reshape %x : (tensor<6xf32>) -> tensor<2x3xf32>
  %1 = mhlo.reshape %0 : (tensor<2x3xf32>) -> tensor<6xf32>
  %2 = "mhlo.concatenate"(%1) {dimension = 0} : (tensor<6xf32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// CHECK-LABEL: func @broadcasts
// CHECK-NEXT: "mhlo.broadcast_in_dim"(%arg0) {broadcast_dimensions = dense<2> : tensor<1xi64>}
// CHECK-NEXT: return
func.func @broadcasts(%x: tensor<3xf32>) -> tensor<5x2x3xf32> {
  %0 = "mhlo.broadcast_in_dim"(%x) {broadcast_dimensions = [1]} : (tensor<3xf32>) -> tensor<2x3xf32>
  %1 = "mhlo.broadcast"(%0) {broadcast_sizes = [5]} : (tensor<2x3xf32>) -> tensor<5x2x3xf32>
  return %1 : tensor<5x2x3xf32>
}

// Elements 3, 5, ..., 17, and of those every third from the second: 5, 11 and 17.
// CHECK-LABEL: func @slices
// CHECK-NEXT: "mhlo.slice"(%arg0) {limit_indices = dense<18> {{.*}} start_indices = dense<5> {{.*}} strides = dense<6>
// CHECK-NEXT: return
func.func @slices(%x: tensor<20xf32>) -> tensor<3xf32> {
  %0 = "mhlo.slice"(%x) {start_indices = [3], limit_indices = [19], strides = [2]} : (tensor<20xf32>) -> tensor<8xf32>
  %1 = "mhlo.slice"(%0) {start_indices = [1], limit_indices = [8], strides = [3]} : (tensor<8xf32>) -> tensor<3xf32>
  %2 = "mhlo.slice"(%1) {start_indices = [0], limit_indices = [3], strides = [1]} : (tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func @constant_shapes
// CHECK: mhlo.reshape %arg0 : (tensor<6xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: "mhlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<2x3xf32>
// CHECK-NEXT: mhlo.add
// The function's result has a symbolic type, which must not change.
// CHECK-NEXT: mhlo.dynamic_broadcast_in_dim
func.func @constant_shapes(%x: tensor<6xf32>, %s: tensor<f32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %listed = tensor.from_elements %c2, %c3 : tensor<2xindex>
  %constant = mhlo.constant dense<[2, 3]> : tensor<2xi32>
  %0 = mhlo.dynamic_reshape %x, %listed : (tensor<6xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  %1 = "mhlo.dynamic_iota"(%constant) {iota_dimension = 1} : (tensor<2xi32>) -> tensor<?x?xf32>
  %2 = mhlo.add %0, %1 : (tensor<2x3xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %3 = "mhlo.dynamic_broadcast_in_dim"(%s, %constant) {broadcast_dimensions = []} : (tensor<f32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %2, %3 : tensor<?x?xf32>, tensor<?x?xf32>
}
