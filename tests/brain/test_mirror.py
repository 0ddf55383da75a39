import numpy as np
import pytest
from networks import grown, run_in_kernel

from crowdforge.brain.mirror import mirrored, unmirrored


@pytest.mark.parametrize("recurrent", [False, True])
def test_mirrored_inputs_give_mirrored_outputs(recurrent):
    inward, outward = np.array([1, -1, -1, 1]), np.array([1, -1])
    networks = [mirrored(network, inward.tolist(), outward.tolist()) for network in grown(recurrent).ask()]
    inputs = np.random.default_rng(0).uniform(-1, 1, (6, 4))
    outputs = run_in_kernel(networks, inputs)

    assert not any(network.fault() for network in networks)
    assert (abs(outputs).mean(axis=(0, 1)) > 0.05).all()
    np.testing.assert_allclose(run_in_kernel(networks, inputs * inward), outputs * outward, atol=1e-4)


@pytest.mark.parametrize("recurrent", [False, True])
def test_half_of_a_mirrored_network_mirrors_into_the_same(recurrent):
    signs = [1, -1, -1, 1], [1, -1]
    whole = [mirrored(network, *signs) for network in grown(recurrent).ask()]
    again = [mirrored(unmirrored(network), *signs) for network in whole]
    inputs = np.random.default_rng(0).uniform(-1, 1, (6, 4))
    assert [len(each.nodes) for each in again] == [len(each.nodes) for each in whole]
    np.testing.assert_allclose(run_in_kernel(again, inputs), run_in_kernel(whole, inputs), atol=1e-4)
