"""simplify_cases FOLDER SEED: random programs, rich in what the simplifier looks for, must give the
interpreter the same bits before and after it, on NaNs, infinities and both zeros too."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np

folder, rng = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32}
TYPES |= {"ui8": np.uint8}
SHAPE = (2, 3, 4)
lines = []


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def build(op, operands, shape, element, attributes=""):
    name = f"%{len(lines)}"
    names, types = ", ".join(v[0] for v in operands), ", ".join(tensor(*v[1:]) for v in operands)
    lines.append(f'{name} = "mhlo.{op}"({names}) {{{attributes}}} : ({types}) -> ')
    lines[-1] += tensor(shape, element)
    return name, tuple(shape), element


def numbers(element):
    specials = [np.nan, np.inf, -np.inf, -0.0, 1 / 7] if element[0] == "f" else [127, -128]
    return np.array([0, 1, -1, 3, *specials]).astype(TYPES[element])


def splat(shape, element):
    literal = f'dense<"0x{rng.choice(numbers(element)).tobytes().hex()}">'
    return build("constant", [], shape, element, f"value = {literal} : {tensor(shape, element)}")


def arithmetic(x):
    _, shape, element = x
    ops = ["add", "subtract", "multiply", "divide", "maximum", "minimum"]
    ops += [] if element[0] == "f" else ["and", "or", "xor", "shift_left", "shift_right_logical"]
    operands = [x, x if rng.random() < 0.2 else splat(shape, element)]
    rng.shuffle(operands)
    return build(rng.choice(ops), operands, shape, element)


def unary(x):
    return build(rng.choice(["negate", "abs", "copy"]), [x], *x[1:])


def convert(x):
    return build("convert", [x], x[1], rng.choice(list(TYPES)))


def transpose(x):
    order = rng.sample(range(len(x[1])), len(x[1]))
    return build("transpose", [x], [x[1][i] for i in order], x[2], f"permutation = {order}")


def reshape(x):
    return build("reshape", [x], rng.sample(x[1], len(x[1])), x[2])


def broadcast(x):
    rank = min(len(x[1]) + rng.randint(0, 1), 5)
    places, shape = rng.sample(range(rank), len(x[1])), [rng.randint(1, 2) for _ in range(rank)]
    for place, size in zip(places, x[1], strict=True):
        shape[place] = size if size > 1 else shape[place]
    return build("broadcast_in_dim", [x], shape, x[2], f"broadcast_dimensions = {places}")


def take_slice(x):
    starts = [rng.randrange(size) * (rng.random() < 0.4) for size in x[1]]
    steps = [rng.choice([1, 1, 2]) for _ in x[1]]
    shape = [len(range(*bounds)) for bounds in zip(starts, x[1], steps, strict=True)]
    attributes = f"start_indices = {starts}, limit_indices = {list(x[1])}, strides = {steps}"
    return build("slice", [x], shape, x[2], attributes)


def chain(x):
    for step in rng.choices(
        [arithmetic, unary, convert, transpose, reshape, broadcast, take_slice], k=2
    ):
        for _ in range(rng.randint(1, 3)):
            x = step(x)
    return x


def run(name):
    command = ["gpu-run", folder / f"{name}.mlir", "--device=ref", f"--input={folder}"]
    subprocess.run([*command, f"--output={folder / name}"], check=True)
    return [np.load(folder / name / f"out{i}.npy") for i in range(len(results))]


folder.mkdir(exist_ok=True)
arguments = [(f"%arg{i}", SHAPE, element) for i, element in enumerate(TYPES)]
for i, element in enumerate(TYPES):
    np.save(folder / f"arg{i}.npy", np.resize(numbers(element), SHAPE))
starts = [*arguments * 4, *(splat(SHAPE, element) for element in TYPES)]
results = [chain(rng.choice(starts)) for _ in range(1000)]
types = ", ".join(tensor(*v[1:]) for v in results)
signature = ", ".join(f"{v[0]}: {tensor(*v[1:])}" for v in arguments)
body = "\n".join([*lines, f"return {', '.join(v[0] for v in results)} : {types}"])
(folder / "before.mlir").write_text(f"func.func @main({signature}) -> ({types}) {{\n{body}\n}}\n")
simplify = ["gpu-opt", folder / "before.mlir", "-canonicalize", "-cse", "-o", folder / "after.mlir"]
subprocess.run(simplify, check=True)
assert (folder / "after.mlir").read_text().count("mhlo.") < len(lines) / 2

before, after = run("before"), run("after")
for result, a, b in zip(results, before, after, strict=True):
    same = np.where(np.isnan(a), np.isnan(b), (a == b) & (np.signbit(a) == np.signbit(b)))
    assert a.shape == b.shape and same.all(), f"{result[0]}: {a} became {b}"
