"""Reading users' files, and writing outputs so that none of their work is lost. See docs/reference/files.md.

A public function that writes is decorated with `@tracking_inputs()`, calls `check_output` before its work,
and writes through `drafting`.
"""

from crowdforge.files.drafts import Draft, check_output, drafting, replacing, write_text
from crowdforge.files.inputs import (
    OF_THE_TAKE,
    current_inputs,
    finite,
    note_input,
    note_scene_files,
    note_take,
    read_text,
    tracking_inputs,
)
from crowdforge.files.previous import PREVIOUS
from crowdforge.files.references import referenced_by
from crowdforge.files.side_files import SideFile, cache_folder, holds

__all__ = [
    "OF_THE_TAKE",
    "PREVIOUS",
    "Draft",
    "SideFile",
    "cache_folder",
    "check_output",
    "current_inputs",
    "drafting",
    "finite",
    "holds",
    "note_input",
    "note_scene_files",
    "note_take",
    "read_text",
    "referenced_by",
    "replacing",
    "tracking_inputs",
    "write_text",
]
