"""What the wheel holds and needs. An editable install would hide a mistake in either."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from crowdforge.render.viewer import VISER

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
TOOL = PROJECT["tool"]["setuptools"]
FOLDERS = {package: ROOT / folder for package, folder in TOOL["package-dir"].items()}
# These exist only inside Blender and Maya.
HOSTED = {"bpy", "bpy_extras", "crowdforge_blender", "crowdforge_maya", "mathutils", "maya", "mayaUsd"}


def test_every_package_is_listed_and_lies_inside_crowdforge():
    found = {
        ".".join((package, *module.parent.relative_to(folder).parts))
        for package, folder in FOLDERS.items()
        for module in folder.rglob("__init__.py" if package == "crowdforge.scenes" else "*.py")
    }
    assert set(TOOL["packages"]) == found
    assert {package.split(".")[0] for package in found} == {"crowdforge"}


def test_the_viewer_asks_for_the_viser_that_the_extra_installs():
    assert f"viser=={VISER}" in PROJECT["project"]["optional-dependencies"]["view"]


def test_every_bundled_file_is_package_data():
    for package in ("crowdforge.brains", "crowdforge.scenes"):
        folder = FOLDERS[package]
        shipped = {path for pattern in TOOL["package-data"][package] for path in folder.glob(pattern)}
        data = {path for path in folder.rglob("*.*") if path.suffix not in (".py", ".pyc")}
        assert data and data <= shipped


def test_every_library_that_is_imported_is_declared():
    project, providers = PROJECT["project"], packages_distributions()
    extras = project["optional-dependencies"]
    needs = (
        *project["dependencies"],
        *extras["cluster"],
        *extras["measured"],
        *extras["rl"],
        *extras["view"],
    )
    declared = {re.match(r"[\w.-]+", need)[0] for need in needs}
    text = "\n".join(path.read_text("utf-8") for folder in FOLDERS.values() for path in folder.rglob("*.py"))
    imported = set(re.findall(r"^ *(?:import|from(?= \S+ import)) (\w+)", text, re.MULTILINE))
    libraries = imported - {"crowdforge", *HOSTED, *sys.stdlib_module_names}
    assert "taichi" in libraries
    assert [
        name
        for name in libraries
        if declared.isdisjoint(each.lower().replace("_", "-") for each in providers.get(name, [name]))
    ] == []
