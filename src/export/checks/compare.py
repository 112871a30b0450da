"""Has babeltrace2 and DuckDB read the exports of every corpus file, and compares each value with the JSON export.

usage: compare.py TEP CORPUS SAMPLES BABELTRACE_2_1_ROOT
"""

import collections
import concurrent.futures
import gc
import itertools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterable

import duckdb

from readers import EVENT, LOST, Row, babeltrace, ctf_rows, json_row, parquet_rows

TEP, CORPUS, SAMPLES, ROOT = (Path(argument).resolve() for argument in sys.argv[1:])

LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
BABELTRACE = {
    "2.0": ["babeltrace2"],
    "2.1": [str(LIBRARIES / "ld-linux-x86-64.so.2"), "--library-path", str(LIBRARIES),
            str(ROOT / "usr/bin/babeltrace2"), "--omit-system-plugin-path", "--omit-home-plugin-path",
            f"--plugin-path={LIBRARIES}/babeltrace2/plugins"],
}
RENAMED = {"sched:sched_migrate_task": "sched_migrate_task", "power:cpu_frequency": "power_cpu_frequency"}
OLD_STATES = {b"R": 0, b"S": 1, b"I": 1, b"D": 2, b"t": 8, b"X": 64, b"Z": 64, b"x": 64, b"P": 512}


def export(kind: str, trace: Path, to: Path, *options: str) -> Path:
    subprocess.run([TEP, "export", kind, trace, "-o", to, *options], check=True, capture_output=True)
    return to


def json_rows(trace: Path, *options: str) -> list[Row]:
    result = subprocess.run([TEP, "export", "json", trace, *options], check=True, capture_output=True)
    return [json_row(line) for line in result.stdout.split(b"\n")[:-1]]


def check_ctf_row(expected: Row, actual: Row) -> None:
    """Applies the differences that docs/ctf.md lists."""
    expected = {**expected, EVENT: RENAMED.get(expected[EVENT], expected[EVENT])}
    if expected[EVENT] == LOST:
        expected.setdefault("since", 0)
    if expected[EVENT] == "sched:sched_switch":
        name = expected["prev_state_name"]
        expected["prev_state_raw"] = expected["prev_state"]
        expected["prev_state"] = 0 if name.endswith(b"+") else OLD_STATES.get(name[:1], 4)
    if expected == actual:
        return
    for key, value in list(actual.items()):
        if isinstance(value, list):
            if f"{key}_len" not in expected:
                assert actual.pop(f"{key}_len", len(value)) == len(value)
            is_binary = isinstance(expected.get(key), bytes)
            actual[key] = bytes(value) if is_binary else [element if element != b"?" else None for element in value]
        elif value == b"" and key not in expected:
            del actual[key]
    assert expected == actual, f"JSON has {expected}\n   CTF has {actual}"


def by_stream(rows: Iterable[Row]) -> list[Row]:
    """Readers put records of the same time, but of different CPUs, in an order of their own."""
    return sorted(rows, key=lambda row: (row["common_buffer"], row.get("common_cpu", -1), row["common_time"]))


def check_values(trace: Path, scratch: Path, *options: str) -> str:
    expected = json_rows(trace, *options)
    assert expected, "the export is empty"

    ctf = export("ctf", trace, scratch / "ctf", *options)
    # Where the two versions print the same, one comparison does for both.
    for text in {babeltrace(reader, ctf) for reader in BABELTRACE.values()}:
        for pair in zip(by_stream(expected), by_stream(ctf_rows(text, ctf)), strict=True):
            check_ctf_row(*pair)

    actual = parquet_rows(export("parquet", trace, scratch / "parquet", *options))
    assert len(actual) == len(expected), f"JSON has {len(expected)} records, Parquet {len(actual)}"
    for index, row in enumerate(expected):
        assert row == actual[index], f"JSON has {row}\n   Parquet has {actual[index]}"
    return f"{len(expected)} records of {len({row[EVENT] for row in expected})} kinds"


def check_whole(trace: Path, scratch: Path) -> str:
    # The busiest files stand for the exports without text.
    return check_values(trace, scratch, "--files", *(["--text"] if trace.stem != "busy" else []))


def check_long_parquet(trace: Path, scratch: Path) -> str:
    """Every kind's count, and every value of each 101st record."""
    step, counts, sample = 101, collections.Counter[str](), []
    with subprocess.Popen([TEP, "export", "json", trace], stdout=subprocess.PIPE) as process:
        assert process.stdout
        while lines := list(itertools.islice(process.stdout, 100 * step)):
            sample += [json_row(line) for line in lines[::step]]
            kinds = collections.Counter(re.findall(rb'"system":"(\w+)","event":"(\w+)"', b"".join(lines)))
            counts.update({b".".join(kind).decode(): count for kind, count in kinds.items()})
            counts["lost"] += sum(b'"lost":{' in line for line in lines)
    assert process.returncode == 0 and sample
    folder = export("parquet", trace, scratch / "parquet")
    tables = {table.stem: duckdb.sql(f"SELECT count(*) FROM '{table}'").fetchall()[0][0] for table in folder.iterdir()}
    assert counts == collections.Counter(tables), f"JSON has {counts}\n   Parquet has {tables}"
    assert parquet_rows(folder, f"common_index % {step} = 0") == dict(zip(itertools.count(0, step), sample))
    return f"{counts.total()} records counted, {len(sample)} compared in Parquet"


def check_long_ctf(trace: Path, scratch: Path) -> str:
    """The count with both readers, and every value of three systems."""
    with subprocess.Popen([TEP, "export", "json", trace], stdout=subprocess.PIPE) as process:
        count = int(subprocess.check_output(["wc", "-l"], stdin=process.stdout))
    folder = export("ctf", trace, scratch / "whole")
    for reader in BABELTRACE.values():
        totals = subprocess.check_output([*reader, folder, "-c", "sink.utils.counter", "-p", "step=+0"], text=True)
        assert re.findall(r"(\d+) Event messages", totals) == [str(count)], totals
    return f"{count} records counted in CTF; " + check_values(trace, scratch, "-e", "workqueue:*,block:*,signal:*")


def check_documented_names(trace: Path, scratch: Path) -> str:
    """What docs/ctf.md shows."""
    shown = babeltrace(BABELTRACE["2.0"], export("ctf", trace, scratch / "ctf", "-e", "softirq_raise"))
    assert b'vec = 3, vec_name = "NET_RX"' in shown
    return "babeltrace2 shows names"


def check_full_disk(trace: Path, scratch: Path) -> str:
    """Exports into a file system of 64 KiB, in a mount namespace of its own."""
    script = 'mount -t tmpfs -o size=64k small "$1" && { "$2" export "$3" "$4" -o "$1/out" 2>&1; echo $?; ls -A "$1"; }'
    for kind in ("json", "ctf", "parquet"):
        command = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else []), "sh", "-c", script, "sh"]
        shown = subprocess.check_output([*command, scratch, TEP, kind, trace], text=True)
        assert shown == f"tep: {scratch}/out: No space left on device (os error 28)\n1\n", shown
    return "a full disk is an error, and nothing is left"


def run(job: tuple[Callable[[Path, Path], str], Path]) -> tuple[bool, str]:
    check, trace = job
    # Nothing here makes cycles, and looking for them would take a third of the time.
    gc.disable()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return True, check(trace, Path(scratch))
        except subprocess.CalledProcessError as error:
            return False, f"{error} {error.stderr!r}"
        except (AssertionError, ValueError, duckdb.Error) as error:
            return False, f"{check.__name__}: {type(error).__name__}: {error}"


def main() -> None:
    for version, reader in BABELTRACE.items():
        found = subprocess.check_output([*reader, "--version"], text=True).splitlines()[0]
        print(found)
        assert f" {version}." in found, f"babeltrace2 {version} is needed"
    traces = [path for folder in [SAMPLES, *CORPUS.glob("*/")] for path in sorted(folder.glob("*.dat*"))]
    assert len(traces) > 25, f"the corpus in {CORPUS} is incomplete"
    jobs: list[tuple[Callable[[Path, Path], str], Path]] = [
        (check_long_ctf, CORPUS / "bench.dat"),
        (check_long_parquet, CORPUS / "bench.dat"),
        *((check_whole, trace) for trace in traces),
        (check_documented_names, CORPUS / "x86_64-7.2/perf.data"),
        (check_full_disk, CORPUS / "s390x-6.1/busy.dat"),
    ]
    failed = 0
    with concurrent.futures.ProcessPoolExecutor() as pool:
        for (_, trace), (passed, summary) in zip(jobs, pool.map(run, jobs)):
            print("ok    " if passed else "FAILED", f"{trace.parent.name}/{trace.name}: {summary}", flush=True)
            failed += not passed
    print(f"{len(jobs) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
