// RUN: gpu-opt %s -allow-unregistered-dialect -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s
// RUN: gpu-opt %s -allow-unregistered-dialect -mlir-print-debuginfo | FileCheck %s --check-prefix=ALIAS
// RUN: gpu-opt %s -allow-unregistered-dialect | FileCheck %s --check-prefix=PLAIN --implicit-check-not=loc
// RUN: %python -m round_trip %s -allow-unregistered-dialect

#early = loc("early.py":1:2)

// CHECK: func.func @f(%arg0: i32 loc("x"), %arg1: i32 loc("{{.*}}locations.mlir":[[@LINE+2]]:32))
// PLAIN: func.func @f(%arg0: i32, %arg1: i32)
func.func @f(%x: i32 loc("x"), %y: i32) {
  // CHECK: loc("{{.*}}locations.mlir":[[@LINE+1]]:3)
  "other.implicit"() : () -> ()
  // CHECK: loc(unknown)
  "other.unknown"() : () -> () loc(unknown)
  // CHECK: loc("layer"("early.py":1:2))
  "other.named"() : () -> () loc("layer"(#early))
  // CHECK: loc(fused<"why">["early.py":1:2, "b"])
  "other.fused"() : () -> () loc(fused<"why">[#early, "b"])
  // CHECK: loc(callsite("early.py":1:2 at "late.py":3:4))
  // ALIAS: "other.late"() : () -> () loc([[CALL:#loc[0-9]*]])
  "other.late"() : () -> () loc(#late)
  return
}

// ALIAS-DAG: [[EARLY:#loc[0-9]*]] = loc("early.py":1:2)
// ALIAS-DAG: [[LATE:#loc[0-9]*]] = loc("late.py":3:4)
// ALIAS: [[CALL]] = loc(callsite([[EARLY]] at [[LATE]]))
#late = loc(callsite(#early at "late.py":3:4))
