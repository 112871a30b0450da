"""Has Perfetto's trace processor read the timeline of each trace, and holds what it finds against the
JSON export and `tep stat`.

usage: perfetto.py TEP PERFETTO TRACE...

PERFETTO runs queries: `PERFETTO query FILE SQL...`.
"""

import collections
import concurrent.futures
import json
import subprocess
import sys
import tempfile
from typing import Any, Iterator

TEP, PERFETTO, *TRACES = sys.argv[1:]
KINDS = ("syscalls", "irqs", "block", "functions", "markers")
QUERIES = {
    "errors": "SELECT name FROM stats WHERE value > 0 AND severity != 'info' AND name != 'ftrace_cpu_has_data_loss'",
    "events": "SELECT (SELECT count(*) FROM ftrace_event WHERE name != 'sched_switch') + count(*) FROM perf_sample",
    "turns": "SELECT ts, cpu, tid FROM sched JOIN thread USING (utid)",
    "slices": "SELECT category, ts, dur, iif(category = 'markers', '', name) FROM slice "
              f"WHERE category IN {KINDS} AND extract_arg(arg_set_id, 'debug.status') IS NULL",
    "endless": "SELECT name FROM slice WHERE dur < 0",
    "gaps": "SELECT count(*) FROM slice WHERE category = 'lost'",
    "waits": "SELECT ts, dur, tid FROM thread_state JOIN thread USING (utid) WHERE waker_utid IS NOT NULL",
}


def lines(*arguments: str) -> Iterator[dict[str, Any]]:
    with subprocess.Popen([TEP, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tep:
        assert tep.stdout
        yield from map(json.loads, tep.stdout)
    assert tep.returncode == 0


def answers(trace: str) -> dict[str, list[tuple[str, ...]]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([TEP, "export", "perfetto", trace, "-o", f"{folder}/it"], check=True, capture_output=True)
        queries = [f"SELECT '{name}' AS query, * FROM ({query})" for name, query in QUERIES.items()]
        run = subprocess.run([PERFETTO, "query", f"{folder}/it", *queries], check=True, capture_output=True, text=True)
    rows = collections.defaultdict(list)
    for name, *row in (line.split("\t") for line in run.stdout.splitlines()):
        rows[name].append(tuple(row))
    return rows


def check(trace: str) -> tuple[str, list[str]]:
    found, counts, turns, new_tasks = answers(trace), collections.Counter[str](), set[tuple[str, ...]](), set()
    for record in lines("export", "json", trace):
        counts[{None: "gaps", "sched_switch": "switches"}.get(record.get("event"), "events")] += 1
        if record.get("event") == "sched_switch" and record["cpu"] is not None:
            turns.add((str(record["time"]), str(record["cpu"]), str(record["fields"]["next_pid"])))
        if record.get("event") == "sched_wakeup_new":
            new_tasks.add(record["time"])
    spans = [(kind, str(it["start"]), str(it["duration"]), "" if kind == "markers" else it["name"])
             for kind in KINDS for it in lines("stat", kind, trace, "--each", "--json")]
    # Perfetto takes a new task for runnable from `task_newtask` on.
    wakeups: set[tuple[str, ...]]
    wakeups = {(str(it["start"]), str(it["duration"]), str(it["pid"]))
               for it in lines("stat", "wakeups", trace, "--each", "--json") if it["start"] not in new_tasks}
    # A switch is made up at each edge of a gap, and twice where one is missing, as in a recording of one task.
    is_whole = not counts["gaps"] and not trace.endswith(".data")
    checks = {
        f"errors: {found['errors']}": not found["errors"],
        f"events: {found['events']}, not {counts['events']}": found["events"] == [(str(counts["events"]),)],
        "a switch has no turn": not turns - set(found["turns"]),
        f"turns: {len(found['turns'])}, not {len(turns)}": len(found["turns"]) == len(turns) or not is_whole,
        f"slices: {list(set(spans) ^ set(found['slices']))[:3]}": sorted(spans) == sorted(found["slices"]),
        f"wake-ups: {list(wakeups - set(found['waits']))[:3]}": not wakeups - set(found["waits"]),
        f"slices without an end: {found['endless'][:3]}": not found["endless"],
        f"gaps: {found['gaps']}, not {counts['gaps']}": found["gaps"] == [(str(counts["gaps"]),)],
    }
    summary = f"{counts['events']} other events, {len(turns)} turns, {len(spans)} slices, {len(wakeups)} wake-ups"
    return summary, [problem for problem, holds in checks.items() if not holds]


def main() -> None:
    failed = not TRACES
    with concurrent.futures.ProcessPoolExecutor() as pool:
        for trace, (summary, problems) in zip(TRACES, pool.map(check, TRACES)):
            print("FAILED" if problems else "ok    ", f"{trace}: {summary}", *problems, sep=" ", flush=True)
            failed |= bool(problems)
    sys.exit(failed)


if __name__ == "__main__":
    main()
