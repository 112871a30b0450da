"""Holds each span of `tep stat --each --json` against a plain pairing of the JSON export.

usage: spans.py TEP TRACE...

The pairing here knows nothing of gaps, so the traces must have none.
"""

import collections
import json
import re
import subprocess
import sys
from typing import Any, Callable, Iterator

Event = dict[str, Any]
# A span's start, duration, name and thread.
Span = tuple[int, int, str, int]
STATES = ("running", "runnable", "sleeping", "uninterruptible")


def lines(*command: str) -> list[Event]:
    run = subprocess.run(command, check=True, capture_output=True)
    return [json.loads(line) for line in run.stdout.splitlines()]


def span(first: Event, last: Event, name: str, pid: int | None = None) -> Span:
    return first["time"], last["time"] - first["time"], name, first["pid"] if pid is None else pid


def wakeups(events: list[Event]) -> Iterator[Span]:
    has_waking = any(event["event"] == "sched_waking" for event in events)
    awake: set[int] = set()
    woken: dict[int, Event] = {}
    for event in events:
        fields, kind = event["fields"], event["event"]
        if kind in ("sched_waking" if has_waking else "sched_wakeup", "sched_wakeup_new"):
            if fields["pid"] not in awake | {0, event["pid"]} or kind == "sched_wakeup_new":
                awake.add(fields["pid"])
                woken[fields["pid"]] = event
        elif kind == "sched_wakeup" and fields["pid"] != event["pid"]:
            awake.add(fields["pid"])
        elif kind == "sched_switch":
            woken.pop(fields["prev_pid"], None)
            (awake.add if event["names"]["prev_state"][0] == "R" else awake.discard)(fields["prev_pid"])
            awake.add(fields["next_pid"])
            if waking := woken.pop(fields["next_pid"], None):
                yield span(waking, event, waking["fields"]["comm"], fields["next_pid"])


def cpu(events: list[Event]) -> Iterator[Span]:
    last: dict[int, Event] = {}
    for event in (event for event in events if event["event"] == "sched_switch"):
        before, pid = last.get(event["cpu"]), event["fields"]["prev_pid"]
        if before and pid and before["fields"]["next_pid"] == pid:
            yield span(before, event, before["fields"]["next_comm"], pid)
        last[event["cpu"]] = event


def syscalls(events: list[Event]) -> Iterator[Span]:
    system = "raw_syscalls" if any(event["system"] == "raw_syscalls" for event in events) else "syscalls"
    entered: dict[int, Event] = {}
    for event in (event for event in events if event["system"] == system):
        if event["event"].startswith("sys_enter"):
            entered[event["pid"]] = event
        elif entry := entered.pop(event["pid"], None):
            yield span(entry, event, next(iter(entry["names"].values())))


def irqs(events: list[Event]) -> Iterator[Span]:
    entered: dict[Any, Event] = {}
    for event in (event for event in events if event["system"] in ("irq", "irq_vectors")):
        source, _, edge = event["event"].rpartition("_")
        key = event["cpu"], source
        if source == "tasklet":
            continue
        if edge == "entry":
            entered[key] = event
        elif edge == "exit" and (entry := entered.pop(key, None)):
            yield span(entry, event, entry["fields"].get("name") or entry.get("names", {}).get("vec") or source)


def block(events: list[Event]) -> Iterator[Span]:
    issued: dict[Any, Event] = {}
    for event in (event for event in events if event["event"] in ("block_rq_issue", "block_rq_complete")):
        fields = event["fields"]
        letter = re.sub("^F(?=[RWDF])", "", fields["rwbs"])[0]
        operation = {"R": "read", "W": "write", "D": "discard", "F": "flush"}.get(letter, "other")
        name = f"{fields['dev'] >> 20},{fields['dev'] & 0xfffff} {operation}"
        key = name, 0 if fields["sector"] in (2**32 - 1, 2**64 - 1) else fields["sector"]
        if event["event"] == "block_rq_issue":
            issued[key] = event
        elif issue := issued.pop(key, None):
            yield span(issue, event, name)


def functions(events: list[Event]) -> Iterator[Span]:
    entered: dict[Any, Event] = {}
    for event in (event for event in events if event["event"].startswith("funcgraph_")):
        key = event["pid"] or ~event["cpu"], event["fields"]["depth"], event["fields"]["func"]
        if event["event"] == "funcgraph_entry":
            entered[key] = event
        elif entry := entered.pop(key, None):
            yield span(entry, event, entry["names"]["func"].partition("+")[0])


def markers(events: list[Event]) -> Iterator[Span]:
    opened: dict[Any, list[tuple[Event, str]]] = collections.defaultdict(list)
    for event in (event for event in events if event["event"] == "print" and isinstance(event["fields"]["buf"], str)):
        letter, *parts = event["fields"]["buf"].rstrip("\n").split("|")
        stack = opened[event["pid"] if letter in "BE" else tuple(parts)]
        if letter in ("B", "S"):
            stack.append((event, parts[1]))
        elif letter in ("E", "F") and stack:
            first, name = stack.pop()
            yield span(first, event, name)


KINDS: list[Callable[[list[Event]], Iterator[Span]]] = [wakeups, cpu, syscalls, irqs, block, functions, markers]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    tep, totals, failed = sys.argv[1], collections.Counter[str](), False
    for trace in sys.argv[2:]:
        events = lines(tep, "export", "json", trace)
        assert all("event" in event for event in events), f"{trace} has a gap"
        for pairing in KINDS:
            rows = lines(tep, "stat", pairing.__name__, trace, "--each", "--json")
            ours = collections.Counter((row["start"], row["duration"], row["name"], row["pid"]) for row in rows)
            plain = collections.Counter(pairing(events))
            with_states = [row for row in rows if row.get("running") is not None]
            uneven = [row for row in with_states if sum(row[state] for state in STATES) != row["duration"]]
            if ours != plain or uneven:
                failed = True
                print(f"{trace}, {pairing.__name__}: only ours {list(ours - plain)[:3]}, "
                      f"only the plain pairing's {list(plain - ours)[:3]}, states that do not add up {uneven[:1]}")
            totals[pairing.__name__] += len(rows)
    print("spans compared:", dict(totals))
    sys.exit(failed or 0 in totals.values())


if __name__ == "__main__":
    main()
