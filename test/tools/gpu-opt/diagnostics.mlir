// RUN: not gpu-opt %s -verify-shapes 2>&1 | FileCheck %s --strict-whitespace
// RUN: not gpu-opt %s -verify-shapes -mlir-print-op-on-diagnostic=false 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BARE --implicit-check-not=note:

func.func @f(%x: tensor<2xf32>) {
  // CHECK: diagnostics.mlir:[[@LINE+4]]:8: error: 'mhlo.reshape' op expects as many elements
  // CHECK-NEXT: {{^}}  %0 = mhlo.reshape
  // CHECK-NEXT: {{^}}       ^
  // CHECK-NEXT: :8: note: see current operation: %0 = "mhlo.reshape"(%arg0) : (tensor<2xf32>) -> tensor<3xf32>
  %0 = mhlo.reshape %x : (tensor<2xf32>) -> tensor<3xf32>

  // CHECK-NEXT: {{^}}model.py:3:4: error: 'mhlo.reshape' op
  // CHECK-NEXT: {{^}}model.py:3:4: note: see current operation
  %1 = mhlo.reshape %x : (tensor<2xf32>) -> tensor<3xf32> loc("model.py":3:4)

  // CHECK-NEXT: {{^}}layer.py:5:6: error: 'mhlo.reshape' op
  // CHECK-NEXT: {{^}}main.py:7:8: note: called from
  %2 = mhlo.reshape %x : (tensor<2xf32>) -> tensor<3xf32> loc(callsite("dense"("layer.py":5:6) at "main.py":7:8))

  // Where mlir-opt would say <unknown>, the line of the IR is still of use.
  // CHECK: diagnostics.mlir:[[@LINE+1]]:8: error:
  %3 = mhlo.reshape %x : (tensor<2xf32>) -> tensor<3xf32> loc(unknown)
  return
}

// BARE-COUNT-4: error:
