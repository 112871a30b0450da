"""Checks the built plugin files with nothing but our own library.

usage: standalone.py LIB_FOLDER REPLAY
"""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import events
from script import MACHINES, Event, Machine, Value, address

LIB, REPLAY = Path(), ""
LITTLE_64, BIG_64, LITTLE_32, BIG_32 = MACHINES
STRIPPED_LIMIT = 600_000


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def replay(commands: list[str]) -> list[str]:
    done = subprocess.run(
        [REPLAY, str(LIB / "traceevent/plugins")], env={**os.environ, "LD_LIBRARY_PATH": str(LIB)},
        input="\n".join(["library", *commands, ""]), stdout=subprocess.PIPE, text=True, check=True,
        timeout=120)
    library, *lines = done.stdout.splitlines()
    assert Path(library).parent == LIB, library
    return lines


def printed(event: Event, machine: Machine = LITTLE_64, options: str = "", cpu: int = 0,
            **values: Value) -> str:
    record = f"fenced {cpu} 5000000000 {event.record(machine, values).hex()}"
    return replay([*event.start(machine, options), record])[0]


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.files = sorted(map(str, LIB.glob("traceevent/plugins/plugin_*.so")))
        self.assertEqual(len(self.files), 13)

    def test_each_names_the_library_and_exports_only_its_interface(self) -> None:
        overridable = {"kvm": {"W tep_plugin_kvm_get_func", "W tep_plugin_kvm_put_func"},
                       "function": {"V tep_func_repeat_format"}}
        for file in self.files:
            self.assertIn("[libtraceevent.so.1]", output("readelf", "-d", file))
            lines = output("nm", "-D", "--defined-only", file).splitlines()
            extra = overridable.get(Path(file).stem.removeprefix("plugin_"), set())
            self.assertEqual({line.split(" ", 1)[1] for line in lines},
                             {"T tep_plugin_loader", "T tep_plugin_unloader"} | extra)

    def test_together_they_are_small(self) -> None:
        total = 0
        with tempfile.TemporaryDirectory() as folder:
            for file in self.files:
                output("strip", "-o", f"{folder}/stripped", file)
                total += os.path.getsize(f"{folder}/stripped")
        self.assertLess(total, STRIPPED_LIMIT)


class Text(unittest.TestCase):
    def test_calls_are_indented_for_each_cpu_and_handle(self) -> None:
        def call(cpu: int, caller: int, callee: int) -> str:
            values = {"parent_ip": address(caller, 4), "ip": address(callee)}
            return f"fenced {cpu} 0 {events.FUNCTION.record(BIG_32, values).hex()}"

        start = events.FUNCTION.start(BIG_32, "indent")
        lines = replay([*start, call(0, 0, 1), call(0, 1, 2), call(1, 2, 3), call(0, 2, 3),
                        call(-1, 2, 3), call(2**31 - 1, 2, 3), *start, call(0, 2, 3)])
        self.assertEqual(lines, ["beta", "   gamma", "delta", "      delta"] + ["delta"] * 3)

    def test_options(self) -> None:
        self.assertEqual(printed(events.FUNCTION, options="parent offset", ip=address(1, 2),
                                 parent_ip=7), "beta+0x2  <-- 0x7")

    def test_arguments_have_the_traced_width_and_order(self) -> None:
        for machine in MACHINES:
            self.assertEqual(printed(events.FUNCTION, machine, ip=address(0),
                                     args=machine.words(1, 0xabc, 3)), "alpha(1, abc, 3)")

    def test_the_program_overrides_the_weak_symbols(self) -> None:
        self.assertEqual(printed(events.REPEATS, ip=address(0), count=3, bottom_delta_ts=1),
                         "alpha (count: 3  last_ts:     4.999999999)")
        self.assertEqual(printed(events.KVM_ENTRY, cpu=1, rip=0x123),
                         " vcpu 0 rip 0x123 guest_function+0x3")

    def test_a_switch_names_its_tasks(self) -> None:
        record = events.SCHED_SWITCH.record(BIG_64, {
            "prev_comm": b"sixteen_letters!", "prev_pid": 7, "prev_prio": 120, "prev_state": 3,
            "next_comm": b"next", "next_pid": 8, "next_prio": -1})
        lines = replay([*events.SCHED_SWITCH.start(BIG_64), f"fenced 0 0 {record.hex()}",
                        "comm 7", "comm 8"])
        self.assertEqual(
            lines, ["sixteen_letters!:7 [120] S|D ==> next:8 [-1]", "sixteen_letters!", "next"])

    def test_odd_state_tables(self) -> None:
        for table, state in [('{ 0, "R" }, { 2, "K" }', "K"), ('{ TASK_A, "A" }', "D"),
                             ('{ 1, "A" }, { 2U, "B" }, { 16, "C" }', "B|C")]:
            event = Event("sched", "sched_switch", events.SWITCH,
                          f'"%s", __print_flags(REC->prev_state, "|", {table})')
            bits = 18 if "C" in state else 2
            self.assertEqual(printed(event, prev_state=bits), f":0 [0] {state} ==> :0 [0]")

    def test_states_without_a_name_are_not_running(self) -> None:
        masked = '"%s", __print_flags(REC->prev_state & ((1 << 4) - 1), "|", { 1, "S" }, { 2, "TL" })'
        for print_format, bits, state in [(masked, 4, "0x4"), (masked, 16, "R"), (masked, 27, "S|TL|0x8"),
                                          ('"no table"', 0x22, "D|0x20")]:
            event = Event("sched", "sched_switch", events.SWITCH, print_format)
            self.assertEqual(printed(event, prev_state=bits), f":0 [0] {state} ==> :0 [0]")

    def test_exits_have_the_names_of_their_format(self) -> None:
        vmx = '__print_symbolic(REC->exit_reason & 0xffff, { 7, "INTERRUPT_WINDOW" }, { 10, "OTHER" }, { 74, "LOCK" })'
        svm = '__print_symbolic(REC->exit_reason, { 0x78, "hlt" }, { 0x40 + 10, "new" }, { -2, "busy" })'
        failed = '__print_flags(REC->exit_reason & ~0xffff, " ", { 0x80000000, "FAILED" })'
        fields = "u32 exit_reason, unsigned long guest_rip, u32 isa"
        for names in f"(REC->isa == 1) ? {vmx} : {svm}", f"(REC->isa != 1) ? {svm} : {vmx}":
            event = Event("kvm", "kvm_exit", fields, f'"own %s %s", {names}, REC->isa == 1 ? {failed} : ""')
            for isa, code, name in [
                    (1, 7, "PENDING_INTERRUPT"), (1, 10, "OTHER"), (1, 12, "HLT"), (1, 74, "LOCK"),
                    (1, 0x8400004a, "LOCK FAILED 0x4000000"), (1, 99, "UNKNOWN (99)"),
                    (2, 0x78, "EXIT_HLT"), (2, 74, "new"), (2, -2, "busy")]:
                self.assertEqual(printed(event, isa=isa, exit_reason=code), f"reason {name} rip 0x0")
            self.assertEqual(printed(event, isa=3, exit_reason=0x78), "own hlt ")
        self.assertEqual(printed(Event("kvm", "kvm_exit", "u32 exit_reason, u64 guest_rip")), "print format")

    def test_flushes_have_the_names_of_their_format(self) -> None:
        names = '"%s", __print_symbolic(REC->reason, { 0, "other" }, { 3, "local MM shootdown" }, { 4, "IPI" })'
        event = Event("tlb", "tlb_flush", events.TLB.declarations, names)
        for reason, name in (0, "other"), (1, "remote shootdown"), (3, "local mm shootdown"), (4, "IPI"), (5, ""):
            self.assertEqual(printed(event, reason=reason), f"pages=0 reason={name} ({reason})")

    def test_jiffies_are_not_passed_off_as_milliseconds(self) -> None:
        self.assertEqual(printed(events.calling("%u", "jiffies_to_msecs"), value=26), "<jiffies_to_msecs(26)>")

    def test_a_stack_ends_at_its_count(self) -> None:
        self.assertEqual(printed(events.STACK, size=2, caller=LITTLE_64.words(1, 2, 3)),
                         r"<stack trace >\n=> 1\n=> 2\n")

    def test_a_hypercall_has_its_name(self) -> None:
        self.assertEqual(printed(events.calling("%s", "xen_hypercall_name"), value=41), "<(dm_op)>")

    def test_dynamic_task_names(self) -> None:
        for storage in "__data_loc", "__rel_loc":
            event = Event("sched", "sched_wakeup", f"{storage} char[] comm, int pid, int prio")
            self.assertEqual(printed(event, comm=b"cat\0", pid=3), "cat:3 [0]")
            self.assertEqual(printed(event, comm=9 << 16 | 99, pid=3), "print format")

    def test_an_event_without_the_fields_gets_its_print_format(self) -> None:
        self.assertEqual(printed(Event("kvm", "kvm_exit", "int ret, u64 vcpu_pc")), "print format")

    def test_corrected_values(self) -> None:
        raw_data = Event("ftrace", "raw_data", "u32 id, char buf[]")
        read_10 = bytes.fromhex("28008000000000000100")
        for line, expected in [
            (printed(events.SCHED_WAKEUP, comm=b"dl", pid=9, prio=-1), "dl:9 [-1] CPU:000"),
            (printed(events.TLB, LITTLE_32, pages=-1), "pages=-1 reason=flush on task switch (0)"),
            (printed(events.TIMER, function=address(0, 1)), "hrtimer=0x0 now=0 function=alpha/0x1"),
            (printed(raw_data, LITTLE_32, id=1, buf=b"abcdefgh"), "# 1 61 62 63 64 65 66 67 68"),
            (printed(events.INSTRUCTION, len=99, insn=b"\x90" * 15), "0:0:" + " 90" * 15),
            (printed(events.SCSI, cmnd=read_10, cmd_len=10), "<lba=2147483648 txlen=1 protect=0>"),
            (printed(events.NEW_PAGE, gfn=10, role=0x3714),
             "existing sp gfn a 4 q0 WORD: 00003714 root 0 sync"),
            (printed(Event("kvmmmu", "kvm_mmu_zap_page", f"u8 mmu_valid_gen, {events.PAGE}"), mmu_valid_gen=2, gfn=10),
             "0 q0 WORD: 00000000 root 0 sync gen 2 gfn a"),
        ]:
            self.assertEqual(line, expected)


class Damage(unittest.TestCase):
    def test_a_number_in_place_of_an_array_is_not_followed(self) -> None:
        for call in "__le16_to_cpup(REC->at)", "scsi_trace_parse_cdb(p, REC->at, 16)":
            self.assertEqual(printed(Event("test", "call", "u64 at", f'"%s", {call}'), at=8), "?")

    def test_no_read_passes_the_end_of_a_short_or_random_record(self) -> None:
        rng = random.Random(2)
        commands, records = [], 0
        for machine, event in itertools.product([LITTLE_64, BIG_32], events.EVENTS):
            commands += event.start(machine, "parent indent offset")
            whole = event.record(machine, events.values(event, machine, rng))[:160]
            for length in range(8, len(whole) + 1):
                for body in whole[8:length], rng.randbytes(length - 8), b"\xff" * (length - 8):
                    commands.append(f"fenced 1 0 {(whole[:8] + body).hex()}")
                    records += 1
        self.assertEqual(len(replay(commands)), records)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    LIB, REPLAY = Path(sys.argv[1]).resolve(), sys.argv[2]
    unittest.main(argv=sys.argv[:1])
