import re

import numpy as np
import pytest
from rigs import SKELETON, Saved, performed, write_bvh

from crowdforge.characters import quaternions
from crowdforge.characters.importing.bvh import read_bvh
from crowdforge.errors import CrowdforgeError

TAKE = performed("run", 1, course=0.7)
Z_UP = Saved(turn=quaternions.IDENTITY)


def joint_places(path):
    source = read_bvh(path)
    world = source.takes[path.stem]().world
    return world[:, [source.rig.names.index(name) for name in SKELETON.names]][..., :3, 3]


def rewritten(folder, change):
    path = write_bvh(folder / "run.bvh", TAKE, Z_UP)
    path.write_bytes(change(path.read_text()).encode())
    return path


@pytest.mark.parametrize("order", ["ZXY", "ZYX", "XYZ", "YXZ"])
def test_joints_are_where_they_were_in_any_rotation_order(tmp_path, order):
    path = write_bvh(tmp_path / "run.bvh", TAKE, Z_UP, order=order)
    np.testing.assert_allclose(joint_places(path), SKELETON.world(TAKE).translation, atol=2e-4)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
        lambda text: text.replace("\n{", " {"),
        lambda text: text.replace("End Site\n{\nOFFSET 0 0 0\n}", "End site { OFFSET 0 0 0 }"),
        lambda text: text.lower(),
        lambda text: text.replace("Frame Time: 0.0333333", "Frame Time:3.33333e-2").rstrip(),
    ],
)
def test_the_ways_that_writers_lay_a_file_out_change_nothing(tmp_path, change):
    np.testing.assert_allclose(
        joint_places(rewritten(tmp_path, change)), SKELETON.world(TAKE).translation, atol=2e-4
    )


@pytest.mark.parametrize("miscount", [-20, -1, 1, 2])
def test_every_row_is_used_when_the_count_is_off_and_a_note_says_so(tmp_path, caplog, miscount):
    count = len(TAKE.rotation)
    path = rewritten(tmp_path, lambda text: text.replace(f"Frames: {count}", f"Frames: {count + miscount}"))
    np.testing.assert_allclose(joint_places(path), SKELETON.world(TAKE).translation, atol=2e-4)
    assert f"promises {count + miscount} and holds {count}" in caplog.text


def test_a_joint_name_may_have_spaces(tmp_path):
    path = rewritten(tmp_path, lambda text: text.replace("left_foot", "Bip01 L Foot"))
    assert "Bip01 L Foot" in read_bvh(path).rig.names


@pytest.mark.parametrize(
    ("change", "message", "line_begins"),
    [
        (lambda text: text.rsplit("\n", 4)[0], "frames are missing: the file promises", "Frames"),
        (lambda text: text.rsplit(" ", 5)[0], r"a frame needs \d+ numbers", ""),
        (lambda text: text.replace(".", ","), "with a point, not a comma", "OFFSET"),
        (lambda text: text.rsplit(" ", 1)[0] + " nan", "NaN", ""),
        (lambda text: text.replace("0.0333333", "30"), "Frame Time is 30", "Frame Time"),
        (
            lambda text: text.replace("}\n", "", 1),
            '"JOINT" is out of place|before the hierarchy is whole',
            "",
        ),
        (lambda text: text.replace("CHANNELS 3", "CHANNELS 4"), "CHANNELS needs a count", "CHANNELS 4"),
        (lambda text: text.partition("MOTION")[0], "no MOTION section", "}"),
        (lambda text: "solid cube", "not a BVH file", "solid"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(tmp_path, change, message, line_begins):
    path = rewritten(tmp_path, change)
    with pytest.raises(CrowdforgeError, match=message) as caught:
        read_bvh(path)
    line = int(re.search(r"run\.bvh:(\d+):", str(caught.value))[1])
    assert path.read_text().splitlines()[line - 1].startswith(line_begins)
