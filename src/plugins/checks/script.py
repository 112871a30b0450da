"""Writes scripts for replay.c: event formats, and records with chosen or seeded values."""

import random
import re
from dataclasses import dataclass
from typing import Literal, Mapping, NamedTuple, Union

Value = Union[int, bytes]


class Machine(NamedTuple):
    order: Literal["little", "big"]
    long_size: int

    def words(self, *values: int) -> bytes:
        size = self.long_size
        return b"".join((value % 256**size).to_bytes(size, self.order) for value in values)


MACHINES = [Machine("little", 8), Machine("big", 8), Machine("little", 4), Machine("big", 4)]

# Two functions share a name, as static ones do. The last only ends the one before it.
SYMBOLS = ["alpha", "beta", "gamma", "delta", "beta", "long_" * 20, "eta", "theta", "end"]
SYMBOL_SIZE = 0x1000
COMMON = "u16 common_type, u8 common_flags, u8 common_preempt_count, int common_pid"
SIZES = {"char": 1, "u8": 1, "u16": 2, "int": 4, "u32": 4, "s64": 8, "u64": 8}


class Field(NamedTuple):
    declaration: str
    offset: int
    size: int


@dataclass(frozen=True)
class Event:
    system: str
    name: str
    declarations: str
    print_format: str = '"print format"'

    def layout(self, machine: Machine) -> dict[str, Field]:
        fields, offset = {}, 0
        for declaration in f"{COMMON}, {self.declarations}".split(", "):
            kind, name, count = re.findall(r"(.*) (\w+)(?:\[(\d*)\])?$", declaration)[0]
            size = 4 if "_loc" in kind else SIZES.get(kind, machine.long_size)
            if declaration.endswith("]"):
                size *= int(count or 0)
            fields[name] = Field(declaration, offset, size)
            offset += size
        return fields

    def text(self, machine: Machine) -> str:
        lines = [
            f"\tfield:{field.declaration};\toffset:{field.offset};\tsize:{field.size};"
            f"\tsigned:{int(field.declaration.startswith(('int', 'long', 's64')))};\n"
            for field in self.layout(machine).values()
        ]
        fields = "".join(lines[:4] + ["\n"] + lines[4:])
        return f"name: {self.name}\nID: 1\nformat:\n{fields}\nprint fmt: {self.print_format}\n"

    def record(self, machine: Machine, values: Mapping[str, Value]) -> bytes:
        """Absent fields are zero. Dynamic arrays and open-ended ones follow the fixed fields."""
        fields = self.layout(machine)
        data = bytearray(max(field.offset + field.size for field in fields.values()))
        common: dict[str, Value] = {"common_type": 1}
        for name, value in {**common, **values}.items():
            declaration, offset, size = fields[name]
            if isinstance(value, bytes) and "_loc" in declaration:
                start = len(data) - (offset + 4 if "__rel" in declaration else 0)
                data += value
                value = len(value) << 16 | start
            raw = value if isinstance(value, bytes) else (value % 256**size).to_bytes(size, machine.order)
            data[offset:offset + max(size, len(raw))] = raw.ljust(size, b"\0")
        return bytes(data)

    def start(self, machine: Machine, options: str = "") -> list[str]:
        """The commands for a new handle that knows this event, with only `options` set."""
        return [
            f"machine {machine.order} {machine.long_size}",
            *(f"option ftrace:{name} {int(name in options)}"
              for name in ("parent", "indent", "offset")),
            *(f"symbol {address(index)} {name}" for index, name in enumerate(SYMBOLS)),
            f"format {self.system} {self.text(machine).encode().hex()}",
        ]


def address(symbol: int, offset: int = 0) -> int:
    return (symbol + 1) * SYMBOL_SIZE + offset


def any_address(rng: random.Random) -> int:
    """Mostly inside a function, sometimes at its start or in none."""
    if rng.random() < 0.1:
        return rng.randrange(SYMBOL_SIZE)
    return address(rng.randrange(len(SYMBOLS) - 1), rng.choice([0, rng.randrange(SYMBOL_SIZE)]))


def any_number(rng: random.Random) -> int:
    return rng.choice([0, -1, rng.randrange(20), rng.getrandbits(rng.randrange(1, 65))])
