# REQUIRES: package
# RUN: %python %s
"""Calls on NumPy arrays, on the cpu device or on $GPUIR_TEST_DEVICE."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import api_programs as programs
import gpuir
import numpy as np
from checks import DEVICE, raises, run_checks
from numpy.testing import assert_array_equal

x = np.arange(32, dtype=np.float32).reshape(4, 8)


def build(text, **options):
    return gpuir.compile(text, device=DEVICE, **options)


def check_bad_arguments():
    f = build(programs.multiply_add())
    for bad, message in [
        (x[:3], "argument 1 must be 4x8xf32, found 3x8xf32"),
        (x.ravel(), "argument 1 must be 4x8xf32, found 32xf32"),
        (x.astype("f8"), "argument 1 must be 4x8xf32, found 4x8xf64"),
        (x.astype(">f4"), "argument 1 has the type >f4"),
        (x.astype(object), "argument 1 has the type object"),
        (np.asfortranarray(x), "argument 1 must have a stride of 1 in dimension 1, found 4"),
        (x[::-1], "argument 1 must have a stride of 8 in dimension 0, found -8"),
    ]:
        with raises(gpuir.Error, message):
            f(x, bad, x)
        assert_array_equal(f(x, x, x), x * x + x)
    with raises(TypeError, "argument 2 must be .* found builtins.list"):
        f(x, x, x.tolist())
    with raises(TypeError, "expected 3 arguments, found 2"):
        f(x, x)


def check_bad_programs():
    with raises(gpuir.Error, r"<text>:2:\d+: error: .*%d"):
        build(programs.multiply_add().replace("%a, %b :", "%a, %d :"))
    with raises(gpuir.Error, "there is no function @other; choose among @main"):
        build(programs.LOOP, entry="other")
    with raises(gpuir.Error, "device 'tpu' is unknown"):
        gpuir.compile(programs.LOOP, device="tpu")
    with raises(gpuir.Error, "argument 0 is 4xi4, and DLPack has no such type|i4"):
        build("func.func @main(%x: tensor<4xi4>) { return }")
    with raises(TypeError, "expected MLIR text"):
        build(3)


def check_saved_text():
    text = ("\ufeff" + programs.multiply_add()).replace("\n", "\r\n")
    assert_array_equal(build(text.encode())(x, x, x), x * x + x)


def check_misaligned():
    odd = np.zeros(33, np.float32)[1:].reshape(4, 8)
    odd[:] = x
    assert odd.ctypes.data % 16
    assert build(programs.UPDATE)(odd, x[:1], 2) is odd
    assert_array_equal(odd, x[[0, 1, 0, 3]])


def check_buffers_and_overlaps():
    f, y = build(programs.BUFFERS), np.zeros((4, 8), np.float32)
    assert f(np.asfortranarray(x), y) is None
    assert_array_equal(y, -x)
    with raises(gpuir.Error, "argument 1 is written, so it must not overlap argument 0"):
        f(y.reshape(8, 4).T, y)
    y.flags.writeable = False
    with raises(gpuir.Error, "argument 1 is written, and its array is read-only"):
        f(np.asfortranarray(x), y)


def check_returned_view():
    view = "memref<8x4xf32, strided<[1, 8]>>"
    f = build(f"""func.func @main(%x: memref<4x8xf32>) -> {view} {{
      %t = memref.reinterpret_cast %x to offset: [0], sizes: [8, 4], strides: [1, 8]
          : memref<4x8xf32> to {view}
      return %t : {view}
    }}""")
    assert_array_equal(f(x), x.T)


def check_donation():
    a, b, c = x[:3].copy()
    results = build(programs.SHUFFLE)(a, b, c)
    assert all(result is argument for result, argument in zip(results, (a, b, c), strict=True))
    assert_array_equal([a, b, c], [x[1], x[0], x[2, ::-1]])


def check_numbers():
    f = build(programs.UPDATE)
    for number in 0.5, 2**32 + 1, -(2**31) - 1:
        with raises(gpuir.Error, f"argument 2 is of type int32, which cannot hold {number}"):
            f(x.copy(), x[:1], number)
    assert_array_equal(f(x.copy(), x[:1], 2**31 - 1), x[[0, 1, 2, 0]])


def check_symbolic_sizes():
    f = build(programs.multiply_add("?x8xf32"))
    for rows in [*range(20), 1, 0, 3]:  # More than it keeps plans for.
        y = np.arange(8.0 * rows, dtype=np.float32).reshape(rows, 8)
        assert_array_equal(f(y, y, y), y * y + y)
    with raises(gpuir.Error, r"(?s)<text>:2:.*argument 0 is 4x8xf32.*argument 1 is 3x8xf32"):
        f(x, x[:3], x)


def check_loops_and_faults():
    assert build(programs.LOOP)(3) == 192
    f = build(programs.CHECKED)
    with raises(gpuir.Error, "<text>:3:3: error: .* in 3 elements"):
        f(np.arange(4, dtype=np.int32))
    assert_array_equal(f(np.ones(4, np.int32)), 1)


def check_too_large():
    f = build(programs.huge("sm_80" if DEVICE == "cuda" else "gfx942"))
    with raises(gpuir.Error, r"needs 4194304.0 MiB more on the .*, where [\d.]+ MiB is free"):
        f()


def check_host_out_of_memory():
    if DEVICE != "cpu":
        return
    text = b"func.func @main() { return }" + b"\nfunc.func private @f%d()" * 400_000 % (
        *range(400_000),
    )
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2 * len(text), limits[1]))
    try:
        with raises(gpuir.Error, "the host is out of memory"):
            build(text)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    assert build(text)() is None


def check_threads():
    shared, w = build(programs.chain()), programs.rotation()

    def work(seed):
        y = np.random.default_rng(seed).standard_normal((64, 64), np.float32)
        for f in (shared, build(programs.chain()), shared):
            assert_array_equal(f(y, w), np.roll(y, 5, 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def check_compiling_leaves_the_host_alone():
    child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    signals, files, cache = [], os.listdir("/proc/self/fd"), os.environ.get("GPUIR_CACHE", "")
    for handler in (lambda *_: signals.append("SIGCHLD"), signal.SIG_IGN):
        signal.signal(signal.SIGCHLD, handler)
        with tempfile.TemporaryDirectory() as folder:
            os.environ["GPUIR_CACHE"] = folder
            assert_array_equal(build(programs.multiply_add())(x, x, x), x * x + x)
            assert os.listdir(f"{folder}/kernels")
    os.environ["GPUIR_CACHE"] = cache
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    assert not signals
    assert DEVICE != "cpu" or os.listdir("/proc/self/fd") == files
    child.communicate(b"\n")
    assert child.returncode == 0


run_checks(globals())
