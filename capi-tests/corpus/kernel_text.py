"""Compares our text with the kernel's own, and with the expected text of the one-event cases.

usage: kernel_text.py SHARED LIBRARY_FOLDER
"""

import subprocess
import sys
import tomllib
from pathlib import Path

MOST_UNPARSED = 2  # applespi_irq_received, whose print format is empty, in two kernels
MOST_WRONG_WITH_FOLDERS = 49
Kind = tuple[str, str, str]


def listed_kinds() -> set[Kind]:
    listed = tomllib.loads(Path(__file__).with_name("missing_facts.toml").read_text())
    return {
        (label, machine, event)
        for label in ("wrong", "regressed")
        for group in listed[label]
        for event, machines in group["kinds"].items()
        for machine in machines.split()
    }


def differences(shared: Path, library: Path, names: list[str], expected: set[Kind]) -> list[str]:
    """What is amiss in the recordings with these names."""
    files = sorted(file for name in names for file in (shared / "corpus").glob(f"*/{name}.dat"))
    command = [shared / "tools/kernel-diff", Path("--lib"), library, Path("-v"), *files]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(f"{', '.join(names)}: {lines[-1]}")

    found: dict[Kind, str] = {}
    for number, line in enumerate(lines):
        if line.startswith(("wrong ", "regressed ")):
            label, machine, event = line.split()
            found[label, machine, event] = "\n".join(lines[number:][:3])
    problems = [example for kind, example in found.items() if kind not in expected]
    problems += [f"listed, but right: {' '.join(kind)}" for kind in sorted(expected - found.keys())]
    unparsed = [line for line in lines if line.startswith("unparsed ")]
    return problems + (unparsed if len(unparsed) > MOST_UNPARSED else [])


def with_folders(shared: Path, library: Path) -> list[str]:
    """The same with each machine's kernel folder. Only that of s390x lacks BTF."""
    files = sorted(file for name in ("wide", "busy") for file in (shared / "corpus").glob(f"*/{name}.dat"))
    command = [shared / "tools/kernel-diff", Path("--lib"), library, Path("--facts"), Path("-v"), *files]
    *lines, total = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(f"with kernel folders: {total}")
    problems = [line for line in lines if line.startswith("regressed ") and "s390x" not in line]
    return problems + ([total] if int(total.split("wrong=")[1].split()[0]) > MOST_WRONG_WITH_FOLDERS else [])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    shared, library = map(Path, sys.argv[1:])
    # 1.9.0 fails most of these, so they also show which library the tools load.
    subprocess.run([shared / "tools/run-cases", library], check=True)
    subprocess.run([shared / "tools/run-cases", library, shared / "faults/cases"], check=True)
    problems = differences(shared, library, ["wide", "busy"], listed_kinds())
    problems += differences(shared, library, ["markers"], set())
    problems += with_folders(shared, library)
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
