"""Runs gpu-run --verify on attentions that cover every valid pair of options.

At least half have 16-bit elements and contiguous, aligned rows of up to 256, as the Hopper kernel
needs, and those cover every pair among themselves. Whatever lies past a length is NaN, or a page
number that is out of range.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from attention_op import FP8, Attention, Tensor

FLAG = [False, True]
BIASES = {"keys": "k", "matrix": "qk", "heads": "h1k", "rows": "b1q1", "full": "bhqk"}
BANDS = {
    "causal": {"causal_mask": True},
    "causal_bottom": {"causal_mask_bottom_right": True},
    "window": {"left_bound": 77, "right_bound": 0},
    "narrow": {"left_bound": 3, "right_bound": 2},
    "left": {"left_bound": 130, "right_bound": -1},
    "right": {"right_bound": 35},
}
ALIGNED_WIDTHS = [(64, 64), (128, 128), (256, 256), (192, 128), (40, 104), (8, 16)]
OPTIONS = {
    "element": ["f16", "bf16", "f32", "f8E4M3FN", "f8E5M2", "other_fp8"],
    "wide_output": FLAG,
    "factors": [None, "some", "all"],
    "layout": ["bhsd", "bshd", "padded", "values", "transposed", "unaligned"],
    "widths": [*ALIGNED_WIDTHS, (1, 3), (31, 17), (512, 512)],
    "heads": [(2, 2, 2), (4, 2, 2), (3, 1, 1), (6, 2, 3)],
    "sizes": [(256, 384), (131, 197), (270, 70), (5, 3), (1, 1100), (4, 2077)],
    "symbolic": ["", "b", "qk", "bhqk"],
    "lengths": [None, "given", "padding_mask"],
    "paging": [None, "k", "v", "kv", "kv_stated"],
    "page": [None, 7, 16, 64],
    "bias": [None, *BIASES],
    "bias_element": [None, "f32", "f16", "bf16", "f8E5M2", "f32_with_infinities"],
    "scale": [None, "constant", "negative", "tensor"],
    "band": [None, *BANDS],
    "alignment": [None, "TOP_LEFT", "BOTTOM_RIGHT"],
    "dropout": [None, "i64", "i32", "zero", "mask"],
    "region": [None, "soft_cap", "positions", "captures"],
    **dict.fromkeys(["alibi", "sink", "block_mask", "nan_rows"], FLAG),
    **dict.fromkeys(["stats", "max", "sum_exp", "rng_dump", "amax_s", "amax_o"], FLAG),
}
HOPPER_OPTIONS = OPTIONS | {
    "element": ["f16", "bf16"],
    "layout": ["bhsd", "bshd", "values"],
    "widths": ALIGNED_WIDTHS,
    "page": [None, 16, 64],
}
# Options that depend on each other. None is in two rules.
RULES = {
    ("element", "wide_output", "factors"): lambda e, wide, f: "8" in e or not (wide or f),
    ("lengths", "paging", "page"): lambda n, side, page: (n and page) if side else not page,
    ("bias", "bias_element"): lambda bias, element: bool(bias) == bool(element),
    ("band", "alignment"): lambda band, a: not a or (band and "causal" not in band),
    ("dropout", "rng_dump"): lambda kind, dump: not dump or kind in ("i64", "i32", "zero"),
}

REGIONS = {
    "soft_cap": (
        """
    %cap = mhlo.constant dense<2.0> : tensor<f32>
    %share = mhlo.divide %s, %cap : tensor<f32>
    %bent = mhlo.tanh %share : tensor<f32>
    %new = mhlo.multiply %bent, %cap : tensor<f32>""",
        lambda s, b, h, i, j: 2 * np.tanh(s / 2),
    ),
    "positions": (
        """
    %batch = mhlo.convert %b : (tensor<i64>) -> tensor<i32>
    %0 = mhlo.add %batch, %h : tensor<i32>
    %1 = mhlo.multiply %0, %i : tensor<i32>
    %2 = mhlo.add %1, %h : tensor<i32>
    %3 = mhlo.add %2, %j : tensor<i32>
    %five = mhlo.constant dense<5> : tensor<i32>
    %rest = mhlo.remainder %3, %five : tensor<i32>
    %one = mhlo.constant dense<1> : tensor<i32>
    %keep = mhlo.compare GT, %rest, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %never = mhlo.constant dense<0xFF800000> : tensor<f32>
    %new = mhlo.select %keep, %s, %never : tensor<i1>, tensor<f32>""",
        lambda s, b, h, i, j: np.where(((b + h) * i + h + j) % 5 > 1, s, -np.inf),
    ),
    "captures": (
        """
    %gain = mhlo.convert %capture_gain_element : (tensor<f16>) -> tensor<f32>
    %scaled = mhlo.multiply %s, %gain : tensor<f32>
    %new = mhlo.select %capture_keep_element, %scaled, %capture_fill_element
        : tensor<i1>, tensor<f32>""",
        lambda s, b, h, i, j, capture_keep, capture_gain, capture_fill: np.where(
            capture_keep, s * capture_gain, capture_fill
        ),
    ),
}


class Covering:
    """Greedily finds choices, one of each option, until every valid pair has been in one."""

    def __init__(self, options, pick):
        self.options, self.pick = options, pick
        self.allowed = {
            names: [c for c in itertools.product(*map(options.get, names)) if rule(*c)]
            for names, rule in RULES.items()
        }
        levels = [(name, value) for name, values in options.items() for value in values]
        self.pairs = [
            (a, b)
            for a, b in itertools.combinations(levels, 2)
            if a[0] != b[0] and self.is_possible(dict([a, b]), a[0], b[0])
        ]

    def is_possible(self, partial, *changed):
        return all(
            any(all(partial.get(n, x) == x for n, x in zip(names, c, strict=True)) for c in choices)
            for names, choices in self.allowed.items()
            if not set(names).isdisjoint(changed)
        )

    def missing(self, choices):
        covered = {pair for c in choices for pair in itertools.permutations(c.items(), 2)}
        return [pair for pair in self.pairs if pair not in covered]

    def complete(self, choice, wanted):
        gain = 0
        for name in self.pick.sample(list(self.options), len(self.options)):
            if name in choice:
                continue
            values = self.pick.sample(self.options[name], len(self.options[name]))
            gains = {
                value: sum(item in wanted.get((name, value), ()) for item in choice.items())
                for value in values
                if self.is_possible(choice | {name: value}, name)
            }
            choice[name] = max(gains, key=gains.get)
            gain += gains[choice[name]]
        return gain, {name: choice[name] for name in self.options}

    def extend(self, choices):
        choices = list(choices)
        while missing := self.missing(choices):
            wanted = {}
            for a, b in missing:
                wanted.setdefault(a, set()).add(b)
                wanted.setdefault(b, set()).add(a)
            hardest = max(missing, key=lambda pair: sum(len(self.options[n]) for n, _ in pair))
            tries = [self.complete(dict(hardest), wanted) for _ in range(4)]
            choices.append(max(tries, key=lambda found: found[0])[1])
        return choices


def suits_hopper(choice):
    return all(choice[name] in values for name, values in HOPPER_OPTIONS.items())


def choose(seed):
    pick = random.Random(seed)
    hopper, every = Covering(HOPPER_OPTIONS, pick), Covering(OPTIONS, pick)
    choices = every.extend(hopper.extend([]))
    while 2 * sum(map(suits_hopper, choices)) < len(choices):
        choices.append(hopper.complete({}, {})[1])
    assert not every.missing(choices)
    assert not hopper.missing(filter(suits_hopper, choices))
    assert all(rule(*map(c.get, names)) for c in choices for names, rule in RULES.items())
    pick.shuffle(choices)
    return choices


class Builder:
    """Makes the op for a choice. Shapes are letters: b, h, q and k for those of the scores."""

    def __init__(self, choice, seed):
        self.choice, self.random = choice, np.random.default_rng(seed)
        self.op = Attention({}, on_values=choice["layout"] == "values")
        self.element = choice["element"]
        if self.element == "other_fp8":
            self.element = self.one_of(*list(FP8)[2:])
        queries, keys = choice["sizes"]
        self.size = {"b": self.one_of(1, 2, 2, 3), "h": choice["heads"][0], "q": queries, "1": 1}
        self.size |= {"k": keys, "d": choice["widths"][0], "v": choice["widths"][1]}
        self.size |= {"K": choice["heads"][1], "V": choice["heads"][2]}
        self.symbolic = choice["symbolic"] + "KV" * ("h" in choice["symbolic"])
        self.pages = dict.fromkeys((choice["paging"] or "").split("_")[0], choice["page"])
        if len(self.pages) == 2:
            self.pages["v"] = self.one_of(
                choice["page"], choice["page"], *HOPPER_OPTIONS["page"][1:]
            )
        # Then only the tables, or rng_dump, say how many keys there are.
        self.unsized = choice["paging"] == "kv" and "k" not in BIASES.get(choice["bias"], "")
        if self.unsized and not choice["rng_dump"]:
            self.size["k"] = min(-(-keys // page) * page for page in self.pages.values())

    def one_of(self, *values):
        return values[self.random.integers(len(values))]

    def shape(self, letters):
        return tuple(self.size[letter] for letter in letters)

    def normal(self, letters):
        return self.random.normal(size=self.shape(letters))

    def add(self, name, letters, element, values=0):
        symbolic = tuple(i for i, letter in enumerate(letters) if letter in self.symbolic)
        values = np.broadcast_to(values, self.shape(letters))
        tensor = self.op.tensors[name] = Tensor(values, element, symbolic)
        layout = self.choice["layout"]
        if len(letters) == 4 and layout not in ("bhsd", "values") and element != "i32":
            turned = layout == "transposed" and name not in "qo"
            tensor.order = (
                (0, 2, 1, 3) if layout == "bshd" else (0, 1, 3, 2) if turned else (0, 1, 2, 3)
            )
            tensor.padding = {"padded": 8, "unaligned": 1}.get(layout, 0)

    def scalar(self, name, element, value):
        self.add(name, self.one_of("", "1", "1111"), element, value)

    def lengths(self, name, letter):
        most = self.size[letter]
        if not self.choice["lengths"]:
            return np.full(self.size["b"], most)
        some = self.random.integers(most // 2 + 1, most + 1)
        others = [self.one_of(0, 1, most, most, self.random.integers(most + 1)) for _ in range(2)]
        values = self.random.permutation([some, *others][: self.size["b"]])
        self.add(name, "b111", "i32", values.reshape(-1, 1, 1, 1))
        return values

    def rows(self, letters, lengths):
        values = self.normal(letters)
        for batch, length in enumerate(lengths):
            values[batch, :, length:] = np.nan
        return values

    def add_side(self, name, letters, lengths):
        values = self.rows(letters, lengths)
        if name not in self.pages:
            self.add(name, letters, self.element, values)
            return
        page = self.size["s"] = self.pages[name]
        self.size["t"] = -(-self.size["k"] // page)
        self.size["p"] = self.size["b"] * self.size["t"] + 1
        self.symbolic += "pt" * ("k" in self.symbolic)
        table = self.random.permutation(self.size["p"])[1:].reshape(self.shape("b1t1"))
        pool_letters = f"p{letters[1]}s{letters[3]}"
        pool = np.full(self.shape(pool_letters), np.nan)
        for batch, entry in np.ndindex(self.shape("bt")):
            rows = values[batch, :, entry * page : (entry + 1) * page]
            pool[table[batch, 0, entry, 0], :, : rows.shape[1]] = rows
            if entry * page >= lengths[batch]:
                table[batch, 0, entry] = self.one_of(-1, 2**31 - 1)
        self.add(name, pool_letters, self.element, pool)
        self.add(f"page_table_{name}", "b1t1", "i32", table)

    def add_matrices(self):
        scale, kind = self.size["d"] ** -0.5, self.choice["scale"]
        queries = self.rows("bhqd", self.lengths("seq_len_q", "q"))
        self.add("q", "bhqd", self.element, queries * (1 if kind else scale))
        keys = self.lengths("seq_len_kv", "k")
        self.add_side("k", "bKkd", keys)
        self.add_side("v", "bVkv", keys)
        wide = self.choice["wide_output"]
        self.add("o", "bhqv", self.one_of("f16", "bf16") if wide else self.element)
        if kind == "tensor":
            self.scalar("scale", "f32", scale * self.one_of(1.5, -1))
        elif kind:
            self.op.attributes["attn_scale_value"] = scale if kind == "constant" else -scale

    def add_factors(self):
        factors = {"descale_q": 0.7, "descale_k": 1.6, "descale_v": 0.4, "scale_o": 3}
        factors |= {"scale_s": 10, "descale_s": 0.11}
        count = {None: 0, "some": 3, "all": 6}[self.choice["factors"]]
        for name in self.random.permutation(list(factors))[:count]:
            self.scalar(str(name), "f32", factors[name])

    def add_score_terms(self):
        choice = self.choice
        if choice["bias"]:
            letters, element = BIASES[choice["bias"]], choice["bias_element"]
            values = self.normal(letters)
            if "infinities" in element:
                values[values < -0.8] = -np.inf
            self.add("attn_mask", letters, element.split("_")[0], values)
        if choice["sink"]:
            self.add("sink_token", "1h11", "f32", 2 + 2 * self.normal("1h11"))
        if choice["block_mask"]:
            self.size |= {"x": -(-self.size["q"] // 128), "y": -(-self.size["k"] // 1024)}
            self.symbolic += "xy" * ("k" in self.symbolic)
            bits = np.bitwise_or(*self.random.integers(256, size=(2, *self.shape("bhxy"))))
            self.add("block_mask", "bhxy", self.one_of("i8", "ui8"), bits)
        if choice["region"]:
            self.op.region, self.op.rewrite = REGIONS[choice["region"]]
        if choice["region"] == "captures":
            letters = self.one_of("qk", "b11k", "bhqk")
            self.add("capture_keep", letters, "i1", self.normal(letters) > -0.5)
            self.add("capture_gain", "h11", "f16", self.normal("h11"))
            self.add("capture_fill", "", "f32", self.one_of(-1e9, -np.inf, -3))

    def add_dropout(self):
        kind = self.choice["dropout"]
        if kind == "mask":
            letters = self.one_of("bhqk", "1hqk", "b1qk", "11qk")
            element = self.one_of("f32", "f16", "bf16")
            self.add("dropout_mask", letters, element, self.normal(letters) > -0.7)
            self.scalar("dropout_scale", "f32", 1.3)
        elif kind:
            self.op.attributes["dropout_probability"] = 0.0 if kind == "zero" else 0.3
            element, bits = ("i32", 31) if kind == "i32" else ("i64", 63)
            self.scalar("seed", element, self.random.integers(-(2**bits), 2**bits))
            # The counter soon carries into its high word, or wraps.
            self.scalar("offset", element, self.one_of(-40, 2**32 - 9 if bits == 63 else 5))

    def add_outputs(self):
        shapes = dict.fromkeys(["stats", "max", "sum_exp"], "bhq1") | {"rng_dump": "bhqk"}
        for name in (*shapes, "amax_s", "amax_o"):
            if self.choice[name]:
                self.add(name, shapes.get(name, self.one_of("", "1111")), "f32")
        if self.unsized and self.choice["rng_dump"]:
            dump = self.op.tensors["rng_dump"]
            dump.symbolic = tuple(i for i in dump.symbolic if i != 3)

    def build(self):
        choice = self.choice
        self.add_matrices()
        self.add_factors()
        self.add_score_terms()
        self.add_dropout()
        self.add_outputs()
        attributes = {
            "diagonal_alignment": choice["alignment"],
            "padding_mask": choice["lengths"] == "padding_mask",
            "max_seq_len_kv": choice["paging"] == "kv_stated" and self.size["k"],
            "alibi_mask": choice["alibi"],
            "generate_stats": choice["stats"],
            "empty_rows": choice["nan_rows"] and "NAN",
        }
        self.op.attributes |= BANDS.get(choice["band"], {})
        self.op.attributes |= {name: value for name, value in attributes.items() if value}
        return self.op


def describe(choice):
    words = [name if x is True else f"{name}={x}" for name, x in choice.items() if x]
    return " ".join(word.replace(" ", "") for word in words)


def verify(number, choice, arguments):
    """Gives the line to print, if any, and whether the case passed."""
    op = Builder(choice, [arguments.seed, number]).build()
    if arguments.composite:
        op.attributes["implementation"] = "COMPOSITE"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(arguments.write or temporary, f"case{number}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "main.mlir").write_text(f"// {describe(choice)}\n{op}")
        op.save_inputs(folder)
        if arguments.write:
            return None, True
        flags = [f"--device={arguments.device}", f"--input={folder}", "--verify"]
        flags += [f"--target={arguments.target}"] * bool(arguments.target)
        done = subprocess.run(
            ["gpu-run", folder / "main.mlir", *flags], capture_output=True, text=True, check=False
        )
    if not done.returncode:
        return arguments.verbose and f"case {number}: {done.stdout.splitlines()[-1]}", True
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    reason = errors[0] if errors else f"status {done.returncode}"
    return f"case {number} fails: {reason} [{describe(choice)}]", False


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--share", default="1/1", metavar="K/N", help="every Nth case from the Kth")
    parser.add_argument("--cases", type=int, nargs="+", help="only those with these numbers")
    parser.add_argument("--where", nargs="+", default=[], metavar="WORD", help="as in element=f16")
    parser.add_argument("--hopper", action="store_true", help="only those that suit that kernel")
    parser.add_argument("--composite", action="store_true", help="expand each to plain ops")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="also a line for each that passes")
    parser.add_argument("--write", metavar="FOLDER", help="run none: save caseN/main.mlir, inputs")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    part, parts = map(int, arguments.share.split("/"))
    cases = [
        (number, choice)
        for number, choice in enumerate(choose(arguments.seed))
        if (not arguments.cases or number in arguments.cases)
        and (not arguments.hopper or suits_hopper(choice))
        and set(arguments.where) <= set(describe(choice).split())
    ][part - 1 :: parts]
    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for line, passed in pool.map(lambda case: verify(*case, arguments), cases):
            failures += not passed
            if line:
                print(line, flush=True)
    print(f"{len(cases)} cases, {failures} failed")
    return bool(failures or not cases)


if __name__ == "__main__":
    sys.exit(main())
