"""The files of each released format."""

import shutil
from pathlib import Path

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("version-*"))


def copy_project(folder, fixture=FIXTURES[-1]):
    """Gives its scene. Its brain is `brains/steady.json`, and its trace `trace.h5`."""
    return Path(shutil.copytree(fixture, folder, dirs_exist_ok=True), "scene.yaml")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
