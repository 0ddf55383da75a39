"""Each agent as a transform on a motion path, with markers and keyed cues."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.maya.ascii import MayaFile, legal
from crowdforge.exporters.maya.meshes import write_polyline
from crowdforge.exporters.names import unused
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.space import Space
from crowdforge.motion.performance import Track
from crowdforge.trace.records import PEDESTRIAN

# Decimal places: 0.1 mm, a hundredth of a degree, and a ten-thousandth of a cycle or a weight.
LENGTH_PLACES, ANGLE_PLACES, CUE_PLACES = 2, 2, 4
# A dead person's locator lies down, and with it any rig that is attached. A right angle would sink the rig.
LYING_DEGREES = 84
ZXY = 2  # a rotate order


def tilt_plug(file: MayaFile, space: Space) -> tuple[str, int]:
    """Make the last node tilt before it turns. Return the attribute to key, and the sign of its angle."""
    if space.up == "y":
        file.set("ro", ZXY)
    axis, sign = space.tilt_axis
    return f"r{axis}", sign


class PathWriter:
    def __init__(self, file: MayaFile, shot: Shot, root: str, marker_step: int) -> None:
        self._file, self._shot, self._marker_step = file, shot, marker_step
        taken: set[str] = set()
        weights = (unused(legal(f"weight_{clip}"), taken) for clip in shot.cast.clip_names)
        self._cues = ["phase", "idle_phase", *weights]
        self._curves = file.node("transform", "Paths", root)
        # A motion path reads its curve in world space, so a moved root would otherwise count twice.
        file.set("it", False)
        agents = file.node("transform", "Agents", root)
        self._groups = {}
        for group in np.unique(shot.group):
            self._groups[group] = file.node("transform", f"group_{shot.header.groups[group]}", agents)
            file.add("crowdName", shot.header.groups[group])

    def write(self, track: Track) -> str:
        """Return the agent's transform: at its feet, facing +X, and scaled from the character's height."""
        file, shot = self._file, self._shot
        node = self._write_transform(track)
        file.show(node, track.numbers, track.frames.active)
        if track.frames.state.any():
            changes = np.flatnonzero(np.diff(track.frames.state.astype(int), prepend=-1))
            file.step("U", f"{node}.crowdState", track.numbers.start + changes, track.frames.state[changes])
        if track.cues.acting.weight.any():
            self._key_actions(node, track)
        cues = (track.cues.phase, track.cues.idle_phase, *track.cues.weights.T)
        for name, values in zip(self._cues, cues, strict=True):
            file.animate("U", f"{node}.{name}", track.numbers, values, places=CUE_PLACES)

        points, along = _polyline(shot.space.offset + shot.space.points(track.frames.position))
        holder = file.node("transform", f"{node}_path", self._curves)
        curve = write_polyline(file, f"{holder}Shape", holder, points)
        path = file.node("motionPath", f"{node}_motionPath")
        file.set("fm", False)
        file.connect(f"{curve}.ws", f"{path}.gp")
        file.connect(f"{path}.ac", f"{node}.t")
        file.connect(f"{path}.msg", f"{node}.sml")

        marked = self._marked_rows(track)
        yaw = np.degrees(track.frames.heading.astype(float)).round(ANGLE_PLACES)
        # The pace along the points changes only at stops and starts. Beyond its keys a curve is level.
        timed = np.union1d(np.flatnonzero(np.diff(np.pad(along, 1, "edge"), 2)), marked)
        timed = timed if len(timed) else np.array([0])
        file.key("L", f"{path}.u", track.numbers.start + timed, along[timed])
        # People do not always face along their path, so `follow` stays off and the heading is keyed.
        # Orientation markers stand for keys on the three twists, so the heading is the up twist too.
        turn = file.animate(
            "A", f"{node}.r{shot.space.up}", track.numbers, yaw, places=ANGLE_PLACES, keep=marked
        )
        if len(marked):
            file.connect(f"{turn}.o", f"{path}.ut")
            for twist in ("ft", "st"):
                file.key("A", f"{path}.{twist}", track.numbers.start + marked, np.zeros(len(marked)))
        # Maya pairs every key of `uValue` with a position marker.
        for number, row in enumerate(timed if self._marker_step else ()):
            marker = self._write_marker("positionMarker", node, number, curve, along[row], track.numbers[row])
            file.connect(f"{marker}.t", f"{path}.pmt[{number}]")
        for number, row in enumerate(marked):
            marker = self._write_marker(
                "orientationMarker", node, number, curve, along[row], track.numbers[row]
            )
            file.set("ut", yaw[row])
            file.connect(f"{marker}.t", f"{path}.omt[{number}]")
        return node

    def _write_transform(self, track: Track) -> str:
        file, shot = self._file, self._shot
        agent_id = int(shot.ids[track.agent])
        node = file.node("transform", f"agent_{agent_id}", self._groups[shot.group[track.agent]])
        file.add("agentId", agent_id)
        for name in self._cues:
            file.add(name, 0.0)
        file.add("crowdState", 0.0)
        if track.cues.acting.weight.any():
            for name in ("action", "action_progress", "action_weight"):
                file.add(name, 0.0)
        role = shot.cast.role_of(track.agent)
        if role.name != PEDESTRIAN:
            file.add("crowdCharacter", role.name)
        file.set("s", np.full(3, shot.scale[track.agent].round(6)), "double3")
        if track.agent not in shot.heroes and role.actor.character.skeleton.legs:
            names = np.array([*(action.name for action in role.actor.actions), ""])[track.cues.acting.action]
            _, progress, weight = track.cues.acting
            down = weight * (
                (names == "fall") * progress**2 + (names == "dead") + (names == "get_up") * (1 - progress)
            )
            if down.any():
                plug, sign = tilt_plug(file, shot.space)
                file.animate(
                    "A", f"{node}.{plug}", track.numbers, sign * LYING_DEGREES * down, places=ANGLE_PLACES
                )
            half = round(shot.characters[shot.cast.role[track.agent]].height / 2, LENGTH_PLACES)
            file.node("locator", f"{node}Shape", node)
            file.set("lp", half * shot.space.up_axis, "double3")
            file.set("los", half * np.maximum(shot.space.up_axis, 0.25), "double3")
        return node

    def _key_actions(self, node: str, track: Track) -> None:
        file, shot = self._file, self._shot
        acting = shot.cast.role_of(track.agent).named(track.cues)
        numbers = shot.cast.action_numbers(acting.action[:, None], np.array([track.agent]))[:, 0]
        changes = np.flatnonzero(np.diff(numbers, prepend=-2))
        file.step("U", f"{node}.action", track.numbers.start + changes, numbers[changes])
        for name in ("progress", "weight"):
            values = getattr(acting, name)
            file.animate("U", f"{node}.action_{name}", track.numbers, values, places=CUE_PLACES)

    def _write_marker(self, kind: str, agent: str, number: int, curve: str, along: int, frame: int) -> str:
        file, name = self._file, f"{agent}_{kind}{number + 1}"
        marker = file.node(kind, f"{name}Shape", file.node("transform", name, curve))
        file.set("uwo", True)
        file.set("lp", (along, 0, 0), "double3")
        file.set("t", frame)
        return marker

    def _marked_rows(self, track: Track) -> NDArray:
        """Every so many frames while the agent is present, and its first and last."""
        present = np.flatnonzero(track.frames.active)
        if not self._marker_step or not len(present):
            return present[:0]
        on_step = (present + track.numbers.start - self._shot.frames.start) % self._marker_step == 0
        return np.union1d(present[on_step], present[[0, -1]])


def _polyline(places: NDArray) -> tuple[NDArray, NDArray]:
    """The points of a path with no two in a row the same, and each frame's index among them."""
    places = places.round(LENGTH_PLACES)
    moved = np.append(True, np.diff(places, axis=0).any(1))
    # A curve needs two points, though one who never moves stays on the first.
    points = places[moved] if moved.sum() > 1 else places[0] + np.array([[0, 0, 0], [1, 0, 0]])
    return points, moved.cumsum() - 1
