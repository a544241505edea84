"""Prints IR with every 8- and 16-bit float, and wider ones: random, round and on the edges."""

import random
import struct

rng = random.Random(0)
formats = ["f8E5M2", "f8E4M3", "f8E4M3FN", "f8E5M2FNUZ", "f8E4M3FNUZ", "f8E4M3B11FNUZ"]
patterns = {name: list(range(1 << 8)) for name in formats}
patterns |= {name: list(range(1 << 16)) for name in ("f16", "bf16")}
for name, code, width, mantissa, decades in (("f32", "f", 32, 23, 38), ("f64", "d", 64, 52, 308)):
    round_values = [float(f"1e{e}") for e in range(-decades - 8, decades + 1)]
    round_values += [rng.randrange(10**6) * 10.0 ** rng.randint(-9, 9) for _ in range(5000)]
    edges = [int.from_bytes(struct.pack("<" + code, v), "little") for v in round_values]
    edges += range(0, 1 << (width - 1), 1 << mantissa)
    patterns[name] = [(bits + step) % (1 << width) for bits in edges for step in (-1, 0, 1)]
    patterns[name] += [rng.getrandbits(width) for _ in range(20000)]

for name, values in patterns.items():
    for start in range(0, len(values), 64):
        row = values[start : start + 64]
        listed = ", ".join(map(hex, row))
        print(f'"other.op"() {{a = dense<[{listed}]> : tensor<{len(row)}x{name}>}} : () -> ()')
