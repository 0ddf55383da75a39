"""Set files: every format, the cache, and what is wrong with them."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from modelled import box, heights_at, house, plane, quad, save, scene_on, set_from, stairs, turned
from scripted import SHARED, needs_shared

import crowdforge
from crowdforge.errors import CrowdforgeError
from crowdforge.ground import cache
from crowdforge.sets import mesh
from crowdforge.trace import open_trace

HOUSE = turned(house(), 0.3, (20, -7, 1))


@pytest.fixture
def reads(tmp_path, monkeypatch):
    """The files that were really read, with a cache that starts empty."""
    seen, read_model = [], mesh.read_model
    monkeypatch.setenv("CROWDFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(mesh, "read_model", lambda path: seen.append(path) or read_model(path))
    return seen


@pytest.mark.parametrize(
    ("name", "up", "metres", "keys"),
    [
        ("set.obj", "y", 0.01, "units: cm"),
        ("Bahnhof Süd.OBJ", "z", 0.3048, "units: FT, up: Z"),
        ("set.gltf", "y", 1, ""),
        ("set.stl", "z", 0.001, "units: mm"),
        ("set.ply", "z", 1, ""),
        ("set.usdc", "z", 1, ""),
        ("set.usda", "y", 0.01, ""),
    ],
)
def test_every_format_gives_the_same_ground(tmp_path, name, up, metres, keys):
    reference = set_from(save(tmp_path / "reference.glb", HOUSE))
    loaded = set_from(save(tmp_path / name, HOUSE, up, metres), keys)
    assert (loaded.up, loaded.metres_per_unit, loaded.typing.origin) == (up, metres, reference.typing.origin)
    assert loaded.floor_m2 == pytest.approx(reference.floor_m2, abs=0.02)
    plan = np.random.default_rng(1).uniform(-7, 7, (500, 2))
    heights = [some.ground.locate(plan)[1].position for some in (loaded, reference)]
    assert np.allclose(*heights, atol=0.01)


@pytest.mark.parametrize(
    ("name", "metres", "keys"),
    [("set.obj", 0.01, "units: cm"), ("set.glb", 2, "scale: 2"), ("set.usdc", 1, "")],
)
def test_an_export_lies_on_its_own_set_file(tmp_path, name, metres, keys):
    from pxr import Usd, UsdGeom

    up = "z" if name.endswith("usdc") else "y"
    scene = scene_on(save(tmp_path / name, HOUSE, up, metres), keys, "it: {object: gallery}")
    crowdforge.simulate(scene, output=tmp_path / "trace.h5")
    crowdforge.export(tmp_path / "trace.h5", tmp_path / "crowd.usda")
    stage = Usd.Stage.Open(str(tmp_path / "crowd.usda"))
    source = trimesh.load_mesh(save(tmp_path / "source.ply", HOUSE, up, metres))
    assert np.allclose(
        UsdGeom.Mesh.Get(stage, "/Crowd/Set/Scenery").GetExtentAttr().Get(),
        source.bounds,
        atol=0.001 / metres,
    )
    (feet,) = UsdGeom.PointInstancer.Get(stage, "/Crowd/Agents").GetPositionsAttr().Get(1)
    assert feet["xyz".index(up)] * metres == pytest.approx(4.06, abs=0.02)


def test_the_floor_in_a_trace_is_hidden_just_under_the_scenery(tmp_path):
    crowdforge.simulate(
        scene_on(save(tmp_path / "set.obj", {"floor": plane(0, 0, 8, 6, 2)})), output=tmp_path / "trace.h5"
    )
    with open_trace(tmp_path / "trace.h5") as trace:
        floor = trace.header.set.floor.vertices + trace.header.origin
    assert 1.99 < floor[:, 2].min() <= floor[:, 2].max() < 2
    assert np.allclose([floor.min(axis=0)[:2], floor.max(axis=0)[:2]], [[0, 0], [8, 6]], atol=0.08)


def test_the_cache_goes_by_content_and_by_settings(tmp_path, reads):
    file = save(tmp_path / "set.obj", HOUSE)
    first = set_from(file, areas="it: {object: pillar}")
    again = set_from(shutil.copy(file, tmp_path / "copy.obj"), areas="other: {object: pillar}")
    assert len(reads) == 1
    for part in ("typing", "object_areas", "objects", "notes", "sha256", "up"):
        assert getattr(again, part) == getattr(first, part)
    assert np.array_equal(again.ground.neighbours, first.ground.neighbours)
    assert np.array_equal(again.floor[0], first.floor[0])

    assert set_from(file, "max_step: 0.1", "it: {object: pillar}").sha256 != first.sha256
    assert set_from(save(file, house()), areas="it: {object: pillar}").sha256 != first.sha256


def test_the_cache_notices_a_change_in_a_referenced_file(tmp_path, reads):
    (tmp_path / "shot.usda").write_text(
        '#usda 1.0\n(\nupAxis = "Z"\nmetersPerUnit = 1\nsubLayers = [@floor.usda@]\n)'
    )
    for height in (0, 1):
        save(tmp_path / "floor.usda", {"floor": plane(0, 0, 8, 8, height)})
        assert heights_at(set_from(tmp_path / "shot.usda"), 4, 4) == [height]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-900], lambda data: data[:9000] + b"\xff" * 64 + data[9064:]],
)
def test_a_damaged_entry_is_made_again(tmp_path, reads, damage):
    first = set_from(file := save(tmp_path / "set.obj", HOUSE))
    (entry,) = (tmp_path / "cache").rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    for _ in range(2):
        assert np.array_equal(set_from(file).ground.vertices, first.ground.vertices)
    assert len(reads) == 2


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, reads):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert set_from(save(tmp_path / "set.obj", HOUSE)).floor_m2 > 100


def test_runs_at_one_time_share_the_cache(tmp_path, reads):
    files = [save(tmp_path / f"set{number}.ply", HOUSE) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert len({loaded.sha256 for loaded in pool.map(set_from, files)}) == 1
    assert len(list((tmp_path / "cache" / "sets").iterdir())) == 1


def test_old_entries_make_way(tmp_path, reads, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    for width in (5, 6, 6):
        set_from(save(tmp_path / "set.obj", {"floor": plane(0, 0, width, 5)}))
    assert len(list((tmp_path / "cache").rglob("*.npz"))) == 1
    assert len(reads) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("set.obj", "", "is empty"),
        ("set.obj", "v 0 0 0\nv 1 0 0\n", "is empty"),
        ("set.stl", "solid nothing\nendsolid nothing\n", "is empty"),
        ("set.usda", "#usda 1.0\n", "is empty"),
        ("set.gltf", json.dumps({"asset": {"version": "2.0"}}), "is empty"),
        ("set.obj", "v 0 0 0\nv 1,5 0 0\n", r'set.obj:2: cannot read the number "1,5".*points for decimals'),
        ("set.obj", "v 0 0 0\nv 1 0\n", "set.obj:2: cannot read"),
        ("set.obj", "v 0 0 0\nv 1 nan 0\n", "set.obj:2: .*NaN"),
        ("set.obj", "v 0 0 0\nv 1 0 0\n\nf 1 2 3\n", "set.obj:4: uses vertex 3, and the file has 2"),
        ("set.obj", "v 0 0 0\nf 1 1 1\n", "units|no walkable"),
        ("set.glb", "glTF", "is not glTF, or is cut short"),
        ("set.ply", "ply\nnonsense", "not valid PLY"),
        ("set.usd", "nonsense", "not valid USD"),
        ("set.usda", '#usda 1.0\ndef "a" (references = @gone.usda@) {}\n', "missing.*gone.usda"),
        ("set.gltf", json.dumps({"extensionsRequired": ["EXT_new"]}), "requires EXT_new"),
        ("set.gltf", json.dumps({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}), "is not glTF"),
        (
            "set.gltf",
            json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]}),
            "draco.*Export it without compression",
        ),
        ("set.fbx", "", r'cannot read ".fbx" files.*\.obj'),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(CrowdforgeError, match=message):
        set_from(tmp_path / name)


SQUARE = {"floor": plane(0, 0, 30, 20), "kiosk": box((4, 4, 0), (7, 7, 2.5))}
TOWER = {"tower": box((20, 6, 0), (28, 14, 30))}
TERRACE = {"terrace": box((16, 0, 0), (30, 8, 15))}
ON_THE_FLOOR = "it: {box: [[10, 10], [15, 15]], height: [-1, 1]}"


@pytest.mark.parametrize(
    ("objects", "up", "metres", "keys", "message"),
    [
        (SQUARE, "y", 0.01, "", "3,000 × 2,000 m .* wrong units. With  units: cm  it would be 30.0 m"),
        (SQUARE, "y", 0.001, "units: m", "units: mm .* limit is 10,000 m"),
        (SQUARE, "y", 1, "units: cm", "wrong units. With  units: m "),
        (SQUARE, "z", 1, "", "on its side. Try  up: z"),
        (SQUARE | TOWER, "z", 1, "", "on its side. Try  up: z"),
        (SQUARE | TOWER, "y", 1, "up: z", "on its side. Try  up: y"),
        (SQUARE | TERRACE, "z", 1, "", "on its side. Try  up: z"),
        (SQUARE, "y", 1, "up: z", "on its side. Try  up: y"),
        ({"floor": plane(0, 0, 30, 20)}, "z", 1, "up: y", "on its side. Try  up: z"),
        (
            {"cliff": quad((0, 0, 0), (9, 0, 0), (9, 5, 8), (0, 5, 8))},
            "y",
            1,
            "",
            "no walkable surface.*max_slope",
        ),
        ({"beam": box((0, 0, 0), (9, 0.2, 0.2))}, "y", 1, "", "no walkable surface.*too narrow"),
        (SQUARE, "y", 1, "crop: {box: [[50, 0], [60, 9]]}", "set.crop: misses the set"),
        (SQUARE, "y", 1, "max_step: 1.9", "set.max_step: should be less than the headroom"),
    ],
)
def test_a_set_that_cannot_be_right_names_the_key_to_change(tmp_path, objects, up, metres, keys, message):
    with pytest.raises(CrowdforgeError, match=f"set.yaml:2: .*{message}"):
        set_from(save(tmp_path / "set.obj", objects, up, metres), keys, ON_THE_FLOOR)


def test_a_set_that_may_be_on_its_side_is_noted_until_the_scene_says_which_way_is_up(tmp_path):
    file = save(tmp_path / "set.obj", SQUARE | TERRACE, "z")
    assert "Try  up: z" in set_from(file).notes[0]
    assert set_from(file, "up: z").notes == set_from(file, "up: y").notes == ()


@pytest.mark.parametrize(
    "objects",
    [
        SQUARE | TOWER | {"backdrop": box((0, 20, 0), (30, 20.2, 30))},
        {"steps": stairs(0, 0, 6, 18), "wall": box((0, 6, 0), (5, 6.2, 5))},
        {"one": plane(0, 0, 3, 27), "other": plane(0, 27, 30, 30), "wall": box((0, 30, 0), (30, 30.2, 3))},
    ],
)
def test_a_back_wall_is_not_taken_for_the_ground(tmp_path, objects):
    assert set_from(save(tmp_path / "set.obj", objects)).notes == ()


def test_an_odd_set_is_taken_once_the_scene_insists(tmp_path):
    file = save(tmp_path / "set.obj", {"street": plane(0, 0, 30, 4), "facade": box((0, 4, 0), (30, 4.3, 20))})
    with pytest.raises(CrowdforgeError, match="If it is upright, add  up: y"):
        set_from(file)
    assert heights_at(set_from(file, "up: y"), 15, 2) == [0]


@needs_shared
@pytest.mark.parametrize(
    ("name", "cause"), [("tower-big.glb", "meshopt.*without compression"), ("Room_set.usd", "obsolete")]
)
def test_the_unreadable_public_sets_name_their_cause(tmp_path, name, cause):
    with pytest.raises(CrowdforgeError, match=f"{name}: .*{cause}"):
        set_from(shutil.copy(SHARED / "data/sets" / name, tmp_path / name))


@needs_shared
@pytest.mark.parametrize(
    ("name", "least_m2"),
    [
        ("dungeon.obj", 1600),
        ("nav_test.obj", 1000),
        ("undulating.obj", 9000),
        ("level.glb", 70),
        ("tray.ply", 185),
    ],
)
def test_each_public_mesh_has_a_large_connected_floor(tmp_path, name, least_m2):
    ground = set_from(shutil.copy(SHARED / "data/sets" / name, tmp_path / name)).ground
    assert np.bincount(ground.islands, ground.patch_areas).max() > least_m2
