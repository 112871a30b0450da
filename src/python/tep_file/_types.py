"""The plain values that a trace gives, and its exceptions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


class TraceError(Exception):
    """The file is no trace, or cannot be used as asked."""


class DamagedError(TraceError):
    """The file is cut or damaged.

    `offset` is the place, in bytes. From a call that returns all at once, `partial` is what the
    call would have returned, made of the readable records.
    """

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message, offset)
        self.offset = offset
        self.partial: Any = None

    def __str__(self) -> str:
        return str(self.args[0])


class TraceWarning(UserWarning):
    """The result lacks something, such as the names of a binary's functions."""


class LostEventsWarning(TraceWarning):
    """The kernel lost events among those that were asked for."""


@dataclass(frozen=True, slots=True)
class Lost:
    """A gap in one CPU's events, from `since` until `time`. What the file does not say is None."""

    time: int
    cpu: int | None
    buffer: str
    count: int | None
    since: int | None
    kind: Literal["overrun", "overwritten", "dropped"]


@dataclass(frozen=True, slots=True)
class Marker:
    """What a program wrote to trace_marker, without the end of its line.

    For trace_marker_raw, `id` is the first four bytes as a number, and `text` the bytes after them,
    with the kernel's padding.
    """

    time: int
    cpu: int | None
    pid: int | None
    comm: str | None
    text: str | bytes
    id: int | None = None


@dataclass(frozen=True, slots=True)
class Info:
    """What a file says about its recording. What it does not say is None."""

    format: Literal["trace.dat", "perf.data"]
    recorder: str | None
    hostname: str | None
    release: str | None
    arch: str | None
    cpu_count: int
    clock: str | None
    nanoseconds: bool
    """Whether times are nanoseconds, and not ticks of the clock."""
    epoch_offset: int | None
    """What to add to a time for nanoseconds since 1970."""
    buffers: list[str]


@dataclass(frozen=True, slots=True)
class Field:
    """A field of an event. `size` is None if it varies, and `names` has its values or flags."""

    name: str
    type: str
    offset: int
    size: int | None
    names: dict[int, str]


@dataclass(frozen=True, slots=True)
class Description:
    """A kind of event. `str()` gives the text of `tep describe`, which says what it means."""

    system: str
    name: str
    fields: dict[str, Field]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text
