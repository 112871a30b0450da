"""Prints made-up records of every real format on a 64 KiB stack, and compares with libtraceevent 1.9.0.

usage: print_formats.py SHARED LIBRARY_FOLDER PROGRAM

PROGRAM is print_formats.c, compiled. Where 1.9.0 prints a value or a name, so must we, unless the
format uses something that missing_facts.toml lists as guessed by 1.9.0.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from kernel_formats import Kernel, of_android, of_corpus
from peers import SONAME, SYSTEM_LIBRARIES, Failure, Peer

STACK_KIB = 64
GAVE_UP = ("[FAILED TO PARSE]", "[REFUSED]", "[CRASHED]")
LIMIT = re.compile(r"<\w+ over the limit")
HEX = re.compile(r"0x[0-9a-f]+")
EXTENSION = re.compile(r"0x[0-9a-f]+[g-zA-Z]")
# The event, the value of its numbers, and the text.
Line = list[str]


def print_all(peer: Peer, program: Path, kernel: Kernel, stack_kib: int, btf: bytes = b"") -> tuple[list[Line], int]:
    """Return the lines, and the bytes of stack that were used."""
    with tempfile.TemporaryDirectory() as folder:
        formats, types = Path(folder, "formats"), Path(folder, "btf")
        formats.write_text("".join(f"{it.system}\0{it.text}\0" for it in kernel.formats), "latin-1")
        types.write_bytes(btf)
        order = "big" if "s390x" in kernel.name else "little"
        output = peer.run(program, str(stack_kib), str(kernel.long_size), order, formats, *([types] if btf else []))
    *lines, (_, stack) = (line.split("\t", 2) for line in output.text.removesuffix("\n").split("\n"))
    return lines, int(stack)


def btf_of(shared: Path, kernel: Kernel) -> bytes:
    archive = (shared / kernel.name).with_name("kernel.tar.xz")
    if not archive.exists():
        return b""
    with tarfile.open(archive) as tar:
        return next((file.read() for it in tar if it.name.endswith("/vmlinux") and (file := tar.extractfile(it))), b"")


def names(word: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]+", re.sub("0x[0-9a-f]*", "", word)))


def is_worse(was: str, now: str) -> bool:
    """Whether we give up, lack a value, or print a number for a name, where 1.9.0 does not."""
    if was == now or was.startswith(GAVE_UP):
        return False
    if now.startswith(GAVE_UP) or now.count("?") > was.count("?") or "<outside record>" in now:
        return True
    words = list(zip(was.split(" "), now.split(" "))) if was.count(" ") == now.count(" ") else []
    # 1.9.0 takes every unknown key for 0, so the name that it prints for 0 proves nothing.
    # It also prints the letters of a `%p` extension that it lacks after the address.
    return any(set(HEX.findall(ours)) - {"0x0"} and names(theirs) - names(ours) and not EXTENSION.search(theirs)
               for theirs, ours in words)


def check(original: Peer, ours: Peer, program: Path, shared: Path) -> list[str]:
    listed = tomllib.loads(Path(__file__).with_name("missing_facts.toml").read_text())["guessed"]
    guesses = [re.compile(group["uses"]) for group in listed]
    unused, problems = set(guesses), {}
    count = most_stack = 0
    for kernel in *of_corpus(original, shared), *of_android(shared):
        lines, stack = print_all(ours, program, kernel, STACK_KIB)
        count, most_stack = count + len(kernel.formats), max(most_stack, stack)
        # The other recordings of a kernel add only a few probes.
        if len(kernel.formats) > 1000 and (btf := btf_of(shared, kernel)):
            most_stack = max(most_stack, print_all(ours, program, kernel, STACK_KIB, btf)[1])
        texts = {f"{it.system}/{it.name}": it.text for it in kernel.formats}
        theirs = {(event, value): text for event, value, text in print_all(original, program, kernel, 8192)[0]}
        for event, value, now in lines:
            was = theirs.get((event, value), GAVE_UP[1])
            if LIMIT.search(now) or is_worse(was, now):
                reasons = {guess for guess in guesses if guess.search(texts[event])}
                unused -= reasons
                if not reasons or LIMIT.search(now) or now.startswith(GAVE_UP):
                    problems[event] = f"{kernel.name} {event}\n    1.9.0 {was}\n    ours  {now}"
    print(f"{count} formats printed with at most {most_stack // 1024} KiB of stack, {len(problems)} worse than 1.9.0")
    return [*problems.values(), *(f"listed, but not needed: {guess.pattern}" for guess in unused)]


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    shared, library, program = (Path(argument).resolve() for argument in sys.argv[1:])
    tool = shared / "tools/peer"
    with tempfile.TemporaryDirectory() as folder:
        original, ours = Peer(tool, "forky", Path(folder)), Peer(tool, "forky", library)
        subprocess.run([tool, "forky", "cp", f"{SYSTEM_LIBRARIES}/{SONAME}.9.0", original.folder / SONAME], check=True)
        for peer in original, ours:
            peer.prove_library(program)
        if problems := check(original, ours, program, shared):
            sys.exit("\n".join(problems))


if __name__ == "__main__":
    try:
        main()
    except Failure as error:
        sys.exit(f"print_formats: {error}")
