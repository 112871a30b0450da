"""Judges what `guest` left behind, and prints the figures that it measured.

usage: verdict.py TEP SHARED OUT
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

KSHARK = Path(__file__).parents[3] / "capi-tests/packaging/kshark_entries.py"
FLOOD = 100_000
NUMBERED = [f"/numbered/{number}" for number in range(1, 501)]
STATUSES = {"command": 7, "full": 1, "unprivileged": 1, "unknown": 2}
MESSAGES = {
    "full": "No space left on device",
    "unprivileged": "needs root",
    "unknown": "nearest: sched:sched_switch",
    "killed": "rmdir /sys/kernel/tracing/instances/tep_",
    "flood-stream": "--buffer-size",
}
Line = dict[str, Any]


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, errors="replace").stdout


def lines(text: str) -> list[Line]:
    return [json.loads(line) for line in text.splitlines()]


def events_and_loss(records: list[Line]) -> tuple[int, int]:
    return sum("event" in it for it in records), sum(it["lost"]["count"] or 0 for it in records if "lost" in it)


class Verdict:
    def __init__(self, tep: str, shared: str, out: str) -> None:
        self.tep, self.peer, self.out = tep, [f"{shared}/tools/peer", "forky"], Path(out)
        self.failures: list[str] = []

    def expect(self, holds: object, what: str) -> None:
        if not holds:
            self.failures.append(what)

    def text(self, name: str) -> str:
        return (self.out / name).read_text(errors="replace")

    def records(self, name: str) -> list[Line]:
        return lines(output(self.tep, "export", "json", self.out / name))

    def endings(self) -> None:
        for case in sorted(path.stem for path in self.out.glob("*.status")):
            self.expect(int(self.text(f"{case}.status")) == STATUSES.get(case, 0), f"{case}: its status")
            self.expect(self.text(f"{case}.state") == self.text("before"), f"{case}: tracefs is as before")
        for case, message in MESSAGES.items():
            self.expect(message in self.text(f"{case}.err"), f"{case}: its message")

    def opens(self) -> None:
        cases = {case: lines(self.text(f"{case}.out")) for case in ["command", "follow", "INT", "TERM", "pipe"]}
        for case, records in {**cases, "interrupted": self.records("interrupted.dat")}.items():
            paths = [record["fields"]["path"] or "" for record in records]
            self.expect([it for it in paths if it.startswith("/numbered/")] == NUMBERED, f"{case}: each open once")
            times = [record["time"] for record in records]
            self.expect(times == sorted(times), f"{case}: time order")
        found = re.findall(r"^([\d.]+) .* ([\d.]+): open:", self.text("delay.out"), re.M)
        self.expect(len(found) == 10, "delay: ten events")
        print(f"  longest delay: {max(float(seen) - float(time) for seen, time in found) * 1000:.0f} ms (+ up to 10)")

    def other_readers(self) -> None:
        for name in ["app.dat", "interrupted.dat", "flood-1.dat", "full.dat"]:
            path, events = self.out / name, [record for record in self.records(name) if "event" in record]
            ours = Counter((it["cpu"], it["time"], it["event"]) for it in events)
            report = output(*self.peer, "trace-cmd", "report", "-t", path)
            found = re.findall(r"\[(\d+)\] (?:\S+ )? *(\d+)\.(\d{9}): (\w+):", report)
            theirs = Counter((int(cpu), int(seconds + rest), event) for cpu, seconds, rest, event in found)
            self.expect(ours and ours == theirs, f"{name}: trace-cmd shows the same records")
            entries = output(*self.peer, "/usr/bin/python3", KSHARK, path, "libkshark.so.2")
            names = Counter(re.findall(r"; (\w+/\w+); ", entries))
            self.expect(names == Counter(f"{it['system']}/{it['event']}" for it in events), f"{name}: KernelShark")
        self.expect(self.text("app.mode") == "600\n", "app.dat is private")

    def app(self) -> None:
        path = self.out / "app.dat"
        synced = output(self.tep, "stat", "syscalls", path, "--files", "--by", "call,file", "--name", "fsync")
        self.expect(re.search(r"fsync +/mnt/frame +10 ", synced), "app: the synced file is named")
        if tuple(map(int, self.text("release").split(".")[:2])) < (6, 17):
            return self.expect("write them to /sys/kernel/tracing/instances/" in self.text("app.err"), "app: markers")
        worst = output(self.tep, "stat", "markers", path, "--name", "frame", "--worst", "10")
        frames = re.findall(r"^frame #(\d+).*?running +([\d.]+) +([\d.]+)", worst, re.M | re.S)
        busiest = max(frames, key=lambda it: float(it[1]) / float(it[2]))
        self.expect(len(frames) == 10 and busiest[0] == "3", "app: frame 3 ran longest")

    def floods(self) -> None:
        events, lost = events_and_loss(lines(self.text("flood-stream.out")))
        # The stream also traces the renaming of the command, which may be among the lost.
        self.expect(lost and events + lost - FLOOD in (0, 1), f"flood-stream: {events} + {lost} events")
        ours, theirs = (
            [events_and_loss(self.records(f"{name}-{n}.dat")) for n in range(1, 9)] for name in ("flood", "peer")
        )
        for number, (events, lost) in enumerate(ours, 1):
            self.expect(events + lost == FLOOD, f"flood-{number}: {events} + {lost} events")
            self.expect(not lost or f"{events} events were read and {lost} lost" in self.text(f"flood-{number}.err"),
                        f"flood-{number}: the loss is said")
        our_losses, their_losses = ([FLOOD - events for events, _ in side] for side in (ours, theirs))
        print(f"  lost of {FLOOD}: tep record {our_losses}, trace-cmd {their_losses}")
        self.expect(sum(our_losses) <= sum(their_losses), "floods: tep record loses no more than trace-cmd")

    def btrfs(self) -> None:
        def texts(name: str) -> list[tuple[str, str]]:
            # Pointers and symbols keep libtraceevent's own form.
            text = re.sub(r"0x(?=[0-9a-f]{16})|/0x[0-9a-f]+| \[btrfs\]", "", self.text(f"btrfs.{name}.txt"))
            return re.findall(r"\d\.\d{6}: (\w+): +(.*?) *$", text.replace("(nil)", "0" * 16), re.M)

        def differing(name: str) -> int:
            return (Counter(texts("kernel")) - Counter(texts(name))).total()

        self.expect("calling init: /opt/lib/libtraceevent.so.1" in self.text("btrfs.err"), "our library was loaded")
        self.expect(not self.text("snapshot.err"), "the kernel folder is whole")
        self.expect(len(texts("kernel")) > 100 and not differing("with"), "btrfs prints as in the kernel")
        print(f"  of {len(texts('kernel'))} btrfs lines, {differing('with')} differ from the kernel's with the folder,"
              f" and {differing('without')} without")


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    verdict = Verdict(*sys.argv[1:])
    verdict.text("finished")
    print("Linux", verdict.text("release").strip())
    for check in (verdict.endings, verdict.opens, verdict.other_readers, verdict.app, verdict.floods, verdict.btrfs):
        check()
    if verdict.failures:
        sys.exit("\n".join(f"FAILED  {failure}" for failure in verdict.failures))


if __name__ == "__main__":
    main()
