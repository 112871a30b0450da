"""Runs the system's trace-cmd on a trace with the system's libtraceevent and with ours.

usage: compare.py LIB_DIR TRACE
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from differences import Tally, compare, excerpts, shown

SONAME = "libtraceevent.so.1"
MOST_ROUNDS = 5
# No further round of timing starts after this much CPU time.
ENOUGH_SECONDS = 20
# Below this, starting trace-cmd takes a good part of the time.
SHORT_SECONDS = 0.2


class Failure(Exception):
    """There can be no comparison. The text says why."""


@dataclass(frozen=True)
class Outcome:
    library: Path
    plugins: int
    status: int
    errors: bytes
    seconds: float

    def ending(self) -> str:
        how = f"failed with status {self.status}" if self.status > 0 else f"died ({signal.strsignal(-self.status)})"
        return "\n  ".join([how, *map(shown, self.errors.splitlines()[-5:])])


class Report:
    """A running `trace-cmd report`, on the library in `folder` or else on the system's."""

    def __init__(self, trace: str, folder: Path | None, output: int) -> None:
        self.folder = folder
        self.scratch = tempfile.TemporaryDirectory()
        self.errors = tempfile.TemporaryFile()
        environment = os.environ | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{self.scratch.name}/loader"}
        environment.pop("LD_LIBRARY_PATH", None)
        if folder:
            environment["LD_LIBRARY_PATH"] = str(folder)
        self.process = subprocess.Popen(["trace-cmd", "report", "-i", trace], env=environment,
                                        stdin=subprocess.DEVNULL, stdout=output, stderr=self.errors)

    def finish(self) -> Outcome:
        """Waits for the end, and has the loader's log prove which library was used."""
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        with self.scratch, self.errors:
            log = b"".join(path.read_bytes() for path in Path(self.scratch.name).iterdir())
            self.errors.seek(0)
            errors = self.errors.read()
        loaded = {Path(os.fsdecode(path)) for path in re.findall(rb"calling init: (.*)", log)}
        library = next((path for path in loaded if path.name.startswith(SONAME)), None)
        if not library:
            raise Failure(f"glibc's loader does not report that {shutil.which('trace-cmd')} loads {SONAME}. "
                          f"Use a trace-cmd that is linked with the shared library. {shown(errors)}")
        if self.folder and library.parent != self.folder:
            raise Failure(f"trace-cmd loads {library} in spite of LD_LIBRARY_PATH={self.folder}")
        if not self.folder and b"libtraceevent-rs " in library.read_bytes():
            raise Failure(f"the system's {library} is libtraceevent-rs too. Compare where the original is installed")
        plugins = sum(path.parent.match("traceevent/plugins") for path in loaded)
        return Outcome(library, plugins, self.process.returncode, errors, usage.ru_utime + usage.ru_stime)


def best_times(trace: str, folder: Path) -> tuple[float, float, int]:
    """The least CPU time on the system's library and on ours, and the number of alternating rounds."""
    rounds: list[list[float]] = []
    while len(rounds) < MOST_ROUNDS and sum(system + ours for system, ours in rounds) < ENOUGH_SECONDS:
        outcomes = [Report(trace, side, subprocess.DEVNULL).finish() for side in (None, folder)]
        for outcome in outcomes:
            if outcome.status:
                raise Failure(f"in a timed run on {outcome.library}, trace-cmd {outcome.ending()}")
        rounds.append([outcome.seconds for outcome in outcomes])
    return min(system for system, _ in rounds), min(ours for _, ours in rounds), len(rounds)


def print_times(trace: str, folder: Path) -> None:
    system, ours, rounds = best_times(trace, folder)
    print(f"CPU time, best of {rounds}: system {system:.3f} s, ours {ours:.3f} s. "
          f"Ours is {system / ours:.2f} times as fast.")
    if system < SHORT_SECONDS:
        print("This trace is so short that the ratio is mostly that of starting trace-cmd.")


def print_differences(tally: Tally) -> None:
    differing = {name: kind for name, kind in tally.items() if kind.example}
    records = sum(kind.records for kind in tally.values())
    if not differing:
        print(f"The two reports are the same: {records:,} entries of {len(tally):,} kinds.")
        return
    print(f"{sum(kind.differing for kind in differing.values()):,} of {records:,} entries differ, "
          f"in {len(differing):,} of {len(tally):,} kinds. docs/compatibility.md has the reasons.")
    for name, kind in sorted(differing.items(), key=lambda item: (-item[1].differing, item[0])):
        assert kind.example
        system, ours = excerpts(*kind.example)
        print(f"\n{shown(name)}: {kind.differing:,} of {kind.records:,}\n  system: {system}\n  ours:   {ours}")


def main(folder: Path, trace: str) -> int:
    if not shutil.which("trace-cmd"):
        raise Failure("trace-cmd is not installed; install your distribution's package")
    reports = [Report(trace, side, subprocess.PIPE) for side in (None, folder)]
    system_text, our_text = (report.process.stdout for report in reports)
    assert system_text and our_text
    tally = compare(system_text, our_text)
    system, ours = (report.finish() for report in reports)

    for name, outcome in ("system:", system), ("ours:  ", ours):
        print(f"{name} {outcome.library.resolve()}, with {outcome.plugins} plugins", flush=True)
    if system.status and ours.status and not tally:
        raise Failure(f"trace-cmd reads {trace} with neither library. Is it a trace.dat? It {ours.ending()}")
    if not system.plugins:
        print("The system's plugins are not installed, so the events that ours print will differ.")
    print()
    for name, outcome in ("the system's library", system), ("ours", ours):
        if outcome.status:
            print(f"On {name}, trace-cmd {outcome.ending()}")
    if not system.status and not ours.status:
        print_times(trace, folder)
    print()
    print_differences(tally)
    return 1 if ours.status else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2]))
    except Failure as failure:
        sys.exit(f"compare: {failure}")
