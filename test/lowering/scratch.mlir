// Where the partial sums of a split product lie. Each product here needs 2,048 bytes for them.
// RUN: gpu-opt %s --lower-to-hip=target=gfx942 -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=memref.alloc < %t.mlir
// RUN: for entry in dead_bytes other_view part_overwritten loop grows no_temporaries; do \
// RUN:   gpu-run %s --entry=$entry --device=ref --output=%t/$entry && \
// RUN:   gpu-run %t.mlir --entry=$entry --device=cpu --expect=%t/$entry || exit 1; done

!wide = memref<16x256xf32>
!tall = memref<256x16xf32>
!square = memref<16x16xf32>
!row = memref<1024xf32>
#split = {kernel = "portable", split = 2}
#dot = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>

// The row's bytes are free between its two uses, but for those that the square has.
// CHECK-LABEL: func @dead_bytes
// CHECK: %[[WORKSPACE:.+]] = memref.alloc() {{.*}} memref<4096xi8>
// CHECK: memref.view %[[WORKSPACE]][%c1024{{.*}} to memref<512xf32>
func.func @dead_bytes(%a: !wide, %b: !tall, %c: !square, %x: !row, %y: !row) {
  %workspace = memref.alloc() {alignment = 256} : memref<4096xi8>
  %zero = arith.constant 0 : index
  %before = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  %square = memref.view %workspace[%zero][] : memref<4096xi8> to !square
  %after = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  "lmhlo.abs"(%x, %before) : (!row, !row) -> ()
  "lmhlo.negate"(%before, %y) : (!row, !row) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %square) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "lmhlo.abs"(%square, %c) : (!square, !square) -> ()
  "lmhlo.negate"(%y, %after) : (!row, !row) -> ()
  "lmhlo.add"(%after, %x, %y) : (!row, !row, !row) -> ()
  return
}

// One view reads what another stored.
// CHECK-LABEL: func @other_view
// CHECK: memref.alloc() {{.*}} memref<4096xi8>
// CHECK: memref.alloc() : memref<2048xi8>
func.func @other_view(%a: !wide, %b: !tall, %c: !square, %x: !row, %y: memref<1024xi32>) {
  %workspace = memref.alloc() {alignment = 256} : memref<4096xi8>
  %zero = arith.constant 0 : index
  %floats = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  %bits = memref.view %workspace[%zero][] : memref<4096xi8> to memref<1024xi32>
  "lmhlo.abs"(%x, %floats) : (!row, !row) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "lmhlo.not"(%bits, %y) : (memref<1024xi32>, memref<1024xi32>) -> ()
  return
}

// CHECK-LABEL: func @part_overwritten
// CHECK: memref.alloc() {{.*}} memref<4096xi8>
// CHECK: memref.alloc() : memref<2048xi8>
func.func @part_overwritten(%a: !wide, %b: !tall, %c: !square, %x: !row, %z: memref<8xf32>, %y: !row) {
  %workspace = memref.alloc() {alignment = 256} : memref<4096xi8>
  %zero = arith.constant 0 : index
  %before = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  %after = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  %part = memref.reinterpret_cast %after to offset: [0], sizes: [8], strides: [1] : !row to memref<8xf32>
  "lmhlo.abs"(%x, %before) : (!row, !row) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "lmhlo.abs"(%z, %part) : (memref<8xf32>, memref<8xf32>) -> ()
  "lmhlo.negate"(%after, %y) : (!row, !row) -> ()
  return
}

// CHECK-LABEL: func @perhaps_overwritten
// CHECK: memref.alloc() {{.*}} memref<4096xi8>
// CHECK: memref.alloc() : memref<2048xi8>
func.func @perhaps_overwritten(%a: !wide, %b: !tall, %c: !square, %x: !row, %word: memref<i32>, %y: !row) {
  %workspace = memref.alloc() {alignment = 256} : memref<4096xi8>
  %zero = arith.constant 0 : index
  %before = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  %after = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  "lmhlo.abs"(%x, %before) : (!row, !row) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "hip.begin"(%word) {branch = 1} : (memref<i32>) -> ()
  "lmhlo.negate"(%x, %after) : (!row, !row) -> ()
  "hip.end"(%after) : (!row) -> ()
  "lmhlo.negate"(%after, %y) : (!row, !row) -> ()
  return
}

// The next round reads the row again.
// CHECK-LABEL: func @loop
// CHECK: memref.alloc() {{.*}} memref<4096xi8>
// CHECK: memref.alloc() : memref<2048xi8>
func.func @loop(%a: !wide, %b: !tall, %c: !square, %x: !row, %y: !row) {
  %workspace = memref.alloc() {alignment = 256} : memref<4096xi8>
  %zero = arith.constant 0 : index
  %row = memref.view %workspace[%zero][] : memref<4096xi8> to !row
  "lmhlo.abs"(%x, %row) : (!row, !row) -> ()
  "hip.begin"(%y) {rounds = 3} : (!row) -> ()
  "lmhlo.add"(%row, %y, %y) : (!row, !row, !row) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "hip.end"(%y) : (!row) -> ()
  return
}

// CHECK-LABEL: func @grows
// CHECK: %[[WORKSPACE:.+]] = memref.alloc() {{.*}} memref<3072xi8>
// CHECK: memref.view %[[WORKSPACE]][%c1024{{.*}} to memref<512xf32>
func.func @grows(%a: !wide, %b: !tall, %c: !square) {
  %workspace = memref.alloc() {alignment = 256} : memref<2048xi8>
  %zero = arith.constant 0 : index
  %square = memref.view %workspace[%zero][] : memref<2048xi8> to !square
  "lmhlo_gpu.gemm"(%a, %b, %square) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "lmhlo.abs"(%square, %c) : (!square, !square) -> ()
  return
}

// CHECK-LABEL: func @no_temporaries
// CHECK: memref.alloc() {{.*}} memref<2048xi8>
func.func @no_temporaries(%a: !wide, %b: !tall, %c: !square, %d: !square) {
  "lmhlo_gpu.gemm"(%a, %b, %c) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %d) {alpha_real = 1.0, alpha_imag = 0.0,
      dot_dimension_numbers = #dot, tuning = #split} : (!wide, !tall, !square) -> ()
  return
}
