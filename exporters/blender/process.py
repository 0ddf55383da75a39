"""Blender, for scripts that use the add-on's modules."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from crowdforge.blender import process


def find_blender(given: str | PathLike[str] | None = None) -> process.Blender:
    return replace(process.find_blender(given), imports=(Path(__file__).parent,))
