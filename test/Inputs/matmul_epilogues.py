"""Prints a function with one cublas.lt.matmul for each epilogue."""

EPILOGUES = ["Default", "Bias", "Relu", "BiasRelu", "Gelu", "BiasGelu", "GeluAux", "BiasGeluAux"]
RESULT = "memref<20x24xf16>"
shared = {"%b": "memref<16x24xf16>", "%c": RESULT}
arguments, lines = {**shared, "%bias": "memref<24xf16>"}, []
for epilogue in EPILOGUES:
    has_bias, has_aux = "Bias" in epilogue, "Aux" in epilogue
    outputs = {f"%{role}{epilogue}": RESULT for role in ["d", "aux"][: 1 + has_aux]}
    arguments |= {f"%a{epilogue}": "memref<20x16xf16>", **outputs}
    names = [f"%a{epilogue}", *shared, f"%d{epilogue}"]
    names += ["%bias"] * has_bias + [f"%aux{epilogue}"] * has_aux
    lines.append(f"""  "lmhlo_gpu.cublas.lt.matmul"({", ".join(names)}) {{
    dot_dimension_numbers =
      #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
    alpha_real = 0.5, alpha_imag = 0.0, beta = 1.0, epilogue = #lmhlo_gpu<epilogue {epilogue}>,
    operandSegmentSizes = array<i32: 1, 1, 1, 1, {has_bias:d}, {has_aux:d}>}}
    : ({", ".join(arguments[name] for name in names)}) -> ()""")
signature = ", ".join(f"{name}: {type_}" for name, type_ in arguments.items())
print(f"func.func @main({signature}) {{", *lines, "  return\n}", sep="\n")
