# RUN: %python %s
"""What the depthwise kernel makes of layouts, of infinities and of its attribute."""

import numpy as np
from arrays import evaluate, gpu_run
from convolution_cases import Axis, Case, function
from convolution_networks import gpu_opt


def layer(op="forward", batch=64, size=56, features=144, **options):
    axes = [Axis(size, 3, 1, 1, 1)] * 2
    return Case(f"lmhlo_gpu.conv_{op}", "f16", batch, 1, 1, axes, features, **options)


def lowered(case):
    return gpu_opt(function([case]), "--compile=target=sm_90a")


# Only a large problem pays for a launch that brings the weights of neighbouring features together.
assert "pack of the filter" in lowered(layer())
assert "pack of the filter" not in lowered(layer(batch=1, size=7))
assert "pack of the filter" not in lowered(layer(orders={"w": [2, 3, 1, 0]}))
assert 'choice = "depthwise_1 ' in lowered(layer(orders=dict.fromkeys("xwy", range(4))))
assert "load<8, 16>" in lowered(layer(tuning='kernel = "depthwise_8"'))
refusal = gpu_run(function([layer(features=6, tuning='kernel = "depthwise_4"')]), status=1)
assert 'it can have "depthwise_1", "depthwise_2"' in refusal, refusal

# A packed filter gives the same results.
packed = layer(batch=6, size=28, features=512, tuning='kernel = "depthwise_8", tile = [1, 1]')
assert "pack of the filter" in gpu_opt(function([packed]), "--compile=target=gfx942")
gpu_run(function([packed]), "--device=cpu", "--verify")

# A tile that hangs over the end must not bring an infinity to taps that never meet it.
case = layer("backwardfilter", 1, 5, 2, tuning="tile = [4, 4]")
x, y = np.ones((1, 5, 5, 2), np.float16), np.ones((1, 5, 5, 2), np.float16)
x[0, 4, 4] = np.inf
w = evaluate(function([case]), [x, y], "--device=cpu")["arg2"]
assert (w[0, :, :, 0] == [[16, 20, 16], [20, np.inf, np.inf], [16, np.inf, np.inf]]).all(), w
