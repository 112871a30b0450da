"""Times the module beside trace-cmd 3.4's Python wrapper on libtraceevent 1.9.0, without the imports.

usage: bench.py PEER TRACE
"""

import subprocess
import sys

RUNS = 3
FRAME = """
import resource, sys, time, warnings
{imports}
warnings.simplefilter("ignore")
start = time.perf_counter()
{work}
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, checksum)
"""
# At the end of the trace the wrapper returns a bare number, not a (record, cpu) pair.
WRAPPER = """
trace, checksum = c.tracecmd_open(sys.argv[1], 0), 0
tep = c.tracecmd_get_tep(trace)
switch = c.tep_find_event_by_name(tep, "sched", "sched_switch")
names = "prev_pid prev_prio prev_state next_prio next_pid".split()
numbers, texts = ([(c.tep_find_field(switch, it), []) for it in some] for some in (names, ["prev_comm", "next_comm"]))
while not isinstance(found := c.tracecmd_read_next_data(trace), int) and found[0]:
    record = found[0]
    {each}
    c.tracecmd_free_record(record)
"""
COLUMNS = """if c.tep_record_is_event(record, switch):
        for field, column in numbers:
            column.append(c.tep_read_number_field(field, c.tep_record_data_get(record))[1])
        for field, column in texts:
            column.append(c.py_field_get_str(field, record))
        checksum += numbers[-1][1][-1]"""
JOBS = {
    "sched_switch as columns": (
        WRAPPER.format(each=COLUMNS), "tep_file, polars",
        "checksum = polars.DataFrame(tep_file.open(sys.argv[1]).table('sched_switch'))['next_pid'].sum()"),
    "every event's time": (
        WRAPPER.format(each="checksum += c.tep_record_ts_get(record)"), "tep_file",
        "checksum = sum(event.time for event in tep_file.open(sys.argv[1]).events())"),
}


def best(python: list[str], imports: str, work: str) -> tuple[float, float, str]:
    command = [*python, "-c", FRAME.format(imports=f"import {imports}", work=work), sys.argv[2]]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(RUNS)]
    return min((float(seconds), float(mib), checksum) for seconds, mib, checksum in runs)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name, (by_wrapper, imports, by_module) in JOBS.items():
        theirs = best([sys.argv[1], "forky", "/usr/bin/python3"], "ctracecmd as c", by_wrapper)
        ours = best([sys.executable], imports, by_module)
        if theirs[2] != ours[2]:
            sys.exit(f"{name}: the checksums differ: {theirs[2]} and {ours[2]}")
        print(f"{name}: {theirs[0]:.2f} s, ours {ours[0]:.3f} s and {ours[1]:.0f} MiB: {theirs[0] / ours[0]:.1f} times")


if __name__ == "__main__":
    main()
