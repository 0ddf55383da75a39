"""The other files that a model is made of: its layers, buffers and textures."""

import json
import re
import struct
from pathlib import Path
from urllib.parse import unquote

USD = (".usd", ".usda", ".usdc", ".usdz")
# Of the kinds of file that crowdforge writes, those that a model may refer to.
REFERABLE = (*USD, ".bin", ".mtl", ".png", ".jpg", ".jpeg", ".exr")


def referenced_by(path: Path) -> list[Path]:
    """None for a file that is missing or damaged: its reader says so."""
    suffix = path.suffix.lower()
    try:
        if suffix in USD:
            return _in_usd(path)
        if suffix in (".gltf", ".glb"):
            return _in_gltf(path)
        return _in_obj(path) if suffix == ".obj" else []
    except (OSError, ValueError, TypeError, AttributeError, RuntimeError, struct.error):
        return []


def _in_usd(path: Path) -> list[Path]:
    from pxr import UsdUtils  # slow to import

    _quiet = UsdUtils.CoalescingDiagnosticDelegate()  # while it lives, USD prints no warnings
    layers, assets, _ = UsdUtils.ComputeAllDependencies(str(path))
    # What is inside a package is named "package.usdz[member]".
    return [Path(re.sub(r"(?<=\.usdz)\[.*", "", name)) for name in (*(e.realPath for e in layers), *assets)]


def _in_gltf(path: Path) -> list[Path]:
    with path.open("rb") as file:
        length = struct.unpack("<12xI4x", file.read(20))[0] if path.suffix.lower() == ".glb" else -1
        document = json.loads(file.read(length))
    uris = (each.get("uri", "data:") for key in ("buffers", "images") for each in document.get(key, []))
    return [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]


def _in_obj(path: Path) -> list[Path]:
    libraries = [each for each in _named_after(rb"mtllib", path) if each.is_file()]
    images = (image for each in libraries for image in _named_after(rb"(?:map_\w+|bump|disp|norm)", each))
    return [*libraries, *images]


def _named_after(keyword: bytes, path: Path) -> list[Path]:
    """A line may hold one name with spaces in it, or options and several names, so all are tried."""
    lines = re.findall(rb"\n[ \t]*" + keyword + rb"[ \t]+(.*\S)", b"\n" + path.read_bytes())
    names = (name.decode(errors="replace") for line in lines for name in (line, *line.split()))
    return [path.parent / name.replace("\\", "/") for name in names]
