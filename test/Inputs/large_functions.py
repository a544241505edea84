"""Functions in the forms that make a naive pass quadratic.

large_functions.py FORM COUNT    prints one of about COUNT ops
large_functions.py LIMIT RUNS    times --fuse --plan-memory on 10,000 and 100,000 ops of each form,
                                 and fails if one median is over LIMIT times the other
"""

import random
import resource
import statistics
import subprocess
import sys

MATRIX = "64x64xf32"
MEMREF, TENSOR = f"memref<{MATRIX}>", f"tensor<{MATRIX}>"
NUMBERS = "#mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"


def on_buffers(name, *operands):
    return f'"lmhlo.{name}"({", ".join(operands)}) : ({", ".join([MEMREF] * len(operands))}) -> ()'


def chain(count):
    """Each op reads the last one's temporary."""
    yield f"func.func @main(%x: {MEMREF}, %t0: {MEMREF}, %y: {MEMREF}) {{"
    for i in range(1, count // 2):
        yield f"%t{i} = memref.alloc() : {MEMREF}"
        yield on_buffers("add", f"%t{i - 1}", "%x", f"%t{i}")
    yield on_buffers("abs", f"%t{count // 2 - 1}", "%y") + " return }"


def in_place(count):
    yield f"func.func @main(%x: {MEMREF}, %y: {MEMREF}) {{"
    yield from (on_buffers("add", "%x", "%y", "%y" if i % 3 else "%x") for i in range(count))
    yield "return }"


def views(count):
    """Views of one byte buffer that the caller sees, some of which overlap."""
    choose, slots = random.Random(0), count // 4
    bytes_ = f"memref<{(slots + 1) * 16384}xi8>"
    yield f"func.func @main(%bytes: {bytes_}) {{"
    for i in range(slots):
        yield f"%c{i} = arith.constant {i * 16384 + (i % 7 == 0) * 256} : index"
        yield f"%v{i} = memref.view %bytes[%c{i}][] : {bytes_} to {MEMREF}"
        for name in ("add", "multiply"):
            near, far = max(i - choose.randint(1, 3), 0), choose.randint(0, i)
            yield on_buffers(name, f"%v{near}", f"%v{far}", f"%v{i}")
    yield "return }"


def fan(count):
    """One value has all the users, and one sum all their results."""
    yield f"func.func @main(%x: {TENSOR}) -> {TENSOR} {{ %s0 = mhlo.tanh %x : {TENSOR}"
    yield f"%p0 = mhlo.abs %s0 : {TENSOR}"
    for i in range(1, count // 2):
        yield f"%p{i} = mhlo.multiply %p{i - 1}, %s0 : {TENSOR}"
    for i in range(1, count // 2):
        yield f"%s{i} = mhlo.add %s{i - 1}, %p{i} : {TENSOR}"
    yield f"return %s{count // 2 - 1} : {TENSOR} }}"


def tangle(count):
    """Each op takes the last value and a recent one."""
    choose = random.Random(0)
    yield f"func.func @main(%v0: {TENSOR}) -> {TENSOR} {{"
    for i in range(1, count):
        name = choose.choice(["mhlo.add", "mhlo.subtract", "mhlo.multiply"] * 5 + ["mhlo.dot"])
        operands = f"%v{i - 1}, %v{max(i - choose.randint(1, 60), 0)}"
        yield f'%v{i} = "{name}"({operands}) : ({TENSOR}, {TENSOR}) -> {TENSOR}'
    yield f"return %v{count - 1} : {TENSOR} }}"


def layers(count):
    """A product, a bias, a softmax and a residual, over and over."""
    row = "tensor<64xf32>"
    yield f"func.func @main(%x0: {TENSOR}, %w: {TENSOR}, %b: {row}) -> {TENSOR} {{"
    yield "%zero = mhlo.constant dense<0.0> : tensor<f32>"
    for i in range(count // 8):
        spread = "{{broadcast_dimensions = dense<{}> : tensor<1xi64>}} : " + f"({row}) -> {TENSOR}"
        yield f"""%d{i} = "mhlo.dot_general"(%x{i}, %w) {{dot_dimension_numbers = {NUMBERS}}}
          : ({TENSOR}, {TENSOR}) -> {TENSOR}
        %b{i} = "mhlo.broadcast_in_dim"(%b) {spread.format(1)}
        %a{i} = mhlo.add %d{i}, %b{i} : {TENSOR}
        %e{i} = mhlo.exponential %a{i} : {TENSOR}
        %s{i} = mhlo.reduce(%e{i} init: %zero) applies mhlo.add across dimensions = [1]
          : ({TENSOR}, tensor<f32>) -> {row}
        %t{i} = "mhlo.broadcast_in_dim"(%s{i}) {spread.format(0)}
        %p{i} = mhlo.divide %e{i}, %t{i} : {TENSOR}
        %x{i + 1} = mhlo.add %p{i}, %x{i} : {TENSOR}"""
    yield f"return %x{count // 8} : {TENSOR} }}"


def attention(count):
    """Attention with one literal mask for all layers. Every other one cannot fuse."""
    row, mask = "tensor<64xf32>", [[int(j <= i) for j in range(64)] for i in range(64)]
    spread = f"{{broadcast_dimensions = array<i64: 0>}} : ({row}) -> {TENSOR}"
    across = f"across dimensions = [1] : ({TENSOR}, tensor<f32>) -> {row}"
    binary = f": ({TENSOR}, {TENSOR}) -> {TENSOR}"
    yield f"""func.func @main(%x0: {TENSOR}, %k: {TENSOR}, %v: {TENSOR}) -> {TENSOR} {{
    %zero = mhlo.constant dense<0.0> : tensor<f32>
    %lowest = mhlo.constant dense<0xFF800000> : tensor<f32>
    %fill = mhlo.constant dense<0xFF800000> : {TENSOR}
    %keep = mhlo.constant dense<{mask}> : tensor<64x64xi1>"""
    for i in range(count // 11):
        yield f"""%d{i} = "mhlo.dot"(%x{i}, %k) {binary}
        %s{i} = mhlo.select %keep, %d{i}, %fill : tensor<64x64xi1>, {TENSOR}
        %m{i} = mhlo.reduce(%s{i} init: %lowest) applies mhlo.maximum {across}
        %n{i} = "mhlo.broadcast_in_dim"(%m{i}) {spread}
        %c{i} = mhlo.subtract %s{i}, %n{i} : {TENSOR}
        %e{i} = mhlo.exponential %c{i} : {TENSOR}
        %t{i} = mhlo.reduce(%e{i} init: %zero) applies mhlo.add {across}
        %u{i} = "mhlo.broadcast_in_dim"(%t{i}) {spread}
        %p{i} = mhlo.divide %e{i}, %u{i} : {TENSOR}
        %o{i} = "mhlo.dot"(%p{i}, %v) {binary}
        %x{i + 1} = mhlo.add %o{i}, %{"xp"[i % 2]}{i} : {TENSOR}"""
    yield f"return %x{count // 11} : {TENSOR} }}"


FORMS = {form.__name__: form for form in (chain, in_place, views, fan, tangle, layers, attention)}


def processor_seconds(source):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["gpu-opt", "--fuse", "--plan-memory", "-o", "/dev/null"]
    subprocess.run(command, input=source, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if sys.argv[1] in FORMS:
    print("\n".join(FORMS[sys.argv[1]](int(sys.argv[2]))))
else:
    for name, form in FORMS.items():
        sources = ["\n".join(form(count)) for count in (10_000, 100_000)]
        runs = [[processor_seconds(text) for text in sources] for _ in range(int(sys.argv[2]))]
        small, large = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: {small:.3f} s and {large:.2f} s, {large / small:.1f} times as long")
        assert large <= float(sys.argv[1]) * small
