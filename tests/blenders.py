"""The real Blender that tests run, and stand-ins for ones that go wrong."""

import os
import sys

import pytest

NAMED = os.environ.get("CROWDFORGE_BLENDER")
needs_blender = pytest.mark.blender


def stand_in(path, body, version="Blender 4.5.0"):
    """A program that answers --version, and otherwise runs the Python in `body`."""
    if os.name == "nt":
        pytest.skip("a stand-in is a #! script")
    path.write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        f"if sys.argv[1:] == ['--version']:\n    print({version!r})\n    sys.exit()\n{body}\n"
    )
    path.chmod(0o755)
    return path
