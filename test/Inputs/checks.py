"""Runs a script's checks one by one, so that a failure does not hide the rest."""

import contextlib
import os
import re
import sys
import time
import traceback

DEVICE = os.environ.get("GPUIR_TEST_DEVICE", "cpu")


@contextlib.contextmanager
def raises(kind, pattern):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), f"{pattern!r} is not in {str(error)!r}"
    else:
        raise AssertionError(f"no {kind.__name__} like {pattern!r}")


def microseconds(call, wait, count=200):
    """The median time that the host takes to make a call."""
    times = []
    for _ in range(15):
        wait()
        start = time.perf_counter()
        for _ in range(count):
            call()
        times.append(1e6 * (time.perf_counter() - start) / count)
    wait()
    return sorted(times)[len(times) // 2]


def run_checks(namespace):
    """Runs each function named check_*, or those that the command line names."""
    names = sys.argv[1:] or [name for name in namespace if name.startswith("check_")]
    failed = []
    for name in names:
        try:
            namespace[name]()
            print(f"ok      {name}", flush=True)
        except Exception:
            failed.append(name)
            print(f"FAILED  {name}\n{traceback.format_exc(-3)[-1500:]}", flush=True)
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)
