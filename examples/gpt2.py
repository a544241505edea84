#!/usr/bin/env python3
"""GPT-2 continues a prompt, with a KV cache. Needs gpuir, jax, torch and transformers."""

import argparse
from collections.abc import Iterator
from functools import partial

import gpuir
import jax
import jax.numpy as jnp
import numpy as np
import torch
import transformers
from jax import Array, lax

NAME = "openai-community/gpt2"
Weights = dict[str, Array]
Cache = list[tuple[Array, Array]]  # Each layer's keys and values, by head and position.


def forward(w: Weights, tokens: Array, start: Array, cache: Cache) -> tuple[Array, Cache]:
    """Adds the tokens to the cache from position `start`, and gives the logits of the next one."""

    def dense(name: str, x: Array) -> Array:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name: str, x: Array) -> Array:
        x = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    heads, slots, width = cache[0][0].shape
    positions = start + jnp.arange(len(tokens))
    x, updated = w["wte.weight"][tokens] + w["wpe.weight"][positions], []
    for i, (keys, values) in enumerate(cache):
        qkv = dense(f"h.{i}.attn.c_attn", norm(f"h.{i}.ln_1", x))
        q, k, v = qkv.reshape(-1, 3, heads, width).transpose(1, 2, 0, 3)
        keys = lax.dynamic_update_slice(keys, k, (0, start, 0))
        values = lax.dynamic_update_slice(values, v, (0, start, 0))
        updated.append((keys, values))
        scores = q @ keys.swapaxes(1, 2) * width**-0.5
        scores = jnp.where(jnp.arange(slots) <= positions[:, None], scores, -jnp.inf)
        attended = (jax.nn.softmax(scores) @ values).swapaxes(0, 1).reshape(x.shape)
        x += dense(f"h.{i}.attn.c_proj", attended)
        hidden = jax.nn.gelu(dense(f"h.{i}.mlp.c_fc", norm(f"h.{i}.ln_2", x)))
        x += dense(f"h.{i}.mlp.c_proj", hidden)
    return w["wte.weight"] @ norm("ln_f", x[-1]), updated


def generate(
    model: transformers.GPT2LMHeadModel, prompt: list[int], count: int, device: str
) -> Iterator[Array]:
    """The logits of each greedy step."""
    w = {name: jnp.asarray(t.numpy()) for name, t in model.transformer.state_dict().items()}
    config = model.config
    shape = (config.n_head, len(prompt) + count, config.n_embd // config.n_head)
    cache = [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(config.n_layer)]
    lower = partial(jax.jit(forward, donate_argnums=3).lower, w)
    prefill, decode = (
        gpuir.compile(lower(jnp.zeros(length, int), 0, cache), device=device)
        for length in (len(prompt), 1)
    )
    logits, cache = prefill(w, jnp.array(prompt), 0, cache)
    yield logits
    for position in range(len(prompt), len(prompt) + count - 1):
        logits, cache = decode(w, logits.argmax(keepdims=True), position, cache)
        yield logits


def compare(model: transformers.GPT2LMHeadModel, prompt: list[int], ours: list[Array]) -> None:
    theirs = model.generate(
        torch.tensor([prompt]),
        attention_mask=torch.ones(1, len(prompt)),
        max_new_tokens=len(ours),
        do_sample=False,
        eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens, logits = theirs.sequences[0, len(prompt) :], torch.cat(theirs.logits).numpy()
    np.testing.assert_array_equal(np.argmax(ours, 1), tokens.numpy())
    error = np.abs(np.array(ours) - logits).max() / np.abs(logits).max()
    assert error < 1e-4, error
    print(f"transformers gives the same {len(ours)} tokens; the logits' error is {error:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Alan Turing theorized that computers would")
    parser.add_argument("--tokens", type=int, default=20, help="how many to add")
    parser.add_argument("--device", default="auto", help="hip, cuda or cpu")
    parser.add_argument("--check", action="store_true", help="compare with transformers")
    parser.add_argument(
        "--seeded", action="store_true", help="check random weights and tokens, with no download"
    )
    options = parser.parse_args()
    if options.device == "cpu":
        jax.config.update("jax_platforms", "cpu")
    if options.seeded:
        torch.manual_seed(0)
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval()
        for parameter in model.parameters():  # Biases start at 0, which would test nothing.
            parameter.data += 0.05 * torch.randn_like(parameter)
        prompt, show = torch.randint(model.config.vocab_size, (8,)).tolist(), str
    else:
        model = transformers.GPT2LMHeadModel.from_pretrained(NAME)
        tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        prompt, show = (
            tokenizer.encode(options.prompt) or [tokenizer.bos_token_id],
            tokenizer.decode,
        )
    room = model.config.n_positions - len(prompt)
    if not 0 < options.tokens <= room:
        parser.error(f"--tokens must be positive, and this prompt leaves room for {max(room, 0)}")

    steps = list(generate(model, prompt, options.tokens, options.device))
    print(show(prompt + [int(logits.argmax()) for logits in steps]))
    if options.check or options.seeded:
        compare(model, prompt, steps)


if __name__ == "__main__":
    main()
