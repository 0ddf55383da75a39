"""The entries of a clip list that name takes, and the takes that they stand for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, Field

from crowdforge.characters.clip_files import Files
from crowdforge.characters.importing import joint_names, naming
from crowdforge.characters.importing.source import Source, Take
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.source import Keys, Mistake, Settings
from crowdforge.scene.values import FileName, Name, Names, OrNoKeys, as_known


def _roles(given: dict[str, Names]) -> dict[str, Names]:
    for role, names in given.items():
        if not names:
            raise Mistake("is an empty list. Give the joint's name.", role)
        if as_known(role, joint_names.ROLES) not in joint_names.ROLES:
            raise Mistake(f'no part of the body is called "{role}". {suggest(role, joint_names.ROLES)}', role)
    return {as_known(role, joint_names.ROLES): names for role, names in given.items()}


# For a part of the body, the name of its joint, or its name in each of several rigs.
JointMap = Annotated[dict[Name, Names], OrNoKeys, AfterValidator(_roles)]


class FileEntry(Settings):
    short_keys = ("file",)


class ClipEntry(FileEntry):
    file: FileName | None = None
    animation: str | None = None
    frames: tuple[int, int] | None = None
    joints: JointMap = Field(default_factory=dict)


E = TypeVar("E", bound=ClipEntry)


class Listed(NamedTuple):
    keys: Keys
    name: str
    entry: ClipEntry
    source: Source
    take: Take


class Entries:
    """`character` is the file that holds any take whose entry names none."""

    def __init__(self, files: Files, character: str | None) -> None:
        self.files, self.yaml, self.character = files, files.yaml, character

    def clips(self, keys: Keys, clips: Mapping[str, Any]) -> list[Listed]:
        return [
            self.take(at, name, entry)
            for name, value in clips.items()
            for at, entry in self.parsed((*keys, name), value, ClipEntry)
        ]

    def captures(self, keys: Keys, value: Any) -> list[Listed]:
        """Every take in every file, named after its file, or its animation where a file has several."""
        takes = []
        for at, entry in self.parsed(keys, value, ClipEntry):
            if entry.file is None:
                raise self.yaml.error(at, "has no file. Give a folder, a file or a pattern such as *.bvh.")
            for file in self.files.matching(at, entry.file):
                names = [entry.animation] if entry.animation else list(self.files.source(at, file).takes)
                for name in names:
                    one = entry.model_copy(update={"file": file, "animation": name})
                    takes.append(self.take(at, name if len(names) > 1 else Path(file).stem, one))
        if not takes:
            raise self.yaml.error(keys, "holds no animation. Give files that have some.")
        names = list(joint_names.distinct([each.name for each in takes]))
        return [each._replace(name=name) for each, name in zip(takes, names, strict=True)]

    def parsed(self, keys: Keys, value: Any, schema: type[E]) -> list[tuple[Keys, E]]:
        """One entry, or a list of them."""
        if value == []:
            raise self.yaml.error(keys, "is an empty list. Give at least one file.")
        listed = {(*keys, n): v for n, v in enumerate(value)} if isinstance(value, list) else {keys: value}
        return [(at, self.yaml.parse(schema, at, each)) for at, each in listed.items()]

    def take(self, keys: Keys, name: str, entry: ClipEntry) -> Listed:
        file, animation = entry.file or self.character, entry.animation
        if file is None:
            raise self.yaml.error(keys, "has no file. Give it one, or name a `character` that holds it.")
        source = self.files.source(keys, file)
        with self.blaming((*keys, "animation") if animation else keys, source.path):
            chosen = naming.choose_animation(name, animation, source.takes)
        take = source.takes[chosen]()
        first, last = entry.frames or (1, len(take.world))
        if not 1 <= first <= last <= len(take.world):
            raise self.yaml.error(
                (*keys, "frames"), f"should lie within [1, {len(take.world)}], first frame first."
            )
        return Listed(keys, name, entry, source, replace(take, world=take.world[first - 1 : last]))

    @contextmanager
    def blaming(self, keys: Keys, path: Path) -> Iterator[None]:
        try:
            yield
        except CrowdforgeError as error:
            raise self.yaml.error(keys, f"{path.name}: {error}") from None
