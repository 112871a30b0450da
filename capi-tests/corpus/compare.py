#!/usr/bin/env python3
"""Compares what Debian's trace-cmd, perf and Python print on our library and on libtraceevent 1.9.0.

Every difference must be one of corrections.toml, and every entry there must be needed.
"""

import argparse
import lzma
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corrections import Verdict, judge, load
from peers import SONAME, SYSTEM_LIBRARIES, Failure, Peer

HERE = Path(__file__).resolve().parent
CORRECTIONS = load(HERE / "corrections.toml")
# Together they keep some records of every recording, and use each kind of test.
FILTERS = ('sched_switch: prev_state != 0 && next_comm !~ "^swapper"', "kmem, timer: common_pid > 20 && CPU == 1",
           'block: nr_sector >= 8 && rwbs =~ "w"',
           'ftrace: common_pid & 1 || ip =~ "lock"', 'irq, syscalls: COMM == "sh" || !(common_preempt_count < 1)')
MODES = ((), ("-t",), ("-l",), ("-N",), ("-R",))
BENCH_BYTES = 30_000_000


@dataclass(frozen=True)
class Sides:
    original: Peer
    ours: Peer


def compare(sides: Sides, report: Callable[[Peer], str]) -> Verdict:
    verdict = judge(report(sides.original), report(sides.ours), CORRECTIONS)
    if not verdict.records:
        raise Failure("no record was printed")
    return verdict


def output_of(arguments: tuple[str | Path, ...], peer: Peer) -> str:
    output = peer.run(*arguments)
    return output.errors + output.text


def filtered_report(trace: Path, peer: Peer) -> str:
    # trace-cmd frees its filter once for each buffer, and so dies after printing a file with two.
    # Line buffering saves the output from that.
    two_buffers = trace.name == "markers.dat"
    systems = peer.run("trace-cmd", "dump", "--systems", trace).text.split() + ["ftrace"]
    command: list[str | Path] = ["stdbuf", "-oL"] if two_buffers else []
    command += ["trace-cmd", "report"]
    for rule in FILTERS:
        if all(name.strip() in systems for name in rule.partition(":")[0].replace("_switch", "").split(",")):
            command += ["-F", rule]
    output = peer.attempt(*command, trace)
    if output.status and not (two_buffers and -output.status in (signal.SIGSEGV, signal.SIGABRT)):
        raise Failure(f"status {output.status}: {output.errors[-500:]}")
    return output.text


def start_of_report(trace: Path, peer: Peer) -> str:
    with subprocess.Popen(peer.command("trace-cmd", "report", trace), stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines = process.stdout.read(BENCH_BYTES).decode("latin-1").split("\n")
        process.kill()
    # Corrections change the length of the text, so the two sides are cut at the same line.
    return "\n".join(lines[:BENCH_BYTES // 200])


def generated_script(data: Path, peer: Peer) -> tuple[str, str]:
    """Return the script that `perf script -g python` writes, and what that script prints."""
    with tempfile.TemporaryDirectory() as folder:
        peer.run("perf", "script", "-g", "python", "-i", data, cwd=Path(folder))
        printed = peer.run("perf", "script", "-s", "perf-script.py", "-i", data, cwd=Path(folder))
        return Path(folder, "perf-script.py").read_text("latin-1"), printed.errors + printed.text


def same_lines(what: str, original: str, ours: str) -> Verdict:
    if not ours.strip():
        raise Failure(f"{what} is empty")
    verdict = Verdict(records=ours.count("\n"))
    for was, now in zip([*original.split("\n"), "(end)"], [*ours.split("\n"), "(end)"]):
        if was != now:
            verdict.unexplained.setdefault(what, (was, now))
    return verdict


def check_perf_python(sides: Sides, data: Path) -> Verdict:
    original, ours = (generated_script(data, peer) for peer in (sides.original, sides.ours))
    return same_lines("the script and its output", "".join(original), "".join(ours))


def check_markers_py(sides: Sides, script: Path, trace: Path) -> Verdict:
    """1.9.0 cuts a raw marker at its first NUL; ours must show the bytes that the script read itself."""
    def with_every_byte(line: re.Match[str]) -> str:
        payload = line[2].encode().decode("unicode_escape").encode("latin-1")
        return f"{line[1]} printed=' buf=ARRAY[{', '.join(f'{byte:02x}' for byte in payload)}]'"

    original, ours = (peer.run("python3", script, trace).text for peer in (sides.original, sides.ours))
    wanted = re.sub(r"(?m)^(\d+ raw_data .* whole=b'(.*)') printed=.*$", with_every_byte, original)
    return same_lines("markers", wanted, ours)


def check_python_recipe(peer: Peer, trace: Path) -> Verdict:
    """The last Python block of docs/markers.md prints the markers that the kernel printed."""
    recipe = (HERE / "../../docs/markers.md").read_text().split("```python\n")[-1].split("```")[0]
    kernel = lzma.decompress(trace.with_suffix(".kernel.txt.xz").read_bytes()).decode("latin-1")
    wanted = sorted(re.findall(r"(\d+\.\d+): tracing_mark_write: (.*)", kernel), key=lambda found: float(found[0]))
    printed = peer.run("python3", "-X", "utf8", "-c", recipe, trace).text
    return same_lines("the recipe", "".join(text + "\n" for _, text in wanted), printed)


def check_host(peer: Peer, trace: Path) -> Verdict:
    """This machine's own trace-cmd, libc and plugins: the records that it lists on its own library."""
    def listed(**environment: str) -> tuple[str, str]:
        done = subprocess.run(["trace-cmd", "report", trace], env={**os.environ, **environment},
                              capture_output=True, check=True, encoding="latin-1")
        return "\n".join(re.findall(r" \d+\.\d{6}: \w+:", done.stdout)), done.stderr

    ours, log = listed(LD_LIBRARY_PATH=str(peer.folder), LD_DEBUG="files")
    if f"calling init: {peer.folder / SONAME}" not in log:
        raise Failure("trace-cmd did not load our library")
    return same_lines("the list of records", listed()[0], ours)


def checks(shared: Path, scratch: Path, forky: Sides, trixie: Sides) -> Iterator[tuple[str, Callable[[], Verdict]]]:
    corpus = shared / "corpus"
    yield "3.4 report bench.dat", partial(compare, forky, partial(start_of_report, corpus / "bench.dat"))
    for trace in sorted(corpus.glob("*/*.dat")):
        name = trace.relative_to(corpus)
        for mode in MODES:
            report = partial(output_of, ("trace-cmd", "report", *mode, trace))
            yield f"3.4 report {' '.join((*mode, str(name)))}", partial(compare, forky, report)
        yield f"3.4 report -F {name}", partial(compare, forky, partial(filtered_report, trace))
        if trace.stem in ("wide", "markers", "function_graph"):
            yield f"3.3 report {name}", partial(compare, trixie, partial(output_of, ("trace-cmd", "report", trace)))
            yield f"host's report {name}", partial(
                compare, forky, partial(output_of, (scratch / "trace-cmd", "report", trace)))
        if trace.stem == "markers":
            yield f"host's report, natively {name}", partial(check_host, forky.ours, trace)
            yield f"markers.py {name}", partial(check_markers_py, forky, shared / "consumers/markers.py", trace)
            yield f"Python recipe {name}", partial(check_python_recipe, forky.ours, trace)
    for data in sorted(corpus.glob("*/*.data")):
        yield f"perf script {data.name}", partial(compare, forky, partial(output_of, ("perf", "script", "-i", data)))
        yield f"perf script -g python {data.name}", partial(check_perf_python, forky, data)


def prepare(shared: Path, library: Path, scratch: Path) -> tuple[Sides, Sides]:
    """Put each library alone in a folder, so that both use the release's own plugins."""
    tool, folders = shared / "tools/peer", (scratch / "original", scratch / "ours")
    for folder in folders:
        folder.mkdir()
    subprocess.run([tool, "forky", "cp", f"{SYSTEM_LIBRARIES}/libtraceevent.so.1.9.0", folders[0] / SONAME], check=True)
    shutil.copy(library, folders[1] / SONAME)
    # Copied, this machine's trace-cmd can run beside the newer libc that 1.9.0 needs.
    shutil.copy(shutil.which("trace-cmd") or sys.exit("compare: trace-cmd is not installed"), scratch)

    forky, trixie = (Sides(*(Peer(tool, suite, folder) for folder in folders)) for suite in ("forky", "trixie"))
    for peer in (forky.original, forky.ours, trixie.original, trixie.ours):
        peer.prove_library("trace-cmd")
        peer.prove_debian_plugins(shared / "corpus/s390x-6.1/v7-plain.dat")
    forky.ours.prove_library(scratch / "trace-cmd")
    forky.ours.prove_library("perf", "--version")
    forky.ours.prove_library("python3", "-c", "import ctracecmd")
    return forky, trixie


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with corpus/ and tools/")
    parser.add_argument("library", type=Path, help="our libtraceevent.so.1")
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the checks whose names match")
    options = parser.parse_args()

    total, passed, failed = Verdict(), 0, 0
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        shared, scratch = options.shared.resolve(), Path(folder)
        every_check = checks(shared, scratch, *prepare(shared, options.library, scratch))
        for name, job in [(name, pool.submit(check)) for name, check in every_check if re.search(options.only, name)]:
            try:
                verdict = job.result()
            except (Failure, subprocess.SubprocessError) as failure:
                print(f"FAILED {name}: {failure}")
                failed += 1
                continue
            if verdict.unexplained:
                print(f"FAILED {name}: {len(verdict.unexplained)} kinds of difference")
            for event, (was, now) in verdict.unexplained.items():
                if event not in total.unexplained:
                    print(f"  {event}\n    1.9.0 {was[:1500]!a}\n    ours  {now[:1500]!a}")
            total.unexplained |= verdict.unexplained
            total.used |= verdict.used
            total.records += verdict.records
            total.corrected += verdict.corrected
            passed += not verdict.unexplained
            failed += bool(verdict.unexplained)

    for correction in CORRECTIONS if not options.only else ():
        if unused := [event for event in correction.events if (correction, event) not in total.used]:
            print(f"FAILED corrections.toml: {' '.join(unused)} did not need: {correction.reason}")
            failed += 1
    print(f"{total.records} records compared, {total.corrected} of them corrected")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"compare: {error}")
