# RUN: %python %s
"""Which kernels an attention gets, and what it takes beside its tensors."""

import re
import subprocess


def lower(q, k, target="sm_90a", element="bf16", options="", layout=""):
    q_type, k_type = (f"memref<{'x'.join(map(str, shape))}x{element}" for shape in (q, k))
    q_type, k_type = q_type + ">", k_type + layout + ">"
    program = f"""func.func @main(%q: {q_type}, %k: {k_type}, %v: {k_type}, %o: {q_type}) {{
      lmhlo_gpu.attention(%q, %k, %v, %o) {{{options}}}
          : ({q_type}, {k_type}, {k_type}, {q_type}) -> ()
      return
    }}"""
    command = ["gpu-opt", f"--compile=target={target}"]
    done = subprocess.run(command, input=program, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def choices(*arguments, **options):
    return re.findall(r'choice = "([^"]*)"', lower(*arguments, **options))


LONG, QUERY = (4, 16, 4096, 128), (1, 32, 1, 128)
assert choices(LONG, LONG) == ["wgmma 128x128"]
assert choices(LONG, LONG, "gfx942") == ["portable 128x64"]
assert choices(LONG, LONG, element="f32") == ["portable 128x32"]
assert choices(LONG, LONG, layout=", strided<[8454144, 528384, 129, 1]>") == ["portable 128x64"]
assert choices((1, 2, 64, 512), (1, 2, 64, 512)) == ["portable 64x64, 128 columns"]

# Decoding packs the heads of a group, and splits the keys only if the tiles are few.
assert choices((32, 32, 1, 128), (32, 8, 4096, 128)) == ["wgmma 64x128, 4 heads packed"]
assert choices(QUERY, (1, 8, 32768, 128)) == [
    "wgmma 64x128, 4 heads packed, 16 splits",
    "merge of splits",
]
window = "left_bound = 128, causal_mask_bottom_right = true"
assert len(choices(QUERY, (1, 8, 32768, 128), options=window)) == 1

# Nothing is allocated for long sequences, and a band counts only its own work.
long = lower((1, 8, 128000, 128), (1, 8, 128000, 128), options="causal_mask = true")
assert "memref.alloc" not in long
assert f"arith.constant {8 * (128000 * 128001 // 2) * 4 * 128} " in long

assert "has more keys than the limit of 536870912" in lower(QUERY, (1, 8, 2**29 + 1, 128))
assert "attention has more keys than the limit" in lower(QUERY, (1, 8, "?", 128))
