"""Find and load a scene, and apply the command line's changes to it."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from numpy.random import Generator, default_rng

from crowdforge.errors import CrowdforgeError, suggest, whole
from crowdforge.files import note_scene_files
from crowdforge.scene.crowd import MAX_AGENTS
from crowdforge.scene.duel import DuelSpec
from crowdforge.scene.recipes import Recipe, bundled_recipes, resolve_recipe
from crowdforge.scene.schema import MAX_FPS, MAX_SECONDS, MAX_SEED, SceneSpec, exact_fps
from crowdforge.scene.source import Keys, Source, dotted, load_yaml
from crowdforge.scene.task import Task

BUNDLED_SCENES = Path(str(files("crowdforge.scenes")))


@dataclass(frozen=True)
class Scene:
    """A checked scene file, and the take to make of it."""

    name: str
    spec: SceneSpec
    source: Source
    bundled: bool
    agents: int | None  # the total, in place of the groups' own numbers
    duration: float  # s
    fps: float  # of the trace; frame numbers in the file are at spec.fps
    seed: int
    plugins: tuple[Path, ...] = ()  # Python files with the user's own parts
    variant: int = 0  # of a generated set; the shot itself is on number 0
    duel: DuelSpec | None = None  # for a fight on a grid; `spec` then holds only its board and its brains

    def random(self, purpose: str) -> Generator:
        """For the generated parts of the set."""
        return default_rng((self.seed, self.variant, zlib.crc32(purpose.encode())))

    @property
    def folder(self) -> Path:
        return self.source.path.parent

    @property
    def frame_count(self) -> int:
        return math.floor(self.duration * self.fps + 1e-6) + 1 + 2 * self.spec.handles

    def error(self, keys: Keys, message: str) -> CrowdforgeError:
        return self.source.error(keys, message)

    def where(self, keys: Keys) -> str:
        """For a note: as an error begins."""
        return f"{self.source.path}:{self.source.line(keys)}: {dotted(keys)}"

    def file(self, name: str, keys: Keys) -> Path:
        """A file that the scene names at `keys`."""
        if not (path := self.folder / name).is_file():
            raise self.error(keys, f"no such file: {path}. The path starts from the scene's folder.")
        return path

    def recipe(self, name: str) -> Recipe | None:
        known = name in self.spec.brains or name in bundled_recipes()
        return resolve_recipe(name, self.spec.brains, self.source) if known else None

    def with_task(self, **changes: Any) -> "Scene":
        task = (self.spec.task or Task()).model_copy(update=changes)
        return replace(self, spec=self.spec.model_copy(update={"task": task}))

    def resolved(self) -> dict:
        """Every setting of this take, defaults included."""
        settings = (self.duel or self.spec).model_dump(mode="json", exclude_none=True)
        return settings | {
            "agents": self.agents,
            "duration": self.duration,
            "fps": self.fps,
            "seed": self.seed,
        }


def bundled_scenes() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED_SCENES.glob("*/scene.yaml"))


def load_scene(
    scene: str | Path,
    *,
    agents: int | None = None,
    duration: float | None = None,
    fps: float | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
) -> Scene:
    """Load a scene file, a project's folder, or a bundled scene by name."""
    agents = None if agents is None else whole("--agents", agents, 1, MAX_AGENTS)
    seed = None if seed is None else whole("--seed", seed, 0, MAX_SEED)
    for option, value, low, high in ("--duration", duration, 0, MAX_SECONDS), ("--fps", fps, 0.001, MAX_FPS):
        if value is not None and not low <= value <= high:
            raise CrowdforgeError(f"{option} should be from {low:,} to {high:,}, not {value}.")

    path, bundled = _find(scene)
    source = load_yaml(path)
    duel = source.parse(DuelSpec) if isinstance(source.data, dict) and "duel" in source.data else None
    if duel and agents is not None:
        raise CrowdforgeError(f"--agents: {scene} is a duel, whose groups give its fighters. Change those.")
    if duel and plugins:
        raise CrowdforgeError(f"--plugin: {scene} is a duel, and plugins hold parts for crowds.")
    spec = duel.as_shot() if duel else source.parse(SceneSpec)
    loaded = Scene(
        name=path.resolve().parent.name if path.stem == "scene" else path.stem,
        spec=spec,
        source=source,
        bundled=bundled,
        agents=agents,
        duration=spec.seconds if duration is None else duration,
        fps=spec.fps if fps is None else exact_fps(fps),
        seed=spec.seed if seed is None else seed,
        plugins=(Path(plugins),) if isinstance(plugins, str | Path) else tuple(map(Path, plugins)),
        duel=duel,
    )
    note_scene_files(source.data, loaded.folder)
    for name in spec.brains:
        loaded.recipe(name)
    return loaded


def _find(scene: str | Path) -> tuple[Path, bool]:
    path = Path(scene)
    if path.is_file():
        return path, False
    if (path / "scene.yaml").is_file():
        return path / "scene.yaml", False
    if str(scene).lower() in bundled_scenes():
        return BUNDLED_SCENES / str(scene).lower() / "scene.yaml", True
    if path.suffix:
        raise CrowdforgeError(f"{scene}: no such file.")
    raise CrowdforgeError(f"{scene}: no such file or bundled scene. {suggest(str(scene), bundled_scenes())}")
