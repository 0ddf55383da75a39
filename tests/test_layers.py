"""Each package imports only those below it."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
BASE = {"errors", "files", "chance", "gltf", "blender"}
ENGINE_SIDE = {"scene", "brain", "ground", "sets", "staging", "engine", "trace"}
BELOW_TRAINING = {"evolve", "planners", "casting", "lineage", "recording"}
MAY_IMPORT = {
    "scene": set(),
    "brain": set(),
    "trace": set(),
    "ground": {"scene"},
    "sets": {"scene", "ground", "characters"},  # for its materials
    "staging": {"scene", "ground", "sets"},
    "engine": {"scene", "ground", "sets", "staging", "brain"},
    "evolve": {"brain"},
    "planners": ENGINE_SIDE,
    "recording": ENGINE_SIDE | {"casting", "planners"},
    "training": ENGINE_SIDE | BELOW_TRAINING,
    "crowd": ENGINE_SIDE | BELOW_TRAINING | {"training", "results", "render"},
    "duel": ENGINE_SIDE | BELOW_TRAINING | {"training", "results", "crowd"},
    "characters": {"scene", "trace"},  # for its YAML reader, and the name of a body
    "motion": {"trace", "characters", "scene", "engine"},  # likewise
    "exporters": {"trace", "characters", "motion", "scene", "sets"},  # likewise, and to read a set's looks
    "render": {"trace", "characters", "motion", "engine", "exporters", "scene"},  # the viewer reads YAML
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


def test_only_the_engine_the_duel_and_the_kernels_of_ragdolls_and_previews_import_taichi():
    importers = [package for package in MAY_IMPORT if any(name[0] == "taichi" for name in imported(package))]
    assert importers == ["engine", "duel", "motion", "render"]


def test_ragdolls_and_previews_take_from_the_engine_only_its_start_of_taichi():
    for package in ("motion", "render"):
        assert {name[2] for name in imported(package) if name[:2] == ["crowdforge", "engine"]} == {"device"}


def modules():
    folders = {"crowdforge": "crowdforge", "exporters": "crowdforge.exporters", "render": "crowdforge.render"}
    return {
        ".".join((package, *path.relative_to(ROOT / folder).with_suffix("").parts)).removesuffix(
            ".__init__"
        ): path
        for folder, package in folders.items()
        for path in (ROOT / folder).rglob("*.py")
    }


def test_no_modules_import_each_other_in_a_circle():
    known, graph = modules(), {}
    # The top one names the public functions, and imports each only when it is asked for.
    del known["crowdforge"]
    for name, path in known.items():
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        pairs = [
            (n.module, f"{n.module}.{a.name}")
            for n in nodes
            if isinstance(n, ast.ImportFrom)
            for a in n.names
        ]
        graph[name] = {inner if inner in known else outer for outer, inner in pairs} & known.keys() - {name}
    assert len(list(TopologicalSorter(graph).static_order())) == len(known) > 300


def test_one_file_uses_taichis_private_classes():
    private = re.compile(r"\b(taichi|ti)\.(lang|_\w+)\b")
    users = [name for name, path in modules().items() if private.search(path.read_text(encoding="utf-8"))]
    assert users == ["crowdforge.engine.proxies"]
