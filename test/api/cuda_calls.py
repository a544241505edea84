# REQUIRES: package
# RUN: rm -rf %t && mkdir -p %t/lib
# RUN: cc -shared -fPIC %inputs/stand_in_gpu.c -o %t/lib/libcuda.so.1
# RUN: ln -s libcuda.so.1 %t/lib/libnvrtc.so.13
# RUN: env LD_LIBRARY_PATH=%t/lib CUDA_PATH=%t GPUIR_CACHE=%t/cache %python %s 2> %t/log
"""What a call asks of CUDA's driver, which a stand-in spells in letters.

A allocates and F frees. U uploads, C copies, L launches, E ends a capture and G launches a graph.
W waits for an event, R records one, and S makes the host wait.
"""

import ctypes

from checks import run_checks
from gpuir import _native
from gpuir._program import Program, describe

driver = ctypes.CDLL("libcuda.so.1")
calls = (ctypes.c_char * 4096).in_dll(driver, "calls")
depth = ctypes.c_int.in_dll(driver, "depth")
CUDA, STREAM = (2, 0), 64


def build(launches, size="4", table=""):
    """Copies from x to the result through a temporary for each launch but the first."""
    t = f"memref<{size}xi32>"
    body = "".join(
        f"""%x{i + 1} = memref.alloc({"%n" * (size == "?")}) : {t}
        hip.launch @copy grid(%one) flops(%one) (read %x{i} : {t}, write %x{i + 1} : {t})
            {{block = 1{table}}}\n"""
        for i in range(launches)
    )
    text = f"""module attributes {{hip.format_version = 1, hip.target = "sm_90a"}} {{
      hip.kernel @copy {{ "copies" }}
      func.func @main(%x0: {t}) -> {t} {{
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %n = memref.dim %x0, %zero : {t}
        {body} return %x{launches} : {t}
      }}
    }}"""
    return Program(text, "test", ["device=cuda"])


def tensor(size=4):
    driver.cuCtxPushCurrent_v2(1)
    assert driver.cuMemAlloc_v2(ctypes.byref(address := ctypes.c_uint64()), 4 * size) == 0
    driver.cuCtxPopCurrent_v2(0)
    return describe(0, "int32", [size], (), address.value, CUDA)


def spell(program, *tensors):
    calls.value = b""
    _native.run(program.handle, list(tensors), None, STREAM)
    assert depth.value == 0
    return calls.value.decode()


x, y = tensor(), tensor()


def check_one_launch_needs_nothing_else():
    f = build(1)
    assert [spell(f, x, tensor()) for _ in range(50)] == ["L"] * 50


def check_addresses_that_return_replay_a_graph():
    f, z = build(4), tensor()
    spelt = [spell(f, x, result) for result in (y, z) * 3]
    assert spelt == ["AWLLLLR", "WLLLLR", "WEGR", "WEGR", "WGR", "WGR"], spelt


def check_a_small_tensor_that_keeps_moving_is_staged():
    f = build(4)
    spelt = [spell(f, x, tensor()) for _ in range(50)]
    assert spelt[8:] == ["WGCR"] * 42 and "S" not in "".join(spelt), spelt


def check_a_large_one_is_not():
    f, source = build(4, 1 << 19), tensor(1 << 19)
    assert [spell(f, source, tensor(1 << 19)) for _ in range(40)][1:] == ["WLLLLR"] * 39


def check_tables_are_reused_in_stream_order():
    f = build(1, table=", table = 1")
    spelt = [spell(f, x, tensor()) for _ in range(40)]
    assert spelt == ["WAULR"] * 32 + ["WULR"] * 8, spelt


def check_everything_is_freed():
    f, sources = build(4, "?"), [tensor(size) for size in range(4, 4000, 100)]
    spelt = "".join(spell(f, source, tensor(4 + 100 * i)) for i, source in enumerate(sources))
    calls.value = b""
    del f
    assert 0 < spelt.count("A") < len(sources) / 2
    assert spelt.count("A") == (spelt + calls.value.decode()).count("F") and depth.value == 0


run_checks(globals())
