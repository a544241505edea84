# REQUIRES: package, stand-in-hsa
# RUN: %stand_in_hsa STAND_IN_GPUS=gfx942,gfx942 %python %s
"""Device tensors, streams, graphs and a second GPU, through ROCm's real runtime."""

import os
from ctypes import CDLL, byref, c_int, c_size_t, c_void_p

import api_programs as programs
import gpuir
import numpy as np
from checks import raises, run_checks
from gpuir import _native
from gpuir._program import Program, describe
from numpy.testing import assert_array_equal

library = next(
    path
    for version in (7, 6)
    if os.path.exists(path := f"{os.environ['ROCM_PATH']}/lib/libamdhip64.so.{version}")
)
runtime = CDLL(library)
ROCM, GLOBAL_CAPTURE = 10, 0


def hip(name, *arguments):
    assert getattr(runtime, "hip" + name)(*arguments) == 0, name


def create(name, *arguments, kind=c_void_p):
    hip(name, byref(handle := kind()), *arguments)
    return handle


class Tensor:
    def __init__(self, array, offset=0, gpu=0):
        self.array = np.array(array)
        self.size = c_size_t(self.array.nbytes)
        self.address = create("Malloc", c_size_t(self.array.nbytes + offset))
        self.address.value += offset
        self.set(array)
        self.description = describe(
            0, self.array.dtype.name, self.array.shape, (), self.address.value, (ROCM, gpu)
        )

    def set(self, array):
        self.array[...] = array
        hip("MemcpyHtoD", self.address, c_void_p(self.array.ctypes.data), self.size)

    def get(self):
        hip("DeviceSynchronize")
        hip("MemcpyDtoH", c_void_p(self.array.ctypes.data), self.address, self.size)
        return self.array


def run(program, *tensors, stream=None):
    descriptions = [tensor.description for tensor in tensors]
    _native.run(program.handle, descriptions, None, stream.value if stream else 0)


def build(text, device="hip"):
    return Program(text, "test", [f"device={device}"])


x = np.arange(256, dtype=np.float32).reshape(16, 16)
chain, w = build(programs.chain(16)), Tensor(programs.rotation(16))
streams = [create("StreamCreateWithFlags", 1) for _ in range(2)]


def check_new_addresses_on_two_streams():
    pairs = [(Tensor(x + i, offset=4 * (i % 2)), Tensor(0 * x)) for i in range(12)]
    for i, (source, result) in enumerate(pairs):
        run(chain, source, w, result, stream=streams[i % 2])
    for i, (_, result) in enumerate(pairs):
        assert_array_equal(result.get(), np.roll(x + i, 5, 1))


def check_capture():
    f, source, result = build(programs.chain(16)), Tensor(0 * x), Tensor(0 * x)
    hip("StreamBeginCapture", streams[0], GLOBAL_CAPTURE)
    run(f, source, w, result, stream=streams[0])
    run(f, result, w, source, stream=streams[0])
    hip("StreamEndCapture", streams[0], byref(graph := c_void_p()))
    source.set(x)
    assert not result.get().any()
    hip("GraphLaunch", create("GraphInstantiateWithFlags", graph, c_size_t(0)), streams[1])
    assert_array_equal(source.get(), np.roll(x, 10, 1))


def check_capture_refuses_to_wait():
    f, source, result = build(programs.LOOP), Tensor(np.float32(3)), Tensor(np.float32(0))
    hip("StreamBeginCapture", streams[0], GLOBAL_CAPTURE)
    with raises(gpuir.Error, r"test:3:\d+: error: the host must wait for this op"):
        run(f, source, result, stream=streams[0])
    hip("StreamEndCapture", streams[0], byref(c_void_p()))
    run(f, source, result, stream=streams[0])
    assert result.get() == 192


def check_donation():
    tensors = [Tensor(row[:8]) for row in x[:3]]
    run(build(programs.SHUFFLE), *tensors, *tensors)
    assert_array_equal([t.get() for t in tensors], [x[1, :8], x[0, :8], x[2, 7::-1]])


def check_host_tensors():
    f = gpuir.compile(programs.chain(16), device="hip")
    for i in range(3):
        assert_array_equal(f(x + i, programs.rotation(16)), np.roll(x + i, 5, 1))


def check_second_gpu():
    hip("SetDevice", 1)
    there = [Tensor(array, gpu=1) for array in (x, programs.rotation(16), 0 * x)]
    with raises(gpuir.Error, "argument 0 is on hip:0, and the function runs on hip:1"):
        run(build(programs.chain(16), "hip:1"), w, *there[1:])
    hip("SetDevice", 0)
    with raises(gpuir.Error, "argument 1 is on hip:0, and the function runs on hip:1"):
        run(chain, there[0], w, there[2])
    run(chain, *there)
    assert create("GetDevice", kind=c_int).value == 0
    hip("SetDevice", 1)
    assert_array_equal(there[2].get(), np.roll(x, 5, 1))


run_checks(globals())
