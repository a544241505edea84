# RUN: %jax %s --devices=ref
# RUN: %jax %s --devices=cpu --only='donat|nested|any_number'
# REQUIRES: jax
"""Gathers, scatters, windows, sorts and control flow give JAX's results.

With no arguments, all run on ref and cpu.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax_programs import Program, integers, main, normal


def gathers():
    def f(table, i):
        rows = jax.vmap(lambda row, start: lax.dynamic_slice(row, (start,), (40,)))(table, i[:, 0])
        return (
            jax.nn.softmax(table[i]),
            table[i[0]] @ table.T,
            table[i, i[::-1] % 64],
            jnp.take_along_axis(table, i, 1, mode="clip"),
            lax.dynamic_slice(table, (i[0, 0], i[0, 1]), (30, 8)),
            rows,
        )

    return Program(f, (normal(50, 64), integers(130, 50, 9) - 60))


def scatters():
    def f(table, i, g):
        cache = jax.vmap(lambda row, new, at: lax.dynamic_update_slice(row, new, (at,)))
        return (
            jax.grad(lambda t: (t.at[i].get(mode="fill", fill_value=0) * g).sum())(table),
            jax.ops.segment_sum(g, i % 4 - 1, 3),
            jax.ops.segment_max(i, i % 7, 7),
            table.at[i[:20]].set(g[:20]),
            table.at[i, 1:3].set(g[:, :2]),
            cache(table, g[:40, :3], i[:40] % 9),
        )

    return Program(f, (normal(40, 8), integers(50, 1500), normal(1500, 8)))


def windows():
    def f(x):
        def pool(x):
            return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")

        def sums(x):
            return lax.reduce_window(x, 0.0, lax.add, (3, 2), (2, 2), ((2, 1), (0, 1)))

        plane = x[0, :, :, 0]
        return (
            jax.value_and_grad(lambda x: (pool(x) ** 2).sum())(x),
            jax.value_and_grad(lambda x: (sums(x) ** 2).sum())(plane),
            jax.jvp(pool, (x,), (x * x,)),
            lax.reduce_window(
                plane, 0.0, lax.add, (3, 2), (2, 1), ((2, 1), (0, 3)), (2, 3), (2, 2)
            ),
        )

    return Program(f, (normal(2, 13, 12, 8),))


def scans():
    def f(x, i):
        return jnp.cumsum(i), lax.cumsum(x, 0, True), lax.cummax(x, 1), lax.cumlogsumexp(x, 1)

    return Program(f, (normal(300, 37), integers(9, 9001)))


def sorts():
    def f(x, i):
        return (
            jnp.sort(x),
            jnp.argsort(i.reshape(50, 50), 0, descending=True),
            lax.sort((i % 3, i, x[1]), num_keys=2),
            lax.top_k(x, 5),
            lax.top_k(i, 1500),
        )

    x = normal(2, 2500)
    x[0, :4] = np.nan, np.inf, -0.0, 0.0
    return Program(f, (x, integers(40, 2500)))


def recurrence():
    def f(w, h, xs):
        return lax.scan(lambda h, x: (jnp.tanh(h @ w + x),) * 2, h, xs)[1].sum()

    return Program(jax.value_and_grad(f), (normal(16, 16) / 4, normal(4, 16), normal(9, 4, 16)))


def stacked_layers(shapes=None):
    def f(stacked, x):
        def layer(x, p):
            gate, up, bias, down, scale, experts = p
            x += (jax.nn.silu(x @ gate) * (x @ up + bias)) @ (down * scale)
            return jnp.tanh(jnp.einsum("td,tdf->tf", x, experts[x.argmax(1) % 4])), None

        return lax.scan(layer, x, stacked)[0], lax.dynamic_slice_in_dim(x, x.argmax() % 3, 2) @ x.T

    w = normal(3, 16, 24) / 4
    quantised = (normal(3, 24, 16) * 30).astype(np.int8), normal(3, 16) / 200
    stacked = (w, w[::-1], normal(3, 24), *quantised, normal(3, 4, 16, 16) / 4)
    return Program(f, (stacked, normal(5, 16)), shapes)


def any_number_of_stacked_layers():
    return stacked_layers(("l, ...", "t + 2, 16"))


def nested_loops():
    def f(x, y):
        z = jnp.exp(y)

        def outer(i, carried):
            a, b = carried
            sums = lax.fori_loop(0, i, lambda j, s: s.at[j].add(z[j] * a[i]), jnp.zeros_like(a))
            more = lax.fori_loop(0, 3, lambda j, s: s + lax.dynamic_update_slice(z, a[:2], (j,)), z)
            return b + sums + more / 10, a

        return lax.fori_loop(0, 5, outer, (x, y)), z

    return Program(f, (normal(8), normal(1, 8)[0]))


def branches():
    def f(n, x):
        def step(c):
            return lax.cond(c[0] % 2 == 0, lambda: c[0] // 2, lambda: 3 * c[0] + 1), c[1] + 1

        options = [jnp.sin, lambda x: x, lambda x: x @ x]
        return (
            lax.while_loop(lambda c: c[0] != 1, step, (n, 0)),
            [lax.switch(n - k, options, x) + jnp.sin(x) for k in (20, 26, 27, 30)],
            lax.fori_loop(27, n, lambda i, y: y + jnp.cos(x), x) + jnp.cos(x),
        )

    return Program(f, (np.int32(27), normal(8, 8)))


def donations():
    def f(a, b, c, i):
        first = a.at[i].set(b[0])
        filled = lax.fori_loop(0, 3, lambda j, c: c.at[j].add(c[j + 1]), c.at[i].mul(2))
        return first.at[i + 1].add(1), b.at[i].set(0), filled, first[i + 1] + b[i]

    arguments = (normal(5, 4), normal(6, 4), normal(7, 4), np.int32(1))
    return Program(f, arguments, donate=(0, 1, 2))


def symbolic():
    def f(x, i):
        return (
            x[i],
            x[:, 1:],
            lax.dynamic_slice(x, (0, i[0]), (x.shape[0], 3)),
            x.at[i].add(x[i]),
            jnp.argsort(x),
            lax.top_k(x, 3),
            lax.scan(lambda c, row: (c + row, c * row), x[0], x),
            lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, x),
        )

    return Program(f, (normal(5, 1100), integers(5, 40)), shapes=("b, n + 3", "m"))


main(
    [
        *(gathers, scatters, windows, scans, sorts),
        *(stacked_layers, any_number_of_stacked_layers),
        *(recurrence, nested_loops, branches, donations, symbolic),
    ]
)
