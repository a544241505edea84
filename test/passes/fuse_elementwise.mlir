// RUN: gpu-opt %s --fuse-elementwise | FileCheck %s --implicit-check-not=mhlo.fusion

// CHECK-LABEL: func @views_and_concatenation
// CHECK-NEXT: "mhlo.fusion"(%arg0, %arg1)
// CHECK: mhlo.concatenate
// CHECK: })
// CHECK-NEXT: return
func.func @views_and_concatenation(%x: tensor<8x6xf32>, %y: tensor<3x8xf32>) -> tensor<40xf16> {
  %e = mhlo.exponential %x : tensor<8x6xf32>
  %t = "mhlo.transpose"(%e) {permutation = dense<[1, 0]> : tensor<2xi64>}
      : (tensor<8x6xf32>) -> tensor<6x8xf32>
  %top = "mhlo.slice"(%t) {start_indices = dense<[0, 0]> : tensor<2xi64>,
      limit_indices = dense<[2, 8]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (tensor<6x8xf32>) -> tensor<2x8xf32>
  %n = mhlo.negate %y : tensor<3x8xf32>
  %both = "mhlo.concatenate"(%top, %n) {dimension = 0}
      : (tensor<2x8xf32>, tensor<3x8xf32>) -> tensor<5x8xf32>
  %flat = mhlo.reshape %both : (tensor<5x8xf32>) -> tensor<40xf32>
  %z = mhlo.convert %flat : (tensor<40xf32>) -> tensor<40xf16>
  return %z : tensor<40xf16>
}

// CHECK-LABEL: func @siblings
// CHECK-NEXT: :2 = "mhlo.fusion"(%arg0)
func.func @siblings(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %a = mhlo.abs %x : tensor<64xf32>
  %n = mhlo.negate %x : tensor<64xf32>
  return %a, %n : tensor<64xf32>, tensor<64xf32>
}

// CHECK-LABEL: func @sibling_reductions
// CHECK: :2 = "mhlo.fusion"(%arg0)
// CHECK-COUNT-2: mhlo.reduce
func.func @sibling_reductions(%x: tensor<64x32xf32>) -> (tensor<32xf32>, tensor<32xf32>) {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<32xf32>
  %squares = mhlo.multiply %x, %x : tensor<64x32xf32>
  %norm = mhlo.reduce(%squares init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<32xf32>
  return %sum, %norm : tensor<32xf32>, tensor<32xf32>
}

// CHECK-LABEL: func @softmax
// CHECK-NEXT: "mhlo.fusion"(%arg0)
// CHECK-COUNT-2: mhlo.reduce
// CHECK: })
// CHECK-NEXT: mhlo.reshape
func.func @softmax(%x: tensor<64x32xf32>) -> tensor<2x32x32xf32> {
  %low = mhlo.constant dense<0xFF800000> : tensor<f32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %top = mhlo.reduce(%x init: %low) applies mhlo.maximum across dimensions = [1]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<64xf32>
  %kept = mhlo.reshape %top : (tensor<64xf32>) -> tensor<64x1xf32>
  %tops = "mhlo.broadcast_in_dim"(%kept) {broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}
      : (tensor<64x1xf32>) -> tensor<64x32xf32>
  %shifted = mhlo.subtract %x, %tops : tensor<64x32xf32>
  %e = mhlo.exponential %shifted : tensor<64x32xf32>
  %sum = mhlo.reduce(%e init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<64xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (tensor<64xf32>) -> tensor<64x32xf32>
  %p = mhlo.divide %e, %sums : tensor<64x32xf32>
  %y = mhlo.reshape %p : (tensor<64x32xf32>) -> tensor<2x32x32xf32>
  return %y : tensor<2x32x32xf32>
}

// The result of each row is stored, and used again on the whole row.
// CHECK-LABEL: func @norm_with_statistics
// CHECK-NEXT: :3 = "mhlo.fusion"(%arg0)
// CHECK: })
// CHECK-NEXT: return
func.func @norm_with_statistics(
    %x: tensor<64x32xf32>) -> (tensor<64x32xf32>, tensor<64xf32>, tensor<64xf32>) {
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %n = mhlo.constant dense<32.0> : tensor<64xf32>
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<64xf32>
  %mean = mhlo.divide %sum, %n : tensor<64xf32>
  %means = "mhlo.broadcast_in_dim"(%mean) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (tensor<64xf32>) -> tensor<64x32xf32>
  %d = mhlo.subtract %x, %means : tensor<64x32xf32>
  %squares = mhlo.multiply %d, %d : tensor<64x32xf32>
  %spread = mhlo.reduce(%squares init: %zero) applies mhlo.add across dimensions = [1]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<64xf32>
  %scale = mhlo.rsqrt %spread : tensor<64xf32>
  %scales = "mhlo.broadcast_in_dim"(%scale) {broadcast_dimensions = dense<[0]> : tensor<1xi64>}
      : (tensor<64xf32>) -> tensor<64x32xf32>
  %y = mhlo.multiply %d, %scales : tensor<64x32xf32>
  return %y, %mean, %scale : tensor<64x32xf32>, tensor<64xf32>, tensor<64xf32>
}

// Two kernels read f16 and widen it for themselves, rather than share f32.
// CHECK-LABEL: func @duplicates_what_is_cheap
// CHECK-NEXT: %[[SUM:.+]] = "mhlo.fusion"(%arg0)
// CHECK: mhlo.convert
// CHECK: "mhlo.fusion"(%arg0, %[[SUM]])
// CHECK: mhlo.convert
func.func @duplicates_what_is_cheap(%x: tensor<64x32xf16>) -> tensor<64x32xf32> {
  %wide = mhlo.convert %x : (tensor<64x32xf16>) -> tensor<64x32xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%wide init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<32xf32>) -> tensor<64x32xf32>
  %y = mhlo.divide %wide, %sums : tensor<64x32xf32>
  return %y : tensor<64x32xf32>
}

// Here computing it twice would read more than sharing it.
// CHECK-LABEL: func @shares_what_is_not
// CHECK-NEXT: :2 = "mhlo.fusion"(%arg0, %arg1, %arg2)
// CHECK: "mhlo.fusion"
// CHECK-NOT: mhlo.multiply
func.func @shares_what_is_not(
    %a: tensor<64x32xf32>, %b: tensor<64x32xf32>, %c: tensor<64x32xf32>) -> tensor<64x32xf32> {
  %ab = mhlo.multiply %a, %b : tensor<64x32xf32>
  %x = mhlo.multiply %ab, %c : tensor<64x32xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %sum = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [0]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = "mhlo.broadcast_in_dim"(%sum) {broadcast_dimensions = dense<[1]> : tensor<1xi64>}
      : (tensor<32xf32>) -> tensor<64x32xf32>
  %y = mhlo.divide %x, %sums : tensor<64x32xf32>
  return %y : tensor<64x32xf32>
}

// A function on memrefs comes out on memrefs. One kernel updates all three in place.
// CHECK-LABEL: func @optimiser_step
// CHECK-NEXT: lmhlo.fusion
// CHECK-COUNT-3: materialize_in_destination
func.func @optimiser_step(
    %p: memref<64xf32>, %m: memref<64xf32>, %v: memref<64xf32>, %g: memref<64xf32>) {
  "lmhlo.add"(%m, %g, %m) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  %square = memref.alloc() : memref<64xf32>
  "lmhlo.multiply"(%g, %g, %square) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  "lmhlo.add"(%v, %square, %v) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  %scale = memref.alloc() : memref<64xf32>
  "lmhlo.rsqrt"(%v, %scale) : (memref<64xf32>, memref<64xf32>) -> ()
  %step = memref.alloc() : memref<64xf32>
  "lmhlo.multiply"(%m, %scale, %step) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  "lmhlo.subtract"(%p, %step, %p) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  return
}

// Fusing the first op with the last would need a copy of %x, so the order of the kernels changes.
// CHECK-LABEL: func @reads_before_the_write
// CHECK-NOT: memref.alloc
// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK: mhlo.negate
// CHECK: "lmhlo_gpu.gemm"(%arg1, %arg1, %arg0)
#numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
func.func @reads_before_the_write(%x: memref<8x8xf32>, %w: memref<8x8xf32>, %y: memref<8x8xf32>) {
  %t = memref.alloc() : memref<8x8xf32>
  "lmhlo.abs"(%x, %t) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  "lmhlo_gpu.gemm"(%w, %w, %x) {dot_dimension_numbers = #numbers,
      alpha_real = 1.0, alpha_imag = 0.0}
      : (memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>) -> ()
  "lmhlo.negate"(%t, %y) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// Two stores of one kernel never overlap.
// CHECK-LABEL: func @overlapping_stores
// CHECK-NOT: memref.alloc
// CHECK: lmhlo.fusion
// CHECK: mhlo.abs
// CHECK: lmhlo.fusion
// CHECK: mhlo.negate
func.func @overlapping_stores(%x: memref<4xf32>, %bytes: memref<64xi8>) {
  %c0 = arith.constant 0 : index
  %a = memref.view %bytes[%c0][] : memref<64xi8> to memref<4xf32>
  %c8 = arith.constant 8 : index
  %b = memref.view %bytes[%c8][] : memref<64xi8> to memref<4xf32>
  "lmhlo.abs"(%x, %a) : (memref<4xf32>, memref<4xf32>) -> ()
  "lmhlo.negate"(%x, %b) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
