#!/usr/bin/env python3
"""Compiles programs for AMD targets, and prints what their code objects show. Needs no GPU.

Exits 1 if a kernel spills or uses scratch memory. docs/amd.md explains the columns.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from amd_banks import worst_conflict
from amd_code import GLOBAL_LOAD, MATRIX, Kernel, main_loop, output, read_kernels

HEADINGS = "Program, Target, Kernel, Choice, Registers, Spills, Scratch, LDS, Waves, Matrix, "
HEADINGS += "Loads, LDS reads, LDS writes, Vector, Scalar, Barriers, Conflicts"
# An instruction counts for the first that it matches.
KINDS = [MATRIX, GLOBAL_LOAD, "ds_(read|load)", "ds_(write|store)", "v_", "s_barrier(_wait)?\\b"]
KINDS += ["s_(?!wait|nop|delay|clause|barrier)"]
# These have 1,536 registers for each lane of a SIMD, and other RDNA chips 1,024.
LARGE_RDNA = {"gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"}


@dataclass
class Launch:
    choice: str
    threads: int
    shared_bytes: int


def launches_of(lowered: str) -> dict[str, Launch]:
    def attribute(name: str, text: str) -> str:
        found = re.search(rf'\b{name} = (?:"([^"]*)"|(\d+))', text)
        return found[1] or found[2] if found else "0"

    return {
        name: Launch(
            attribute("choice", text),
            *(int(attribute(key, text)) for key in ("block", "shared_bytes")),
        )
        for name, text in re.findall(r"^ +hip\.(?:launch|variant) @(\w+)(.*)", lowered, re.M)
    }


def compile_kernels(lowered: str, target: str, options: argparse.Namespace) -> Iterator[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        if options.clang:
            libraries = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
            bitcode = next(libraries.glob("**/amdgcn/bitcode/ocml.bc")).parent
            output(
                *(options.llvm / "clang", "-x", "hip", f"--offload-arch={target}", "-O3"),
                *("-std=c++17", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc"),
                *(f"--rocm-device-lib-path={bitcode}", "-o", f"{folder}/all.hsaco", "-"),
                given=KEYWORDS + output(options.tools / "gpu-opt", "--emit=hip", given=lowered),
            )
        else:
            output(options.tools / "gpu-run", "-", f"--compile-only={folder}", given=lowered)
        for path in sorted(Path(folder).glob("*.hsaco")):
            yield from read_kernels(path, options.llvm)


# What hiprtc defines before it reads a kernel.
KEYWORDS = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads) \\
    __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))
"""


def occupancy(kernel: Kernel, launch: Launch, target: str) -> float:
    """Waves for each SIMD. Four of those share a CDNA compute unit's LDS, or an RDNA pair's."""
    wave = kernel.notes["wavefront_size"]
    slots, registers, unit = (8, 512, 8) if wave == 64 else (16, 1024, 16)
    registers, unit = (1536, 24) if target in LARGE_RDNA else (registers, unit)
    shared_bytes = 1024 * (160 if target == "gfx950" else 64 if wave == 64 else 128)
    each = -(-launch.threads // wave)
    waves = 4 * min(slots, registers // unit // -(-max(kernel.notes["vgpr_count"], 1) // unit))
    return min(waves // each, shared_bytes // max(launch.shared_bytes, 1)) * each / 4


def load_bytes(text: str) -> int:
    name = text.split()[0]
    if words := re.search(r"dword(?:x(\d))?", name):
        return 4 * int(words[1] or 1)
    bits = re.search(r"_[biu](\d+)", name)
    return int(bits[1]) // 8 if bits else 2 if "short" in name else 1


def row_of(kernel: Kernel, launch: Launch, target: str) -> list[object]:
    loop = main_loop(kernel)
    texts = [text for block in loop for text in block.instructions]
    kinds = Counter(next((x for x in KINDS if re.match(x, text)), "") for text in texts)
    matrix, _, reads, writes, vector, barriers, scalar = (kinds[kind] for kind in KINDS)
    widths = Counter(load_bytes(text) for text in texts if re.match(GLOBAL_LOAD, text))
    loads = ", ".join(f"{widths[width]}×{width}" for width in sorted(widths, reverse=True))
    conflict = worst_conflict(kernel, loop, target, launch.threads)
    return [
        *(kernel.name, launch.choice, kernel.notes["vgpr_count"], kernel.notes["vgpr_spill_count"]),
        *(kernel.notes["private_segment_fixed_size"], launch.shared_bytes),
        *(f"{occupancy(kernel, launch, target):g}", matrix, loads, reads, writes, vector, scalar),
        *(barriers, "?" if conflict is None else conflict or ""),
    ]


def programs_of(names: list[str]) -> Iterator[tuple[str, str]]:
    files = [Path(name) for name in names if name.endswith(".mlir")]
    yield from ((f"{path.parent.name}/{path.stem}", path.read_text()) for path in files)
    if len(files) < len(names) or not names:
        from run import all_workloads  # noqa: PLC0415 (files need no PyTorch)

        known = {w.name: w.program for w in all_workloads()}
        wanted = [name for name in names if not name.endswith(".mlir")] or list(known)
        if unknown := set(wanted) - set(known):
            sys.exit(f"no workload is named {', '.join(unknown)}; there are {', '.join(known)}")
        yield from ((name, known[name]) for name in wanted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="workloads, or .mlir files; default: all workloads"
    )
    parser.add_argument("--targets", default="gfx90a,gfx942,gfx1100,gfx1201")
    parser.add_argument("--tools", type=Path, default=Path(__file__).parents[1] / "build/bin")
    parser.add_argument("--llvm", type=Path, default="/usr/lib/llvm-19/bin")
    parser.add_argument("--clang", action="store_true", help="compile with that LLVM, not hiprtc")
    options = parser.parse_args()
    print(f"| {HEADINGS.replace(',', ' |')} |\n{'|---' * len(HEADINGS.split(','))}|")
    clean = True
    for name, program in programs_of(options.names):
        for target in options.targets.split(","):
            lowered = output(options.tools / "gpu-opt", f"--compile=target={target}", given=program)
            launches = launches_of(lowered)
            for kernel in compile_kernels(lowered, target, options):
                cells = [name, target, *row_of(kernel, launches[kernel.name], target)]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
                clean &= not kernel.notes["vgpr_spill_count"]
                clean &= not kernel.notes["private_segment_fixed_size"]
    return int(not clean)


if __name__ == "__main__":
    sys.exit(main())
