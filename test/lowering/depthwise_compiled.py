# REQUIRES: hiprtc || nvrtc
# RUN: %python %s > %t.mlir
# RUN: for target in %if hiprtc %{ gfx942 gfx1100 %} %if nvrtc %{ sm_90a %}; do rm -rf %t \
# RUN:   && gpu-run %t.mlir --target=$target --compile-only=%t \
# RUN:   && %python %inputs/check_code.py %t || exit 1; done
"""Layers that are large enough for the largest tiles, which must not spill."""

from convolution_cases import Axis, Case, function

AXES = [Axis(56, 3, 1, 1, 1)] * 2
OPS = ["lmhlo_gpu.conv_forward_fused_with_side_input", "lmhlo_gpu.conv_backwardfilter"]
print(function([Case(op, "f16", 128, 1, 1, AXES, 144, activation="Relu6") for op in OPS]))
