# RUN: %python %s
"""Each thing that --fuse-conv does, and each reason why it does not."""

import re

from convolution_cases import Axis, Case, function
from convolution_networks import Network, check_results, gpu_opt

FUSED, SIDE = "lmhlo_gpu.conv_forward_fused", "lmhlo_gpu.conv_forward_fused_with_side_input"


def check(f, result, kernels, *texts, without=()):
    if result:
        f.store(result)
    fused = gpu_opt(f, "--fuse-conv=remarks", "--fuse-elementwise")
    found = re.findall(
        r'^ +"?(lmhlo(?:\.fusion|_gpu\.\w+))', fused[fused.index("func.func") :], re.M
    )
    assert found == kernels, fused
    assert all(text in fused for text in texts), fused
    assert not any(text in fused for text in without), fused
    if result:
        check_results(f)


def convolved(layout="NCHW", element="f16", result=None):
    f = Network(layout, element)
    return f, f.convolve(f.image(2, 8, 6, 6), 6, element=result)


# The dialect's fused ops.
ACTIVATIONS = [
    ("None", lambda f, x: x),
    ("Relu", Network.relu),
    ("Relu6", lambda f, x: f.map("minimum", f.relu(x), 6.0)),
    ("Relu6", lambda f, x: f.op("clamp", f.splat(0.0, x), x, f.splat(6.0, x))),
    ("Sigmoid", lambda f, x: f.op("logistic", x)),
    ("Tanh", lambda f, x: f.op("tanh", x)),
    ("Elu", lambda f, x: f.below_zero(x, f.op("exponential_minus_one", x), "GT")),
    ("LeakyRelu", lambda f, x: f.below_zero(x, f.map("multiply", x, 0.25))),
]
for name, activate in ACTIVATIONS:
    f, y = convolved()
    check(f, activate(f, f.biased(y)), [FUSED], f"activation {name}>")
f, y = convolved("NHWC", "f32")
side = f.map("multiply", f.load("f32", *y.shape), 2.0)
y = f.relu(f.op("add", side, f.biased(f.map("multiply", y, 0.5))))
check(f, y, [SIDE], "result_scale = 5.0", "side_input_scale = 2.0")

# Any other tail is a generated epilogue.
TAILS = [
    Network.relu,
    lambda f, y: f.relu(f.op("add", f.batch_norm(y), f.load("f16", *y.shape))),
    lambda f, y: f.op("convert", f.biased(y), element="f32"),
    lambda f, y: f.op("add", y, f.broadcast(f.load("f16", 6), [3], y.shape)),
    lambda f, y: f.biased(f.biased(y)),
    lambda f, y: f.map("maximum", f.biased(y), -0.0),
    lambda f, y: f.biased(f.op("add", y, f.map("multiply", f.load("f16", *y.shape), 0.0))),
    lambda f, y: f.op(
        "add", y, f.op("convert", f.per_feature(f.load("f32", *y.shape)), element="f16")
    ),
    lambda f, y: f.reverse(f.biased(y), 2),
]
for tail in TAILS:
    f, y = convolved()
    check(f, tail(f, y), ["lmhlo.fusion"], "mhlo.convolution")
f, y = convolved(result="f32")
check(f, f.biased(f.op("convert", y, element="f16")), ["lmhlo.fusion"], "mhlo.convert")

# Many elements share each of a batch norm's roots, which then get a kernel of their own.
f = Network()
f.store(f.batch_norm(f.convolve(f.image(64, 64, 56, 56), 64)))
check(f, None, ["lmhlo.fusion"] * 2, "'mhlo.rsqrt' is not fused with")

# The dialect's ops come back as they were written.
for op, element in [
    ("lmhlo_gpu.conv_forward", "bf16"),
    ("lmhlo_gpu.conv_backwardinput", "f16"),
    ("lmhlo_gpu.conv_backwardfilter", "f32"),
    (FUSED, "i8"),
    (SIDE, "f16"),
]:
    case = Case(op, element, 2, 4, 4, [Axis(20, 3, 2, 1, 1)] * 2, bias="f32", activation="Elu")
    case.symbolic, case.tuning = True, "split = 2"
    check(function([case]), None, [op], "tuning = {split = 2", "stride = [2, 2]")
    assert ("tf32" in gpu_opt(function([case]), "--allow-tf32", "--fuse")) == (element == "f32")

# Pads, transposes and reverses fold into the window.
FORWARD = "lmhlo_gpu.conv_forward"
f = Network()
y = f.convolve(f.padded(f.padded(f.image(2, 8, 6, 6), -1, 0, 0), 1, 2, 0), 4)
check(f, y, ["lmhlo.fusion", FORWARD], "pad = [[2, 3], [2, 3]]", "would bring back what it crops")
f = Network()
y = f.convolve(f.padded(f.image(2, 8, 6, 6), 2, -1, 1), 4, pad=0)
check(f, y, [FORWARD], "pad = [[2, -1], [2, -1]], lhs_dilate = [2, 2]", "is folded into")
f = Network()
y = f.convolve(f.padded(f.image(2, 8, 6, 6), 1, 1, 0, fill=1.0), 4)
check(f, y, ["lmhlo.fusion", FORWARD], "it does not pad with a constant zero")
f = Network()
x = f.pad(f.image(2, 3, 6, 6), f.scalar(0.0, "f16"), (0, 0, 0), (0, 5, 0), (1, 1, 0), (1, 1, 0))
check(f, f.convolve(x, 4), ["lmhlo.fusion", FORWARD], "it pads the batch or the features")
f = Network()
y = f.convolve(f.padded(f.image(2, 8, 0, 6), 1, 1, 0), 4)
check(f, y, ["lmhlo.fusion", FORWARD], "the image is empty, or the window would be too large")
f = Network()
x = f.transpose(f.padded(f.image(2, 8, 6, 6), 1, 0, 0), 1, 0, 3, 2)
y = f.convolve(x, 4, w=f.reverse(f.filter(4, 2, 3), 3))
check(f, y, [FORWARD], "[f, b, 1, 0]x", "reverse = [0, 1]", "pad = [[2, 1], [2, 1]]")

# Which convolutions are gemms.
GEMM = "lmhlo_gpu.gemm"
for layout, size, taps, options, kernel, remark in [
    ("NHWC", 7, 1, {}, GEMM, "becomes a gemm"),
    ("NCHW", 16, 1, {}, GEMM, "becomes a gemm"),
    ("NHWC", 5, 5, {"pad": 0}, GEMM, "becomes a gemm"),
    ("NCHW", 7, 1, {}, FORWARD, "too small or unaligned to be one each"),
    ("NCHW", 14, 1, {}, FORWARD, "too small or unaligned to be one each"),
    ("NHWC", 8, 1, {"stride": 2}, FORWARD, "it has groups, a stride, padding or holes"),
    ("NHWC", 8, 1, {"pad": 1}, FORWARD, "it has groups, a stride, padding or holes"),
    ("NHWC", 8, 1, {"groups": 2}, FORWARD, "it has groups, a stride, padding or holes"),
]:
    f = Network(layout)
    check(f, f.convolve(f.image(3, 8, size, size), 4, taps, **options), [kernel], remark)
f = Network("NHWC")
y = f.convolve(
    f.image(3, 8, 2, 2), 4, 2, pad=0, w=f.transpose(f.load("f16", 4, 8, 2, 2), 2, 3, 1, 0)
)
check(f, y, [FORWARD], "one stride cannot walk what it sums over")
for op in ("forward", "backwardinput", "backwardfilter"):
    case = Case(f"lmhlo_gpu.conv_{op}", "f16", 2, 8, 16, [Axis(7, 1)] * 2)
    assert GEMM in gpu_opt(function([case]), "--fuse-conv")
