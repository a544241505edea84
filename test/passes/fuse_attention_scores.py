# What becomes of the ops between the first product and the softmax. Each program is also run before
# and after the pass. There are 5 queries and 7 keys, unless it says otherwise.
# RUN: %python %s > %t
# RUN: FileCheck %s --input-file=%t --implicit-check-not=rewrite --implicit-check-not=_bound \
# RUN:   --implicit-check-not=diagonal_alignment --implicit-check-not=seq_len

import numpy as np
from attention_forms import INF, form


def masked(f, keep, fill=-INF):
    return f.attend(f.apply("select", keep, f.scores(), fill))


# Bands


# CHECK-LABEL: form causal:
# CHECK: attention({{.*}} right_bound = 0
@form(symbolic="bij")
def causal(f):
    return masked(f, f.causal())


# CHECK-LABEL: form window:
# CHECK: attention({{.*}} left_bound = 3 : i64, right_bound = 0
@form()
def window(f):
    i, j = f.positions("i64")
    far = f.compare(f.apply("subtract", i, j), "GE", 3)
    return f.attend(f.apply("select", f.apply("or", f.compare(j, "GT", i), far), -INF, f.scores()))


# CHECK-LABEL: form both_sides:
# CHECK: attention({{.*}} left_bound = 2 : i64, right_bound = 1
@form()
def both_sides(f):
    return masked(f, f.compare(f.apply("abs", f.apply("subtract", *f.positions("f32"))), "LT", 2))


# CHECK-LABEL: form static_offset:
# CHECK: attention({{.*}}diagonal_alignment = #lmhlo_gpu<diagonal_alignment BOTTOM_RIGHT>
# CHECK-SAME: right_bound = 0
@form()
def static_offset(f):
    i, j = f.positions()
    return masked(f, f.compare(j, "LT", f.apply("add", i, 3)))


# CHECK-LABEL: form symbolic_offset:
# CHECK: attention({{.*}}diagonal_alignment = #lmhlo_gpu<diagonal_alignment BOTTOM_RIGHT>
# CHECK-SAME: right_bound = 0
@form(symbolic="j")
def symbolic_offset(f):
    i, j = f.positions()
    past = f.apply("subtract", f.length("j", "i32"), 5)
    return masked(f, f.compare(j, "LE", f.apply("add", i, past)))


# CHECK-LABEL: form logarithm_of_a_mask:
# CHECK: attention(%arg0, %arg1, %arg2) {{.*}} right_bound = 0
@form()
def logarithm_of_a_mask(f):
    return f.attend(f.apply("add", f.scores(), f.apply("log", f.convert(f.causal(), "f32"))))


# CHECK-LABEL: form band_within_a_bias:
# CHECK: attention(%arg1, %arg2, %arg3, attn_mask = %arg0) {attn_scale_value = 5.0
# CHECK-SAME: right_bound = 0
@form()
def band_within_a_bias(f):
    bias = f.apply("add", f.floats("hij"), f.apply("select", f.causal(), 0, -INF, element="f32"))
    return f.attend(f.apply("add", f.apply("multiply", f.scores(), 0.5), bias))


# CHECK-LABEL: form mask_before_scale:
# CHECK: attention({{.*}}attn_scale_value = 2.5{{.*}} right_bound = 0
@form()
def mask_before_scale(f):
    return f.attend(f.apply("divide", f.apply("select", f.causal(), f.scores(), -INF), 4))


# CHECK-LABEL: form additive_literal:
# CHECK: attention(%arg0, %arg1, %arg2) {{.*}} right_bound = 1
@form()
def additive_literal(f):
    mask = f.constant(np.triu(np.full((5, 7), -INF), 2), "f32", "ij")
    return f.attend(f.apply("add", f.scores(), mask))


# CHECK-LABEL: form literal_with_a_hole:
# CHECK: attention({{.*}}attn_mask = {{.*}}tensor<5x7xf32>)
@form()
def literal_with_a_hole(f):
    mask = np.triu(np.full((5, 7), -INF), 1)
    mask[4, 1] = -INF
    return f.attend(f.apply("add", f.scores(), f.constant(mask, "f32", "ij")))


# The op's band always holds its diagonal.
# CHECK-LABEL: form strictly_causal:
# CHECK: attention({{.*}} rewrite(
@form()
def strictly_causal(f):
    i, j = f.positions()
    return masked(f, f.compare(j, "LT", i))


# CHECK-LABEL: form positions_that_wrap:
# CHECK: attention({{.*}} rewrite(
@form(i=200, j=200, b=1, h=1)
def positions_that_wrap(f):
    i, j = f.positions("i8")
    return masked(f, f.compare(j, "LE", i))


# CHECK-LABEL: form band_and_padding:
# CHECK: attention({{.*}}captures = {{.*}} right_bound = 0{{.*}}tensor<2x1x5x7xi1>){{.*}} rewrite(
# CHECK-NEXT: mhlo.constant
# CHECK-NEXT: mhlo.select
# CHECK-NEXT: mhlo.return
@form()
def band_and_padding(f):
    return masked(f, f.apply("and", f.causal(), f.flags("bij")))


# Finite fills


# CHECK-LABEL: form vanishing_fill:
# CHECK: attention({{.*}} right_bound = 0
@form()
def vanishing_fill(f):
    return masked(f, f.causal(), -1e30)


# CHECK-LABEL: form lowest_of_f16:
# CHECK: attention({{.*}} right_bound = 0
@form("f16")
def lowest_of_f16(f):
    return masked(f, f.causal(), -65504)


# CHECK-LABEL: form modest_fill:
# CHECK: attention({{.*}} rewrite(
# CHECK: mhlo.constant dense<-1.000000e+09>
@form()
def modest_fill(f):
    return masked(f, f.causal(), -1e9)


# The last rows keep no key, and so average V.
# CHECK-LABEL: form fill_over_whole_rows:
# CHECK: attention({{.*}} rewrite(
@form(i=9)
def fill_over_whole_rows(f):
    i, j = f.positions()
    return masked(f, f.compare(j, "GE", i), -1e30)


# CHECK-LABEL: form fill_beside_a_bias:
# CHECK: attention({{.*}}attn_mask = {{.*}} rewrite(
@form()
def fill_beside_a_bias(f):
    s = f.apply("add", f.scores(), f.apply("select", f.flags("ij"), 0, -1e30, element="f32"))
    return f.attend(f.apply("select", f.causal(), s, -1e30))


# CHECK-LABEL: form fill_over_a_band:
# CHECK: attention({{.*}} rewrite(
@form()
def fill_over_a_band(f):
    s = f.apply("select", f.causal(), f.scores(), -INF)
    return f.attend(f.apply("select", f.flags("ij"), s, -2))


# Lengths


# A select takes any length, so the op gets it clamped.
# CHECK-LABEL: form cache_lengths:
# CHECK: mhlo.clamp
# CHECK: attention({{.*}}seq_len_q = %{{.*}}, seq_len_kv = {{.*}}padding_mask = true
@form(b=4, i=1)
def cache_lengths(f):
    last = f.argument("b", "i32", lambda shape: [-5, 0, 3, 2**31 - 1])
    return masked(f, f.compare(f.iota("j", "j", "i32"), "LE", last))


# This band moves with the cache's position, which the op's cannot do beyond the keys.
# CHECK-LABEL: form cache_with_several_queries:
# CHECK: attention({{.*}}seq_len_q = %{{.*}}, seq_len_kv = {{.*}}captures = {{.*}} rewrite(
@form(b=3)
def cache_with_several_queries(f):
    past = f.argument("b", "i32", lambda shape: [0, 1, 4])
    i, j = f.positions()
    s = f.apply("select", f.compare(j, "GT", f.apply("add", i, past)), -INF, f.scores())
    return f.attend(f.apply("select", f.compare(j, "GE", f.apply("add", past, 5)), -INF, s))


# CHECK-LABEL: form lengths_with_a_finite_fill:
# CHECK: attention({{.*}}captures = {{.*}} rewrite(
@form()
def lengths_with_a_finite_fill(f):
    length = f.argument("b", "i32", lambda shape: [0, 3])
    return masked(f, f.compare(f.iota("j", "j", "i32"), "LT", length), -1e30)


# Regions


# CHECK-LABEL: form soft_cap:
# CHECK: remark: fused with {{.*}}, with a region for the scores
# CHECK: attention({{.*}}attn_scale_value = 2.500000e-01{{.*}} right_bound = 0
# CHECK-SAME: rewrite(%[[S:[^:]*]]:
# CHECK-NEXT: mhlo.tanh %[[S]] : tensor<f32>
@form("bf16")
def soft_cap(f):
    s = f.apply("multiply", f.apply("tanh", f.apply("divide", f.scores(), 4)), 4)
    return f.attend(f.apply("select", f.causal(), s, -INF))


# CHECK-LABEL: form bias_before_scale:
# CHECK: attention({{.*}}attn_mask = %arg2) {empty_rows{{.*}} rewrite(
# CHECK-NEXT: mhlo.constant dense<5.0
# CHECK-NEXT: mhlo.multiply
@form()
def bias_before_scale(f):
    return f.attend(f.apply("multiply", f.apply("add", f.scores(), f.floats("ij")), 0.5))


# CHECK-LABEL: form slopes_and_distances:
# CHECK: attention({{.*}}tensor<4x1x1xf32>){{.*}} rewrite(
# CHECK-SAME: %[[I:[^:]*]]: tensor<i32>, %[[J:[^:]*]]: tensor<i32>, %{{[^:]*}}: tensor<f32>)
# CHECK-NEXT: mhlo.subtract %[[J]], %[[I]]
@form()
def slopes_and_distances(f):
    i, j = f.positions()
    bias = f.apply("multiply", f.convert(f.apply("subtract", j, i), "f32"), f.floats("h"))
    return f.attend(f.apply("add", f.scores(), bias))


# CHECK-LABEL: form small_captures:
# CHECK: attention({{.*}}tensor<2x1x5x1xi32>, tensor<2x1x1x7xi32>){{.*}} rewrite(
@form()
def small_captures(f):
    segments = [
        f.argument("b" + axis, "i32", lambda s: f.numbers.integers(0, 2, s)) for axis in "ij"
    ]
    of_rows, of_keys = (f.arrange(x, "bhij") for x in segments)
    return masked(f, f.compare(of_rows, "EQ", of_keys))


# CHECK-LABEL: form rounding_casts:
# CHECK: attention({{.*}} rewrite(
# CHECK-NEXT: mhlo.convert {{.*}} -> tensor<i8>
# CHECK: mhlo.convert {{.*}} -> tensor<f8E4M3FN>
@form()
def rounding_casts(f):
    s = f.apply("multiply", f.convert(f.convert(f.scores(), "i8"), "f32"), 0.3)
    return f.attend(f.convert(f.convert(s, "f8E4M3FN"), "f32"))
