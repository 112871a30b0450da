"""Times our library beside the system's libtraceevent: the best of alternating runs.

usage: compare.py CALLS LIBRARY_FOLDER TRACE [RUNNER...]
"""

import os
import subprocess
import sys
from pathlib import Path

RUNS = 3
Figures = dict[str, float]


def report(prefix: list[str], trace: str) -> Figures:
    """The CPU time and peak memory of trace-cmd on the whole trace."""
    process = subprocess.Popen([*prefix, "trace-cmd", "report", "-i", trace], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"trace-cmd report failed on {trace}")
    return {"report, ms": (usage.ru_utime + usage.ru_stime) * 1000, "report, MiB": usage.ru_maxrss / 1024}


def run(prefix: list[str], calls: str, trace: str) -> tuple[str, Figures, dict[str, int]]:
    """The library that was loaded, its figures, and a checksum of the work behind each."""
    library, *lines = subprocess.check_output([*prefix, calls, trace], text=True).splitlines()
    rows = [line.split() for line in lines]
    figures = {f"{name}, ns": float(time) for name, time, _ in rows}
    return library, figures | report(prefix, trace), {name: int(checksum) for name, _, checksum in rows}


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    calls, folder, trace, *runner = sys.argv[1:]
    folder = str(Path(folder).resolve())
    sides = [[*runner, "env", "-u", "LD_LIBRARY_PATH"], [*runner, "env", f"LD_LIBRARY_PATH={folder}"]]
    rounds = [[run(side, calls, trace) for side in sides] for _ in range(RUNS)]

    (theirs, figures, expected), (ours, _, checksums) = rounds[0]
    if not ours.startswith(folder) or theirs.startswith(folder):
        sys.exit(f"the wrong libraries were loaded: {theirs} and {ours}")
    print(f"system: {theirs}\nours:   {ours}\n\n{'':22}{'system':>10}{'ours':>10}{'ratio':>8}")
    for name in figures:
        system, replacement = (min(pair[side][1][name] for pair in rounds) for side in (0, 1))
        print(f"{name:22}{system:10.1f}{replacement:10.1f}{system / replacement:8.2f}")
    for name, checksum in checksums.items():
        if checksum != expected[name]:
            print(f"{name}: the checksums differ ({expected[name]} and {checksum}); see docs/compatibility.md")


if __name__ == "__main__":
    main()
