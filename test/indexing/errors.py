# RUN: %python %s
"""Each mistake in a sound op gets an error at that op, which names the mistake."""

from arrays import gpu_run

S, B, V = "tensor<f32>", "tensor<i1>", "tensor<8xf32>"
ADD = f"{{ ^bb0(%a: {S}, %b: {S}): %c = mhlo.add %a, %b : {S} mhlo.return %c : {S} }}"
LESS = (
    f"{{ ^bb0(%a: {S}, %b: {S}): %c = mhlo.compare LT, %a, %b : ({S}, {S}) -> {B} "
    f"mhlo.return %c : {B} }}"
)
ARGUMENTS = (
    f"%x: {V}, %m: tensor<8x4xf32>, %u: tensor<3x4xf32>, %i: tensor<3xi32>, %j: tensor<i32>, "
    f"%s: {S}, %p: {B}, %w: memref<i32>"
)

# A sound op, and then for each mistake what it replaces, by what, and the message.
CASES = {
    '%r = "mhlo.gather"(%m, %i) {dimension_numbers = #mhlo.gather<offset_dims = [1], '
    "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = "
    "array<i64: 1, 4>} : (tensor<8x4xf32>, tensor<3xi32>) -> tensor<3x4xf32>": [
        ("offset_dims = [1]", "offset_dims = [1, 0]", "in increasing order"),
        ("offset_dims = [1]", "offset_dims = [2]", "dimensions of a rank-2 shape"),
        ("offset_dims = [1]", "offset_dims = []", "operand to have 1 dimension"),
        ("start_index_map", "operand_batching_dims = [0], start_index_map", "0 in both"),
        ("start_index_map", "operand_batching_dims = [1], start_index_map", "have one length"),
        ("map = [0]", "map = [0, 1]", "for each component"),
        ("dim = 1", "dim = 2", "'index_vector_dim' to be from 0 to 1"),
        ("i64: 1, 4", "i64: 1", "to list 2 sizes"),
        ("i64: 1, 4", "i64: 2, 4", "entry 0 of 'slice_sizes' to be 0 or 1"),
        ("i64: 1, 4", "i64: 1, 3", "the output's size along it"),
        ("-> tensor<3x4xf32>", "-> tensor<2x4xf32>", "found 3 and 2"),
        ("-> tensor<3x4xf32>", "-> tensor<3x4xf16>", "the elements of operand"),
    ],
    f"%r = stablehlo.dynamic_slice %x, %j, sizes = [2] : ({V}, tensor<i32>) -> tensor<2xf32>": [
        ("2] : (tensor<8xf32>, tensor<i32>) -> tensor<2", f"9] : ({V}, tensor<i32>) -> tensor<9",
         "at least that of a slice"),
        (f"%j, sizes = [2] : ({V}, tensor<i32>)", f"sizes = [2] : ({V})", "a start index for each"),
    ],
    f'%r = "mhlo.scatter"(%m, %i, %u) ({ADD}) {{scatter_dimension_numbers = #mhlo.scatter<'
    "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
    "index_vector_dim = 1>} : (tensor<8x4xf32>, tensor<3xi32>, tensor<3x4xf32>) -> "
    "tensor<8x4xf32>": [
        (ADD, LESS, "combines two scalars"),
        ("%a, %b :", "%a, %s :", "from outside that is not a constant"),
        ("%c =", f"%d = mhlo.constant dense<0.0> : {V} %c =", "more than elementwise ops"),
        ("-> tensor<8x4xf32>", "-> tensor<7x4xf32>", "the shape of"),
    ],
    f'%r = "mhlo.reduce_window"(%x, %s) ({ADD}) {{window_dimensions = array<i64: 3>}} : '
    f"({V}, {S}) -> tensor<6xf32>": [
        ("i64: 3", "i64: 0", "'window_dimensions' to list 1 number from 1"),
        ("i64: 3", "i64: 4", "to be 5, the number of windows"),
        ("6xf32", "6xf16", "an output of f32"),
    ],
    f'%r = "mhlo.sort"(%x) ({LESS}) {{dimension = 0}} : ({V}) -> {V}': [
        (LESS, ADD, "returns a tensor<i1>"),
        ("dimension = 0", "dimension = 1", "one of a rank-1 shape"),
        (f"-> {V}", "-> tensor<8xf16>", "an output of f32"),
    ],
    f"%r:2 = chlo.top_k(%x, k = 8) : {V} -> ({V}, tensor<8xi32>)": [
        ("k = 8", "k = -1", "not negative"),
        ("k = 8", "k = 7", "last dimension of values to be 7"),
        ("8xi32", "8xi64", "indices of i32"),
        (f"8) : {V} -> ({V}, tensor<8", f"9) : {V} -> (tensor<9xf32>, tensor<9", "at least 'k'"),
    ],
    f"%r = stablehlo.while(%y = %x) : {V} cond {{ %no = mhlo.constant dense<false> : {B} "
    f"mhlo.return %no : {B} }} do {{ mhlo.return %y : {V} }}": [
        (f": {V} cond", f": {V}, {V} cond", "expected 1 type, found 2"),
        (f"%no : {B}", f"%s : {S}", "a condition that"),
        (f"%y : {V}", f"%s : {S}", "a body that"),
    ],
    f'%r = "mhlo.case"(%j) ({{ mhlo.return %x : {V} }}) : (tensor<i32>) -> {V}': [
        ('"mhlo.case"', '"mhlo.if"', "expects 2 regions"),
        (f"%x : {V}", f"%s : {S}", "branch 0 to take nothing"),
    ],
    f'"hip.begin"() {{rounds = 2}} : () -> () %y = mhlo.abs %x : {V} "hip.end"() : () -> ()': [
        ('"hip.end"() : () -> ()', "", "a matching 'hip.end'"),
        ("rounds = 2", "rounds = -2", "not negative"),
        ("rounds = 2", "branch = 2", "a memref<i32> as its first operand"),
        ('end"() : () -> ()', f'end"() : () -> () %z = mhlo.abs %y : {V}', "before a 'hip.end'"),
    ],
}  # fmt: skip


def run(op, status):
    ir = f"func.func @main({ARGUMENTS}) {{\n{op}\nreturn\n}}"
    return gpu_run(ir, "--device=ref", "--random-inputs", status=status)


for sound, mistakes in CASES.items():
    run(sound, 0)
    for old, new, message in mistakes:
        assert old in sound, old
        error = run(sound.replace(old, new), 1).splitlines()[0]
        assert error.startswith("<stdin>:2:") and message in error, f"{message}: {error}"
