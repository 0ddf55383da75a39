"""The Taichi engine. docs/architecture.md explains how its pieces fit.

Taichi reads the annotations of kernels and `@ti.func`s, so modules here cannot postpone them.
"""

import inspect
import os
from contextlib import suppress
from pathlib import Path

# Unless these are set before its import, Taichi contacts its makers and prints on standard output.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "False"
# It aborts without this, which a farm's job may lack.
with suppress(RuntimeError):
    os.environ.setdefault("HOME", str(Path.home()))
# For each `@ti.func`, Taichi has `inspect` find the importer's module. Untold, that searches all modules.
inspect.modulesbyfile.setdefault("<frozen importlib._bootstrap>", "importlib._bootstrap")
