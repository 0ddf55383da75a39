"""The size, time and peak memory of USD exports of a real character: skinned, instanced, and four edits.

    python benchmarks/skinned.py AnimationLibrary_Godot_Standard.gltf [--keep DIR]

The character is Quaternius's, in the public domain. It exits with 1 if a limit is passed.
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from export import write_crowd
from measuring import run_command

ANIMATIONS = {
    "clips": {"idle": "Idle_Loop", "walk": "Walk_Loop", "jog": "Jog_Fwd_Loop", "sprint": "Sprint_Loop"},
    "actions": {"fall": "Death01", "attack": "Sword_Attack"},
}
EDITS = "{hide: [3], offset: {5: [0.2, 0]}, retime: {7: 1}, play: [{ids: 9, clip: fall, at: 1}]}"


def write_clips(folder: Path, character: Path, copies: int) -> Path:
    """For the character with each of its meshes so many times over."""
    document = json.loads(character.read_text(encoding="utf-8"))
    for mesh in document["meshes"]:
        mesh["primitives"] *= copies
    for buffer in document["buffers"]:
        shutil.copyfile(character.parent / buffer["uri"], folder / buffer["uri"])
    (model := folder / f"character_{copies}.gltf").write_text(json.dumps(document))
    listed = {
        key: {name: {"animation": take} for name, take in own.items()} for key, own in ANIMATIONS.items()
    }
    model.with_suffix(".yaml").write_text(json.dumps({"character": model.name, **listed}))
    return model.with_suffix(".yaml")


def measure(label: str, output: Path, *options: object) -> tuple[float, float]:
    """Megabytes in the file, and in memory."""
    seconds, peak = run_command(["export", "-o", str(output), *map(str, options)])
    size = output.stat().st_size / 1e6
    print(f"{label}: file {size:,.1f} MB, {peak / 1e6:,.0f} MB in memory, {seconds:.0f} s", flush=True)
    return size, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("character", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        write_crowd(small := folder / "small.h5", 1000, 121, fighting=True)
        write_crowd(large := folder / "large.h5", 5000, 240)
        (edits := folder / "edits.yaml").write_text(EDITS)
        plain, dense = (("--clips", write_clips(folder, options.character, copies)) for copies in (1, 4))
        everyone, over = ("--heroes", "all"), ("--edits", edits, "--over", folder / "instanced.usd")
        skinned, _ = measure("1,000 × 121, skinned", folder / "skinned.usd", small, *plain, *everyone)
        denser, _ = measure("  with 4 times the vertices", folder / "dense.usd", small, *dense, *everyone)
        instanced, _ = measure("1,000 × 121, instanced", folder / "instanced.usd", small, *plain)
        measure("  four edits over that", folder / "edits.usd", small, *plain, *over)
        _, memory = measure("5,000 × 240, skinned", folder / "large.usd", large, *plain, *everyone)
    limits = {
        "a skinned file under 150 MB": skinned < 150,
        "within 5% of that with 4 times the vertices": denser < 1.05 * skinned,
        "an instanced file under 250 MB": instanced < 250,
        "under 1 GB of memory": memory < 1000,
    }
    if missed := [limit for limit, met in limits.items() if not met]:
        raise SystemExit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
