"""Start a project."""

import shutil
from pathlib import Path

from crowdforge.api.schema import POINTER, SCHEMA_NAME, TITLE, scene_schema
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.files import check_output, drafting, holds
from crowdforge.scene.loading import BUNDLED_SCENES, bundled_scenes


def new(folder: str | Path, *, scene: str = "plaza") -> Path:
    """Copy a bundled scene and its files into `folder`, with a schema for editors. Gives the scene's path."""
    if scene.lower() not in bundled_scenes():
        raise CrowdforgeError(f'no bundled scene named "{scene}". {suggest(scene, bundled_scenes())}')
    # Files only: pip compiles a scene's scripts into a folder beside them.
    sources = filter(Path.is_file, (BUNDLED_SCENES / scene.lower()).iterdir())
    copies = {source: Path(folder, source.name) for source in sources}
    path, schema = Path(folder, "scene.yaml"), Path(folder, SCHEMA_NAME)
    check_output(path)
    # Another scene's schema serves this one too.
    has_schema = schema.is_file() and holds(TITLE)(schema)
    for target in [*copies.values(), *([] if has_schema else [schema])]:
        if target.exists():
            raise CrowdforgeError(f"{target}: already exists, and is left as it is. Choose another folder.")
    with drafting() as draft:
        draft(path).write_bytes(POINTER.encode() + (BUNDLED_SCENES / scene.lower() / path.name).read_bytes())
        if not has_schema:
            draft(schema).write_bytes(scene_schema().encode())
        for source, target in copies.items():
            if target != path:
                shutil.copyfile(source, draft(target))
    return path
