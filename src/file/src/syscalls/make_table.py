#!/usr/bin/env python3
"""Prints numbers.txt from Linux's user-space headers.

usage: make_table.py UAPI VERSION
UAPI has a folder for each architecture, as /usr/lib/linux/uapi of Debian's linux-libc-dev does.
"""

import re
import sys
from pathlib import Path

HEADERS = {
    "x86_64": ["x86/asm/unistd_64.h"],
    "i386": ["x86/asm/unistd_32.h"],
    "aarch64": ["arm64/asm/unistd_64.h"],
    "arm": ["arm/asm/unistd-eabi.h", "arm/asm/unistd.h"],
    "riscv64": ["riscv/asm/unistd_64.h"],
    "loongarch64": ["loongarch/asm/unistd_64.h"],
    "s390x": ["s390/asm/unistd_64.h"],
    "ppc64": ["powerpc/asm/unistd_64.h"],
    "ppc": ["powerpc/asm/unistd_32.h"],
}
DEFINITION = re.compile(r"#define __(ARM_)?NR_([a-z_0-9]+)\s+(?:\(\w+ ?\+ ?)?(\d+)\)?$", re.MULTILINE)
ARM_PRIVATE_BASE = 0xF0000


def numbers(headers: list[Path]) -> dict[str, int]:
    found = (match for header in headers for match in DEFINITION.findall(header.read_text()))
    return {name: int(number) + (ARM_PRIVATE_BASE if private else 0) for private, name, number in found}


def main(uapi: str, version: str) -> None:
    tables = {arch: numbers([Path(uapi, name) for name in names]) for arch, names in HEADERS.items()}
    rows = [[*tables, "name"]]
    for name in sorted(set().union(*tables.values())):
        rows.append([*(str(table.get(name, "-")) for table in tables.values()), name])
    print(f"# System call numbers, from <asm/unistd.h> of Linux {version}. Made by make_table.py.")
    for row in rows:
        print("".join(cell.ljust(max(len(arch), 6) + 1) for arch, cell in zip(tables, row)) + row[-1])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
