"""The add-on, which runs inside Blender and uses only what Blender ships. Exports and renders run it too."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from .camera import add_first_camera
from .crowd import import_crowd, set_timing
from .daylight import add_daylight
from .scene import Refusal

bl_info = {
    "name": "Crowdforge crowd",
    "description": "Import a USD that crowdforge exported, with each agent's colours",
    "author": "crowdforge",
    "blender": (4, 5, 0),
    "location": "File > Import",
    "category": "Import-Export",
}


class ImportCrowd(bpy.types.Operator, ImportHelper):
    """Import a USD that crowdforge exported"""

    bl_idname = "import_scene.crowdforge"
    bl_label = "Import Crowd"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    # Blender reads an operator's settings from its annotations.
    __annotations__ = {
        "filter_glob": StringProperty(default="*.usd;*.usda;*.usdc", options={"HIDDEN"}),
        "timing": BoolProperty(name="Frame Rate and Range", description="Take the shot's", default=True),
        "staging": BoolProperty(name="Light and Camera", description="Add them, with a sky", default=True),
        "paths": BoolProperty(name="Paths", description="Show each agent's path in the viewport"),
    }

    def execute(self, context: Any) -> set[str]:
        try:
            crowd = import_crowd(bpy.path.abspath(self.filepath), paths=self.paths)
            if self.timing:
                set_timing(crowd)
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        if any(crowd.origin):
            self.report({"WARNING"}, "The set lies too far out for Blender, and was moved to the origin.")
        if self.staging:
            places = crowd.places()
            add_daylight(crowd, add_first_camera(crowd, places), places)
        return {"FINISHED"}


def _menu_entry(menu: Any, context: Any) -> None:
    menu.layout.operator(ImportCrowd.bl_idname, text="Crowdforge Crowd (.usd)")


def register() -> None:
    bpy.utils.register_class(ImportCrowd)
    bpy.types.TOPBAR_MT_file_import.append(_menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_entry)
    bpy.utils.unregister_class(ImportCrowd)
