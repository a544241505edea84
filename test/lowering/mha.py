"""Upstream's fMHA against NumPy, and what it becomes."""
# RUN: %python %s

import subprocess
import tempfile

import numpy as np
from arrays import evaluate, gpu_run, shaped

SIZES = {"b": 2, "h": 3, "g": 2, "q": 20, "k": 24, "l": 2, "d": 16, "v": 8, "1": 1}
normal = np.random.default_rng(0).normal


def dot(lhs, rhs, batch):
    """Gives the dimension numbers, and the letters of the result."""
    contracted = [x for x in lhs if x in rhs and x not in batch]
    fields = [
        f"{side}_{kind}_dimensions = {[letters.index(x) for x in paired]}"
        for kind, paired in [("batching", batch), ("contracting", contracted)]
        for side, letters in [("lhs", lhs), ("rhs", rhs)]
    ]
    free = [x for x in lhs + rhs if (x in lhs) != (x in rhs)]
    return f"#mhlo.dot<{', '.join(fields)}>", batch + "".join(free)


def check(dag, q, k, v, batches, *, mask=None, bias=None, activation=False, causal=False, unified):
    first, s = dot(q, k, batches[0])
    second, out = dot(s, v, batches[1])
    letters = {"q": q, "k": k, "v": v, "mask": mask, "bias": bias, "out": out, "scratch": "1"}
    letters["activation"] = activation and s
    x = {n: normal(size=[SIZES[c] for c in of]).astype("f2") for n, of in letters.items() if of}
    x["scratch"] = np.zeros(0, np.uint8)

    p = np.einsum(f"{q},{k}->{s}", x["q"], x["k"], dtype=float) * (0.25 if "Scale" in dag else 1)
    p = (p + x.get("bias", 0)) * x.get("mask", 1)
    if causal:
        p = np.where(np.tri(*p.shape[-2:], dtype=bool), p, -np.inf)
    if "Softmax" in dag:
        p = np.exp(p) / np.exp(p).sum(
            tuple(i for i, c in enumerate(s) if c not in out), keepdims=True
        )
    want = {
        "out": np.einsum(f"{s},{v}->{out}", p.astype("f2"), x["v"], dtype=float),
        "activation": p,
    }

    types = [shaped(array, "memref") for array in x.values()]
    ir = f"""func.func @main({", ".join(f"%{n}: {t}" for n, t in zip(x, types, strict=True))}) {{
  "lmhlo_gpu.fMHA"({", ".join("%" + name for name in x)}) {{
    operandSegmentSizes = array<i32: {", ".join(str(int(name in x)) for name in letters)}>,
    bmm1_dot_dimension_numbers = {first}, bmm2_dot_dimension_numbers = {second},
    intermediate_tensor_dimensions = {list(p.shape)},
    intermediate_tensor_layout = {list(range(p.ndim))[::-1]},
    algorithm_config = #lmhlo_gpu.fHMA_algorithm_config<algorithm = 0, knob_ids = [],
        knob_values = [], workspace_size = 0>,
    fmha_scale = 0.25, fused_mha_dag = #lmhlo_gpu<fused_mha_dag {dag}>, dropout_rate = 0.0,
    is_flash_attention = {str(causal).lower()}, is_causal_mask = {str(causal).lower()}
  }} : ({", ".join(types)}) -> ()
  return
}}"""
    got = evaluate(ir, list(x.values()), "--device=ref")
    for name in want.keys() & x.keys():
        scale = np.abs(want[name]).max()
        np.testing.assert_allclose(got[f"arg{list(x).index(name)}"], want[name], 0, 2e-3 * scale)
    values = subprocess.check_output(["gpu-opt", "-", "--to-values"], input=ir, text=True)
    assert "fMHA" not in values
    assert ("lmhlo_gpu.attention" in values) == unified, values
    return ir


USUAL = ("bhqd", "bhkd", "bhkv", ("bh", "bh"))
check("Softmax", *USUAL, unified=True)
check("SoftmaxDropout", *USUAL, causal=True, unified=True)
check("ScaleBiasSoftmax", *USUAL, bias="1hqk", unified=True)
check("ScaleMaskSoftmax", "qhd", "dkh", "vhk", ("h", "h"), mask="1qk", unified=True)
check("Softmax", "qd", "kd", "kv", ("", ""), unified=True)
turned = check(
    *("ScaleBiasMaskSoftmax", "bqhd", "dhbk", "kbvh", ("bh", "hb")),
    mask="b1qk",
    bias="bhqk",
    unified=True,
)

check("Default", *USUAL, unified=False)
check("Softmax", "bghqd", "bghkd", "bghkv", ("bgh", "bgh"), causal=True, unified=False)
check("Softmax", "bqd", "blkd", "blkv", ("b", "b"), unified=False)
check("Softmax", "bkd", "bqd", "bkv", ("b", "b"), unified=False)
kept = check(
    "ScaleBiasMaskSoftmax", *USUAL, mask="bhqk", bias="111k", activation=True, unified=False
)

for ir in (turned, kept):
    gpu_run(ir, "--device=cpu", "--verify")

# Its sizes may be symbolic.
flat = check("Softmax", "hqd", "hkd", "hkv", ("h", "h"), unified=True)
with tempfile.TemporaryDirectory() as folder:
    for i, shape in enumerate([(3, 20, 16), (3, 24, 16), (3, 24, 8)]):
        np.save(f"{folder}/arg{i}.npy", normal(size=shape).astype("f2"))
    symbolic = flat.replace("<3x20x", "<?x?x").replace("<3x24x", "<?x?x")
    gpu_run(symbolic, "--device=cpu", "--verify", f"--input={folder}")

# An empty batch gives an attention without heads.
empty = [np.zeros((0, *shape), "f2") for shape in [(20, 16), (24, 16), (24, 8)]]
for ir in (symbolic, flat.replace("<3x2", "<0x2").replace("[3, 20,", "[0, 20,")):
    for device in ("ref", "cpu"):
        assert evaluate(ir, empty, f"--device={device}")["arg3"].shape == (0, 20, 8)


def refuses(ir, old, new, message):
    assert old in ir
    assert message in gpu_run(ir.replace(old, new), "--device=ref", status=1)


refuses(turned, "rate = 0.0", "rate = 0.1", "not supported: a 'dropout_rate' above 0 needs cuDNN's")
refuses(kept, "attention = false", "attention = true", "what the mask and the activation hold")
refuses(turned, "ScaleBiasMask", "ScaleBias", "are not those that 'fused_mha_dag' names")
refuses(turned, "f16", "f64", "must be all f16, bf16 or f32")
bare = check("Default", *USUAL, unified=False)
refuses(bare, "mask = false", "mask = true", "'is_causal_mask' needs a softmax")
refuses(bare, "= [2, 3, 20, 24]", "= [2, 3, 24, 20]", "to be those of Q K, [2, 3, 20, 24]")
refuses(bare, "2x3x20x8", "2x3x20x9", "dimension 3 of output to equal dimension 3 of v")
refuses(bare, "2x3x24x8", "2x3x25x8", "dimension 2 of k to equal dimension 2 of v")
refuses(bare, "contracting_dimensions = [2]", "contracting_dimensions = []", "as many in lhs as")
refuses(bare, "contracting_dimensions = [2]", "contracting_dimensions = [1]", "twice in bmm2's")

# One that cannot run is still kept.
unknown = turned.replace("rate = 0.0", "rate = 0.1")
assert "fMHA" in subprocess.check_output(["gpu-opt", "-", "--fuse"], input=unknown, text=True)
