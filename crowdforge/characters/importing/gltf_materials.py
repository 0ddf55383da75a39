"""A glTF file's materials, and the UVs that their textures are laid out by."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.importing.maps import normal_map, with_opacity
from crowdforge.characters.material import Map, Material, Texture
from crowdforge.errors import CrowdforgeError
from crowdforge.gltf import Container

PLAIN = Material("plain", (0.8, 0.8, 0.8))
WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
# The share of light that paint, cloth and skin mirror. Only a metal mirrors more and scatters less.
DIELECTRIC = 0.04
MAPS = ("baseColorTexture", "normalTexture", "metallicRoughnessTexture", "specularGlossinessTexture")


class Materials:
    """By their indices in the file, where None is glTF's default."""

    def __init__(self, file: Container, *, needs_colours: bool = True) -> None:
        """With `needs_colours`, a base colour's image that cannot be read is an error."""
        self._needs_colours = needs_colours
        self._file, self._entries = file, file.document.tables["materials"]
        self._image = cache(self._read_image)
        self._unread: set[str] = set()

    def material(self, index: int | None) -> Material:
        if index is None:
            return PLAIN
        entry, shading, links = self._entries[index], self._shading(index), self._links(index)
        name, double_sided = str(entry.get("name") or f"material{index}"), bool(entry.get("doubleSided"))
        red, green, blue, alpha = map(float, [*shading.get("baseColorFactor", (1, 1, 1)), 1][:4])
        rough, metal = (float(shading.get(key, 1)) for key in ("roughnessFactor", "metallicFactor"))
        images = self._images(links)
        material = Material(
            name, (red, green, blue), images.get("baseColorTexture"), double_sided=double_sided
        )
        if links:
            material = replace(material, wrap=self._wrap(next(iter(links.values()))))
        # With a map the factors only scale it, and alone they would turn cloth into chrome.
        if shading and not any(map(shading.get, MAPS[2:])):
            material = replace(material, roughness=rough, metallic=metal)
        if image := images.get("metallicRoughnessTexture"):
            metals = Map(image, "b", metal) if metal else None
            material = replace(material, roughness_map=Map(image, "g", rough), metallic_map=metals)
        if image := images.get("specularGlossinessTexture"):
            material = replace(material, roughness_map=Map(image, "a", rough - 1, 1.0))
        if image := images.get("normalTexture"):
            strength = np.array([*[float(links["normalTexture"].get("scale", 1))] * 2, 1])
            material = replace(material, normal_map=normal_map(image, 2 * strength, -strength))
            if not material.normal_map:
                self._unread.add("bump maps")
        if (mode := entry.get("alphaMode")) not in ("MASK", "BLEND"):
            return material
        cutoff = float(entry.get("alphaCutoff", 0.5)) if mode == "MASK" else 0.0
        if mode == "MASK" and cutoff <= 0:
            return material
        return with_opacity(
            material, Map(material.texture, "a", alpha) if material.texture else alpha, cutoff
        )

    def uvs(self, index: int | None, columns: dict[str, int]) -> NDArray | None:
        """Of a primitive with these attributes."""
        number, scale, turn, offset = _layout(next(iter(self._links(index).values()), {}))
        if (column := columns.get(f"TEXCOORD_{number}")) is None:
            return None
        cos, sin = np.cos(turn), np.sin(turn)
        uvs = (self._file.array(column) * np.array(scale)) @ np.array([[cos, -sin], [sin, cos]])
        return (uvs + offset) * [1, -1] + [0, 1]

    def not_kept(self, index: int | None) -> set[str]:
        """Known once its `material` has been read."""
        entry = {} if index is None else self._entries[index]
        found = {
            "maps that are laid out by other UVs": self._links(index) != self._all_links(index),
            "occlusion maps": entry.get("occlusionTexture"),
            "emission": any(entry.get("emissiveFactor") or ()),
        }
        return self._unread | {what for what, present in found.items() if present}

    def _all_links(self, index: int | None) -> dict[str, dict]:
        holder = ({} if index is None else self._entries[index]) | self._shading(index)
        return {key: holder[key] for key in MAPS if holder.get(key)}

    def _links(self, index: int | None) -> dict[str, dict]:
        """A mesh keeps one set of UVs: those of its first map."""
        links = self._all_links(index)
        layouts = list(map(_layout, links.values()))
        return {key: link for key, link in links.items() if _layout(link) == layouts[0]}

    def _images(self, links: dict[str, dict]) -> dict[str, Texture]:
        images = {}
        for key, link in links.items():
            try:
                images[key] = self._image(self._file.document.textures[link["index"]].source)
            except CrowdforgeError:
                if key == "baseColorTexture" and self._needs_colours:
                    raise
                self._unread.add("maps whose images are missing or compressed")
        return images

    def _shading(self, index: int | None) -> dict[str, Any]:
        """In the terms of glTF's metallic-roughness model."""
        entry = {} if index is None else self._entries[index]
        older = (entry.get("extensions") or {}).get(SPECULAR_GLOSSINESS)
        if older is None:
            return entry.get("pbrMetallicRoughness") or {}
        diffuse, specular = (older.get(key, (1, 1, 1))[:3] for key in ("diffuseFactor", "specularFactor"))
        is_metal = max(diffuse) <= DIELECTRIC < max(specular) and "diffuseTexture" not in older
        return {
            "baseColorFactor": [*(specular if is_metal else diffuse), *older.get("diffuseFactor", ())[3:]],
            "baseColorTexture": older.get("diffuseTexture"),
            "roughnessFactor": 1 - older.get("glossinessFactor", 1),
            "metallicFactor": is_metal,
            "specularGlossinessTexture": older.get("specularGlossinessTexture"),
        }

    def _read_image(self, index: int | None) -> Texture:
        file = self._file
        if index is None:
            raise CrowdforgeError(f"{file.path}: has a compressed texture. Export images as PNG or JPEG.")
        image = file.document.images[index]
        data = file.fetch(image.uri) if image.bufferView is None else bytes(file.view(image.bufferView))
        # Core glTF allows only these two kinds of image.
        return Texture(data, ".png" if data.startswith(b"\x89PNG") else ".jpg")

    def _wrap(self, link: dict) -> tuple[str, str]:
        document = self._file.document
        index = document.textures[link["index"]].sampler
        sampler = {} if index is None else document.tables["samplers"][index]
        across, up = (WRAPS[sampler[key]] if sampler.get(key) else "repeat" for key in ("wrapS", "wrapT"))
        return across, up


def _layout(link: dict) -> tuple[int, list[float], float, list[float]]:
    """The number of a map's set of UVs, and their scale, turn and offset."""
    placing = link.get("extensions", {}).get("KHR_texture_transform", {})
    number = placing.get("texCoord", link.get("texCoord", 0))
    return number, placing.get("scale", [1, 1]), placing.get("rotation", 0), placing.get("offset", [0, 0])
