"""Decides whether two libraries' views of one format differ only by the corrections listed here."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

# A value of dump_formats.c's JSON.
Json = Any

FAILED = 1 << 31
HAS_TABLE = 64 | 128  # TEP_FIELD_IS_FLAG and TEP_FIELD_IS_SYMBOLIC
WORD = 2**64
ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_,
    "<<": operator.lshift, ">>": operator.rshift, "<": operator.lt, ">=": operator.ge, "<=": operator.le,
    "||": lambda a, b: bool(a or b), "&&": lambda a, b: bool(a and b), "~": lambda _, b: ~b,
}


@dataclass(frozen=True)
class Difference:
    """`member` differs between two objects: events, fields or nodes. It is "" for nodes of unlike shape."""

    member: str
    was: Json
    now: Json
    event: Json
    text: str

    @property
    def values(self) -> tuple[Json, Json]:
        return (self.was.get(self.member), self.now.get(self.member)) if self.member else (self.was, self.now)


def walk(value: Json) -> Iterator[Json]:
    """Every node at or below a value, with an operator between its operands."""
    if isinstance(value, list):
        for item in value:
            yield from walk(item)
    elif isinstance(value, dict):
        yield from walk(value.get("left"))
        yield value
        yield from walk([item for key, item in value.items() if key != "left"])


def constant(node: Json) -> int | None:
    """The value of a constant expression, in 64 bits."""
    if node["kind"] == "ATOM":
        literal = re.fullmatch(r"(?i)(-?(?:0x[0-9a-f]+|\d+))[ul]*", node["atom"])
        return int(literal[1], 8 if re.match(r"0\d", literal[1]) else 0) % WORD if literal else None
    if node["kind"] == "TYPE":
        return constant(node["item"])
    if node["kind"] != "OP" or node["op"] not in ARITHMETIC:
        return None
    left, right = (0 if node["left"]["kind"] == "NULL" else constant(node["left"])), constant(node["right"])
    return None if left is None or right is None else ARITHMETIC[node["op"]](left, right) % WORD


def operands(node: Json) -> list[Json]:
    """What an expression reads, in order: all but its operators, casts and numbers."""
    return [(it["kind"], it.get("name"), it.get("atom")) for it in walk(node)
            if it["kind"] not in ("OP", "TYPE", "NULL") and constant(it) is None]


def fields_with_tables(event: Json) -> set[str]:
    tables = [it for it in walk(event["args"]) if it["kind"] in ("FLAGS", "SYMBOL")]
    return {it["name"] for table in tables for it in walk(table["value"]) if it["kind"] == "FIELD"}


def array_length(it: Difference) -> bool:
    arithmetic = it.member in ("arraylen", "elementsize") and re.search(r"\[.*[+*].*\]$", it.now["type"])
    return bool(arithmetic) and (it.now["arraylen"], it.now["elementsize"]) == (it.now["size"], 1)


def stray_table_flag(it: Difference) -> bool:
    return (it.member == "flags" and "offset" in it.now and it.was["flags"] & ~HAS_TABLE == it.now["flags"]
            and it.now["name"] not in fields_with_tables(it.event))


def field_found_early(it: Difference) -> bool:
    return it.member == "field" and it.was["field"] is None and it.now["field"].startswith(it.now["name"] + "@")


def dynamic_twin(it: Difference) -> bool:
    return it.member == "field" and it.now["kind"] == "DYNAMIC_ARRAY" and any(
        f"{field['name']}@{field['offset']}" == it.now["field"] and field["type"].startswith("__data_loc")
        for field in it.event["fields"])


def absent_count(it: Difference) -> bool:
    return it.member == "count" and it.values == (None, {"kind": "NULL"})


def keys_in_their_type(it: Difference) -> bool:
    def same(was: list[str], now: list[str]) -> bool:
        return was == now or (was[1] == now[1] and was[0].startswith("-") and now[0].isdigit() and any(
            int(was[0]) % 2**bits == int(now[0]) for bits in (8, 16, 31, 32, 64)))
    was, now = it.values
    return it.member == "table" and len(was) == len(now) and all(map(same, was, now))


def table_end(it: Difference) -> bool:
    was, now = it.values
    return it.member == "table" and was[:-1] == now and was[-1][1] == "0"


def keys_from_unknown_names(it: Difference) -> bool:
    if it.member != "table":
        return False
    was, now = it.values
    # A key that has an identifier and is more than that identifier.
    computed = set(re.findall(r'\{(?! *\w+ *,)[^{},]*\b[A-Za-z_]\w*[^{},]*, *"([^"]*)"', it.text))
    lost = [entry for entry in was if entry not in now]
    kept = [entry for entry in was if entry in now]
    return now == (kept or [["-1", ""]]) and all(name in computed or name == "0" for _, name in lost)


def table_of_no_field(it: Difference) -> bool:
    return (not it.member and it.was["kind"] in ("FLAGS", "SYMBOL") and it.now["kind"] == "NULL"
            and not any(node["kind"] == "FIELD" for node in walk(it.was)))


def folded(it: Difference) -> bool:
    return not it.member and constant(it.was) is not None and constant(it.was) == constant(it.now)


def regrouped(it: Difference) -> bool:
    kinds = {it.was.get("kind"), it.now.get("kind")}
    return not it.member and kinds <= {"OP", "TYPE"} and operands(it.was) == operands(it.now)


def cast_of_address(it: Difference) -> bool:
    return (not it.member and it.now["kind"] == "TYPE" and it.was.get("left", {}).get("atom") == it.now["type"]
            and it.was["right"] == it.now["item"].get("right"))


NOT_PARSED = "1.9.0 cannot parse the print format, and leaves a part of its text and tree."
CORRECTIONS: dict[Callable[[Difference], bool], str] = {
    array_length: "An array whose length is arithmetic has that length; 1.9.0 takes its last number, or 0.",
    stray_table_flag: "1.9.0 marks the next field that it meets when a table's value has none.",
    field_found_early: "Strings and bitmaps know their field after parsing; 1.9.0 finds it when printing.",
    dynamic_twin: "Of two fields with one name, __get_dynamic_array means the dynamic one.",
    absent_count: "__print_dynamic_array has a node for its count; 1.9.0 has NULL.",
    keys_in_their_type: "A key has the value of its C type; 1.9.0 computes all in a signed 64 bits.",
    table_end: "An entry without a name ends a table; 1.9.0 names it 0.",
    keys_from_unknown_names: "A key computed from an unknown identifier is left out; 1.9.0 takes that as 0.",
    table_of_no_field: "A table of a constant is no node: perf would file it under the field before it.",
    folded: "A constant expression is one atom in one tree, and operators with the same value in the other.",
    regrouped: "Operators and casts group as in C; 1.9.0 groups the same operands otherwise.",
    cast_of_address: "(type)&x is a cast; 1.9.0 takes the type for an operand of &.",
}


def judge(was: Json, now: Json, text: str) -> tuple[set[str], list[Difference]]:
    """Return the reasons of the corrections that were needed, and the differences that none explains."""
    used: set[str] = set()

    def compare(old: Json, new: Json) -> list[Difference]:
        if old == new:
            return []
        whole = Difference("", old, new, now, text)
        if any(old.get(key) != new.get(key) for key in ("kind", "op")):
            return explain(whole)
        found: list[Difference] = []
        for member in {**old, **new}:
            a, b = old.get(member), new.get(member)
            if isinstance(a, dict) and isinstance(b, dict):
                found += compare(a, b)
            elif member in ("common_fields", "fields", "args") and a and b and len(a) == len(b):
                found += [difference for pair in zip(a, b) for difference in compare(*pair)]
            elif a != b:
                found += explain(Difference(member, old, new, now, text))
        # Operands of unlike shape may be explained together, by the operator above them.
        if found and old.get("kind") == "OP" and not any(it.member for it in found):
            return explain(whole)
        return found

    def explain(difference: Difference) -> list[Difference]:
        reason = next((reason for applies, reason in CORRECTIONS.items() if applies(difference)), None)
        used.update([reason] if reason else [])
        return [] if reason else [difference]

    if was.get("flags", 0) & FAILED and "flags" in now:
        used.add(NOT_PARSED)
        was = {**was, "flags": was["flags"] & ~FAILED | now["flags"] & FAILED, "args": now["args"]}
        was.pop("format", None)
        was.update({"format": now["format"]} if "format" in now else {})
        for name in "common_fields", "fields":
            for old, new in zip(was[name], now[name]):
                old["flags"] = old["flags"] & ~HAS_TABLE | new["flags"] & HAS_TABLE
    return used, compare(was, now)
