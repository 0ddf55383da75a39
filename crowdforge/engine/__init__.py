"""The Taichi engine. docs/architecture.md explains how its pieces fit.

Taichi reads the annotations of kernels and `@ti.func`s, so modules here cannot postpone them.
"""

import os

# Unless these are set before its import, Taichi contacts its makers and prints on standard output.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "False"

from crowdforge.engine.front_end import take_short_cuts

take_short_cuts()
