# RUN: %jax %s --devices=ref
# REQUIRES: jax, !sanitizers
"""Functions of jax.numpy and jax.lax give JAX's results, and attention fuses however it is written.

With no arguments, all run on ref and cpu.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax_programs import Program, integers, main, normal


def special_functions(export=False):
    def f(x):
        inside = (lax.acos, lax.asin, lax.atanh, lax.erf_inv)
        anywhere = (lax.atan, lax.asinh, lax.sinh, lax.cosh, lax.erf, lax.erfc, lax.square, lax.tan)
        return (
            [g(x) for g in inside],
            [g(1.5 * x) for g in anywhere],
            lax.acosh(x + 2),
            lax.lgamma(x + 2),
        )

    return Program(f, (np.linspace(-0.99, 0.99, 67, dtype=np.float32),), export=export)


def exported_functions():
    return special_functions(export=True)


def bits():
    def f(x, small):
        cast = lax.bitcast_convert_type
        formats = ((5, 10), (8, 7), (4, 3), (2, 0))
        rounded = [cast(lax.reduce_precision(x, *format), np.int32) for format in formats]
        rounded += [cast(jnp.nextafter(y, x[::-1]), np.int32) for y in (x, 0 * x, x[::-1])]
        return rounded, cast(x, np.uint8), cast(small, np.int32)

    x = normal(4, 50) * np.logspace(-7, 7, 50, dtype=np.float32)
    return Program(f, (x, (normal(5, 4) * 50).astype(np.int8)))


def barriers_and_shardings():
    mesh = jax.sharding.Mesh(np.array(jax.devices()), "x")
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))

    def f(x):
        y, z = lax.optimization_barrier((x + 1, 2 * x))
        twice = lax.composite(lambda v: v + v, "my.twice")
        return jax.device_put(lax.with_sharding_constraint(y * twice(z), sharding), sharding)

    return Program(f, (normal(4, 5),))


def factorisations(platform="cpu"):
    def f(a, b):
        a = a @ a.mT + jnp.eye(6)
        upper = jax.scipy.linalg.cholesky(a)
        right = lax.linalg.triangular_solve(upper, b.mT, transpose_a=True, unit_diagonal=True)
        return upper, right, jax.scipy.linalg.cho_solve((upper, False), b), jnp.linalg.cholesky(-a)

    return Program(f, (normal(2, 6, 6), normal(2, 6, 3)), platform=platform)


def factorisations_for_rocm():
    return factorisations("rocm")


def factorisations_of_any_batch():
    program = factorisations()
    program.shapes = ("b, ...", "b, ...")
    return program


def reducers_with_calls():
    def f(x):
        largest = lax.reduce(x, -np.inf, lambda a, b: jnp.where(a > b, a, b), (1,))
        norm = lax.reduce(x, 0.0, lambda a, b: lax.sqrt(lax.square(a) + b * b), (0,))
        rounded = lax.reduce(
            x, -np.inf, lambda a, b: lax.reduce_precision(lax.max(a, b), 8, 2), (1,)
        )
        return largest, norm, rounded

    return Program(f, (normal(6, 10),))


def ragged_dot_and_gradients():
    def f(rows, weights, sizes):
        result, backward = jax.vjp(lambda x, w: lax.ragged_dot(x, w, sizes), rows, weights)
        return result, backward(jnp.sin(result))

    return Program(f, (normal(13, 8), normal(4, 8, 6), np.int32([5, 0, 2, 4])), platform="rocm")


def integer_products_and_batch_groups():
    def f(a, b, x, w):
        layout = ("NCHW", "OIHW", "NCHW")
        grouped = lax.conv_general_dilated(x, w, (1, 1), "SAME", None, None, layout, 1, 2)
        integer = lax.conv(x.astype(np.int32), w.astype(np.int32), (1, 2), "VALID")
        return jnp.dot(a, b, preferred_element_type=np.int32), grouped, integer

    a = (normal(5, 7) * 40).astype(np.int8)
    return Program(f, (a, a.T, 3 * normal(4, 3, 5, 6), 3 * normal(6, 3, 2, 2)))


def promoted_operands():
    def f(a, x, w, t, z):
        products = [jnp.dot(a, a.T, preferred_element_type=e) for e in (np.float32, jnp.bfloat16)]
        convolved = lax.conv(x, w, (1,), "SAME", preferred_element_type=np.float32)
        solved = lax.linalg.triangular_solve(t, t.T, left_side=True)
        conjugated = lax.linalg.triangular_solve(z, z.T, conjugate_a=True)
        return products, convolved, solved, conjugated.real, conjugated.imag

    a, t = (normal(5, 7) * 40).astype(np.int8), 3 * np.eye(4, dtype=np.float32) + normal(4, 4) / 2
    x, w = (normal(2, 3, 9) * 900).astype(np.int16), (normal(4, 3, 2) * 900).astype(np.int16)
    return Program(f, (a, x, w, t.astype(np.float16), t + 1j * t.T))


def mixed_operands():
    def f(x, half, small):
        exact = jnp.dot(small, half.T, preferred_element_type=np.float32)
        unsigned = lax.dot(small.astype(np.uint8), small.T, preferred_element_type=np.int32)
        return jnp.dot(half, x.T), lax.dot(small, x.T), exact, unsigned

    x = normal(5, 7)
    return Program(f, (x, x.astype(jnp.bfloat16), (x * 40).astype(np.int8)), platform="tpu")


def symbolic_sizes():
    def f(x, y):
        flat = x.reshape(-1, 2) / x.shape[0]
        both = jnp.concatenate([x, x], 1) + jnp.arange(x.shape[0])[:, None]
        return flat, both.mean(0), x @ y.T, x.reshape(x.shape[0] // 2, 2, -1).max(1)

    return Program(f, (normal(4, 6), normal(3, 6)), shapes=("2*a, 6", "b, 6"))


def symbolic_edges():
    def f(x, y):
        padded = lax.pad(x, 7.0, ((2, -1, 1), (1, 0, 0))), jnp.pad(y, ((0, 1), (0, 0)))
        return jnp.concatenate([x, jnp.ones((1, 6)), y]).cumsum(1) @ y.T, padded

    return Program(f, (normal(4, 6), normal(3, 6)), shapes=("a, 6", "b, 6"))


def strided_slices():
    def f(x, y):
        a = x.shape[0]
        scanned = lax.associative_scan(jnp.maximum, x, axis=1)
        return lax.slice(x, (1, 2), (a, 7), (3, 2)), lax.slice_in_dim(y, 1, None, 2), scanned

    return Program(f, (normal(8, 7), normal(1, 3)), shapes=("a, 7", "b, 3"))


def nothing_left_to_shift():
    def f(cache, new, q):
        keys = jnp.concatenate([cache[:, 1:], new], 1)
        attended = jax.nn.dot_product_attention(q, keys, keys)
        return (
            keys,
            attended,
            jnp.pad(jnp.exp(cache[:, :-1]), ((0, 0), (1, 0), (0, 0), (0, 0))).sum(1),
        )

    arguments = (normal(2, 1, 2, 16), normal(2, 1, 2, 16), normal(2, 3, 2, 16))
    return Program(f, arguments, shapes=("b, t, 2, 16", "b, 1, 2, 16", "b, 3, 2, 16"))


def loops_over_an_empty_batch():
    def f(x, weights):
        def loss(x, weights):
            return lax.scan(lambda h, w: (jnp.tanh(h @ w), h.sum()), x, weights)[1].sum()

        grow = jax.vmap(lambda row: lax.while_loop(lambda v: v.sum() < 9, jnp.exp, row))
        return grow(x), jax.grad(loss, (0, 1))(x, weights)

    return Program(f, (normal(0, 4), normal(3, 4, 4)))


def sampling_loop():
    """Top-k and top-p, until every row has drawn the last token."""

    def f(key, table, weights, tokens):
        def step(state):
            i, tokens, key, done = state
            key, drawn = jax.random.split(key)
            logits, ids = lax.top_k(table[tokens[:, i]] @ weights / 4, 8)
            shares = jax.nn.softmax(logits)
            logits = jnp.where(shares.cumsum(1) - shares > 0.9, -jnp.inf, logits)
            token = ids[jnp.arange(3), jax.random.categorical(drawn, logits)]
            return i + 1, tokens.at[:, i + 1].set(token * ~done), key, done | (token == 11)

        start = (0, tokens, key, jnp.zeros(3, bool))
        return lax.while_loop(lambda state: (state[0] < 9) & ~state[3].all(), step, start)

    arguments = (np.uint32([1, 2]), normal(12, 8), normal(8, 12), integers(12, 3, 10))
    return Program(f, arguments, donate=(3,))


def exported_decompositions():
    def f(x):
        return jax.grad(lambda y: lax.lgamma(y).sum())(x), lax.bessel_i1e(x), lax.zeta(x + 1, x)

    return Program(f, (np.linspace(0.5, 9, 20, dtype=np.float32),), export=True)


def attention(function, shapes=None, dtype=np.float32):
    q, k = normal(2, 9, 4, 16, dtype=dtype), normal(2, 9, 2, 16, dtype=dtype)
    return Program(function, (q, k, k[::-1, ::-1] / 2), shapes, attentions=1)


def causal_attention():
    def f(q, k, v):
        return jax.nn.dot_product_attention(q, k, v, is_causal=True)

    return attention(f, dtype=jnp.bfloat16)


def attention_gradients():
    def loss(q, k, v):
        attended = jax.nn.dot_product_attention(q, k, v, is_causal=True)
        return jnp.sin(attended.astype(np.float32)).sum()

    arguments = attention(None, dtype=jnp.bfloat16).arguments
    return Program(jax.grad(loss, (0, 1, 2)), arguments, platform="cuda")


def attention_in_a_window_with_lengths():
    def f(q, k, v):
        options = {"local_window_size": (3, 1), "key_value_seq_lengths": jnp.int32([9, 8])}
        return jax.nn.dot_product_attention(
            q, k, v, bias=jnp.sin(q[:1, :, :1, :9].swapaxes(1, 2)), **options
        )

    return attention(f)


def attention_with_where():
    def f(q, k, v):
        scores = jnp.einsum("bqhd,bkhd->bhqk", q[:, :, :2] / jnp.sqrt(16), k)
        weights = jax.nn.softmax(scores, where=np.tri(9, k=-1, dtype=bool))
        return jnp.einsum("bhqk,bkhd->bqhd", weights, v)

    return attention(f)


def attention_of_any_length():
    def f(q, k, v):
        k, v = jnp.repeat(k, 2, axis=2), jnp.repeat(v, 2, axis=2)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * 0.25
        causal = jnp.tril(jnp.ones(scores.shape[-2:], bool))
        return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(causal, scores, -1e9)), v)

    return attention(f, ("b, n, ...",) * 3)


main(
    [
        special_functions,
        exported_functions,
        bits,
        barriers_and_shardings,
        factorisations,
        factorisations_for_rocm,
        factorisations_of_any_batch,
        reducers_with_calls,
        ragged_dot_and_gradients,
        integer_products_and_batch_groups,
        promoted_operands,
        mixed_operands,
        symbolic_sizes,
        symbolic_edges,
        strided_slices,
        nothing_left_to_shift,
        loops_over_an_empty_batch,
        sampling_loop,
        exported_decompositions,
        causal_attention,
        attention_gradients,
        attention_in_a_window_with_lengths,
        attention_with_where,
        attention_of_any_length,
    ]
)
