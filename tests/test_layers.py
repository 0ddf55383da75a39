"""Each package imports only those below it."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
BASE = {"errors", "files", "chance", "gltf"}
ENGINE_SIDE = {"scene", "brain", "ground", "sets", "staging", "engine", "trace"}
MAY_IMPORT = {
    "scene": set(),
    "brain": set(),
    "trace": set(),
    "ground": {"scene"},
    "sets": {"scene", "ground"},
    "staging": {"scene", "ground", "sets"},
    "engine": {"scene", "ground", "sets", "staging", "brain"},
    "evolve": {"brain"},
    "planners": ENGINE_SIDE,
    "duel": ENGINE_SIDE | {"casting", "recording"},
    "training": ENGINE_SIDE | {"evolve", "planners", "casting", "lineage", "recording", "duel"},
    "motion": {"trace", "scene"},  # scene for its YAML reader only
    "exporters": {"trace", "motion", "scene"},  # likewise
    "render": {"trace", "motion", "engine", "exporters"},
}


def imported(package):
    folder = ROOT / package if (ROOT / package).is_dir() else ROOT / "crowdforge" / package
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((prefix + name.name).split(".") for name in node.names)


def test_packages_import_only_those_below_them():
    for package, allowed in MAY_IMPORT.items():
        ours = {name[1] for name in imported(package) if name[0] == "crowdforge"}
        assert ours
        assert ours <= allowed | BASE | {package}, package


def test_only_the_engine_the_duel_and_the_previews_kernels_import_taichi():
    importers = [package for package in MAY_IMPORT if any(name[0] == "taichi" for name in imported(package))]
    assert importers == ["engine", "duel", "render"]


def test_previews_take_from_the_engine_only_its_start_of_taichi():
    assert {name[2] for name in imported("render") if name[:2] == ["crowdforge", "engine"]} == {"device"}
