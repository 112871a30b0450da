"""The keywords that choose records."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, TypedDict


class Choice(TypedDict, total=False):
    """Each is the option of `tep` that has its name, with one value or several. None is as if not given."""

    exclude: str | Iterable[str] | None
    filter: str | Iterable[str] | None
    pid: int | Iterable[int] | None
    task: int | Iterable[int] | None
    comm: str | Iterable[str] | None
    cpu: int | Iterable[int] | None
    buffer: str | Iterable[str] | None
    since: int | str | None
    """As `Event.time` has it, or as `tep` takes it: "25.047634" or "+176ms"."""
    until: int | str | None


def listed(keyword: str, value: Any, kind: type) -> list[Any]:
    """The values of a keyword, as str or as int. NumPy's integers serve too."""
    if value is None:
        return []
    is_one = isinstance(value, (str, bytes)) or not isinstance(value, Iterable)
    values: list[Any] = [value] if is_one else list(value)
    # The options would then choose everything.
    if not values and keyword != "exclude":
        raise ValueError(f"{keyword} is empty, and so would choose nothing")
    for one in values:
        if not (isinstance(one, str) if kind is str else hasattr(one, "__index__")):
            raise TypeError(f"{keyword} takes {kind.__name__}, not {one!r}")
        if kind is int and not 0 <= one < (1 << 64 if keyword in ("since", "until") else 1 << 31):
            raise ValueError(f"{keyword} cannot be {one}")
    return values if kind is str else list(map(operator.index, values))


def encoded(texts: list[str]) -> list[bytes]:
    return [text.encode(errors="surrogateescape") for text in texts]


def normalised(events: Iterable[str], choice: Choice) -> dict[str, Any]:
    """The form that the compiled part takes."""
    for unknown in choice.keys() - Choice.__annotations__.keys():
        raise TypeError(f"no keyword {unknown!r}; records are chosen by {', '.join(Choice.__annotations__)}")
    kinds = {"exclude": str, "filter": str, "pid": int, "task": int, "comm": str, "cpu": int, "buffer": str}
    result: dict[str, Any] = {name: listed(name, choice.get(name), kind) for name, kind in kinds.items()}
    result["events"] = [name for one in events for name in listed("events", one, str)]
    result["comm"] = encoded(result["comm"])
    for name in ("since", "until"):
        time = choice.get(name)
        if isinstance(time, float):
            raise TypeError(f'{name} takes nanoseconds as int, or text such as "{time}" or "+{time}" for seconds')
        result[name] = time if time is None or isinstance(time, str) else listed(name, [time], int)[0]
    return result
