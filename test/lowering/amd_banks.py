# RUN: PYTHONPATH=%root/bench %python - < %s
"""The report counts conflicts as published measurements have them."""

from amd_banks import worst_conflict
from amd_code import Kernel, split_blocks


def conflict(target, *lines):
    wave = 64 if target.startswith("gfx9") else 32
    kernel = Kernel("test", {"wavefront_size": wave}, split_blocks("\n".join(lines)))
    return worst_conflict(kernel, kernel.blocks, target, 2 * wave)


for shift, ways in {4: 1, 5: 2, 6: 4, 7: 8, 8: 8}.items():
    assert (
        conflict("gfx942", f"v_lshlrev_b32_e32 v1, {shift}, v0", "ds_read_b128 v[4:7], v1") == ways
    )
assert conflict("gfx1201", "v_lshlrev_b32_e32 v1, 7, v0", "ds_store_b32 v1, v2 offset:4") == 32
assert conflict("gfx950", "v_lshlrev_b32_e32 v1, 8, v0", "ds_read_b128 v[4:7], v1") == 16
# Lanes 0 to 3 go with lanes 20 to 23, except on gfx12.
halves = ["v_and_b32_e32 v1, 16, v0", "v_lshrrev_b32_e32 v1, 2, v1"]
halves += ["v_xor_b32_e32 v1, v0, v1", "v_lshlrev_b32_e32 v1, 4, v1", "ds_load_b128 v[4:7], v1"]
assert (conflict("gfx1100", *halves), conflict("gfx1201", *halves)) == (2, 1)
assert conflict("gfx942", "v_mov_b32_e32 v1, s4", "ds_read_b32 v2, v1") == 1
assert conflict("gfx942", "global_load_dword v1, v0, s[0:1]", "ds_read_b32 v2, v1") is None
