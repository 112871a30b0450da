"""Compares our plugins with Debian's of libtraceevent 1.9.0, on the corpus and on seeded records.

usage: against_debian.py SHARED LIB_FOLDER REPLAY
"""

import itertools
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import events
from script import MACHINES

DEBIAN_PLUGINS = "/usr/lib/x86_64-linux-gnu/traceevent/plugins"
RECORDS_PER_CASE = 150
OPTION_SETS = [" ".join(chosen) for count in range(4)
               for chosen in itertools.combinations(("parent", "indent", "offset"), count)]


def negative(match: re.Match[str]) -> str:
    value = int(match[0])
    return str(value - 2**32) if 2**31 <= value < 2**32 else match[0]


def negative_cpu(match: re.Match[str]) -> str:
    return f"{int(negative(match)):03d}"


# The corrections of docs/plugins.md that these inputs meet: the events, what Debian's plugin
# prints, and what ours prints in its place.
CORRECTIONS: list[tuple[str, str, Callable[[re.Match[str]], str]]] = [
    ("sched_", r"(?<=CPU:)\d{10}", negative_cpu),
    ("sched_", r"\b\d{10}\b(?!\.)", negative),
    ("tlb_flush", r"(?<=\()\d{10}", negative),
    ("tlb_flush 4", r"(?<=pages=)\d{10}", negative),
    ("hrtimer_", r"(?<=/0x)f{8}[0-9a-f]{8}", lambda match: f"{2**64 - int(match[0], 16):x}"),
    ("raw_data 4", r"(?<!#)((?: \w\w){4})(?: \w\w){4}", lambda match: match[1]),
    ("kvm_mmu_", r"\\x00$", lambda _: ""),
]

# What only one side can say, and is left out of both: a page's role and frame, and the reasons for
# a flush that Debian's plugin has no name for. `real_formats` checks both.
UNLIKE = r"(?<= q\d) .*(?= root \d)|(?<=sync) gfn \w+$|(?<=reason=)[\w ]*(?= \([45]\)$)"


def corrected(line: str, event: str, long_size: int) -> str:
    for events_prefix, wrong, right in CORRECTIONS:
        if f"{event} {long_size}".startswith(events_prefix):
            line = re.sub(wrong, right, line)
    return line


def run(command: list[str], script: str = "") -> list[str]:
    done = subprocess.run(command, input=script.encode(), capture_output=True, timeout=300)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}: status {done.returncode}\n{done.stderr.decode()}")
    return (done.stdout + done.stderr).decode("latin-1").split("\n")[:-1]


def report(title: str, pairs: Iterator[tuple[str, str, str]], left_out: str = UNLIKE) -> int:
    """Takes (case, expected, ours) for each line, and shows the first difference of each case."""
    lines, failed = 0, set()
    for case, expected, ours in pairs:
        lines += 1
        if expected != ours and case not in failed and re.sub(left_out, "", expected) != re.sub(left_out, "", ours):
            failed.add(case)
            print(f"{case}\n  expected: {expected}\n      ours: {ours}")
    print(f"{title}: {lines} lines, {len(failed)} cases differ")
    return len(failed) if lines else 1


def constructed(peer: list[str], lib: Path, replay: str) -> Iterator[tuple[str, str, str]]:
    rng = random.Random(1)
    script, cases = ["library"], []
    for machine, event in itertools.product(MACHINES, events.EVENTS):
        for options in OPTION_SETS if event in events.WITH_OPTIONS else ["indent"]:
            commands = []
            for _ in range(RECORDS_PER_CASE):
                values = events.values(event, machine, rng)
                data = event.record(machine, values).hex()
                commands.append(f"record {rng.randrange(3)} {rng.getrandbits(52)} {data}")
                pids = [pid for field, pid in values.items() if field.endswith("pid")]
                commands += [f"comm {pid % 2**31}" for pid in pids if isinstance(pid, int)]
            script += event.start(machine, options) + commands + ["options"]
            cases += [(event, machine, options)] * (len(commands) + 1)
    text = "\n".join(script) + "\n"
    their_lib, *theirs = run([*peer, replay, DEBIAN_PLUGINS], text)
    our_lib, *ours = run([*peer, "--lib", str(lib), replay, str(lib / "traceevent/plugins")], text)
    if Path(our_lib).parent != lib or their_lib == our_lib:
        sys.exit(f"the wrong libraries were loaded: {their_lib} and {our_lib}")
    _, *on_original = run([*peer, replay, str(lib / "traceevent/plugins")], text)
    for (event, machine, options), their_line, *our_lines in zip(cases, theirs, ours, on_original, strict=True):
        expected = corrected(their_line, event.name, machine.long_size)
        for library, our_line in zip(("our library", "1.9.0"), our_lines):
            yield f"{event.name} {machine} {options} on {library}", expected, our_line


def twins(peer: list[str], lib: Path, replay: str) -> Iterator[tuple[str, str, str]]:
    """The original library unregisters a handler only from the event of its name with the lowest id."""
    machine, event = MACHINES[0], events.SCHED_WAKEUP
    first, second = (f"record 0 0 {event.record(machine, {'common_type': id}).hex()}" for id in (1, 0))
    twin = f"format sched {event.text(machine).replace('ID: 1', 'ID: 0').encode().hex()}"
    script = "\n".join([*event.start(machine), twin, first, second, "unload", first, ""])
    lines = run([*peer, replay, str(lib / "traceevent/plugins")], script)
    for expected, line in zip([":0 [0] CPU:000", "print format", "print format"], lines, strict=True):
        yield "twins on 1.9.0", expected, line


def real_record(text: str, **values: int) -> str:
    """The command that prints a record of an x86 format, with these values of at most 32 bits."""
    offsets = {name: int(offset) for name, offset in re.findall(r"(\w+);\toffset:(\d+)", text)}
    data = bytearray(128)
    struct.pack_into("<H", data, 0, int(re.findall(r"ID: (\d+)", text)[0]))
    for name in values.keys() & offsets.keys():
        struct.pack_into("<I", data, offsets[name], values[name])
    return f"record 0 0 {data.hex()}"


def real_formats(peer: list[str], lib: Path, replay: str, kernel: Path) -> Iterator[tuple[str, str, str]]:
    """Each reason has the name that Debian's plugin gives it, or else the format's. With BTF, a
    page's role is read as its kernel lays it out."""
    listing = "\n".join(run([*peer, "trace-cmd", "dump", "--events", "-i", str(kernel / "markers.dat")]))
    ours, on_ours = str(lib / "traceevent/plugins"), [*peer, "--lib", str(lib)]

    def format_of(event: str) -> str:
        return str(re.findall(rf"(?s)name: {event}\n.*?print fmt: [^\n]*\n", listing)[0])

    def script(system: str, text: str, commands: list[str]) -> str:
        return "\n".join(["machine little 8", f"format {system} {text.encode().hex()}", *commands, ""])

    for system, event, isa in ("tlb", "tlb_flush", 0), ("kvm", "kvm_exit", 1), ("kvm", "kvm_exit", 2):
        text = format_of(event)
        table = re.findall(r'\{ ([\da-fx +]+)(?:ull)?, "([^"]*)" \}', text.split("__print_")[max(isa, 1)])
        codes = [sum(int(term, 0) for term in key.split("+")) for key, _ in table]
        commands = script(system, text, [real_record(text, isa=isa, reason=code, exit_reason=code) for code in codes])
        theirs = run([*peer, replay, DEBIAN_PLUGINS], commands)
        for runner in peer, on_ours:
            for (_, name), their_line, line in zip(table, theirs, run([*runner, replay, ours], commands), strict=True):
                expected = re.sub(r"UNKNOWN \(\d+\)|(?<=reason=)(?= )", name, their_line)
                yield f"{kernel.name} {event} {isa} {runner[2:]}", expected, line

    with tarfile.open(kernel / "kernel.tar.xz") as archive:
        btf = archive.extractfile("kernel/btf/vmlinux")
        load_btf = f"btf {btf.read().hex() if btf else ''}"
    text = format_of("kvm_mmu_get_page")
    # Bit 11 is `invalid` in 6.1, and the last bit of `access` in 7.2.
    page = real_record(text, gfn=0x100, role=4 | 1 << 11)
    flags = "--- invalid" if "6.1" in kernel.name else "---x"
    for commands, expected in (
            (script("kvmmmu", text, [page]), "existing sp gfn 100 4 q0 WORD: 00000804 root 0 sync gen 0"),
            (script("kvmmmu", text, [load_btf, page]),
             f"sp gen 0 gfn 100 l4 8-byte q0 {flags} !nxe ad root 0 sync existing")):
        yield f"{kernel.name} role", expected, run([*on_ours, replay, ours], commands)[0]


def corpus(peer: list[str], lib: Path, alone: Path, folder: Path) -> Iterator[tuple[str, str, str]]:
    def trace_cmd(library: Path, *arguments: str) -> list[str]:
        return run([*peer, "--lib", str(library), "trace-cmd", "report", *arguments])

    traces = sorted(folder.glob("*/*.dat"))
    for library, plugins in (alone, DEBIAN_PLUGINS), (lib, str(lib / "traceevent/plugins")):
        log = "\n".join(trace_cmd(library, "-V", str(folder / "s390x-6.1/v7-plain.dat")))
        loaded = re.findall(r"registering plugin: (.*)/plugin_\w+\.so", log)
        if [os.path.normpath(path) for path in loaded if "traceevent" in path] != [plugins] * 13:
            sys.exit(f"expected 13 plugins from {plugins}, but got these: {loaded}")

    runs = [[str(trace)] for trace in traces]
    for trace in traces:
        if trace.name in ("function.dat", "markers.dat"):
            runs += [["-O", option, str(trace)] for option in ("parent", "indent=0", "offset")]
    for arguments in runs:
        long_size = 4 if "arm" in arguments[-1] and "arm64" not in arguments[-1] else 8
        theirs, ours = trace_cmd(alone, *arguments), trace_cmd(lib, *arguments)
        for their_line, our_line in itertools.zip_longest(theirs, ours, fillvalue="(no line)"):
            if their_line != our_line and (parts := re.match(r"(.*?\d: (\w+): )(.*)", their_line)):
                their_line = parts[1] + corrected(parts[3], parts[2], long_size)
            # Debian's plugin prints jiffies as if they were milliseconds.
            yield " ".join(arguments), their_line, re.sub(r"jiffies_to_msecs\((\d+)\)", r"\1", our_line)


def main() -> int:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    shared, lib, replay = (Path(argument).resolve() for argument in sys.argv[1:])
    peer = [str(shared / "tools/peer"), "forky"]
    failures = report("constructed records", constructed(peer, lib, str(replay)))
    failures += report("unloading", twins(peer, lib, str(replay)))
    for kernel in "x86_64-6.1-rt", "x86_64-7.2":
        failures += report(kernel, real_formats(peer, lib, str(replay), shared / "corpus" / kernel), left_out="")
    with tempfile.TemporaryDirectory() as alone:
        shutil.copy(lib / "libtraceevent.so.1", alone)
        failures += report("corpus", corpus(peer, lib, Path(alone), shared / "corpus"))
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
