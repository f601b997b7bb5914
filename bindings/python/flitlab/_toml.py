"""Writes Python values as the TOML of a scenario. The standard library only reads TOML."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real

from ._errors import InputError


def value(item: object) -> str:
    if isinstance(item, (bool, str)):
        return json.dumps(item, ensure_ascii=False)
    if isinstance(item, os.PathLike):
        return value(os.fsdecode(item))
    if isinstance(item, Integral):
        return str(int(item))
    if isinstance(item, Real):
        return repr(float(item))
    if isinstance(item, (bytes, bytearray)):
        return value(item.hex(" "))
    if isinstance(item, Mapping):
        pairs = (f"{value(str(key))} = {value(each)}" for key, each in item.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(item, (list, tuple)):
        return "[" + ", ".join(map(value, item)) + "]"
    raise InputError(f"a scenario has no place for {item!r}, of type {type(item).__name__}")


def lines(scenario: Mapping[str, object]) -> list[tuple[str, str]]:
    """The name and the line of each part. Each has a line of its own, since lines have a limit."""
    found = []
    for kind, parts in scenario.items():
        if isinstance(parts, Mapping):
            for name, part in parts.items():
                found.append((f"{kind}.{name}", f"{value(kind)}.{value(str(name))} = {value(part)}"))
        else:
            found.append((str(kind), f"{value(kind)} = {value(parts)}"))
    return found


def by_parts(message: str, parts: Sequence[str]) -> str:
    """An error's message without the numbers of those lines, which the caller has never seen."""
    place = re.fullmatch(r"scenario:(\d+): (.*)", message, re.DOTALL)
    if not place or int(place[1]) > len(parts):
        return message
    part = parts[int(place[1]) - 1]
    cause = re.sub(r" at scenario:\d+$| \(scenario:\d+\)$", "", place[2])
    return cause if cause.startswith((f"{part}.", f"{part}:")) else f"{part}: {cause}"
