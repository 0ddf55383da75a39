"""Tools for a crowdforge scene, to run inside Maya 2022 or later. They do not need crowdforge.

In the Script Editor, with this file on Python's path and the exported .ma open:

    import crowdforge_maya
    crowdforge_maya.attach_rig("rigs/extra.ma", "root_ctrl", cycle=(1, 29))  # to the selected agents
    crowdforge_maya.load_crowd("shot.usd")

From a shell, with h5py installed in mayapy:

    mayapy crowdforge_maya.py shot.ma shot.h5
"""

# Maya 2022 has Python 3.7.
from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from maya import cmds

WITHIN_CM, WITHIN_DEGREES = 0.1, 0.1
CHECKED_FRAMES = 50
FAULTS_SHOWN = 20
# The turn about the up axis that brings a rig's front to +X, where agents face.
TURNS = {
    "y": {"+x": 0, "+z": 90, "-x": 180, "-z": -90},
    "z": {"+x": 0, "-y": 90, "-x": 180, "+y": -90},
}
TIME_CURVES = ["animCurveTL", "animCurveTA", "animCurveTU"]
CYCLE = 3  # an animation curve's infinity type


def agents() -> list[str]:
    """The transforms of all the scene's agents."""
    return _having("agentId")


def attach_rig(
    rig_file: str,
    control: str,
    to: Sequence[str] | None = None,
    *,
    faces: str | None = None,
    scale: float = 1.0,
    cycle: tuple[float, float] | None = None,
) -> list[str]:
    """Reference a rig once for each agent in `to`, or each selected one. Return the new namespaces.

    control: the rig's node that places it, with its pivot on the ground. It takes the agent's place, turn
        and scale, and any of its attributes named like a cue (phase, weight_walk, ...) takes that cue.
    faces: the way the rig looks at rest; by default +z, or -y in a Z-up scene.
    scale: what makes the rig as tall as the exported character, which is 180 cm if built in.
    cycle: the frames of two left heel strikes in the rig's own walk on the spot. Its keys between them
        are then played by the agent's phase.
    """
    up = cmds.getAttr(_root() + ".crowdUp")
    faces = faces or {"y": "+z", "z": "-y"}[up]
    if faces not in TURNS[up]:
        raise ValueError(f"A rig faces one of {', '.join(TURNS[up])}, not {faces}.")
    if not Path(rig_file).is_file():
        raise ValueError(f"{rig_file}: no such file.")
    chosen = list(to if to is not None else cmds.ls(selection=True) or [])
    if not chosen or not all(cmds.objExists(agent + ".agentId") for agent in chosen):
        raise ValueError("Select only agents' transforms (agent_...), or pass their names.")
    return [_attach(rig_file, control, agent, up, TURNS[up][faces], scale, cycle) for agent in chosen]


def load_crowd(usd_file: str) -> str:
    """Show a USD export as a stage that follows the time slider, in colour. Return its shape."""
    if not Path(usd_file).is_file():
        raise ValueError(f"{usd_file}: no such file. Make it with: crowdforge export --up y --units cm")
    cmds.loadPlugin("mayaUsdPlugin", quiet=True)
    holder = cmds.createNode("transform", name="CrowdStage")
    shape = cmds.createNode("mayaUsdProxyShape", name="CrowdStageShape", parent=holder)
    cmds.setAttr(shape + ".filePath", Path(usd_file).resolve().as_posix(), type="string")
    cmds.connectAttr("time1.outTime", shape + ".time")

    from mayaUsd import ufe
    from pxr import Usd

    # The viewport reads only displayColor for each instance, and this variant uses nothing else.
    stage = ufe.getStage(cmds.ls(shape, long=True)[0])
    if not stage or not stage.GetDefaultPrim():
        raise ValueError(f"{usd_file}: Maya cannot read it as a crowd. Export it again.")
    display = stage.GetDefaultPrim().GetVariantSet("display")
    if display.HasAuthoredVariant("maya"):
        with Usd.EditContext(stage, stage.GetSessionLayer()):
            display.SetVariantSelection("maya")
    return shape


def check(trace_file: str) -> list[str]:
    """Compare the open scene's agents with their trace, on frames spread through it. Return the faults."""
    import h5py

    root = _root()
    first, last, first_index, up, recentred = (
        cmds.getAttr(f"{root}.{name}")
        for name in ("firstFrame", "lastFrame", "firstTraceIndex", "crowdUp", "recentred")
    )
    ids = {agent: cmds.getAttr(agent + ".agentId") for agent in agents()}
    if not ids:
        return ["the scene has no agents"]
    faults = []
    with h5py.File(trace_file, "r") as trace:
        if trace.attrs.get("format") != "crowdforge-trace":
            raise ValueError(f"{trace_file}: not a crowdforge trace.")
        columns = {int(agent_id): column for column, agent_id in enumerate(trace["agents/id"][:])}
        if not columns.keys() >= set(ids.values()) or first_index + last - first >= len(
            trace["frames/active"]
        ):
            return [f"the scene has agents or frames that {trace_file} has not"]
        origin = trace.attrs["origin"] * (not recentred)
        for frame in [*range(first, last, 1 + (last - first) // CHECKED_FRAMES), last]:
            cmds.currentTime(frame)
            position, heading, active = (
                trace["frames"][name][first_index + frame - first]
                for name in ("position", "heading", "active")
            )
            for agent, agent_id in ids.items():
                column = columns[agent_id]
                found = _faults(agent, up, 100 * (origin + position[column]), heading[column], active[column])
                faults += [f"{agent} at frame {frame}: {fault}" for fault in found]
    return faults


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description="Check an exported .ma against its trace.")
    parser.add_argument("scene")
    parser.add_argument("trace")
    paths = parser.parse_args(arguments)

    from maya import standalone

    standalone.initialize()
    try:
        cmds.file(paths.scene, open=True, force=True)
        faults = check(paths.trace)
    except ImportError:
        faults = ["Reading a trace needs h5py: mayapy -m pip install h5py"]
    except (OSError, RuntimeError, ValueError) as error:
        faults = [str(error)]
    finally:
        standalone.uninitialize()
    print("\n".join(faults[:FAULTS_SHOWN]) or "Every agent is within 1 mm and 0.1 degrees of the trace.")
    return 1 if faults else 0


def _having(attribute: str) -> list[str]:
    return cmds.ls("*." + attribute, objectsOnly=True, recursive=True) or []


def _root() -> str:
    roots = _having("firstTraceIndex")
    if not roots:
        raise ValueError("This scene has no crowd. Open or import a .ma that crowdforge exported.")
    return roots[0]


def _attach(
    rig_file: str,
    control: str,
    agent: str,
    up: str,
    turn: float,
    scale: float,
    cycle: tuple[float, float] | None,
) -> str:
    name = f"rig_{cmds.getAttr(agent + '.agentId')}"
    # Maya numbers the namespace, and the path, if they are in use.
    reference = cmds.file(rig_file, reference=True, namespace=name)
    namespace = cmds.referenceQuery(reference, namespace=True).lstrip(":")
    handle = f"{namespace}:{control}"
    if not cmds.objExists(handle):
        cmds.file(reference, removeReference=True)
        raise ValueError(f'{rig_file}: has no node named "{control}".')

    # Constraints, since parenting a skinned rig would move its meshes twice.
    mount = cmds.createNode("transform", name=namespace + "_mount", parent=agent)
    cmds.setAttr(f"{mount}.rotate{up.upper()}", turn)
    cmds.setAttr(mount + ".scale", scale, scale, scale, type="double3")
    cmds.parentConstraint(mount, handle)
    if cmds.getAttr(handle + ".scaleX", settable=True):
        cmds.scaleConstraint(mount, handle)
    else:
        cmds.warning(f"{handle} cannot be scaled, so it keeps its own height and its feet may slide.")
    for top in cmds.ls(namespace + ":*", assemblies=True) or []:
        if cmds.getAttr(top + ".visibility", settable=True):
            cmds.connectAttr(agent + ".visibility", top + ".visibility", force=True)
    for cue in cmds.listAttr(agent, userDefined=True, keyable=True) or []:
        if cmds.objExists(f"{handle}.{cue}"):
            cmds.connectAttr(f"{agent}.{cue}", f"{handle}.{cue}", force=True)
    if cycle is not None:
        _play_by_phase(namespace, agent, cycle)
    return namespace


def _play_by_phase(namespace: str, agent: str, cycle: tuple[float, float]) -> None:
    clock = cmds.createNode("animCurveUT", name=namespace + "_clock")
    for phase, frame in enumerate(cycle):
        cmds.setKeyframe(clock, float=phase, value=frame, inTangentType="linear", outTangentType="linear")
    cmds.setAttr(clock + ".preInfinity", CYCLE)
    cmds.setAttr(clock + ".postInfinity", CYCLE)
    cmds.connectAttr(agent + ".phase", clock + ".input")
    for curve in cmds.ls(namespace + ":*", type=TIME_CURVES) or []:
        cmds.connectAttr(clock + ".output", curve + ".input", force=True)


def _faults(agent: str, up: str, place: Sequence[float], heading: float, active: bool) -> list[str]:
    """`place` is in Z-up centimetres. A matrix is in centimetres whatever unit Maya shows."""
    matrix = cmds.getAttr(agent + ".worldMatrix[0]")
    front, here = ((x, -z, y) if up == "y" else (x, y, z) for x, y, z in (matrix[0:3], matrix[12:15]))
    distance = math.sqrt(sum((here[axis] - place[axis]) ** 2 for axis in range(3)))
    turn = abs(math.degrees(math.remainder(math.atan2(front[1], front[0]) - heading, math.tau)))
    faults = []
    if distance > WITHIN_CM:
        faults.append(f"{distance:.2f} cm out of place")
    if turn > WITHIN_DEGREES:
        faults.append(f"turned by {turn:.2f} degrees")
    if bool(cmds.getAttr(agent + ".visibility")) != active:
        faults.append("hidden" if active else "not hidden")
    return faults


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
