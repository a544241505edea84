# The ways in which frameworks write attention. Each is also run before and after the pass.
# RUN: %python %s > %t
# RUN: FileCheck %s --input-file=%t --implicit-check-not=rewrite --implicit-check-not=exponential

from attention_forms import INF, form


# CHECK-LABEL: form plain:
# CHECK: remark: fused with the softmax and the product on line 2 as attention{{$}}
# CHECK: func @main
# CHECK-NEXT: %[[O:.*]] = lmhlo_gpu.attention(%arg0, %arg1,
# CHECK-SAME: %arg2) {empty_rows = #lmhlo_gpu<empty_rows NAN>} :
# CHECK-NEXT: return %[[O]]
@form()
def plain(f):
    return f.attend(f.scores())


# CHECK-LABEL: form matrices:
# CHECK: attention({{.*}}(tensor<1x1x5x8xf32>, tensor<1x1x7x8xf32>, tensor<1x1x7x6xf32>)
@form()
def matrices(f):
    s = f.op("dot", [f.floats("id"), f.floats("dj")], "ij", "f32")
    return f.op("dot", [f.softmax(s), f.floats("je")], "ie", "f32")


# CHECK-LABEL: form transposed_throughout:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention(%arg1, %arg0, %arg2)
# CHECK-NEXT: "mhlo.transpose"(%[[O]]) {permutation = dense<[0, 1, 3, 2]>
@form(i=6, j=6, d=6)
def transposed_throughout(f):
    p = f.softmax(f.dot(f.floats("bhjd"), f.floats("bhid"), "d", "f32"))
    return f.dot(f.floats("bhje"), p, "j", "f32")


# CHECK-LABEL: form several_batch_dimensions:
# CHECK: attention({{.*}}(tensor<6x4x5x8xf32>, tensor<6x4x7x8xf32>,
@form()
def several_batch_dimensions(f):
    s = f.dot(f.floats("bchid"), f.floats("bchjd"), "d", "f32")
    return f.dot(f.softmax(s), f.floats("bchje"), "j", "f32")


# CHECK-LABEL: form folded_heads:
# CHECK: attention({{.*}}attn_mask = %arg{{.*}}(tensor<?x4x?x8xf32>, tensor<?x4x?x8xf32>,
# CHECK-SAME: tensor<?x4x?x6xf32>, tensor<?x1x?x?xf32>)
@form(symbolic="bij")
def folded_heads(f):
    s = f.dot(f.floats(["bh", "i", "d"]), f.floats(["bh", "j", "d"]), "d", "f32")
    s = f.apply("add", f.reshape(s, "bhij"), f.floats(["b", "", "i", "j"]))
    return f.dot(f.softmax(f.reshape(s, ["bh", "i", "j"])), f.floats(["bh", "j", "e"]), "j", "f32")


# CHECK-LABEL: form groups_as_a_free_dimension:
# CHECK: attention({{.*}}right_bound = 0{{.*}}(tensor<2x12x5x8xf32>, tensor<2x4x7x8xf32>,
# CHECK-SAME: tensor<2x4x7x6xf32>)
@form()
def groups_as_a_free_dimension(f):
    s = f.arrange(f.dot(f.floats("bjhd"), f.floats("bihgd"), "d", "f32"), "bhgij")
    return f.dot(f.floats("bjhe"), f.softmax(f.apply("select", f.causal(), s, -INF)), "j", "f32")


# CHECK-LABEL: form groups_folded_into_symbolic_rows:
# CHECK: attention({{.*}}right_bound = 0{{.*}}(tensor<?x12x?x8xf32>, tensor<?x4x?x8xf32>,
@form(symbolic="bij")
def groups_folded_into_symbolic_rows(f):
    q = f.reshape(f.floats(["b", "hg", "i", "d"]), ["bh", "gi", "d"])
    k, v = (f.reshape(f.floats("bhj" + width), ["bh", "j", width]) for width in "de")
    s = f.apply(
        "select", f.causal(), f.reshape(f.dot(q, k, "d", "f32"), ["b", "hg", "i", "j"]), -INF
    )
    return f.dot(f.reshape(f.softmax(s), ["bh", "gi", "j"]), v, "j", "f32")


def repeating(f, heads):
    k, v = (f.arrange(f.floats("bhj" + width), ["b", heads, "j", width]) for width in "de")
    s = f.dot(f.floats(["b", heads, "i", "d"]), k, "d", "f32")
    return f.dot(f.softmax(s), v, "j", "f32")


# CHECK-LABEL: form consecutive_repetition:
# CHECK: attention(%arg2, %arg0, %arg1) {{.*}}(tensor<2x12x5x8xf32>, tensor<2x4x7x8xf32>,
@form()
def consecutive_repetition(f):
    return repeating(f, "hg")


# CHECK-LABEL: form cyclic_repetition:
# CHECK: attention({{.*}}(tensor<2x12x5x8xf32>, tensor<2x12x7x8xf32>, tensor<2x12x7x6xf32>)
@form()
def cyclic_repetition(f):
    return repeating(f, "gh")


# CHECK-LABEL: form one_head_of_keys:
# CHECK: attention({{.*}}(tensor<2x4x5x8xf32>, tensor<2x1x7x8xf32>, tensor<2x4x7x6xf32>)
@form()
def one_head_of_keys(f):
    return f.attend(f.dot(f.floats("bhid"), f.arrange(f.floats("bjd"), "bhjd"), "d", "f32"))


# CHECK-LABEL: form scaled_operands:
# CHECK: attention(%arg0, %arg1, %arg2) {attn_scale_value = -1.250000e-01 : f32,
@form("f16")
def scaled_operands(f):
    q, k = f.apply("multiply", 0.5, f.floats("bhid")), f.apply("divide", f.floats("bhjd"), 4)
    return f.attend(f.apply("negate", f.dot(q, k, "d", "f16")))


# CHECK-LABEL: form tensor_scale_and_narrow_bias:
# CHECK: attention(%arg0, %arg1, %arg4, attn_mask = %arg3, scale = %arg2)
# CHECK-SAME: tensor<4x5x7xbf16>, tensor<f32>) -> tensor<2x4x5x6xbf16>
@form("bf16")
def tensor_scale_and_narrow_bias(f):
    s = f.apply("multiply", f.scores("f32"), f.floats("", "f32"))
    s = f.apply("add", f.convert(f.arrange(f.floats("hij"), s.dims), "f32"), s)
    return f.weigh(f.convert(f.softmax(s), "bf16"))


# CHECK-LABEL: form named_gemms:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention(%arg0, %arg1, %arg3,
# CHECK-SAME: attn_mask = %arg2) {attn_scale_value = 2.500000e-01{{.*}} -> tensor<2x4x5x6xf32>
# CHECK: mhlo.multiply %[[O]]
# CHECK: mhlo.add
# CHECK-NEXT: mhlo.convert
@form("f16")
def named_gemms(f):
    s = f.dot(f.floats("bhid"), f.floats("bhjd"), "d", "f16", 0.25, f.floats)
    return f.dot(f.softmax(s), f.floats("bhje"), "j", "f16", 2.0, f.floats)


# CHECK-LABEL: form cast_back:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention(%arg0, %arg1, %arg2) {{.*}} -> tensor<2x4x5x6xf16>
# CHECK-NEXT: return %[[O]]
@form("f16")
def cast_back(f):
    p = f.convert(f.softmax(f.convert(f.scores(), "f32")), "f16")
    return f.convert(f.weigh(p, "f32"), "f16")


# Only the value form may give f32, so the op stays in a fusion.
# CHECK-LABEL: form kept_in_f32:
# CHECK: lmhlo.fusion
# CHECK: attention({{.*}}tensor<2x4x7x6xf16>) -> tensor<2x4x5x6xf32>
@form("f16", passes="--fuse --to-buffers")
def kept_in_f32(f):
    return f.weigh(f.softmax(f.scores()), "f32")


# The program does not round its weights, so neither may the op.
# CHECK-LABEL: form second_product_in_f32:
# CHECK: attention({{.*}}(tensor<2x4x5x8xf32>, tensor<2x4x7x8xf32>, tensor<2x4x7x6xf32>)
@form("f16")
def second_product_in_f32(f):
    return f.attend(f.scores("f32"))


# CHECK-LABEL: form late_reciprocal:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention(%arg0, %arg1, %arg2)
# CHECK-NEXT: return %[[O]]
@form()
def late_reciprocal(f):
    o = f.weigh(f.exponentials(f.scores()))
    return f.apply("multiply", o, f.apply("divide", 1, f.sum))


# CHECK-LABEL: form log_sum_exp:
# CHECK: %[[R:.*]]:2 = lmhlo_gpu.attention({{.*}}generate_stats = true
# CHECK-SAME: , stats = tensor<2x4x5x1xf32>)
# CHECK-NEXT: %[[L:.*]] = mhlo.reshape %[[R]]#1
# CHECK-NEXT: return %[[R]]#0, %[[L]]
@form()
def log_sum_exp(f):
    s = f.scores()
    f.exponentials(s)
    log_sum = f.log_sum()
    return f.weigh(f.apply("exponential", f.apply("subtract", s, log_sum))), log_sum


# CHECK-LABEL: form maximum_and_sum:
# CHECK: attention({{.*}}, max = tensor<2x4x5x1xf32>, sum_exp = tensor<2x4x5x1xf32>)
@form()
def maximum_and_sum(f):
    return f.attend(f.scores()), f.max, f.sum


# Each part c of the keys is an attention of its own. The merge stays outside.
# CHECK-LABEL: form split_keys:
# CHECK: attention({{.*}}(tensor<8x3x5x8xf32>, tensor<8x3x7x8xf32>,
# CHECK-SAME: tensor<8x3x7x6xf32>) -> (tensor<8x3x5x6xf32>, stats =
# CHECK: mhlo.exponential
@form()
def split_keys(f):
    k, v = (f.reshape(f.floats(["b", "h", "cj", width]), "bhcj" + width) for width in "de")
    s = f.dot(f.arrange(f.floats("bhid"), "bhcid"), k, "d", "f32")
    parts = f.dot(f.softmax(s), v, "j", "f32")
    return f.reduce(f.apply("multiply", parts, f.softmax(f.log_sum(), "c")), "add", 0, "c")


# CHECK-LABEL: form keys_in_two_dimensions:
# CHECK: attention({{.*}}(tensor<2x4x5x8xf32>, tensor<2x4x21x8xf32>, tensor<2x4x21x6xf32>)
@form()
def keys_in_two_dimensions(f):
    s = f.dot(f.floats("bhid"), f.floats("bhcjd"), "d", "f32")
    return f.dot(f.softmax(s, "cj"), f.floats("bhcje"), "cj", "f32")


# CHECK-LABEL: form dropout_by_multiplying:
# CHECK: %[[SCALE:.*]] = mhlo.constant dense<1.250000e+00> : tensor<f32>
# CHECK: %[[O:.*]] = lmhlo_gpu.attention({{.*}}dropout_mask = %{{.*}}, dropout_scale = %[[SCALE]])
# CHECK-NEXT: return %[[O]]
@form()
def dropout_by_multiplying(f):
    p = f.apply("multiply", f.softmax(f.scores()), f.convert(f.flags("bhij"), "f32"))
    return f.weigh(f.apply("multiply", p, 1.25))


# CHECK-LABEL: form dropout_by_selecting:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention({{.*}}dropout_mask =
# CHECK-NEXT: return %[[O]]
@form()
def dropout_by_selecting(f):
    p = f.apply("divide", f.softmax(f.scores()), 0.8)
    return f.weigh(f.apply("select", f.flags("bhij"), p, 0))


def with_empty_rows(f):
    f.keep = f.flags("ij")
    return f.apply("add", f.scores(), f.apply("select", f.keep, 0, -INF, element="f32"))


# The select turns a row of NaN into zeros, which a multiplier cannot do.
# CHECK-LABEL: form select_hides_nan:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention({{.*}}dropout_mask = {{.*}}empty_rows NAN
# CHECK: applies mhlo.or
# CHECK: mhlo.select %{{.*}}, %[[O]],
@form()
def select_hides_nan(f):
    p = f.softmax(with_empty_rows(f))
    return f.weigh(f.apply("select", f.keep, p, 0))


# CHECK-LABEL: form unguarded:
# CHECK: attention({{.*}}empty_rows NAN
@form()
def unguarded(f):
    return f.attend(with_empty_rows(f)), f.log_sum()


# The weights of an empty row are zero, but its log-sum-exp is still NaN.
# CHECK-LABEL: form zeroes_empty_rows:
# CHECK: attention({{.*}}empty_rows ZERO
# CHECK: mhlo.constant dense<0x7FC00000>
@form()
def zeroes_empty_rows(f):
    s = with_empty_rows(f)
    some = f.reduce(f.apply("not", f.compare(s, "EQ", -INF)), "or", 0, "j")
    return f.weigh(f.apply("select", f.apply("not", some), 0, f.softmax(s))), f.log_sum()


# CHECK-LABEL: form one_after_another:
# CHECK: %[[O:.*]] = lmhlo_gpu.attention(%arg0, %arg1, %arg2)
# CHECK-NEXT: lmhlo_gpu.attention(%[[O]], %arg3, %arg4)
@form()
def one_after_another(f):
    return f.attend(f.dot(f.attend(f.scores()), f.floats("bhje"), "e", "f32"))


# CHECK-LABEL: form as_jax_writes_gpt2:
# CHECK: func @main
# CHECK-NEXT: attention(%arg0, %arg1, %arg2) {attn_scale_value = 2.500000e-01 : f32,
# CHECK-SAME: right_bound = 0
# CHECK-NEXT: return
@form(j=5)
def as_jax_writes_gpt2(f):
    def kept(row):
        return f.broadcast(row, ["b", "h", "i", ""], range(3))

    def spread(column):
        return f.broadcast(column, "bhij", range(4))

    s = f.apply("divide", f.scores(), f.apply("convert", f.apply("sqrt", f.constant(16, "f32"))))
    i, j = f.positions()
    lower = f.apply("select", f.compare(f.apply("add", i, 0), "GE", j), 1, 0, element="i1")
    s = f.apply("select", lower, s, -3.40282347e38)
    top = f.apply("maximum", -INF, f.reduce(s, "maximum", -INF, "j"))
    e = f.apply("exponential", f.apply("subtract", s, spread(kept(top))))
    return f.weigh(f.apply("divide", e, spread(kept(f.reduce(e, "add", 0, "j")))))
