import numpy as np
import pytest
from rigs import MESH, PNG, SKELETON, UVS, load, performed, write_gltf

from crowdforge.characters.importing.gltf import read_gltf, read_model
from crowdforge.errors import CrowdforgeError

WALK = {"walk": performed("walk", 1.5)}


def add_hat(tree, accessor):
    corners = accessor([[0, 0, 0.3], [0.1, 0, 0.3], [0, 0.1, 0.3]])
    tree["meshes"].append({"primitives": [{"attributes": {"POSITION": corners}}]})
    tree["nodes"][SKELETON.names.index("head")]["children"].append(len(tree["nodes"]))
    tree["nodes"] += [{"name": "Hat", "mesh": 1}, {"name": "Backdrop", "mesh": 1}]


def test_a_mesh_on_a_joint_follows_it_and_scenery_is_left_out(tmp_path, caplog):
    actor = load(tmp_path, {"walk": write_gltf(tmp_path / "figure.glb", WALK, edit=add_hat)})
    meshes = {mesh.name: mesh for mesh in actor.character.meshes}
    assert set(meshes) == {"Body", "Hat"}
    assert 'left out: "Backdrop" (neither skinned' in caplog.text
    pose = actor.clips[0].poses
    head = actor.character.skeleton.world(pose).matrices()[:, actor.character.skeleton.names.index("head")]
    np.testing.assert_allclose(
        actor.character.skin(meshes["Hat"], pose)[:, 0], (head @ [0, 0, 0.3, 1])[:, :3], atol=1e-5
    )


def test_meshes_can_be_hidden_by_pattern(tmp_path):
    figure = write_gltf(tmp_path / "figure.glb", WALK, edit=add_hat)
    actor = load(tmp_path, {"walk": figure}, character={"file": figure, "hide": "H*"})
    assert [mesh.name for mesh in actor.character.meshes] == ["Body"]


def test_ik_controls_are_not_taken_for_feet(tmp_path):
    def add_control(tree, accessor):
        tree["nodes"][0]["children"].append(len(tree["nodes"]))
        tree["nodes"].append({"name": "IK-foot.l", "translation": [0, 0.1, -1]})
        tree["skins"].append({"joints": [len(tree["nodes"]) - 1]})

    actor = load(tmp_path, {"walk": write_gltf(tmp_path / "figure.glb", WALK, edit=add_control)})
    assert set(actor.character.skeleton.names) == set(SKELETON.names)


@pytest.mark.parametrize(
    ("interpolation", "heights", "expected"),
    [
        ("LINEAR", [0, 2], [0, 1, 2]),
        ("STEP", [0, 2], [0, 0, 2]),
        # Arriving tangent, value and leaving tangent of each key; the outer two tangents are unused.
        ("CUBICSPLINE", [9, 0, 4, -4, 2, 9], [0, 2, 2]),
    ],
)
def test_curves_are_interpolated_as_the_file_says(tmp_path, interpolation, heights, expected):
    def add_curve(tree, accessor):
        sampler = {"input": accessor([0, 1]), "output": accessor(np.outer(heights, [0, 1, 0]))}
        channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
        tree["animations"] = [
            {"samplers": [sampler | {"interpolation": interpolation}], "channels": [channel]}
        ]

    source = read_gltf(write_gltf(tmp_path / "figure.glb", {}, edit=add_curve))
    np.testing.assert_allclose(
        source.takes["0"]().world[::12, source.rig.names.index("pelvis"), 1, 3], expected
    )


def test_sparse_values_replace_the_stored_ones(tmp_path):
    def move_a_vertex(tree, accessor):
        rows, values = (tree["accessors"][index] for index in (accessor([2], "<u2"), accessor([[1, 2, 3]])))
        position = tree["accessors"][tree["meshes"][0]["primitives"][0]["attributes"]["POSITION"]]
        position["sparse"] = {"count": 1, "indices": rows, "values": values}

    part = read_gltf(write_gltf(tmp_path / "figure.glb", {}, edit=move_a_vertex)).parts()[0]
    np.testing.assert_allclose(part.mesh.vertices[2], [1, 2, 3], atol=1e-5)


def test_a_texture_beside_the_file_is_read_or_named_as_missing(tmp_path):
    def link(tree, accessor):
        tree["images"] = [{"uri": "my%20cloth.png"}]

    path = write_gltf(tmp_path / "figure.gltf", WALK, edit=link)
    with pytest.raises(CrowdforgeError, match=r'needs the file "my cloth\.png"'):
        read_gltf(path).parts()
    (tmp_path / "my cloth.png").write_bytes(PNG)
    assert read_gltf(path).parts()[0].materials[0].texture == (PNG, ".png")


def test_a_compressed_file_is_refused_by_name(tmp_path):
    def compress(tree, accessor):
        tree["extensionsRequired"] = ["KHR_draco_mesh_compression"]

    with pytest.raises(CrowdforgeError, match=r"KHR_draco_mesh_compression\. Export it without compression"):
        read_gltf(write_gltf(tmp_path / "figure.glb", WALK, edit=compress))


def test_a_negative_child_is_refused_and_makes_no_endless_hierarchy(tmp_path):
    def adopt(tree, accessor):
        tree["nodes"][2]["children"].append(-1)

    with pytest.raises(CrowdforgeError, match="child is not in the file"):
        read_gltf(write_gltf(tmp_path / "figure.glb", WALK, edit=adopt))


def body(tree):
    return tree["meshes"][0]["primitives"][0]


def only_part(folder, edit):
    (part,) = read_gltf(write_gltf(folder / "figure.glb", {}, edit=edit)).parts()
    return part


@pytest.mark.parametrize(
    ("mode", "corners", "faces"),
    [
        (5, [0, 1, 2, 3, 3, 7, 7, 8, 9], [[0, 1, 2], [1, 3, 2], [7, 8, 9]]),
        (6, [4, 1, 2, 3], [[4, 1, 2], [4, 2, 3]]),
        (6, None, [[0, n, n + 1] for n in range(1, len(MESH.vertices) - 1)]),
    ],
)
def test_strips_and_fans_become_triangles_that_face_the_same_way(tmp_path, mode, corners, faces):
    def join(tree, accessor):
        body(tree).update(mode=mode, indices=corners and accessor(corners, "<u2"))

    assert only_part(tmp_path, join).mesh.faces.tolist() == faces


def add_understudy(tree, accessor):
    """A second rig, with its own mesh and walk, in a scene that comes first and is not the default."""
    count = len(tree["nodes"])
    tree["nodes"] += [
        node | {"children": [count + n for n in node.get("children", ())]} for node in tree["nodes"]
    ]
    tree["nodes"][-1].update(name="Understudy", skin=1)
    tree["skins"].append(tree["skins"][0] | {"joints": [count + n for n in tree["skins"][0]["joints"]]})
    walk = tree["animations"][0]
    channels = [c | {"target": c["target"] | {"node": count + c["target"]["node"]}} for c in walk["channels"]]
    tree["animations"].insert(0, walk | {"channels": channels})
    tree.update(scene=1, scenes=[{"nodes": [last - 2, last - 1]} for last in (2 * count, count)])


def test_only_the_default_scene_is_read(tmp_path, caplog):
    path = write_gltf(tmp_path / "figure.glb", WALK, edit=add_understudy)
    alone = load(tmp_path, {"walk": write_gltf(tmp_path / "alone.glb", WALK)})
    actor = load(tmp_path, {"walk": path})
    assert [mesh.name for mesh in actor.character.meshes] == ["Body"]
    assert actor.character.skeleton.names == alone.character.skeleton.names
    np.testing.assert_allclose(actor.clips[0].poses.rotation, alone.clips[0].poses.rotation)
    assert '"Understudy" (not in the default scene)' in caplog.text
    assert [part.mesh.name for part in read_model(path)] == ["Body"]


def test_a_texture_transform_picks_its_own_uv_set(tmp_path):
    def add_set(tree, accessor):
        body(tree)["attributes"]["TEXCOORD_2"] = accessor(UVS / 2 * [1, -1] + [0, 1])
        link = tree["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
        link["extensions"] = {"KHR_texture_transform": {"texCoord": 2, "offset": [0.25, 0]}}
        tree["extensionsRequired"] = ["KHR_texture_transform"]

    np.testing.assert_allclose(only_part(tmp_path, add_set).mesh.uvs, UVS / 2 + [0.25, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("given", "colour", "texture", "metallic"),
    [
        ({"diffuseFactor": [0.5, 0, 1, 1], "diffuseTexture": {"index": 0}}, (0.5, 0, 1), (PNG, ".png"), 0),
        ({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25]}, (1, 0.75, 0.25), None, 1),
    ],
)
def test_a_specular_glossiness_material_keeps_its_look(tmp_path, given, colour, texture, metallic):
    def make_glossy(tree, accessor):
        tree["extensionsRequired"] = [name := "KHR_materials_pbrSpecularGlossiness"]
        tree["materials"] = [{"extensions": {name: given | {"glossinessFactor": 0.75}}}]

    (look,) = only_part(tmp_path, make_glossy).materials
    assert (look.colour, look.texture, look.roughness, look.metallic) == (colour, texture, 0.25, metallic)


def test_what_is_not_kept_is_named(tmp_path, caplog):
    def add_detail(tree, accessor):
        tree["materials"][0].update(normalTexture={"index": 0, "texCoord": 1}, emissiveFactor=[1, 0, 0])
        body(tree)["attributes"]["COLOR_0"] = accessor(MESH.vertices * 0)

    only_part(tmp_path, add_detail)
    assert "without its emission, maps that are laid out by other UVs, vertex colours" in caplog.text


def test_a_required_extension_that_cannot_be_read_is_refused_by_name(tmp_path):
    path = write_gltf(
        tmp_path / "figure.glb", WALK, edit=lambda tree, _: tree.update(extensionsRequired=["EXT_new"])
    )
    for read in (read_gltf, read_model):
        with pytest.raises(CrowdforgeError, match="requires EXT_new"):
            read(path)


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda tree, _: body(tree).update(mode=1), "points or lines"),
        (lambda tree, _: tree["nodes"][-1].pop("skin"), "neither skinned nor parented"),
        (lambda tree, _: tree.update(scenes=[{"nodes": [len(SKELETON.names)]}]), "not in the default scene"),
    ],
)
def test_the_built_in_body_replaces_a_character_only_when_asked(tmp_path, edit, why):
    path = write_gltf(tmp_path / "figure.glb", WALK, edit=edit)
    for keys in ({}, {"character": path}):
        with pytest.raises(CrowdforgeError, match=rf'clips\.yaml:\d+: .*no mesh can be worn: "Body" \({why}'):
            load(tmp_path, {"walk": path}, **keys)
    clothed = load(tmp_path, {"walk": path}, character={"file": path, "hide": "*"}).character
    assert {material.zone for material in clothed.materials} >= {"top", "skin"}


def test_hiding_every_mesh_by_name_is_refused(tmp_path):
    path = write_gltf(tmp_path / "figure.glb", WALK)
    with pytest.raises(CrowdforgeError, match="leaves no mesh"):
        load(tmp_path, {"walk": path}, character={"file": path, "hide": "Bod*"})
