"""Random elementwise ops. Each function adds one to a Builder, and gives its results."""

from dataclasses import replace

from .builder import ELEMENTS, SMALL, either, largest_whole
from .numbers import COMPLEX, FLOATS, INTEGERS, USUAL_FLOATS, epsilon, least_normal, width

BITS, REAL = [*INTEGERS, "i1"], FLOATS + INTEGERS
SIGNED = [x for x in REAL if x[0] != "u"]
EXACT_UNARY = dict.fromkeys(["ceil", "floor", "round_nearest_afz", "round_nearest_even"], FLOATS)
EXACT_UNARY |= {"abs": SIGNED, "sign": SIGNED, "negate": REAL + COMPLEX, "chlo.conj": COMPLEX}
EXACT_UNARY |= {"not": BITS, "popcnt": INTEGERS, "count_leading_zeros": INTEGERS}
SHIFTS = ["shift_left", "shift_right_arithmetic", "shift_right_logical"]
ON_INTEGERS = dict.fromkeys([*SHIFTS, "divide", "remainder", "power"], INTEGERS)
ON_INTEGERS |= dict.fromkeys(["and", "or", "xor", "add", "multiply"], BITS)
ANALYTIC = (
    "cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan tanh"
)
ONLY_REAL = "acos acosh asin asinh atan atanh cosh erf erfc erf_inv lgamma sinh"
INEXACT = dict.fromkeys(ANALYTIC.split(), FLOATS + COMPLEX) | {"cbrt": FLOATS}
INEXACT |= {f"chlo.{name}": USUAL_FLOATS for name in ONLY_REAL.split()}
# The largest error that the vendors' libraries document for any of these is 16 units.
UNITS = 16


def rounded(element, units=UNITS, scale=0):
    """What is known of a result that is good to so many units of its last place, or of `scale`'s.
    Narrow floats are computed in f32, and so only round once."""
    units = units if width(element) >= 32 else 1
    relative = units * epsilon(element)
    absolute = relative * scale + least_normal(element)
    return {
        "bound": None,
        "finite": False,
        "has_bits": False,
        "relative": relative,
        "absolute": absolute,
    }


def unary(b):
    name = b.random.choice(list(EXACT_UNARY))
    x = b.pick(EXACT_UNARY[name])
    bound = x.bound if x.element not in BITS else None
    return [b.op(name, [x], bound=bound, has_bits=x.has_bits and x.finite)]


def on_integers(b):
    name = b.random.choice(list(ON_INTEGERS))
    x = b.pick(ON_INTEGERS[name])
    y = b.like(x.shape, x.element, b.random.choice([None, 9, 70]))
    # XLA looks at only the low bits of an exponent.
    y = b.argument(x.shape, x.element, 9) if b.for_jax and name == "power" else y
    return [b.op(name, [x, y], bound=None)]


def arithmetic(b):
    x = b.pick(REAL + COMPLEX)
    name = b.random.choice(
        ["add", "add", "subtract", "multiply"] + ["chlo.square"] * (x.element not in INTEGERS)
    )
    y = x if name == "chlo.square" else b.like(x.shape, x.element, SMALL)
    operands = [x] if name == "chlo.square" else b.random.sample([x, y], 2)
    if x.element in INTEGERS:
        return [b.op(name, operands, bound=None)]
    if None not in (x.bound, y.bound):
        bound = x.bound + y.bound if name in {"add", "subtract"} else 2 * x.bound * y.bound
        if bound <= min(largest_whole(x.element), 16 if width(x.element) == 8 else 2**20):
            known = either(x, y) | {"bound": bound}
            known["has_bits"] &= known["finite"] and x.element not in COMPLEX
            return [b.op(name, operands, **known)]
    return [b.op(name, operands, **rounded(x.element, 4))]


def inexact(b):
    name = b.random.choice(list(INEXACT))
    x = b.pick(INEXACT[name])
    if x.element in COMPLEX:  # Away from the poles and the cuts.
        x = b.argument(x.shape, x.element)
    near_zeros = x.element in COMPLEX or name == "chlo.lgamma"
    # XLA expands these, and complex functions, into formulas that lose some more bits.
    units = 16 * UNITS if near_zeros or (b.for_jax and name.startswith("chlo")) else UNITS
    return [b.op(name, [x], **rounded(x.element, units, near_zeros))]


def inexact_pair(b):
    name = b.random.choice(["divide", "divide", "power", "atan2"])
    x = b.pick(FLOATS + COMPLEX * (name == "divide"), lambda x: x.has_bits)
    y = b.like(x.shape, x.element, where=lambda y: y.has_bits)
    y = b.argument(x.shape, x.element) if x.element in COMPLEX else y
    return [b.op(name, [x, y], **rounded(x.element))]


def exact_pair(b):
    name = b.random.choice(["maximum", "minimum", "remainder", "chlo.next_after", "clamp"])
    if name == "chlo.next_after":
        x = b.argument(b.shape(), b.element(USUAL_FLOATS), finite=b.for_jax)
        return [b.op(name, [x, b.like(x.shape, x.element)], has_bits=False, finite=False)]
    x = b.pick(REAL)
    others = [
        b.like(b.random.choice([x.shape, ()]) if name == "clamp" else x.shape, x.element)
        for _ in range(1 + (name == "clamp"))
    ]
    known = either(x, *others)
    known["finite"] &= name != "remainder" or x.element in INTEGERS
    # XLA does not order the zeros.
    known["has_bits"] &= known["finite"] and (not b.for_jax or x.element in INTEGERS)
    operands = [others[0], x, others[1]] if name == "clamp" else [x, *others]
    return b.step(name, operands, [replace(x, **known)])


def compare(b):
    x = b.pick()
    directions = ["EQ", "NE"] + ["LT", "LE", "GT", "GE"] * (x.element not in COMPLEX)
    y = b.like(x.shape, x.element, x.bound and SMALL)
    attributes = (
        f"comparison_direction = #stablehlo<comparison_direction {b.random.choice(directions)}>"
    )
    if x.element in USUAL_FLOATS and x.has_bits and y.has_bits and b.random.random() < 0.3:
        attributes += ", compare_type = #stablehlo<comparison_type TOTALORDER>"
    return [b.op("compare", [x, y], attributes, element="i1", bound=1, finite=True, has_bits=True)]


def select(b):
    x = b.pick(exact=False)
    test = b.like(b.random.choice([x.shape, x.shape, ()]), "i1")
    y = b.like(x.shape, x.element, x.bound and SMALL, lambda y: True)
    known = either(x, y)
    known["has_bits"] &= known["finite"]
    return b.step("select", [test, *b.random.sample([x, y], 2)], [replace(x, **known)])


def convert(b):
    x = b.pick(REAL + ["i1"])
    element = b.random.choice(ELEMENTS)
    if (
        b.for_jax
        and width(x.element) > 16
        and x.element != "f32"
        and width(element) < 32
        and element in FLOATS
    ):
        element = "f32"  # XLA would round twice.
    if element in BITS:
        return [b.op("convert", [x], element=element, bound=None, finite=True, has_bits=True)]
    stays = x.bound is not None and x.bound <= min(largest_whole(element), 16) and x.finite
    if element in COMPLEX and not stays:
        element = "f32"
    known = {"bound": x.bound if stays else None, "finite": stays, "has_bits": stays and x.has_bits}
    return [b.op("convert", [x], element=element, **known)]


def parts(b):
    name = b.random.choice(["real", "imag", "complex", "is_finite"])
    if name == "is_finite":
        return [b.op(name, [b.pick(FLOATS)], element="i1", bound=1, finite=True, has_bits=True)]
    if name != "complex":
        x = b.pick(COMPLEX)
        return [b.op(name, [x], element=x.element[8:-1])]
    x = b.small(b.pick(["f32", "f64"]), finite=True)
    y = b.small(b.like(x.shape, x.element, SMALL), finite=True)
    return [b.op(name, [x, y], element=f"complex<{x.element}>", **either(x, y))]


def bits(b):
    if b.random.random() < 0.4:
        x = b.pick(USUAL_FLOATS)
        attributes = f"exponent_bits = {b.random.choice([3, 5, 8])} : i32, "
        attributes += f"mantissa_bits = {b.random.choice([1, 3, 7, 10])} : i32"
        return [b.op("reduce_precision", [x], attributes, bound=None, finite=False, has_bits=False)]
    x = b.pick(REAL, lambda x: x.has_bits and (x.finite or not b.for_jax), static=True)
    x = b.argument(x.shape, x.element, finite=True) if b.for_jax and not x.finite else x
    element = b.random.choice(
        [y for y in (INTEGERS if b.for_jax else REAL) if width(y) <= width(x.element)]
    )
    pieces = width(x.element) // width(element)
    shape = (*x.shape, pieces) if pieces > 1 else x.shape
    return [
        b.op(
            "bitcast_convert",
            [x],
            element=element,
            shape=shape,
            bound=None,
            finite=element in INTEGERS,
        )
    ]


KINDS = [
    unary,
    on_integers,
    inexact,
    inexact_pair,
    exact_pair,
    compare,
    select,
    convert,
    parts,
    bits,
]
KINDS += [arithmetic] * 4 + [unary, inexact, convert]
