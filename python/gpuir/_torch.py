"""Calls on PyTorch tensors, on PyTorch's current stream and with results from its allocator."""

from collections.abc import Sequence
from typing import Any

import torch

from . import _native
from ._program import HOST, Description, Program, describe

_CUDA, _ROCM = 2, 10


def _describe_tensor(index: int, tensor: Any) -> Description:
    if tensor.layout != torch.strided or not (tensor.is_cpu or tensor.is_cuda):
        raise _native.Error(
            f"argument {index} is {tensor.layout} on {tensor.device}, which gpuir cannot use"
        )
    if tensor.is_conj() or tensor.is_neg():
        raise _native.Error(f"argument {index} is a lazy view; use resolve_conj() or resolve_neg()")
    device = (
        (_ROCM if torch.version.hip else _CUDA, tensor.device.index) if tensor.is_cuda else HOST
    )
    dtype = str(tensor.dtype).removeprefix("torch.")
    return describe(index, dtype, tensor.shape, tensor.stride(), tensor.data_ptr(), device)


class TorchRunner:
    def __init__(self, program: Program, arrays: Sequence[Any]) -> None:
        self.program = program
        self.dtypes = [getattr(torch, port.dtype) for port in program.results]
        self.cpu = torch.device("cpu")
        # From 2.10 on, C can read a tensor itself. But it is not told of a pending conjugation.
        self.exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        if any("complex" in port.dtype for port in program.arguments):
            self.exchange = None
        self.only_tensors = all(isinstance(x, torch.Tensor) for x in arrays)
        ports = list(enumerate(program.arguments))
        # Nor is it told of a pending negation, as in z.conj().imag. Asking takes time, and the
        # stride of 2 gives that away wherever there are several elements.
        self.maybe_single = [i for i, port in ports if all(size <= 1 for size in port.shape)]
        self.written = [i for i, port in ports if port.written or i in program.donors]

    def _with_numpy(self, values: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        from ._numpy import as_array, describe_array

        held, tensors = list(values), list(values)
        for i, value in enumerate(values):
            if not isinstance(value, torch.Tensor):
                held[i] = as_array(self.program, i, value)
                tensors[i] = describe_array(i, held[i])
        return held, tensors

    @staticmethod
    def _described(tensors: list[Any]) -> list[Any]:
        return [x if type(x) is tuple else _describe_tensor(i, x) for i, x in enumerate(tensors)]

    def __call__(self, values: Sequence[Any]) -> list[Any]:
        program, exchange = self.program, self.exchange
        held, tensors = (values, list(values)) if self.only_tensors else self._with_numpy(values)
        for i in self.maybe_single:
            if isinstance(held[i], torch.Tensor) and held[i].is_neg():
                exchange = None
        device, stream = self.cpu, 0
        for value in held:
            if getattr(value, "is_cuda", False):
                device = value.device
                # What Triton calls. torch.cuda.current_stream takes several microseconds.
                stream = torch._C._cuda_getCurrentRawStream(device.index)
                break
        try:
            shapes = program.result_shapes(
                tensors if exchange else self._described(tensors), exchange
            )
            results = [
                held[donor]
                if donor >= 0 and tensors[donor] is held[donor] and held[donor].shape == shape
                else torch.empty(shape, dtype=dtype, device=device)
                for shape, dtype, donor in zip(shapes, self.dtypes, program.donors, strict=True)
            ]
            tensors += results
            _native.run(
                program.handle, tensors if exchange else self._described(tensors), exchange, stream
            )
        except (RuntimeError, BufferError):
            self._described(tensors)  # PyTorch does not say which tensor it could not export.
            raise
        for i in self.written:
            if isinstance(held[i], torch.Tensor):
                # Autograd then refuses to use what it saved of the tensor, as after any update.
                torch.autograd.graph.increment_version(held[i])
        return results
