"""Random ops that move elements, by their attributes or by indices, and control flow."""

import math
from dataclasses import replace

from .builder import MOST_ELEMENTS, SMALL, either, listed
from .numbers import FLOATS, INTEGERS, USUAL_FLOATS
from .program import Value

SOME_AXES = range(1, 5)


def anything(b, **conditions):
    return b.pick(exact=False, **conditions)


def filled(b, **conditions):
    x = anything(b, rank=SOME_AXES, static=True, **conditions)
    return x if math.prod(x.shape) else b.argument([3] * len(x.shape), x.element)


def transpose(b):
    x = anything(b)
    order = b.random.sample(range(len(x.shape)), len(x.shape))
    return [
        b.op("transpose", [x], f"permutation = {listed(order)}", shape=[x.shape[i] for i in order])
    ]


def reshape(b):
    x = anything(b, static=True)
    left, shape = math.prod(x.shape), []
    for _ in range(b.random.randint(0, 2)):
        shape.append(b.random.choice([n for n in (1, 2, 3, 4, 8, 11, 16) if left % n == 0]))
        left //= shape[-1]
    return [b.op("reshape", [x], shape=b.random.sample([*shape, left], len(shape) + 1))]


def broadcast(b):
    x = anything(b, rank=[0, 1, 2])
    shape = list(b.shape(len(x.shape) + b.random.randint(0, 2)))
    dimensions = b.random.sample(range(len(shape)), len(x.shape))
    for size, target in zip(x.shape, dimensions, strict=True):
        shape[target] = shape[target] if size == 1 else size
    if math.prod(shape) <= MOST_ELEMENTS:
        return [b.broadcast(x, dimensions, shape)]
    x = anything(b, rank=[0, 1], static=True)
    return [b.op("broadcast", [x], f"broadcast_sizes = {listed([2])}", shape=(2, *x.shape))]


def cut(b):
    x = anything(b, static=True)
    ends = [
        sorted(b.random.choice([(0, n), (n // 2, n), b.random.choices(range(n + 1), k=2)]))
        for n in x.shape
    ]
    steps = [b.random.choice([1, 1, 1, 2, 3]) for _ in x.shape]
    attributes = f"start_indices = {listed([start for start, _ in ends])}, "
    attributes += (
        f"limit_indices = {listed([limit for _, limit in ends])}, strides = {listed(steps)}"
    )
    return [
        b.op(
            "slice",
            [x],
            attributes,
            shape=[len(range(*e, n)) for e, n in zip(ends, steps, strict=True)],
        )
    ]


def concatenate(b):
    x = anything(b, rank=SOME_AXES, static=True)
    axis, pieces = b.random.randrange(len(x.shape)), [x]

    def along(size):
        return (*x.shape[:axis], size, *x.shape[axis + 1 :])

    for _ in range(b.random.randint(1, 2)):
        shape = along(b.random.choice([x.shape[axis], 1, 3]))
        pieces.insert(b.random.randint(0, 1), b.like(shape, x.element, x.bound and SMALL))
    shape = along(sum(piece.shape[axis] for piece in pieces))
    return [b.op("concatenate", pieces, f"dimension = {axis}", shape=shape, **either(*pieces))]


def pad(b):
    x = filled(b)
    fill = b.like((), x.element, x.bound and SMALL)
    low, high = ([b.random.choice([0, 0, 1, 2, -(n > 2)]) for n in x.shape] for _ in range(2))
    inner = [b.random.choice([0, 0, 0, 1]) for _ in x.shape]
    shape = [
        sum(parts) + (parts[0] - 1) * i for *parts, i in zip(x.shape, low, high, inner, strict=True)
    ]
    attributes = f"edge_padding_low = {listed(low)}, edge_padding_high = {listed(high)}, "
    attributes += f"interior_padding = {listed(inner)}"
    return [b.op("pad", [x, fill], attributes, shape=shape, **either(x, fill))]


def reverse(b):
    x = anything(b, rank=SOME_AXES)
    axes = b.random.sample(range(len(x.shape)), b.random.randint(1, len(x.shape)))
    return [b.op("reverse", [x], f"dimensions = {listed(axes)}")]


def iota(b):
    shape = b.pick(rank=SOME_AXES).shape
    axis = b.random.randrange(len(shape))
    value = Value("", shape, b.element(USUAL_FLOATS + INTEGERS), shape[axis])
    return b.step("iota", [], [value], f"iota_dimension = {axis}") if shape[axis] < 128 else []


def starts(b, shape):
    return b.like(
        shape, b.random.choice(["i32", "i32", "i8", "ui16", "i64"]), b.random.choice([3, 20])
    )


def dynamic_slices(b):
    x, first = filled(b), starts(b, ())
    where = [first, *(b.like((), first.element, 9) for _ in x.shape[1:])]
    sizes = [b.random.choice([n, 1, b.random.randint(1, n)]) for n in x.shape]
    if b.random.random() < 0.5:
        return [b.op("dynamic_slice", [x, *where], f"slice_sizes = {listed(sizes)}", shape=sizes)]
    update = b.like(sizes, x.element, x.bound and SMALL)
    return [b.op("dynamic_update_slice", [x, update, *where], **either(x, update))]


def gather(b):
    x, where = filled(b), starts(b, b.shape(1))
    axis = b.random.randrange(len(x.shape))
    sizes = [1 if i == axis else b.random.choice([n, n, 1]) for i, n in enumerate(x.shape)]
    shape = [*sizes[:axis], *where.shape, *sizes[axis + 1 :]]
    numbers = f"offset_dims = {[i for i in range(len(shape)) if i != axis]}, "
    numbers += f"collapsed_slice_dims = [{axis}], start_index_map = [{axis}], index_vector_dim = 1"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = {listed(sizes)}"
    return [b.op("gather", [x, where], attributes, shape=shape)]


def scatter(b):
    x = b.small(b.pick(USUAL_FLOATS + INTEGERS, rank=SOME_AXES, static=True))
    where, axis = starts(b, b.shape(1)), b.random.randrange(len(x.shape))
    shape = [*x.shape[:axis], *where.shape, *x.shape[axis + 1 :]]
    updates = b.small(b.like(shape, x.element, SMALL))
    numbers = f"update_window_dims = {[i for i in range(len(shape)) if i != axis]}, "
    numbers += f"inserted_window_dims = [{axis}], scatter_dims_to_operand_dims = [{axis}], "
    attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}index_vector_dim = 1>"
    known = either(x, updates) | {"has_bits": x.element in INTEGERS, "bound": None}
    region = b.region(b.random.choice(["add", "add", "maximum"]), x.element)
    return [b.op("scatter", [x, where, updates], attributes, [region], **known)]


def sort(b):
    keys = b.pick(USUAL_FLOATS + INTEGERS, lambda x: x.has_bits, rank=SOME_AXES)
    if b.random.random() < 0.3 and not keys.is_symbolic and keys.shape[-1]:
        keys = (
            b.small(keys, finite=True)
            if keys.element in INTEGERS
            else b.argument(keys.shape, keys.element, finite=True)
        )
        k = b.random.randint(1, keys.shape[-1])
        shape = (*keys.shape[:-1], k)
        return b.step(
            "chlo.top_k", [keys], [replace(keys, shape=shape), Value("", shape, "i32")], f"k = {k}"
        )
    others = b.like(keys.shape, b.element(), where=lambda x: True)
    t, u = f"tensor<{keys.element}>", f"tensor<{others.element}>"
    attributes = (
        f"comparison_direction = #stablehlo<comparison_direction {b.random.choice(['LT', 'GT'])}>"
    )
    attributes += ", compare_type = #stablehlo<comparison_type TOTALORDER>" * (
        keys.element in FLOATS
    )
    region = f"{{ ^bb0(%x: {t}, %y: {t}, %p: {u}, %q: {u}): "
    region += f'%z = "stablehlo.compare"(%x, %y) {{{attributes}}} : ({t}, {t}) -> tensor<i1> '
    region += "stablehlo.return %z : tensor<i1> }"
    attributes = f"dimension = {b.random.randrange(len(keys.shape))}, is_stable = true"
    return b.step("sort", [keys, others], [keys, others], attributes, [region])


def control(b):
    x = b.pick(INTEGERS, static=True)
    y = b.like(x.shape, x.element)
    x, y = b.step("optimization_barrier", [x, y], [x, y])

    def body(name, lhs):
        return f'%z = "stablehlo.{name}"({lhs}, {y.name}) : (TYPE, TYPE) -> TYPE '

    result = replace(x, bound=None)
    if b.random.random() < 0.5:
        test = b.like((), b.random.choice(["i1", "i32"]), SMALL)
        names = ["add", "xor", "multiply"][: 2 if test.element == "i1" else 3]
        regions = [
            f'{{ {body(name, x.name)}"stablehlo.return"(%z) : (TYPE) -> () }}' for name in names
        ]
        results = b.step("if" if test.element == "i1" else "case", [test], [result], "", regions)
    else:
        t, count = (
            "tensor<i32>",
            b.random.choice([b.constant(3, "i32"), b.argument((), "i32", SMALL)]),
        )
        head = f"{{ ^bb0(%x: TYPE, %n: {t}): %one = stablehlo.constant dense<1> : {t} "
        going = f"{head}%z = stablehlo.compare GE, %n, %one : ({t}, {t}) -> tensor<i1> "
        going += "stablehlo.return %z : tensor<i1> }"
        turn = f"{head}{body('multiply', '%x')}%m = stablehlo.subtract %n, %one : {t} "
        turn += f"stablehlo.return %z, %m : TYPE, {t} }}"
        results = b.step("while", [x, count], [result, count], "", [going, turn])
    b.program.steps[-1].captures = [x, y]
    return results[:1]


KINDS = [transpose, reshape, broadcast] * 2 + [cut, concatenate, pad, reverse, iota]
KINDS += [dynamic_slices, gather, scatter, sort, control]
