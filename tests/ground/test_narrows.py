import numpy as np
import pytest
import shapely
from shapely import affinity

from crowdforge.ground.meshing import flat_ground
from crowdforge.ground.narrows import find_narrows

CLEARANCE = 0.185


def narrows_of(floor):
    return find_narrows(flat_ground(floor, CLEARANCE))


def two_rooms(*gaps, length=0.2):
    rooms = shapely.box(0, 0, 10, 10) | shapely.box(10 + length, 0, 20 + length, 10)
    return shapely.union_all([rooms, *(shapely.box(9, y, 11 + length, y + width) for y, width in gaps)])


@pytest.mark.parametrize("degrees", [0, 17, 90])
@pytest.mark.parametrize(
    ("width", "length"), [(0.5, 0.05), (0.9, 0.2), (1.2, 0.2), (2.0, 0.2), (0.6, 5), (1.8, 5)]
)
def test_a_gap_is_one_narrow_of_its_own_size_and_direction(width, length, degrees):
    narrows = narrows_of(affinity.rotate(two_rooms((4, width), length=length), degrees))
    assert narrows.width == pytest.approx([width], abs=0.04)
    assert narrows.length == pytest.approx([length], abs=0.45)
    along = narrows.sections.axis @ [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]
    assert along.min() > 0.97 or along.max() < -0.97


def test_rooms_and_wide_gaps_have_none():
    narrows = narrows_of(two_rooms((3, 2.5)))
    assert not len(narrows.width)
    assert (narrows.section_of_patch == -1).all()


def test_turnstiles_side_by_side_are_apart():
    assert len(narrows_of(two_rooms((4, 0.6), (4.8, 0.6), length=1.5)).width) == 2


def test_a_bend_is_part_of_its_passage():
    passage = shapely.LineString([(4, 2), (12, 2), (12, 10)]).buffer(0.3, join_style="mitre")
    narrows = narrows_of(passage | shapely.box(0, 0, 5, 5) | shapely.box(9, 9, 15, 14))
    assert narrows.length == pytest.approx([14], abs=0.6)
