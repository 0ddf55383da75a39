import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from shots import CROSSING, shoot

from crowdforge import CrowdforgeError
from crowdforge.engine import device
from crowdforge.engine.proxies import SHORT_CUTS

SCRIPT = """
from crowdforge.engine.device import start
import taichi as ti

@ti.kernel
def three() -> int:
    return 3

start("cpu", 1)
print(three())
"""


@pytest.mark.parametrize("home", [{}, {"HOME": "script.py"}], ids=["none", "unusable"])
def test_kernels_run_without_a_home_folder(tmp_path, home):
    Path("script.py").write_text(SCRIPT)
    (scratch := tmp_path / "scratch").mkdir()
    unset = ("HOME", "XDG_CACHE_HOME", "TI_OFFLINE_CACHE_FILE_PATH")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    variables |= home | {"TMPDIR": str(scratch)}
    ran = subprocess.run([sys.executable, "script.py"], env=variables, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, [*scratch.iterdir()]) == (0, "3\n", []), ran.stderr


# NVIDIA's driver on a machine with no card: every call gives CUDA_ERROR_NO_DEVICE.
def test_a_driver_with_no_card_is_no_device(monkeypatch):
    driver = SimpleNamespace(cuInit=lambda flags: 100, cuDeviceGetCount=lambda count: 100)
    monkeypatch.setattr(device, "is_supported", lambda arch: True)
    monkeypatch.setattr(device.ctypes, "CDLL", lambda name: driver)
    monkeypatch.setattr(device, "_has_cuda", device._has_cuda.__wrapped__)
    assert device.start("auto").name == "cpu"
    with pytest.raises(CrowdforgeError, match="no such device"):
        device.start("cuda")


def test_taichi_is_as_it_was_once_a_shot_has_run(tmp_path):
    shoot(tmp_path, CROSSING, duration=1)
    assert not any(getattr(owner, name) is short_cut for owner, name, short_cut in SHORT_CUTS)
