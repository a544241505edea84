// RUN: gpu-opt %s -allow-unregistered-dialect -symbol-dce | FileCheck %s --implicit-check-not=dead

// CHECK: func.func @main
func.func @main() {
  call @called() : () -> ()
  "other.op"() <{deep = {in = [@inner::@named]}}> : () -> ()
  return
}
// CHECK: func.func private @called
// CHECK-NEXT: memref.get_global @table
func.func private @called() {
  %unused = memref.get_global @table : memref<f32>
  return
}
// CHECK: memref.global "private" @table
memref.global "private" @table : memref<f32>
// CHECK: memref.global @public_table
memref.global @public_table : memref<f32>

func.func private @dead_ping() {
  call @dead_pong() : () -> ()
  %0 = memref.get_global @dead_table : memref<f32>
  return
}
func.func private @dead_pong() {
  call @dead_ping() : () -> ()
  return
}
memref.global "private" @dead_table : memref<f32>

// CHECK: module @inner
// CHECK-NEXT: func.func nested @named
// CHECK-NEXT: }
module @inner {
  func.func nested @named()
  func.func private @called()
}
