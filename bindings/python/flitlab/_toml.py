"""Writes Python values as the TOML of a scenario. The standard library only reads TOML."""

import json
import os
from collections.abc import Mapping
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


def document(scenario: Mapping[str, object]) -> str:
    """Each part has a line of its own, since lines have a limit."""
    lines = []
    for kind, parts in scenario.items():
        if isinstance(parts, Mapping):
            lines += [f"{value(kind)}.{value(str(name))} = {value(part)}" for name, part in parts.items()]
        else:
            lines.append(f"{value(kind)} = {value(parts)}")
    return "\n".join(lines)
