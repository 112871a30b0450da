"""Measures speed and memory beside the original's, for `make bench`, `make bench-tep` and `make bench-export`.

Times are the best of alternating runs. Text and JSON are thrown away; CTF and Parquet are written under SCRATCH.
Memory is the peak resident set, which includes the heap. It needs GNU time.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LIBRARY_RUNS = 3
# On a shared host, a run on two cores is seldom undisturbed on both.
TEP_RUNS = 15


class Job(NamedTuple):
    arguments: list[str]
    most_mib: int


TEP_JOBS = {
    "report": Job(["report"], 100),
    "json": Job(["export", "json"], 100),
    "ctf": Job(["export", "ctf", "-o", "out"], 256),
    "parquet": Job(["export", "parquet", "-o", "out"], 256),
    "perfetto": Job(["export", "perfetto", "-o", "out"], 150),
    "stat": Job(["stat"], 100),
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def cost(command: list[str], folder: str | None = None) -> Cost:
    """A child's peak starts at the size of its parent, so the small `time` is put in between."""
    with tempfile.NamedTemporaryFile("r") as figures:
        before, start = os.times(), time.perf_counter()
        status = subprocess.call(["time", "--format=%M", f"--output={figures.name}", *command],
                                 cwd=folder, stdout=subprocess.DEVNULL)
        seconds, after = time.perf_counter() - start, os.times()
        if status:
            sys.exit(f"{' '.join(command)} ended with status {status}")
        cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
        return Cost(seconds, cpu_seconds, int(figures.read()) / 2**10)


class LibraryRun(NamedTuple):
    loaded: str
    figures: dict[str, float]
    # Of the work behind each figure.
    checksums: dict[str, int]


def run_library(prefix: list[str], calls: str, trace: str) -> LibraryRun:
    loaded, *lines = subprocess.check_output([*prefix, calls, trace], text=True).splitlines()
    rows = [line.split() for line in lines]
    report = cost([*prefix, "trace-cmd", "report", "-i", trace])
    figures = {f"{name}, ns": float(nanoseconds) for name, nanoseconds, _ in rows}
    figures |= {"report, ms": report.cpu_seconds * 1000, "report, MiB": report.peak_mib}
    return LibraryRun(loaded, figures, {name: int(checksum) for name, _, checksum in rows})


def library(options: argparse.Namespace) -> None:
    """Our library beside the system's libtraceevent."""
    folder = str(Path(options.folder).resolve())
    sides = [[*options.runner, "env", "-u", "LD_LIBRARY_PATH"], [*options.runner, "env", f"LD_LIBRARY_PATH={folder}"]]
    rounds = [[run_library(side, options.calls, options.trace) for side in sides] for _ in range(LIBRARY_RUNS)]

    theirs, ours = rounds[0]
    if not ours.loaded.startswith(folder) or theirs.loaded.startswith(folder):
        sys.exit(f"the wrong libraries were loaded: {theirs.loaded} and {ours.loaded}")
    print(f"system: {theirs.loaded}\nours:   {ours.loaded}\n\n{'':22}{'system':>10}{'ours':>10}{'ratio':>8}")
    for name in theirs.figures:
        system, replacement = (min(pair[side].figures[name] for pair in rounds) for side in (0, 1))
        ratio = f"{system / replacement:8.2f}" if replacement else f"{'-':>8}"
        print(f"{name:22}{system:10.1f}{replacement:10.1f}{ratio}")
    for name, checksum in ours.checksums.items():
        if checksum != theirs.checksums[name]:
            print(f"{name}: the checksums differ ({theirs.checksums[name]} and {checksum}); see docs/compatibility.md")


def cost_and_output(command: list[str], scratch: str) -> tuple[Cost, float]:
    """Runs the command in an empty folder. The number is how many MiB it wrote to `out` there."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return cost(command, folder), sum(it.stat().st_size for it in Path(folder).rglob("*") if it.is_file()) / 2**20


def tep(options: argparse.Namespace) -> None:
    """tep beside stock trace-cmd 3.4. The first trace is timed; memory is measured on each, and has a limit."""
    ours = {name: [options.tep, *TEP_JOBS[name].arguments] for name in options.job}
    commands = {"trace-cmd": [options.peer, "forky", "trace-cmd", "report"], **ours}
    if "stat" in ours:
        commands["--profile"] = [*commands["trace-cmd"], "--profile"]
    timed = options.traces[0]
    rounds = [{name: cost_and_output([*command, timed], options.scratch) for name, command in commands.items()}
              for _ in range(TEP_RUNS)]
    best = {name: min(costs[name] for costs in rounds) for name in commands}

    print(f"{Path(timed).name}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, "
          f"best of {TEP_RUNS}")
    for name, ((seconds, cpu_seconds, _), output_mib) in best.items():
        ratio = best["--profile" if name == "stat" else "trace-cmd"][0].seconds / seconds
        written = f"  {output_mib:.0f} MiB written" if output_mib else ""
        print(f"{name:10}{seconds:7.3f} s  {cpu_seconds:6.2f} s of CPU  {ratio:5.1f} times as fast{written}")

    for name, command in ours.items():
        peaks = {path: cost_and_output([*command, path], options.scratch)[0].peak_mib for path in options.traces}
        print(f"{name:10}" + ", ".join(f"{peak:.0f} MiB on {Path(path).name}" for path, peak in peaks.items()))
        if max(peaks.values()) >= TEP_JOBS[name].most_mib:
            sys.exit(f"{name} needs {TEP_JOBS[name].most_mib} MiB or more")


def window(options: argparse.Namespace) -> None:
    """The JSON of each trace's last 50 ms, beside that of the whole of the first."""
    def best(*arguments: str) -> float:
        return min(cost([options.tep, "export", "json", *arguments]).seconds for _ in range(TEP_RUNS))

    whole = best(options.traces[0])
    for trace in options.traces:
        shown = subprocess.check_output([options.tep, "report", "-t", "--last-event", trace], text=True)
        seconds = best(trace, "--since", f"{max(map(float, re.findall(r'[0-9]+[.][0-9]+', shown))) - 0.05:.9f}")
        print(f"the last 50 ms of {Path(trace).name}: {seconds:.3f} s, {whole / seconds:.1f} times as fast")


def absolute(path: str) -> str:
    return os.path.abspath(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    subjects = parser.add_subparsers(required=True)

    def subject(run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        own = subjects.add_parser(run.__name__, help=run.__doc__)
        own.set_defaults(run=run)
        return own

    own = subject(library)
    own.add_argument("calls", help="the program built from capi-tests/bench/calls.c")
    own.add_argument("folder", help="the folder of our library")
    own.add_argument("trace")
    own.add_argument("runner", nargs=argparse.REMAINDER, help="a command to run both sides under")

    own = subject(tep)
    own.add_argument("--job", action="append", choices=TEP_JOBS, required=True)
    own.add_argument("peer", type=absolute, help="the tool that runs trace-cmd 3.4")
    own.add_argument("tep", type=absolute)
    own.add_argument("scratch", type=absolute)
    own.add_argument("traces", type=absolute, nargs="+")

    own = subject(window)
    own.add_argument("tep")
    own.add_argument("traces", nargs="+")

    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
