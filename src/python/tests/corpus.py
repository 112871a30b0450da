"""The module on every machine of the corpus; `make python-corpus-check` runs it."""

import os
import re
from pathlib import Path

import pytest
from agreement import check_events, check_tables, tep

import tep_file

SHARED = Path(os.environ["SHARED"])
APP = SHARED / "app/app.dat"
FILES = [path for pattern in ("wide.dat", "*.data") for path in sorted(SHARED.glob(f"corpus/*/{pattern}"))]
pytestmark = pytest.mark.filterwarnings("ignore::tep_file.TraceWarning")


def test_the_corpus_is_there():
    assert len({path.parent for path in FILES}) >= 4


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_events_and_tables_are_those_of_the_exports(path, tmp_path):
    trace = tep_file.open(path)
    assert check_events(trace, path) > 0
    tep("export", "parquet", path, "-o", tmp_path / "tables")
    tables = trace.tables(lost=True)
    # Four readers take long over a thousand tables, so they get the largest and every tenth.
    names = sorted(tables, key=lambda name: -len(tables[name]))
    chosen = names[:20] + names[20::10]
    assert len(check_tables({name: tables[name] for name in chosen}, tmp_path / "tables")) == len(names) - len(chosen)


def test_spans_and_files_are_those_of_the_export(tmp_path):
    trace = tep_file.open(APP)
    tep("export", "parquet", "--spans", "--files", APP, "-o", tmp_path / "tables")
    kinds = ["wakeups", "cpu", "syscalls", "irqs", "block", "markers"]
    spans = {f"spans:{kind}": trace.spans(kind, files=True) for kind in kinds}
    assert all(map(len, spans.values()))
    assert not check_tables(spans | trace.tables(files=True, lost=True), tmp_path / "tables") - {"spans.functions"}


def test_samples_have_their_functions():
    path, symfs = SHARED / "app/app.perf.data", SHARED / "app/symfs"
    trace = tep_file.open(path, symfs=symfs)
    check_events(trace, path, "--symfs", symfs)
    assert "mix" in {event.perf["symbol"] for event in trace.events("cpu-clock")}


def test_the_manual_runs_and_ends_in_a_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("trace.dat").symlink_to(APP)
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.S)), {})
    assert Path("wakeups.png").stat().st_size > 5000
