"""Prints a paragraph of debian/copyright for each crate in vendor/.

usage: vendor_copyright.py     (from the top of the unpacked tarball)
"""

import re
import sys
import tomllib
from pathlib import Path

# By SPDX name, the licences that debian/copyright has a paragraph for. Others are quoted in place.
COMMON = {"MIT": "Expat", "Apache-2.0": "Apache-2.0", "MPL-2.0": "MPL-2.0", "CC0-1.0": "CC0-1.0"}
# An exception only gives more rights, so the licence may be taken without it.
COMMON["Apache-2.0 WITH LLVM-exception"] = "Apache-2.0"
# Parts of a crate that have a licence of their own, by their folder's name.
PARTS = {"zstd": "BSD-3-Clause", "unicode_tables": "Unicode-DFS-2016", "pyo3-runtime": "MIT OR Apache-2.0"}
LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Texts that have a paragraph, and the GPL, which crates offer only as an alternative.
UNQUOTED = re.compile(r"Apache License\s+Version 2|GNU GENERAL PUBLIC LICENSE\s+Version")
NOTICE = re.compile(r"^[ /*#]*Copyright +(?:\([cC]\)|©)? *((?:\d{4}.*)?[A-Z].*)", re.MULTILINE)


def licence_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and LICENCE_FILE.match(path.name))


def chosen(expression: str) -> list[list[str]]:
    """For each licence that applies, its common alternatives if it has any."""
    terms = [re.split(r" OR |/", term.strip("()")) for term in expression.split(" AND ")]
    return [[COMMON[name] for name in names if name in COMMON] or names for names in terms]


def paragraph(folder: Path, authors: list[str], terms: list[list[str]]) -> str:
    files = {path.name: path.read_text(errors="replace") for path in licence_files(folder)}
    texts = {name: text for name, text in files.items() if not UNQUOTED.search(text)}
    holders = [found.strip() for text in texts.values() for found in NOTICE.findall(text)] or authors
    lines = [f"Files: {folder}/*", "Copyright: " + "\n ".join(dict.fromkeys(holders)),
             "License: " + ", and ".join(" or ".join(names) for names in terms)]
    if any(name not in COMMON.values() for names in terms for name in names):
        quoted = "\n".join(text.strip() for name, text in texts.items() if "MIT" not in name)
        if not quoted:
            sys.exit(f"vendor_copyright.py: {folder} lacks the text of its licence")
        lines += [" " + (line.rstrip() or ".") for line in quoted.splitlines()]
    return "\n".join(lines)


def main() -> None:
    for crate in sorted(Path("vendor").iterdir()):
        package = tomllib.loads((crate / "Cargo.toml").read_text())["package"]
        authors = package.get("authors") or [f"The authors of {package['name']}"]
        terms = chosen(package["license"])
        if not any(path.stat().st_size for path in crate.rglob("*.rs")):
            # Only the manifest is left, so the licences of bundled code no longer apply.
            terms = terms[:1]
        print("\n" + paragraph(crate, authors, terms))
        for part in sorted(path for path in crate.rglob("*") if path.is_dir() and licence_files(path)):
            if part.name not in PARTS:
                sys.exit(f"vendor_copyright.py: read the licence in {part}, and add it to PARTS")
            print("\n" + paragraph(part, authors, chosen(PARTS[part.name])))


if __name__ == "__main__":
    main()
