"""The browser's 3D view: where it looks from, what it shows, and what a click in it does."""

import math

import numpy as np
import viser
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.camera import Camera
from crowdforge.render.viewer import picking, scenery
from crowdforge.render.viewer.drawing import Drawing
from crowdforge.render.viewer.facts import coordinates
from crowdforge.render.viewer.frames import LOOK, Sight
from crowdforge.render.viewer.picking import Lens, Ray
from crowdforge.render.viewer.session import Session
from crowdforge.render.viewer.shapes import Lines, Picture, rgb, strung
from crowdforge.render.viewer.sketch import Sketch

ORBIT, FOLLOW, SHOT = "Orbit", "Follow the selection", "Shot camera"
FOV, UP = math.radians(45), (0.0, 0.0, 1.0)
NEAR_M, FAR_M = 0.2, 20_000.0
# The shot's frame is drawn this far ahead, with this much room round it. Its pivot is further off.
GATE_M, OVERSCAN, PIVOT_M = 0.5, 1.08, 10.0


class Viewport:
    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._server, self._session, self.drawing = server, session, Drawing(server)
        self.mode, self.colour, self.show_ids, self.show_areas = ORBIT, LOOK, False, False
        self.ceiling = scenery.usual_ceiling(session.take.trace)
        self.sketch: Sketch | None = None
        self.preview = Picture()  # of a drag
        self.clicked: NDArray | None = None
        self.client: viser.ClientHandle | None = None  # the last to be used
        # To follow someone the world is moved, and not the camera, which so stays free to orbit.
        self._shift, self._anchor = np.zeros(3), np.zeros(3)
        self._dressed: tuple = ()
        self._opening = eye, target = scenery.opening_view(session.take.trace, session.take.camera)
        camera = server.initial_camera
        camera.position, camera.look_at, camera.fov, camera.near, camera.far = eye, target, FOV, NEAR_M, FAR_M

    @property
    def has_clients(self) -> bool:
        return bool(self._clients())

    def lens(self, client: viser.ClientHandle) -> Lens:
        camera = client.camera
        axes = Rotation.from_quat(camera.wxyz, scalar_first=True).as_matrix().T
        return Lens(camera.position - self._shift, axes, camera.fov, camera.aspect)

    def target(self, client: viser.ClientHandle) -> NDArray:
        return client.camera.look_at - self._shift

    def set_mode(self, mode: str) -> None:
        if mode == FOLLOW and not len(self._session.agents):
            raise CrowdforgeError("Select someone to follow.")
        for client in self._clients():
            client.camera.position = client.camera.position - self._shift
            client.camera.up_direction = UP
            if self.mode == SHOT:
                client.camera.fov = FOV
        self.mode, self._shift = mode, np.zeros(3)
        if mode == FOLLOW:
            self._anchor = self.frame_selection()

    def frame_selection(self) -> NDArray:
        """Look at the selected from close by, or with none at the whole crowd. Returns where it looks."""
        if self.mode == SHOT:
            self.set_mode(ORBIT)
        eye, target = self._opening
        for client in self._clients():
            if len(self._session.agents):
                places, back = self._chests(self._session.agents), -self.lens(client).axes[2]
                target, back[2] = places.mean(axis=0), max(back[2], 0.35)
                size = max(self._session.frames.figures.height[self._session.agents].max(), 1.5)
                distance = 5 * size + 1.3 * np.ptp(places, axis=0).max()
                eye = picking.clear_view(target, back, distance, [mesh for mesh, _ in self._meshes.values()])
            with client.atomic():
                client.camera.position, client.camera.look_at = eye + self._shift, target + self._shift
        return target

    def click(self, origin: tuple, direction: tuple, *, adding: bool) -> None:
        session, index = self._session, self._session.playhead.index
        ray = Ray(np.subtract(origin, self._shift), np.divide(direction, np.linalg.norm(direction)))
        distance = picking.surface_distance(ray, (mesh for mesh, _ in self._meshes.values()))
        self.clicked = ray.at(distance) if distance < math.inf else None
        if self.sketch:
            return None if self.clicked is None else self.sketch.add(self.clicked)
        now, shown = session.frames.frame(index), session.frames.shown(index, self.ceiling)
        height, radius = session.frames.figures.height[shown], 1.4 * session.header.agents.radius[shown]
        height = np.where(session.header.is_dead(now.state[shown]), 0.3 * height, height)
        if (hit := picking.person_at(ray, now.position[shown], height, radius, distance)) is not None:
            picked, ids = int(session.edited.shot.ids[shown[hit]]), session.selected.ids * adding
            session.select([each for each in ids if each != picked] if picked in ids else [*ids, picked])
            return session.say("")
        for indices, places in session.tracks:
            if (point := picking.point_at(ray, places)) is not None:
                return session.playhead.go(indices[point])
        session.select(session.selected.ids * adding)
        session.say(
            "" if self.clicked is None else f"That is at {coordinates(session.header, self.clicked)}."
        )

    def box(self, client: viser.ClientHandle, low: tuple[float, float], high: tuple[float, float]) -> None:
        session = self._session
        shown = session.frames.shown(session.playhead.index, self.ceiling)
        inside = shown[picking.within_box(self.lens(client), self._chests(shown), low, high)]
        session.select([*session.selected.ids, *session.edited.shot.ids[inside].tolist()])

    def draw(self) -> None:
        session, index, camera = self._session, self._session.playhead.index, self._session.take.camera
        if self._dressed != (session.take, self.ceiling):
            self._dressed = session.take, self.ceiling
            self._meshes = scenery.set_meshes(session.header, self.ceiling)
            self._markings = scenery.markings(session.header, self.ceiling)
            self.drawing.show_set(self._meshes)
        if self.mode == FOLLOW and len(session.agents):
            self._shift = self._anchor - self._chests(session.agents).mean(axis=0)
        picture = session.paths | self.preview | (self.sketch.picture() if self.sketch else Picture())
        if camera:
            picture.lines["camera"] = _outline(camera, index, with_cone=self.mode != SHOT)
            for client in self._clients() if self.mode == SHOT else ():
                with client.atomic():
                    eye, target, up, fov = aim(camera, index, client.camera.aspect)
                    client.camera.position, client.camera.look_at = eye, target
                    client.camera.up_direction, client.camera.fov = up, fov
        picture |= session.frames.picture(index, self.sight(), session.agents)
        with self._server.atomic():
            if (self.drawing.root.position != self._shift).any():
                self.drawing.root.position = self._shift
            self.drawing.show(picture | self._markings if self.show_areas else picture)

    def sight(self) -> Sight:
        eye, target = self._opening
        if clients := self._clients():
            client = self.client if self.client in clients else clients[-1]
            eye, target = self.lens(client).eye, self.target(client)
        ahead = (target - eye) / max(float(np.linalg.norm(target - eye)), 1e-9)
        return Sight(eye, ahead, self.colour, self.ceiling, self.show_ids)

    def _clients(self) -> list[viser.ClientHandle]:
        return list(self._server.get_clients().values())

    def _chests(self, agents: NDArray) -> NDArray:
        frames = self._session.frames
        feet = frames.frame(self._session.playhead.index).position[agents]
        return feet + np.outer(frames.figures.height[agents], [0, 0, 0.6])


def aim(camera: Camera, index: int, aspect: float) -> tuple[NDArray, NDArray, NDArray, float]:
    """An eye, a target, an up and a field of view with which a window of that shape holds the whole frame."""
    (_, up, back), eye = camera.axes[index], camera.eye[index]
    width, height = OVERSCAN * (camera.film[index] / 2 + abs(camera.offset[index])) / camera.lens[index]
    return eye, eye - PIVOT_M * back, up, 2 * math.atan(max(height, width / aspect))


def _outline(camera: Camera, index: int, *, with_cone: bool) -> Lines:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * camera.film[index] / 2
    local = np.insert((corners + camera.offset[index]) / camera.lens[index], 2, -1, axis=1)
    gate = camera.eye[index] + GATE_M * (1 + with_cone) * local @ camera.axes[index]
    cone = np.stack(np.broadcast_arrays(camera.eye[index], gate[: 4 * with_cone]), axis=1)
    return Lines(np.concatenate([strung(gate), cone]), rgb("#1b2430"))
