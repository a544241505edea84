# RUN: %python %s
"""Narrow matrices are widened as they are loaded, and fp8 scales join the epilogue."""

from arrays import gpu_run
from product_programs import Function, kernels, remarks

M, K, N = 5, 32, 24


def scaled(f, weights, element, dimensions, name="multiply"):
    factors = f.argument(*(weights.shape[i] for i in dimensions), element=element)
    factors = f.spread(factors, dimensions, weights.shape)
    return f.apply(name, weights, f.convert(factors, weights.element))


def converted(f, narrow="i8", wide="f16"):
    return f.convert(f.argument(K, N, element=narrow), wide)


def by_blocks(f):
    blocks = scaled(f, f.convert(f.argument(4, K // 4, N, element="i8"), "f16"), "f16", [0, 2])
    return f.apply("reshape", blocks, shape=(K, N))


def by_reshaped_scales(f):
    scales = f.spread(f.argument(4, N), [0, 2], (4, K // 4, N))
    return f.apply("multiply", f.apply("reshape", scales, shape=(K, N)), converted(f))


def with_zero_point(f):
    shifted = scaled(f, converted(f, "ui8", "f32"), "ui8", [1], "subtract")
    return f.convert(scaled(f, shifted, "f32", [1]), "f16")


WEIGHTS = [
    converted,
    lambda f: scaled(f, converted(f, "f8E4M3FN"), "f32", []),
    lambda f: f.transpose(scaled(f, f.convert(f.argument(N, K, element="i8"), "f16"), "f16", [0])),
    lambda f: f.convert(scaled(f, f.argument(K, N, element="i8"), "i8", [1], "subtract"), "f16"),
    by_blocks,
    by_reshaped_scales,
    with_zero_point,
]
for weights in WEIGHTS:
    f = Function()
    ir = f.text(f.apply("abs", f.dot(f.argument(M, K), weights(f))))
    assert len(kernels(ir, "--fuse")) == 1, ir
    if weights in (by_blocks, with_zero_point):
        gpu_run(ir, "--device=cpu", "--verify")

f = Function()
experts = scaled(f, f.convert(f.argument(3, K, N, element="i8"), "f16"), "f16", [0, 2])
ir = f.text(f.ragged(f.argument(M, K), experts, f.argument(3, element="i32")))
assert len(kernels(ir, "--fuse")) == 1
f = Function()
ir = f.text(*f.grouped([(f.argument(M, K), by_blocks(f)) for _ in range(2)]))
assert len(kernels(ir, "--fuse")) == 1


def long_chain(f):
    weights = converted(f)
    for _ in range(5):
        weights = scaled(f, weights, "f16", [1])
    return weights


for weights in [
    lambda f: converted(f, "f32"),
    lambda f: converted(f, "i1"),
    lambda f: f.apply("multiply", converted(f), f.argument(K, N)),
    lambda f: f.apply("tanh", converted(f)),
    long_chain,
]:
    f = Function()
    ir = f.text(f.dot(f.argument(M, K), weights(f)))
    assert kernels(ir, "--fuse")[-1] == ["dot_general"], ir
    assert "through views and gathers alone" in remarks(ir, "--fuse=remarks")

# What narrows the weights is not repeated for each tile, and neither is a chain that is stored.
f = Function()
ir = f.text(f.dot(f.argument(M, K), f.convert(f.convert(f.argument(K, N), "i8"), "f16")))
assert kernels(ir, "--fuse") == [["convert"], ["convert", "dot_general"]]
f = Function()
weights = scaled(f, converted(f), "f16", [1])
assert kernels(f.text(f.dot(f.argument(M, K), weights), weights), "--fuse")[-1] == ["dot_general"]

# A cap may cut a chain short, which must not cost the product its epilogue.
f = Function()
ir = f.text(f.apply("abs", f.dot(f.argument(M, K), scaled(f, converted(f), "f16", [1]))))
assert kernels(ir, "--fuse=max-ops=3")[-1][-3:] == ["multiply", "dot_general", "abs"]

# Scales for the tensor, the rows and the columns, then a clamp to the result's range.
f = Function()
y = f.dot(f.argument(M, K, element="f8E4M3FN"), f.argument(N, K, element="f8E5M2"), 1, "f32")
for dimensions in ([], [0], [1]):
    y = scaled(f, y, "f32", dimensions)
low, high = (
    f.op("mhlo.constant", [], [((), "f32")], f"value = dense<{x}> : tensor<f32>")[0]
    for x in (-448.0, 448.0)
)
ir = f.text(f.convert(f.apply("clamp", low, y, high, shape=y.shape), "f8E4M3FN"))
assert len(kernels(ir, "--fuse")) == 1
gpu_run(ir, "--device=cpu", "--verify")
