"""Prints a function of random gathers, scatters, windows, scans, sorts or products, to verify.

indexing_cases.py KIND FIRST:LAST takes one case for each seed. KIND `models` needs no seeds.
"""

import random
import sys

TYPES = ["f32", "f16", "bf16", "f64", "i8", "ui16", "i32", "i64", "complex<f32>"]
ORDERED = TYPES[:-1]


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def listed(values):
    return f"array<i64{': ' if values else ''}{', '.join(map(str, values))}>"


def combiner(name, element):
    t = tensor([], element)
    body = f"%z = mhlo.{name} %x, %y : {t} mhlo.return %z" if name else "mhlo.return %y"
    return f"{{ ^bb0(%x: {t}, %y: {t}): {body} : {t} }}"


def comparator(direction, elements):
    t = tensor([], elements[0])
    pairs = [f"%{side}{i}: {tensor([], e)}" for i, e in enumerate(elements) for side in "xy"]
    return (
        f"{{ ^bb0({', '.join(pairs)}): %z = mhlo.compare {direction}, %x0, %y0 : ({t}, {t}) -> "
        "tensor<i1> mhlo.return %z : tensor<i1> }"
    )


class Function:
    def __init__(self):
        self.arguments, self.lines, self.results, self.types = [], [], [], {}

    def argument(self, shape, element):
        name = f"%a{len(self.arguments)}"
        self.types[name] = tensor(shape, element)
        self.arguments.append(f"{name}: {self.types[name]}")
        return name

    def op(self, name, operands, results, attributes="", regions=()):
        names = [f"%v{len(self.lines)}_{i}" for i in range(len(results))]
        self.types.update(zip(names, results, strict=True))
        held = f"({', '.join(regions)})" if regions else ""
        self.lines.append(
            f'{", ".join(names)} = "{name}"({", ".join(operands)}) {held} {{{attributes}}} : '
            f"({', '.join(self.types[x] for x in operands)}) -> ({', '.join(results)})"
        )
        return names

    def computed(self, shape, element):
        """An operand that fuses into its user."""
        return self.op("mhlo.negate", [self.argument(shape, element)], [tensor(shape, element)])[0]

    def starts(self, shape, element, limit):
        """From a little below 0, where the type has a sign, to a little past the limit."""
        t = tensor(shape, element)
        scale = f"value = dense<{limit / 2 + 1}> : {tensor(shape, 'f32')}"
        (factor,) = self.op("mhlo.constant", [], [tensor(shape, "f32")], scale)
        spread = self.op(
            "mhlo.multiply", [self.argument(shape, "f32"), factor], [self.types[factor]]
        )
        return self.op("mhlo.convert", spread, [t])[0]

    def __str__(self):
        types = ", ".join(self.types[name] for name in self.results)
        return (
            f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{\n"
            + "\n".join(self.lines)
            + f"\nreturn {', '.join(self.results)} : {types}\n}}"
        )


def random_slicing(r):
    """The operand, the starts, the slices, the slice's sizes, and the five lists and the vector."""
    shape = [r.choice([1, 2, 5, 8, 16]) for _ in range(r.randint(1, 4))]
    roles = [r.choice(["window", "window", "collapsed", "batch"]) for _ in shape]
    having = {role: [i for i, own in enumerate(roles) if own == role] for role in set(roles)}
    window, collapsed, batch = (having.get(role, []) for role in ("window", "collapsed", "batch"))
    sizes = [r.choice([n, r.randint(1, n)]) if i in window else 1 for i, n in enumerate(shape)]
    moved = r.sample(window + collapsed, r.randint(0, len(window + collapsed)))
    axes = batch + [r.choice(["3", "11", "70"]) for _ in range(r.randint(0, 2))]
    r.shuffle(axes)
    places = [int(axis) if isinstance(axis, str) else shape[axis] for axis in axes]
    vector = len(axes)
    if len(moved) != 1 or r.random() < 0.5:
        vector = r.randint(0, len(axes))
        axes.insert(vector, "vector")
    starts = places[:vector] + [len(moved)] * ("vector" in axes) + places[vector:]
    offsets = sorted(r.sample(range(len(window) + len(places)), len(window)))
    slices = places[:]
    for offset, dimension in zip(offsets, window, strict=True):
        slices.insert(offset, sizes[dimension])
    lists = [offsets, collapsed, batch, [axes.index(i) for i in batch], moved, vector]
    return shape, starts, slices, sizes, lists


def record(kind, names, lists):
    fields = [f"{name} = {value}" for name, value in zip(names.split(), lists, strict=True)]
    return f"#mhlo.{kind}<{', '.join(fields)}>"


def add_gather(f, element, index, shape, starts, slices, sizes, lists):
    names = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims"
    numbers = record("gather", f"{names} start_index_map index_vector_dim", lists)
    operands = [f.computed(shape, element), f.starts(starts, index, max(shape))]
    attributes = f"dimension_numbers = {numbers}, slice_sizes = {listed(sizes)}"
    f.results += f.op("mhlo.gather", operands, [tensor(slices, element)], attributes)


def add_scatter(f, element, index, name, shape, starts, slices, lists):
    names = "update_window_dims inserted_window_dims input_batching_dims"
    names += " scatter_indices_batching_dims scatter_dims_to_operand_dims index_vector_dim"
    operands = [f.argument(shape, element), f.starts(starts, index, max(shape))]
    f.results += f.op(
        "mhlo.scatter",
        [*operands, f.computed(slices, element)],
        [tensor(shape, element)],
        f"scatter_dimension_numbers = {record('scatter', names, lists)}",
        [combiner(name, element)],
    )


def gathers(f, r):
    add_gather(f, r.choice(TYPES), r.choice(["i8", "i32", "ui32", "i64"]), *random_slicing(r))


def scatters(f, r):
    shape, starts, slices, _, lists = random_slicing(r)
    element, index = r.choice(TYPES), r.choice(["i8", "i32", "i64", "ui64"])
    name = r.choice(["add", "subtract", None] + ["maximum"] * (element in ORDERED))
    add_scatter(f, element, index, name, shape, starts, slices, lists)


def add_windows(f, element, name, shape, axes, selects=False):
    """Each axis is taps, stride, low, high, spacing and dilation."""
    counts = [
        max(((n - 1) * spacing + low + high - (taps - 1) * dilation) // stride + 1, 0)
        for n, (taps, stride, low, high, spacing, dilation) in zip(shape, axes, strict=True)
    ]
    taps, strides, _, _, spacings, dilations = zip(*axes, strict=True)
    attributes = (
        f"window_dimensions = {listed(taps)}, window_strides = {listed(strides)}, "
        f"padding = dense<{[list(axis[2:4]) for axis in axes]}> : tensor<{len(axes)}x2xi64>"
    )
    x, initial = f.computed(shape, element), f.argument([], element)
    if selects:
        operands = [x, f.argument(counts, element), initial]
        regions = [comparator("GE", [element]), combiner(name, element)]
        f.results += f.op("mhlo.select_and_scatter", operands, [f.types[x]], attributes, regions)
        return
    attributes += f", base_dilations = {listed(spacings)}, window_dilations = {listed(dilations)}"
    results = [tensor(counts, element)]
    f.results += f.op(
        "mhlo.reduce_window", [x, initial], results, attributes, [combiner(name, element)]
    )


PLAIN = (1, 1, 0, 0, 1, 1)


def windows(f, r):
    selects = r.random() < 0.5
    shape = [r.choice([1, 4, 9, 32]) for _ in range(r.randint(1, 3))]

    def axis():
        dilations = (1, 1) if selects else (r.choice([1, 1, 3]), r.choice([1, 1, 2]))
        return r.randint(1, 4), r.randint(1, 3), r.randint(-1, 4), r.randint(-1, 4), *dilations

    axes = [r.choice([PLAIN, axis(), axis()]) for _ in shape]
    if r.random() < 0.3:
        shape, axes = [8, *shape, 64], [PLAIN, *axes, PLAIN]
    add_windows(f, r.choice(ORDERED), r.choice(["add", "maximum"]), shape, axes, selects)


def add_scan(f, element, name, shape, dimension, reverse=False):
    n = shape[dimension]
    axes = [PLAIN] * len(shape)
    axes[dimension] = (n, 1, *((0, n - 1) if reverse else (n - 1, 0)), 1, 1)
    add_windows(f, element, name, shape, axes)


def rows_of(r, lengths):
    shape = [r.choice([1, 2, 3, 5]) for _ in range(r.randint(0, 2))]
    dimension = r.randint(0, len(shape))
    return [*shape[:dimension], r.choice(lengths), *shape[dimension:]], dimension


def scans(f, r):
    element, name = r.choice(ORDERED), r.choice(["add", "minimum"])
    add_scan(f, element, name, *rows_of(r, [17, 64, 1000, 2049, 7000]), r.random() < 0.5)


def add_sort(f, elements, direction, shape, dimension):
    f.results += f.op(
        "mhlo.sort",
        [f.computed(shape, element) for element in elements],
        [tensor(shape, element) for element in elements],
        f"dimension = {dimension}, is_stable = true",
        [comparator(direction, elements)],
    )


def add_top_k(f, element, shape, k):
    results = [tensor([*shape[:-1], k], own) for own in (element, "i32")]
    f.results += f.op("chlo.top_k", [f.computed(shape, element)], results, f"k = {k}")


def sorts(f, r):
    shape, dimension = rows_of(r, [1, 2, 7, 100, 1024, 1025, 3100])
    if r.random() < 0.5:
        elements = [r.choice(ORDERED), *r.sample(TYPES, r.randint(0, 2))]
        add_sort(f, elements, r.choice(["LT", "GT"]), shape, dimension)
    else:
        k = r.choice([1, r.randint(0, shape[dimension]), shape[dimension]])
        add_top_k(f, r.choice(ORDERED), [3, shape[dimension]], k)


def picked(f, r, shape, element, way):
    """A tensor of this shape, which is read from a larger one at starts in memory."""
    result, axis = tensor(shape, element), r.randrange(len(shape))
    if way == "plain":
        return f.argument(shape, element)
    if way == "gather":
        source = [r.choice([1, 3, 50]) if i == axis else n for i, n in enumerate(shape)]
        names = "offset_dims collapsed_slice_dims start_index_map index_vector_dim"
        lists = [[i for i in range(len(shape)) if i != axis], [axis], [axis], 1]
        sizes = listed([1 if i == axis else n for i, n in enumerate(shape)])
        attributes = f"dimension_numbers = {record('gather', names, lists)}, slice_sizes = {sizes}"
        inner = picked(f, r, source, element, r.choice(["plain", "plain", "layer"]))
        starts = f.starts([shape[axis]], "i32", source[axis])
        return f.op("mhlo.gather", [inner, starts], [result], attributes)[0]
    sizes = [1, *shape]
    source = [3, *shape] if way == "layer" else [n + r.choice([0, 0, 5, 8]) for n in sizes]
    operands = [f.argument(source, element), *(f.starts([], "i32", 6) for _ in sizes)]
    attributes = f"slice_sizes = {listed(sizes)}"
    part = f.op("mhlo.dynamic_slice", operands, [tensor(sizes, element)], attributes)
    return f.op("mhlo.reshape", part, [result])[0]


WAYS = ["plain", "gather", "gather", "layer", "layer", "window"]


def with_vector(f, r, name, x, shape, element, axis):
    """Applies a picked scale or bias along an axis."""
    vector = picked(f, r, [shape[axis]], element, r.choice(WAYS))
    attributes = f"broadcast_dimensions = {listed([axis])}"
    wide = f.op("mhlo.broadcast_in_dim", [vector], [f.types[x]], attributes)
    return f.op(f"mhlo.{name}", [x, *wide], [f.types[x]])[0]


def add_product(f, r, element, batch, sizes, ways, quantised=None):
    (m, n, k), operands, contracted = sizes, [], []
    for side, (rows, way) in enumerate(zip((m, n), ways, strict=True)):
        along = r.randrange(2)
        shape = batch + ([rows, k] if along else [k, rows])
        x = picked(f, r, shape, quantised if side and quantised else element, way)
        if side and quantised:
            (x,) = f.op("mhlo.convert", [x], [tensor(shape, element)])
            x = with_vector(f, r, "multiply", x, shape, element, len(batch) + r.randrange(2))
        operands.append(x)
        contracted.append([len(batch) + along])
    names = " ".join(
        f"{side}_{role}_dimensions"
        for role in ("batching", "contracting")
        for side in ("lhs", "rhs")
    )
    numbers = record("dot", names, [list(range(len(batch)))] * 2 + contracted)
    shape = [*batch, m, n]
    (y,) = f.op(
        "mhlo.dot_general", operands, [tensor(shape, element)], f"dot_dimension_numbers = {numbers}"
    )
    f.results.append(with_vector(f, r, "add", y, shape, element, len(shape) - 1))


def products(f, r):
    element = r.choice(["f16", "bf16", "bf16", "f32", "i8"])
    sizes = [r.choice([1, 7, 24, 64, 136, 256]) for _ in "mnk"]
    quantised = r.choice([None, None, "i8", "f8E4M3FN"]) if element in ("bf16", "f32") else None
    add_product(f, r, element, r.choice([[], [], [3]]), sizes, r.choices(WAYS, k=2), quantised)


def wgmma_products(f, r):
    """Large enough for the Hopper family."""
    sizes = [r.choice([520, 1024, 1100]) for _ in "mnk"]
    add_product(f, r, r.choice(["f16", "i8"]), r.choice([[], [3]]), sizes, r.choices(WAYS, k=2))


def models(f):
    """The sizes that models have."""
    rows = [[1], [0], [], [], [0], 1]
    add_gather(f, "bf16", "i32", [32000, 1024], [4096], [4096, 1024], [1, 1024], rows)
    add_scatter(f, "bf16", "i32", "add", [32000, 1024], [4096], [4096, 1024], rows)
    add_scatter(f, "f16", "i64", None, [4096, 1024], [16], [16, 1024], rows)
    pool = [PLAIN, (3, 2, 1, 1, 1, 1), (3, 2, 1, 1, 1, 1), PLAIN]
    add_windows(f, "f16", "maximum", [8, 112, 112, 64], pool)
    add_windows(f, "f16", "add", [8, 112, 112, 64], pool, selects=True)
    add_scan(f, "f32", "add", [4, 131072], 1)
    add_sort(f, ["f32", "i32"], "GT", [4, 131072], 1)
    add_top_k(f, "bf16", [4096, 64], 8)
    for rows in (1, 2048):
        add_product(f, random.Random(0), "bf16", [], [rows, 2048, 1024], ["plain", "layer"])


if __name__ == "__main__":
    function = Function()
    if sys.argv[1] == "models":
        models(function)
    for seed in range(*map(int, sys.argv[2].split(":"))) if sys.argv[2:] else ():
        globals()[sys.argv[1]](function, random.Random(seed))
    print(function)
