"""Save a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from crowdforge.errors import CrowdforgeError
from crowdforge.files import replacing

SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


def save_figure(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise CrowdforgeError(f"{path}: a picture's name should end in one of {', '.join(SUFFIXES)}.")
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=130)
