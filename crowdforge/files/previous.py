"""Keep a copy of a file that is about to be replaced or taken away."""

import hashlib
import logging
import shutil
import uuid
from pathlib import Path

PREVIOUS = "previous"

log = logging.getLogger(__name__)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hidden_name(path: Path) -> Path:
    """Not with the file's suffix, or a search for *.h5 would find what a killed run left."""
    return path.with_name(f".{path.name:.50}.{uuid.uuid4().hex[:8]}.partial")


def keep(path: Path, folder: Path) -> Path:
    """The copy is named by its contents, so it replaces no other."""
    kept = folder / f"{path.stem:.56}-{sha256_of(path)[:8]}{path.suffix}"
    # An artist may have gone on working in an earlier copy.
    while kept.exists() and sha256_of(kept) != sha256_of(path):
        kept = kept.with_stem(f"{kept.stem}+")
    folder.mkdir(parents=True, exist_ok=True)
    scratch = hidden_name(kept)
    try:
        Path(shutil.copy2(path, scratch)).replace(kept)
    finally:
        scratch.unlink(missing_ok=True)
    log.warning("The earlier %s is kept as %s.", path, kept)
    return kept
