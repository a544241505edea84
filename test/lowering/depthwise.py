# RUN: %python %s 0:18 --device=cpu
"""Random depthwise convolutions, each with a random run and tile. Takes seeds and gpu-run's flags.

Left alone, the cost model would give such small problems only its smallest tiles.
"""

import random
import re
import subprocess
import sys

from convolution_cases import function, random_case, verify


def offers(case, tuning, pattern):
    """An impossible choice is an error that lists the possible ones."""
    case.tuning = tuning
    command = ["gpu-opt", "--compile=target=gfx942"]
    done = subprocess.run(
        command, input=function([case]), text=True, capture_output=True, check=False
    )
    return re.findall(pattern, done.stderr.partition("it can have")[2].partition("\n")[0])


def tuned_case(seed):
    case, pick = random_case("depthwise", seed), random.Random(seed)
    kernels = offers(case, 'kernel = "none"', r'"depthwise_\d"')
    if not kernels:  # A small gradient with few features may suit another kernel.
        case.tuning = ""
        return case
    kernel = f"kernel = {pick.choice(kernels)}"
    tile = pick.choice(offers(case, f"{kernel}, tile = [99, 99]", r"\[\d+, \d+\]"))
    case.tuning = f"{kernel}, tile = {tile}" + pick.choice(["", ", stages = 1"])
    if "backwardfilter" in case.op or case.batch_groups > 1:
        case.tuning += pick.choice(["", ", split = 1", ", split = 3", ", split = 50"])
    return case


cases = {seed: tuned_case(seed) for seed in range(*map(int, sys.argv[1].split(":")))}
assert sum(bool(case.tuning) for case in cases.values()) > 0.9 * len(cases)
sys.exit(verify(cases, *sys.argv[2:]) > 0)
