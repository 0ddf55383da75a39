"""A glTF file's materials, and the UVs that their textures are laid out by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.material import Material, Texture
from crowdforge.errors import CrowdforgeError
from crowdforge.gltf import Container

PLAIN = Material("plain", (0.8, 0.8, 0.8))
WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
# The share of light that paint, cloth and skin mirror. Only a metal mirrors more and scatters less.
DIELECTRIC = 0.04
OTHER_MAPS = ("normalTexture", "occlusionTexture", "emissiveTexture")


class Materials:
    """By their indices in the file, where None is glTF's default."""

    def __init__(self, file: Container) -> None:
        self._file, self._entries = file, file.document.tables["materials"]

    def material(self, index: int | None) -> Material:
        if index is None:
            return PLAIN
        entry, shading = self._entries[index], self._shading(index)
        name, double_sided = str(entry.get("name") or f"material{index}"), bool(entry.get("doubleSided"))
        red, green, blue = map(float, shading.get("baseColorFactor", (1, 1, 1))[:3])
        roughness, metallic = (float(shading.get(key, 1)) for key in ("roughnessFactor", "metallicFactor"))
        # With a map the factors only scale it, and alone they would turn cloth into chrome.
        if not shading or shading.get("metallicRoughnessTexture"):
            roughness, metallic = Material.roughness, Material.metallic
        link = shading.get("baseColorTexture")
        texture, wrap = self._texture(link["index"]) if link else (None, Material.wrap)
        colour = red, green, blue
        return Material(name, colour, texture, roughness, metallic, wrap=wrap, double_sided=double_sided)

    def uvs(self, index: int | None, columns: dict[str, int]) -> NDArray | None:
        """Of a primitive with these attributes."""
        link = self._shading(index).get("baseColorTexture") or {}
        placing = link.get("extensions", {}).get("KHR_texture_transform", {})
        column = columns.get(f"TEXCOORD_{placing.get('texCoord', link.get('texCoord', 0))}")
        if column is None:
            return None
        cos, sin = np.cos(placing.get("rotation", 0)), np.sin(placing.get("rotation", 0))
        uvs = (self._file.array(column) * placing.get("scale", 1)) @ np.array([[cos, -sin], [sin, cos]])
        return (uvs + placing.get("offset", 0)) * [1, -1] + [0, 1]

    def not_kept(self, index: int | None) -> set[str]:
        entry = {} if index is None else self._entries[index]
        found = {
            "maps other than base colour": any(map(entry.get, OTHER_MAPS))
            or self._shading(index).get("metallicRoughnessTexture"),
            "transparency": entry.get("alphaMode") in ("MASK", "BLEND"),
            "emission": any(entry.get("emissiveFactor") or ()),
        }
        return {what for what, present in found.items() if present}

    def _shading(self, index: int | None) -> dict[str, Any]:
        """In the terms of glTF's metallic-roughness model."""
        entry = {} if index is None else self._entries[index]
        older = (entry.get("extensions") or {}).get(SPECULAR_GLOSSINESS)
        if older is None:
            return entry.get("pbrMetallicRoughness") or {}
        diffuse, specular = (older.get(key, (1, 1, 1))[:3] for key in ("diffuseFactor", "specularFactor"))
        is_metal = max(diffuse) <= DIELECTRIC < max(specular) and "diffuseTexture" not in older
        return {
            "baseColorFactor": specular if is_metal else diffuse,
            "baseColorTexture": older.get("diffuseTexture"),
            "roughnessFactor": 1 - older.get("glossinessFactor", 1),
            "metallicFactor": is_metal,
            "metallicRoughnessTexture": older.get("specularGlossinessTexture"),
        }

    def _texture(self, index: int) -> tuple[Texture, tuple[str, str]]:
        file, document = self._file, self._file.document
        texture = document.textures[index]
        if texture.source is None:
            raise CrowdforgeError(f"{file.path}: has a compressed texture. Export images as PNG or JPEG.")
        image = document.images[texture.source]
        data = file.fetch(image.uri) if image.bufferView is None else bytes(file.view(image.bufferView))
        sampler = {} if texture.sampler is None else document.tables["samplers"][texture.sampler]
        across, up = (WRAPS[sampler[key]] if sampler.get(key) else "repeat" for key in ("wrapS", "wrapT"))
        # Core glTF allows only these two kinds of image.
        return Texture(data, ".png" if data.startswith(b"\x89PNG") else ".jpg"), (across, up)
