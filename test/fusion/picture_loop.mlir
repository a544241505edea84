// RUN: gpu-opt %s --emit=dot | FileCheck %s
// RUN: gpu-opt %s --compile=target=gfx942 --emit=dot | FileCheck %s --check-prefix=LOWERED

// CHECK: [[STEP:n[0-9]+]] {{.*}}"argument 1\nf32"
// CHECK: subgraph cluster_{{.*}} label="mhlo.while";
// CHECK: "mhlo.compare\ni1"
// CHECK: [[ADD:n[0-9]+]] {{.*}}"mhlo.add\nf32"
// CHECK: [[STEP]] -> [[ADD]];

// LOWERED: subgraph cluster_{{.*}} label="hip.while";
// LOWERED-NOT: }
// LOWERED: label="hip.launch @loop
func.func @main(%limit: tensor<f32>, %step: tensor<f32>) -> tensor<f32> {
  %last = mhlo.while(%x = %step) : tensor<f32> cond {
    %more = mhlo.compare LT, %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    mhlo.return %more : tensor<i1>
  } do {
    %next = mhlo.add %x, %step : tensor<f32>
    mhlo.return %next : tensor<f32>
  }
  return %last : tensor<f32>
}
