"""The shot camera."""

from numpy.typing import NDArray

from crowdforge.exporters.maya.ascii import MayaFile
from crowdforge.exporters.shot import Shot

MM_PER_INCH = 25.4
HORIZONTAL = 1  # the film fit
# A long lens magnifies rounding, so a camera keeps more decimals than an agent does.
PLACES = 6


def write_camera(file: MayaFile, shot: Shot, root: str) -> None:
    camera, space, rows = shot.camera, shot.space, shot.indices
    if camera is None:
        return

    def write(node: str, channels: list[tuple[str, str, NDArray]]) -> None:
        for _, name, values in channels:
            file.set(name, values[0])
        for kind, name, values in channels:
            if (values != values[0]).any():
                file.animate(kind, f"{node}.{name}", shot.frames, values, places=PLACES)

    places, turns = camera.placed(space, rows)
    holder = file.node("transform", "shot_camera", root)
    channels = [
        ("L", f"t{axis}", values) for axis, values in zip("xyz", (space.offset + places).T, strict=True)
    ]
    write(holder, channels + [("A", f"r{axis}", values) for axis, values in zip("xyz", turns.T, strict=True)])

    shape = file.node("camera", f"{holder}Shape", holder)
    file.set("ff", HORIZONTAL)
    for name, metres in zip(("ncp", "fcp"), camera.clip, strict=True):
        file.set(name, metres * space.units_per_metre)
    film = zip(("hfa", "vfa", "hfo", "vfo"), [*camera.film[rows].T, *camera.offset[rows].T], strict=True)
    write(shape, [("U", "fl", camera.lens[rows]), *(("U", name, mm / MM_PER_INCH) for name, mm in film)])
