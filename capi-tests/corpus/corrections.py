"""Decides whether two reports of one recording differ only by the listed corrections."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# What trace-cmd and perf put before an event's text: task, CPU, flags, time and the event's name.
RECORD_START = re.compile(r"^(.{1,90}? \d+\.\d{6,9}: +(?:\d+ +)?(?:[\w-]+:)?([\w-]+): *)", re.MULTILINE)


@dataclass(frozen=True)
class Record:
    head: str
    event: str
    text: str


@dataclass(frozen=True)
class Correction:
    """Where 1.9.0 prints `was`, we print `now`; the rest of the record must be the same."""

    reason: str
    events: tuple[str, ...]
    was: re.Pattern[str]
    now: re.Pattern[str]


@dataclass
class Verdict:
    records: int = 0
    corrected: int = 0
    used: set[tuple[Correction, str]] = field(default_factory=set)
    # One example for each kind of event: 1.9.0's text and ours.
    unexplained: dict[str, tuple[str, str]] = field(default_factory=dict)


def load(path: Path) -> list[Correction]:
    return [
        Correction(entry["reason"], tuple(entry["events"].split()),
                   re.compile(entry["was"], re.DOTALL), re.compile(entry["now"], re.DOTALL))
        for entry in tomllib.loads(path.read_text())["correction"]
    ]


def records(report: str) -> Iterator[Record]:
    """Text before the first record counts as one, of the event "(preamble)"."""
    preamble, *parts = RECORD_START.split(report)
    yield Record("", "(preamble)", preamble)
    for head, event, text in zip(parts[::3], parts[1::3], parts[2::3]):
        yield Record(head, event, text.removesuffix("\n"))


def explain(was: str, now: str, candidates: list[Correction]) -> list[Correction]:
    """Return the corrections that together account for the difference, or none."""
    applied = []
    for number, correction in enumerate(candidates):
        mask = f"\0{number}\0"
        masked_was, in_was = correction.was.subn(lambda found: found.groupdict().get("same", "") + mask, was)
        masked_now, in_now = correction.now.subn(mask, now)
        if in_was and in_was == in_now:
            was, now = masked_was, masked_now
            applied.append(correction)
            if was == now:
                return applied
    return []


def judge(original: str, ours: str, corrections: list[Correction]) -> Verdict:
    by_event: dict[str, list[Correction]] = {}
    for correction in corrections:
        for event in correction.events:
            by_event.setdefault(event, []).append(correction)

    theirs, mine = list(records(original)), list(records(ours))
    verdict = Verdict(records=len(mine) - 1)
    if len(theirs) != len(mine):
        verdict.unexplained["(count)"] = f"{len(theirs) - 1} records", f"{len(mine) - 1} records"
    for was, now in zip(theirs, mine):
        if was == now:
            continue
        if was.head.rstrip() != now.head.rstrip():
            verdict.unexplained.setdefault("(head)", (was.head + was.text, now.head + now.text))
        elif applied := explain(was.text, now.text, by_event.get(was.event, [])):
            verdict.corrected += 1
            verdict.used.update((correction, was.event) for correction in applied)
        else:
            verdict.unexplained.setdefault(was.event, (was.text, now.text))
    return verdict
