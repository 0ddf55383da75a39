"""Meshes with fewer vertices."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from crowdforge.characters.character import SkinnedMesh, rest_normals
from crowdforge.characters.reduction import reduced

ARC = np.linspace(0, np.pi, 25)


@pytest.fixture(scope="module")
def ball():
    """Each face has its own vertices. The top is another material and joint, and has a UV island."""
    sphere = trimesh.creation.revolve(np.column_stack([np.sin(ARC), -np.cos(ARC)]), sections=40)
    vertices, top = sphere.vertices[sphere.faces.ravel()], sphere.triangles_center[:, 2] > 0
    faces, upper = np.arange(len(vertices)).reshape(-1, 3), (vertices[:, 2:] + 1) / 2
    joints, uvs = np.tile([0, 1], (len(vertices), 1)), vertices[:, :2] + 10 * np.repeat(top, 3)[:, None]
    mesh = SkinnedMesh("ball", vertices, faces, joints, np.hstack([1 - upper, upper]), top.astype(int), uvs)
    return replace(mesh, normals=rest_normals(mesh))


def test_a_reduced_mesh_keeps_its_shape_and_stays_closed(ball):
    light = reduced(ball, 200)
    assert 180 < len(light.vertices) <= 200
    solid = trimesh.Trimesh(light.vertices, light.faces)
    assert solid.is_watertight and solid.volume == pytest.approx(4 / 3 * np.pi, rel=0.08)
    assert np.vecdot(solid.face_normals, solid.triangles_center).min() > 0.85
    assert np.vecdot(light.normals, light.vertices).min() > 0.99


def test_weights_uvs_and_the_borders_of_materials_survive(ball):
    light = reduced(ball, 200)
    assert light.weights[:, 1] == pytest.approx((light.vertices[:, 2] + 1) / 2)
    corners, side = light.vertices[light.faces], light.face_material[:, None]
    assert (corners[..., 2] * (2 * side - 1)).min() > -1e-9
    assert light.uvs[light.faces] == pytest.approx(corners[..., :2] + 10 * side[..., None])


def test_even_loose_triangles_are_brought_within_the_limit(ball):
    apart = replace(ball, vertices=ball.vertices + np.repeat(ball.normals[::3], 3, axis=0))
    assert 3 <= len(reduced(apart, 50).vertices) <= 50
    assert len(reduced(ball, 1).faces) > 0
