"""Convolutions that force each part of the implicit gemm.

window_cases.py print SET             one function
window_cases.py verify SET FLAG...    gpu-run --verify
"""

import sys

from convolution_cases import Axis, Case, function, verify

FORWARD, FUSED = "lmhlo_gpu.conv_forward", "lmhlo_gpu.conv_forward_fused_with_side_input"
INPUT, FILTER = "lmhlo_gpu.conv_backwardinput", "lmhlo_gpu.conv_backwardfilter"
NCHW = {role: [0, 1, 2, 3] for role in "xwy"}
HWIO = {"w": [2, 3, 1, 0]}


def same(size, taps, stride=1):
    return Axis(size, taps, stride, taps // 2, taps // 2)


def phases():
    """Of unequal lengths, without taps, side by side in the columns, and too many to launch."""
    yield Case(INPUT, "f16", 2, 8, 16, [same(9, 3, 2), same(12, 1, 2)])
    yield Case(INPUT, "f32", 2, 3, 8, [Axis(32, 16, 16), Axis(23, 4, 2, 1, 2, reversed=True)])
    yield Case(FUSED, "bf16", 1, 8, 8, [Axis(11, 4, 4, 3, -2, 6, 2)], activation="Relu")
    yield Case(FORWARD, "f16", 1, 8, 5, [Axis(4, 21, 1, 20, 20, 20, 3)])


def halo():
    tuning = 'kernel = "halo"'
    yield Case(FORWARD, "f16", 2, 3, 64, [same(70, 7, 2), same(67, 7, 2)], tuning=tuning)
    axes = [Axis(40, 3, 1, -2, 3, 1, 2, True), Axis(50, 4, 3, 5, 0, 1, 2)]
    yield Case(FUSED, "bf16", 3, 1, 70, axes, orders=NCHW, tuning=f"{tuning}, tile = [128, 32]")
    yield Case(FORWARD, "i8", 2, 8, 13, [same(20, 3)] * 2, result="f32", tuning=tuning)


def hopper_cases():
    square = [same(19, 3), same(21, 3)]
    uneven = [Axis(30, 3, 2, 4, -1, 1, 3), Axis(37, 2, 3, -2, 5, reversed=True)]
    cube = [Axis(7, 2, 1, 1, 0), same(12, 3, 2), Axis(9, 3, 1, 0, 3, 1, 2)]
    for op in (FORWARD, INPUT, FILTER):
        yield Case(op, "f16", 9, 128, 192, square), ""
        yield Case(op, "bf16", 5, 72, 40, square, orders=HWIO), ""
        yield Case(op, "f16", 6, 45, 77, square, orders=NCHW), ""
        yield Case(op, "f16", 3, 64, 64, square, groups=3), ""
        yield Case(op, "bf16", 3, 64, 96, cube), ""
        yield Case(op, "f16", 3, 64, 64, [Axis(900, 5, 2, 130, 7, 1, 70)]), ""
        yield Case(op, "f16", 7, 64, 128, square, symbolic=True), ""
        yield Case(op, "f16", 1, 64, 64, [same(1, 1), same(50, 3)]), ""
        for cluster in ([2, 1], [1, 2], [2, 4]):
            yield Case(op, "f16", 40, 128, 256, square), f", tile = [128, 64], cluster = {cluster}"
        yield Case(op, "f16", 2, 320, 320, square), ", split = 4"
    for op in (FUSED, FILTER):
        yield Case(op, "f16", 5, 64, 136, uneven), ""
        yield Case(op, "f16", 5, 256, 64, [same(28, 1, 2)] * 2), ""
    yield Case(INPUT, "f16", 5, 128, 64, [same(27, 3, 2), same(28, 3, 2)]), ""
    yield Case(INPUT, "bf16", 5, 64, 64, [Axis(28, 4, 2, 1, 1), Axis(28, 2, 2)]), ""
    yield Case(FUSED, "i8", 5, 160, 64, square, bias="f32", scale=2**-9), ""
    yield Case(FORWARD, "f16", 60, 64, 64, [same(56, 3)] * 2), ", tile = [256, 64]"
    yield Case(FORWARD, "f16", 1, 64, 64, square), ", tile = [16, 32]"


def hopper():
    for case, choices in hopper_cases():
        case.tuning = f'target = "sm_90a", kernel = "wgmma"{choices}'
        yield case


def compiled():
    """One of each kind, for a compiler."""
    yield next(halo())
    yield from list(hopper())[4::12]


if __name__ == "__main__":
    command, name, *flags = sys.argv[1:]
    cases = {f.__name__: f for f in (phases, halo, hopper, compiled)}[name]()
    if command == "verify":
        sys.exit(verify(dict(enumerate(cases)), *flags) > 0)
    print(function(list(cases)))
