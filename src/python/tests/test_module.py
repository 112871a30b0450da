import errno
import gc
import io
import os
import re
import signal
import threading
import warnings
from pathlib import Path

import polars
import pyarrow
import pytest
from agreement import check_events, check_tables, tep

import tep_file

ROOT = Path(__file__).parents[3]
MARKERS, PERF = (ROOT / "capi-tests/fixtures" / name for name in ("markers.dat", "perf.data"))
SAMPLES = Path(os.environ["SAMPLES"])
AWKWARD, USER, CUT, TICKS = (SAMPLES / name for name in ("big.dat", "more/user.dat", "more/cut.dat", "more/ticks.dat"))


@pytest.mark.parametrize("path", [MARKERS, PERF, AWKWARD, USER, SAMPLES / "perf.data"], ids=lambda path: path.name)
def test_events_and_tables_are_those_of_the_exports(path, tmp_path):
    trace = tep_file.open(path)
    assert check_events(trace, path) > 0
    tep("export", "parquet", "--text", path, "-o", tmp_path / "tables")
    assert not check_tables(trace.tables(text=True, lost=True), tmp_path / "tables")


@pytest.mark.parametrize("options, choice", [
    (["-x", "awkward"], {"exclude": "awkward"}),
    (["-F", "awkward: vec == 3"], {"filter": ["awkward: vec == 3"]}),
    (["--cpu", "1"], {"cpu": range(1, 2)}),
    (["--pid", "42", "--task", "7"], {"pid": 42, "task": [7], "comm": None}),
    (["--buffer", 'a "b"'], {"buffer": 'a "b"'}),
    (["--since", "12ns", "--until", "+5ns"], {"since": 12, "until": "+5ns"}),
])
def test_keywords_choose_as_the_options_do(options, choice):
    assert check_events(tep_file.open(AWKWARD), AWKWARD, *options, **choice) > 0


@pytest.mark.filterwarnings("ignore::tep_file.LostEventsWarning")
def test_a_path_bytes_and_a_file_give_the_same_markers():
    content = MARKERS.read_bytes()
    first, *others = (list(tep_file.open(it).markers()) for it in (str(MARKERS), content, io.BytesIO(content)))
    assert others == [first, first]
    texts = [event.fields["buf"].removesuffix("\n") for event in tep_file.open(MARKERS).events("print")]
    assert texts and [marker.text for marker in first if marker.id is None] == texts
    assert {type(marker.text) for marker in first if marker.id is not None} == {bytes}
    assert not list(tep_file.open(USER).markers())


@pytest.mark.filterwarnings("ignore::tep_file.LostEventsWarning")
def test_the_recipe_for_markers_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("trace.dat").symlink_to(MARKERS)
    exec(re.search(r"```python\n(import tep_file.*?)```", (ROOT / "docs/markers.md").read_text(), re.S)[1], {})
    assert capsys.readouterr().out.count("\n") >= len(list(tep_file.open(MARKERS).markers())) > 0


def test_text_that_is_not_utf8_loses_nothing():
    text = list(tep_file.open(AWKWARD).events("awkward", cpu=0))[1].fields["common_time"]
    assert text.encode(errors="surrogateescape") == b"\xff\xef\xbf\xbd\xc3\xa9"


def test_loss_is_a_warning_unless_it_is_asked_for():
    trace = tep_file.open(AWKWARD)
    for read in (lambda: list(trace.events()), lambda: trace.table("tick"), trace.tables):
        with pytest.warns(tep_file.LostEventsWarning) as caught:
            read()
        assert [warning.filename for warning in caught] == [__file__]
    assert [(gap.count, gap.kind) for gap in trace.lost] == [(85, "overwritten"), (None, "overrun"), (1, "overrun")]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(trace.tables("tick", lost=True)["lost"]) == 3 < len(list(trace.events(lost=True)))


def test_a_damaged_file_gives_its_records_and_then_the_place():
    trace, events = tep_file.open(CUT), []
    with pytest.raises(tep_file.DamagedError, match="cut.dat: the file is cut at byte") as caught:
        events.extend(trace.events())
    assert events and caught.value.offset == CUT.stat().st_size
    with pytest.raises(tep_file.DamagedError) as caught:
        trace.table("tick")
    assert len(caught.value.partial) == len(events)


def test_mistakes_raise_what_python_users_expect(tmp_path):
    class Failing:
        def read(self, size):
            raise ZeroDivisionError

    with pytest.raises(FileNotFoundError) as caught:
        tep_file.open(tmp_path / "none")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(tmp_path / "none"))
    trace = tep_file.open(AWKWARD)
    for call, kind, message in [
        (lambda: tep_file.open(MARKERS, kernel=tmp_path / "none"), FileNotFoundError, "none"),
        (lambda: tep_file.open(b"text" * 10), tep_file.TraceError, "not a trace.dat"),
        (lambda: tep_file.open(io.StringIO()), TypeError, "binary mode"),
        (lambda: tep_file.open(Failing()), ZeroDivisionError, None),
        (lambda: trace.events("tik"), ValueError, "nearest: .*tick"),
        (lambda: trace.table("tik"), ValueError, "nearest: .*tick"),
        (lambda: trace.describe("tik"), ValueError, "nearest: .*tick"),
        (lambda: trace.table("*"), ValueError, "use tables"),
        (lambda: trace.spans("wakeup"), ValueError, "wakeups"),
        (lambda: trace.events(filter="awkward: pairs == 1"), ValueError, "nearest: pair"),
        (lambda: trace.events(cpus=1), TypeError, "cpu"),
        (lambda: trace.events(pid="42"), TypeError, "pid takes int"),
        (lambda: trace.events(pid=[]), ValueError, "empty"),
        (lambda: trace.events(since=1.5), TypeError, "seconds"),
    ]:
        with pytest.raises(kind, match=message):
            call()


def test_results_outlive_their_trace_and_are_shared():
    trace = tep_file.open(USER.read_bytes())
    events, tables = trace.events(), trace.tables("sale", "tick")
    del trace
    gc.collect()
    assert [event.name for event in events] == ["exec", "exec", "sale", "sale"]
    assert {name: len(table) for name, table in tables.items()} == {"sale": 2, "tick": 0}
    first, second = (pyarrow.table(tables["sale"])["common_time"].chunks[0].buffers()[1] for _ in range(2))
    assert first.address == second.address and polars.DataFrame(tables["tick"]).columns == tables["tick"].columns


def test_it_describes_itself():
    trace = tep_file.open(AWKWARD)
    assert (trace.info.format, trace.info.buffers) == ("trace.dat", ["", 'a "b"'])
    assert next(iter(trace.counts.items())) == ("sched:sched_switch", 7)
    described = trace.describe("sched_switch")
    assert described.fields["prev_state"].names[2] == "D"
    assert str(described) == tep("describe", AWKWARD, "sched_switch").decode()
    assert "big.dat" in repr(trace) and "fields={'prev_state': 0}" in repr(next(trace.events("sched_switch")))
    with pytest.warns(tep_file.TraceWarning, match="no events for block"):
        assert repr(trace.spans("block")).startswith("<Table block: 0 rows of common_host, ")


@pytest.mark.parametrize("work", [
    lambda trace: trace.table("tick"),
    lambda trace: trace.spans("cpu"),
    lambda trace: list(trace.events(filter="tick: n < 0")),
])
@pytest.mark.filterwarnings("ignore::tep_file.TraceWarning")
def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_work(work):
    trace, timer = tep_file.open(TICKS), threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        for _ in range(10_000):
            work(trace)
