"""Times the exports against stock trace-cmd 3.4, and measures their memory. `make bench-export` runs it.

usage: bench.py SHARED TEP SCRATCH TRACE...

Times are for bench.dat: the best of alternating runs. trace-cmd's text and the JSON are thrown away; CTF and Parquet
are written under SCRATCH. Memory is the peak resident set, which includes the heap, on bench.dat and each TRACE.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

RUNS = 5
MOST_MIB = {"json": 100, "ctf": 256, "parquet": 256}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output_mib: float


def cost(command: list[str], scratch: str) -> Cost:
    """Runs the command in an empty folder. A child's own peak starts at its parent's size, so `time` is put between."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder, tempfile.NamedTemporaryFile("r") as figures:
        start = time.perf_counter()
        subprocess.run(["time", "--format=%U %S %M", f"--output={figures.name}", *command],
                       cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - start
        user, system, peak_kib = map(float, figures.read().split())
        size = sum(path.stat().st_size for path in Path(folder).glob("out/*"))
    return Cost(seconds, user + system, peak_kib / 2**10, size / 2**20)


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    shared, tep, scratch, *others = (os.path.abspath(path) for path in sys.argv[1:])
    trace = f"{shared}/corpus/bench.dat"
    ours = {kind: [tep, "export", kind, *([] if kind == "json" else ["-o", "out"])] for kind in MOST_MIB}
    commands = {"trace-cmd": [f"{shared}/tools/peer", "forky", "trace-cmd", "report"], **ours}

    rounds = [{name: cost([*command, trace], scratch) for name, command in commands.items()} for _ in range(RUNS)]
    best = {name: min(costs[name] for costs in rounds) for name in commands}
    print(f"bench.dat, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, best of {RUNS}")
    for name, (seconds, cpu_seconds, _, output_mib) in best.items():
        ratio = best["trace-cmd"].seconds / seconds
        written = f"  {output_mib:.0f} MiB written" if output_mib else ""
        print(f"{name:10}{seconds:7.3f} s  {cpu_seconds:6.2f} s of CPU  {ratio:5.1f} times as fast{written}")

    for kind, command in ours.items():
        peaks = {Path(path).name: cost([*command, path], scratch).peak_mib for path in [trace, *others]}
        print(f"{kind:10}" + ", ".join(f"{peak:.0f} MiB on {name}" for name, peak in peaks.items()))
        if max(peaks.values()) >= MOST_MIB[kind]:
            sys.exit(f"{kind} needs {MOST_MIB[kind]} MiB or more")


if __name__ == "__main__":
    main()
