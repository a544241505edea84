// MLIR's generic syntax, and its builtin attributes and types. mlir_opt.test shows that mlir-opt
// prints this file as we do.
// RUN: gpu-opt %s -allow-unregistered-dialect | FileCheck %s
// RUN: %python -m round_trip %s -allow-unregistered-dialect

#transposed = affine_map<(i, j) -> (i + j * 2)>
#answer = 42 : i8
!pair = tuple<i32, f32>

// CHECK: #map = affine_map<(d0, d1) -> (d0 + d1 * 2)>

// CHECK-LABEL: func @numbers
func.func @numbers() {
  // CHECK: {a = 1 : i64, b = -1 : i8, c = 255 : ui8, d = -128 : si8, e = 16 : index, f = true, g = false, h = 42 : i8}
  "other.op"() {h = #answer, a = 1, b = 255 : i8, c = 0xFF : ui8, d = -128 : si8, e = 0x10 : index, f = true, g = 0 : i1} : () -> ()
  // CHECK: {high = 18446744073709551615 : ui64, low = -9223372036854775808 : i64, odd = -3 : i5}
  "other.op"() {low = -9223372036854775808, high = 18446744073709551615 : ui64, odd = 29 : i5} : () -> ()
  // CHECK: {a = 1.000000e-01 : f64, b = 0.123456791 : f32, c = 1.000000e+00 : bf16, d = 0x7C00 : f16, e = 4.480000e+02 : f8E4M3FN, f = 9.99999974E-6 : f32}
  "other.op"() {a = 0.1, b = 0.123456789 : f32, c = 1. : bf16, d = 1.0e6 : f16, e = 448.0 : f8E4M3FN, f = 1.0e-5 : f32} : () -> ()
  return
}

// CHECK-LABEL: func @containers
func.func @containers() {
  // CHECK: {a = [], b = [1, 2.500000e+00, 3 : i32, "x", [unit]], c = {}, d = {"two words" = 1 : i64, z}, e}
  "other.op"() {a = [], b = [1, 2.5, 3 : i32, "x", [unit]], c = {}, d = {z, "two words" = 1}, e = unit} : () -> ()
  // CHECK: {a = "tab\09 quote\22 slash\\ \C3\A9 \00", b = "typed" : i32}
  "other.op"() {a = "tab\t quote\" slash\\ é \00", b = "typed" : i32} : () -> ()
  // CHECK: {a = @plain, b = @"with space", c = @outer::@inner, d = tuple<i32, f32>, e = (i32) -> ()}
  "other.op"() {a = @"plain", b = @"with space", c = @outer::@inner, d = !pair, e = (i32) -> ()} : () -> ()
  // CHECK: {a = array<i64>, b = array<i32: 1, -2>, c = array<f32: 1.500000e+00>, d = array<i1: true, false>}
  "other.op"() {a = array<i64>, b = array<i32: 1, -2>, c = array<f32: 1.5>, d = array<i1: true, false>} : () -> ()
  // CHECK: {a = #other.thing<[1, "a>b"], (x) -> y>, b = #other<"text">, c = !other.type<4 x i8>}
  "other.op"() {a = #other.thing<[1, "a>b"], (x) -> y>, b = #other<"text">, c = !other.type<4 x i8>} : () -> ()
  return
}

// CHECK-LABEL: func @dense
func.func @dense() {
  // CHECK: {a = dense<7> : tensor<2x2xi32>, b = dense<1> : tensor<2xi8>, c = dense<> : tensor<0xf32>, d = dense<> : tensor<2x0xi1>}
  "other.op"() {a = dense<7> : tensor<2x2xi32>, b = dense<[1, 1]> : tensor<2xi8>, c = dense<[]> : tensor<0xf32>, d = dense<[[], []]> : tensor<2x0xi1>} : () -> ()
  // CHECK{LITERAL}: {a = dense<[[1, 2], [3, -4]]> : tensor<2x2xi16>, b = dense<[true, false]> : vector<2xi1>, c = dense<[1, 2]> : tensor<2xindex>}
  "other.op"() {a = dense<[[1, 2], [3, -4]]> : tensor<2x2xi16>, b = dense<[1, 0]> : vector<2xi1>, c = dense<[1, 2]> : tensor<2xindex>} : () -> ()
  // CHECK: {a = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, b = dense<1.000000e+00> : tensor<9xf16>, c = dense<[true, false, true]> : tensor<3xi1>}
  "other.op"() {a = dense<"0x0000803F00000040"> : tensor<2xf32>, b = dense<"0x003C"> : tensor<9xf16>, c = dense<"0x05"> : tensor<3xi1>} : () -> ()
  // CHECK: {a = dense<[(1.000000e+00,-2.000000e+00), (0.000000e+00,0x7FC00000)]> : tensor<2xcomplex<f32>>, b = dense<(1,2)> : tensor<3xcomplex<i8>>}
  "other.op"() {a = dense<[(1.0, -2.0), (0.0, 0x7FC00000)]> : tensor<2xcomplex<f32>>, b = dense<(1, 2)> : tensor<3xcomplex<i8>>} : () -> ()
  // CHECK: {a = dense<true> : tensor<100xi1>, b = dense<["x", "y"]> : tensor<2x!other.string>, c = dense_resource<__elided__> : tensor<8xf32>}
  "other.op"() {a = dense<"0xFF"> : tensor<100xi1>, b = dense<["x", "y"]> : tensor<2x!other.string>, c = dense_resource<__elided__> : tensor<8xf32>} : () -> ()
  return
}

// CHECK: func.func private @scalars(none, index, i1, si4, ui128, bf16, tf32, f8E5M2FNUZ, complex<f64>, tuple<>)
func.func private @scalars(none, index, i1, si4, ui128, bf16, tf32, f8E5M2FNUZ, complex<f64>, tuple<>)
// CHECK: func.func private @shapes(tensor<f32>, tensor<*xf32>, tensor<0x8x?xi8>, tensor<4xf32, "encoded">, vector<2x4xf16>, tensor<2xvector<4xi8>>)
func.func private @shapes(tensor<f32>, tensor<*xf32>, tensor<0x8 x ? x i8>, tensor<4xf32, "encoded">, vector<2x4xf16>, tensor<2xvector<4xi8>>)
// CHECK: func.func private @layouts(memref<2x3xf32, #map>, memref<2x3xf32>, memref<?xf32, strided<[?], offset: 4>, 3>, memref<*xf32, 1>, memref<2xf32>)
func.func private @layouts(memref<2x3xf32, #transposed>, memref<2x3xf32, affine_map<(i, j) -> (i, j)>>, memref<?xf32, strided<[?], offset: 4>, 3>, memref<*xf32, 1>, memref<2xf32, 0>)
// CHECK: func.func private @functions((i32) -> i32, () -> (() -> ())) -> (i32 {other.a}, f32) attributes {other.b}
func.func private @functions((i32) -> (i32), () -> (() -> ())) -> (i32 {other.a}, f32) attributes {other.b}

// CHECK-LABEL: func @regions
// CHECK-SAME: (%arg0: i32 {other.name = "x"}) -> i32
func.func @regions(%x: i32 {other.name = "x"}) -> i32 {
  // CHECK-NEXT: %0:3 = "other.many"() <{count = 3 : i64}> {other} : () -> (i32, i32, f32)
  %pair:2, %last = "other.many"() <{count = 3}> {other} : () -> (i32, i32, f32)
  // CHECK-NEXT: "other.regions"(%0#1, %0#2) ({
  // CHECK-NEXT: ^bb0(%arg1: i32):
  // CHECK-NEXT:   "other.use"(%arg1, %0#0, %arg0)
  // CHECK-NEXT: }, {
  // CHECK-NEXT: }) : (i32, f32) -> ()
  "other.regions"(%pair#1, %last) ({
  ^entry(%a: i32):
    "other.use"(%a, %pair, %x) : (i32, i32, i32) -> ()
  }, {}) : (i32, f32) -> ()
  // CHECK-NEXT: "other.branch"()[^bb2, ^bb1]
  "other.branch"()[^later, ^exit] : () -> ()
^exit:
  return %x : i32
// CHECK: ^bb2(%1: i32):
^later(%y: i32):
  "other.branch"()[^exit] : () -> ()
}

memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64}
memref.global @state : memref<2xf32> = uninitialized

// CHECK-LABEL: func @buffers
func.func @buffers(%bytes: memref<96xi8>, %n: index) -> i1 {
  // CHECK: %c0 = arith.constant 0 : index
  // CHECK: %c0_0 = arith.constant 0 : index
  // CHECK: %c-7_i32 = arith.constant -7 : i32
  %zero = arith.constant 0 : index
  %again = arith.constant 0 : index
  %negative = arith.constant -7 : i32
  %half = arith.constant 0.5 : f32
  %yes = arith.constant true
  // CHECK: %view = memref.view %arg0[%c0][%arg1] : memref<96xi8> to memref<?x3xf32>
  %view = memref.view %bytes[%zero][%n] : memref<96xi8> to memref<?x3xf32>
  %cast = memref.reinterpret_cast %view to offset: [0], sizes: [3, %n], strides: [1, 3] : memref<?x3xf32> to memref<3x?xf32, strided<[1, 3]>>
  %rows = memref.dim %view, %zero : memref<?x3xf32>
  %temporary = memref.alloc(%rows) {alignment = 16} : memref<?x3xf32>
  %table = memref.get_global @table : memref<2xf32>
  %tensor = bufferization.to_tensor %view restrict writable : memref<?x3xf32>
  bufferization.materialize_in_destination %tensor in writable %temporary : (tensor<?x3xf32>, memref<?x3xf32>) -> ()
  memref.dealloc %temporary : memref<?x3xf32>
  %size = tensor.dim %tensor, %zero : tensor<?x3xf32>
  %sizes = tensor.from_elements %size, %n : tensor<2xindex>
  %sum = arith.addi %size, %n overflow<nsw> : index
  %product = arith.muli %sum, %n : index
  %narrow = arith.index_cast %product : index to i32
  %less = arith.cmpi slt, %narrow, %negative : i32
  %chosen = arith.select %less, %sum, %n : index
  cf.assert %less, "too large"
  %called = call @regions(%narrow) : (i32) -> i32
  return %less : i1
}

// CHECK-LABEL: module @inner attributes {other.flag} {
module @inner attributes {other.flag} {
  func.func nested @declared()
}
