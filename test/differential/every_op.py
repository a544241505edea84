# RUN: %python %s %root/include/ir/ops.def
"""A new op of the HLO dialects must be added to the random programs too."""

import re
import sys
from pathlib import Path

from differential.__main__ import generate
from differential.program import text_of

table = Path(sys.argv[1]).read_text()
names = set(re.findall(r'^OP\(\w+, (?:HLO|CHLO|STABLEHLO), "(\w+)"', table, re.M))
short = "UNARY|BINARY|SPECIAL|CHANGES_TYPE|ELEMENTWISE_OP|BRANCHES"
names |= set(re.findall(rf'^(?:{short})\(\w+, "(\w+)"', table, re.M))
assert len(names) > 80

# StableHLO has neither a copy nor a plain broadcast. random_programs.py makes them on buffers.
names -= {"copy", "broadcast"}
for seed in range(5000):
    names -= set(re.findall(r"hlo\.(\w+)", text_of(generate(seed))))
    if not names:
        break
assert not names, names
