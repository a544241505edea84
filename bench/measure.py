"""Checks workloads, and times them against their peers. docs/performance.md has the method."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy
import torch
from torch import Tensor
from vendor import ROCM
from workloads import Function, Workload

WARM_UPS, REPLAYS = 3, 15
# So many of our processes start together, if the card has room. Each holds up to 4 GiB of it.
BATCH, BYTES_EACH = 12, 6 << 30
# A busy card slows down. The first microseconds of a call are latency, and draw little power.
REST_PER_BUSY_SECOND, LONGEST_REST, LATENCY_MICROSECONDS = 10, 1.0, 5
# NumPy has none of these types, and holds them as raw bytes.
RAW = {
    torch.bfloat16: torch.int16,
    torch.float8_e4m3fn: torch.int8,
    torch.float8_e4m3fnuz: torch.int8,
}


@dataclass
class Result:
    workload: Workload
    kernels: str
    peer: str = ""
    theirs: float = 0
    ours: float = 0  # It stays 0 if our program failed, or its result was wrong.
    ratio: float = 0  # And this also if no peer runs on this card.

    def __str__(self) -> str:
        figures = (self.theirs, 1), (self.ours, 1), (self.ratio, 3)
        cells = [self.workload.name, self.workload.shape, self.kernels, self.peer]
        cells += [f"{figure:.{places}f}" if figure else "" for figure, places in figures]
        return f"| {' | '.join(cells)} |"


def save(path: Path, tensor: Tensor) -> None:
    """A column-major matrix is saved as it lies, which spares both sides a transpose."""
    bits = tensor.view(RAW.get(tensor.dtype, tensor.dtype))
    array = (bits if bits.dim() == 2 else bits.contiguous()).cpu().numpy()
    numpy.save(path, array.view(f"V{array.itemsize}") if tensor.dtype in RAW else array)


def exact_results(workload: Workload, inputs: list[Tensor]) -> tuple[Tensor, ...]:
    results = workload.reference(*(x.double() for x in inputs))
    return results if isinstance(results, tuple) else (results,)


class Ours:
    """A gpu-run that runs a workload once, and then times it each time that it is asked."""

    def __init__(self, gpu_run: list[str], workload: Workload, stack: ExitStack) -> None:
        self.workload, self.inputs = workload, workload.inputs()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "program.mlir").write_text(workload.program)
        names = (f"arg{i}" for i in count() if f"arg{i}" not in workload.outputs)
        for name, tensor in zip(names, self.inputs, strict=False):
            save(self.folder / name, tensor)
        results = self.folder / "results"
        results.mkdir()
        if not workload.row_tolerance:
            exact = exact_results(workload, self.inputs)
            for (name, dtype), want in zip(workload.outputs.items(), exact, strict=True):
                save(results / name, want.to(dtype))
        files = [str(self.folder / "program.mlir"), f"--input={self.folder}"]
        files.append(f"--{'output' if workload.row_tolerance else 'expect'}={results}")
        self.log = stack.enter_context((self.folder / "log").open("w+"))
        self.process = stack.enter_context(
            subprocess.Popen(
                [*gpu_run, *files, *workload.flags, "--bench", "--json"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                text=True,
                env={**os.environ, "GPUIR_TAKE_TURNS": "1"},
            )
        )
        self.sets, self.kernels = 0, ""

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            self.process.wait()
            self.log.seek(0)
            print(f"{self.workload.name}: {self.log.read()}", file=sys.stderr, end="")
        return line.rstrip("\n")

    def rows_are_right(self, tolerance: float) -> bool:
        name, dtype = next(iter(self.workload.outputs.items()))
        exact = exact_results(self.workload, self.inputs)[0]
        array = numpy.load(self.folder / "results" / f"{name}.npy")
        found = torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype).to(exact.device)
        errors, norms = (found - exact).norm(dim=-1), exact.norm(dim=-1)
        if (errors <= tolerance * norms).all():
            return True
        worst = f"{(errors / norms).max():.2e} of its norm, and {tolerance:.2e} is allowed"
        print(f"{self.workload.name}: a row is off by {worst}", file=sys.stderr)
        return False

    def wait_until_checked(self) -> None:
        """Leaves `sets` at 0 if there is nothing to time."""
        sets, *kernels = self.answer().split("\t")
        tolerance = self.workload.row_tolerance
        if not sets:
            self.kernels = "WRONG" if self.process.returncode == 2 else "FAILED"
        elif tolerance and not self.rows_are_right(tolerance):
            self.kernels = "WRONG"
        else:
            self.sets, self.kernels = int(sets), "; ".join(dict.fromkeys(kernels))
        for file in list(self.folder.rglob("*.npy")):
            file.unlink()

    def microseconds(self) -> float:
        print(file=self.process.stdin, flush=True)
        return float(self.answer())


class Peer:
    """The method of gpu-run --bench: one graph over all the sets, and the median of its replays."""

    def __init__(self, function: Function, sets: list[list[Tensor]], capture: bool) -> None:
        for _ in range(WARM_UPS):
            function(*sets[0])
        self.inputs = sets  # A graph does not keep what it reads alive.
        self.replay: Callable[[], object] = lambda: [function(*inputs) for inputs in sets]
        if capture:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self.results = self.replay()
            self.replay = graph.replay

    def microseconds(self) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        times: list[float] = []
        for _ in range(WARM_UPS + REPLAYS):
            start.record()
            self.replay()
            end.record()
            end.synchronize()
            times.append(1e3 * start.elapsed_time(end) / len(self.inputs))
        return statistics.median(times[WARM_UPS:])


def able_peers(ours: Ours) -> list[str]:
    """If there are none, it prints why."""
    peers, refusals = ours.workload.peers, {}
    for name, peer in peers.items():
        try:
            peer(*ours.inputs)
        except RuntimeError as error:  # A kernel that does not take these options, or this card.
            refusals[name] = str(error)
    if len(refusals) == len(peers):
        print(f"{ours.workload.name}: {refusals}", file=sys.stderr)
    return [name for name in peers if name not in refusals]


def rest_after(microseconds: float, sets: int) -> float:
    busy = 1e-6 * max(microseconds - LATENCY_MICROSECONDS, 0) * sets * (WARM_UPS + REPLAYS)
    return min(REST_PER_BUSY_SECOND * busy, LONGEST_REST)


def fastest_peer(ours: Ours, able: list[str]) -> tuple[str, Peer, float]:
    sets = [[x.clone() for x in ours.inputs] for _ in range(ours.sets)]
    functions = ours.workload.peers
    trials: list[tuple[float, str, Peer]] = []
    for name in able:
        peer = Peer(functions[name], sets, ours.workload.capturable)
        time.sleep(rest_after(trials[-1][0], ours.sets) if trials else 0)
        trials.append((peer.microseconds(), name, peer))
    microseconds, name, peer = min(trials)
    return name, peer, microseconds


def take_turns(ours: Ours, rounds: int) -> Result:
    able = able_peers(ours)
    if not able:
        alone = statistics.median(ours.microseconds() for _ in range(rounds))
        return Result(ours.workload, ours.kernels, "none runs here", ours=alone)
    name, peer, trial = fastest_peer(ours, able)
    rest = rest_after(trial, ours.sets)

    def turn(side: Peer | Ours) -> float:
        time.sleep(rest)
        return side.microseconds()

    times = [(turn(peer), turn(ours)) for _ in range(rounds)]
    figures = zip(*((theirs, mine, theirs / mine) for theirs, mine in times), strict=True)
    return Result(ours.workload, ours.kernels, name, *map(statistics.median, figures))


def result_of(ours: Ours, rounds: int) -> Result:
    """A failure on either side must not cost the other workloads their times."""
    try:
        return take_turns(ours, rounds) if ours.sets else Result(ours.workload, ours.kernels)
    except (RuntimeError, ValueError) as error:
        print(f"{ours.workload.name}: {error}", file=sys.stderr)
        return Result(ours.workload, "FAILED")


def measure(workloads: Sequence[Workload], options: Namespace) -> list[Result]:
    """Prints a table, and gives its rows. While one is timed, the rest of its batch sleeps."""
    gpu_run = [options.gpu_run, "--device=hip" if ROCM else "--device=cuda"]
    gpu_run += [f"--target={options.target}"] if options.target else []
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Workload | Shape | Our kernels | Fastest peer | Peer µs | Our µs | Ratio |")
    print("|---|---|---|---|---:|---:|---:|", flush=True)
    results = []
    size = max(1, min(BATCH, torch.cuda.get_device_properties(0).total_memory // BYTES_EACH))
    for first in range(0, len(workloads), size):
        with ExitStack() as stack:
            batch = [Ours(gpu_run, w, stack) for w in workloads[first : first + size]]
            for ours in batch:
                ours.wait_until_checked()
            for ours in batch:
                result = result_of(ours, options.rounds)
                print(result, flush=True)
                results.append(result)
            # They end together, rather than one by one as the stack waits for each.
            for ours in batch:
                assert ours.process.stdin
                ours.process.stdin.close()
        del batch
        torch.cuda.empty_cache()
    return results
