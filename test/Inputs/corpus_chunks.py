"""corpus_chunks FOLDER [--mlir-opt]: checks every chunk of the folder's files."""

import re
import sys
from pathlib import Path

import round_trip

MARKER = b"// -----"
files = sorted(Path(sys.argv[1]).glob("*.mlir"))
chunks = [chunk for file in files for chunk in file.read_bytes().split(MARKER)]
valid = [chunk for chunk in chunks if b"expected-error" not in chunk]
invalid = [chunk for chunk in chunks if b"expected-error" in chunk]
assert valid and invalid

check = round_trip.check_with_mlir_opt if "--mlir-opt" in sys.argv else round_trip.check
check(MARKER.join(valid), "-split-input-file")
# The wording of errors is ours.
any_wording = re.sub(rb"(expected-error[^{]*)\{\{.*\}\}", rb"\1{{}}", MARKER.join(invalid))
round_trip.run("gpu-opt", any_wording, "-split-input-file", "-verify-diagnostics")
print(f"{len(files)} files: {len(valid)} valid chunks, {len(invalid)} invalid")
