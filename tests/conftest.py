import os
from importlib.util import find_spec

import pytest
from blenders import NAMED
from browsers import CHROMIUM
from scripted import one_figure_for_all

# Each takes minutes, and would leave the other workers idle if it came last.
LONGEST = ("test_vulkan.py", "test_pursuit.py", "test_experiments.py", "test_study.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST)


def pytest_runtest_setup(item):
    # In CI these tests run whatever is set, and so fail without a Blender, a Chromium or PyTorch.
    if item.get_closest_marker("blender") and not NAMED and os.environ.get("CI") != "true":
        pytest.skip("CROWDFORGE_BLENDER does not name a Blender")
    if item.get_closest_marker("browser") and not CHROMIUM and os.environ.get("CI") != "true":
        pytest.skip("there is no chromium on the path, and CROWDFORGE_CHROMIUM does not name one")
    if (
        item.get_closest_marker("rl")
        and not find_spec("stable_baselines3")
        and os.environ.get("CI") != "true"
    ):
        pytest.skip("the extra rl is not installed")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, tmp_path_factory, monkeypatch):
    """No test sees the working copy's brains or the user's cache, or leaves files in either."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROWDFORGE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def one_figure():
    """Everyone is the built-in figure, for tests that compare meshes vertex by vertex."""
    with one_figure_for_all():
        yield
