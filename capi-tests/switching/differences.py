"""Pairs the entries of two trace-cmd reports of one trace, and counts the differences by kind of event."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

# After the task: the CPU, perhaps latency flags, the time, and the event's name if it has one.
COLUMNS = re.compile(rb"-\d+ +\[(\d+)\] *(?:\S+ +)??([\d.]+): *(?:(\w+):)?")
OTHER = b"(other lines)"
# How many entries in a row one report may lack before the two count as out of step.
WINDOW = 200
EXCERPT = 140


class Entry(NamedTuple):
    """A line that starts a record, with the lines up to the next such."""

    place: tuple[bytes, bytes] | None
    kind: bytes
    text: bytes


@dataclass
class Kind:
    records: int = 0
    differing: int = 0
    example: tuple[bytes | None, bytes | None] | None = None


Tally = dict[bytes, Kind]


def entries(lines: Iterable[bytes]) -> Iterator[Entry]:
    place, kind, text = None, OTHER, list[bytes]()
    for line in lines:
        columns = COLUMNS.search(line, 0, 200)
        # Before the first record, each line stands alone.
        if text and (columns or not place):
            yield Entry(place, kind, b"".join(text))
            text.clear()
        if columns:
            place, kind = (columns[1], columns[2]), columns[3] or OTHER
        text.append(line)
    if text:
        yield Entry(place, kind, b"".join(text))


def pairs(left: Iterator[Entry], right: Iterator[Entry]) -> Iterator[tuple[Entry | None, Entry | None]]:
    """Entries with the same CPU and time. One that the other report lacks is paired with None."""
    lefts, rights = deque[Entry](), deque[Entry]()
    while True:
        lefts.extend(islice(left, WINDOW - len(lefts)))
        rights.extend(islice(right, WINDOW - len(rights)))
        if not lefts and not rights:
            return
        if lefts and rights and lefts[0].place == rights[0].place:
            while lefts and rights and lefts[0].place == rights[0].place:
                yield lefts.popleft(), rights.popleft()
        elif rights and (not lefts or any(entry.place == lefts[0].place for entry in rights)):
            yield None, rights.popleft()
        else:
            yield lefts.popleft(), None


def compare(system_lines: Iterable[bytes], our_lines: Iterable[bytes]) -> Tally:
    tally: Tally = defaultdict(Kind)
    for system, ours in pairs(entries(system_lines), entries(our_lines)):
        either = ours or system
        assert either
        kind = tally[either.kind]
        kind.records += 1
        if system != ours:
            kind.differing += 1
            kind.example = kind.example or (system.text if system else None, ours.text if ours else None)
    return tally


def shown(text: bytes) -> str:
    """Traced text on one line, with nothing that a terminal would obey."""
    letters = text.decode(errors="backslashreplace")
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in letters)


def excerpts(system: bytes | None, ours: bytes | None) -> list[str]:
    """The part of each entry around their first difference."""
    texts = [shown(text.removesuffix(b"\n")) if text else "" for text in (system, ours)]
    common = os.path.commonprefix(texts)
    start = len(common) - EXCERPT // 3 if max(map(len, texts)) > EXCERPT else 0
    indent = len(common) - len(common.lstrip())
    before, start = ("..." if start > indent else ""), max(start, indent)
    return [before + text[start:start + EXCERPT] + ("..." if text[start + EXCERPT:] else "") if text else "(nothing)"
            for text in texts]
