"""Heroes as an FBX from Blender, so that Maya's own importer builds the skins. See docs/reference/maya.md."""

import logging
import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from crowdforge.characters.character import rest_normals
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.blender.fbx_materials import FbxMaterials
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Hero, Progress, Shot
from crowdforge.files import drafting

SCRIPT = Path(__file__).with_name("save_fbx.py")
# Each agent has a whole mesh, and nine curves for each joint on every frame. Near these limits an export
# takes minutes and gigabytes.
MOST_AGENTS, MOST_AGENT_FRAMES = 200, 100_000
# An FBX from Blender has no keys for visibility, and a scale of 0 would lose the heading.
ABSENT_SCALE = 1e-5

log = logging.getLogger(__name__)


def write(
    shot: Shot, output: Path, *, progress: Progress | None = None, blender: str | PathLike[str] | None = None
) -> None:
    _check(shot, output)
    program, total = find_blender(blender), 2 * len(shot.heroes) + 1  # posed, built, saved
    with drafting() as draft, TemporaryDirectory(prefix="crowdforge-") as scratch:
        new, folder = draft(output), Path(scratch)
        agents, materials = [], FbxMaterials(shot, folder)
        for hero in shot.baked_heroes():
            agents.append(_agent(shot, hero, folder, materials))
            if progress:
                progress(len(agents), total)
        for built in program.steps(
            SCRIPT,
            fbx=str(folder / "crowd.fbx"),
            agents=sorted(agents, key=lambda agent: agent["id"]),
            camera=_camera(shot),
            frames=[shot.frames[0], shot.frames[-1]],
            fps=shot.fps,
            up=shot.space.up,
            metres_per_unit=shot.space.metres_per_unit,
        ):
            if progress:
                progress(len(agents) + built, total)
        shutil.copyfile(folder / "crowd.fbx", new)
    if shot.space.offset.any():
        log.warning(
            "The set lies too far out for an FBX, so the file's origin is the world's %.3f, %.3f, %.3f. "
            "Give the shot's other exports --recentre.",
            *shot.header.origin,
        )


def _check(shot: Shot, output: Path) -> None:
    agents, frames = len(shot.heroes), len(shot.frames)
    if not agents:
        raise CrowdforgeError(f"{output}: an FBX holds only heroes. Give 1 or more.")
    if agents > MOST_AGENTS or agents * frames > MOST_AGENT_FRAMES:
        raise CrowdforgeError(
            f"{output}: an FBX takes up to {MOST_AGENTS} agents and {MOST_AGENT_FRAMES:,} agents × frames, "
            f"not {agents:,} × {frames:,}. Choose fewer with --ids, --group, --heroes N or --frames, "
            "and export the whole crowd as .usd."
        )
    if shot.frames[0] < 0:
        raise CrowdforgeError(
            f"{output}: Blender writes no frame below 0 to an FBX, and this one starts at {shot.frames[0]}. "
            "Give --start-frame 1001."
        )


def _agent(shot: Shot, hero: Hero, folder: Path, materials: FbxMaterials) -> dict[str, Any]:
    """Its size goes into its mesh and bones, so that nothing is scaled while it is present."""
    character, scale = shot.character_of(hero.agent), shot.scale[hero.agent]
    mesh, skeleton = character.merged(), character.skeleton
    rest, posed = (skeleton.world(pose).matrices() for pose in (skeleton.rest, hero.pose))
    for matrices in (rest, posed):
        matrices[..., :3, 3] *= scale
    used, face_material = np.unique(mesh.face_material, return_inverse=True)
    arrays = folder / f"{hero.agent}.npz"
    np.savez(
        arrays,
        vertices=mesh.vertices * scale,
        normals=rest_normals(mesh),
        uvs=np.zeros((0, 2)) if mesh.uvs is None else mesh.uvs,
        faces=mesh.faces,
        face_material=face_material,
        joints=mesh.joints,
        weights=mesh.weights,
        rest=rest,
        posed=posed,
        frames=hero.numbers,
        position=hero.position,
        turn=np.outer(hero.heading, shot.space.up_axis),
        size=np.where(hero.active, 1, ABSENT_SCALE),
    )
    return {
        "id": int(shot.ids[hero.agent]),
        "arrays": str(arrays),
        "joints": identifiers(skeleton.names),
        "parents": list(map(int, skeleton.parents)),
        "materials": [materials.of(hero.agent, character.materials[index]) for index in used],
    }


def _camera(shot: Shot) -> dict[str, Any] | None:
    """An FBX from Blender keys the lens, but not the film."""
    if not (camera := shot.camera):
        return None
    position, turn = camera.placed(shot.space, shot.indices)
    return {
        "position": position.tolist(),
        "turn": np.radians(turn).tolist(),
        "lens": camera.lens[shot.indices].tolist(),
        "film": camera.film[shot.indices.start].tolist(),
        "offset": camera.offset[shot.indices.start].tolist(),
        "clip": [metres * shot.space.units_per_metre for metres in camera.clip],
    }
