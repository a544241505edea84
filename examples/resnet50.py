#!/usr/bin/env python3
"""ResNet-50 classifies a picture. Needs gpuir, jax, torch, transformers and pillow."""

import argparse

import gpuir
import jax
import jax.numpy as jnp
import numpy as np
import torch
import transformers
from jax import Array, lax
from PIL import Image, ImageOps

NAME = "microsoft/resnet-50"
DEPTHS = (3, 4, 6, 3)
Weights = dict[str, Array]


def forward(w: Weights, x: Array) -> Array:
    def convolve(name: str, x: Array, stride: int = 1) -> Array:
        kernel = w[f"resnet.{name}.convolution.weight"]
        padding = [(len(kernel) // 2,) * 2] * 2
        x = lax.conv_general_dilated(
            x, kernel, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        mean, variance, scale, shift = (
            w[f"resnet.{name}.normalization.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        return (x - mean) * lax.rsqrt(variance + 1e-5) * scale + shift

    x = jax.nn.relu(convolve("embedder.embedder", x, 2))
    x = lax.reduce_window(
        x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), [(0, 0), (1, 1), (1, 1), (0, 0)]
    )
    for stage, depth in enumerate(DEPTHS):
        for i in range(depth):
            name, stride = f"encoder.stages.{stage}.layers.{i}", 2 if stage and not i else 1
            y = jax.nn.relu(convolve(f"{name}.layer.0", x))
            y = jax.nn.relu(convolve(f"{name}.layer.1", y, stride))
            shortcut = x if i else convolve(f"{name}.shortcut", x, stride)
            x = jax.nn.relu(convolve(f"{name}.layer.2", y) + shortcut)
    return x.mean((1, 2)) @ w["classifier.1.weight"].T + w["classifier.1.bias"]


def read_pixels(path: str) -> Array:
    """The middle 224 x 224 of the upright picture, once its shorter side is 256."""
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    width, height = (side * 256 // min(picture.size) for side in picture.size)
    left, top = (width - 224) // 2, (height - 224) // 2
    pixels = np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC)) / 255
    pixels = pixels[None, top : top + 224, left : left + 224]
    return jnp.asarray((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])


def seeded_model() -> transformers.ResNetForImageClassification:
    torch.manual_seed(0)
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(num_labels=1000))
    for name, tensor in model.state_dict().items():  # A new batch norm would test nothing.
        if "normalization" in name and tensor.ndim:
            tensor += 0.2 * torch.rand_like(tensor) - 0.1
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("picture", nargs="?")
    source.add_argument(
        "--seeded", action="store_true", help="check random weights and pixels, with no download"
    )
    parser.add_argument("--device", default="auto", help="hip, cuda or cpu")
    parser.add_argument("--check", action="store_true", help="compare with transformers")
    options = parser.parse_args()
    if options.device == "cpu":
        jax.config.update("jax_platforms", "cpu")
    if options.seeded:
        model, x = seeded_model(), jnp.asarray(torch.randn(1, 224, 224, 3).numpy())
    else:
        try:
            x = read_pixels(options.picture)
        except OSError as problem:
            parser.error(str(problem))
        model = transformers.ResNetForImageClassification.from_pretrained(NAME)

    w = {
        name: jnp.asarray((t.permute(2, 3, 1, 0) if t.ndim == 4 else t).numpy())
        for name, t in model.state_dict().items()
    }
    classify = gpuir.compile(jax.jit(forward).lower(w, x), device=options.device)
    logits = classify(w, x)[0]
    best = np.argsort(-logits)[:5].tolist()
    for label in best:
        print(f"{jax.nn.softmax(logits)[label]:7.2%}  {model.config.id2label[label]}")

    if options.check or options.seeded:
        theirs = model(torch.tensor(np.array(x)).permute(0, 3, 1, 2)).logits[0].detach().numpy()
        np.testing.assert_array_equal(best, np.argsort(-theirs)[:5])
        error = np.abs(logits - theirs).max() / np.abs(theirs).max()
        assert error < 1e-4, error
        print(f"transformers gives the same five classes; the logits' error is {error:.1e}")


if __name__ == "__main__":
    main()
