"""Compiles a file with hiprtc or NVRTC and nothing else: compile_alone.py FILE ARCH"""

import ctypes
import os
import sys
from pathlib import Path

path, arch = sys.argv[1:]
if arch.startswith("sm_"):
    name, variable, flags = "nvrtc", "CUDA_PATH", [f"-arch={arch}", "--fmad=false"]
else:
    name, variable, flags = "hiprtc", "ROCM_PATH", [f"--offload-arch={arch}", "-O3"]
flags.append("-std=c++17")
root = Path(os.environ.get(variable, "/opt/rocm"))
library = ctypes.CDLL(next(root.glob(f"lib/lib{name}.so.*"), f"lib{name}.so"))


def call(function, *arguments):
    return getattr(library, name + function)(*arguments)


program, size = ctypes.c_void_p(), ctypes.c_size_t()
source = Path(path).read_bytes()
assert call("CreateProgram", ctypes.byref(program), source, b"all.hip", 0, None, None) == 0
options = (ctypes.c_char_p * len(flags))(*map(str.encode, flags))
if call("CompileProgram", program, len(flags), options):
    call("GetProgramLogSize", program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    call("GetProgramLog", program, log)
    sys.exit(log.value.decode())
