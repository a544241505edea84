"""Element types, and arrays of them. Floats that NumPy lacks are held as their bits."""

from functools import cache

import numpy as np

# The bits of the exponent and the mantissa, and the bias.
NARROW = {
    "bf16": (8, 7, 127),
    "f8E5M2": (5, 2, 15),
    "f8E4M3FN": (4, 3, 7),
    "f8E4M3": (4, 3, 7),
    "f8E5M2FNUZ": (5, 2, 16),
    "f8E4M3FNUZ": (4, 3, 8),
    "f8E4M3B11FNUZ": (4, 3, 11),
}
NATIVE = {
    "i1": "?",
    "f16": "f2",
    "f32": "f4",
    "f64": "f8",
    "complex<f32>": "c8",
    "complex<f64>": "c16",
}
NATIVE |= {f"{sign}i{8 * n}": f"{sign or 'i'}{n}" for sign in ("", "u") for n in (1, 2, 4, 8)}
INTEGERS = [name for name, code in NATIVE.items() if code[0] in "iu"]
COMPLEX = ["complex<f32>", "complex<f64>"]
USUAL_FLOATS = ["f32", "f32", "f16", "bf16", "f64"]
FLOATS = USUAL_FLOATS * 3 + list(NARROW)[1:]


def width(element):
    return 1 + sum(NARROW[element][:2]) if element in NARROW else 8 * storage(element).itemsize


def storage(element):
    return np.dtype(f"u{width(element) // 8}" if element in NARROW else NATIVE[element])


def epsilon(element):
    return 2.0 ** -NARROW[element][1] if element in NARROW else float(np.finfo(NATIVE[element]).eps)


def least_normal(element):
    if element in NARROW:
        return 2.0 ** (1 - NARROW[element][2])
    return float(np.finfo(NATIVE[element]).tiny)


@cache
def table(element):
    """The value of each pattern of bits."""
    exponent_bits, mantissa_bits, bias = NARROW[element]
    bits = np.arange(1 << exponent_bits + mantissa_bits)
    exponent, fraction = bits >> mantissa_bits, bits % (1 << mantissa_bits) / (1 << mantissa_bits)
    values = np.ldexp(fraction + (exponent > 0), np.maximum(exponent, 1) - bias)
    if element.endswith("FN"):
        values[-1] = np.nan
    elif not element.endswith("FNUZ"):
        values[exponent == exponent[-1]] = np.nan
        values[-(1 << mantissa_bits)] = np.inf
    values = np.concatenate([values, -values])
    values[len(bits)] = np.nan if element.endswith("FNUZ") else -0.0
    return values


def decode(array, element):
    stored = array.view(storage(element))
    return table(element)[stored] if element in NARROW else stored


def encode(values, element):
    """Rounds a narrow float towards zero, which is as good as any way for making inputs."""
    if element not in NARROW:
        with np.errstate(over="ignore"):
            return np.asarray(values).astype(storage(element))
    known = table(element)
    half = len(known) // 2
    bits = np.searchsorted(known[:half][~np.isnan(known[:half])], np.abs(values), "right") - 1
    bits = bits + half * (np.signbit(values) & ~np.isnan(known[bits + half]))
    return np.where(np.isnan(values), np.isnan(known).argmax(), bits).astype(storage(element))


def draw(numbers, shape, element, bound, special, subnormal):
    """Whole numbers up to `bound` if that is given. `special` puts in each kind of edge."""
    if element == "i1":
        return np.asarray(numbers.random(shape) < 0.5)
    if element in COMPLEX:
        parts = [draw(numbers, shape, "f64", bound, False, False) for _ in range(2)]
        return encode(parts[0] + 1j * parts[1], element)
    if element in INTEGERS:
        limits = np.iinfo(storage(element))
        low, high = (max(-bound, limits.min), bound) if bound else (limits.min, limits.max)
        values = numbers.integers(low, high, shape, storage(element), endpoint=True)
        edges = np.array([low, high, 0, 1, min(high, 7), max(low, -1)], storage(element))
    else:
        values = (
            numbers.integers(-bound, bound + 1, shape) if bound else numbers.normal(0, 2, shape)
        )
        edges = [np.nan, np.inf, -np.inf, -0.0, 0.0]
        edges += [] if bound else [0.5, -1.5, 2.5, 1, -1, 100, -3e4, 1e-3, 2**31, -(2**63)]
        edges += [least_normal(element) / 4] * (subnormal and not bound)
    chosen = numbers.random(shape) < 0.1 * special
    return encode(np.where(chosen, numbers.choice(edges, shape), values), element)
