"""Random ops that sum, from reductions and products to attention and factorisations."""

import math
from dataclasses import replace

from .builder import MOST_ELEMENTS, SMALL, largest_whole, listed
from .elementwise import rounded
from .movement import SOME_AXES
from .numbers import COMPLEX, INTEGERS, USUAL_FLOATS, epsilon
from .program import Symbol, Value

SUMMED = USUAL_FLOATS * 3 + INTEGERS


def summed(element, bound, *operands):
    """Whole numbers are summed exactly, but a narrow float may be rounded or stay wide."""
    if element in INTEGERS:
        return {"bound": None}
    if bound > largest_whole(element):
        return rounded(element)
    return {"bound": bound, "finite": all(x.finite for x in operands), "has_bits": False}


def combiner(b, x, terms):
    """The op, its identity, the operand to give it, and what is known of the result."""
    if x.element in INTEGERS:
        name, identity = b.random.choice([("add", 0), ("xor", 0), ("or", 0), ("multiply", 1)])
        return name, b.constant(identity, x.element), x, {"bound": None}
    x = b.small(x)
    # XLA sums narrow floats in their own type.
    if b.random.random() < 0.4 or (b.for_jax and SMALL * terms > largest_whole(x.element)):
        name, limit = b.random.choice([("maximum", -SMALL), ("minimum", SMALL)])
        return name, b.constant(limit, x.element), x, {"bound": SMALL, "has_bits": False}
    return "add", b.constant(0, x.element), x, summed(x.element, SMALL * terms, x)


def fold(b, name, x, initial, axes, **known):
    shape = [size for i, size in enumerate(x.shape) if i not in axes]
    return b.op(
        "reduce",
        [x, initial],
        f"dimensions = {listed(axes)}",
        [b.region(name, x.element)],
        shape=shape,
        **known,
    )


def reduce(b):
    x = b.pick(SUMMED, rank=SOME_AXES)
    rank = len(x.shape)
    axes = b.random.choice(
        [[rank - 1], sorted(b.random.sample(range(rank), b.random.randint(1, rank)))]
    )
    name, initial, given, known = combiner(b, x, math.prod(x.shape[i] for i in axes))
    total = fold(b, name, given, initial, axes, **known)
    if b.random.random() < 0.5:
        return [total]
    return [total, b.broadcast(total, [i for i in range(rank) if i not in axes], x.shape)]


def window(b):
    x = b.pick(SUMMED, rank=[1, 2, 3], static=True)
    if not math.prod(x.shape):
        return []
    sizes = [b.random.choice([1, min(n, 2), min(n, 3), n]) for n in x.shape]
    steps = [b.random.choice([1, 1, 2]) for _ in x.shape]
    pads = [b.random.choice([[0, 0], [size // 2, size // 2], [size - 1, 0]]) for size in sizes]
    shape = [
        (n + sum(p) - size) // step + 1
        for n, p, size, step in zip(x.shape, pads, sizes, steps, strict=True)
    ]
    attributes = f"window_dimensions = {listed(sizes)}, window_strides = {listed(steps)}, "
    attributes += f"padding = dense<{pads}> : tensor<{len(pads)}x2xi64>"
    if b.random.random() < 0.7 or math.prod(sizes) > 9:
        name, initial, x, known = combiner(b, x, math.prod(sizes))
        return [
            b.op(
                "reduce_window",
                [x, initial],
                attributes,
                [b.region(name, x.element)],
                shape=shape,
                **known,
            )
        ]
    x, t = b.small(x, finite=True), f"tensor<{x.element}>"
    source = b.small(b.like(shape, x.element, SMALL))
    select = f"{{ ^bb0(%x: {t}, %y: {t}): %z = stablehlo.compare GE, %x, %y : ({t}, {t}) "
    select += "-> tensor<i1> stablehlo.return %z : tensor<i1> }"
    operands, regions = [x, source, b.constant(0, x.element)], [select, b.region("add", x.element)]
    return [
        b.op(
            "select_and_scatter",
            operands,
            attributes,
            regions,
            **summed(x.element, 9 * SMALL, source),
        )
    ]


def dot(b, x, y, batches, contracted, **known):
    numbers = f"lhs_batching_dimensions = {batches[0]}, rhs_batching_dimensions = {batches[1]}, "
    numbers += f"lhs_contracting_dimensions = {contracted[0]}, "
    numbers += f"rhs_contracting_dimensions = {contracted[1]}"
    shape = [x.shape[i] for i in batches[0]]
    for side, value in enumerate((x, y)):
        shape += [n for i, n in enumerate(value.shape) if i not in batches[side] + contracted[side]]
    return b.op(
        "dot_general",
        [x, y],
        f"dot_dimension_numbers = #stablehlo.dot<{numbers}>",
        shape=shape,
        **known,
    )


def product(b):
    x = b.small(b.pick(SUMMED + COMPLEX + ["f8E4M3FN", "f8E5M2"], rank=[1, 2, 2, 3]))
    roles = b.random.choices(["batch", "summed", "free"], [1, 3, 3], k=len(x.shape))
    shared = [i for i, role in enumerate(roles) if role != "free"]
    axes = b.random.sample([*shared, None], len(shared) + 1)
    (free,) = b.shape(1)
    y = b.small(b.like([free if i is None else x.shape[i] for i in axes], x.element, SMALL))
    batches, contracted = (
        [
            [i for i in shared if roles[i] == role],
            [axes.index(i) for i in shared if roles[i] == role],
        ]
        for role in ("batch", "summed")
    )
    depth = math.prod(x.shape[i] for i in contracted[0])
    if math.prod(x.shape) * free > 4 * MOST_ELEMENTS * max(depth, 1):
        return []
    wider = "f32" if x.element in {"f16", "bf16"} else "i32" if x.element == "i8" else x.element
    element = "f32" if x.element.startswith("f8") else b.random.choice([x.element, wider])
    return [
        dot(
            b,
            x,
            y,
            batches,
            contracted,
            element=element,
            **summed(element, 2 * SMALL**2 * depth, x, y),
        )
    ]


def ragged(b):
    if b.for_jax:  # XLA has none for processors.
        return []
    x = b.small(b.pick(["f32", "bf16", "f16"], rank=[2], static=True), finite=True)
    weights = b.argument((3, x.shape[1], *b.shape(1, static=True)), x.element, SMALL, finite=True)
    ends = [0, *sorted(b.random.choices(range(x.shape[0] + 1), k=3))]
    sizes = f"value = dense<{[ends[i + 1] - ends[i] for i in range(3)]}> : tensor<3xi32>"
    (sizes,) = b.step("constant", [], [Value("", (3,), "i32")], sizes)
    numbers = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], "
    numbers += "lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]"
    attributes = f"ragged_dot_dimension_numbers = #chlo.ragged_dot<{numbers}>"
    shape = (x.shape[0], weights.shape[2])
    return [
        b.op(
            "chlo.ragged_dot",
            [x, weights, sizes],
            attributes,
            shape=shape,
            **summed(x.element, SMALL**2 * x.shape[1], x),
        )
    ]


def convolution(b):
    """The filter is finite, since a product with the padding may be left out."""
    x = b.small(b.pick(USUAL_FLOATS + ["i8", "i32"], rank=[3, 4], static=True), finite=True)
    labels = b.random.sample(["b", "f", *map(str, range(len(x.shape) - 2))], len(x.shape))
    size = dict(zip(labels, x.shape, strict=True))
    if not math.prod(x.shape):
        return []
    groups = b.random.choice([1, 1, size["f"]])
    filters = {
        "i": size["f"] // groups,
        "o": groups * b.random.choice([1, 2] if groups > 1 else [3, 16]),
    }
    results, options = {"b": size["b"], "f": filters["o"]}, []
    for axis in map(str, range(len(x.shape) - 2)):
        filters[axis], (step, holes, spacing) = (
            b.random.randint(1, 3),
            b.random.choices([1, 2], [3, 1], k=3),
        )
        reach, length = (filters[axis] - 1) * spacing + 1, (size[axis] - 1) * holes + 1
        pads = [b.random.randint(0, 1), max(reach - length, b.random.randint(0, 1))]
        results[axis] = (length + sum(pads) - reach) // step + 1
        options.append((step, holes, spacing, pads))
    steps, holes, spacings, pads = zip(*options, strict=True)
    filter_labels, result_labels = (
        b.random.sample(list(each), len(each)) for each in (filters, results)
    )
    weights = b.argument([filters[label] for label in filter_labels], x.element, SMALL, finite=True)
    numbers = "[{}]x[{}]->[{}]".format(*map(", ".join, (labels, filter_labels, result_labels)))
    attributes = (
        f"dimension_numbers = #stablehlo.conv<{numbers}>, window_strides = {listed(steps)}, "
    )
    attributes += f"lhs_dilation = {listed(holes)}, rhs_dilation = {listed(spacings)}, "
    attributes += f"padding = dense<{list(pads)}> : tensor<{len(pads)}x2xi64>, "
    attributes += f"feature_group_count = {groups}, batch_group_count = 1"
    known = summed(x.element, SMALL**2 * math.prod(weights.shape) // filters["o"], x)
    return [
        b.op(
            "convolution",
            [x, weights],
            attributes,
            shape=[results[label] for label in result_labels],
            **known,
        )
    ]


def attention(b):
    """As plain ops. Its weights are rounded, so a result is held to the size of the values."""
    q = b.small(b.pick(["f32", "bf16", "f16"], rank=[3]), finite=True)
    batches, _, depth = q.shape
    if isinstance(depth, Symbol) or not 0 < depth <= 64:
        return []
    k, v = (b.argument((batches, b.sizes[1], depth), q.element, 1, finite=True) for _ in range(2))
    scores = dot(b, q, k, [[0], [0]], [[2], [2]], bound=None, has_bits=False)
    inexact = rounded(q.element, 64, 1)
    inexact["absolute"] = max(inexact["absolute"], 4 * epsilon(q.element))

    def with_rows(name, x, combine, initial, **known):
        rows = fold(b, combine, x, initial, [2], **known)
        return b.op(name, [x, b.broadcast(rows, [0, 1], x.shape)], **known)

    lowest = {"f32": "0xFF800000", "bf16": "0xFF80", "f16": "0xFC00"}[q.element]
    lowest = f"value = dense<{lowest}> : tensor<{q.element}>"
    (lowest,) = b.step("constant", [], [Value("", (), q.element, finite=False)], lowest)
    powers = b.op("exponential", [with_rows("subtract", scores, "maximum", lowest)], **inexact)
    weights = with_rows("divide", powers, "add", b.constant(0, q.element), **inexact)
    return [dot(b, weights, v, [[0], [0]], [[2], [1]], **inexact)]


def triangular(b):
    """The matrix's diagonal outweighs the rest, so it is well conditioned."""
    element, (n,) = b.element(["f32", "f64"]), b.shape(1, static=True)
    shape = (*b.shape(b.random.randint(0, 1)), n, n)
    last, loose = len(shape) - 1, b.argument(shape, element, 1, finite=True)
    turned = b.op(
        "transpose", [loose], f"permutation = {listed([*range(last - 1), last, last - 1])}"
    )
    rows, columns = (
        b.step("iota", [], [Value("", shape, "i32")], f"iota_dimension = {i}")[0]
        for i in (last - 1, last)
    )
    diagonal = b.op(
        "compare",
        [rows, columns],
        "comparison_direction = #stablehlo<comparison_direction EQ>",
        element="i1",
    )
    symmetric = b.op("add", [loose, turned], bound=2)
    (matrix,) = b.step(
        "select",
        [diagonal, b.constant(4 * n, element, shape), symmetric],
        [replace(symmetric, bound=4 * n)],
    )
    flags = {name: b.random.choice(["true", "false"]) for name in ("lower", "left_side")}
    known = rounded(element, 4 * n + 16, 1)
    if b.random.random() < 0.5 and not b.for_jax:  # What the other triangle holds is left open.
        return [b.op("cholesky", [matrix], f"lower = {flags['lower']}", **known)]
    sides = (n, 3) if flags["left_side"] == "true" else (3, n)
    right = b.argument((*shape[:-2], *sides), element, SMALL, finite=True)
    attributes = ", ".join(f"{name} = {flag}" for name, flag in flags.items())
    turn = b.random.choice(["NO_TRANSPOSE", "TRANSPOSE"])
    attributes += f", unit_diagonal = false, transpose_a = #stablehlo<transpose {turn}>"
    return [b.op("triangular_solve", [matrix, right], attributes, shape=right.shape, **known)]


def batch_norm(b):
    x = b.small(b.pick(["f32", "f64"], rank=SOME_AXES, static=True), finite=True)
    axis = b.random.randrange(len(x.shape))
    scale, offset, mean, spread = (
        b.argument([x.shape[axis]], x.element, SMALL, finite=True) for _ in range(4)
    )
    attributes = f"epsilon = 1.0 : f32, feature_index = {axis}"
    return [
        b.op(
            "batch_norm_inference",
            [x, scale, offset, mean, b.op("abs", [spread])],
            attributes,
            **rounded(x.element, scale=SMALL**2),
        )
    ]


KINDS = [
    reduce,
    reduce,
    product,
    product,
    window,
    convolution,
    attention,
    ragged,
    triangular,
    batch_norm,
]
