"""Find the brains that a scene names, and check that they fit it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from crowdforge.brain.file import Brain, load_brain
from crowdforge.engine.actions import Call
from crowdforge.engine.casts import Cast
from crowdforge.engine.catalogue import catalogue
from crowdforge.engine.parts import Body, Objective
from crowdforge.engine.rules.survival import Catch, Hunger
from crowdforge.engine.rules.wayfinding import Signpost
from crowdforge.engine.senses.own import Energy
from crowdforge.engine.senses.vision import Hearing, Sign
from crowdforge.engine.wiring import USE, Blame, Wiring, known_facts, scene_rules, scored, wire
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import BUNDLED_BRAINS, Recipe, RecipeSpec, bundled_recipes
from crowdforge.scene.source import Keys, dotted

# A trace stores the brain's index in a byte.
MAX_BRAINS = 256


@dataclass(frozen=True)
class FoundBrain:
    path: Path
    brain: Brain
    wiring: Wiring


def cast_of(found: Mapping[str, FoundBrain]) -> Cast:
    return {name: each.brain.networks for name, each in found.items()}


def hashes_of(found: Mapping[str, FoundBrain]) -> dict[str, str]:
    return {name: each.brain.sha256 for name, each in found.items()}


def paths_of(found: Mapping[str, FoundBrain]) -> dict[str, Path]:
    return {name: each.path for name, each in found.items()}


def wirings_of(found: Mapping[str, FoundBrain]) -> dict[str, Wiring]:
    return {name: each.wiring for name, each in found.items()}


def is_file_name(brain: str) -> bool:
    return brain.lower().endswith(".json") or "/" in brain or "\\" in brain


def brain_folder(scene: Scene, given: str | Path | None) -> Path:
    if given is not None:
        return Path(given)
    return Path("brains") if scene.bundled else scene.folder / "brains"


def brain_names(scene: Scene) -> dict[str, Keys]:
    """Each brain that the scene uses, with its first mention."""
    names: dict[str, Keys] = {}
    for name, keys in scene.spec.brain_uses():
        names.setdefault(name, keys)
        if len(names) > MAX_BRAINS:
            raise scene.error(keys, f"a scene can use at most {MAX_BRAINS} brains.")
    return names


def recipe_wiring(scene: Scene, recipe: Recipe) -> Wiring:
    """`scene` is where it is scored."""
    return scored(_wiring(scene, recipe.spec, recipe.error), scene, recipe.spec.objectives, recipe.error)


def _wiring(scene: Scene, parts: Brain | RecipeSpec, blame: Blame) -> Wiring:
    known = catalogue(scene.plugins)
    return wire(
        known, blame, body=parts.body, senses=parts.senses, actions=parts.actions, period=parts.period
    )


def given_folder(scene: Scene, folder: str | Path | None) -> Path:
    """To read brains from."""
    if folder is not None and not Path(folder).is_dir():
        raise CrowdforgeError(f"--brains {folder}: no such folder. `crowdforge train --brains` makes one.")
    return brain_folder(scene, folder)


def find_brains(scene: Scene, folder: str | Path | None) -> dict[str, FoundBrain]:
    found = {name: find_brain(scene, name, given_folder(scene, folder)) for name in brain_names(scene)}
    check_bodies(scene, wirings_of(found))
    return found


def find_brain(
    scene: Scene, name: str, folder: Path, wiring_of: Callable[[Scene, Brain, Blame], Wiring] = _wiring
) -> FoundBrain:
    path = _path_of(scene, name, folder)
    brain = load_brain(path)

    def blame(keys: Keys, message: str) -> CrowdforgeError:
        return CrowdforgeError(f"{path}:1: {dotted(keys)}: {message}")

    wiring = wiring_of(scene, brain, blame)
    for number, network in enumerate(brain.networks):
        if len(network.outputs) != wiring.outputs:
            fault = f"has {len(network.outputs)} outputs, but a {wiring.body[0]} body takes {wiring.outputs}"
        elif network.inputs != wiring.inputs:
            fault = f"has {network.inputs} inputs, but its senses give {wiring.inputs}"
        else:
            continue
        raise blame(("networks", number), f"does not fit its body and senses: it {fault}. Train it again.")
    return FoundBrain(path, brain, wiring)


def judging_recipe(scene: Scene, name: str, found: FoundBrain) -> Recipe:
    """A brain with no recipe, or with one that is made for another scene, is judged as a walker."""
    recipe = None if is_file_name(name) else scene.recipe(name)
    known = {*known_facts(scene, [found.wiring]), *catalogue(scene.plugins)[Objective]}
    visiting = recipe and (name not in scene.spec.brains or recipe.spec.training.scene)
    used = {settings.get(USE, each) for each, settings in recipe.spec.objectives.items()} if recipe else set()
    if not recipe or (visiting and not used <= known):
        recipe = scene.recipe("walker")
    assert recipe
    return recipe


def scored_wiring(scene: Scene, name: str, found: FoundBrain) -> Wiring:
    return found.wiring.scored_like(recipe_wiring(scene, judging_recipe(scene, name, found)))


def check_bodies(scene: Scene, wirings: dict[str, Wiring]) -> None:
    bodies = catalogue(scene.plugins)[Body]
    for name, group in scene.spec.groups.items():
        if group.body not in bodies:
            message = f'there is no body "{group.body}". {suggest(group.body, bodies)}'
            raise scene.error(("groups", name, "body"), message)
        uses: list[tuple[str, Keys]] = [(brain, ("groups", name, "brain")) for brain in group.brain]
        for number, region in enumerate(scene.spec.regions):
            if region.brain and name in (region.groups or [name]):
                uses.append((region.brain, ("regions", number, "brain")))
        for brain, keys in uses:
            if (body := wirings[brain].body[0]) != group.body:
                message = (
                    f'"{brain}" drives a {body} body, and "{name}" has a {group.body}. Use another brain.'
                )
                raise scene.error(keys, message)


def idle_parts(scene: Scene, wirings: dict[str, Wiring]) -> Iterator[str]:
    """Notes on senses and rules that have nothing to work on in this scene."""
    spec, parts = scene.spec, [*scene_rules(scene), *(s for w in wirings.values() for s in w.senses)]
    kinds = {type(part) for _, part in (*parts, *(a for w in wirings.values() for a in w.actions))}
    one_side = len({group.side for group in spec.groups.values()}) == 1
    for name, part in dict.fromkeys(parts):
        sought = getattr(part, "of", None)
        if one_side and (isinstance(part, Catch) or sought == "foes"):
            yield f'"{name}" needs foes, but all groups are on one side. Give one a side of its own.'
        elif sought == "items" and not spec.items:
            yield f'"{name}" looks for items, and the scene has none.'
        elif isinstance(part, Hearing) and Call not in kinds:
            yield f'"{name}" hears calls, and no brain has the action call.'
        elif isinstance(part, Sign) and Signpost not in kinds:
            yield f'"{name}" reads signs, and the scene does not have that rule.'
        elif isinstance(part, Energy) and Hunger not in kinds:
            yield f'"{name}" tells of hunger, and the scene does not have that rule.'


def _mention(scene: Scene, name: str) -> Keys:
    """Where the scene uses a brain, or else refines it."""
    return brain_names(scene).get(name) or next(
        ("brains", each, "training", "refine")
        for each in scene.spec.brains
        if (recipe := scene.recipe(each)) and recipe.spec.training.refine == name
    )


def _path_of(scene: Scene, name: str, folder: Path) -> Path:
    keys = _mention(scene, name)
    if is_file_name(name):
        return scene.file(name, keys)
    if path := _trained_path(name, folder):
        return path
    if scene.recipe(name):
        raise scene.error(keys, f'"{name}" is not in {folder} yet. Run `crowdforge train` on this scene.')
    raise unknown_brain(scene, name, folder)


def _trained_path(name: str, folder: Path) -> Path | None:
    return next(
        (path for where in (folder, BUNDLED_BRAINS) if (path := where / f"{name}.json").is_file()), None
    )


def is_untrained(scene: Scene, name: str, folder: Path) -> bool:
    return not is_file_name(name) and scene.recipe(name) is not None and not _trained_path(name, folder)


def unknown_brain(scene: Scene, name: str, folder: Path) -> CrowdforgeError:
    known = {*bundled_recipes(), *scene.spec.brains, *(path.stem for path in folder.glob("*.json"))}
    return scene.error(_mention(scene, name), f'no brain or recipe named "{name}". {suggest(name, known)}')
