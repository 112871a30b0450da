"""Holds the built-in enum constants and the decoders' tables against all BTF of the corpus, and the
built-in typedefs against the sizes that real formats give to fields of those types.

usage: constants.py SHARED LIBRARY_FOLDER PROGRAM

PROGRAM is print_formats.c, compiled.
"""

import re
import sys
from pathlib import Path

import btf_enums
from kernel_formats import Format, Kernel, of_android, of_corpus
from peers import Peer
from print_formats import print_all

CORE = Path(__file__).resolve().parents[2] / "src/core/src"
RANK_SIZES = {"Bool": 1, "Char": 1, "Short": 2, "Int": 4, "LongLong": 8}
# A call of a decoder, the prefix of the enum constants that it takes, and its text for each of them.
DECODERS = [
    ("usb_speed_string({})", "USB_SPEED_", {
        "LOW": "low-speed", "FULL": "full-speed", "HIGH": "high-speed", "WIRELESS": "wireless",
        "SUPER": "super-speed", "SUPER_PLUS": "super-speed-plus"}),
    ("usb_state_string({})", "USB_STATE_", {"NOTATTACHED": "not attached", "ADDRESS": "addressed"} | {
        it: it.lower() for it in "ATTACHED POWERED RECONNECTING UNAUTHENTICATED DEFAULT CONFIGURED SUSPENDED".split()}),
    ("cper_severity_str({})", "CPER_SEV_", {
        "RECOVERABLE": "recoverable", "FATAL": "fatal", "CORRECTED": "corrected", "INFORMATIONAL": "info"}),
    ("blk_op_str({})", "REQ_OP_", {
        it: it for it in "READ WRITE FLUSH DISCARD SECURE_ERASE WRITE_ZEROES DRV_IN DRV_OUT".split()}),
    ("blk_zone_cond_str({})", "BLK_ZONE_COND_", {
        it: it for it in "NOT_WP EMPTY IMP_OPEN EXP_OPEN CLOSED READONLY FULL OFFLINE ACTIVE".split()}),
    ("snd_pcm_direction_name({})", "SNDRV_PCM_STREAM_", {"PLAYBACK": "Playback", "CAPTURE": "Capture"}),
    ("libata_trace_parse_status(p, {})", "ATA_", {
        it: f"{{ {it} }}" for it in "BUSY DRDY DF DSC DRQ CORR SENSE ERR".split()}),
    ("libata_trace_parse_host_stat(p, {})", "ATA_DMA_", {it: f"{{ {it} }}" for it in ("INTR", "ERR", "ACTIVE")}),
    ("libata_trace_parse_subcmd(p, ATA_CMD_NCQ_NON_DATA, {}, 0)", "ATA_SUBCMD_NCQ_NON_DATA_", {
        it: f" {it}" for it in "ABORT_QUEUE SET_FEATURES ZERO_EXT ZAC_MGMT_OUT".split()}),
    ("libata_trace_parse_subcmd(p, ATA_CMD_ZAC_MGMT_OUT, {}, 0)", "ATA_SUBCMD_ZAC_MGMT_OUT_", {
        it: f" {it}" for it in "CLOSE_ZONE FINISH_ZONE OPEN_ZONE RESET_WRITE_POINTER".split()}),
]
# The values of the enum constants of each kernel that has BTF, by the name of its folder.
Enums = dict[str, dict[str, set[int]]]


def check_constants(enums: Enums, kernels: list[Kernel]) -> list[str]:
    lines = (CORE / "print/compile/constants.txt").read_text().splitlines()
    rows = [line.split(" ") for line in lines if line and not line.startswith("#")]
    names = [row[0] for row in rows]
    problems = [f"{name} is listed twice" for name in set(names) if names.count(name) > 1]
    unconfirmed = {name for name, _, *marks in rows if marks != ["old"]}
    for folder, values in enums.items():
        formats = "".join(it.text for kernel in kernels if folder in kernel.name for it in kernel.formats)
        for name, value, *marks in rows:
            if values.get(name) == {int(value, 0)}:
                unconfirmed.discard(name)
            elif name in values and (marks != ["old"] or re.search(rf"\b{name}\b(?!\")", formats)):
                problems.append(f"{name} is {value}, but {folder} has {sorted(values[name])}")
    print(f"{len(rows)} constants held against the BTF of {len(enums)} kernels and their modules")
    return problems + [f"no BTF has {name}" for name in sorted(unconfirmed)]


def check_decoders(enums: Enums, peer: Peer, program: Path) -> list[str]:
    cases, problems = [], []
    for call, prefix, texts in DECODERS:
        for name, text in texts.items():
            values = {value for kernel in enums.values() for value in kernel.get(prefix + name, ())}
            cases += [(call.format(value), text) for value in values]
            problems += [] if values else [f"no BTF has {prefix}{name}"]
    common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\n"
    formats = [Format("test", f'name: e{number}\nID: {number + 1}\nformat:\n{common}\n\nprint fmt: "%s", {call}\n')
               for number, (call, _) in enumerate(cases)]
    printed = {event: text for event, _, text in print_all(peer, program, Kernel("decoders", 8, formats), 64)[0]}
    print(f"{len(cases)} entries of the decoders' tables held against the same BTF")
    return problems + [f"{call} is {got!r}, not {text!r}"
                       for (call, text), got in zip(cases, printed.values(), strict=True) if got != text]


def check_typedefs(kernels: list[Kernel]) -> list[str]:
    source = (CORE / "scalar.rs").read_text()
    arms = re.findall(r"((?:b\"\w+\"[\s|]*)+)=>[\s{]*\(Rank::(\w+),", source)
    ranks = {name: rank for names, rank in arms for name in re.findall(r'"(\w+)"', names)}
    wide = re.findall(r'"(\w+)"', re.findall(r"(?s)fn is_at_least_long.*?\n}", source)[0])
    problems, seen = set(), set()
    for kernel in kernels:
        sizes = {name: RANK_SIZES.get(rank, kernel.long_size) for name, rank in ranks.items()}
        sizes |= {name: 8 for name in wide if kernel.long_size == 8}
        for it in kernel.formats:
            # The arguments of a system call are stored as whole registers.
            if it.system == "syscalls":
                continue
            for name, size in re.findall(r"field:(?:__)?(\w+) \w+;\toffset:\d+;\tsize:([1-9]\d*);", it.text):
                if name in sizes:
                    seen.add(name)
                    if sizes[name] != int(size):
                        problems.add(f"{name} has {sizes[name]} bytes, but {size} in {it.name} of {kernel.name}")
    print(f"{len(seen)} of {len(ranks) + len(wide)} typedefs occur in formats")
    return sorted(problems) + ([] if seen else ["no typedef was compared"])


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    shared, library, program = (Path(argument).resolve() for argument in sys.argv[1:])
    peer = Peer(shared / "tools/peer", "forky", library)
    peer.prove_library(program)
    kernels = [*of_corpus(peer, shared), *of_android(shared)]
    archives = sorted(shared.glob("corpus/*/kernel.tar.xz"))
    enums = {archive.parent.name: values for archive in archives if (values := btf_enums.read(archive))}
    if problems := check_constants(enums, kernels) + check_decoders(enums, peer, program) + check_typedefs(kernels):
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
