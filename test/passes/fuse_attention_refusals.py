# Programs that look like attention, but must not fuse. They are square, which hides mixed-up axes.
# RUN: %python %s > %t
# RUN: FileCheck %s --input-file=%t --implicit-check-not=lmhlo_gpu.attention \
# RUN:   --implicit-check-not=remark

from attention_forms import INF, form

square = form(i=6, j=6, d=6, e=6)


def softmax_with(f, s, top=None, total=None):
    top = top or f.reduce(s, "maximum", -INF, "j")
    exponentials = f.apply("exponential", f.apply("subtract", s, top))
    total = total(exponentials) if total else f.reduce(exponentials, "add", 0, "j")
    return f.apply("divide", exponentials, total)


# CHECK-LABEL: form scores_are_returned:
# CHECK: remark: 'mhlo.dot_general' is not fused as attention: the scores,
# CHECK-SAME: their exponentials or the weights have another user
@square
def scores_are_returned(f):
    s = f.scores()
    return f.attend(s), s


# CHECK-LABEL: form weights_are_summed:
# CHECK: remark: {{.*}} have another user
@square
def weights_are_summed(f):
    p = f.softmax(f.scores())
    return f.weigh(p), f.reduce(p, "add", 0, "h")


# CHECK-LABEL: form exponentials_are_the_values:
# CHECK: remark: {{.*}} have another user
@square
def exponentials_are_the_values(f):
    exponentials = f.exponentials(f.scores())
    p = f.apply("divide", exponentials, f.sum)
    return f.dot(p, f.rename(exponentials, "ij", "je"), "j", "f32")


# CHECK-LABEL: form scores_meet_their_transpose:
# CHECK: remark: {{.*}} have another user
@square
def scores_meet_their_transpose(f):
    s = f.scores()
    return f.attend(f.apply("add", s, f.rename(s, "ij", "ji")))


# CHECK-LABEL: form values_need_the_statistics:
# CHECK: remark: {{.*}} that would form a cycle, since one of its inputs needs its statistics
@square
def values_need_the_statistics(f):
    p = f.softmax(f.scores())
    return f.dot(p, f.apply("add", f.floats("bhje"), f.rename(f.log_sum(), "i", "j")), "j", "f32")


# CHECK-LABEL: form softmax_over_the_queries:
# CHECK: remark: {{.*}} a reduction is not over exactly the keys,
# CHECK-SAME: or is broadcast back along another axis
@square
def softmax_over_the_queries(f):
    return f.weigh(f.softmax(f.scores(), "i"))


# CHECK-LABEL: form sum_over_keys_and_heads:
# CHECK: remark: {{.*}} a reduction is not over exactly the keys
@square
def sum_over_keys_and_heads(f):
    return f.weigh(softmax_with(f, f.scores(), total=lambda x: f.reduce(x, "add", 0, "hj")))


# CHECK-LABEL: form broadcast_along_the_keys:
# CHECK: remark: {{.*}} is broadcast back along another axis
@square
def broadcast_along_the_keys(f):
    s = f.scores()
    return f.weigh(softmax_with(f, s, f.rename(f.reduce(s, "maximum", -INF, "j"), "i", "j")))


# CHECK-LABEL: form sum_of_columns:
# CHECK: remark: {{.*}} a reduction does not read the softmax's own elements, each in its row
@square
def sum_of_columns(f):
    def total(x):
        return f.rename(f.reduce(x, "add", 0, "i"), "j", "i")

    return f.weigh(softmax_with(f, f.scores(), total=total))


# CHECK-LABEL: form maximum_of_another_tensor:
# CHECK: remark: {{.*}} a reduction does not read the softmax's own elements
@square
def maximum_of_another_tensor(f):
    return f.weigh(softmax_with(f, f.scores(), f.reduce(f.floats("bhij"), "maximum", -INF, "j")))


# CHECK-LABEL: form maximum_from_zero:
# CHECK: remark: {{.*}} the exponent is not the scores less their maximum
@square
def maximum_from_zero(f):
    s = f.scores()
    return f.weigh(softmax_with(f, s, f.reduce(s, "maximum", 0, "j")))


# CHECK-LABEL: form sum_from_one:
# CHECK: remark: {{.*}} the exponentials are not divided by their sum
@square
def sum_from_one(f):
    return f.weigh(softmax_with(f, f.scores(), total=lambda x: f.reduce(x, "add", 1, "j")))


# CHECK-LABEL: form never_divided:
# CHECK: remark: {{.*}} the exponentials are not divided by their sum
@square
def never_divided(f):
    return f.weigh(f.exponentials(f.scores()))


# CHECK-LABEL: form divided_twice:
# CHECK: remark: {{.*}} the exponentials are normalised twice
@square
def divided_twice(f):
    s = f.scores()
    f.exponentials(s)
    p = f.apply("exponential", f.apply("subtract", s, f.log_sum()))
    return f.weigh(f.apply("divide", p, f.sum))


# CHECK-LABEL: form no_maximum:
# CHECK: remark: {{.*}} no maximum is subtracted from the scores, so their exponentials may overflow
@square
def no_maximum(f):
    exponentials = f.apply("exponential", f.scores())
    return f.weigh(f.apply("divide", exponentials, f.reduce(exponentials, "add", 0, "j")))


# CHECK-LABEL: form false_guard:
# CHECK: remark: {{.*}} a select changes the maximum or the sum of a row that has keys
@square
def false_guard(f):
    def total(x):
        return f.apply("select", f.flags("hi"), f.reduce(x, "add", 0, "j"), 1)

    return f.weigh(softmax_with(f, f.scores(), total=total))


# CHECK-LABEL: form gated_by_the_scores:
# CHECK: remark: {{.*}} the weights depend on the scores in more ways than through a softmax
@square
def gated_by_the_scores(f):
    s = f.scores()
    return f.weigh(f.apply("multiply", f.softmax(s), f.apply("logistic", s)))


# CHECK-LABEL: form gated_along_the_width:
# CHECK: remark: {{.*}} the division after the second product has another tensor in it
@square
def gated_along_the_width(f):
    o = f.weigh(f.exponentials(f.scores()))
    return f.apply("multiply", o, f.apply("divide", f.floats("e"), f.sum))


# CHECK-LABEL: form selected_reciprocal:
# CHECK: remark: {{.*}} the division after the second product has another tensor in it
@square
def selected_reciprocal(f):
    o = f.weigh(f.exponentials(f.scores()))
    return f.apply("multiply", o, f.apply("select", f.flags("ie"), f.apply("divide", 1, f.sum), 0))


# CHECK-LABEL: form infinite_weights:
# CHECK: remark: {{.*}} the weights are scaled by a number that is not finite
@square
def infinite_weights(f):
    return f.weigh(f.apply("divide", f.softmax(f.scores()), 0))


# CHECK-LABEL: form heads_are_mixed:
# CHECK: remark: {{.*}} the scores do not come from a product through elementwise ops alone
@square
def heads_are_mixed(f):
    return f.attend(f.arrange(f.reduce(f.scores(), "add", 0, "h"), "bhij"))


# CHECK-LABEL: form reshape_mixes_keys_and_queries:
# CHECK: remark: {{.*}} the keys are mixed with other axes of the first product
@form(c=2, i=3, j=6)
def reshape_mixes_keys_and_queries(f):
    s = f.dot(f.floats(["b", "h", "j", "d"]), f.floats("bhid"), "d", "f32")
    return f.attend(f.sized("reshape", [s], "bhij", "f32"))


# CHECK-LABEL: form weights_through_fp8:
# CHECK: remark: {{.*}} the softmax, and each cast of its weights, must be in f16, bf16 or f32
@square
def weights_through_fp8(f):
    return f.weigh(f.convert(f.convert(f.softmax(f.scores()), "f8E4M3FN"), "f32"))


# CHECK-LABEL: form weights_through_integers:
# CHECK: remark: {{.*}} each cast of its weights, must be in f16, bf16 or f32
@square
def weights_through_integers(f):
    p = f.apply("multiply", f.softmax(f.scores()), 127)
    return f.weigh(f.convert(f.convert(p, "i8"), "f32"))


# CHECK-LABEL: form scores_in_fp8:
# CHECK: remark: {{.*}} the products must compute in f16, bf16 or f32
@square
def scores_in_fp8(f):
    return f.attend(f.convert(f.scores("f8E5M2"), "f32"))


# CHECK-LABEL: form doubles:
# CHECK: remark: {{.*}} must be in f16, bf16 or f32
@form("f64")
def doubles(f):
    exponentials = f.apply("exponential", f.scores())
    return f.weigh(exponentials)


# CHECK-LABEL: form wide_heads:
# CHECK: remark: {{.*}} the head widths must be static, and from 1 to 512
@form(e=513)
def wide_heads(f):
    return f.attend(f.scores())


# CHECK-LABEL: form symbolic_width:
# CHECK: remark: {{.*}} the head widths must be static
@form(symbolic="d")
def symbolic_width(f):
    return f.attend(f.scores())


# CHECK-LABEL: form no_queries:
# CHECK: remark: {{.*}} there are no scores
@form(i=0)
def no_queries(f):
    return f.attend(f.scores())


# CHECK-LABEL: form too_many_dimensions:
# CHECK: remark: {{.*}} the tensors have too many dimensions
@form(**{chr(0x3B1 + n): 2 for n in range(29)})
def too_many_dimensions(f):
    f.argument = lambda dims, element, make: f.constant(1, element, dims)
    batch = "".join(chr(0x3B1 + n) for n in range(29))
    s = f.dot(f.floats(batch + "id"), f.floats(batch + "jd"), "d", "f32")
    return f.dot(f.softmax(s), f.floats(batch + "je"), "j", "f32")


# CHECK-LABEL: form far_apart:
# CHECK: remark: {{.*}} the two products are too far apart in the function
@square
def far_apart(f):
    p, v = f.softmax(f.scores()), f.floats("bhje")
    for _ in range(5000):
        v = f.apply("sine", v)
    return f.dot(p, v, "j", "f32")


# What `implementation = COMPOSITE` expands to stays apart, without a remark.
# CHECK-LABEL: form composite:
@square
def composite(f):
    o = f.attend(f.scores())
    f.lines[-1] = f.lines[-1].replace("{", "{lmhlo_gpu.composite, ", 1)
    return o
