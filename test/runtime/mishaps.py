# UNSUPPORTED: sanitizers
# RUN: %python %s
"""When the machine lets a run down, it gives the right result or a clear error, and loses no file.

A limit on the size of files stands in for a full disk. Unless its signal is ignored, it also kills
a process in the middle of a write.
"""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
from checks import run_checks

T = "tensor<256x256xf32>"
PROGRAM = f"""func.func @main(%x: {T}) -> (tensor<f32>, {T}) {{
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : ({T}, {T}) -> {T}
  return %one, %y : tensor<f32>, {T}
}}
"""
RUN = ["gpu-run", "program.mlir", "--input=0=dense<2.0>"]
RIGHT = "min 1024, max 1024"
MIB = 1 << 20


@contextmanager
def fresh_folder():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("program.mlir").write_text(PROGRAM)
        Path("scratch").mkdir()
        yield


def start(command, limits=(), dies=False, cache="cache", user=None, **variables):
    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies else signal.SIG_IGN)
        for kind, limit in [(resource.RLIMIT_CORE, 0), *dict(limits).items()]:
            resource.setrlimit(kind, (limit, limit))

    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=prepare,
        user=user,
        env=os.environ | {"GPUIR_CACHE": cache, "TMPDIR": "scratch"} | variables,
    )


def finish(process):
    try:
        said = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    return process.returncode, said


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def expect(outcome, status, words):
    assert outcome[0] == status and words in outcome[1], outcome


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def compiler(script):
    Path("compiler").write_text(f"#!/bin/sh\n{script}\n")
    Path("compiler").chmod(0o755)
    return "./compiler"


@fresh_folder()
def check_full_disk_and_death_while_writing():
    small = {resource.RLIMIT_FSIZE: 300}
    commands = [[*RUN, "--device=ref", f"--output={x}"] for x in ("out", "a.npz", "a.safetensors")]
    for command in commands:
        expect(run([x.replace("2.0", "3.0") for x in command]), 0, "")
    np.save("out/out0.npy", np.float32(7))
    for command in [*commands, ["gpu-opt", "program.mlir", "--fuse", "-o", "program.mlir"]]:
        before = files()
        expect(run(command, small), 1, "File too large")
        assert files() == before, command
        expect(run(command, small, dies=True), -signal.SIGXFSZ, "")
        assert before.items() <= files().items(), command


@fresh_folder()
def check_full_disk_under_the_compiler_and_the_loader():
    small = {resource.RLIMIT_FSIZE: 4096}
    expect(run([*RUN, "--device=cpu"], small), 1, "File too large")
    expect(run([*RUN, "--device=cpu"]), 0, RIGHT)
    expect(run([*RUN, "--device=cpu"], small), 1, "the temporary folder is full")
    assert not os.listdir("scratch")


@fresh_folder()
def check_death_while_compiling():
    slow = compiler('if mkdir started; then exec sleep 3; fi; exec c++ "$@"')
    process = start([*RUN, "--device=cpu"], CXX=slow)
    while not Path("started").exists() and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    expect(finish(process), -signal.SIGKILL, "")
    expect(run([*RUN, "--device=cpu"], CXX=slow), 0, RIGHT)


@fresh_folder()
def check_sixteen_share_a_cold_cache():
    Path("program.mlir").write_text(
        f"func.func @main(%x: {T}) -> {T} {{ %y = stablehlo.abs %x : {T} return %y : {T} }}"
    )
    for process in [start([*RUN, "--device=cpu"]) for _ in range(16)]:
        expect(finish(process), 0, "min 2, max 2")
    assert len(os.listdir("cache/kernels")) == 1 and not os.listdir("scratch")


@fresh_folder()
def check_read_only_cache():
    user = None
    if os.geteuid() == 0:  # Who may write anywhere.
        user = 65534
        shutil.copy(shutil.which("gpu-run"), ".")
    Path("cache/kernels").mkdir(0o500, parents=True)
    for folder in [".", "scratch", "cache/kernels"] * bool(user):
        os.chown(folder, user, user)
    expect(run([*RUN, "--device=cpu"], user=user, PATH=f".:{os.environ['PATH']}"), 0, RIGHT)
    assert not os.listdir("cache/kernels")


@fresh_folder()
def check_failing_compilers():
    for script, words in [
        ("echo no; exit 1", "cannot compile @"),
        ("kill -SEGV $$", "crashed (Segmentation fault) on @"),
        ("exit 0", "cannot compile @"),
        ('for last; do :; done; echo rubbish > "$last"', "cannot load @"),
    ]:
        expect(run([*RUN, "--device=cpu"], CXX=compiler(script)), 1, words)
        assert not os.listdir("scratch")


@fresh_folder()
def check_memory_running_out():
    expect(run([*RUN, "--device=cpu"]), 0, RIGHT)
    for device in ("ref", "cpu"):
        for mebibytes in (96, 192, 384, 512, 640, 768, 1024):
            outcome = run(
                [*RUN, f"--device={device}"],
                {resource.RLIMIT_AS: mebibytes * MIB},
                OPENBLAS_NUM_THREADS="2",
            )
            expect(outcome, *((1, "memory") if outcome[0] else (0, RIGHT)))
        Path("huge.mlir").write_text(PROGRAM.replace("256", "2000000"))
        expect(run(["gpu-run", "huge.mlir", f"--device={device}"]), 1, "memory")


run_checks(globals())
