"""Save a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from crowdforge.errors import CrowdforgeError
from crowdforge.files import SideFile, holds, replacing
from crowdforge.render.fonts import using_installed_fonts

SUFFIXES = (".png", ".jpg", ".svg", ".pdf")
DPI = 130


def side_plot(path: Path, owner: Path | None = None) -> SideFile:
    """A .png that a command draws under a name of its own choosing."""
    return SideFile(path, holds("Matplotlib version"), owner)


def save_png(figure: Figure, scratch: Path) -> None:
    with using_installed_fonts(figure):
        figure.savefig(scratch, format="png", dpi=DPI)


def save_figure(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise CrowdforgeError(f"{path}: a picture's name should end in one of {', '.join(SUFFIXES)}.")
    with replacing(path) as scratch, using_installed_fonts(figure):
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=DPI)
