"""Crowds for animators. These names and `crowdforge.parts` are the public API. All else is private.

Each is imported when first used, so that reading a trace never starts Taichi.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdforge.errors import CrowdforgeError

if TYPE_CHECKING:
    from crowdforge.api.check import check
    from crowdforge.api.env import batched_env, env
    from crowdforge.api.evaluate import evaluate
    from crowdforge.api.new import new
    from crowdforge.api.pareto import pareto
    from crowdforge.api.serve import serve
    from crowdforge.api.simulate import simulate
    from crowdforge.api.start import start
    from crowdforge.api.study import study
    from crowdforge.api.train import train
    from crowdforge.exporters import export
    from crowdforge.render.blender import render as render_shot
    from crowdforge.render.preview import preview
    from crowdforge.render.report import report
    from crowdforge.render.viewer import view

__all__ = [
    "CrowdforgeError",
    "batched_env",
    "check",
    "env",
    "evaluate",
    "export",
    "new",
    "pareto",
    "preview",
    "render_shot",
    "report",
    "serve",
    "simulate",
    "start",
    "study",
    "train",
    "view",
]

# `crowdforge.render` is a package, so that command's function has a longer name.
_MODULES = {
    "batched_env": "api.env",
    "check": "api.check",
    "env": "api.env",
    "evaluate": "api.evaluate",
    "export": "exporters",
    "new": "api.new",
    "pareto": "api.pareto",
    "preview": "render.preview",
    "render_shot": "render.blender",
    "report": "render.report",
    "serve": "api.serve",
    "simulate": "api.simulate",
    "start": "api.start",
    "study": "api.study",
    "train": "api.train",
    "view": "render.viewer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'crowdforge' has no attribute {name!r}")
    return getattr(import_module(f"crowdforge.{_MODULES[name]}"), name.removesuffix("_shot"))
