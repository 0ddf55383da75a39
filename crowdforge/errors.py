"""The error that every mistake of a user's becomes."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class CrowdforgeError(Exception):
    """Bad input. The message says where, what, and how to mend it."""


def whole(option: str, value: object, low: int, high: int) -> int:
    """An option's value, which from Python may be anything."""
    if not isinstance(value, Integral):
        raise CrowdforgeError(f"{option} should be a whole number, not {value!r}.")
    if not low <= int(value) <= high:
        raise CrowdforgeError(f"{option} should be from {low:,} to {high:,}, not {value}.")
    return int(value)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or else lists them all."""
    names = sorted(known)
    spelling = {each.lower(): each for each in names}
    if close := get_close_matches(name.lower(), spelling, n=1):
        return f'Did you mean "{spelling[close[0]]}"?'
    return f"Choose from: {', '.join(names)}." if names else "There are none."
