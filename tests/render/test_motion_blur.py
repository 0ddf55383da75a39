import numpy as np
from blenders import needs_blender
from PIL import Image
from scripted import scripted_trace

from crowdforge import render_shot
from crowdforge.exporters.opening import open_picture_shot

SIZE, SPEED, FRAMES = (128, 96), 3.5, 48


def feet_of(shot):
    """F × 2 × 3: the middle of each foot of the only hero, who faces +X."""
    (hero,) = shot.baked_heroes()
    skeleton = shot.character_of(hero.agent).skeleton
    joints = skeleton.world(hero.pose).translation * shot.scale[hero.agent] + hero.position[:, None]
    return np.stack([joints[:, leg.foot].mean(axis=1) for leg in skeleton.legs], axis=1)


def edges(path, column):
    """How steeply the shoe's magenta comes and goes along the rows, near this column."""
    with Image.open(path) as image:
        red, green, blue = np.array(image.convert("RGB"), float)[:, max(column - 20, 0) : column + 20].T
    return np.square(np.diff((np.minimum(red, blue) - green).clip(0), axis=0)).sum()


@needs_blender
def test_a_runners_planted_foot_is_sharp_and_the_swinging_one_is_blurred(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", (np.arange(FRAMES) * SPEED / 24)[:, None, None] * [1, 0])
    (clips := tmp_path / "cast.yaml").write_text("groups: {people: {colours: {shoes: magenta}}}")
    with open_picture_shot(trace, heroes=1, clips=clips) as shot:
        feet = feet_of(shot)
    steps = np.linalg.norm(np.diff(feet, axis=0), axis=-1)
    travel = np.maximum(steps[:-1], steps[1:])  # either side of each frame but the first and last
    apart = np.abs(np.diff(feet[1:-1, :, 0]))[:, 0] > 0.45
    index = np.where(apart, travel.min(axis=1), np.inf).argmin()
    planted, swinging = np.argsort(travel[index])
    here = feet[index + 1]
    x = here[:, 0].mean()
    # The runner fills this camera's frame, and so is skinned by default.
    options = {
        "camera": f"{x},-6,0.4:{x},0,0.4:150",
        "frames": (index + 2,) * 2,
        "size": SIZE,
        "clips": clips,
    }
    render_shot(trace, tmp_path / "blurred.png", samples=8, **options)
    render_shot(trace, tmp_path / "still.png", samples=8, shutter=0, **options)

    columns = SIZE[0] * (0.5 + (here[:, 0] - x) / (here[:, 1] + 6) * 150 / 36)
    kept = [
        edges(tmp_path / "blurred.png", c) / edges(tmp_path / "still.png", c) for c in map(round, columns)
    ]
    assert kept[planted] > 0.8
    assert kept[swinging] < 0.4
