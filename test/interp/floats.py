# RUN: %python %s
"""Elementwise ops on floats and complex numbers, against NumPy in double precision."""

import numpy as np
from arrays import Cases, from_bf16, to_bf16

np.seterr(all="ignore")
random = np.random.default_rng(0)
SPECIAL = [0.0, -0.0, 1, -1, 0.5, -1.5, 2.5, np.inf, -np.inf, np.nan]

ANALYTIC = {
    "cosine": np.cos,
    "exponential": np.exp,
    "exponential_minus_one": np.expm1,
    "log": np.log,
    "log_plus_one": np.log1p,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "negate": np.negative,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sine": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
}
REAL = {
    "abs": np.abs,
    "cbrt": np.cbrt,
    "ceil": np.ceil,
    "floor": np.floor,
    "round_nearest_even": np.rint,
    "round_nearest_afz": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "sign": lambda x: np.copysign(np.sign(x), x),
}
ARITHMETIC = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": np.divide}
DIRECTIONS = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}

for dtype in (np.float16, np.float32, np.float64):
    cases = Cases()
    x, y = (
        np.concatenate([grid.ravel(), 3 * random.normal(size=50)]).astype(dtype)
        for grid in np.meshgrid(SPECIAL, SPECIAL)
    )
    wide_x, wide_y = x.astype(np.float64), y.astype(np.float64)
    for name, f in {**ANALYTIC, **REAL}.items():
        cases.add(f"mhlo.{name}", [x], f(wide_x).astype(dtype), ulps=4 * (dtype == np.float64))
    for name, f in {**ARITHMETIC, "remainder": np.fmod}.items():
        cases.add(f"mhlo.{name}", [x, y], f(x, y))
    for name, f in {"power": np.power, "atan2": np.arctan2}.items():
        cases.add(f"mhlo.{name}", [x, y], f(wide_x, wide_y).astype(dtype), ulps=2)
    # NumPy does not order the two zeros.
    cases.add("mhlo.maximum", [x, y], np.where((x == 0) & (y == 0), x + y, np.maximum(x, y)))
    cases.add("mhlo.minimum", [x, y], np.where((x == 0) & (y == 0), -(-x - y), np.minimum(x, y)))
    for name, f in DIRECTIONS.items():
        direction = f"comparison_direction = #mhlo<comparison_direction {name}>"
        cases.add("mhlo.compare", [x, y], f(x, y), direction)
    cases.add("mhlo.is_finite", [x], np.isfinite(x))
    cases.add("mhlo.select", [x < y, x, y], np.where(x < y, x, y))
    cases.add("mhlo.select", [False, x, y], y)
    cases.add("mhlo.clamp", [dtype(-1), x, dtype(2)], np.clip(x, -1, 2))
    cases.add("mhlo.bitcast_convert", [x], x.view(f"i{x.itemsize}"))
    for other in (np.float16, np.float32, np.float64, np.bool_):
        cases.add("mhlo.convert", [x], x.astype(other))
    saturated = np.clip(np.nan_to_num(np.trunc(wide_x)), -128, 127).astype(np.int8)
    cases.add("mhlo.convert", [x], saturated)
    cases.check()

cases = Cases()
for dtype in (np.complex64, np.complex128):
    z, w = (random.normal(size=(2, 40)) + 1j * random.normal(size=(2, 40))).astype(dtype)
    for name, f in ANALYTIC.items():
        cases.add(f"mhlo.{name}", [z], f(z.astype(np.complex128)).astype(dtype), ulps=16)
    for name, f in {**ARITHMETIC, "power": np.power}.items():
        cases.add(f"mhlo.{name}", [z, w], f(z.astype(np.complex128), w).astype(dtype), ulps=16)
    small, far = z * dtype(1e-12), np.array([-2000, -1e30 + 1j], dtype)
    cases.add("mhlo.log_plus_one", [small], small - small * small / 2, ulps=4)
    cases.add("mhlo.exponential_minus_one", [small], small + small * small / 2, ulps=4)
    cases.add("mhlo.exponential_minus_one", [far], np.expm1(far), ulps=2)
    cases.add("mhlo.abs", [z], np.abs(z), ulps=2)
    cases.add("mhlo.real", [z], z.real)
    cases.add("mhlo.imag", [z], z.imag)
    cases.add("mhlo.complex", [z.real, z.imag], z)

# Long enough to be shared among threads.
a, b = to_bf16(random.normal(size=(2, 100_003)))
cases.add("mhlo.multiply", [a, b], to_bf16(from_bf16(a) * from_bf16(b)))
cases.check()
