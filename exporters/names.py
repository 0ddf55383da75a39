"""Names as other programs take them: plain, and each used once."""

import re
import unicodedata
from collections.abc import Iterable


def identifiers(texts: Iterable[str]) -> list[str]:
    """Distinct names in plain ASCII, which is all that the USD inside older hosts accepts."""
    taken: set[str] = set()
    return [unused(_identifier(text), taken) for text in texts]


def unused(name: str, taken: set[str]) -> str:
    """`name`, with a number if it is taken; it is then added to `taken`."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate


def _identifier(text: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"\W|^(?=\d)|^$", "_", bare, flags=re.ASCII)
