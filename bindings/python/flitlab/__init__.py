"""A CXL link, switch and fabric simulator. Results are the command line's JSON documents, as dicts."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, cast

from . import _core, _toml
from ._errors import Error, InputError, ManagementError

__all__ = ["Error", "Event", "Fabric", "InputError", "ManagementError", "Region", "decode", "run"]
__version__: str = _core.version

_FS_PER_NS = 1_000_000
_HOUR_NS = 3600e9


class Region(TypedDict):
    host: str
    base: int
    size: int


class Event(TypedDict):
    time_ns: float
    kind: str
    where: str
    name: str
    detail: str


class Fabric:
    """One scenario, from power-on. A call that needs an enumerated fabric boots it first.

    `scenario` is the path of a TOML file, or the same tables as dicts. `settings` changes any key, as
    {"link.up.width": 8} does. `check` holds every link to the protocol's rules.
    """

    def __init__(
        self,
        scenario: str | os.PathLike[str] | Mapping[str, Any],
        settings: Mapping[str, Any] | None = None,
        *,
        check: bool = False,
    ) -> None:
        self._handle = _core.Handle()
        for path, value in (settings or {}).items():
            self._handle.set(f"{path}={_toml.value(value)}")
        if isinstance(scenario, Mapping):
            lines = _toml.lines(scenario)
            try:
                self._handle.load_text("\n".join(line for _, line in lines))
            except InputError as error:
                raise InputError(_toml.by_parts(str(error), [part for part, _ in lines])) from None
        else:
            self._handle.load_file(os.fsencode(scenario))
        if check:
            self._handle.check()

    @property
    def now_ns(self) -> float:
        """The simulated time since power-on."""
        return self._handle.now() / _FS_PER_NS

    def boot(self) -> None:
        """Trains the links and enumerates, up to the instant when the scenario's traffic starts."""
        self._handle.boot()

    def advance(self, ns: float) -> None:
        """Lets that much simulated time pass."""
        if not 0 <= ns < _HOUR_NS:
            raise InputError(f"expected from 0 ns to less than an hour, not {ns}")
        self._handle.advance_to(self._handle.now() + round(ns * _FS_PER_NS))

    def run(self) -> dict[str, Any]:
        """Runs the rest of the scenario, and returns the results."""
        self._handle.run()
        return self.results()

    def results(self) -> dict[str, Any]:
        """What `flitlab run --json` would print of the run so far."""
        return _parsed(self._handle.results())

    def region(self, name: str) -> Region:
        """Where a region lies among its host's addresses."""
        self.boot()
        host, base, size = self._handle.region(name)
        return {"host": host, "base": base, "size": size}

    def read(self, region: str, offset: int, size: int) -> bytes:
        """Reads over the links, and takes the time that they do."""
        return self._handle.read(*self._place(region, offset, size), size)

    def write(self, region: str, offset: int, data: bytes | bytearray | memoryview) -> None:
        """Writes over the links, and takes the time that they do."""
        data = memoryview(data).tobytes()
        self._handle.write(*self._place(region, offset, len(data)), data)

    def manage(self, operation: str, **keys: Any) -> dict[str, Any]:
        """Does one step of a scenario's manager, as in manage("bind", device="mem1", host="cpu")."""
        self.boot()
        answer = _parsed(self._handle.manage(_toml.value({"operation": operation, **keys})))
        if not answer["ok"]:
            error = ManagementError(answer["error"]["message"])
            error.details = answer["error"]
            raise error
        return answer

    def command(self, eid: int, opcode: int, payload: bytes = b"") -> tuple[int, bytes]:
        """Sends a CCI command to a switch or a device, and returns its return code and output."""
        if not (0 <= eid <= 0xFF and 0 <= opcode <= 0xFFFF):
            raise InputError("an EID has 8 bits, and an opcode 16")
        self.boot()
        return self._handle.command(eid, opcode, memoryview(payload).tobytes())

    def inject(self, kind: str, **keys: Any) -> None:
        """Adds a fault, as in inject("kill_lane", link="up", lane=3). Its `at` counts from now."""
        self._handle.inject(_toml.value({"kind": kind, **keys}))

    def watch(self, *kinds: Literal["ltssm", "vlsm", "fault", "violation", "refusal"]) -> None:
        """Keeps events of those kinds from now on."""
        for kind in kinds:
            self._handle.watch(kind)

    def events(self) -> list[Event]:
        """Those that have been kept since the last call."""
        events: list[Event] = []
        while event := self._handle.poll_event():
            time, kind, where, name, detail = event
            events.append(Event(time_ns=time / _FS_PER_NS, kind=kind, where=where, name=name, detail=detail))
        return events

    def _place(self, name: str, offset: int, size: int) -> tuple[str, int]:
        region = self.region(name)
        if offset < 0 or size < 0 or offset + size > region["size"]:
            raise InputError(f"{size} bytes at {offset:#x} are not within the {region['size']:#x} of {name}")
        return region["host"], region["base"] + offset


def run(
    scenario: str | os.PathLike[str] | Mapping[str, Any],
    settings: Mapping[str, Any] | None = None,
    *,
    check: bool = False,
) -> dict[str, Any]:
    """Runs a scenario, as `flitlab run --json` does. A failure that the run finds makes "ok" false."""
    return Fabric(scenario, settings, check=check).run()


def decode(
    kind: str,
    data: bytes | bytearray | memoryview | str,
    *,
    direction: Literal["down", "up"] | None = None,
    layout: Literal["standard", "lopt", "pcie"] | None = None,
    flit_mode: bool = False,
    io_only: bool = False,
) -> dict[str, Any]:
    """As `flitlab decode KIND --json`, of bytes in wire order or of text that the command reads."""
    words = (direction, layout, "flit-mode" if flit_mode else None, "io-only" if io_only else None)
    options = " ".join(word for word in words if word)
    if isinstance(data, str):
        return _parsed(_core.Handle().decode_text(kind, data, options))
    return _parsed(_core.Handle().decode(kind, memoryview(data).tobytes(), options))


def _parsed(document: str) -> dict[str, Any]:
    return cast(dict[str, Any], json.loads(document))
