#!/usr/bin/env python3
"""Times bf16 products of seeded random shapes and layouts against torch.matmul.

Needs a GPU and PyTorch. Exits 1 if one of our results is wrong. docs/performance.md has the method.
"""

import random
import statistics
import sys
from typing import NamedTuple

from options import option_parser, positive

SMALLEST, LARGEST, ALIGNMENT = 16, 16384, 8


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    layout: str  # Of A and B: N is row-major, and T column-major.


def shapes(seed: int, count: int = 60) -> list[Shape]:
    """Sizes are log-uniform. In every fourth shape none is a multiple of 8, and elsewhere all."""
    generator = random.Random(seed)

    def size(aligned: bool) -> int:
        drawn: float = SMALLEST * (LARGEST / SMALLEST) ** generator.random()
        if aligned:
            return ALIGNMENT * round(drawn / ALIGNMENT)
        return round(drawn) if round(drawn) % ALIGNMENT else size(aligned)

    def shape(aligned: bool) -> Shape:
        m, n, k = (size(aligned) for _ in range(3))
        return Shape(m, n, k, ("NN", "NT", "TN", "TT")[int(4 * generator.random())])

    return [shape(aligned=i % 4 != 3) for i in range(count)]


def main() -> int:
    parser = option_parser(__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=positive, nargs="?", default=60)
    options = parser.parse_args()
    # These need PyTorch, and whoever only imports shapes() does not.
    from gemms import gemm  # noqa: PLC0415
    from measure import measure  # noqa: PLC0415

    drawn = shapes(options.seed, options.count)
    results = measure([gemm(f"shape_{i}", *s, "bf16") for i, s in enumerate(drawn)], options)
    ratios = [result.ratio for result in results]
    timed = [ratio for ratio in ratios if ratio]
    if timed:
        mean = statistics.geometric_mean(timed)
        print(f"\n{len(timed)} of {len(ratios)} shapes: geometric mean {mean:.3f}, ", end="")
        print(f"minimum {min(timed):.3f}")
    return int(timed != ratios)


if __name__ == "__main__":
    sys.exit(main())
