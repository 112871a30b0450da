"""The events that the plugins print, in the layouts of old and new kernels, and values for them."""

import random
from typing import Callable

from script import Event, Machine, Value, any_address, any_number


def flags(letters: str) -> str:
    table = ", ".join(f'{{ {1 << bit:#x}, "{letter}" }}' for bit, letter in enumerate(letters))
    mask = f"((1 << {len(letters)}) - 1)"
    return f'"%s", REC->prev_state ? __print_flags(REC->prev_state & {mask}, "|", {table}) : "R"'


def calling(conversion: str, function: str) -> Event:
    return Event("test", function, "u64 value", f'"<{conversion}>", {function}(REC->value)')


CALL = "unsigned long ip, unsigned long parent_ip"
SWITCH = ("char prev_comm[16], int prev_pid, int prev_prio, long prev_state, "
          "char next_comm[16], int next_pid, int next_prio")
WAKEUP = "char comm[16], int pid, int prio"
NESTED = ("u32 exit_code, u64 exit_info1, u64 exit_info2, u32 exit_int_info, "
          "u32 exit_int_info_err, u32 isa")
PAGE = "u64 gfn, u32 role, u32 root_count, u8 unsync"
BSS = "char wiphy_name[32], int vif_type, __data_loc char[] vif_name"

FUNCTION = Event("ftrace", "function", f"{CALL}, unsigned long args[]")
REPEATS = Event("ftrace", "func_repeats",
                f"{CALL}, u16 count, u16 top_delta_ts, u32 bottom_delta_ts")
STACK = Event("ftrace", "kernel_stack", "int size, unsigned long caller[8]")
SCHED_SWITCH = Event("sched", "sched_switch", SWITCH, flags("SDTtXZPI"))
SCHED_WAKEUP = Event("sched", "sched_wakeup", f"{WAKEUP}, int target_cpu")
TIMER = Event("timer", "hrtimer_expire_entry", "void * hrtimer, s64 now, void * function")
TLB = Event("tlb", "tlb_flush", "int reason, unsigned long pages")
KVM_ENTRY = Event("kvm", "kvm_entry", "u32 vcpu_id, unsigned long rip")
INSTRUCTION = Event("kvm", "kvm_emulate_insn",
                    "u64 rip, u32 csbase, u8 len, u8 insn[15], u8 flags, u8 failed")
NEW_PAGE = Event("kvmmmu", "kvm_mmu_get_page", f"{PAGE}, u8 created")
SCSI = Event("scsi", "command", "u32 cmd_len, __data_loc u8[] cmnd",
             '"<%s>", scsi_trace_parse_cdb(p, __get_dynamic_array(cmnd), REC->cmd_len)')
FRAME = Event("cfg80211", "frame", "__data_loc u8[] frame",
              '"%x", __le16_to_cpup((__le16 *)__get_dynamic_array(frame))')

WITH_OPTIONS = [FUNCTION, Event("ftrace", "function", CALL), REPEATS, STACK]
EVENTS = [
    *WITH_OPTIONS, SCHED_SWITCH, SCHED_WAKEUP, TIMER, TLB, KVM_ENTRY, INSTRUCTION, NEW_PAGE,
    SCSI, FRAME,
    Event("ftrace", "raw_data", "u32 id, char buf[]"),
    Event("sched", "sched_switch", SWITCH, flags("SDTtZXxKWPN")),
    Event("sched", "sched_switch", "int prev_pid, int prev_prio, int next_pid, int next_prio"),
    Event("sched", "sched_wakeup_new", f"{WAKEUP}, int success, int target_cpu"),
    Event("sched", "sched_wakeup", "int pid, int prio"),
    Event("timer", "hrtimer_expire_entry", "void * timer, s64 now"),
    Event("timer", "hrtimer_start",
          "void * hrtimer, void * function, s64 expires, s64 softexpires"),
    *(Event("kmem", name, "unsigned long call_site") for name in (
        "kfree", "kmalloc", "kmalloc_node", "kmem_cache_alloc", "kmem_cache_alloc_node",
        "kmem_cache_free")),
    Event("syscalls", "sys_enter_futex", ", ".join(
        f"unsigned long {name}" for name in ("uaddr", "op", "val", "utime", "uaddr2", "val3"))),
    Event("kvm", "kvm_exit",
          "u32 exit_reason, unsigned long guest_rip, u32 isa, u64 info1, u64 info2"),
    Event("kvm", "kvm_exit", "u32 exit_reason, unsigned long guest_rip, u32 isa"),
    Event("kvm", "kvm_nested_vmexit", f"u64 rip, {NESTED}"),
    Event("kvm", "kvm_nested_vmexit_inject", NESTED),
    *(Event("kvmmmu", f"kvm_mmu_{verb}_page", PAGE)
      for verb in ("sync", "unsync", "zap", "prepare_zap")),
    Event("mac80211", "drv_bss_info_changed", f"{BSS}, u16 aid, u32 basic_rates"),
    Event("mac80211", "drv_bss_info_changed",
          f"{BSS}, u8 assoc, u16 aid, u8 cts, u8 shortpre, u8 shortslot, u8 dtimper, u16 bcnint, "
          "u16 assoc_cap, u64 basic_rates, u8 enable_beacon, u32 ht_operation_mode"),
    calling("%s", "jbd2_dev_to_name"),
    Event("xen", "call", "u32 call", '"<%s>", xen_hypercall_name(REC->call)'),
    *(calling("%u", name) for name in (
        "is_writable_pte", "__fswab16", "__builtin_bswap16", "__fswab32",
        "__builtin_bswap32", "__builtin_constant_p")),
    *(calling("%llx", name) for name in ("__fswab64", "__builtin_bswap64")),
]


def name(rng: random.Random, longest: int) -> bytes:
    return bytes(rng.choices(b"ab/%: \n\xe9", k=rng.randint(1, longest)))


def scsi_command(rng: random.Random) -> bytes:
    """One that the original decodes, without the high bits and the zero length it gets wrong."""
    command = bytearray(rng.randrange(1, 0x80) for _ in range(32))
    command[0] = rng.choice(b"\x00\x08\x0a\x12\x28\x2a\x2f\x35\x41\x42\x7f\x88\x8a\x8f\x93\x9e"
                            b"\xa8\xaa\xaf")
    command[1] = rng.getrandbits(3) << 5 | rng.choice([0x10, 0x12, rng.getrandbits(5)])
    if command[0] == 0x7f:
        command[8:10] = [0, rng.randrange(8, 15)]
    return bytes(command)


def values(event: Event, machine: Machine, rng: random.Random) -> dict[str, Value]:
    def exit_code() -> int:
        return rng.choice([rng.randrange(0x42), rng.randrange(0x90), rng.randrange(0x3ff, 0x404),
                           rng.getrandbits(16)])

    special: dict[tuple[str, ...], Callable[[], Value]] = {
        ("ip", "parent_ip", "function", "call_site"): lambda: any_address(rng),
        ("comm", "prev_comm", "next_comm", "wiphy_name"): lambda: name(rng, 16),
        ("vif_name",): lambda: name(rng, 15) + b"\0",
        ("caller",): lambda: machine.words(
            *(any_address(rng) if rng.random() < 0.95 else -1 for _ in range(rng.randrange(20)))),
        # The original reads a 32-bit machine's arguments in the width of its own.
        ("args",): lambda: rng.randbytes(
            rng.choice([0, 4, 16, 24, 48, 52]) if machine == ("little", 8) else 0),
        ("buf",): lambda: rng.randbytes(rng.choice([0, 3, 40, 2000])),
        ("insn", "frame"): lambda: rng.randbytes(15),
        # For an empty instruction the original repeats the one before.
        ("len",): lambda: rng.randrange(1, 16),
        ("isa",): lambda: rng.choice([1, 2]),
        ("size",): lambda: rng.choice([0, 20]),
        ("exit_reason", "exit_code"): exit_code,
        ("role",): lambda: rng.getrandbits(rng.choice([24, 32])),
        ("op",): lambda: rng.randrange(15) | rng.choice([0, 128, 256, 384, 512]),
        ("call",): lambda: rng.choice([rng.randrange(-1, 35), rng.randrange(42, 60)]),
        ("basic_rates",): lambda: rng.getrandbits(32),
        ("cmnd",): lambda: scsi_command(rng),
        ("cmd_len",): lambda: 32,
    }
    makers = {field: make for fields, make in special.items() for field in fields}
    fields = list(event.layout(machine))[4:]
    return {field: makers.get(field, lambda: any_number(rng))() for field in fields}
