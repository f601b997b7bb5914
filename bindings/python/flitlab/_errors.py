from typing import Any


class Error(Exception):
    """The fabric could not do what was asked."""

    __module__ = "flitlab"


class InputError(Error, ValueError):
    """A scenario, a setting or an argument is wrong."""

    __module__ = "flitlab"


class ManagementError(Error):
    """An operation was refused, or timed out."""

    __module__ = "flitlab"

    details: dict[str, Any]
    """The `error` of `flitlab fm --json`."""
