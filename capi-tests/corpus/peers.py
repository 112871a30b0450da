"""Runs Debian's unmodified programs on libtraceevent 1.9.0 or on our library."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

SONAME = "libtraceevent.so.1"
SYSTEM_LIBRARIES = "/usr/lib/x86_64-linux-gnu"


class Failure(Exception):
    """A program did not run as it should."""


@dataclass(frozen=True)
class Output:
    status: int
    text: str
    errors: str


@dataclass(frozen=True)
class Peer:
    """A Debian release, with the library in `folder` in place of its own."""

    tool: Path
    suite: str
    folder: Path

    def command(self, *arguments: str | Path) -> list[str]:
        return [str(word) for word in (self.tool, self.suite, "--lib", self.folder, *arguments)]

    def attempt(self, *arguments: str | Path, cwd: Path | None = None) -> Output:
        done = subprocess.run(self.command(*arguments), capture_output=True, cwd=cwd, timeout=600)
        return Output(done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1"))

    def run(self, *arguments: str | Path, cwd: Path | None = None) -> Output:
        output = self.attempt(*arguments, cwd=cwd)
        if output.status:
            raise Failure(f"status {output.status} from {' '.join(self.command(*arguments))}\n{output.errors[-500:]}")
        return output

    def prove_library(self, *arguments: str | Path) -> None:
        """Fail unless the program initialises the library in `folder`, and no other of that name."""
        log = self.attempt("env", "LD_DEBUG=files", *arguments).errors
        loaded = {line.split()[-1] for line in log.splitlines() if "calling init:" in line and SONAME in line}
        if loaded != {str(self.folder / SONAME)}:
            raise Failure(f"{arguments[0]} loaded {loaded or 'nothing'} instead of {self.folder / SONAME}")

    def prove_debian_plugins(self, trace: Path) -> None:
        output = self.run("trace-cmd", "report", "-V", trace)
        if f"{SYSTEM_LIBRARIES}/traceevent/plugins/plugin_sched_switch.so" not in output.text + output.errors:
            raise Failure(f"trace-cmd did not load Debian's plugins with the library in {self.folder}")
