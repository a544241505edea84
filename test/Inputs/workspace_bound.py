"""Plans seeded functions of temporaries, and holds each workspace to the peak of live bytes."""

import random
import re
import subprocess
import sys


def function(seed):
    """Each op makes a buffer from an earlier one. Gives the IR, and each buffer's size and life."""
    choose = random.Random(seed)
    count, reach = choose.choice([5, 20, 100, 400]), choose.choice([2, 5, 30])
    kinds = [256 * choose.randint(1, 64) * choose.choice([1, 1, 16]) for _ in range(count)]
    sizes = choose.choices(kinds[: choose.choice([3, 8, count])], k=count)
    last, lines = list(range(count)), []
    for i, size in enumerate(sizes):
        used = {max(i - 1, 0), max(i - choose.randint(1, reach), 0), i}
        names, types = zip(
            *((f"%t{j}", f"memref<{sizes[j]}xi8>") for j in sorted(used)), strict=True
        )
        lines.append(f"%t{i} = memref.alloc() : memref<{size}xi8>")
        lines.append(f'"lmhlo.infeed"({", ".join(names)}) : ({", ".join(types)}) -> ()')
        for j in used:
            last[j] = i
    return f"func.func @f{seed}() {{\n" + "\n".join(lines) + "\nreturn }\n", sizes, last


cases = [function(seed) for seed in range(int(sys.argv[1]))]
source = "".join(text for text, _, _ in cases)
planned = subprocess.run(
    ["gpu-opt", "--plan-memory"], input=source, capture_output=True, text=True, check=True
).stdout
ratios = []
for text, (_, sizes, last) in zip(planned.split("func.func")[1:], cases, strict=True):
    (total,) = map(int, re.findall(r"memref.alloc\(\).*memref<(\d+)xi8>", text))
    offsets = [int(x) for x in re.findall(r"arith.constant (\d+)", text)]
    peak = 0
    for time in range(len(sizes)):
        alive = sorted((offsets[i], sizes[i]) for i in range(time + 1) if last[i] >= time)
        ends = [offset for offset, _ in alive[1:]] + [total]
        assert all(
            o % 256 == 0 and o + size <= end for (o, size), end in zip(alive, ends, strict=True)
        )
        peak = max(peak, sum(size for _, size in alive))
    ratios.append(total / peak)
print(f"workspace over peak: {sum(ratios) / len(ratios):.3f} on average, {max(ratios):.3f} at most")
assert max(ratios) <= 1.1
