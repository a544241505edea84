# RUN: %python %s
"""--fuse-gemm on grouped and ragged gemms."""

from product_programs import Function, gpu_opt, kernels, remarks


def start(count, attributes=""):
    f = Function()
    groups = [(f.argument(8 + i, 16), f.argument(16, 8)) for i in range(count)]
    return f, f.grouped(groups, attributes)


# Each group has its own epilogue, or none.
f, (x, y, z) = start(3)
ir = f.text(f.apply("tanh", f.add_bias(x)), f.apply("abs", y), z)
assert kernels(ir, "--fuse") == [["grouped_gemm", "broadcast_in_dim", "add", "tanh", "abs"]]
assert kernels(ir, "--fuse", "--fuse") == kernels(ir, "--fuse")
assert kernels(ir, "--fuse-elementwise")[0] == ["grouped_gemm"]

# The caps count for each group.
f, results = start(500)
(kernel,) = kernels(f.text(*(f.apply("tanh", f.add_bias(x)) for x in results)), "--fuse")
assert (kernel.count("grouped_gemm"), kernel.count("tanh")) == (1, 500)
f, results = start(2)
ir = f.text(*(f.apply("tanh", f.apply("abs", x)) for x in results))
assert kernels(ir, "--fuse=max-ops=2") == [["grouped_gemm", "abs", "abs"], ["tanh"], ["tanh"]]

# Groups that share operands stay one op, and what mixes their results stays outside.
f = Function()
a, b = f.argument(8, 16), f.argument(16, 8)
x, y = f.grouped([(a, b), (a, f.argument(16, 8))])
ir = f.text(f.apply("multiply", f.apply("logistic", x), y))
assert kernels(ir, "--fuse") == [["grouped_gemm", "logistic"], ["multiply"]]
assert "it must follow two of the groups" in remarks(ir, "--fuse=remarks")

# Each of these would need the other's results, if both took their adds.
f = Function()
(p, q), (r, s) = (
    f.grouped([(f.argument(8, 8), f.argument(8, 8)) for _ in range(2)]) for _ in range(2)
)
ir = f.text(f.apply("add", p, r), f.apply("subtract", s, q))
assert kernels(ir, "--fuse") == [["grouped_gemm"], ["grouped_gemm", "add", "subtract"]]

# A lone product that feeds one group cannot take an op that follows another.
f = Function()
early = f.dot(f.argument(8, 8), f.argument(8, 8))
x, y = f.grouped([(f.argument(8, 8), f.argument(8, 8)), (early, f.argument(8, 8))])
ir = f.text(f.apply("add", early, x), y)
assert kernels(ir, "--fuse") == [["dot_general"], ["grouped_gemm", "add"]]

# A group whose result is unused goes.
f, (x, _, z) = start(3)
text = gpu_opt(f.text(x, z), "--fuse").stdout
assert '"lmhlo_gpu.grouped_gemm"(%arg0, %arg1, %arg4, %arg5)' in text, text

# Static views need no fusion, and symbolic ones go inside.
for size, want in ((8, []), ("?", ["transpose"] * 2)):
    f = Function()
    b = f.transpose(f.argument(size, 16))
    ir = f.text(*f.grouped([(f.argument(4, 16), b), (f.argument(6, 16), b)]))
    assert kernels(ir, "--fuse") == [[*want, "grouped_gemm"]]

# A ragged gemm takes an epilogue, and computes its sizes from anything of the loop kind.
f = Function()
sizes = f.convert(f.argument(3, element="i64"), "i32")
sizes = f.apply("subtract", sizes, f.argument(3, element="i32"))
y = f.ragged(f.argument(8, 16), f.argument(3, 16, 8), sizes)
ir = f.text(f.apply("tanh", f.add_bias(y)))
assert kernels(ir, "--fuse") == [
    ["convert", "subtract", "ragged_gemm", "broadcast_in_dim", "add", "tanh"]
]

ATTRIBUTES = "precision_config = [#mhlo<precision HIGHEST>, #mhlo<precision HIGH>]"
ATTRIBUTES += ", tuning = {stages = 2 : i64}"
f, (x, y) = start(2, ATTRIBUTES)
z = f.ragged(x, f.argument(3, 8, 8), f.argument(3, element="i32"), ATTRIBUTES)
ir = f.text(f.apply("abs", y), f.add_bias(f.dot(z, f.argument(8, 8), attributes=ATTRIBUTES)))
assert gpu_opt(ir, "--fuse", "--to-buffers", "--fuse").stdout.count(ATTRIBUTES) == 3

# Groups may write neighbouring columns of one matrix. One that overlaps another goes second.
MATRIX = "memref<8x8xf16>"
for shift, launches in ((8, 1), (12, 1), (7, 2), (13, 2), (20, 2)):
    ir = f"func.func @main(%a: {MATRIX}, %b: {MATRIX}, %y: memref<200xf16>) {{\n"
    views = [f"memref<8x8xf16, strided<[20, 1], offset: {offset}>>" for offset in (0, shift)]
    for i, offset in enumerate((0, shift)):
        ir += f"""%y{i} = memref.reinterpret_cast %y to offset: [{offset}], sizes: [8, 8],
            strides: [20, 1] : memref<200xf16> to {views[i]}\n"""
    ir += f""""lmhlo_gpu.grouped_gemm"(%a, %b, %y0, %b, %a, %y1)
        : ({MATRIX}, {MATRIX}, {views[0]}, {MATRIX}, {MATRIX}, {views[1]}) -> ()\n"""
    assert len(kernels(ir + "return }", "--fuse")) == launches, shift
    gpu_opt(ir + "return }", "--compile=target=gfx942")
