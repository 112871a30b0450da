"""Reads each kind of export back, with other people's readers, into rows that can be compared.

A row maps the column names of docs/parquet.md to values, and lacks those that are null. Text and binary data are bytes.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any, Iterator

import duckdb

Row = dict[str, Any]

# The key under which a row has its `system:event`.
EVENT = "event name"
LOST = "tep:lost"


def claim(taken: set[str], wanted: str) -> str:
    name, suffix = wanted, 1
    while name.lower() in taken:
        suffix += 1
        name = f"{wanted}_{suffix}"
    taken.add(name.lower())
    return name


def from_json(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, list):
        return [from_json(element) for element in value]
    return bytes.fromhex(value["hex"]) if isinstance(value, dict) else value


def json_row(text: bytes) -> Row:
    line = json.loads(text)
    row = {f"common_{key}": line.get(key) for key in ("time", "cpu", "buffer", "pid", "comm", "text", "raw", "extra")}
    if "lost" in line:
        row.update(line["lost"])
        name = LOST
    else:
        name = f"{line['system']}:{line['event']}".removeprefix(":")
        row.update({f"common_{key}": value for key, value in line["common"].items()})
        row.update(line["fields"])
        added = {f"{key}_name": value for key, value in line.get("names", {}).items()}
        for role, descriptor in line.get("files", {}).items():
            added.update({f"{role}_{key}": value for key, value in descriptor.items()})
        added.update({f"perf_{key}": value for key, value in line.get("perf", {}).items()})
        taken = {key.lower() for key in row} if added else set()
        row.update({claim(taken, key): value for key, value in added.items()})
    row = {key: value if type(value) is int else from_json(value) for key, value in row.items() if value is not None}
    row[EVENT] = name
    return row


STRING = rb'"(?:[^"\\]|\\.)*"'
MEMBER = re.compile(rb"(\w+) = (-?\w+|%s|\[(?: \[\d+\] = (?:-?\w+|%s),?)* \])" % (STRING, STRING))
ELEMENT = re.compile(rb"\] = (-?\w+|%s)" % STRING)
ESCAPE = re.compile(rb"\\(x..|.)")
ESCAPES = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v"))


def unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code[1:], 16) if len(code) == 3 else ESCAPES.get(code[0], code[0])])


def from_babeltrace(text: bytes) -> Any:
    if text[0] == ord('"'):
        return ESCAPE.sub(unescape, text[1:-1])
    return [from_babeltrace(element) for element in ELEMENT.findall(text)] if text[0] == ord("[") else int(text, 0)


def babeltrace(reader: list[str], folder: Path) -> bytes:
    """What the reader prints. It may warn of lost events, and of nothing else."""
    options = ["--clock-cycles", "--no-delta", "--fields=loglevel", "--color=never"]
    result = subprocess.run([*reader, *options, folder], capture_output=True, check=False)
    complaints = [line for line in result.stderr.splitlines() if b"Tracer discarded" not in line]
    if result.returncode or complaints:
        raise AssertionError(f"{reader[-1]} fails: {result.stderr[-2000:].decode(errors='replace')}")
    return result.stdout


def ctf_rows(text: bytes, folder: Path) -> Iterator[Row]:
    buffers = re.findall(rb"\tbuffer_\d+ = (%s);" % STRING, (folder / "metadata").read_bytes())
    for line in text.split(b"\n")[:-1]:
        time, name, rest = line.split(b" ", 2)
        (_, cpu), (_, buffer), *members = MEMBER.findall(rest)
        row = {key.decode(): int(value) if value.isdigit() else from_babeltrace(value) for key, value in members}
        row["common_time"] = int(time[1:-1])
        if cpu != b"4294967295":
            row["common_cpu"] = int(cpu)
        row.update({"common_buffer": from_babeltrace(buffers[int(buffer)]), EVENT: name[:-1].decode()})
        yield row


def from_duckdb(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub("\ufffd(..)".encode(), lambda match: bytes([int(match[1], 16)]), value.encode())
    return [from_duckdb(element) for element in value] if isinstance(value, list) else value


def parquet_rows(folder: Path, where: str = "true") -> dict[int, Row]:
    """The rows of all tables, by `common_index`."""
    rows = {}
    with duckdb.connect(config={"threads": 1}) as database:
        for table in folder.iterdir():
            name = LOST if table.stem == "lost" else table.stem.replace(".", ":")
            result = database.execute(f"FROM '{table}' WHERE {where}")
            columns = [column[0] for column in result.description]
            for values in result.fetchall():
                row = {key: value if type(value) is int else from_duckdb(value)
                       for key, value in zip(columns, values) if value is not None}
                row.pop("common_host", None)
                row[EVENT] = name
                index = row.pop("common_index")
                assert index not in rows, f"two rows have the index {index}"
                rows[index] = row
    return rows
