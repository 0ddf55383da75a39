"""Generated inputs. Every run tries the same ones; tests/motion/importing/test_damage.py has the clips'."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import fields
from functools import partial, reduce
from math import inf, nan
from operator import getitem

import h5py
import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from released import FIXTURES, copy_project
from ruamel.yaml import YAML
from scripted import flat_set
from shots import shoot

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import MAX_WEIGHT, Brain, load_brain, save_brain
from crowdforge.brain.network import Edge, Network, Node
from crowdforge.trace import Agents, Events, Frames, Header, open_trace, write_trace
from crowdforge.trace.records import FRAME_LAYOUT

FIXTURE = FIXTURES[-1]
# Once Taichi has run, the processor takes subnormal numbers for zero.
numbers = partial(st.floats, allow_subnormal=False)
NAMES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
ODD = st.sampled_from(
    [0, -1, 7, 0.5, 1e-30, 1e30, 1e300, 10**30, nan, inf, True, None, "", "x", [], [1], {}, {"x": 1}]
)


def trying(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def floors(draw):
    """A star-shaped room, up to a thousand kilometres out, with thin walls that may cut it in parts."""
    reach = np.array(draw(st.lists(numbers(5, 14), min_size=5, max_size=9)))
    turn = np.linspace(0, 2 * np.pi, len(reach), endpoint=False)
    room = shapely.Polygon(np.column_stack([np.cos(turn), np.sin(turn)]) * reach[:, None])
    ends = draw(arrays(float, (draw(st.integers(1, 6)), 2, 2), elements=numbers(-12, 12), fill=st.nothing()))
    walls = shapely.buffer(shapely.linestrings(ends), draw(st.sampled_from([0.01, 0.1, 0.4])), quad_segs=2)
    middle = draw(st.sampled_from([0.0, -50.0, 1e6]))
    floor = room - (shapely.union_all(walls) - shapely.box(-3, -3, 3, 3))
    return shapely.transform(floor, lambda points: points + middle), middle


@trying(8)
@given(floors(), st.integers(1, 60), numbers(0.3, 8), st.sampled_from([0.05, 0.1, 0.2]), st.integers(0, 99))
def test_no_floor_or_crowd_gives_nan_an_agent_in_a_wall_or_a_lost_one(
    tmp_path, made, count, speed, step, seed
):
    floor, middle = made
    (tmp_path / "floor.wkt").write_text(floor.wkt)
    brain = json.dumps(str(FIXTURE / "brains" / "steady.json"))
    scene = f"""
    duration: 12
    step: {step}
    fps: {1 / step}
    set: {{file: floor.wkt}}
    areas:
      all: {{circle: {{centre: [{middle}, {middle}], radius: 20}}}}
      well: {{circle: {{centre: [{middle}, {middle}], radius: 0.6}}}}
    groups:
      leavers: {{count: {count}, spawn: all, goal: well, speed: {speed}, brain: {brain}}}
      standers: {{count: 10, spawn: all, brain: {brain}}}
    """
    shot = shoot(tmp_path, scene, seed=seed)
    assert all(np.isfinite(values).all() for values in (shot.position, shot.velocity, shot.heading))
    assert shapely.covers(floor.buffer(-0.05), shapely.multipoints(shot.position[..., :2].reshape(-1, 2)))
    assert shapely.covers(floor, shapely.linestrings(shot.position[..., :2].swapaxes(0, 1))).all()
    assert len(set(shot.id)) == count + 10
    assert (shot.active.all(axis=0) | shot.arrived).all()


@st.composite
def networks(draw):
    inputs, size, weights = draw(st.integers(1, 4)), draw(st.integers(1, 4)), numbers(-MAX_WEIGHT, MAX_WEIGHT)
    own, nodes = st.integers(inputs, inputs + size - 1), []
    for number in range(inputs, inputs + size):
        edges = st.builds(Edge, st.integers(0, number - 1), weights, st.just(False))
        edges |= st.builds(Edge, own, weights, st.just(True))
        activations = st.sampled_from(["linear", "tanh", "sigmoid"])
        nodes.append(
            draw(st.builds(Node, activations, weights, weights, st.lists(edges, max_size=3).map(tuple)))
        )
    return Network.of(inputs, tuple(nodes), tuple(draw(st.lists(own, min_size=1, max_size=3))))


@trying(15)
@given(
    st.lists(networks(), min_size=1, max_size=2),
    NAMES,
    st.lists(NAMES | st.integers() | st.none(), max_size=3),
)
def test_a_brain_survives_a_round_trip(tmp_path, played, name, note):
    brain = Brain(body={name: {}}, senses={name: {}}, period=0.1, networks=played, training={name: note})
    save_brain(brain, tmp_path / "b.json")
    assert load_brain(tmp_path / "b.json") == brain


@trying(10)
@given(st.data(), st.integers(1, 4), st.integers(1, 3), NAMES, numbers(0.001, 1000), numbers(-1e12, 1e12))
def test_a_trace_survives_a_round_trip(tmp_path, data, length, count, name, fps, far):
    values = {"f4": numbers(-1e6, 1e6, width=32), "?": st.booleans(), "u1": st.integers(0, 1)}
    frames = Frames(
        *(
            data.draw(arrays(kind, (length, count, *rest), elements=values[kind]))
            for rest, kind in FRAME_LAYOUT.values()
        )
    )
    each = np.arange(count)
    agents = Agents(2**31 - 1 - each, 0 * each, each + 0.25, each + 1.5, each > 0)
    events = Events(each * far, each, np.full(count, name, object), each - 1)
    brains, ground = {name: "", f"{name}2": name}, flat_set((0, 0), (1, 1))
    header = Header(fps, length, agents, (name,), brains, ground, ("moving", name), origin=(far, -far, 0.1))
    cut = data.draw(st.integers(0, length))
    with write_trace(tmp_path / "t.h5", header) as writer:
        for part in (slice(cut), slice(cut, None)):
            writer.add_frames(Frames(*(column[part] for column in frames)))
        writer.add_events(events)
    with open_trace(tmp_path / "t.h5") as trace:
        np.testing.assert_equal((trace.frames(), trace.events()), (frames, events))
        for key in {field.name for field in fields(Header)} - {"set"}:
            np.testing.assert_equal(getattr(trace.header, key), getattr(header, key))


def places(tree, keys=()):
    """Of all but the middles of lists, which are more of the same."""
    items = (
        [*enumerate(tree)] if isinstance(tree, list) else [*tree.items()] if isinstance(tree, dict) else []
    )
    for key, item in items[:3] if isinstance(tree, list) else items:
        yield (*keys, key)
        yield from places(item, (*keys, key))


@st.composite
def mangled(draw, path):
    """YAML or JSON, with a value changed or gone, or else with bytes changed."""
    text = path.read_bytes()
    if draw(st.integers(0, 3)) == 3:
        at = draw(st.integers(0, len(text)))
        return text[:at] + draw(st.binary(max_size=3)) + text[at + draw(st.sampled_from([0, 1, 9, 10**6])) :]
    tree = json.loads(text) if path.suffix == ".json" else YAML(typ="safe").load(text)
    *above, key = draw(st.sampled_from(list(places(tree))))
    if draw(st.integers(0, 5)) == 5:
        del reduce(getitem, above, tree)[key]
    else:
        reduce(getitem, above, tree)[key] = draw(ODD)
    return json.dumps(tree, ensure_ascii=False, indent=1).encode()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["scene.yaml", "brains/steady.json"])
@trying(30)
@given(st.data())
def test_a_mangled_scene_or_brain_raises_only_the_project_s_error(tmp_path, name, data):
    scene = copy_project(tmp_path)
    (tmp_path / name).write_bytes(data.draw(mangled(FIXTURE / name)))
    try:
        crowdforge.check(scene)
    except CrowdforgeError as error:
        assert re.match(rf"{re.escape(str(tmp_path))}.*:\d+: ", str(error))


def parts_of(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return [(name, None) for name in names] + [(at, key) for at in ("/", "set") for key in file[at].attrs]


HARMS = {
    "gone": None,
    "text": lambda old: "x",
    "one number": lambda old: 3,
    "shorter": lambda old: old[1:] if old.ndim else old[None][:0],
    "another axis": lambda old: old[..., None],
    **{f"all {n}": lambda old, n=n: np.full(old.shape, n) for n in (nan, inf, 0.0, -2, 0, 200)},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@trying(60)
@given(st.sampled_from(parts_of(FIXTURE / "trace.h5")), st.sampled_from(list(HARMS)))
def test_a_mangled_trace_raises_only_the_project_s_error_and_passes_on_no_nan(tmp_path, part, harm):
    path = shutil.copyfile(FIXTURE / "trace.h5", tmp_path / "t.h5")
    with h5py.File(path, "r+") as file:
        holder, key = (file, part[0]) if part[1] is None else (file[part[0]].attrs, part[1])
        old = np.asarray(0 if isinstance(holder[key], h5py.Group) else holder[key])
        del holder[key]
        if HARMS[harm]:
            new = np.asarray(HARMS[harm](old))
            holder[key] = new.astype(h5py.string_dtype()) if new.dtype.kind in "OU" else new
    with suppress(CrowdforgeError):
        json.dumps(crowdforge.report(path), allow_nan=False)
    with suppress(CrowdforgeError):
        crowdforge.export(path, "t.csv")
        assert not re.search(rb",-?(nan|inf)", b"".join(each.read_bytes() for each in tmp_path.glob("*.csv")))
