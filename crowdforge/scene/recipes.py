"""Recipes: what a brain senses, what it is scored on, and how it is trained."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.source import Keys, Settings, Source, load_yaml
from crowdforge.scene.values import AnyCase, FileName, Interval, OrNoKeys, PartSettings, Positive

T = TypeVar("T")
BUNDLED_BRAINS = Path(str(files("crowdforge.brains")))

Algorithm = Literal["neat", "esp", "cma", "ppo"]
# Named sets of training settings.
PRESETS: dict[str, dict[str, Any]] = {
    # Section 3.1 of Widmer's Learning Crowd Behaviour with Neuroevolution.
    "widmer": {
        "algorithm": "neat",
        "population": 300,
        "restarts": False,
        "symmetric": False,
        "neat": {
            "recurrent": True,
            "activation": "sigmoid",
            "hidden": 0,
            "species": 30,
            "max_connections": 100,
            "weight_range": 5.0,
            "mutate_only": 0.5,
            "cross_only": 0.5,
            "blend": 0.0,
            "add_node": 0.001,
            "add_connection": 0.01,
            "delete_connection": 0.001,
        },
    },
    # Section IV of Wang, Gain and Nitschke's Comparing Crossover Operators; the rest are ESP's defaults.
    "wang": {
        "algorithm": "esp",
        "population": 60,
        "generations": 200,
        "restarts": False,
        "symmetric": False,
        "keep": 1,
    },
    # Section VIII of Penrod, Louis, Carr and Bryant's Neuro-evolving Maintain-Station Behavior.
    "penrod": {
        "algorithm": "esp",
        "population": 600,  # 200 neurons, in three networks each
        "generations": 500,
        "restarts": False,
        "symmetric": False,
        "keep": 1,
        "esp": {
            "hidden": 8,
            "recurrent": True,
            "weight_range": 1.0,  # not given there
            "selection": "tournament",
            "tournament": 2,
            "crossover": "one-point",
            "crossover_rate": 0.7,
            "mutation": "exponential",
            "mutation_rate": 0.1,
            "mutation_deviation": 0.1 * 2**0.5,  # λ = 10
        },
    },
    # Sections 3.2, 4 and 5 of Katz, Rawson and Velasco's Evolving Combat Robots.
    "katz": {
        "algorithm": "neat",
        "population": 200,
        "generations": 200,
        "restarts": False,
        "keep": 1,
        "practice": {"layouts": 10},
        "neat": {
            "recurrent": True,
            "hidden": 0,
            "species": 10,
            "add_connection": 0.07,
            "add_node": 0.05,
            "power": 1.5,
            "final_power": 1.5,
        },
    },
}


def _without_removed(parts: Any) -> Any:
    return (
        {name: part for name, part in parts.items() if part is not False}
        if isinstance(parts, dict)
        else parts
    )


Parts = Annotated[dict[str, PartSettings], OrNoKeys, BeforeValidator(_without_removed)]


class Practice(Settings):
    layouts: int = Field(8, ge=1, le=256)
    agents: int = Field(32, ge=1, le=512)
    seconds: float = Field(8.0, gt=0, le=600)
    density: tuple[Positive, Positive] = (0.4, 2.0)  # people per m²


class Training(Settings):
    algorithm: Annotated[Algorithm, AnyCase] = "neat"
    generations: int = Field(100, ge=1, le=100_000)
    warm_up: int = Field(0, ge=0, le=100_000)  # generations before any experiment or crowded episode
    population: int = Field(64, ge=4, le=5000)
    keep: int = Field(4, ge=1, le=64)
    restarts: bool = True  # start afresh when the run stalls short of its task
    patience: int = Field(10, ge=1, le=100_000)  # generations between checks for that
    stall_below: float = Field(0.5, gt=0, le=1)  # the success from which a run is never restarted
    symmetric: bool = False
    rival: bool = False  # judged on its own objectives alone, which count for no other brain
    scene: FileName | None = None  # another scene to practise in
    refine: FileName | None = None  # a brain to start from
    practice: Practice = Practice()
    neat: PartSettings = Field(default_factory=dict)
    esp: PartSettings = Field(default_factory=dict)
    cma: PartSettings = Field(default_factory=dict)
    ppo: PartSettings = Field(default_factory=dict)


class RecipeSpec(Settings):
    body: dict[str, PartSettings] = Field(min_length=1, max_length=1)
    period: Interval = Field(0.1, gt=0, le=10)  # seconds between decisions
    senses: Parts = Field(min_length=1)
    actions: Parts = Field(default_factory=dict)
    objectives: Parts = Field(min_length=1)
    training: Training = Training()


@dataclass(frozen=True)
class Recipe:
    """A recipe with every `like` resolved, and the place where it was written."""

    name: str
    spec: RecipeSpec
    source: Source
    keys: Keys

    def trained(self, changes: dict[str, Any]) -> "Recipe":
        """With those of the training settings changed that are not None."""
        training = Training.model_validate(_merge(self.spec.training.model_dump(), changes))
        return replace(self, spec=self.spec.model_copy(update={"training": training}))

    def parse(self, schema: type[T], keys: Keys, value: Any) -> T:
        return self.source.parse(schema, (*self.keys, *keys), value)

    def error(self, keys: Keys, message: str) -> CrowdforgeError:
        return self.source.error((*self.keys, *keys), message)


def bundled_recipes() -> list[str]:
    return sorted(path.stem for path in BUNDLED_BRAINS.glob("*.yaml"))


def resolve_recipe(name: str, own: dict[str, dict[str, Any]], source: Source) -> Recipe:
    """The recipe `name`: among the scene's `own`, which `source` holds, or else bundled."""
    data = _flatten(name, own, source, ())
    keys: Keys = ("brains", name)
    if name not in own:
        source, keys = _bundled(name), ()
    return Recipe(name, source.parse(RecipeSpec, keys, data), source, keys)


@cache
def _bundled(name: str) -> Source:
    """Shared by every scene that is loaded, so its data must not be changed."""
    return load_yaml(BUNDLED_BRAINS / f"{name}.yaml")


def _flatten(name: str, own: dict[str, dict[str, Any]], source: Source, heirs: tuple[str, ...]) -> dict:
    if name not in own or name in heirs:
        file = _bundled(name)
        bundled = _in_full(file.data, file, ())
        like = bundled.pop("like", None)
        return _merge(_flatten(like, {}, source, ()), bundled) if like else bundled
    data, heirs = _in_full(own[name], source, ("brains", name)), (*heirs, name)
    # A recipe with a bundled brain's name adjusts that brain's recipe.
    like = data.pop("like", name if name in bundled_recipes() else None)
    if like is None:
        return data
    if (like := str(like)) not in (known := {*bundled_recipes(), *own.keys() - heirs}):
        problem = "recipes are like each other in a circle" if like in heirs else f'no recipe named "{like}"'
        raise source.error(("brains", name, "like"), f"{problem}. {suggest(like, known)}")
    return _merge(_flatten(like, own, source, heirs), data)


def _in_full(recipe: dict[str, Any], source: Source, keys: Keys) -> dict[str, Any]:
    """Spell out the short forms, so that recipes merge key by key."""
    recipe = dict(recipe)
    if isinstance(body := recipe.get("body"), str):
        recipe["body"] = {body.lower(): {}}
    if isinstance(objectives := recipe.get("objectives"), dict):
        recipe["objectives"] = {
            name: value if isinstance(value, dict | bool) else {"weight": value}
            for name, value in objectives.items()
        }
    if isinstance(training := recipe.get("training"), dict) and "preset" in training:
        training = dict(training)
        if (preset := str(training.pop("preset")).lower()) not in PRESETS:
            message = f'no preset named "{preset}". {suggest(preset, PRESETS)}'
            raise source.error((*keys, "training", "preset"), message)
        recipe["training"] = _merge(PRESETS[preset], training)
    return recipe


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return base if changes is None else changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
