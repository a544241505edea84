"""Configures lit. `tools/dev test` runs it.

--param build=DIR names the build folder, and --param cache=DIR a kernel cache to share.
GPUIR_CORPUS names a folder of upstream test files, and GPUIR_TEST_DEVICE a GPU on which to run the
tests that need one. GPUIR_TORCH names a Python that has PyTorch, if this one has not, and GPUIR_JAX
one that has JAX, Flax and Equinox. GPUIR_PROGRAMS names a folder of saved JAX programs.
GPUIR_VENDOR_HEADERS lists include folders of ROCm or CUDA, with colons between.
"""

import ctypes
import importlib.util
import os
import shutil
import sys
from pathlib import Path

import lit.formats

config, lit_config = globals()["config"], globals()["lit_config"]
tests = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", tests.parent / "build")).resolve()

config.name = "gpuir"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), "/usr/lib/llvm-19/bin", os.environ["PATH"]]
)
cache = lit_config.params.get("cache", build / "test" / "cache")
config.environment["GPUIR_CACHE"] = str(Path(cache).resolve())
config.environment["PYTHONPATH"] = os.pathsep.join([str(tests / "Inputs"), str(build / "python")])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
for name in ("ROCM_PATH", "CUDA_PATH", "CUDA_HOME", "CXX", "HOME", "GPUIR_TEST_DEVICE"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

# A sanitizer's report must not pass for the exit status 1 that a test expects.
config.environment["ASAN_OPTIONS"] = "abort_on_error=1"
config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"

config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%torch", os.environ.get("GPUIR_TORCH", sys.executable)))
config.substitutions.append(("%jax", os.environ.get("GPUIR_JAX", sys.executable)))
config.substitutions.append(("%tools", str(build / "bin")))
config.substitutions.append(("%build", str(build)))
config.substitutions.append(("%root", str(tests.parent)))
config.substitutions.append(("%inputs", str(tests / "Inputs")))


def find_library(root_variable, *names):
    root = os.environ.get(root_variable)
    for name in names:
        if root and (Path(root) / "lib" / name).exists():
            return str(Path(root) / "lib" / name)
    for name in names:
        try:
            ctypes.CDLL(name)
            return name
        except OSError:
            pass
    return None


hiprtc = find_library("ROCM_PATH", "libhiprtc.so.7", "libhiprtc.so.6")
stand_in = build / "libstand-in-hsa.so"
config.substitutions.append(
    ("%stand_in_hsa", f"env LD_PRELOAD={stand_in} STAND_IN_HIPRTC={hiprtc}")
)
header_folders = [
    *os.environ.get("GPUIR_VENDOR_HEADERS", "").split(os.pathsep),
    f"{os.environ.get('ROCM_PATH', '/opt/rocm')}/include",
    "/usr/local/cuda/include",
]
header_folders = [folder for folder in header_folders if folder and Path(folder).is_dir()]
config.environment["GPUIR_VENDOR_HEADERS"] = os.pathsep.join(header_folders)

features = {
    "corpus": Path(os.environ.get("GPUIR_CORPUS", "/nonexistent")).is_dir(),
    "programs": Path(os.environ.get("GPUIR_PROGRAMS", "/nonexistent")).is_dir(),
    "torch": os.environ.get("GPUIR_TORCH") or importlib.util.find_spec("torch"),
    "jax": os.environ.get("GPUIR_JAX"),
    "clang-22": shutil.which("clang-22"),
    "mlir-opt": shutil.which("mlir-opt-19"),
    "hiprtc": bool(hiprtc),
    "stand-in-hsa": hiprtc and os.path.isabs(hiprtc) and stand_in.exists(),
    "hip-headers": any(Path(folder, "hip/hip_deprecated.h").exists() for folder in header_folders),
    "nvrtc": find_library("CUDA_PATH", "libnvrtc.so.13", "libnvrtc.so.12"),
    "sanitizers": "GPUIR_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text(),
    "cuda": os.environ.get("GPUIR_TEST_DEVICE") == "cuda",
    "hip": os.environ.get("GPUIR_TEST_DEVICE") == "hip",
}
# Python cannot load a sanitized extension.
features["package"] = (build / "python/gpuir/_native.abi3.so").exists() and not features[
    "sanitizers"
]
# UBSan loads the system's libstdc++, which can be older than the one that ROCm needs.
features["hiprtc"] &= not features["sanitizers"]
config.available_features.update(name for name, present in features.items() if present)
if features["programs"]:
    config.substitutions.append(("%programs", str(Path(os.environ["GPUIR_PROGRAMS"]).resolve())))
if features["corpus"]:
    config.substitutions.append(("%corpus", str(Path(os.environ["GPUIR_CORPUS"]).resolve())))
