"""round_trip [--mlir-opt] FILE [FLAG...]: what gpu-opt prints of FILE reads back the same."""

import difflib
import subprocess
import sys


def run(tool, text, *flags):
    done = subprocess.run([tool, *flags], input=text, capture_output=True)
    assert done.returncode == 0, f"{tool} {' '.join(flags)}:\n{done.stderr.decode()[:4000]}"
    return done.stdout


def assert_same(first, second):
    lines = [text.decode().splitlines() for text in (first, second)]
    assert first == second, "\n".join(difflib.unified_diff(*lines, n=0, lineterm=""))[:4000]


def check(text, *flags):
    generic = (*flags, "-mlir-print-op-generic")
    located = (*flags, "-mlir-print-debuginfo")
    for form in (flags, generic, located, (*located, "-mlir-print-local-scope")):
        printed = run("gpu-opt", text, *form)
        assert_same(printed, run("gpu-opt", printed, *form))
    # Neither form loses what the other shows.
    custom = run("gpu-opt", text, *flags)
    assert_same(custom, run("gpu-opt", run("gpu-opt", text, *generic), *flags))


def check_with_mlir_opt(text, *flags):
    """mlir-opt reads our generic form, and what it prints in each form is the same module."""
    flags = tuple({*flags, "-allow-unregistered-dialect"})
    generic = (*flags, "-mlir-print-op-generic")
    ours = run("gpu-opt", text, *generic)
    custom = run("gpu-opt", text, *flags)
    for form in (flags, generic, (*flags, "-mlir-print-debuginfo")):
        assert_same(custom, run("gpu-opt", run("mlir-opt-19", ours, *form), *flags))


if __name__ == "__main__":
    checker = check_with_mlir_opt if sys.argv[1] == "--mlir-opt" else check
    path, *more_flags = (word for word in sys.argv[1:] if word != "--mlir-opt")
    with open(path, "rb") as file:
        checker(file.read(), *more_flags)
