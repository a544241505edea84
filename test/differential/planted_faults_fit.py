# RUN: %python %s
"""Planting them all takes too long for each commit, but none may fall behind the source."""

from planted_faults import FAULTS, ROOT, planted

for fault in FAULTS:
    assert planted(fault) != (ROOT / fault.file).read_text(), fault.name
    assert all((ROOT / "test" / name).exists() for name in fault.tests.split()), fault.name
