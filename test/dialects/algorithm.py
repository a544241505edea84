# RUN: %python %s
"""A dot_algorithm is honoured or refused, and --allow-tf32 gives one to products of f32."""

from product_programs import Function, gpu_opt

HIGHEST = "precision_config = [#mhlo<precision HIGHEST>, #mhlo<precision HIGHEST>]"


def algorithm(precision="tf32", accumulation="f32", components=1, operations=1):
    return (
        f"algorithm = #mhlo.dot_algorithm<lhs_precision_type = {precision}, "
        f"rhs_precision_type = {precision}, accumulation_type = {accumulation}, "
        f"lhs_component_count = {components}, rhs_component_count = {components}, "
        f"num_primitive_operations = {operations}, allow_imprecise_accumulation = false>"
    )


def product(element, attributes="", result=None):
    f = Function()
    a, b = (f.argument(8, 8, element=element) for _ in range(2))
    return f.text(f.add_bias(f.dot(a, b, element=result, attributes=attributes)))


for element, asked in [
    ("f32", algorithm()),
    ("f32", algorithm("f32")),
    ("f16", algorithm("f16")),
    ("bf16", algorithm()),
    ("f8E5M2", algorithm("f8E5M2")),
    ("f64", algorithm("f64", "f64")),
]:
    assert (
        asked in gpu_opt(product(element, asked), "--fuse", "--to-buffers", "--allow-tf32").stdout
    )

for element, asked, message in [
    ("f32", algorithm("bf16"), "does not support an algorithm that rounds f32 to bf16"),
    ("bf16", algorithm("f16"), "rounds bf16 to f16"),
    ("f64", algorithm(), "rounds f64 to tf32"),
    ("i32", algorithm(), "rounds i32 to tf32"),
    ("f16", algorithm("f16", "f16"), "accumulates in f16 rather than f32"),
    ("f32", algorithm(components=2, operations=3), "has lhs_component_count = 2"),
    ("f32", f"{algorithm()}, {HIGHEST}", "cannot have both an algorithm and precision HIGHEST"),
    ("f32", algorithm("1"), "expected a type for 'lhs_precision_type'"),
    ("f32", "algorithm = {lhs_component_count = 1}", "expected field 'lhs_precision_type'"),
    ("f32", "algorithm = 3", "expects attribute 'algorithm' to be #mhlo.dot_algorithm<...>"),
]:
    errors = gpu_opt(product(element, asked), "--verify-shapes", status=1).stderr
    assert message in errors, errors

for flags in (["--allow-tf32", "--fuse"], ["--fuse", "--allow-tf32"]):
    assert algorithm() in gpu_opt(product("f32"), *flags).stdout
for ir in (product("f32", HIGHEST), product("f16"), product("f32", result="f64")):
    assert "algorithm" not in gpu_opt(ir, "--allow-tf32", "--fuse").stdout

f = Function()
a, weights = f.argument(8, 8, element="f32"), f.argument(2, 8, 8, element="f32")
ir = f.text(*f.grouped([(a, a)]), f.ragged(a, weights, f.argument(2, element="i32")))
assert gpu_opt(ir, "--allow-tf32", "--fuse").stdout.count(algorithm()) == 2
