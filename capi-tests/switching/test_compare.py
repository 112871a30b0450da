"""Tests `make compare`, with the library in LIB_DIR and the recording TRACE."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from differences import WINDOW, compare, excerpts

LIB_DIR = Path(os.environ["LIB_DIR"]).resolve()
TRACE = os.environ["TRACE"]


def line(time: int, event: str, text: str = "x") -> bytes:
    return f"   a b-1-12  [001] {time}.000100: {event}:   {text}\n".encode()


def counts(system: list[bytes], ours: list[bytes]) -> dict[str, tuple[int, int]]:
    return {name.decode(): (kind.differing, kind.records) for name, kind in compare(system, ours).items()}


def run(folder: Path, trace: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-B", Path(__file__).with_name("compare.py"), folder, trace],
                          env=os.environ | variables, capture_output=True, text=True)


class Pairing(unittest.TestCase):
    def test_a_further_line_belongs_to_its_record(self) -> None:
        system = [b"cpus=2\n", line(1, "stack"), b"=> f\n", line(2, "irq")]
        ours = [*system[:3], b"=> g\n", system[3]]
        self.assertEqual(counts(system, ours), {"(other lines)": (0, 1), "stack": (1, 1), "irq": (0, 1)})

    def test_a_record_on_one_side_does_not_shift_the_rest(self) -> None:
        for at in (0, 5, WINDOW - 1, WINDOW, 3 * WINDOW):
            short = [line(time, "irq") for time in range(3 * WINDOW)]
            long = [*short[:at], line(9999, "extra"), *short[at:]]
            for sides in (short, long), (long, short):
                self.assertEqual(counts(*sides), {"irq": (0, 3 * WINDOW), "extra": (1, 1)})

    def test_a_report_that_ends_early(self) -> None:
        whole = [line(time, "irq") for time in range(1000)]
        self.assertEqual(counts(whole[:10], whole), {"irq": (990, 1000)})

    def test_latency_flags_and_raw_counters(self) -> None:
        self.assertEqual(counts([b"sh-1 [000] d.h1. 12.5: a: x\n", b"sh-1 [000]123456: b: x\n"], []),
                         {"a": (1, 1), "b": (1, 1)})

    def test_examples_show_the_difference_and_no_control_character(self) -> None:
        system, ours = excerpts(b"a" * 500 + b"\x1b[2J\xff\n", b"a" * 500 + b"?\n")
        self.assertRegex(system, r"^\.\.\.a{9,99}\\x1b\[2J\\xff$")
        self.assertRegex(ours, r"^\.\.\.a{9,99}\?$")


class Runs(unittest.TestCase):
    def test_both_libraries_are_named_whatever_the_environment_says(self) -> None:
        result = run(LIB_DIR, TRACE, LD_LIBRARY_PATH=str(LIB_DIR))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"system: /(usr/)?lib\S*/libtraceevent\.so\.1")
        self.assertIn(f"ours:   {LIB_DIR}/libtraceevent.so.1, with 13 plugins", result.stdout)
        self.assertIn("times as fast", result.stdout)
        # The original prints zeros for the array of this probe.
        self.assertRegex(result.stdout, r"\nopen: 15 of 15\n  system: .*how={0x0,0x0}.*\n  ours: .*how={0x8241,")

    def test_one_library_on_both_sides_is_refused(self) -> None:
        self.assertIn("in spite of LD_LIBRARY_PATH", run(LIB_DIR.parent, TRACE).stderr)
        self.assertIn("is libtraceevent-rs too",
                      run(LIB_DIR, TRACE, LD_PRELOAD=f"{LIB_DIR}/libtraceevent.so.1").stderr)

    def test_a_file_that_is_no_trace(self) -> None:
        result = run(LIB_DIR, __file__)
        self.assertEqual(result.returncode, 1)
        self.assertIn("Is it a trace.dat?", result.stderr)


if __name__ == "__main__":
    unittest.main()
