"""A fused attention keeps its scores in f32, and still passes --verify against the plain ops."""
# RUN: %python %s

import subprocess

import numpy as np
from arrays import evaluate, gpu_run
from attention_forms import Form


def program(element, softmax, length, width, scale, causal):
    x, s = f"tensor<{length}x{width}x{element}>", f"tensor<{length}x{length}x{softmax}>"
    narrow, rows = s.replace(softmax, element), f"tensor<{length}x{softmax}>"
    indices, flags = s.replace(softmax, "i32"), s.replace(softmax, "i1")
    never = {"f16": "0xFC00", "bf16": "0xFF80", "f32": "0xFF800000"}[softmax]

    def across(name, value, op, initial):
        return f"""%{name}_initial = mhlo.constant dense<{initial}> : tensor<{softmax}>
  %{name}_rows = mhlo.reduce({value} init: %{name}_initial) applies mhlo.{op}
      across dimensions = [1] : ({s}, tensor<{softmax}>) -> {rows}
  %{name} = "mhlo.broadcast_in_dim"(%{name}_rows) {{broadcast_dimensions = [0]}}
      : ({rows}) -> {s}"""

    return f"""func.func @main(%q: {x}, %k: {x}, %v: {x}) -> {x} {{
  %dot = "mhlo.dot_general"(%q, %k) {{dot_dimension_numbers = #mhlo.dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>}} : ({x}, {x}) -> {narrow}
  %wide = mhlo.convert %dot : ({narrow}) -> {s}
  %scale = mhlo.constant dense<{scale}> : {s}
  %scaled = mhlo.multiply %wide, %scale : {s}
  %i = "mhlo.iota"() {{iota_dimension = 0}} : () -> {indices}
  %j = "mhlo.iota"() {{iota_dimension = 1}} : () -> {indices}
  %live = mhlo.compare GE, %i, %j : ({indices}, {indices}) -> {flags}
  %never = mhlo.constant dense<{never}> : {s}
  %masked = mhlo.select %live, %scaled, %never : {flags}, {s}
  {across("max", "%masked" if causal else "%scaled", "maximum", never)}
  %shifted = mhlo.subtract {"%masked" if causal else "%scaled"}, %max : {s}
  %e = mhlo.exponential %shifted : {s}
  {across("sum", "%e", "add", 0.0)}
  %p = mhlo.divide %e, %sum : {s}
  %rounded = mhlo.convert %p : ({s}) -> {narrow}
  %o = "mhlo.dot"(%rounded, %v) : ({narrow}, {x}) -> {x}
  return %o : {x}
}}"""


gpu_run(program("f16", "f16", 256, 256, 1.0, causal=False), "--device=cpu", "--verify")
gpu_run(program("f16", "f32", 256, 64, 1.0, causal=True), "--device=cpu", "--verify")
gpu_run(program("bf16", "f32", 1024, 64, 0.125, causal=True), "--device=cpu", "--verify")

# Here each op's result passes through memory on its way to the next.
source = program("f16", "f16", 256, 256, 1.0, causal=False)
on_buffers = subprocess.check_output(["gpu-opt", "--to-buffers"], input=source, text=True)
gpu_run(on_buffers, "--device=cpu", "--verify")

# One head has far larger scores than the median row, and so far larger errors.
f = Form("f16", "", {"i": 20, "j": 28, "d": 16, "e": 24})
offsets = f.argument("h", "f16", lambda shape: np.array([0, 0, 0, 100]))
steep = f.text([f.attend(f.apply("add", f.scores(), offsets))])
evaluate(steep, f.inputs, "--device=cpu", "--verify")
