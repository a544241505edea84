"""Reads AMD code objects with LLVM's tools: each kernel's resources, blocks and main loop."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MATRIX, GLOBAL_LOAD = r"v_(mfma|wmma)", r"(global|buffer|flat)_load"


@dataclass(eq=False)
class Block:
    instructions: list[str] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)


@dataclass
class Kernel:
    name: str
    notes: dict[str, int]  # Such as vgpr_count, which includes the accumulators.
    blocks: list[Block]  # The entry comes first.


def output(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def split_blocks(listing: str) -> list[Block]:
    """The listing has labels in place of the branches' offsets."""
    blocks = [Block()]
    labels: dict[str, Block] = {}
    for line in listing.splitlines():
        text = line.partition("//")[0].strip()
        if label := re.search(r"<(\w+)>:$", text):
            blocks.append(labels.setdefault(label[1], Block()))
        elif text:
            blocks[-1].instructions.append(text)
            if re.match(r"s_(c?branch|endpgm)", text):
                blocks.append(Block())
    for block, following in zip(blocks, blocks[1:], strict=False):
        last = block.instructions[-1] if block.instructions else ""
        if not re.match(r"s_(branch|endpgm)", last):
            block.successors.append(following)
        if re.match(r"s_c?branch", last):
            block.successors.append(labels[last.split()[-1]])
    live = reached(blocks[0], set(blocks))
    return [blocks[0], *(block for block in blocks[1:] if block in live)]


def read_kernels(path: Path, llvm: Path) -> Iterator[Kernel]:
    code = output(llvm / "llvm-objdump", "--disassemble", "--symbolize-operands", path)
    _, *parts = re.split(r"^\w+ <(?!L\d)(\w+)>:$", code, flags=re.M)
    listings = dict(zip(parts[::2], parts[1::2], strict=True))
    for entry in re.split(r"^  - ", output(llvm / "llvm-readelf", "--notes", path), flags=re.M):
        if name := re.search(r"^ {4}\.name: +(\w+)", entry, re.M):
            notes = {key: int(value) for key, value in re.findall(r"\.(\w+): +(\d+)$", entry, re.M)}
            yield Kernel(name[1], notes, split_blocks(listings[name[1]]))


def reached(start: Block, within: set[Block]) -> set[Block]:
    seen: set[Block] = set()
    waiting = [start]
    while waiting:
        fresh = within.intersection(waiting.pop().successors) - seen
        seen |= fresh
        waiting += fresh
    return seen


def loops(blocks: set[Block], everything: list[Block]) -> Iterator[set[Block]]:
    """Each set of blocks that reach one another, and then those that do without its entries."""
    reach = {block: reached(block, blocks) for block in blocks}
    for loop in {frozenset(b for b in reach[a] if a in reach[b]) for a in blocks if a in reach[a]}:
        entries = {b for a in everything if a not in loop for b in a.successors}
        yield set(loop)
        yield from loops(set(loop - entries), everything)


def holds(blocks: set[Block], pattern: str) -> bool:
    return any(re.match(pattern, text) for block in blocks for text in block.instructions)


def main_loop(kernel: Kernel) -> list[Block]:
    """The smallest that loads and has matrix instructions, or else the largest that loads, or else
    the whole kernel."""

    def size(loop: set[Block]) -> int:
        return sum(len(block.instructions) for block in loop)

    loading = [x for x in loops(set(kernel.blocks), kernel.blocks) if holds(x, GLOBAL_LOAD)]
    largest = max(loading, key=size, default=set(kernel.blocks))
    chosen = min((x for x in loading if holds(x, MATRIX)), key=size, default=largest)
    return [block for block in kernel.blocks if block in chosen]
