"""Paint a shot as its camera sees it: the set, props, figures and the marks of events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb
from numpy.typing import NDArray
from PIL import Image

from crowdforge.exporters.camera import Camera
from crowdforge.exporters.marks import STREAK_WIDTH, marker_mesh, streak_mesh, streaks
from crowdforge.exporters.props import prop_meshes
from crowdforge.exporters.shot import Shot
from crowdforge.render import kernels, palette
from crowdforge.render.burn_in import burn_caption, burn_ids, burn_key
from crowdforge.render.canvas import packed
from crowdforge.render.colouring import Colouring
from crowdforge.render.crowd_drawing import CrowdDrawing
from crowdforge.render.raster import Copies, PaintedMesh, Raster, turns
from crowdforge.trace import Frames, Header, Mesh

LEVEL_NORMAL = 0.8  # the least upward part of the normal of ground
# Tiles grow with the set, so that 2 km of sea reads as well as a room.
TILES_M, TILES_ACROSS = (1, 2, 5, 10, 20, 50), 120
THINNEST_STREAK_PX = 1.5
FEWEST_LABELLED_PX = 12  # of an agent that show
# A still is drawn at twice its size and reduced, which smooths its edges, up to this many pixels.
MOST_SMOOTHED_PX = 4_000_000

# Those who come nearest are posed in full: at most so many, and about 100 MB of poses.
MOST_EXACT, EXACT_JOINT_FRAMES = 100, 4_000_000
# Where everyone is a hero, those who never span this share of the picture's height are still spared.
LEAST_EXACT_SHARE = 0.02


class Perspective:
    """The shot must hold every agent, in the trace's own space."""

    def __init__(
        self,
        shot: Shot,
        camera: Camera,
        size: tuple[int, int],
        *,
        colour: str | None,
        still: bool,
        show_frames: bool,
        show_ids: bool,
    ) -> None:
        self._shot, self._camera, self._size = shot, camera, size
        self._show_frames, self._show_ids = show_frames, show_ids
        self._zoom = 2 if still and size[0] * size[1] <= MOST_SMOOTHED_PX else 1
        header, props = shot.header, shot.header.props
        self._colouring = None if colour is None else Colouring(header, colour)
        self._crowd = CrowdDrawing(shot, tinted=colour is not None, hurried=not still)
        self.saw_anyone = False
        self._set = list(_set_models(header))
        across = np.ptp(header.set.floor.vertices, axis=0).max()
        self._tile = min(TILES_M, key=lambda metres: abs(metres - across / TILES_ACROSS))
        self._background = _background(palette.SEA if header.afloat else palette.SURROUND)
        self._raster = Raster(camera, (size[0] * self._zoom, size[1] * self._zoom))
        self._kept: NDArray | None = None
        colours = props.colour if len(props.colour) else [to_rgb(palette.PROP)] * len(props.name)
        self._props = list(map(PaintedMesh.rigid, prop_meshes(props), colours))
        self._markers = {kind: PaintedMesh.rigid(marker_mesh(shot, kind)) for kind in shot.timeline.colours}
        self._streak = PaintedMesh.rigid(streak_mesh(shot))

    def pictures(self, indices: range) -> Iterator[NDArray]:
        """Height × width × RGBA, for each of these frames."""
        span = range(indices[0], indices[-1] + 1)
        shot = replace(self._shot, indices=span, frames=span)
        self._crowd.pose_exactly(shot, self._nearest(shot))
        for block in shot.blocks(lambda run: np.flatnonzero(shot.presence.during(run))):
            if not (shown := [index for index in block.numbers if index in indices]):
                continue
            self._crowd.rehearse(shot, block.part(range(shown[0], shown[-1] + 1, indices.step), block.agents))
            frames = shot.trace.frames(shown[0], shown[-1] + 1)
            for rehearsed, index in enumerate(shown):
                yield self._paint(index, rehearsed, Frames(*(values[index - shown[0]] for values in frames)))

    def _nearest(self, shot: Shot) -> NDArray:
        """Heroes who were asked for, and as many more as the budget allows."""
        if len(shot.heroes) == len(shot.agents):
            return np.flatnonzero(self._camera.largest(shot.trace, shot.agents) >= LEAST_EXACT_SHARE)
        nearest = self._camera.by_nearness(shot.trace.unedited, shot.agents, shot.indices)[:MOST_EXACT]
        joints = np.array([len(role.skeleton.names) for role in shot.cast.roles])[shot.cast.role[nearest]]
        first, stop = shot.trace.unedited.presence.take(nearest)
        return np.union1d(shot.editable, nearest[np.cumsum(joints * (stop - first)) <= EXACT_JOINT_FRAMES])

    def _paint(self, index: int, rehearsed: int, now: Frames) -> NDArray:
        raster = self._raster
        self._draw_set(index)
        self._draw_props(raster, index)
        tint = None
        if self._colouring:
            tint = self._colouring.colours(now).view(np.uint8).reshape(-1, 4)[:, :3] / 255
        self._crowd.draw(raster, rehearsed, now, tint)
        self.saw_anyone = self.saw_anyone or len(raster.showing(kernels.AGENT)[0]) > 0
        self._draw_marks(raster, index, now.position)
        picture = raster.pixels()
        if self._zoom > 1:
            picture = np.array(Image.fromarray(picture).reduce(self._zoom))
        if self._show_ids:
            self._crowd.draw(raster, rehearsed, now, tint, names=True)
            self._label(picture, raster, now.position)
        if self._show_frames:
            burn_caption(picture, f"frame {self._shot.header.start_frame + index}")
        if self._colouring:
            burn_key(picture, self._colouring.legend or _speed_key())
        return picture

    def _draw_set(self, index: int) -> None:
        """While the camera holds still, it is drawn once and kept."""
        raster, last = self._raster, self._camera.eye.shape[0] - 1
        if (
            self._kept is not None
            and (raster.projection == self._camera.projection(index, raster.size)).all()
        ):
            raster.cells[:] = self._kept
            return
        raster.begin(index)
        for model, label in self._set:
            raster.draw(model, Copies.of(np.zeros((1, 3)), label=label))
        raster.dress(self._tile, self._background)
        holds = (raster.projection == self._camera.projection(min(index + 1, last), raster.size)).all()
        self._kept = raster.cells.copy() if holds else None

    def _draw_props(self, raster: Raster, index: int) -> None:
        props = self._shot.header.props
        position, heading, active = (values[0] for values in self._shot.trace.prop_frames(index, index + 1))
        for prop in np.flatnonzero(active & raster.sees(position, np.linalg.norm(props.size, axis=1))):
            label = kernels.LEVEL if props.is_marking[prop] else kernels.THING
            raster.draw(self._props[prop], Copies.of(position[[prop]], turns(heading[[prop]]), label=label))

    def _draw_marks(self, raster: Raster, index: int, position: NDArray) -> None:
        timeline, height = self._shot.timeline, self._shot.header.agents.height
        showing = timeline.showing(index, timeline.life)
        for kind in np.unique(timeline.kind[showing]):
            rows, colour = showing[timeline.kind[showing] == kind], to_rgb(timeline.colours[kind])
            agents = timeline.agent[rows]
            markers = Copies.of(position[agents], None, height[agents, None], colour)
            raster.draw(self._markers[kind], markers, mode=kernels.GLOW)
            aimed = rows[timeline.target[rows] >= 0]
            start, yaw, pitch, scale = streaks(self._shot, aimed, position)
            depth = np.fmin(raster.depth(start), raster.depth(position[timeline.target[aimed]]))
            thinnest = THINNEST_STREAK_PX * self._zoom * depth / raster.focal / STREAK_WIDTH
            scale[:, 1:] = np.maximum(scale[:, 1:], thinnest[:, None])
            raster.draw(self._streak, Copies.of(start, turns(yaw, pitch), scale, colour), mode=kernels.GLOW)

    def _label(self, picture: NDArray, raster: Raster, position: NDArray) -> None:
        """Each id points at the highest pixel that shows of its agent. The nearest come first."""
        pixels, names = raster.showing(kernels.NAME)
        agents, first, area = np.unique(names, return_index=True, return_counts=True)
        is_hero = np.isin(agents, self._shot.heroes)
        order = np.argsort(raster.depth(position[agents]), kind="stable")
        order = order[(is_hero | (area >= FEWEST_LABELLED_PX * self._zoom**2))[order]]
        row, column = np.array(np.divmod(pixels[first[order]], raster.size[0])) // self._zoom
        burn_ids(picture, np.column_stack([column, row]), self._shot.ids[agents[order]], is_hero[order])


def _set_models(header: Header) -> Iterator[tuple[PaintedMesh, int]]:
    """The scenery and the floor, each with the label of its pixels."""
    scenery, floor = header.set.scenery, header.set.floor
    if len(scenery.faces):
        a, b, c = scenery.vertices[scenery.faces.T]
        normal = np.cross(b - a, c - a)
        level = np.abs(normal[:, 2]) > LEVEL_NORMAL * np.linalg.norm(normal, axis=1)
        for faces, label in ((scenery.faces[~level], kernels.THING), (scenery.faces[level], kernels.LEVEL)):
            yield PaintedMesh.rigid(Mesh(scenery.vertices, faces), to_rgb(palette.STONE)), label
    yield PaintedMesh.rigid(floor, to_rgb(palette.SEA if header.afloat else palette.PAVING)), kernels.LEVEL


def _background(ground: str) -> NDArray:
    """Packed colours, from straight down to straight up: ground that fades to the horizon, and sky."""
    stops = [(0, ground), (0.46, ground), (0.5, palette.HORIZON), (0.75, palette.ZENITH), (1, palette.ZENITH)]
    return packed(LinearSegmentedColormap.from_list("background", stops, 2048)(np.arange(2048)))


def _speed_key() -> list[tuple[str, str]]:
    return [(f"{speed:g} m/s", to_hex(palette.SPEED(speed / palette.SPEED_RANGE[1]))) for speed in range(4)]
