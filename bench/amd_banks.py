"""Counts LDS bank conflicts, by running a kernel's own integer instructions for each thread.

A scalar that comes from outside, such as a block's index, counts as 0: it moves all lanes alike.
A vector register that comes from memory, or from an instruction that is not listed, is unknown.
Every lane counts as active, so a count can only be too high.
"""

import re
from collections.abc import Callable, Iterator

import numpy
from amd_code import Block, Kernel
from numpy.typing import NDArray

Values = NDArray[numpy.int64]  # For each thread of a block.
Registers = dict[str, Values | None]
WORD = 2**32 - 1


def signed(x: Values) -> Values:
    return (x ^ 2**31) - 2**31


OPERATIONS: dict[str, Callable[..., Values]] = {
    "mov|movk|accvgpr_(read|write|mov)": lambda x: x,
    "not": lambda x: ~x,
    "add|add_nc|add_co|addk": lambda x, y: x + y,
    "sub|sub_nc|sub_co": lambda x, y: x - y,
    "subrev|subrev_nc": lambda x, y: y - x,
    "mul|mul_lo|mulk": lambda x, y: x * y,
    "mul_hi": lambda x, y: (x.astype(numpy.uint64) * y.astype(numpy.uint64) >> 32).astype(int),
    "mad|mad_co|mad_legacy": lambda x, y, z: x * y + z,
    "min": lambda x, y: numpy.minimum(signed(x), signed(y)),
    "max": lambda x, y: numpy.maximum(signed(x), signed(y)),
    "and": lambda x, y: x & y,
    "andn2|and_not1": lambda x, y: x & ~y,
    "or": lambda x, y: x | y,
    "xor": lambda x, y: x ^ y,
    "lshl": lambda x, y: x << (y & 31),
    "lshr": lambda x, y: x >> (y & 31),
    "ashr": lambda x, y: signed(x) >> (y & 31),
    "lshlrev": lambda x, y: y << (x & 31),
    "lshrrev": lambda x, y: y >> (x & 31),
    "ashrrev": lambda x, y: signed(y) >> (x & 31),
    "bfe": lambda x, y, z=None: x >> (y & 31) & (1 << ((y >> 16 if z is None else z) & 31)) - 1,
    "bfi": lambda x, y, z: x & y | ~x & z,
    "add3": lambda x, y, z: x + y + z,
    "or3": lambda x, y, z: x | y | z,
    "xor3": lambda x, y, z: x ^ y ^ z,
    "and_or": lambda x, y, z: x & y | z,
    "xad": lambda x, y, z: (x ^ y) + z,
    "lshl_or": lambda x, y, z: x << (y & 31) | z,
    "lshl_add": lambda x, y, z: (x << (y & 31)) + z,
    "add_lshl": lambda x, y, z: x + y << (z & 31),
    # Its last operand is a truth table.
    "bitop3": lambda x, y, z, table: numpy.bitwise_or.reduce(
        [
            -(table >> i & 1) & (x if i & 4 else ~x) & (y if i & 2 else ~y) & (z if i & 1 else ~z)
            for i in range(8)
        ]
    ),
}
PARTS = {f"BYTE_{i}": (8 * i, 0xFF) for i in range(4)} | {"DWORD": (0, WORD)}
PARTS |= {f"WORD_{i}": (16 * i, 0xFFFF) for i in range(2)}
WRITES_NO_REGISTER = r"\w+_(write|store)|[sv]_(cmp|bitcmp|c?branch|wait|nop|delay|barrier|clause)"


def operands_of(text: str) -> list[str]:
    return [part.split()[0] for part in text.partition(" ")[2].split(",") if part.strip()]


def names_in(operand: str) -> list[str]:
    several = re.fullmatch(r"(\w)\[(\d+):(\d+)\]", operand)
    if several:
        return [f"{several[1]}{i}" for i in range(int(several[2]), int(several[3]) + 1)]
    return [operand.removesuffix(".l").removesuffix(".h")]


class Machine:
    def __init__(self, threads: int, wave: int) -> None:
        self.threads, self.wave = numpy.arange(threads), wave

    def read(self, registers: Registers, operand: str) -> Values | None:
        if re.fullmatch(r"-?(0x\w+|\d+)", operand):
            return numpy.full_like(self.threads, int(operand, 0) & WORD)
        value = None if operand.endswith(".h") else registers.get(names_in(operand)[0])
        is_vector = re.search(r"\b[va][\d[]", operand)
        return numpy.zeros_like(self.threads) if value is None and not is_vector else value

    def evaluate(self, registers: Registers, text: str) -> Values | None:
        """The low word of an integer instruction's result."""
        parts = re.match(r"[sv]_(?:dual_)?(\w+?)_[biu](\d\d)(_[iu]\d\d)?(_e\d\d|_sdwa)? ", text)
        if not parts:
            return None
        name, operands = parts[1], operands_of(text)
        # Some read their destination, and others have a second for the carry.
        first = 0 if name in {"addk", "mulk"} else 1
        first += text.startswith("v_") and (name.endswith("_co") or f"{name}{parts[2]}" == "mad64")
        sources = operands[first:] + re.findall(r"bitop3:(\w+)", text)
        values = [x for x in (self.read(registers, x) for x in sources) if x is not None]
        if len(values) < len(sources) or re.search(r"dst_sel:(BYTE|WORD)|op_sel|clamp", text):
            return None
        for index, part in re.findall(r"src(\d)_sel:(\w+)", text):
            values[int(index)] = values[int(index)] >> PARTS[part][0] & PARTS[part][1]
        if name == "readfirstlane":
            return numpy.take(values[0], self.threads & -self.wave)
        mask = 0xFFFF if parts[2] == "16" else WORD
        function = next((f for names, f in OPERATIONS.items() if re.fullmatch(names, name)), None)
        return function(*(x & mask for x in values)) & mask if function else None

    def execute(self, registers: Registers, text: str) -> None:
        """RDNA issues some instructions in pairs, which both read before either writes."""
        halves = [x for x in text.split(" :: ") if operands_of(x)]
        halves = [x for x in halves if "accvgpr" in x or not re.match(WRITES_NO_REGISTER, x)]
        for half, value in [(x, self.evaluate(registers, x)) for x in halves]:
            low, *others = names_in(operands_of(half)[0])
            registers |= dict.fromkeys(others) | {low: None if ".h," in half else value}

    def accesses(self, kernel: Kernel) -> Iterator[tuple[Block, str, Values | None]]:
        """Each LDS access with its addresses, as they are along one path from the entry."""
        seen = {kernel.blocks[0]}
        waiting: list[tuple[Block, Registers]] = [(kernel.blocks[0], {"v0": self.threads})]
        while waiting:
            block, registers = waiting.pop()
            for text in block.instructions:
                if kind := re.match(r"ds_(?:(read|load)|write|store)", text):
                    yield block, text, self.read(registers, operands_of(text)[bool(kind[1])])
                self.execute(registers, text)
            waiting += [(x, dict(registers)) for x in block.successors[::-1] if x not in seen]
            seen.update(block.successors)


def phases(target: str, words: int, is_read: bool, wave: int) -> Values:
    """The lanes that LDS serves together, a row for each phase. Most are neighbours. The others are
    as measured on the MI300X, MI350X and W7900, and are assumed for their relatives."""
    lanes = numpy.arange(wave)
    if words == 4 and is_read and target == "gfx950":
        return (lanes ^ 16 * numpy.isin(lanes % 16, range(4, 12))).reshape(-1, 16)
    if words == 4 and is_read and not target.startswith("gfx12"):
        halves = lanes.reshape(-1, 32)[:, :16].reshape(-1, 4)
        return numpy.concatenate([halves, halves ^ 20], axis=1)
    return lanes.reshape(-1, min(wave, bank_count(target, is_read) // words))


def bank_count(target: str, is_read: bool) -> int:
    return 64 if target == "gfx950" and is_read else 32


def ways(target: str, wave: int, text: str, addresses: Values) -> int:
    """The most different words that one bank is asked for in one phase."""
    bits = int(re.findall(r"_[biu](\d+)", text)[0])
    words, is_read = (bits + 31) // 32, bool(re.match(r"ds_(read|load)", text))
    lanes = phases(target, words + words % 2 * (words > 1), is_read, wave)
    asked = addresses.reshape(-1, wave)[:, lanes, None] // 4 + numpy.arange(words)
    return max(
        int(numpy.bincount(numpy.unique(phase) % bank_count(target, is_read)).max())
        for phase in asked.reshape(-1, lanes.shape[1] * words)
    )


def worst_conflict(kernel: Kernel, blocks: list[Block], target: str, threads: int) -> int | None:
    """Among these blocks' accesses. 0 if there are none, and None if an address is unknown."""
    wave, worst = kernel.notes["wavefront_size"], 0
    if not any(text.startswith("ds_") for block in blocks for text in block.instructions):
        return 0
    for block, text, addresses in Machine(-(-threads // wave) * wave, wave).accesses(kernel):
        if block in blocks:
            if addresses is None:
                return None
            worst = max(worst, ways(target, wave, text, addresses))
    return worst
