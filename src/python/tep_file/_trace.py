"""An open trace, and the ways to read it."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeVar, cast, overload

from ._choice import Choice, encoded, listed, normalised
from ._native import Event, Records, Source, Table
from ._types import DamagedError, Description, Field, Info, Lost, LostEventsWarning, Marker, TraceWarning

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]
Result = TypeVar("Result")


def open(
    source: Path | bytes | bytearray | memoryview | BinaryIO,
    *,
    kernel: Path | None = None,
    kallsyms: Path | None = None,
    symfs: Path | None = None,
) -> Trace:
    """Open a trace.dat or a perf.data, given as a path, as its bytes, or as a binary file.

    `kernel` is the folder of `tep snapshot`, `kallsyms` a copy of /proc/kallsyms, and `symfs` a folder
    that stands for the traced machine's /, with the binaries that perf sampled.
    """
    for path in (kernel, kallsyms, symfs):
        if path is not None:
            os.stat(path)
    if isinstance(source, (str, os.PathLike)):
        name = repr(os.fsdecode(source))[1:-1]
    elif isinstance(source, (bytes, bytearray, memoryview)):
        name, source = "<bytes>", bytes(source)
    elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        name = "<file>"
    else:
        raise TypeError(f"expected a path, bytes or a file in binary mode, not {type(source).__name__}")
    native = Source(name, source, kernel, kallsyms, symfs)
    _warn(name, native.warnings, 3)
    return Trace(name, native)


class Trace:
    """A trace, which `open` gives. Each call reads it anew, and what it returns outlives the trace.

    Events are named as NAME, SYSTEM:NAME, or a glob such as "block_rq_*". The calls also take the
    keywords of `Choice`.
    """

    def __init__(self, name: str, source: Source) -> None:
        self._name, self._source = name, source

    def __repr__(self) -> str:
        info = self.info
        return f"<Trace {self._name}: {info.format}, release={info.release!r}, {info.cpu_count} CPUs>"

    @cached_property
    def info(self) -> Info:
        """What the file says about its recording."""
        return Info(**self._source.info())

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many records each kind of event has, the commonest first. This reads the whole trace."""
        counts, fault = self._source.counts()
        return _whole(dict(sorted(counts, key=lambda item: (-item[1], item[0]))), fault)

    @cached_property
    def lost(self) -> list[Lost]:
        """Every gap. This reads the whole trace."""
        gaps: list[Lost] = []
        try:
            gaps.extend(record for record in self.events(exclude="*", lost=True) if isinstance(record, Lost))
        except DamagedError as fault:
            _whole(gaps, fault)
        return gaps

    def describe(self, event: str) -> Description:
        """The fields of one kind of event, and what they mean."""
        system, name, fields, text = self._source.describe(event)
        return Description(system, name, {it[0]: Field(*it[:4], dict(it[4])) for it in fields}, text)

    @overload
    def events(self, *events: str, lost: Literal[False] = False, **choice: Unpack[Choice]) -> Iterator[Event]: ...

    @overload
    def events(self, *events: str, lost: bool, **choice: Unpack[Choice]) -> Iterator[Event | Lost]: ...

    def events(self, *events: str, lost: bool = False, **choice: Unpack[Choice]) -> Iterator[Event | Lost]:
        """The chosen events in time order, read as they are needed.

        With `lost`, gaps come among them, and otherwise the first gives a `LostEventsWarning`.
        """
        return _iterate(self._name, self._source.records(normalised(events, choice)), lost, 2)

    def markers(self, **choice: Unpack[Choice]) -> Iterator[Marker]:
        """What programs wrote to trace_marker and trace_marker_raw."""
        names = self._source.matching("ftrace:print") + self._source.matching("ftrace:raw_data")
        records = self._source.records(normalised(names, choice))
        events = cast(Iterator[Event], _iterate(self._name, records, False, 3) if names else iter(()))
        return (_marker(event) for event in events)

    def table(self, event: str, *, text: bool = False, files: bool = False, **choice: Unpack[Choice]) -> Table:
        """The records of one kind of event, for a data frame.

        `text` adds each event's printed text, and `files` the file behind each descriptor.
        """
        names = self._source.matching(event)
        if len(names) > 1:
            raise ValueError(f"{event!r} is {len(names)} events, such as {names[0]} and {names[1]}; use tables()")
        (gaps, table), fault, notes = self._source.tables(normalised([event], choice), names, text, files)
        _warn(self._name, notes + _loss(gaps), 3)
        return _whole(table, fault)

    def tables(
        self, *events: str, text: bool = False, files: bool = False, lost: bool = False, **choice: Unpack[Choice]
    ) -> dict[str, Table]:
        """A table for each chosen kind of event, in one pass.

        An event that was named without a glob has that name as its key, and a table even without records.
        The others have their full names. With `lost`, the gaps are the table "lost", and give no warning.
        """
        chosen = normalised(events, choice)
        matches = {name: self._source.matching(name) for name in chosen["events"] if not set(name) & set("*?[")}
        keys = {found[0]: name for name, found in matches.items() if len(found) == 1}
        (gaps, *tables), fault, notes = self._source.tables(chosen, list(keys), text, files)
        _warn(self._name, notes + ([] if lost else _loss(gaps)), 3)
        return _whole({keys.get(table.name, table.name): table for table in tables + [gaps] * lost}, fault)

    def spans(
        self,
        kind: Literal["wakeups", "cpu", "syscalls", "irqs", "block", "functions", "markers"],
        *,
        name: str | Iterable[str] | None = None,
        files: bool = False,
        **choice: Unpack[Choice],
    ) -> Table:
        """The complete spans that `tep stat` counts, for a data frame. `name` takes globs."""
        names = encoded(listed("name", name, str))
        (table,), fault, notes = self._source.spans(normalised((), choice), kind, names, files)
        _warn(self._name, notes, 3)
        return _whole(table, fault)


def _whole(result: Result, fault: Exception | None) -> Result:
    if isinstance(fault, DamagedError):
        fault.partial = result
    if fault:
        raise fault
    return result


def _warn(name: str, notes: list[str], depth: int) -> None:
    for note in notes:
        kind = LostEventsWarning if note.startswith("events were lost") else TraceWarning
        warnings.warn(f"{name}: {note}", kind, depth)


def _loss(gaps: Table) -> list[str]:
    return [f"events were lost in {len(gaps)} places, which trace.lost lists"] if len(gaps) else []


def _iterate(name: str, records: Records, with_gaps: bool, depth: int) -> Iterator[Event | Lost]:
    has_warned = False
    while (batch := records.next_batch()) is not None:
        for record in batch:
            if with_gaps or type(record) is Event:
                yield record
            elif not has_warned:
                has_warned = True
                _warn(name, [f"events were lost before {record.time}; trace.lost lists all gaps"], depth + 1)
    _warn(name, records.warnings(), depth + 1)


def _marker(event: Event) -> Marker:
    text = event.fields["buf"] or (b"" if "id" in event.fields else "")
    if isinstance(text, str):
        text = text.removesuffix("\n")
    return Marker(event.time, event.cpu, event.pid, event.comm, text, event.fields.get("id"))
