"""Runs gpu-run --verify on attentions that sit at the edges of the flash kernels.

attention_cases.py crowds options together. These have one or two each, as real programs do, and so
reach the paths that an option would switch off.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from attention_op import Tensor, attention, lengths

LOWEST = float(np.finfo(np.float32).min)
CAUSAL, FROM_BOTTOM = {"right_bound": 0}, {"causal_mask_bottom_right": True}
MASKING = """
    %never = mhlo.constant dense<0xFF800000> : tensor<f32>
    %new = mhlo.select %capture_element, %s, %never : tensor<i1>, tensor<f32>"""


class Case:
    def __init__(self, batches, heads=(6, 2), size=(200, 333), width=(64, 64), element="f16"):
        self.random = np.random.default_rng(0)
        self.batches, self.heads, (self.queries, self.keys) = batches, heads[0], size
        shapes = [(heads[0], size[0], width[0]), *((heads[1], size[1], w) for w in width)]
        matrices = (self.normal(batches, *shape) for shape in shapes)
        self.op = attention(*matrices, element, attn_scale_value=max(width[0], 1) ** -0.5)
        self.tensors = self.op.tensors

    def normal(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def set(self, **attributes):
        self.op.attributes |= attributes
        return self

    def sharpen(self, factor):
        return self.set(attn_scale_value=self.op.attributes["attn_scale_value"] * factor)

    def order(self, names, *order):
        for name in names:
            self.tensors[name].order = order
        return self

    def symbolic(self, *dimensions):
        for name in "qkvo":
            self.tensors[name].symbolic = dimensions
        return self

    def outputs(self, *names):
        rows = np.zeros((self.batches, self.heads, self.queries, 1))
        self.tensors |= {name: Tensor(rows, "f32") for name in names}
        return self

    def sink(self):
        self.tensors["sink_token"] = Tensor(3 * self.normal(1, self.heads, 1, 1), "f32")
        return self

    def bias(self, element, fill=None):
        """With a fill, some rows have nothing else, and some only at first."""
        values = self.normal(self.batches, 1, self.queries, self.keys)
        if fill:
            values[:, :, ::3] = values[:, :, 1::3, : self.keys // 2] = fill
        self.tensors["attn_mask"] = Tensor(values, element)
        return self

    def mask(self):
        self.tensors["capture"] = Tensor(self.normal(self.heads, self.queries, self.keys) > 0, "i1")
        self.op.region = MASKING
        return self

    def dropout(self, scale):
        keeps = self.normal(1, 1, self.queries, self.keys) > 0
        self.tensors["dropout_mask"] = Tensor(keeps, "f16")
        self.tensors["dropout_scale"], self.tensors["amax_s"] = (
            Tensor(scale, "f32"),
            Tensor(0, "f32"),
        )
        self.tensors["v"].values /= 64
        return self

    def lengths(self):
        keys = self.random.integers(self.keys + 1, size=self.batches)
        for name in "kv":
            for batch, length in enumerate(keys):
                self.tensors[name].values[batch, :, length:] = np.nan
        self.tensors["seq_len_q"] = lengths(*[self.queries] * self.batches)
        self.tensors["seq_len_kv"] = lengths(*keys)
        return self

    def pages(self, size):
        self.lengths()
        table = self.random.permutation(self.batches * self.keys // size)
        for name in "kv":
            _, heads, _, width = self.tensors[name].values.shape
            pages = self.tensors[name].values.swapaxes(1, 2).reshape(-1, size, heads, width)
            self.tensors[name].values = pages.swapaxes(1, 2)[np.argsort(table)]
            self.tensors[f"page_table_{name}"] = Tensor(
                table.reshape(self.batches, 1, -1, 1), "i32"
            )
        return self

    def blocks(self):
        shape = (self.batches, self.heads, -(-self.queries // 128), -(-self.keys // 1024))
        self.tensors["block_mask"] = Tensor(self.random.integers(256, size=shape), "ui8")
        return self


def cases(n):
    """With more batches `n`, tiles grow taller and each persistent block takes several."""
    wide, decoding = {"width": (128, 128), "element": "bf16"}, (1, 2304)
    return {
        "plain": lambda: Case(n),
        "one_key": lambda: Case(n, size=(1, 1)),
        "one_step": lambda: Case(n, size=(200, 5), **wide),
        "causal": lambda: Case(n, size=(400, 400)).set(**CAUSAL).outputs("stats"),
        "first_rows_empty": lambda: Case(n, size=(333, 100), **wide).set(**FROM_BOTTOM),
        "last_rows_empty": lambda: Case(n, size=(400, 100)).set(left_bound=70, right_bound=9),
        "diagonal": lambda: Case(n).set(left_bound=1, **CAUSAL),
        "huge_bounds": lambda: Case(n).set(left_bound=2**40, right_bound=2**31 - 1),
        "moving_maximum": lambda: Case(n, **wide).sharpen(12).set(left_bound=150, **FROM_BOTTOM),
        "huge_scores": lambda: Case(n).sharpen(1e9).outputs("stats"),
        "zero_scale": lambda: Case(n).sharpen(0).set(**CAUSAL),
        "width_256": lambda: Case(n, (3, 3), width=(256, 256)).set(**CAUSAL),
        "width_192_80": lambda: Case(n, (3, 3), width=(192, 80), element="bf16"),
        "values_512": lambda: Case(n, (2, 1), width=(72, 512)).outputs("stats"),
        "heads_last": lambda: Case(n, size=(260, 260), **wide).order("qkvo", 0, 2, 1, 3),
        "keys_turned": lambda: Case(n, size=(200, 328), **wide).order("k", 0, 1, 3, 2),
        "values_turned": lambda: Case(n, (3, 3), (200, 328), (256, 256)).order("v", 0, 1, 3, 2),
        "result_turned": lambda: Case(n).order("o", 0, 1, 3, 2),
        "sink": lambda: Case(n).sink().set(left_bound=128, **CAUSAL).outputs("stats"),
        "bias_f16": lambda: Case(n, size=(300, 328)).bias("f16").set(left_bound=99),
        "bias_f32": lambda: Case(n, size=(300, 332), **wide).bias("f32"),
        "bias_odd": lambda: Case(n).bias("f16"),
        "finite_fill": lambda: Case(n, (3, 3), (200, 384)).bias("f32", LOWEST),
        "infinite_fill": lambda: Case(n, (3, 3), (200, 384)).bias("f16", -np.inf),
        "boolean_mask": lambda: Case(n, (3, 3), (200, 336)).mask(),
        "huge_dropout_scale": lambda: Case(n).dropout(-1e5),
        "block_mask": lambda: Case(n, (2, 1), (300, 1100)).blocks(),
        "lengths": lambda: Case(n, **wide).lengths().set(**FROM_BOTTOM),
        "pages_16": lambda: Case(n, size=(200, 336), **wide).pages(16),
        "pages_256": lambda: Case(n, size=(70, 512)).pages(256),
        "symbolic": lambda: Case(n, (8, 2), **wide).symbolic(0, 2).set(**CAUSAL),
        "decode": lambda: Case(n, (8, 2), decoding, **wide).outputs("stats"),
        "decode_split": lambda: Case(1, (8, 2), decoding, **wide).sink().outputs("max", "sum_exp"),
        "decode_symbolic": lambda: Case(2, (8, 2), decoding).symbolic(0, 2).lengths(),
        "decode_paged": lambda: Case(3, (7, 1), (3, 2304), **wide).pages(32).set(**FROM_BOTTOM),
        "decode_71_heads": lambda: Case(2, (71, 1), decoding),
        "decode_f32": lambda: Case(1, (4, 1), decoding, (80, 130), "f32"),
        "no_keys": lambda: Case(n, size=(20, 0)).outputs("sum_exp"),
        "no_keys_symbolic": lambda: Case(n, size=(20, 0)).symbolic(0, 2).set(empty_rows="NAN"),
        "no_queries_symbolic": lambda: Case(n, size=(0, 20)).symbolic(0, 2),
    }


def run(name, make, options, flags):
    op = make().op
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.mlir").write_text(str(op))
        command = ["gpu-run", f"{folder}/main.mlir", *flags]
        if options.compile_only:
            command.append(f"--compile-only={options.compile_only}/{name}")
        else:
            op.save_inputs(folder)
            command += [f"--input={folder}", "--verify"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{name} fails: {done.stderr}" if done.returncode else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to gpu-run.")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PREFIX")
    parser.add_argument("--batches", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--compile-only", metavar="FOLDER")
    options, flags = parser.parse_known_args()
    chosen = [c for c in cases(options.batches).items() if c[0].startswith(tuple(options.only))]
    with ThreadPoolExecutor(options.jobs) as pool:
        failures = [
            line for line in pool.map(lambda case: run(*case, options, flags), chosen) if line
        ]
    print(*failures, f"{len(chosen)} cases, {len(failures)} failed", sep="\n")
    return bool(failures or not chosen)


if __name__ == "__main__":
    sys.exit(main())
