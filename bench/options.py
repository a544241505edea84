"""The options that the scripts which time workloads share."""

import argparse
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--gpu-run", default=str(Path(__file__).parents[1] / "build/bin/gpu-run"))
    parser.add_argument("--target", help="lower for this architecture, not the device's own")
    parser.add_argument("--rounds", type=positive, default=5, help="fewer give a quick look")
    return parser
