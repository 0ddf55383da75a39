"""Start a project."""

import shutil
from pathlib import Path

from crowdforge.api.schema import POINTER, SCHEMA_NAME, scene_schema
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.files import drafting
from crowdforge.scene.loading import BUNDLED_SCENES, bundled_scenes


def new(folder: str | Path, *, scene: str = "plaza") -> Path:
    """Copy a bundled scene and its files into `folder`, with a schema for editors. Gives the scene's path."""
    if scene.lower() not in bundled_scenes():
        raise CrowdforgeError(f'no bundled scene named "{scene}". {suggest(scene, bundled_scenes())}')
    # Files only: pip compiles a scene's scripts into a folder beside them.
    sources = filter(Path.is_file, (BUNDLED_SCENES / scene.lower()).iterdir())
    copies = {source: Path(folder, source.name) for source in sources}
    for target in copies.values():
        if target.exists():
            raise CrowdforgeError(f"{target}: already exists, and is left as it is. Choose another folder.")
    path = Path(folder, "scene.yaml")
    with drafting() as draft:
        draft(path).write_bytes(POINTER.encode() + (BUNDLED_SCENES / scene.lower() / path.name).read_bytes())
        draft(path.with_name(SCHEMA_NAME)).write_bytes(scene_schema().encode())
        for source, target in copies.items():
            if target != path:
                shutil.copyfile(source, draft(target))
    return path
