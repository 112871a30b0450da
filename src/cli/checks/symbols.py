"""Holds the name of each frame of app.perf.data against the one that `perf script` gives it.

usage: symbols.py TEP SHARED
"""

import collections
import json
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LEAST_AGREEMENT = 0.97


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    tep, shared = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.NamedTemporaryFile() as kallsyms:
        kallsyms.write(lzma.decompress((shared / "app/app.kallsyms.xz").read_bytes()))
        kallsyms.flush()
        options = ["--kallsyms", kallsyms.name, "--symfs", f"{shared}/app/symfs", "-i", f"{shared}/app/app.perf.data"]
        ours = subprocess.check_output([str(tep), "export", "json", *options]).splitlines()
        perf = [f"{shared}/tools/peer", "forky", "perf", "script", "-f", "--no-inline", "-F", "tid,ip,sym"]
        script = subprocess.run([*perf, *options], check=True, capture_output=True, text=True).stdout
    named, differences = 0, collections.Counter[tuple[str, str]]()
    for line, sample in zip(ours, script.strip().split("\n\n"), strict=True):
        names = re.findall(r"(?m)^\t *[0-9a-f]+ (.*)$", sample)
        for our_name, name in zip(json.loads(line)["perf"]["call_chain_symbols"], names, strict=True):
            named += name != "[unknown]"
            if name not in ("[unknown]", our_name):
                differences[name, our_name] += 1
    for (name, our_name), count in differences.most_common(12):
        print(f"{count:5} perf has {name}, and tep {our_name}")
    print(f"{named - differences.total()} of the {named} frames that perf names have the same name")
    sys.exit(named == 0 or differences.total() > (1 - LEAST_AGREEMENT) * named)


if __name__ == "__main__":
    main()
