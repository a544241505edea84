"""What differs between PyTorch for CUDA and for ROCm. Both call their GPU "cuda"."""

import os

import torch

ROCM = torch.version.hip is not None
BLAS, DNN = ("hipBLAS", "MIOpen") if ROCM else ("cuBLAS", "cuDNN")

# Without these, PyTorch for ROCm keeps from its libraries' NHWC, TF32 and Radeon attention kernels.
for switch in (
    "PYTORCH_MIOPEN_SUGGEST_NHWC",
    "HIPBLASLT_ALLOW_TF32",
    "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL",
) * ROCM:
    os.environ.setdefault(switch, "1")


def native_fp8() -> str:
    """The matrix instructions of gfx942 take a type with another bias."""
    if ROCM and torch.cuda.get_device_properties(0).gcnArchName.startswith("gfx942"):
        return "f8E4M3FNUZ"
    return "f8E4M3FN"
