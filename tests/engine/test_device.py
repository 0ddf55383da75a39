import os
import subprocess
import sys
from pathlib import Path

import pytest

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
