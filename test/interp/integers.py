# RUN: %python %s
"""Elementwise ops on integers, against Python's own."""

import numpy as np
from arrays import Cases

for dtype in (np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64):
    limits = np.iinfo(dtype)
    bits, mask = limits.bits, (1 << limits.bits) - 1

    def wrap(numbers, dtype=dtype, mask=mask):
        return np.array([n & mask for n in numbers], np.uint64).astype(dtype)

    def quotient(a, b):
        return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def signed(a, bits=bits, mask=mask):
        return (a & mask) - ((a & mask) >> (bits - 1) << bits)

    edges = wrap([0, 1, 2, 3, 7, -1, -2, -7, bits - 1, bits, limits.min, limits.max])
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    pairs = list(zip(x.tolist(), y.tolist(), strict=True))
    binary = {
        "add": [a + b for a, b in pairs],
        "subtract": [a - b for a, b in pairs],
        "multiply": [a * b for a, b in pairs],
        "divide": [quotient(a, b) for a, b in pairs],
        "remainder": [a - b * quotient(a, b) for a, b in pairs],
        "power": [pow(a, abs(b), mask + 1) if b >= 0 or abs(a) == 1 else 0 for a, b in pairs],
        "maximum": [max(a, b) for a, b in pairs],
        "minimum": [min(a, b) for a, b in pairs],
        "and": [a & b for a, b in pairs],
        "or": [a | b for a, b in pairs],
        "xor": [a ^ b for a, b in pairs],
        "shift_left": [a << min(b & mask, bits) for a, b in pairs],
        "shift_right_logical": [(a & mask) >> min(b & mask, bits) for a, b in pairs],
        "shift_right_arithmetic": [signed(a) >> min(b & mask, bits) for a, b in pairs],
    }
    unary = {
        "negate": [-a for a, _ in pairs],
        "not": [~a for a, _ in pairs],
        "abs": [abs(a) for a, _ in pairs],
        "sign": [(a > 0) - (a < 0) for a, _ in pairs],
        "popcnt": [(a & mask).bit_count() for a, _ in pairs],
        "count_leading_zeros": [bits - (a & mask).bit_length() for a, _ in pairs],
    }
    cases = Cases()
    for name, want in binary.items():
        cases.add(f"mhlo.{name}", [x, y], wrap(want))
    for name, want in unary.items():
        cases.add(f"mhlo.{name}", [x], wrap(want))
    cases.add(
        "mhlo.compare", [x, y], x < y, "comparison_direction = #mhlo<comparison_direction LT>"
    )
    for other in (np.int8, np.uint16, np.int64, np.float32, np.float64, np.bool_):
        cases.add("mhlo.convert", [x], x.astype(other))
    cases.check()
