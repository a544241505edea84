"""Compiles a file with hiprtc and nothing else: hiprtc_compile.py FILE ARCH"""

import ctypes
import os
import sys
from pathlib import Path

root = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
hiprtc = ctypes.CDLL(next(root.glob("lib/libhiprtc.so.?"), "libhiprtc.so"))
program = ctypes.c_void_p()
source = Path(sys.argv[1]).read_bytes()
assert hiprtc.hiprtcCreateProgram(ctypes.byref(program), source, b"all.hip", 0, None, None) == 0
flags = (ctypes.c_char_p * 3)(f"--offload-arch={sys.argv[2]}".encode(), b"-O3", b"-std=c++17")
assert hiprtc.hiprtcCompileProgram(program, len(flags), flags) == 0
