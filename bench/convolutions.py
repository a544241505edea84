"""The convolution workloads. All are in f16, on square images, and padded by half the filter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import torch
from gemms import Matrix, lone_op
from torch import Tensor
from torch.nn import functional
from vendor import DNN, ROCM
from workloads import Workload

Kind = Literal["forward", "forward_fused_with_side_input", "backwardinput", "backwardfilter"]
# The operands of each op, with the one that it writes last.
OPERANDS: dict[Kind, str] = {
    "forward": "x w y",
    "forward_fused_with_side_input": "x w bias y y",
    "backwardinput": "y w x",
    "backwardfilter": "x y w",
}
NUMBERS = {
    "NHWC": "[b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f]",
    "NCHW": "[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]",
}

# cuDNN or MIOpen tries its kernels for each shape, and keeps the fastest.
torch.backends.cudnn.benchmark = True


@dataclass(frozen=True)
class Layer:
    batch: int
    size: int
    inputs: int
    outputs: int
    taps: int
    stride: int = 1
    groups: int = 1
    layout: str = "NHWC"

    def __str__(self) -> str:
        text = f"{self.batch}×{self.size}×{self.size}, {self.inputs} to {self.outputs}, "
        text += f"{self.taps}×{self.taps}"
        text += f" by {self.stride}" * (self.stride > 1)
        return text + f" in {self.groups} groups" * (self.groups > 1) + f", {self.layout} f16"

    def operand(self, role: str) -> Matrix:
        """Its dimensions are in the order of memory."""
        if role == "bias":
            return Matrix("f16", [self.outputs])
        outer, features, size = {
            "x": (self.batch, self.inputs, self.size),
            "w": (self.outputs, self.inputs // self.groups, self.taps),
            "y": (self.batch, self.outputs, self.size // self.stride),
        }[role]
        last = self.layout == "NHWC"
        return Matrix(
            "f16", [outer, size, size, features] if last else [outer, features, size, size]
        )

    def to_torch(self, x: Tensor) -> Tensor:
        return x.permute(0, 3, 1, 2) if self.layout == "NHWC" and x.dim() == 4 else x

    def from_torch(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1) if self.layout == "NHWC" else x


def program(layer: Layer, kind: Kind) -> str:
    pad, stride = layer.taps // 2, layer.stride
    attributes = [
        f"dimension_numbers = #mhlo.conv<{NUMBERS[layer.layout]}>",
        f"window_strides = dense<{stride}> : tensor<2xi64>",
        f"padding = dense<{pad}> : tensor<2x2xi64>",
        f"feature_group_count = {layer.groups}, batch_group_count = 1, result_scale = 1.0",
    ]
    if "fused" in kind:
        attributes.append("activation_mode = #lmhlo_gpu<activation Relu>, side_input_scale = 1.0")
    operands = [*map(layer.operand, OPERANDS[kind].split()), Matrix("i8", [0])]
    return lone_op(f"conv_{kind}", operands, f"{{{', '.join(attributes)}}}")


def convolution(name: str, layer: Layer, kind: Kind = "forward") -> Workload:
    *read, written = map(layer.operand, OPERANDS[kind].split())
    window = [layer.stride] * 2, [layer.taps // 2] * 2, [1, 1]

    def forward(x: Tensor, w: Tensor) -> Tensor:
        return functional.conv2d(x, w, None, *window, layer.groups)

    def backward(x: Tensor, w: Tensor, y: Tensor, wanted: int) -> Tensor:
        mask = [i == wanted for i in range(3)]
        gradients: list[Tensor] = torch.ops.aten.convolution_backward(
            y, x, w, None, *window, False, [0, 0], layer.groups, mask
        )
        return gradients[wanted]

    def run(*operands: Tensor) -> Tensor:
        first, second, *rest = map(layer.to_torch, operands)
        if kind == "forward":
            return forward(first, second)
        if not rest:
            # PyTorch takes the gradient's shape and layout from a tensor that it does not read.
            like = layer.to_torch(first.new_empty(written.shape))
            if kind == "backwardinput":
                return backward(like, second, first, 0)
            return backward(first, like, second, 1)
        bias, side = rest
        if first.dtype == torch.float64:  # The reference. cuDNN fuses no such type.
            return (forward(first, second) + side + bias[:, None, None]).relu()
        fused = torch.miopen_convolution_add_relu if ROCM else torch.cudnn_convolution_add_relu
        return fused(first, second, side, 1.0, bias, *window, 1)

    def peer(*operands: Tensor) -> Tensor:
        return layer.from_torch(run(*operands))

    def reference(*operands: Tensor) -> Tensor:
        with torch.backends.cudnn.flags(enabled=False):  # Its search in float64 would take long.
            return peer(*operands)

    return Workload(
        name,
        f"{layer}, {kind}" if kind != "forward" else str(layer),
        program(layer, kind),
        {f"arg{len(read)}": torch.float16},
        lambda: [x.random() for x in read],
        reference,
        {DNN: peer},
    )


def convolutions() -> Iterator[Workload]:
    yield convolution("conv_stem", Layer(128, 224, 3, 64, 7, 2))
    yield convolution("conv_3x3_56", Layer(128, 56, 64, 64, 3))
    yield convolution("conv_3x3_14", Layer(128, 14, 256, 256, 3))
    yield convolution("conv_3x3_stride2", Layer(128, 56, 128, 128, 3, 2))
    yield convolution(
        "conv_1x1_fused", Layer(128, 28, 128, 512, 1), "forward_fused_with_side_input"
    )
    yield convolution("conv_nchw", Layer(128, 28, 128, 128, 3, layout="NCHW"))
    yield convolution("conv_depthwise", Layer(128, 56, 144, 144, 3, groups=144))
    yield convolution("conv_dgrad", Layer(128, 28, 128, 128, 3), "backwardinput")
    yield convolution("conv_wgrad", Layer(128, 28, 128, 128, 3), "backwardfilter")
