#!/usr/bin/env python3
"""Times workloads through gpu-run and through their peers, and prints a table of ratios.

Needs a GPU and PyTorch. Exits 1 if one of our results is wrong. docs/performance.md has the method.
"""

import sys
from collections.abc import Sequence

from attention import attentions
from choleskys import choleskys
from convolutions import convolutions
from gemms import gemms
from measure import measure
from options import option_parser
from workloads import Workload, fusions


def all_workloads() -> list[Workload]:
    return [*gemms(), *fusions(), *attentions(), *convolutions(), *choleskys()]


def workloads_starting(prefixes: Sequence[str]) -> list[Workload]:
    """With no prefix, all. A misspelt one must not pass for a run that found nothing wrong."""
    known = all_workloads()
    for prefix in prefixes:
        if not any(w.name.startswith(prefix) for w in known):
            sys.exit(
                f"no workload starts with {prefix}; there are {', '.join(w.name for w in known)}"
            )
    return [w for w in known if w.name.startswith(tuple(prefixes) or "")]


def main() -> int:
    parser = option_parser(__doc__)
    parser.add_argument("prefixes", nargs="*", help="of the workloads' names")
    options = parser.parse_args()
    chosen = workloads_starting(options.prefixes)
    return int(not all(result.ours for result in measure(chosen, options)))


if __name__ == "__main__":
    sys.exit(main())
