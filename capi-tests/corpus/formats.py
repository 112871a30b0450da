#!/usr/bin/env python3
"""Compares what a program sees of every real format on our library and on libtraceevent 1.9.0, and
runs perf's Python engine on every recording of tracepoints.

Every difference must be one of format_corrections.py, and every entry there must be needed.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from format_corrections import CORRECTIONS, NOT_PARSED, judge
from kernel_formats import Kernel, of_android, of_corpus
from peers import SONAME, SYSTEM_LIBRARIES, Failure, Peer


def dump(peer: Peer, program: Path, kernel: Kernel) -> list[bytes]:
    formats = "".join(f"{it.system}\0{it.text}\0" for it in kernel.formats).encode("latin-1")
    done = subprocess.run(peer.command(program, str(kernel.long_size)), input=formats, capture_output=True, timeout=600)
    lines = done.stdout.split(b"\n")[:-1]
    if done.returncode or len(lines) != len(kernel.formats):
        name = next((it.name for it in kernel.formats[len(lines):]), "the end")
        raise Failure(f"{peer.folder}: status {done.returncode} at {name} of {kernel.name}")
    return lines


def check_formats(original: Peer, ours: Peer, program: Path, shared: Path) -> int:
    """Return the number of failures."""
    used: Counter[str] = Counter()
    count = failed = 0
    for kernel in *of_corpus(original, shared), *of_android(shared):
        count += len(kernel.formats)
        for it, was, now in zip(kernel.formats, dump(original, program, kernel), dump(ours, program, kernel)):
            if was == now:
                continue
            reasons, unexplained = judge(json.loads(was), json.loads(now), it.text)
            used.update(reasons)
            failed += bool(unexplained)
            for difference in unexplained[:1]:
                print(f"FAILED {kernel.name} {it.system}/{it.name}: {difference.member or 'the tree'}")
                print("    1.9.0 {!s:.600}\n    ours  {!s:.600}".format(*difference.values))
    for reason in NOT_PARSED, *CORRECTIONS.values():
        print(f"{used[reason]:6} {reason}" if used[reason] else f"FAILED no format needs: {reason}")
        failed += not used[reason]
    print(f"{count} formats compared, {failed} failed")
    return failed


def scripted_events(peer: Peer, data: Path, script: str | None) -> list[str]:
    """Return the events that a script prints. Without one, perf writes it for the recording."""
    with tempfile.TemporaryDirectory() as folder:
        if script:
            Path(folder, "perf-script.py").write_text(script)
        else:
            peer.run("perf", "script", "-f", "-g", "python", "-i", data, cwd=Path(folder))
        text = peer.run("perf", "script", "-f", "-s", "perf-script.py", "-i", data, cwd=Path(folder)).text
    return re.findall(r"(?m)^\w+__\w+(?: +\d+ [\d.]+)?", text)


def check_perf(original: Peer, ours: Peer, shared: Path) -> int:
    """Where perf's scripts work on 1.9.0, they print the same events on ours."""
    passed = failed = 0
    # perf writes a script that Python refuses if a field is called `from`; the second one always runs.
    scripts = None, "def trace_unhandled(name, *_): print(name)"
    for data, script in itertools.product(sorted(shared.glob("**/*perf*.data")), scripts):
        try:
            wanted = scripted_events(original, data, script)
        except Failure as failure:
            print(f"not on 1.9.0 either: {data.relative_to(shared)}: {str(failure).splitlines()[-1]}")
            continue
        try:
            if scripted_events(ours, data, script) != wanted:
                raise Failure("the script prints other events than on 1.9.0")
            passed += bool(wanted)
        except Failure as failure:
            print(f"FAILED {data}: {failure}")
            failed += 1
    print(f"{passed} runs of perf's scripts printed the same events, {failed} failed")
    return failed if passed else failed + 1


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares parsed formats with those of libtraceevent 1.9.0.")
    parser.add_argument("shared", type=Path, help="the folder with corpus/, public/ and tools/")
    parser.add_argument("lib", type=Path, help="the folder with our library and its plugins")
    parser.add_argument("program", type=Path, help="dump_formats.c, compiled")
    options = parser.parse_args()
    shared, program = options.shared.resolve(), options.program.resolve()
    tool = shared / "tools/peer"
    with tempfile.TemporaryDirectory() as folder:
        original, ours = Peer(tool, "forky", Path(folder)), Peer(tool, "forky", options.lib.resolve())
        subprocess.run([tool, "forky", "cp", f"{SYSTEM_LIBRARIES}/{SONAME}.9.0", original.folder / SONAME], check=True)
        for peer in original, ours:
            peer.prove_library(program)
            peer.prove_library("perf", "--version")
        return int(check_formats(original, ours, program, shared) + check_perf(original, ours, shared) > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"formats: {error}")
