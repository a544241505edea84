// RUN: gpu-opt %s --import-stablehlo --canonicalize | FileCheck %s
// RUN: gpu-run %s --entry=sizes --device=cpu --verify --input=0='dense<1.0> : tensor<4x3xf32>'
// RUN: not gpu-run %s --entry=sizes --device=ref --input=0='dense<1.0> : tensor<1x3xf32>' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHORT

// CHECK-LABEL: func @wrappers
// CHECK-NEXT: %[[ERF:.*]] = chlo.erf %arg0
// CHECK-NEXT: %[[SQUARE:.*]] = mhlo.multiply %[[ERF]], %[[ERF]]
// CHECK-NEXT: %[[LAST:.*]] = stablehlo.negate %[[SQUARE]]
// CHECK-NEXT: return %[[LAST]]
func.func @wrappers(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.composite "chlo.erf" %x {decomposition = @slow} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.tuple %x, %0 : tuple<tensor<4xf32>, tensor<4xf32>>
  %2 = stablehlo.get_tuple_element %1[1] : (tuple<tensor<4xf32>, tensor<4xf32>>) -> tensor<4xf32>
  %3 = stablehlo.custom_call @Sharding(%2) {mhlo.sharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  %4 = chlo.square %3 : tensor<4xf32> -> tensor<4xf32>
  %5 = stablehlo.composite "my.op" %4 {decomposition = @slow} : (tensor<4xf32>) -> tensor<4xf32>
  return %5 : tensor<4xf32>
}

func.func private @slow(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @sizes
// CHECK: cf.assert
// CHECK: %[[COUNT:.*]] = arith.muli
// CHECK: tensor.from_elements %[[COUNT]] : tensor<1xindex>
// SHORT: error: expected more than ? rows
func.func @sizes(%x: tensor<?x3xf32>) -> (tensor<?xf32>, tensor<i32>) {
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %enough = stablehlo.compare GE, %rows, %three, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%enough, %rows) {error_message = "expected more than {0} rows"} : (tensor<i1>, tensor<i32>) -> ()
  %count = stablehlo.multiply %rows, %three : tensor<i32>
  %shape = stablehlo.reshape %count : (tensor<i32>) -> tensor<1xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<?xf32>
  return %0, %count : tensor<?xf32>, tensor<i32>
}
