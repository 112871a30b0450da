"""Reads the enum constants of a kernel folder's BTF, the modules' too."""

import struct
import tarfile
from collections.abc import Iterator
from pathlib import Path

ENUM, ENUM64 = 6, 19
# For each kind that has more than the three common words: the words after them, and the words per item.
WORDS = {1: (1, 0), 3: (3, 0), 4: (0, 3), 5: (0, 3), ENUM: (0, 2), 13: (0, 2), 14: (1, 0), 15: (0, 3), 17: (1, 0),
         ENUM64: (0, 3)}


def sections(data: bytes) -> tuple[bytes, bytes]:
    """The types and the strings of little-endian BTF."""
    magic, header, types, types_size, strings, strings_size = struct.unpack_from("<H2x5I", data)
    if magic != 0xEB9F:
        raise ValueError("the data is not little-endian BTF")
    return data[header + types:][:types_size], data[header + strings:][:strings_size]


def constants(types: bytes, strings: bytes) -> Iterator[tuple[str, int]]:
    words, at = memoryview(types).cast("I"), 0
    while at < len(words):
        kind, count = words[at + 1] >> 24 & 0x7F, words[at + 1] & 0xFFFFFF
        fixed, each = WORDS.get(kind, (0, 0))
        start, at = at + 3, at + 3 + fixed + each * count
        if kind in (ENUM, ENUM64):
            for item in range(start, at, each):
                name = strings[words[item]:strings.index(0, words[item])].decode()
                yield name, words[item + 1] | (words[item + 2] << 32 if kind == ENUM64 else 0)


def read(archive: Path) -> dict[str, set[int]]:
    """Each name's values, unsigned. Empty for a kernel without BTF."""
    with tarfile.open(archive) as tar:
        files = {Path(member.name).name: file.read() for member in tar
                 if "/btf/" in member.name and (file := tar.extractfile(member))}
    values: dict[str, set[int]] = {}
    kernel_strings = sections(files["vmlinux"])[1] if files else b""
    for name, data in files.items():
        types, strings = sections(data)
        # A module's strings continue the kernel's.
        for constant, value in constants(types, strings if name == "vmlinux" else kernel_strings + strings):
            values.setdefault(constant, set()).add(value)
    return values
