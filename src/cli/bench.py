"""Times tep against stock trace-cmd 3.4, and measures its memory. `make bench-tep` runs it.

usage: bench.py SHARED TEP LONG.dat

Times are the best of alternating runs, with the output thrown away. Memory is the peak resident
set, which includes the heap.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

RUNS = 5
MOST_MIB = 100


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float


def cost(command: list[str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def peak_mib(command: list[str]) -> float:
    """A child's own figure starts at the size of its parent, so the small `time` is put between."""
    with tempfile.NamedTemporaryFile("r") as figure:
        cost(["time", "--format=%M", f"--output={figure.name}", *command])
        return int(figure.read()) / 1024


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    shared, tep, long_trace = sys.argv[1:]
    trace = f"{shared}/corpus/bench.dat"
    ours = {"tep report": [tep, "report"], "tep export json": [tep, "export", "json"]}
    commands = {"trace-cmd report": [f"{shared}/tools/peer", "forky", "trace-cmd", "report"], **ours}

    rounds = [{name: cost([*command, trace]) for name, command in commands.items()} for _ in range(RUNS)]
    best = {name: min(costs[name] for costs in rounds) for name in commands}
    print(f"bench.dat, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, best of {RUNS}")
    for name, (seconds, cpu_seconds) in best.items():
        ratio = best["trace-cmd report"].seconds / seconds
        print(f"{name:17}{seconds:7.3f} s  {cpu_seconds:7.3f} s of CPU  {ratio:5.1f} times as fast")

    for name, command in ours.items():
        peaks = [peak_mib([*command, path]) for path in (trace, long_trace)]
        print(f"{name:17}{peaks[0]:5.1f} MiB; on a trace ten times as long, {peaks[1]:.1f} MiB")
        if max(peaks) >= MOST_MIB:
            sys.exit(f"{name} needs {MOST_MIB} MiB or more")


if __name__ == "__main__":
    main()
