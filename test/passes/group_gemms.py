# RUN: %python %s
"""Which products --group-gemms merges, and why it leaves the others alone."""

from product_programs import Function, gpu_opt, kernels, remarks

ALONE = "no independent product nearby has its types, layouts and epilogue"


def products(count, m=256, n=256, k=256, element="f16", then=lambda f, x: x, **options):
    f = Function()
    x = f.argument(m, k, element=element)
    shape = (n, k) if options.get("along") else (k, n)
    weights = [f.argument(*shape, element=element) for _ in range(count)]
    return f.text(*(then(f, f.dot(x, w, **options)) for w in weights))


def refused(ir, reason):
    assert reason in remarks(ir, "--fuse=remarks"), remarks(ir, "--fuse=remarks")
    for kernel in kernels(ir, "--fuse"):
        assert sum("gemm" in name or "dot" in name for name in kernel) <= 1, kernel
        assert "grouped_gemm" not in kernel


# Plain products become the op, on tensors or on buffers, in any order of the passes.
for ir in (products(3), products(3, along=1), products(3, m="?"), products(200, 64, 64, 64)):
    for text in (ir, gpu_opt(ir, "--to-buffers").stdout):
        for flags in (["--fuse"], ["--group-gemms"], ["--group-gemms", "--fuse-gemm"]):
            assert kernels(text, *flags) == [["grouped_gemm"]]
assert "grouped 3 products into one launch" in remarks(products(3), "--group-gemms=remarks")
HIGHEST = "precision_config = [#mhlo<precision HIGHEST>, #mhlo<precision HIGHEST>]"
assert HIGHEST in gpu_opt(products(2, attributes=HIGHEST), "--group-gemms").stdout

# Projections with a bias, also of a tensor with more dimensions, become one fusion.
ir = products(3, then=Function.add_bias)
assert kernels(ir, "--fuse") == [["broadcast_in_dim", "gemm_bias"] * 3]
(kernel,) = kernels(ir, "--group-gemms", "--fuse-gemm")
assert (kernel.count("grouped_gemm"), kernel.count("add")) == (1, 3)
f = Function()
x = f.argument(4, 128, 768)
ir = f.text(*(f.add_bias(f.dot(x, f.argument(768, n))) for n in (768, 256, 256)))
assert kernels(ir, "--fuse") == [["broadcast_in_dim", "gemm_bias"] * 3]

# Branches of two products each merge level by level.
f = Function()
x = f.argument(256, 128)
ir = f.text(*(f.dot(f.dot(x, f.argument(128, 16)), f.argument(16, 128)) for _ in range(3)))
assert kernels(ir, "--fuse") == [["grouped_gemm"]] * 2

# A product that depends on another, here through a reshape and a tanh, waits for it.
f = Function()
p, q = (f.dot(f.argument(64, 64), f.argument(64, 64)) for _ in range(2))
ir = f.text(p, q, f.dot(f.apply("tanh", p), f.argument(64, 64)))
assert kernels(ir, "--group-gemms") == [["grouped_gemm"], ["tanh"], ["dot_general"]]

# So does one that reads, or writes, some of the bytes that another writes or reads.
MATRIX, SHIFTED = "memref<64x64xf16>", "memref<64x64xf16, strided<[64, 1], offset: 512>>"
for first, second, launches in [
    ("%a, %b, %low", "%a, %c, %d", 1),
    ("%a, %b, %low", "%high, %c, %d", 2),
    ("%low, %b, %d", "%a, %c, %high", 2),
    ("%a, %b, %low", "%a, %c, %high", 2),
]:
    ir = f"""
    func.func @main(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}, %d: {MATRIX}, %x: memref<8192xf16>) {{
      %low = memref.reinterpret_cast %x to offset: [0], sizes: [64, 64], strides: [64, 1]
          : memref<8192xf16> to {MATRIX}
      %high = memref.reinterpret_cast %x to offset: [512], sizes: [64, 64], strides: [64, 1]
          : memref<8192xf16> to {SHIFTED}
    """
    for operands in (first, second):
        types = ", ".join(SHIFTED if x == "%high" else MATRIX for x in operands.split(", "))
        ir += f'"lmhlo.dot"({operands}) : ({types}) -> ()\n'
    found = kernels(ir + "return }", "--group-gemms")
    assert found == ([["grouped_gemm"]] if launches == 1 else [["dot_general"]] * 2), (
        second,
        found,
    )

# Products of different kinds.
for second in [
    lambda f: f.dot(f.argument(256, 256, element="bf16"), f.argument(256, 256, element="bf16")),
    lambda f: f.dot(f.argument(256, 256), f.argument(256, 256), element="f32"),
    lambda f: f.dot(f.argument(256, 256), f.transpose(f.argument(256, 256))),
    lambda f: f.dot(f.argument(256, 256), f.argument(256, 256), attributes=HIGHEST),
    lambda f: f.apply("tanh", f.dot(f.argument(256, 256), f.argument(256, 256))),
]:
    f = Function()
    refused(f.text(f.dot(f.argument(256, 256), f.argument(256, 256)), second(f)), ALONE)

refused(products(2, attributes="tuning = {}"), "it has a 'tuning' of its own")
refused(products(2, 4096, 4096), "it fills the device by itself")
refused(products(2, 128, 128, 16384), "it is expected to be as fast in a launch of its own")
refused(products(2, m="?", k=4096), "its symbolic sizes may be small enough to need a split")
refused(products(2, k=257), "its rows are not aligned to 16 bytes")
refused(products(2, element="f8E4M3FN"), "its operands must be repacked along K")
refused(products(2, m=0), "it has no result to compute")
assert kernels(products(2, element="f8E4M3FN", along=1), "--fuse") == [["grouped_gemm"]]
assert kernels(products(2, 30, 30, 33), "--fuse") == [["grouped_gemm"]]

f = Function()
weights = [f.convert(f.argument(64, 64, element="i8"), "f16") for _ in range(2)]
refused(
    f.text(*(f.dot(f.argument(64, 64), w) for w in weights)),
    "strides do not express one of its operands",
)
f = Function()
numbers = """#mhlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0],
    lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>"""
batches = [
    f.apply(
        "dot_general",
        f.argument(2, 8, 8),
        f.argument(2, 8, 8),
        attributes=f"dot_dimension_numbers = {numbers}",
    )
    for _ in range(2)
]
refused(f.text(*batches), "it has batches")

# One long product stays out of a launch of short ones.
f = Function()
ir = f.text(*(f.dot(f.argument(128, k), f.argument(k, 128)) for k in (64, 32768, 128)))
assert sorted(kernels(ir, "--fuse")) == [["dot_general"], ["grouped_gemm"]]
