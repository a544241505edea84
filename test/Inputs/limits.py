"""limits SCRATCH [--unbounded]: runs gpu-opt on inputs at and past its limits."""

import resource
import subprocess
import sys

path, bounded = sys.argv[1], "--unbounded" not in sys.argv
MANY = 100_000


def check(text, error, *flags):
    def restrict():
        seconds = 1 if "limit" in error else 5
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    if text is not None:
        with open(path, "w") as file:
            file.write(text)
    command = ["gpu-opt", path, "-allow-unregistered-dialect", *flags]
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=restrict if bounded else None
    )
    assert done.returncode == (1 if error else 0), (error, done.returncode, done.stderr[:500])
    assert error in done.stderr, (error, done.stderr[:500])
    return done.stdout


def attribute(text):
    return f'"other.op"() {{a = {text}}} : () -> ()'


def nested(depth):
    yield attribute("[" * depth + "]" * depth)
    yield attribute("{a = " * depth + "1" + "}" * depth)
    yield attribute("tuple<" * depth + ">" * depth)
    yield attribute("() -> (" * depth + ")" * depth)
    yield attribute("tensor<f32, " * depth + "1" + ">" * depth)
    yield attribute("affine_map<(i) -> (" + "(" * depth + "i" + ")" * depth + ")>")
    yield attribute("affine_map<(i) -> (i" + " mod 3" * depth + ")>")
    yield attribute("loc(" + '"n"(' * depth + "unknown" + ")" * (depth + 1))
    yield "module {" * depth + "}" * depth
    yield '"other.op"() ({' * depth + "}) : () -> ()" * depth
    yield "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(depth))


def calls(depth, body):
    functions = [f"func.func @f{depth}() {{ return }}"]
    for i in range(depth):
        ops = body.replace("CALL", f"func.call @f{i + 1}() : () -> ()\n")
        functions.append(f"func.func {'private' if i else ''} @f{i}() {{ {ops} return }}")
    return "\n".join(functions)


def views(count):
    cast = "to offset: [0], sizes: [], strides: [] : memref<f32> to memref<f32>\n"
    ops = "".join(f"%{i + 1} = memref.reinterpret_cast %{i} {cast}" for i in range(count))
    return f"func.func @f(%0: memref<f32>) {{\n{ops}return\n}}"


for text in nested(MANY):
    check(text, "nesting is deeper than the limit of 500")
for text in nested(240):
    check(check(text, "", "-inline", "-cse", "-symbol-dce"), "")
check(attribute("#other.a" + "<" * MANY), "brackets nest too deeply")
check(attribute("dense<" + "[" * MANY + "]" * MANY + "> : tensor<1xi8>"), "expected a number")

doubling = "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(60))
check(doubling, "aliases expand to more than the limit of 64 MiB")

branches = "".join(f'"other.br"()[^{i}, ^end] : () -> ()\n^{i}:\n' for i in range(9999))
check(f"func.func @f() {{\n{branches}return\n^end: return\n}}", "")
check(f"func.func @f() {{\n{branches}return\n^more: ^end: return\n}}", "more blocks than the limit")

check(views(500), "", "-verify-shapes")
check(views(501), "is a view of more views than the limit of 500", "-verify-shapes")

check(calls(100, "CALL CALL"), "would copy more than the limit of 4000000 ops", "-inline")
in_region = '"other.op"() ({ CALL }) : () -> ()'
check(calls(1000, in_region), "would nest regions deeper than the limit of 250", "-inline")
deep = check(calls(20_000, '"other.op"() : () -> () CALL'), "", "-inline", "-mlir-print-debuginfo")
assert check(deep, "").count("other.op") == 20_000

huge = "tensor<288230376151711744xf32>"
splat = f"%0 = mhlo.constant dense<1.5> : {huge}\n%1 = mhlo.add %0, %0 : {huge}\n"
folded = check(f"func.func @f() -> {huge} {{ {splat} return %1 : {huge} }}", "", "-canonicalize")
assert f"dense<3.000000e+00> : {huge}" in folded

# Each of many errors on one line costs the same.
bad = "mhlo.reshape %x : (tensor<2xi8>) -> tensor<3xi8> "
check(f"func.func @f(%x: tensor<2xi8>) {{ {bad * 10_000} return }}", "as many", "-verify-shapes")

with open(path, "w") as sparse:
    sparse.truncate(3 << 30)
check(None, "is larger than the limit of 2000 MiB")
check("", "")
