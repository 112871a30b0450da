"""The event formats of every kernel in the shared folder."""

import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from peers import Failure, Peer


@dataclass(frozen=True)
class Format:
    system: str
    text: str

    @property
    def name(self) -> str:
        return self.text.partition("\n")[0].removeprefix("name: ")


@dataclass(frozen=True)
class Kernel:
    name: str
    long_size: int
    formats: list[Format]


def of_recording(peer: Peer, trace: Path) -> tuple[int, list[Format]]:
    def dump(*options: str) -> str:
        return peer.run("trace-cmd", "dump", *options, "-i", trace).text

    long_size = int(re.findall(r"(\d)\t\[Bytes in a long\]", dump("--summary"))[0])
    _, *parts = re.split(r"(?m)^\t\t(\S+) \d+ \[system, events\]\n", dump("--events", "--systems"))
    systems = [("ftrace", dump("--ftrace-events")), *zip(parts[::2], parts[1::2])]
    return long_size, [Format(system, text.removesuffix("\n"))
                       for system, listing in systems for text in re.split(r"(?m)^(?=name: )", listing)[1:]]


def of_corpus(peer: Peer, shared: Path) -> Iterator[Kernel]:
    """The recordings of one kernel repeat most formats; each is taken once."""
    seen: set[tuple[int, Format]] = set()
    for trace in sorted(shared.glob("corpus/**/*.dat")) + sorted(shared.glob("app/*.dat")):
        long_size, formats = of_recording(peer, trace)
        if not formats:
            raise Failure(f"trace-cmd lists no format in {trace}")
        keys = [(long_size, Format(it.system, re.sub(r"\nID: \d+\n", "", it.text))) for it in formats]
        new = [it for it, key in zip(formats, keys) if key not in seen]
        seen.update(keys)
        if new:
            yield Kernel(str(trace.relative_to(shared)), long_size, new)


def of_android(shared: Path) -> Iterator[Kernel]:
    formats: dict[str, list[Format]] = defaultdict(list)
    with tarfile.open(shared / "public/android-formats.tar.xz") as archive:
        for member in archive:
            if member.name.endswith("/format") and (file := archive.extractfile(member)):
                _, kernel, _, system, _, _ = member.name.split("/")
                formats[kernel].append(Format(system, file.read().decode("latin-1")))
    for kernel, its_formats in formats.items():
        sizes = (re.search(r"field:unsigned long \w+;\toffset:\d+;\tsize:(\d)", it.text) for it in its_formats)
        yield Kernel(kernel, next(int(size[1]) for size in sizes if size), its_formats)
