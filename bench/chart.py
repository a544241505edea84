#!/usr/bin/env python3
"""Draws the ratios in the tables of docs/performance.md, as docs/ratios.svg has them."""

import math
import re
import sys
from html import escape
from pathlib import Path

GROUPS = {
    "Products": "gemm_|grouped_",
    "Convolutions": "conv_",
    "Attention": "attn_",
    "Fused kernels": "fuse_",
    "Cholesky": "chol_",
    "Whole models": "",
}
# In pixels. A bar grows by OCTAVE each time that its ratio doubles.
LINE, PANEL, NAMES, OCTAVE, MARGIN = 15, 420, 150, 68, 12
STYLE = "text{font:11px sans-serif;fill:#222} .title{font-weight:bold} .name{text-anchor:end}"


def read_ratios(page: str) -> dict[str, list[tuple[str, str, float]]]:
    """Rows start with a workload, and end with its peer, two times and their ratio."""
    groups: dict[str, list[tuple[str, str, float]]] = {title: [] for title in GROUPS}
    row = r"^\| (\w+) \|.*\| ([^|]+) \| [\d.]+ \| [\d.]+ \| ([\d.]+) \|$"
    for name, peer, ratio in re.findall(row, page, re.M):
        title = next(title for title, pattern in GROUPS.items() if re.match(pattern, name))
        groups[title].append((name, peer, float(ratio)))
    return groups


def text(x: float, y: float, words: str, kind: str = "figure") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{kind}">{escape(words)}</text>'


def bar(axis: int, y: int, name: str, peer: str, ratio: float) -> str:
    length = OCTAVE * math.log2(ratio)
    place = f'x="{axis + min(length, 0):.1f}" y="{y - 10}" width="{abs(length):.1f}" height="11"'
    return (
        text(axis - 2 * MARGIN, y, name, "name")
        + f'<rect {place} fill="{"#2b7bba" if ratio >= 1 else "#c9522b"}"/>'
        + f'<path d="M{axis} {y - 12}v{LINE}" stroke="#222"/>'
        + text(axis + max(length, 0) + 4, y, f"{ratio:.2f}× {peer}")
    )


def draw(groups: dict[str, list[tuple[str, str, float]]]) -> str:
    """Each group goes under the shorter of two panels."""
    heading = "Times as fast as the fastest peer, on an H100, on a logarithmic scale"
    shapes, ends = [text(MARGIN, LINE + 4, heading, "title")], [2 * LINE, 2 * LINE]
    for title, rows in groups.items():
        panel = ends.index(min(ends))
        shapes.append(text(panel * PANEL + MARGIN, ends[panel] + LINE, title, "title"))
        for i, row in enumerate(rows):
            shapes.append(bar(panel * PANEL + NAMES, ends[panel] + (i + 2) * LINE, *row))
        ends[panel] += (len(rows) + 2) * LINE
    size = f'width="{2 * PANEL + 40}" height="{max(ends)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><style>{STYLE}</style>'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    page = (Path(__file__).parents[1] / "docs/performance.md").read_text(encoding="utf-8")
    sys.stdout.write(draw(read_ratios(page)))
