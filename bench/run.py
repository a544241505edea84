#!/usr/bin/env python3
"""Times workloads through gpu-run and through their peers, and prints a table of ratios.

Needs a GPU and PyTorch. Exits 1 if one of our results is wrong. docs/performance.md has the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy
import torch
from attention import attentions
from torch import Tensor
from workloads import Function, Workload, workloads

ROUNDS, REPLAYS, ROTATED_BYTES = 5, 15, 150_000_000
# A busy card slows down. gpu-run starts on one that has rested, so the peers get a rest too.
REST_SECONDS = 1.0


def as_tuple(results: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return results if isinstance(results, tuple) else (results,)


def save(path: Path, tensor: Tensor) -> None:
    """NumPy has no bf16, and saves it as two raw bytes."""
    tensor = tensor.contiguous().cpu()
    raw = tensor.dtype == torch.bfloat16
    numpy.save(path, tensor.view(torch.int16).numpy().view("V2") if raw else tensor.numpy())


def is_right(command: list[str], workload: Workload, inputs: list[Tensor], folder: Path) -> bool:
    """Compares with PyTorch in float64, rounded to the types that the peers return."""
    exact = as_tuple(workload.reference(*(x.double() for x in inputs)))
    for i, tensor in enumerate(inputs):
        save(folder / f"arg{i}", tensor)
    command = [*command, f"--input={folder}"]
    if workload.row_tolerance:
        subprocess.run([*command, f"--output={folder}"], check=True)
        bits = numpy.load(folder / f"{workload.outputs[0]}.npy").view(numpy.int16)
        error = torch.from_numpy(bits).view(inputs[0].dtype).cuda() - exact[0]
        return bool((error.norm(dim=-1) <= workload.row_tolerance * exact[0].norm(dim=-1)).all())
    (folder / "expected").mkdir()
    for name, want, like in zip(
        workload.outputs, exact, as_tuple(workload.reference(*inputs)), strict=True
    ):
        save(folder / "expected" / name, want.to(like.dtype))
    check = [*command, f"--expect={folder / 'expected'}"]
    return subprocess.run(check, stdout=subprocess.DEVNULL, check=False).returncode == 0


def accepts(peer: Function, inputs: list[Tensor]) -> bool:
    try:
        peer(*inputs)
    except RuntimeError:  # A vendor's kernel that does not take these options.
        return False
    return True


def peer_microseconds(peer: Function, input_sets: list[list[Tensor]]) -> float:
    """The method of gpu-run --bench: one graph over all the sets, and the median of its replays."""
    time.sleep(REST_SECONDS)
    for _ in range(3):
        peer(*input_sets[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [peer(*inputs) for inputs in input_sets]
    times: list[float] = []
    for _ in range(REPLAYS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end) / len(results))
    return statistics.median(times)


def our_report(command: list[str]) -> Any:  # noqa: ANN401
    return json.loads(
        subprocess.run([*command, "--bench", "--json"], stdout=subprocess.PIPE, check=True).stdout
    )


def measure(gpu_run: list[str], workload: Workload, folder: Path) -> bool:
    (folder / "program.mlir").write_text(workload.program)
    command = [*gpu_run, str(folder / "program.mlir")]
    first = workload.inputs()
    if not is_right(command, workload, first, folder):
        print(f"| {workload.name} | {workload.shape} | WRONG | | | | |", flush=True)
        return False
    count = max(3, ROTATED_BYTES // sum(x.nbytes for x in first) + 1)
    sets = [first, *(workload.inputs() for _ in range(count - 1))]
    peers = {name: peer for name, peer in workload.peers.items() if accepts(peer, first)}
    trials = {name: peer_microseconds(peer, sets) for name, peer in peers.items()}
    fastest = min(trials, key=lambda name: trials[name])
    rounds = [
        (peer_microseconds(workload.peers[fastest], sets), our_report(command))
        for _ in range(ROUNDS)
    ]
    theirs = statistics.median(peer for peer, _ in rounds)
    ours = statistics.median(report["microseconds"] for _, report in rounds)
    ratio = statistics.median(peer / report["microseconds"] for peer, report in rounds)
    kernels = "; ".join(launch["choice"] for launch in rounds[0][1]["launches"])
    figures = f"{theirs:.1f} | {ours:.1f} | {ratio:.3f}"
    print(f"| {workload.name} | {workload.shape} | {kernels} | {fastest} | {figures} |", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the workloads' names")
    parser.add_argument("--gpu-run", default=str(Path(__file__).parents[1] / "build/bin/gpu-run"))
    parser.add_argument("--target", help="lower for this architecture, not the device's own")
    options = parser.parse_args()
    gpu_run = [options.gpu_run, "--device=hip" if torch.version.hip else "--device=cuda"]
    gpu_run += [f"--target={options.target}"] if options.target else []
    known = [*workloads(), *attentions()]
    chosen = [w for w in known if w.name.startswith(tuple(options.prefixes))]
    if not chosen:
        parser.error(f"no such workload; there are {', '.join(w.name for w in known)}")

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Workload | Shape | Our kernels | Fastest peer | Peer µs | Our µs | Ratio |")
    print("|---|---|---|---|---:|---:|---:|")
    right = True
    for workload in chosen:
        with tempfile.TemporaryDirectory() as folder:
            right &= measure(gpu_run, workload, Path(folder))
        torch.cuda.empty_cache()
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
