"""The model and animation files that a clip list names."""

import errno
import glob
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from crowdforge.characters.character import Character
from crowdforge.characters.importing import rigid
from crowdforge.characters.importing.source import ShadedMesh, Source
from crowdforge.files import note_input
from crowdforge.scene import source as yaml_source
from crowdforge.scene.source import Keys

T = TypeVar("T")

READERS = {".bvh": "bvh", ".glb": "gltf", ".gltf": "gltf"} | {
    f".usd{end}": "usd" for end in ("", "a", "c", "z")
}


class Files:
    """The files that a list names. Each is read once, and a mistake in it is blamed on the line."""

    def __init__(self, yaml: yaml_source.Source) -> None:
        self.yaml = yaml
        self._read = cache(_read)

    def source(self, keys: Keys, file: str) -> Source:
        return self._opened(keys, file, self._read, list(READERS), "BVH, glTF or USD")

    def matching(self, keys: Keys, pattern: str) -> list[str]:
        """The animation files in a folder, or that a pattern matches, in order. Or else just that file."""
        folder, wanted = self.yaml.path.parent, Path(pattern).expanduser()
        if (folder / wanted).is_dir():
            found = [str(wanted / path.name) for path in (folder / wanted).iterdir()]
        elif (folder / wanted).exists() or glob.escape(pattern) == pattern:
            return [pattern]
        else:
            found = glob.glob(str(wanted), root_dir=folder, recursive=True)
        # macOS leaves a "._" file beside each one on a shared disk.
        found = [f for f in found if Path(f).suffix.lower() in READERS and not Path(f).name.startswith(".")]
        if not found:
            raise self.yaml.error(
                keys, f'"{pattern}" holds no {", ".join(READERS)} file. Paths start at this list\'s folder.'
            )
        return sorted(found)

    def model(self, keys: Keys, file: str) -> list[ShadedMesh]:
        from crowdforge.characters.importing.gltf import read_model

        return self._opened(keys, file, read_model, [".glb", ".gltf"], "glTF")

    def hand_prop(self, keys: Keys, file: str, scale: float) -> Character:
        return rigid.rigid_prop(self.model(keys, file), scale)

    def _opened(self, keys: Keys, file: str, read: Callable[[Path], T], suffixes: list[str], kinds: str) -> T:
        path = self.yaml.path.parent / Path(file).expanduser()
        if (suffix := path.suffix.lower()) not in suffixes:
            mend = (
                "`crowdforge convert` makes glTF of it."
                if suffix == ".fbx"
                else f"Give one of {', '.join(suffixes)}."
            )
            raise self.yaml.error(keys, f'"{file}" is not a {kinds} file. {mend}')
        try:
            if not path.is_file():
                raise FileNotFoundError(errno.ENOENT, "there is no such file", str(path))
            note_input(path)
            return read(path)
        except OSError as error:
            mend = "Paths start at this list's folder."
            raise self.yaml.error(keys, f"{error.filename}: {error.strerror}. {mend}") from None


def _read(path: Path) -> Source:
    kind = READERS[path.suffix.lower()]
    # Each reader's library is slow to import.
    reader: Callable[[Path], Source] = getattr(
        import_module(f"crowdforge.characters.importing.{kind}"), f"read_{kind}"
    )
    return reader(path)
