"""Times the module beside trace-cmd 3.4's Python wrapper on libtraceevent 1.9.0, without the imports.

usage: bench.py PEER TRACE
"""

import subprocess
import sys

RUNS = 5
FRAME = """
import resource, sys, time, warnings
{imports}
warnings.simplefilter("ignore")
start = time.perf_counter()
{work}
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, checksum)
"""
# The wrapper's classes, as its example uses them. They crash at the end of the trace, so they stop before it.
CLASSES = """
trace, checksum = tracecmd.Trace(sys.argv[1]), 0
numbers, texts = ({{name: [] for name in names}} for names in {fields})
for _ in range(int(sys.argv[2])):
    event = trace.read_next_event()
    {each}
"""
CLASSES_COLUMNS = """if event.name == "sched_switch":
        for name, column in numbers.items():
            column.append(event.num_field(name))
        for name, column in texts.items():
            column.append(event.str_field(name))
        checksum += numbers["next_pid"][-1]"""
# The generated calls below those classes, which are the quickest way through the wrapper.
CALLS = """
trace, checksum = c.tracecmd_open(sys.argv[1], 0), 0
switch = c.tep_find_event_by_name(c.tracecmd_get_tep(trace), "sched", "sched_switch")
numbers, texts = ([(c.tep_find_field(switch, name), []) for name in names] for names in {fields})
for _ in range(int(sys.argv[2])):
    record = c.tracecmd_read_next_data(trace)[0]
    {each}
    c.tracecmd_free_record(record)
"""
CALLS_COLUMNS = """if c.tep_record_is_event(record, switch):
        for field, column in numbers:
            column.append(c.tep_read_number_field(field, c.tep_record_data_get(record))[1])
        for field, column in texts:
            column.append(c.py_field_get_str(field, record))
        checksum += numbers[-1][1][-1]"""
FIELDS = (["prev_pid", "prev_prio", "prev_state", "next_prio", "next_pid"], ["prev_comm", "next_comm"])
# What to do for each record with the classes and with the calls, and the same job with the module.
JOBS = {
    "sched_switch as columns": (
        CLASSES_COLUMNS, CALLS_COLUMNS, "tep_file, polars",
        "checksum = polars.DataFrame(tep_file.open(sys.argv[1]).table('sched_switch'))['next_pid'].sum()"),
    "every event's time": (
        "checksum += event.ts", "checksum += c.tep_record_ts_get(record)", "tep_file",
        "checksum = sum(event.time for event in tep_file.open(sys.argv[1]).events())"),
}


def run(python: list[str], imports: str, work: str, *arguments: str) -> tuple[float, float, str]:
    """The seconds, the MiB and the checksum of one run."""
    command = [*python, "-c", FRAME.format(imports=f"import {imports}", work=work), sys.argv[2], *arguments]
    seconds, mib, checksum = subprocess.check_output(command, text=True).split()
    return float(seconds), float(mib), checksum


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    peer, own = [sys.argv[1], "forky", "/usr/bin/python3"], [sys.executable]
    count = run(own, "tep_file", "checksum = sum(1 for _ in tep_file.open(sys.argv[1]).events())")[2]
    for name, (by_classes, by_calls, imports, by_module) in JOBS.items():
        rounds = [
            (run(peer, "tracecmd", CLASSES.format(fields=FIELDS, each=by_classes), count),
             run(peer, "ctracecmd as c", CALLS.format(fields=FIELDS, each=by_calls), count),
             run(own, imports, by_module))
            for _ in range(RUNS)
        ]
        classes, calls, ours = (min(runs[side] for runs in rounds) for side in range(3))
        if not classes[2] == calls[2] == ours[2]:
            sys.exit(f"{name}: the checksums differ: {classes[2]}, {calls[2]} and {ours[2]}")
        print(f"{name}: ours {ours[0]:.3f} s and {ours[1]:.0f} MiB")
        for way, theirs in (("classes", classes), ("calls", calls)):
            print(f"  the wrapper's {way}: {theirs[0]:.2f} s, {theirs[0] / ours[0]:.1f} times as long")


if __name__ == "__main__":
    main()
