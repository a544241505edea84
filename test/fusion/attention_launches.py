# RUN: %python %s
"""Whole programs whose attention must be one launch with no buffer for the scores."""

import subprocess

from arrays import evaluate, gpu_run
from attention_forms import INF, Form


def gpu_opt(source, *flags):
    return subprocess.check_output(["gpu-opt", *flags], input=source, text=True)


def check(program, result, launches=1, run=False):
    source = program.text([result])
    fused = gpu_opt(source, "--fuse-attention")
    assert fused.count("lmhlo_gpu.attention(") == 1 and "rewrite(" not in fused, fused
    assert "mhlo.dot" not in fused or launches > 1, fused
    kernels = gpu_opt(source, "--fuse", "--to-buffers")
    assert launches > 1 or kernels.count("memref.alloc") == 1, kernels
    # With symbolic sizes the lowering may split the keys, and then merges them in a second launch.
    for target in () if program.symbolic else ("gfx942", "sm_90a"):
        lowered = gpu_opt(source, f"--compile=target={target}")
        assert lowered.count("hip.launch") == launches, (target, lowered.count("hip.launch"))
    if run:
        gpu_run(source, "--device=cpu", "--verify")
    return fused


def gemm_softmax_gemm(**sizes):
    """Keys and values are both transposed, and the reductions keep their axis."""
    f = Form("f16", "", {"b": 1, "h": 12} | sizes)
    q, k, v = f.floats("bhid"), f.floats("bhjd"), f.floats("bhej")
    s = f.dot(q, f.arrange(k, "bhdj"), "d", "f16")

    def along_keys(x, name, initial):
        kept = f.reshape(f.reduce(x, name, initial, "j"), ["b", "h", "i", ""])
        return f.broadcast(kept, "bhij", range(4))

    e = f.apply("exponential", f.apply("subtract", s, along_keys(s, "maximum", -INF)))
    p = f.apply("divide", e, along_keys(e, "add", 0))
    fused = check(f, f.dot(p, f.arrange(v, "bhje"), "j", "f16"), run=sizes["i"] < 256)
    before = fused.partition("lmhlo_gpu.attention(")[0]
    assert '"mhlo.transpose"(%arg1)' in before and '"mhlo.transpose"(%arg2)' in before, fused


gemm_softmax_gemm(i=256, j=256, d=256, e=256)
gemm_softmax_gemm(i=19, j=37, d=24, e=40)


def unfilled(element, symbolic="", **sizes):
    """A form that is only compiled, so its inputs need no values."""
    f = Form(element, symbolic, sizes)
    f.floats = lambda dims, element=element: f.argument(dims, element, lambda shape: 0)
    return f


f = unfilled("bf16", b=4, h=16, i=4096, j=4096, d=128, e=128)
check(f, f.attend(f.apply("multiply", f.scores(), 128**-0.5)))

f = unfilled("f16", b=16, h=12, i=1024, j=1024, d=64, e=64)
s = f.apply("select", f.causal(), f.apply("multiply", f.scores(), 0.125), -INF)
assert "right_bound = 0" in check(f, f.attend(s))

# Grouped heads in the layout [batch, length, heads, width], folded for the products.
for symbolic in ("", "b"):
    f = unfilled("bf16", symbolic, b=4, h=2, g=4, i=2048, j=2048, d=64, e=64)
    q = f.arrange(f.floats(["b", "i", "hgd"]), ["bhg", "i", "d"])
    k, v = (f.arrange(f.floats(["b", "j", "h" + x]), ["bhg", "j", x]) for x in "de")
    o = f.dot(f.convert(f.softmax(f.dot(q, k, "d", "f32")), "bf16"), v, "j", "f32")
    check(f, f.convert(f.arrange(o, ["b", "i", "hge"]), "bf16"))

# A block of GPT-2: one launch for each projection, and one for the attention.
f = unfilled("f16", b=8, h=12, i=1024, j=1024, d=64, e=64, m=768, t=3)
packed = f.dot(f.floats("bim"), f.floats(["m", "thd"]), "m", "f16")


def third(n):
    lists = {"start_indices": [0, 0, 768 * n], "limit_indices": [8, 1024, 768 * n + 768]}
    text = "".join(f"{key} = dense<{value}> : tensor<3xi64>, " for key, value in lists.items())
    part = f.op("slice", [packed], ["b", "i", "hd"], "f16", text + "strides = array<i64: 1, 1, 1>")
    return f.arrange(part, "bhid")


s = f.dot(third(0), f.arrange(f.rename(third(1), "i", "j"), "bhdj"), "d", "f16")
s = f.apply("select", f.causal(), f.apply("divide", s, 8), -65504)
o = f.dot(f.softmax(s), f.rename(third(2), "id", "je"), "j", "f16")
check(f, f.dot(f.arrange(o, ["b", "i", "he"]), f.floats(["he", "m"]), "he", "f16"), launches=3)

# Without any keys, a plain softmax has no NaN to give, and the second product sums nothing.
empty = Form("f16", "j", {"j": 0})
fused = check(empty, empty.attend(empty.scores()))
for device in ("ref", "cpu"):
    assert not evaluate(fused, empty.inputs, f"--device={device}")["out0"].any()
