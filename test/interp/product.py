# RUN: %python %s
"""Matrix products, against NumPy's einsum."""

import numpy as np
from arrays import Cases, evaluate, from_bf16, shaped, to_bf16

random = np.random.default_rng(0)


def numbers(lhs, rhs, result):
    roles = {
        "batching": [letter for letter in result if letter in lhs and letter in rhs],
        "contracting": [letter for letter in lhs if letter not in result],
    }
    fields = [
        f"{side}_{role}_dimensions = {[letters.index(letter) for letter in chosen]}"
        for role, chosen in roles.items()
        for side, letters in (("lhs", lhs), ("rhs", rhs))
    ]
    return f"dot_dimension_numbers = #mhlo.dot<{', '.join(fields)}>"


def draw(shape, dtype):
    x = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        return (x + 1j * random.normal(size=shape)).astype(dtype)
    if np.dtype(dtype).kind == "b":
        return x > 1
    return (x if np.dtype(dtype).kind == "f" else (50 * x).astype(int)).astype(dtype)


def product(formula, sizes, dtype, result_type=None):
    lhs, rhs, result = formula.replace("->", ",").split(",")
    a, b = (draw([sizes[letter] for letter in side], dtype) for side in (lhs, rhs))
    wide = {"f": np.float64, "c": np.complex128}.get(a.dtype.kind, np.int64)
    if dtype == np.float64:
        a, b = np.rint(100 * a), np.rint(100 * b)
    want = np.einsum(formula, a.astype(wide), b.astype(wide)).astype(result_type or dtype)
    cases.add("mhlo.dot_general", [a, b], want, numbers(lhs, rhs, result))


cases = Cases()
SIZES = {"b": 2, "c": 3, "m": 5, "n": 7, "k": 9, "l": 4, "p": 2}
for dtype in (np.float16, np.float32, np.float64, np.complex64, np.int32, np.uint8, np.bool_):
    for formula in ("mk,kn->mn", "km,nk->mn", "mbk,knb->bmn", "kcmlbp,blnkc->bcmpn", "k,k->"):
        product(formula, SIZES, dtype)
product("m,n->mn", SIZES, np.float32)
product("mk,kn->mn", SIZES, np.int8, np.int32)
product("mk,kn->mn", SIZES, np.float16, np.float32)
product("mk,kn->mn", {**SIZES, "k": 0}, np.float32)
product("mk,kn->mn", {**SIZES, "m": 0}, np.float32)
# More than one panel in each direction.
product("mk,kn->mn", {"m": 2050, "n": 3, "k": 5}, np.float64)
product("mk,kn->mn", {"m": 3, "n": 2050, "k": 1030}, np.float64)
a, b = to_bf16(random.integers(-9, 9, (2, 16, 16)))
cases.add("mhlo.dot", [a, b], to_bf16(from_bf16(a) @ from_bf16(b)))
cases.check()

# The named ops, on column-major buffers.
a, b, bias = draw((5, 9), np.float16), draw((9, 7), np.float16), draw((5, 7), np.float16)
types = [shaped(x, "memref") for x in (a, b, bias)] + ["memref<5x7xf16, strided<[1, 8]>>"]
scales = f"alpha_real = 0.5, alpha_imag = 0.0, beta = -2.0, {numbers('mk', 'kn', 'mn')}"
ir = f"""
func.func @main(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}, %d: {types[3]}) {{
  "lmhlo_gpu.gemm_bias"(%a, %b, %c, %d) {{{scales}}} : ({", ".join(types)}) -> ()
  "lmhlo_gpu.gemm"(%a, %b, %c) {{{scales}}} : ({", ".join(types[:3])}) -> ()
  return
}}"""
outputs = evaluate(ir, [a, b, bias], "--device=ref")
want = (0.5 * a.astype(np.float64) @ b - 2 * bias).astype(np.float16)
np.testing.assert_array_equal(outputs["arg2"], want)
np.testing.assert_array_equal(outputs["arg3"], want)
