"""Heroes: agents with a skeleton and baked animation of their own, as UsdSkel."""

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf

from crowdforge.characters import quaternions
from crowdforge.characters.outfits import skeleton_of
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.exporters.shot import Hero, Progress, Shot
from crowdforge.exporters.usd.layer import (
    Saver,
    Types,
    apply_schema,
    attribute,
    define,
    move,
    refer,
    relate,
    sample,
    set_default,
    show,
)
from crowdforge.exporters.usd.looks import colour_primvars
from crowdforge.exporters.usd.rigs import Rigs, posed_extent

BYTES_PER_JOINT_FRAME = 50
# A joint that slides less than this along its parent is still. It is the noise of single precision.
STILL_M = 2e-5


def write_heroes(scope: Sdf.PrimSpec, rigs: Rigs, shot: Shot, progress: Progress) -> None:
    saver, editable = Saver(scope.layer), set(shot.editable.tolist())
    # They are listed by id, and baked as they come on.
    prims = {agent: define(scope, hero_name(shot, agent), "SkelRoot") for agent in shot.heroes}
    for done, hero in enumerate(shot.baked_heroes(), 1):
        prim, parts = prims[hero.agent], shot.parts_of(hero.agent)
        skeleton, boxes = rigs.bones(skeleton_of(parts)).skeleton, rigs.boxes(parts)
        with Sdf.ChangeBlock():
            move(prim, hero.numbers, shot.space, hero.position, hero.heading, shot.scale[hero.agent])
            show(prim, hero.numbers, hero.active)
            attribute(prim, "extent", Types.Float3Array, posed_extent(skeleton, boxes, hero.pose))
            painted = (_write_editable if hero.agent in editable else _write_shared)(prim, rigs, shot, hero)
            for spec, colours in colour_primvars(painted, shot.colours, "constant"):
                set_default(spec, colours[[hero.agent]])
        saver.added(hero.pose.translation[..., 0].size * BYTES_PER_JOINT_FRAME)
        progress(done, len(shot.heroes))


def hero_name(shot: Shot, agent: int) -> str:
    return f"agent_{shot.ids[agent]}"


def _write_editable(prim: Sdf.PrimSpec, rigs: Rigs, shot: Shot, hero: Hero) -> Sdf.PrimSpec:
    """Return the prim that takes its colours."""
    refer(prim, rigs.whole(shot.parts_of(hero.agent)))
    animation = define(define(prim, "Skeleton", "Skeleton"), "Animation", "SkelAnimation")
    sample(attribute(animation, "translations", Types.Float3Array), hero.numbers, hero.pose.translation)
    sample(attribute(animation, "rotations", Types.QuatfArray), hero.numbers, hero.pose.rotation)
    return define(prim, "Body", "Mesh")


def _write_shared(prim: Sdf.PrimSpec, rigs: Rigs, shot: Shot, hero: Hero) -> Sdf.PrimSpec:
    """Likewise. UsdSkel loses an animation that is inside an instance, so the instance inherits it."""
    parts = shot.parts_of(hero.agent)
    bones, animation = rigs.bones(skeleton_of(parts)), define(prim, "Animation", "SkelAnimation")
    refer(animation, bones.animation)
    apply_schema(prim, "SkelBindingAPI")
    relate(prim, "skel:animationSource", animation.path)
    figure = define(prim, "Figure", "Xform")
    refer(figure, rigs.outfit(parts))
    figure.instanceable = True

    sample(attribute(animation, "rotations", Types.QuatfArray), hero.numbers, hero.pose.rotation)
    skinning = np.isfinite(rigs.boxes(parts)[:, 0, 0])
    sway, translations = _without_sway(bones.skeleton, skinning, hero.pose)
    if np.ptp(translations, axis=0).max() < STILL_M * shot.space.units_per_metre:
        attribute(animation, "translations", Types.Float3Array, translations[0])
    else:
        sample(attribute(animation, "translations", Types.Float3Array), hero.numbers, translations)
    step = attribute(figure, "xformOp:translate", Types.Float3)
    sample(step, hero.numbers, map(Gf.Vec3f, sway.tolist()))
    attribute(figure, "xformOpOrder", Types.TokenArray, [step.name], uniform=True)
    return prim


def _without_sway(skeleton: Skeleton, skinning: NDArray, pose: Pose) -> tuple[NDArray, NDArray]:
    """F × 3: how far the hips stray from their rest; and the F × J translations with that taken out.

    UsdSkel stores all joints' translations if one moves, which would nearly double the file. The hips are
    the last joint that is above the legs and all that are `skinning`.
    """
    lineage = np.eye(len(skinning), dtype=bool)
    for joint, parent in enumerate(skeleton.parents):
        if parent >= 0:
            lineage[joint] |= lineage[parent]
    carried = [*np.flatnonzero(skinning), *(leg.hip for leg in skeleton.legs)]
    sway, translations = np.zeros((len(pose.translation), 3)), pose.translation.copy()
    for joint in np.flatnonzero(lineage[carried].all(axis=0)).tolist():
        strayed, parent = translations[:, joint] - skeleton.rest.translation[joint], skeleton.parents[joint]
        sway += (
            strayed if parent < 0 else quaternions.rotate(skeleton.located(pose, parent).rotation, strayed)
        )
        translations[:, joint] = skeleton.rest.translation[joint]
    return sway, translations
