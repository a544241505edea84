// RUN: gpu-opt %s --fuse-gemm | FileCheck %s --implicit-check-not=mhlo.fusion
// RUN: gpu-run %s --device=cpu --verify --entry=epilogue
// RUN: gpu-run %s --device=cpu --verify --entry=swiglu
// RUN: gpu-run %s --device=cpu --verify --entry=heads
// RUN: gpu-run %s --device=cpu --verify --entry=symbolic --random-inputs \
// RUN:   --input=0='dense<0.25> : tensor<24x19xf16>'

#numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// CHECK-LABEL: func @dot_and_add
// CHECK-NEXT: "lmhlo_gpu.gemm_bias"(%arg0, %arg1, %arg2) {alpha_imag = 0.0{{.*}}, alpha_real = 1.0{{.*}}, beta = 1.0
// CHECK-NEXT: return
func.func @dot_and_add(
    %a: tensor<8x4xf16>, %b: tensor<4x6xf16>, %c: tensor<8x6xf16>) -> tensor<8x6xf16> {
  %p = "mhlo.dot"(%a, %b) : (tensor<8x4xf16>, tensor<4x6xf16>) -> tensor<8x6xf16>
  %y = mhlo.add %c, %p : tensor<8x6xf16>
  return %y : tensor<8x6xf16>
}

// The product of the inputs is computed once, and is the bias of the one in the loop.
// CHECK-LABEL: func @product_before_loop
// CHECK: %[[ONCE:.*]] = "mhlo.dot_general"(%arg0, %arg1)
// CHECK: hip.begin
// CHECK: "lmhlo_gpu.gemm_bias"(%{{.*}}, %arg2, %[[ONCE]])
// CHECK: hip.end
func.func @product_before_loop(%x: tensor<8x4xf32>, %w: tensor<4x6xf32>, %u: tensor<6x6xf32>,
                               %first: tensor<8x6xf32>, %rounds: tensor<i32>) -> tensor<8x6xf32> {
  %xw = "mhlo.dot"(%x, %w) : (tensor<8x4xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %zero = mhlo.constant dense<0> : tensor<i32>
  %one = mhlo.constant dense<1> : tensor<i32>
  %last:2 = mhlo.while(%i = %zero, %h = %first) : tensor<i32>, tensor<8x6xf32> cond {
    %more = mhlo.compare LT, %i, %rounds : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %more : tensor<i1>
  } do {
    %next = mhlo.add %i, %one : tensor<i32>
    %hu = "mhlo.dot"(%h, %u) : (tensor<8x6xf32>, tensor<6x6xf32>) -> tensor<8x6xf32>
    %sum = mhlo.add %hu, %xw : tensor<8x6xf32>
    mhlo.return %next, %sum : tensor<i32>, tensor<8x6xf32>
  }
  return %last#1 : tensor<8x6xf32>
}

// CHECK-LABEL: func @gemm_and_add
// CHECK-NEXT: "lmhlo_gpu.gemm_bias"(%arg0, %arg1, %arg2, %arg2) {{.*}}alpha_real = 5.0
// CHECK-NEXT: return
func.func @gemm_and_add(%a: memref<8x4xf16>, %b: memref<4x6xf16>, %c: memref<8x6xf16>) {
  %p = memref.alloc() : memref<8x6xf16>
  "lmhlo_gpu.gemm"(%a, %b, %p) {dot_dimension_numbers = #numbers,
      alpha_real = 0.5, alpha_imag = 0.0}
      : (memref<8x4xf16>, memref<4x6xf16>, memref<8x6xf16>) -> ()
  "lmhlo.add"(%p, %c, %c) : (memref<8x6xf16>, memref<8x6xf16>, memref<8x6xf16>) -> ()
  return
}

// The caller sees the product, so the kernel stores both.
// CHECK-LABEL: func @visible_product
// CHECK-NEXT: lmhlo.fusion
// CHECK: "lmhlo_gpu.gemm"
// CHECK-NEXT: mhlo.add
// CHECK-COUNT-2: materialize_in_destination
func.func @visible_product(
    %a: memref<8x4xf16>, %b: memref<4x6xf16>, %c: memref<8x6xf16>, %p: memref<8x6xf16>,
    %y: memref<8x6xf16>) {
  "lmhlo_gpu.gemm"(%a, %b, %p) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<8x4xf16>, memref<4x6xf16>, memref<8x6xf16>) -> ()
  "lmhlo.add"(%p, %c, %y) : (memref<8x6xf16>, memref<8x6xf16>, memref<8x6xf16>) -> ()
  return
}

// CHECK-LABEL: func @transposes_become_strides
// CHECK-NEXT: memref.reinterpret_cast %arg2 {{.*}} strides: [1, 8]
// CHECK-NEXT: memref.reinterpret_cast %arg1 {{.*}} strides: [1, 4]
// CHECK-NEXT: "lmhlo_gpu.gemm"
// CHECK-NEXT: return
func.func @transposes_become_strides(
    %a: memref<8x4xf16>, %w: memref<6x4xf16>, %y: memref<6x8xf16>) {
  %b = memref.alloc() : memref<4x6xf16>
  "lmhlo.transpose"(%w, %b) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<6x4xf16>, memref<4x6xf16>) -> ()
  %p = memref.alloc() : memref<8x6xf16>
  "lmhlo_gpu.gemm"(%a, %b, %p) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<8x4xf16>, memref<4x6xf16>, memref<8x6xf16>) -> ()
  "lmhlo.transpose"(%p, %y) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (memref<8x6xf16>, memref<6x8xf16>) -> ()
  return
}

// CHECK-LABEL: func @epilogue
// CHECK-NEXT: "mhlo.fusion"
// CHECK: mhlo.transpose
// CHECK: lmhlo_gpu.gemm_bias
// CHECK: })
// CHECK-NEXT: return
func.func @epilogue(
    %a: tensor<40x24xbf16>, %w: tensor<56x24xbf16>, %bias: tensor<56xbf16>,
    %residual: tensor<40x56xbf16>) -> tensor<40x56xbf16> {
  %b = "mhlo.transpose"(%w) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<56x24xbf16>) -> tensor<24x56xbf16>
  %p = "mhlo.dot"(%a, %b) : (tensor<40x24xbf16>, tensor<24x56xbf16>) -> tensor<40x56xf32>
  %wide = mhlo.convert %bias : (tensor<56xbf16>) -> tensor<56xf32>
  %biases = "mhlo.broadcast_in_dim"(%wide) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<56xf32>) -> tensor<40x56xf32>
  %sum = mhlo.add %p, %biases : tensor<40x56xf32>
  %half = mhlo.constant dense<0.5> : tensor<40x56xf32>
  %scaled = mhlo.multiply %sum, %half : tensor<40x56xf32>
  %active = mhlo.tanh %scaled : tensor<40x56xf32>
  %narrow = mhlo.convert %active : (tensor<40x56xf32>) -> tensor<40x56xbf16>
  %y = mhlo.add %narrow, %residual : tensor<40x56xbf16>
  return %y : tensor<40x56xbf16>
}

// CHECK-LABEL: func @swiglu
// CHECK-NEXT: "mhlo.fusion"(%arg0, %arg1, %arg2)
// CHECK-COUNT-2: mhlo.dot_general
// CHECK: })
// CHECK-NEXT: return
func.func @swiglu(
    %x: tensor<40x24xf16>, %wg: tensor<24x56xf16>, %wu: tensor<24x56xf16>) -> tensor<40x56xf16> {
  %gate = "mhlo.dot"(%x, %wg) : (tensor<40x24xf16>, tensor<24x56xf16>) -> tensor<40x56xf32>
  %sigmoid = mhlo.logistic %gate : tensor<40x56xf32>
  %silu = mhlo.multiply %gate, %sigmoid : tensor<40x56xf32>
  %up = "mhlo.dot"(%x, %wu) : (tensor<40x24xf16>, tensor<24x56xf16>) -> tensor<40x56xf32>
  %both = mhlo.multiply %silu, %up : tensor<40x56xf32>
  %y = mhlo.convert %both : (tensor<40x56xf32>) -> tensor<40x56xf16>
  return %y : tensor<40x56xf16>
}

// CHECK-LABEL: func @products_that_never_meet
// CHECK-COUNT-2: mhlo.dot_general
func.func @products_that_never_meet(
    %x: tensor<8x4xf16>, %v: tensor<4x6xf16>, %w: tensor<4x6xf16>)
    -> (tensor<8x6xf16>, tensor<8x6xf16>) {
  %p = "mhlo.dot"(%x, %v) : (tensor<8x4xf16>, tensor<4x6xf16>) -> tensor<8x6xf16>
  %q = "mhlo.dot"(%x, %w) : (tensor<8x4xf16>, tensor<4x6xf16>) -> tensor<8x6xf16>
  return %p, %q : tensor<8x6xf16>, tensor<8x6xf16>
}

// CHECK-LABEL: func @heads
// CHECK-NEXT: "mhlo.fusion"
// CHECK: mhlo.transpose
// CHECK-NEXT: mhlo.return
func.func @heads(%x: tensor<40x24xf16>, %w: tensor<24x32xf16>) -> tensor<2x4x20x8xf16> {
  %p = "mhlo.dot"(%x, %w) : (tensor<40x24xf16>, tensor<24x32xf16>) -> tensor<40x32xf16>
  %split = mhlo.reshape %p : (tensor<40x32xf16>) -> tensor<2x20x4x8xf16>
  %y = "mhlo.transpose"(%split) {permutation = dense<[0, 2, 1, 3]> : tensor<4xi64>}
      : (tensor<2x20x4x8xf16>) -> tensor<2x4x20x8xf16>
  return %y : tensor<2x4x20x8xf16>
}

// Widening here would double what the reduction reads.
// CHECK-LABEL: func @stops_where_it_is_narrow
// CHECK-NEXT: mhlo.dot_general
// CHECK-NEXT: mhlo.convert
func.func @stops_where_it_is_narrow(%a: tensor<8x4xf16>, %b: tensor<4x6xf16>) -> tensor<8xf32> {
  %p = "mhlo.dot"(%a, %b) : (tensor<8x4xf16>, tensor<4x6xf16>) -> tensor<8x6xf16>
  %wide = mhlo.convert %p : (tensor<8x6xf16>) -> tensor<8x6xf32>
  %squares = mhlo.multiply %wide, %wide : tensor<8x6xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%squares init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<8x6xf32>, tensor<f32>) -> tensor<8xf32>
  return %sum : tensor<8xf32>
}

// CHECK-LABEL: func @symbolic
// CHECK-NEXT: "mhlo.fusion"
// CHECK: mhlo.transpose
// CHECK: mhlo.tanh
func.func @symbolic(%x: tensor<24x?xf16>, %b: tensor<24x32xf16>) -> tensor<?x32xf16> {
  %a = "mhlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<24x?xf16>) -> tensor<?x24xf16>
  %p = "mhlo.dot"(%a, %b) : (tensor<?x24xf16>, tensor<24x32xf16>) -> tensor<?x32xf16>
  %y = mhlo.tanh %p : tensor<?x32xf16>
  return %y : tensor<?x32xf16>
}
