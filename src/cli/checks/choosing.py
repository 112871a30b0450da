"""Compares each way of choosing records, in the export and in the report, with the same choice made here over the
whole JSON export.

usage: choosing.py TEP TRACE...
"""

import collections
import concurrent.futures
import fnmatch
import json
import re
import subprocess
import sys
from typing import Any, Callable, Iterator, NamedTuple

Event = dict[str, Any]

TEP = sys.argv[1]
LINE = re.compile(rb"-(-?\d+) +\[(\d+|---)\] \S+ +(\d+\.\d+): (\S+):")
WAKINGS = ("sched_waking", "sched_wakeup", "sched_wakeup_new")
# Each must keep some records and drop others, in at least one trace.
WAYS = {"glob", "system", "counter", "exclude", "cpu", "pid", "process", "task", "comm", "COMM", "state", "symbol",
        "flag", "int", "counter filter", "relative", "pasted", "aligned", "several"}


class Choice(NamedTuple):
    way: str
    options: list[str]
    keeps: Callable[[Event], Any]


def tep(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run([TEP, *arguments], capture_output=True)
    assert done.returncode == 0, (arguments, done.stderr)
    return done


def report(trace: str, *options: str) -> list[tuple[bytes, ...]]:
    """The pid, CPU, time and event of each line."""
    lines = tep("report", "-N", *options, trace).stdout.split(b"\n")
    return [found.groups() for found in map(LINE.search, lines) if found]


def names(event: Event, field: str) -> list[str]:
    return str(event.get("names", {}).get(field) or "").split("|")


def process(event: Event) -> Any:
    return event.get("perf", {}).get("pid")


def commonest(values: Iterator[Any]) -> list[Any]:
    counts = collections.Counter(value for value in values if value)
    return [value for value, _ in counts.most_common(1)]


def by_event(events: list[Event]) -> Iterator[Choice]:
    kinds = {event["event"] for event in events}

    def by_glob(glob: str) -> Choice:
        return Choice("glob", ["-e", glob], lambda e: fnmatch.fnmatchcase(e["event"], glob))

    yield from (by_glob(glob) for glob in ("block_rq_*", "s*_e[nx]?*") if fnmatch.filter(kinds, glob))
    if "sched_switch" in kinds:
        yield Choice("system", ["-e", "sch*:*"], lambda e: e["system"].startswith("sch"))
        yield Choice("exclude", ["-e", "sched:*", "-x", "sched_wak*,sched_switch"],
                     lambda e: e["system"] == "sched" and not e["event"].startswith(("sched_wak", "sched_switch")))
    if fnmatch.filter(kinds, "cpu-clock*"):
        yield Choice("counter", ["-e", "cpu-clock"], lambda e: e["event"].startswith("cpu-clock"))
    yield Choice("cpu", ["--cpu", "1"], lambda e: e["cpu"] == 1)


def by_task(events: list[Event]) -> Iterator[Choice]:
    [pid] = commonest(event["pid"] for event in events)
    [comm] = commonest(event["comm"] for event in events if event["pid"])

    def runs(pid: int) -> Callable[[Event], bool]:
        return lambda e: pid in (e["pid"], process(e))

    def involves(pid: int) -> Callable[[Event], bool]:
        threads = {pid} | {event["pid"] for event in events if process(event) == pid}
        target = {"sched_switch": "next_pid", **dict.fromkeys(WAKINGS, "pid")}
        return lambda e: runs(pid)(e) or e["event"] in target and e["fields"][target[e["event"]]] in threads

    yield Choice("pid", ["--pid", str(pid)], runs(pid))
    yield Choice("task", ["--task", str(pid)], involves(pid))
    for leader in commonest(process(event) for event in events if process(event) != event["pid"]):
        yield Choice("process", ["--pid", str(leader)], runs(leader))
        yield Choice("process", ["--task", str(leader)], involves(leader))
    yield Choice("comm", ["--comm", "sh", "--comm", "kworker/*"],
                 lambda e: e["comm"] == "sh" or (e["comm"] or "").startswith("kworker/"))
    yield Choice("several", ["--comm", comm, "--cpu", "0", "--since", "+1ms"],
                 lambda e: e["comm"] == comm and e["cpu"] == 0 and e["time"] >= events[0]["time"] + 10**6)
    yield Choice("COMM", ["-F", '.*: COMM == "sh"'], lambda e: e["comm"] == "sh")
    for counter in commonest(event["comm"] for event in events if event["event"].startswith("cpu-clock")):
        yield Choice("counter filter", ["-F", f'cpu-clock: COMM == "{counter}" && CPU < 1'],
                     lambda e: e["event"].startswith("cpu-clock") and e["comm"] == counter and e["cpu"] == 0)


def by_value(events: list[Event]) -> Iterator[Choice]:
    def test(way: str, kind: str, field: str, expression: str, passes: Callable[[Event], Any]) -> Iterator[Choice]:
        if any(event["event"] == kind and (way == "int" or any(names(event, field))) for event in events):
            yield Choice(way, ["-F", f"{kind}: {field} {expression}"], lambda e: e["event"] == kind and passes(e))

    yield from test("state", "sched_switch", "prev_state", '== "D"', lambda e: names(e, "prev_state") == ["D"])
    yield from test("state", "sched_switch", "prev_state", '!= "S"', lambda e: names(e, "prev_state") != ["S"])
    yield from test("state", "sched_switch", "prev_state", "& R", lambda e: names(e, "prev_state")[0] in ("R", "R+"))
    yield from test("symbol", "softirq_entry", "vec", '== "TIMER"', lambda e: names(e, "vec") == ["TIMER"])
    yield from test("flag", "kmalloc", "gfp_flags", '& "__GFP_ZERO"', lambda e: "__GFP_ZERO" in names(e, "gfp_flags"))
    yield from test("flag", "kmalloc", "gfp_flags", '== "__GFP_ZERO|GFP_KERNEL"',
                    lambda e: names(e, "gfp_flags") == ["GFP_KERNEL", "__GFP_ZERO"])
    yield from test("int", "sys_enter_openat", "dfd", "== -100", lambda e: e["fields"]["dfd"] % 2**32 == 2**32 - 100)
    yield from test("int", "sys_enter_wait4", "upid", "< 0", lambda e: e["fields"]["upid"] % 2**32 >= 2**31)


def by_time(trace: str, events: list[Event]) -> Iterator[Choice]:
    first = events[0]["time"]

    def pasted(way: str, *options: str) -> Choice:
        shown = [line[2] for line in report(trace, *options)]
        assert len(shown) == len(events), trace
        since, until = shown[len(shown) // 3], shown[len(shown) // 2]
        kept = {id(event) for event, time in zip(events, shown) if float(since) <= float(time) <= float(until)}
        return Choice(way, [*options, "--since", since.decode(), "--until", until.decode()], lambda e: id(e) in kept)

    yield Choice("relative", ["--since", "+0.1", "--until", "+176ms"], lambda e: 1e8 <= e["time"] - first <= 176e6)
    yield pasted("pasted")
    yield pasted("aligned", "--align-ts")


def shown_names(event: Event) -> Iterator[tuple[int, str | None, str]]:
    """Each task that an event names, with its name before and after."""
    kind, fields = event["event"], event["fields"]
    if kind == "sched_switch":
        for side in "prev", "next":
            yield fields[side + "_pid"], fields[side + "_comm"], fields[side + "_comm"]
    elif kind == "task_rename":
        yield fields.get("pid", event["pid"]), fields["oldcomm"], fields["newcomm"]
    elif kind == "sched_process_exec":
        yield fields["pid"], None, fields["filename"].rsplit("/")[-1][:15]
    elif kind in WAKINGS:
        yield fields["pid"], fields["comm"], fields["comm"]


def check_names(trace: str, events: list[Event]) -> int:
    """Returns how many events had a name to compare."""
    now: dict[int, str] = {}
    unnamed: dict[int, list[Event]] = collections.defaultdict(list)
    expected: list[tuple[Event, str]] = []
    for event in events:
        own = now.get(event["pid"])
        for pid, before, after in shown_names(event):
            expected += [(earlier, before) for earlier in unnamed.pop(pid, []) if before]
            now[pid] = after
            own = (before or after) if pid == event["pid"] else own
        if own:
            expected.append((event, own))
        else:
            unnamed[event["pid"]].append(event)
    wrong = [(event, name) for event, name in expected if event["pid"] and event["comm"] != name]
    assert not wrong, (trace, len(wrong), wrong[0])
    return len(expected)


def check(trace: str) -> set[str]:
    """Returns the ways of choosing that made a difference."""
    def lines(done: subprocess.CompletedProcess[bytes]) -> list[bytes]:
        return [line for line in done.stdout.splitlines() if b'"system":' in line]

    whole = lines(tep("export", "json", trace))
    events = [json.loads(line) for line in whole]
    whole_report = report(trace, "-t")
    assert len(whole_report) == len(events) > 0, trace
    is_perf = "perf" in events[0]
    named = 0 if is_perf else check_names(trace, events)

    choices = [*by_event(events), *by_task(events), *by_value(events), *by_time(trace, events)]
    telling = set()
    for way, options, keeps in choices:
        kept = [index for index, event in enumerate(events) if keeps(event)]
        if 0 < len(kept) < len(events):
            telling.add(way)
        if way == "aligned":
            assert len(report(trace, *options)) == len(kept), (trace, options)
            continue
        done = tep("export", "json", *options, trace)
        assert lines(done) == [whole[index] for index in kept], (trace, options, len(lines(done)), len(kept))
        assert (b"nothing is kept" in done.stderr) == (not kept), (trace, options, done.stderr)
        # In a report of trace.dat, COMM is the name in the task column.
        if way != "COMM" or is_perf:
            assert report(trace, "-t", *options) == [whole_report[index] for index in kept], (trace, options)
    print(f"{trace}: {len(choices)} choices of {len(events)} events, {named} names", flush=True)
    return telling


if __name__ == "__main__":
    with concurrent.futures.ProcessPoolExecutor() as pool:
        untested = WAYS.difference(*pool.map(check, sys.argv[2:]))
    assert not untested, f"no trace tells these apart from keeping all or nothing: {untested}"
