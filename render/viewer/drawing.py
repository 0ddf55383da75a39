"""Pictures as viser's nodes. Only what has changed is sent."""

from typing import Any

import numpy as np
import viser
from numpy.typing import NDArray

from crowdforge.characters.material import linear
from crowdforge.render import palette
from crowdforge.render.puppets import GAMMA
from crowdforge.render.viewer.shapes import BALL, Batch, Label, Lines, Picture, rgb
from crowdforge.trace import Mesh

ROOT = "/take"
SKY = np.linspace(rgb(palette.ZENITH), rgb(palette.HORIZON), 64).astype("u1")[:, None].repeat(4, axis=1)

# Viser takes the bytes of a batch's or a line's colour as linear.
LINEAR = linear(np.arange(256) / 255)
# A recording goes back to viser's own bright lights whenever it loops, so its colours are darkened.
RECORDED_EXPOSURE = 0.4


class Drawing:
    def __init__(self, server: viser.ViserServer, *, recorded: bool = False) -> None:
        self._server, self._scene = server, server.scene
        self.root = self._scene.add_frame(ROOT, show_axes=False)
        self._scene.set_background_image(SKY, "png")
        self._exposure = RECORDED_EXPOSURE if recorded else 1.0
        self._linear = (255 * self._exposure * LINEAR).round().astype("u1")
        if not recorded:
            self._light()
        self._nodes: dict[str, Any] = {}
        self._meshes: dict[str, Mesh] = {}
        self._set: list[viser.MeshHandle] = []

    def show_set(self, meshes: dict[str, tuple[Mesh, NDArray]]) -> None:
        for node in self._set:
            node.remove()
        self._set = [
            self._scene.add_mesh_simple(
                f"{ROOT}/{name}",
                *mesh,
                color=(colour * self._exposure ** (1 / GAMMA)).astype("u1"),
                flat_shading=True,
                side="double",
                cast_shadow=False,
            )
            for name, (mesh, colour) in meshes.items()
            if len(mesh.faces)
        ]

    def show(self, picture: Picture) -> None:
        with self._server.atomic():
            shown = {
                *(self._batch(f"{ROOT}/{n} batch", b) for n, b in picture.batches.items() if len(b.position)),
                *(self._lines(f"{ROOT}/{n} lines", b) for n, b in picture.lines.items() if len(b.ends)),
                *(self._label(f"{ROOT}/{n} label", b) for n, b in picture.labels.items()),
            }
            for name, node in self._nodes.items():
                if node.visible != (name in shown):
                    node.visible = name in shown

    def _light(self) -> None:
        self._scene.configure_default_lights(enabled=False, cast_shadow=False)
        self._scene.configure_environment_map(None)
        self._scene.add_light_hemisphere(
            "/sky", ground_color=(185, 180, 175), intensity=2.3, position=(0, 0, 1)
        )
        self._scene.add_light_directional("/sun", intensity=1.5, position=(-36, -48, 80))

    def _batch(self, name: str, batch: Batch) -> str:
        arrays: dict[str, Any] = {
            "batched_positions": batch.position.astype("f4", copy=False),
            "batched_wxyzs": batch.rotation.take([3, 0, 1, 2], axis=1).astype("f4", copy=False),
            "batched_scales": batch.scale.astype("f4"),
            "batched_colors": self._linear[batch.colour],
        }
        known = self._meshes.get(name)
        if known and (known is batch.mesh or all(map(np.array_equal, known, batch.mesh))):
            for key, values in arrays.items():
                setattr(self._nodes[name], key, values)
        else:
            self._nodes[name] = self._scene.add_batched_meshes_simple(
                name,
                *batch.mesh,
                **arrays,
                lod="off",
                flat_shading=batch.mesh is not BALL,
                cast_shadow=False,
                receive_shadow=False,
            )
        self._meshes[name] = batch.mesh
        return name

    def _lines(self, name: str, lines: Lines) -> str:
        ends, colours = (
            lines.ends.astype("f4"),
            np.broadcast_to(self._linear[lines.colour], lines.ends.shape).copy(),
        )
        if node := self._nodes.get(name):
            node.points, node.colors = ends, colours
        else:
            self._nodes[name] = self._scene.add_line_segments(
                name, ends, colours, thickness=lines.pixels, thickness_units="screen"
            )
        return name

    def _label(self, name: str, label: Label) -> str:
        if node := self._nodes.get(name):
            node.text, node.position = label
        else:
            self._nodes[name] = self._scene.add_label(
                name, label.text, position=label.position, anchor="bottom-center", font_screen_scale=0.8
            )
        return name
