"""Plants faults in a copy of the tree, one at a time, and reports those that the tests miss.

planted_faults.py FOLDER [NAME...]

The copy and its build go in FOLDER. Each fault names the tests to try, to save running them all.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIT = ["/usr/bin/python3", "/usr/lib/llvm-19/build/utils/lit/lit.py", "--max-failures=1", "-j1"]


@dataclass
class Fault:
    name: str
    file: str
    right: str
    wrong: str
    tests: str


def in_kernel(name, file, *rest):
    return Fault(name, f"lowering/kernels/{file}.hip", *rest)


def barrier(name, file, line, tests):
    """Drops the barrier after the line."""
    source = (ROOT / f"lowering/kernels/{file}.hip").read_text()
    start = source.index(line)
    right = source[start : source.index("block_barrier();", start) + len("block_barrier();")]
    return in_kernel(name, file, right, right.replace("block_barrier()", ""), tests)


def in_pass(name, file, *rest):
    return Fault(name, f"passes/{file}.c", *rest)


GEMM, REDUCTIONS = "lowering/gemm_edges_gfx942.test", "lowering/reductions.test"
INDEXING, MOVEMENT = "indexing/kernels.test", "lowering/movement.test"
HALO, ATTENTION = "lowering/convolution_kernels.test", "lowering/attention_edges.test"
RACES, BUFFERS = "runtime/races.test", "differential/buffers.test"
SIMPLIFY, SCRATCH = "passes/simplify_keeps_bits.test", "lowering/scratch.mlir"
FAULTS = [
    barrier("gemm_step", "gemm_portable", "step < tile.steps; step++) {", GEMM),
    barrier("gemm_gather", "gemm_portable", "Gathered &gathered =", f"{RACES} {GEMM}"),
    barrier("reduction_write", "reduction", "slots[wave][lane_index()] = partial;", REDUCTIONS),
    barrier("reduction_reuse", "reduction", "slots[first + i][lane_index() % LOW]);", REDUCTIONS),
    barrier("scan_start", "scan", "slots[thread] = own[EACH - 1];", f"{INDEXING} {RACES}"),
    barrier("sort_round", "sort", "held[j] = pair.take(p, rank, taken);", INDEXING),
    barrier("gemv_stage", "gemv", "p.stage();", "lowering/gemv.test"),
    barrier("halo_reuse", "convolution_halo", "convolution.multiply(sums);", HALO),
    barrier("attention_step", "attention/attention_portable", "PIECES = CHUNKS + 1;", ATTENTION),
    barrier(
        "cholesky_mirror",
        "triangular/cholesky_block",
        "SIZE, width);\n  given.fetch(0);",
        "lowering/cholesky.py",
    ),
    in_kernel("loop_tail", "loop", "first < p.count() %", "first + 1 < p.count() %", MOVEMENT),
    in_kernel(
        "transpose_edge", "transpose", "column < p.columns()", "column <= p.columns()", MOVEMENT
    ),
    in_kernel(
        "transpose_last_tile",
        "transpose",
        "ceil_divide<Count>(p.rows(), ROWS)",
        "p.rows() / ROWS",
        MOVEMENT,
    ),
    in_kernel("gemm_last_turn", "gemm_portable", "}\n    multiply(held);", "}", GEMM),
    in_kernel(
        "merge_last_slice",
        "gemm_merge",
        "slice < SPLIT ?",
        "slice < SPLIT - 1 ?",
        "lowering/gemm_splits.py",
    ),
    in_kernel(
        "column_edge", "reduction", "column < slice.end;", "column < slice.end - 1;", REDUCTIONS
    ),
    in_kernel(
        "attention_last_key",
        "attention/attention_portable",
        "(key < tile.keys(p)) &",
        "(key + 1 < tile.keys(p)) &",
        ATTENTION,
    ),
    in_kernel(
        "halo_swapped_axes",
        "convolution_halo",
        "tile / ACROSS % DOWN *",
        "tile / DOWN % ACROSS *",
        HALO,
    ),
    in_kernel(
        "scatter_repeats",
        "scatter",
        "other = entry + 1;",
        "other = entry + 2;",
        "indexing/repeats.mlir",
    ),
    Fault(
        "gather_clamp",
        "lowering/gather.c",
        "index_code(s, last).text",
        "index_code(s, size).text",
        INDEXING,
    ),
    in_pass(
        "swapped_stride",
        "strides",
        "strides[i] = old.strides[permutation.at[i]]",
        "strides[permutation.at[i]] = old.strides[i]",
        "passes/cyclic_transpose.mlir",
    ),
    in_pass(
        "slice_offset", "strides", "starts.at[i] * layout->strides[i]", "starts.at[i]", BUFFERS
    ),
    in_pass(
        "lifetime_edge",
        "packing",
        "other->buffer->last < item",
        "other->buffer->last <= item",
        "passes/plan_memory.mlir",
    ),
    Fault(
        "scratch_edge", "lowering/scratch.c", "life->first <= time", "life->first < time", SCRATCH
    ),
    Fault(
        "part_taken_for_all", "lib/dialects/lifetimes.c", " && stored.end == all.end", "", SCRATCH
    ),
    in_pass(
        "overlap_missed",
        "footprints",
        "MAX(highest, node->any)",
        "MAX(highest, node->all)",
        BUFFERS,
    ),
    in_pass(
        "transposes_composed",
        "fold_movement",
        "first.at[permutation.at[i]]",
        "permutation.at[first.at[i]]",
        SIMPLIFY,
    ),
    in_pass(
        "slices_composed",
        "fold_movement",
        "outer_starts.at[i] * inner_steps",
        "outer_starts.at[i] * outer_steps",
        SIMPLIFY,
    ),
    in_pass(
        "signed_zero",
        "fold_elementwise",
        "zero && (!type->format || negative)",
        "zero",
        "passes/canonicalize_elementwise.mlir",
    ),
    in_pass(
        "rounding_dropped",
        "fold_elementwise",
        "to->format->bits >= 32 && to->format->bits > from->format->bits",
        "true",
        SIMPLIFY,
    ),
    in_pass(
        "twins_differ",
        "cse",
        "attr_count(attrs) ? (uintptr_t)attrs : 0",
        "0 * (uintptr_t)attrs",
        "passes/cse.mlir",
    ),
]


def planted(fault):
    source = (ROOT / fault.file).read_text()
    assert source.count(fault.right) == 1, f"{fault.name} no longer fits {fault.file}"
    return source.replace(fault.right, fault.wrong)


def is_caught(fault, folder):
    (folder / fault.file).write_text(planted(fault))
    try:
        subprocess.run(
            ["ninja", "--quiet", "-C", "build", "gpu-opt", "gpu-run"],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        tests = [f"test/{name}" for name in fault.tests.split()]
        cache = f"cache={ROOT}/build/test/cache"
        done = subprocess.run(
            [*LIT, "--param", cache, *tests], cwd=folder, capture_output=True, text=True
        )
        return "FAIL: " in done.stdout
    finally:
        shutil.copy(ROOT / fault.file, folder / fault.file)


def main():
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    subprocess.run(["cmake", "-GNinja", "-Bbuild", "--log-level=WARNING"], cwd=folder, check=True)
    missed = 0
    for fault in FAULTS:
        if fault.name in names or not names:
            caught = is_caught(fault, folder)
            print(f"{fault.name}: {'caught' if caught else 'MISSED'}", flush=True)
            missed += not caught
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
