# RUN: %python %s 30
"""A convolution's workspace is at most its operands' size plus 64 MiB, on large random ones."""

import math
import random
import re
import subprocess
import sys

from convolution_cases import function, random_case

BYTES = {"i8": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4, "f64": 8}
SPARE = 64 << 20

largest = 0
for seed in range(int(sys.argv[1])):
    case = random_case(["large", "large", "any", "depthwise"][seed % 4], seed)
    case.symbolic, case.batch = False, 1 << random.Random(seed).randint(6, 14)
    operands = sum(math.prod(case.shape(x)) * BYTES[case.element_of(x)] for x in case.roles)
    for target in ("sm_90a", "gfx942"):
        command = ["gpu-opt", f"--compile=target={target}"]
        lowered = subprocess.check_output(command, input=function([case]), text=True)
        buffers = re.findall(r"memref\.alloc\(.*memref<(.*?)>", lowered)
        workspace = sum(int(buffer.removesuffix("xi8")) for buffer in buffers)
        assert workspace <= operands + SPARE, f"{workspace} bytes on {target} for {case}"
        largest = max(largest, workspace)
assert largest > SPARE, "no case needed a large copy"
