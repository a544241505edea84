// An attribute on a command line takes its type from the argument, and must be all there is.
// RUN: gpu-run %s --device=ref --input=0='dense<[3, 4]>' | FileCheck %s
// RUN: not gpu-run %s --device=ref --input=0='dense<[3, 4]> 5' 2>&1 | FileCheck %s --check-prefix=MORE

// CHECK: 3{{.*}}4
// MORE: error: expected nothing after the attribute, found '5'
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  return %x : tensor<2xi32>
}
