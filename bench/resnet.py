#!/usr/bin/env python3
"""Times each distinct convolution of ResNet-50 against cuDNN or MIOpen, and prints the two totals.

Needs a GPU and PyTorch. Exits 1 if one of our results is wrong. docs/performance.md has the method.
"""

import sys
from collections.abc import Iterator

from convolutions import Layer, convolution
from measure import measure
from options import option_parser, positive
from vendor import DNN

# The width and the number of blocks of each stage.
STAGES = [(64, 3), (128, 4), (256, 6), (512, 3)]


def layers(batch: int) -> Iterator[Layer]:
    """As in torchvision, a stage halves the image in its first 3×3 convolution."""
    yield Layer(batch, 224, 3, 64, 7, 2)
    size, features = 56, 64
    for stage, (width, blocks) in enumerate(STAGES):
        for block in range(blocks):
            stride = 2 if stage and not block else 1
            yield Layer(batch, size, features, width, 1)
            yield Layer(batch, size, width, width, 3, stride)
            yield Layer(batch, size // stride, width, 4 * width, 1)
            if not block:
                yield Layer(batch, size, features, 4 * width, 1, stride)
            size, features = size // stride, 4 * width


def main() -> int:
    parser = option_parser(__doc__)
    parser.add_argument("--batch", type=positive, default=32)
    options = parser.parse_args()
    distinct = dict.fromkeys(layers(options.batch))
    results = measure([convolution(f"resnet_{i}", x) for i, x in enumerate(distinct)], options)
    timed = [result for result in results if result.ratio]
    if timed:
        theirs, ours = sum(x.theirs for x in timed), sum(x.ours for x in timed)
        print(f"\n{len(timed)} of {len(results)} convolutions: {DNN} {theirs:.1f} µs, ", end="")
        print(f"ours {ours:.1f} µs, ratio {theirs / ours:.3f}")
    return int(len(timed) < len(results))


if __name__ == "__main__":
    sys.exit(main())
