"""Blender starts on `inside.py -- JOB.json`, which runs a script's `main` and reports on standard output."""

import json
import runpy
import sys
from pathlib import Path
from typing import Any


def tell(kind: str, value: Any = None) -> None:
    # Blender writes to the same stream, and may be in the middle of a line.
    print(f"\ncrowdforge: {json.dumps([kind, value])}", flush=True)


def main() -> None:
    import bpy

    if bpy.app.version < (4, 5):
        return tell("unfit", f"is Blender {bpy.app.version_string}, and crowdforge needs 4.5 or later")
    if not bpy.app.build_options.usd:
        return tell("unfit", "is a Blender that was built without USD")
    job = json.loads(Path(sys.argv[-1]).read_text(encoding="utf-8"))
    sys.path[:0] = job["imports"]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    try:
        for step in runpy.run_path(job["script"])["main"](**job["options"]):
            tell("step", step)
    except Exception as error:
        # The add-on is installed alone, so it and other scripts cannot share one class.
        if type(error).__name__ != "Refusal":
            raise
        return tell("refused", str(error))
    tell("done")


if __name__ == "__main__":
    try:
        main()
    except ModuleNotFoundError as error:
        if error.name != "bpy":
            raise
        tell("unfit", "is a Python that has no bpy")
