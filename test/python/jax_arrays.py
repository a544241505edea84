# REQUIRES: package, jax
# RUN: %jax %s
"""Lowered functions and JAX arrays, on the cpu device or on $GPUIR_TEST_DEVICE."""

import gc
import weakref

import api_programs as programs
import gpuir
import jax
import jax.numpy as jnp
import numpy as np
from checks import DEVICE, microseconds, raises, run_checks
from numpy.testing import assert_array_equal

x = jnp.arange(32.0).reshape(4, 8)


def build(source):
    return gpuir.compile(source, device=DEVICE)


def check_pytrees():
    def g(p, unused, y, *, scale):
        return {"sum": p["w"] * y + p["b"][0], "rest": [scale * y, None]}

    args, kwargs = ({"w": x, "b": (x + 1, x + 2)}, x + 3, x + 4), {"scale": 2.0}
    f, want = build(jax.jit(g).lower(*args, **kwargs)), g(*args, **kwargs)
    got = f(*args, **kwargs)
    jax.tree.map(assert_array_equal, got, want)
    assert isinstance(got["sum"], jax.Array) and got["sum"].devices() == x.devices()
    got = f(*jax.tree.map(np.asarray, args), **kwargs)
    jax.tree.map(assert_array_equal, got, want)
    assert isinstance(got["sum"], np.ndarray)
    with raises(gpuir.Error, r"\(p\['w'\]\) must be 4x8xf32, found 3x8xf32"):
        f(args[0] | {"w": x[:3]}, *args[1:], **kwargs)
    with raises(gpuir.Error, r"\(y\) must be 4x8xf32, found 4x8xbf16"):
        f(*args[:2], x.astype(jnp.bfloat16), **kwargs)
    with raises(TypeError, "structure"):
        f({"w": x}, *args[1:], **kwargs)
    jax.tree.map(assert_array_equal, f(*args, **kwargs), want)


def check_numpy_arrays_of_64_bits():
    def g(unused, table, rows, scale):
        return table[rows] * scale

    args = (0, np.arange(8.0) / 3, np.array([5, 1]), np.sqrt(2))
    f = build(jax.jit(g).lower(*args))
    assert_array_equal(f(*args), jax.jit(g)(*args))
    for table in (args[1], jnp.asarray(args[1])):
        with raises(gpuir.Error, r"argument 1 \(rows\) is of type int32, .* hold 4294967297"):
            f(0, table, np.array([5, 2**32 + 1]), 1.0)
    with raises(TypeError, r"argument 2 \(scale\) must be a number"):
        f(*args[:3], None)
    with jax.enable_x64():
        f = build(jax.jit(lambda y, n: y * n).lower(x, 3))
        with raises(gpuir.Error, r"\(y\) must be 4x8xf32, found 4x8xf64"):
            f(np.ones((4, 8)), 3)
    with raises(gpuir.Error, r"argument 1 \(n\) is of type int64, which needs jax_enable_x64"):
        f(x, 3)


def check_refs_are_refused():
    state = jax.new_ref(x + 0)
    with raises(gpuir.Error, "jax.Ref"):
        build(jax.jit(lambda y: y + state[...]).lower(x))
    with raises(gpuir.Error, "jax.Ref"):
        build(jax.jit(lambda ref: ref[...]).lower(state))


def check_vmap():
    batch = jnp.stack([x, -x, 2 * x])
    mapped = jax.vmap(build(programs.multiply_add()), (0, None, 0))
    assert_array_equal(mapped(batch, x, batch), batch * x + batch)
    rows = jnp.int32([2, 0])
    caches = jax.vmap(build(programs.UPDATE), (None, None, 0))(x + 0, -x[:1], rows)
    assert_array_equal(caches, [x.at[row].set(-x[0]) for row in rows])


def check_narrow_types():
    for name, dtype in [("bf16", jnp.bfloat16), ("f8E4M3FN", jnp.float8_e4m3fn)]:
        f, narrow = build(programs.widen(name)), (x[:2].ravel() / 3).astype(dtype)
        for array in (narrow, np.asarray(narrow)):
            wide, same = f(array)
            assert same.dtype == dtype and type(same) is type(array)
            assert_array_equal(wide, narrow.astype(jnp.float32))
            assert_array_equal(same.astype(jnp.float32), wide)


def check_donation():
    f, cache = build(programs.UPDATE), x + 0
    address = cache.unsafe_buffer_pointer()
    new = f(cache, x[:1], jnp.int32(2))
    assert cache.is_deleted() and new.unsafe_buffer_pointer() == address
    assert_array_equal(f(new, x[1:2], 3), x[jnp.array([0, 1, 0, 1])])
    assert_array_equal(build(programs.SHUFFLE)(x[0], x[1], x[2]), [x[1], x[0], x[2, ::-1]])
    with raises(gpuir.Error, "argument 1 is written, and a JAX array cannot be"):
        build(programs.BUFFERS)(x, x + 1)


def check_order_with_jax():
    f, w = build(programs.chain()), jnp.asarray(programs.rotation())
    y = start = jnp.arange(4096.0).reshape(64, 64)
    for _ in range(20):
        y = f(y, w) + 1
    assert_array_equal(y, jnp.roll(start, 100, 1) + 20)
    assert_array_equal(jax.jit(lambda y: f(y + 1, w) * 2)(start), 2 * jnp.roll(start + 1, 5, 1))


def check_outlives_its_function():
    slow = jnp.ones((2000, 2000))
    assert_array_equal(build(programs.multiply_add())((slow @ slow)[:4, :8], x, x), 2001 * x)


def check_is_freed():
    f = build(programs.multiply_add())
    f(x, x, x)
    program = weakref.ref(f._program)
    del f
    gc.collect()
    assert program() is None


def check_random_key():
    def draw(key):
        return jax.random.bits(key, (8,))

    key = jax.random.key(1)
    assert_array_equal(build(jax.jit(draw).lower(key))(key), draw(key))


def check_symbolic_sizes_and_faults():
    f = build(programs.multiply_add("?x8xf32"))
    for y in (x, x[:2]):
        assert_array_equal(f(y, y, y), y * y + y)
    f = build(programs.CHECKED)
    with raises(Exception, "in 3 elements"):
        f(jnp.arange(4)).block_until_ready()
    assert_array_equal(f(jnp.ones(4, jnp.int32)), 1)


def check_overhead():
    f, g = build(programs.multiply_add()), jax.jit(lambda a, b, c: a * b + c)
    assert_array_equal(f(x, x, x), g(x, x, x))
    if DEVICE != "cpu":
        ours = microseconds(lambda: f(x, x, x), lambda: f(x, x, x).block_until_ready())
        theirs = microseconds(lambda: g(x, x, x), lambda: g(x, x, x).block_until_ready())
        print(f"a call: {ours:.1f} us; jax.jit {theirs:.1f}")
        assert ours - theirs < 20


run_checks(globals())
