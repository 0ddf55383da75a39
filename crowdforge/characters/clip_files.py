"""The model and animation files that a clip list names."""

import errno
import glob
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from crowdforge.blender.fbx import cached_gltf
from crowdforge.characters.character import Character
from crowdforge.characters.importing import rigid
from crowdforge.characters.importing.source import ShadedMesh, Source
from crowdforge.characters.material import Texture
from crowdforge.errors import CrowdforgeError
from crowdforge.files import note_input
from crowdforge.scene import source as yaml_source
from crowdforge.scene.source import Keys

T = TypeVar("T")

IMAGES, OPEN_EXR = [".png", ".jpg", ".jpeg", ".exr"], b"v/1\x01"  # and how such a file begins
KINDS = "BVH, glTF, USD or FBX"
READERS = {".bvh": "bvh", ".glb": "gltf", ".gltf": "gltf", ".fbx": "gltf"} | {
    f".usd{end}": "usd" for end in ("", "a", "c", "z")
}


class Files:
    """The files that a list names. Each is read once, and a mistake in it is blamed on the line."""

    def __init__(self, yaml: yaml_source.Source) -> None:
        self.yaml = yaml
        self._read, self._read_texture = cache(read_source), cache(_read_texture)

    def source(self, keys: Keys, file: str) -> Source:
        return self._opened(keys, file, self._read, list(READERS), KINDS)

    def matching(self, keys: Keys, pattern: str) -> list[str]:
        """The animation files in a folder, or that a pattern matches, in order. Or else just that file."""
        folder, wanted = self.yaml.path.parent, Path(pattern).expanduser()
        if (folder / wanted).is_dir():
            found = [str(wanted / path.name) for path in (folder / wanted).iterdir()]
        elif (folder / wanted).exists() or (wanted.suffix and glob.escape(pattern) == pattern):
            return [pattern]
        else:
            # Brackets may be part of a folder's name.
            forms = (str(wanted), str(wanted).replace("[", "[[]"))
            found = [f for form in forms for f in glob.glob(form, root_dir=folder, recursive=True)]  # noqa: PTH207
        # macOS leaves a "._" file beside each one on a shared disk.
        found = [f for f in found if Path(f).suffix.lower() in READERS and not Path(f).name.startswith(".")]
        if not found:
            fault = f'no {KINDS} file was found at "{pattern}"'
            raise self.yaml.error(keys, f"{fault}. Paths start at this list's folder.")
        return sorted(set(found))

    def model(self, keys: Keys, file: str) -> list[ShadedMesh]:
        from crowdforge.characters.importing.gltf import read_model

        return self._opened(
            keys, file, partial(_through_gltf, read_model), [".glb", ".gltf", ".fbx"], "glTF or FBX"
        )

    def hand_prop(self, keys: Keys, file: str, scale: float) -> Character:
        return rigid.rigid_prop(self.model(keys, file), scale)

    def texture(self, keys: Keys, file: str) -> Texture:
        texture = self._opened(keys, file, self._read_texture, IMAGES, "PNG, JPEG or OpenEXR")
        if not texture.data.startswith(OPEN_EXR) and texture.texels("r") is None:
            raise self.yaml.error(keys, f'"{file}" cannot be read as an image. Save it again.')
        return texture

    def _opened(self, keys: Keys, file: str, read: Callable[[Path], T], suffixes: list[str], kinds: str) -> T:
        path = self.yaml.path.parent / Path(file).expanduser()
        if path.suffix.lower() not in suffixes:
            raise self.yaml.error(keys, f'"{file}" is not a {kinds} file. Give one of {", ".join(suffixes)}.')
        try:
            if not path.is_file():
                raise FileNotFoundError(errno.ENOENT, "there is no such file", str(path))
            note_input(path)
            return read(path)
        except OSError as error:
            mend = "Paths start at this list's folder."
            raise self.yaml.error(keys, f"{error.filename}: {error.strerror}. {mend}") from None


def _read_texture(path: Path) -> Texture:
    return Texture(path.read_bytes(), path.suffix.lower())


def read_source(path: Path) -> Source:
    kind = READERS[path.suffix.lower()]
    # Each reader's library is slow to import.
    reader: Callable[[Path], Source] = getattr(
        import_module(f"crowdforge.characters.importing.{kind}"), f"read_{kind}"
    )
    return replace(_through_gltf(reader, path), path=path)


def _through_gltf(read: Callable[[Path], T], path: Path) -> T:
    """Read a file, or for an FBX the glTF that Blender makes of it."""
    if path.suffix.lower() != ".fbx":
        return read(path)
    converted = cached_gltf(path)
    try:
        return read(converted)
    except CrowdforgeError as error:
        raise CrowdforgeError(str(error).replace(str(converted), str(path))) from None
