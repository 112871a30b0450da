"""Compares what the module gives with the command's exports of the same file."""

import json
import os
import subprocess

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet

import tep_file


def tep(*arguments):
    return subprocess.run([os.environ["TEP"], *map(str, arguments)], check=True, capture_output=True).stdout


def as_json(value):
    """As the export has it: bytes, and text that is not UTF-8, are {"hex": …}."""
    if isinstance(value, str):
        raw = value.encode(errors="surrogateescape")
        return value if raw.decode(errors="replace") == value else {"hex": raw.hex()}
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    return list(map(as_json, value)) if isinstance(value, list) else value


def check_events(trace, path, *options, **choice):
    lines = [json.loads(line) for line in tep("export", "json", "--text", path, *options).splitlines()]
    records = list(trace.events(lost=True, **choice))
    assert len(records) == len(lines)
    for record, line in zip(records, lines):
        assert (record.time, record.cpu, record.buffer) == (line["time"], line["cpu"], line["buffer"])
        if isinstance(record, tep_file.Lost):
            assert {"count": record.count, "since": record.since} == line["lost"]
            continue
        members = [record.pid, record.comm, record.system, record.name, record.common, record.perf]
        assert as_json(members) == [line.get(key) for key in "pid comm system event common perf".split()]
        assert as_json(str(record)) == line.get("text", "")
        # The export renames a field whose name a table could not have.
        if record.fields.keys() == line["fields"].keys():
            assert as_json([record.fields, record.names]) == [line["fields"], line.get("names", {})]
        else:
            assert all(value in line["fields"].values() for value in as_json(list(record.fields.values())))
    return len(records)


def check_tables(tables, folder):
    """`folder` is the Parquet export. Each reader has to find the same rows, and the same times."""
    files = {path.stem: path for path in folder.glob("*.parquet")}
    for name, table in tables.items():
        stem = ".".join("".join(c if c.isalnum() or c == "-" else "_" for c in part) for part in name.split(":", 1))
        expected, arrow = pyarrow.parquet.read_table(files.pop(stem)), pyarrow.table(table)
        arrow.validate(full=True)
        assert arrow.equals(expected.cast(arrow.schema)) and arrow.schema.types == expected.schema.types, name
        column = "common_time" if "common_time" in table.columns else "start"
        times = expected[column].to_pylist()
        assert polars.DataFrame(table)[column].to_list() == times
        assert pandas.DataFrame.from_arrow(table)[column].to_list() == times
        assert [row[0] for row in duckdb.sql(f'SELECT "{column}" FROM "table"').fetchall()] == times
    return set(files)
