"""An attention's random inputs, its errors at run time, and what --verify catches in it."""
# RUN: %python %s

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from arrays import gpu_run
from attention_cases import Builder, choose
from attention_op import Tensor, attention, lengths

normal = np.random.default_rng(0).normal


def opt(ir, *flags):
    return subprocess.check_output(["gpu-opt", "-", *flags], input=ir, text=True)


def random_outputs(ir, *flags):
    with tempfile.TemporaryDirectory() as folder:
        gpu_run(ir, f"--output={folder}", *flags)
        return {path.stem: np.load(path) for path in Path(folder).iterdir()}


# Random inputs are valid for any options, and leave enough finite results to verify.
for number, choice in enumerate(choose(seed=2)):
    if not choice["symbolic"]:
        gpu_run(str(Builder(choice, number).build()), "--device=ref", "--verify")

# They stay so through conversions, views of bytes and temporaries, and in a saved module. With
# scores of 0, sum_exp counts the keys.
PACKED = """
!q = memref<64x1x2x8xf16>
!pool = memref<5x1x4x8xf16>
!lengths = memref<64x1x1x1xi32>
!wide = memref<64x1x1x1xi64>
!table = memref<64x1x3x1xi32>
!rows = memref<64x1x2x1xf32>
func.func @main(%bytes: memref<1280xi8>, %q: !q, %pool: !pool, %nq: !lengths, %o: !q, %sum: !rows) {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %wide = memref.view %bytes[%c0][] : memref<1280xi8> to !wide
  %table = memref.view %bytes[%c512][] : memref<1280xi8> to !table
  %nk = memref.alloc() : !lengths
  "lmhlo.convert"(%wide, %nk) : (!wide, !lengths) -> ()
  lmhlo_gpu.attention(%q, %pool, %pool, %o, seq_len_q = %nq, seq_len_kv = %nk, sum_exp = %sum,
      page_table_k = %table, page_table_v = %table) {attn_scale_value = 0.0}
      : (!q, !pool, !pool, !q, !lengths, !lengths, !rows, !table, !table) -> ()
  return
}"""
want = random_outputs(PACKED, "--device=ref")
counts = set(want["arg5"].flat)
assert {0, 12} < counts <= set(range(13))
assert len(counts) > 8
lowered = opt(PACKED, "--compile=target=gfx942")
got = random_outputs(lowered, "--device=cpu")
assert (got["arg5"] == want["arg5"]).all()
np.testing.assert_allclose(got["arg4"], want["arg4"], atol=4e-3)
message = gpu_run(lowered.replace('"length"', '"height"'), "--device=cpu", status=1)
assert "has a 'hip.random' that is not as gpu-opt writes it" in message

# A limit may be the size of another input.
x = np.ones((9, 1, 3, 8))
op = attention(x, x, x, seq_len_q=lengths(*[0] * 9), seq_len_kv=lengths(*[0] * 9))
for name in "qkvo":
    op.tensors[name].symbolic = (2,)
op.on_values = True
given = [f"--input={i}=dense<1.0> : tensor<9x1x3x8xf32>" for i in range(3)]
o = random_outputs(str(op), "--device=ref", "--random-inputs", *given)["out0"]
assert set(o.flat) == {0, 1}


def paged(queries=(2, 2), keys=(5, 4), pages=(0, 1, 2, -1), **options):
    pool, table = normal(size=(3, 1, 4, 8)), Tensor(np.reshape(pages, (2, 1, 2, 1)), "i32")
    options |= {"seq_len_q": lengths(*queries), "seq_len_kv": lengths(*keys)}
    q = normal(size=(2, 1, 2, 8))
    return attention(q, pool, pool, page_table_k=table, page_table_v=table, **options)


# Lengths and used pages that are out of range, in the interpreter and in both ways of lowering.
REF, CPU = ("--device=ref",), ("--device=cpu",)
for flags, options in [(REF, {}), (CPU, {}), (CPU, {"implementation": "COMPOSITE"})]:
    paged(**options).run(*flags, "--verify")
    for wrong, what in [
        ({"queries": (2, 3)}, "length"),
        ({"keys": (-1, 4)}, "length"),
        ({"keys": (9, 4)}, "length"),
        ({"keys": (5, 5)}, "page"),
        ({"pages": (0, 3, 2, 0)}, "page"),
    ]:
        message = paged(**wrong, **options).fail(*flags)
        error = message.split("<stdin>:2:3: error: ")[1].splitlines()[0]
        assert what in error, message
message = paged(keys=(9, 4)).fail(*CPU, "--verify")
assert "seq_len_kv is 9 in batch 0, and must be from 0 to 8" in message
assert "entry 1 of page_table_k is -1 in batch 1, and there are 3" in paged(keys=(5, 5)).fail(*REF)


def refuses(op, rule, **symbolic):
    for name, dimensions in symbolic.items():
        op.tensors[name].symbolic = dimensions
    for flags in (REF, CPU):
        assert f":2:3: error: 'lmhlo_gpu.attention' op expects {rule}" in op.fail(*flags)
    # Each pass checks sizes again, and must find that these are checked already.
    assert opt(str(op), "--compile=target=gfx942").count(rule) == 1


# Rules about symbolic sizes hold when they are known.
q, k = np.zeros((1, 3, 130, 8)), np.zeros((1, 2, 4, 8))
refuses(attention(q, k, k), "the heads of q to be divisible by those of k", q=(1,), o=(1,))
refuses(attention(q, k[:, :0], k[:, :1]), "dimension 1 of k to be at least 1", k=(1,))
op = attention(q, q, q, block_mask=Tensor(np.zeros((1, 3, 1, 1)), "i8"))
refuses(op, "dimension 2 of block_mask to be the queries over 128", q=(2,), o=(2,))
op = paged(attn_mask=Tensor(np.zeros(9), "f32"))
refuses(op, "dimension 2 of page_table_k to be at least the pages", attn_mask=(0,))
op = paged(dropout_mask=Tensor(np.ones((1, 1, 2, 7)), "f32"), dropout_scale=Tensor(1, "f32"))
refuses(op, "dimension 3 of dropout_mask to be the number of keys", page_table_k=(2,))

# --verify catches a band that is one key too wide, even in bf16 and among 613 keys.
with tempfile.TemporaryDirectory() as folder:
    compiler = Path(folder, "c++")
    compiler.write_text('#!/bin/sh\nsed "s/\\b613/614/" | c++ "$@"\n')
    compiler.chmod(0o755)
    q, k, v = normal(size=(3, 1, 1, 640, 16))
    op = attention(q, k, v, "bf16", left_bound=613, right_bound=0, attn_scale_value=0.25)
    op.run(*CPU, "--verify")
    os.environ |= {"CXX": str(compiler), "GPUIR_CACHE": folder}
    message = op.fail(*CPU, "--verify", status=2)
    assert "the first is [0, 0, 61" in message, message

    # It also catches a scale that is too large after a projection, whose ordinary random weights
    # would leave one key to each row.
    PROJECTED = """
!x = tensor<1x1x64x256xbf16>
!w = tensor<256x256xbf16>
func.func @main(%x: !x, %w: !w, %k: !x, %v: !x) -> !x {
  %q = "mhlo.dot_general"(%x, %w) {dot_dimension_numbers = #mhlo.dot<
      lhs_contracting_dimensions = [3], rhs_contracting_dimensions = [0]>} : (!x, !w) -> !x
  %o = lmhlo_gpu.attention(%q, %k, %v) {attn_scale_value = SCALE} : (!x, !x, !x) -> !x
  return %o : !x
}"""
    gpu_run(PROJECTED.replace("SCALE", "0.5"), *CPU, "--verify")
    compiler.write_text('#!/bin/sh\nsed "s/SCALE = 0.375f/SCALE = 0.75f/" | c++ "$@"\n')
    gpu_run(PROJECTED.replace("SCALE", "0.375"), *CPU, "--verify", status=2)
