// 1 to any power, and anything to the power of 0, is 1 even for a signalling NaN.
// RUN: for device in ref cpu $GPUIR_TEST_DEVICE; do gpu-run %s --device=$device \
// RUN:   --input=0='dense<[1.0, 0x7F81]>' --input=1='dense<[0x7F81, 0.0]>' \
// RUN:   --input=2='dense<[1.0, 0x7FF0000000000001]>' --input=3='dense<[0x7FF0000000000001, 0.0]>' \
// RUN:   | FileCheck %s || exit 1; done

// CHECK-COUNT-2: [1, 1]
func.func @main(%a: tensor<2xbf16>, %b: tensor<2xbf16>, %c: tensor<2xf64>, %d: tensor<2xf64>)
    -> (tensor<2xbf16>, tensor<2xf64>) {
  %0 = stablehlo.power %a, %b : tensor<2xbf16>
  %1 = stablehlo.power %c, %d : tensor<2xf64>
  return %0, %1 : tensor<2xbf16>, tensor<2xf64>
}
