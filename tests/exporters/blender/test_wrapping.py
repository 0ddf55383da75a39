from pathlib import Path

import pytest
from blenders import needs_blender
from rigs import performed, write_gltf, write_list
from scripted import skirmish

from crowdforge import export
from crowdforge.exporters.blender.process import find_blender

# Each mode's number in glTF, and the texels that it shows along an axis of an image with two.
REPEAT, CLAMP, MIRROR = (10497, [0, 1, 0, 1]), (33071, [0, 1, 1, 1]), (33648, [0, 1, 1, 0])


@needs_blender
@pytest.mark.parametrize(("u", "v"), [(CLAMP, REPEAT), (REPEAT, MIRROR)])
def test_a_texture_wraps_in_its_own_way_along_each_axis(tmp_path, u, v):
    def edit(tree, accessor):
        tree["materials"][0]["doubleSided"] = True
        tree["textures"][0]["sampler"], tree["samplers"] = 0, [{"wrapS": u[0], "wrapT": v[0]}]

    figure = write_gltf(tmp_path / "figure.glb", {"walk": performed("walk", 1.5)}, edit=edit)
    usd = tmp_path / "shot.usdc"
    export(skirmish(tmp_path / "t.h5"), usd, clips=write_list(tmp_path, {"walk": figure}), frames=(1, 1))
    ((yellow, culled),) = find_blender(None).steps(
        Path(__file__).with_name("probe_texture.py"), path=str(usd)
    )
    # The image is yellow at its top left and its bottom right.
    assert yellow == [[column != row for column in u[1]] for row in v[1]]
    assert not culled
