# RUN: %python %s %root
"""Each folder includes only what the table in docs/architecture.md lets it, and what those may."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs/architecture.md").read_text()
rows = re.findall(r"^\| `((?:lib/)?\w+)` \|.*\| (.*) \|$", table, re.M)
folders = {Path(folder).name: root / folder for folder, _ in rows}
uses = {Path(folder).name: re.findall(r"[\w/.]+", text) for folder, text in rows}
assert {path.name for path in (root / "lib").iterdir()} <= folders.keys()


def allowed(layer):
    below = (allowed(word) if word in uses else {word} for word in uses[layer])
    return {layer, "gpuir"}.union(*below)


faults = []
for layer, folder in folders.items():
    if "all" in uses[layer]:
        continue
    for path in [*folder.rglob("*.[ch]"), *(root / "include" / layer).glob("*.h")]:
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
            own = ((start / header).resolve() for start in (path.parent, folder))
            is_own = any(x.exists() and x.is_relative_to(folder) for x in own)
            if not is_own and not {header, header.split("/")[0]} & allowed(layer):
                faults.append(f"{path.relative_to(root)} includes {header}")
assert not faults, "\n".join(faults)
