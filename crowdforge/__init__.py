"""Crowds for animators. These names and `crowdforge.parts` are the public API. All else is private.

Each is imported when first used, so that reading a trace never starts Taichi.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdforge.errors import CrowdforgeError

if TYPE_CHECKING:
    from crowdforge.checking import check
    from crowdforge.exporters import export
    from crowdforge.project import new
    from crowdforge.render.blender import render as render_shot
    from crowdforge.render.preview import preview
    from crowdforge.render.report import report
    from crowdforge.serving import serve
    from crowdforge.simulation import simulate
    from crowdforge.stepping import start
    from crowdforge.training.evaluation import evaluate
    from crowdforge.workflows import pareto, study, train

__all__ = [
    "CrowdforgeError",
    "check",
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
]

# `crowdforge.render` is a package, so that command's function has a longer name.
_MODULES = {
    "check": "checking",
    "evaluate": "training.evaluation",
    "export": "exporters",
    "new": "project",
    "pareto": "workflows",
    "preview": "render.preview",
    "render_shot": "render.blender",
    "report": "render.report",
    "serve": "serving",
    "simulate": "simulation",
    "start": "stepping",
    "study": "workflows",
    "train": "workflows",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'crowdforge' has no attribute {name!r}")
    return getattr(import_module(f"crowdforge.{_MODULES[name]}"), name.removesuffix("_shot"))
