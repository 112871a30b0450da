"""Runs the queries of docs/parquet.md over the exports of all machines, and works their answers out from JSON.

usage: queries.py TEP CORPUS ENGINE...     (duckdb, polars or spark)
"""

import collections
import contextlib
import functools
import glob
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

MANUAL = (Path(__file__).resolve().parents[3] / "docs/parquet.md").read_text()
KINDS = ["wakeups", "syscalls"]
Rows = list[tuple[Any, ...]]
# From the JSON: each softirq_raise, and a field whose sign differs between the kernels.
RAISED: list[Any] = []
RESERVED: list[int] = []


def setup(engine: str) -> list[str]:
    """The manual's line for an engine, for each kind."""
    return [re.findall(rf"\| {engine} \| `(.*?)`", MANUAL)[0].replace("wakeups", kind) for kind in KINDS]


def duckdb_engine() -> Callable[[str], Rows]:
    import duckdb
    softirqs = duckdb.sql(re.findall(r'duckdb -c "(.*)"', MANUAL)[0]).fetchall()
    assert dict(softirqs)["NET_RX"] == sum(it["names"]["vec"] == "NET_RX" for it in RAISED) > 0
    duckdb.sql(";".join(setup("DuckDB")))
    return lambda query: list(duckdb.sql(query).fetchall())


def polars_engine() -> Callable[[str], Rows]:
    import polars
    frames: dict[str, Any] = {}
    exec("\n".join(setup("Polars")), {"pl": polars}, frames)
    return lambda query: list(polars.SQLContext(frames).execute(query).collect().rows())


def spark_engine() -> Callable[[str], Rows]:
    from pyspark.sql import SparkSession
    spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false") \
        .config("spark.driver.host", "localhost").config("spark.log.level", "ERROR") \
        .config("spark.sql.shuffle.partitions", "2").config("spark.ui.showConsoleProgress", "false").getOrCreate()
    names = {"spark": spark, "glob": glob, "functools": functools}
    exec("\n".join(setup("Spark") + re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), names)
    assert sorted(row.bytes for row in names["reserved"].collect()) == sorted(RESERVED) != []
    return lambda query: [tuple(row) for row in spark.sql(query).collect()]


def lines(*command: object) -> list[Any]:
    result = subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return [json.loads(line) for line in result.stdout.splitlines()]


def export_all(tep: Path, corpus: Path) -> list[Rows]:
    """Returns the answers that the SQL blocks should have."""
    latencies, writes = collections.defaultdict(list), collections.defaultdict(list)
    Path("traces").mkdir()
    for trace in sorted([*corpus.glob("*/busy.dat"), *corpus.glob("*/wide.dat"), corpus / "x86_64-7.2/perf.data"]):
        host = f"{trace.parent.name}-{trace.stem}"
        lines(tep, "export", "parquet", "--spans", "--files", "--host", host, trace, "-o", f"traces/{host}")
        for span in lines(tep, "stat", "wakeups", "--each", "--json", trace):
            latencies[host, span["pid"], span["comm"]].append(span["duration"])
        for span in lines(tep, "stat", "syscalls", "--each", "--json", "--files", "--name", "write", trace):
            if span["result"] >= 0:
                writes[host, span["file"]].append((span["result"], span["duration"]))
        events = [line for line in lines(tep, "export", "json", trace) if "event" in line]
        RAISED.extend(it for it in events if it["event"] == "softirq_raise")
        RESERVED.extend(it["fields"]["grant_write_bytes"] for it in events if it["event"] == "xfs_log_reserve")
    assert len({host.rsplit("-", 1)[0] for host, *_ in latencies}) == 4
    assert ("x86_64-7.2-perf", "/tmp/listing") in writes
    return [[(*task, len(times), max(times)) for task, times in latencies.items()],
            [(*file, *map(sum, zip(*calls))) for file, calls in writes.items()]]


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    tep, corpus = (Path(argument).resolve() for argument in sys.argv[1:3])
    engines = {"duckdb": duckdb_engine, "polars": polars_engine, "spark": spark_engine}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        answers = export_all(tep, corpus)
        for engine in sys.argv[3:]:
            run = engines[engine]()
            for query, answer in zip(re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL), answers, strict=True):
                assert collections.Counter(run(query)) == collections.Counter(answer), f"{engine}: {query}"
            print(f"ok     {engine}: the manual's queries, with {[len(answer) for answer in answers]} rows")


if __name__ == "__main__":
    main()
