#!/usr/bin/env python3
"""Saves real inputs for gpt2_feed_forward.mlir, and NumPy's answer.

pip install numpy safetensors huggingface_hub
examples/gpt2_feed_forward.py data
gpu-run examples/gpt2_feed_forward.mlir --input=data --expect=data/expected
"""

import sys
from pathlib import Path

import numpy
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

TOKENS = 512


def main(folder: Path) -> None:
    model = load_file(hf_hub_download("openai-community/gpt2", "model.safetensors"))
    # Embeddings, normalised as the layer expects them.
    x = model["wte.weight"][1000 : 1000 + TOKENS] + model["wpe.weight"][:TOKENS]
    x = (x - x.mean(1, keepdims=True)) / numpy.sqrt(x.var(1, keepdims=True) + 1e-5)
    x = x * model["h.0.ln_2.weight"] + model["h.0.ln_2.bias"]
    bias = numpy.tile(model["h.0.mlp.c_fc.bias"], (TOKENS, 1))
    inputs = [array.astype(numpy.float16) for array in (x, model["h.0.mlp.c_fc.weight"], bias)]

    (folder / "expected").mkdir(parents=True, exist_ok=True)
    for i, array in enumerate(inputs):
        numpy.save(folder / f"arg{i}.npy", array)
    x, weights, bias = (array.astype(numpy.float64) for array in inputs)
    numpy.save(folder / "expected" / "arg3.npy", (x @ weights + bias).astype(numpy.float16))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
