"""The statements of a Maya ASCII file, in the forms that Maya itself writes."""

import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.exporters.names import unused

OLDEST_MAYA = "2022"  # the first whose deformers need no sets
ITEMS_A_STATEMENT = 500
NUMBERS_A_LINE = 12

LINEAR, STEP = 2, 5  # tangent types


class MayaFile:
    """As in MEL, attributes belong to the node that was made last. Connections go at the end of the file."""

    def __init__(self, nodes: TextIO, connections: TextIO) -> None:
        self._nodes, self._connections = nodes, connections
        self._names: set[str] = set()
        self._parents: dict[str, str] = {}  # of transforms

    def node(self, kind: str, name: str, parent: str | None = None) -> str:
        """Make a node, and return the name it got: a legal one that no other node has."""
        name = unused(legal(name), self._names)
        self._nodes.write(f'createNode {kind} -n "{name}"' + (f' -p "{parent}";\n' if parent else ";\n"))
        if parent and kind == "transform":
            self._parents[name] = parent
        return name

    def lineage(self, transform: str) -> list[str]:
        """From the top of the scene down to this one."""
        return [*(self.lineage(self._parents[transform]) if transform in self._parents else ()), transform]

    def set(self, attribute: str, value: str | ArrayLike, kind: str | None = None) -> None:
        """`kind` is the data type of several numbers, such as "double3"."""
        if isinstance(value, bool):
            text = "yes" if value else "no"
        elif isinstance(value, str):
            kind, text = "string", quoted(value)
        else:
            text = numbers(value)
        self.set_data(attribute, text, kind)

    def set_data(self, attribute: str, text: str, kind: str | None) -> None:
        self._nodes.write(
            f'\tsetAttr ".{attribute}" ' + (f'-type "{kind}" {text};\n' if kind else f"{text};\n")
        )

    def set_array(self, attribute: str, items: NDArray, kind: str | None = None) -> None:
        self.reserve(attribute, len(items))
        for plug, span in spans(attribute, len(items)):
            self.set(plug, items[span], kind)

    def reserve(self, attribute: str, count: int) -> None:
        self._nodes.write(f'\tsetAttr -s {count} ".{attribute}";\n')

    def add(self, attribute: str, value: str | int | float) -> None:
        """Give the node an attribute of our own. A float can be keyed."""
        flags = {str: '-dt "string"', int: '-at "long"', float: '-k true -at "double"'}[type(value)]
        self._nodes.write(f'\taddAttr -ci true -sn "{attribute}" -ln "{attribute}" {flags};\n')
        self.set(attribute, value)

    def add_weight_lock(self) -> None:
        """What Maya gives a joint as it binds a skin, and its weight tools look for."""
        self._nodes.write(
            '\taddAttr -ci true -sn "liw" -ln "lockInfluenceWeights" -min 0 -max 1 -at "bool";\n'
        )

    def connect(self, source: str, target: str, *, append: bool = False) -> None:
        self._connections.write(f'connectAttr "{source}" "{target}"' + (" -na;\n" if append else ";\n"))

    def light(self, shading_group: str) -> None:
        """Let the scene's lights shine on a shading group, and cast its shadows."""
        members = f'":lightLinker1" "{shading_group}.message" ":defaultLightSet.message"'
        self._connections.writelines(f'relationship "{link}" {members};\n' for link in ("link", "shadowLink"))

    def animate(
        self,
        kind: str,
        plug: str,
        frames: range | NDArray,
        values: NDArray,
        *,
        places: int,
        keep: ArrayLike = (),
    ) -> str:
        """Drive `plug` with linear keys, and return the curve's name.

        `kind` is L for a length, A for an angle in degrees, or U for a plain number. Values are rounded
        to `places`, and keys on the line between their neighbours are left out, but for the rows in `keep`.
        """
        steps = np.rint(np.asarray(values, float) * 10**places)
        times = np.arange(frames.start, frames.stop) if isinstance(frames, range) else frames
        needed = np.ones(len(steps), bool)
        needed[1:-1] = np.diff(np.diff(steps) / np.diff(times)) != 0
        needed[np.asarray(keep, int)] = True
        return self.key(kind, plug, times[needed], steps[needed] / 10**places)

    def show(self, node: str, frames: range, visible: NDArray, *, lead: float = 0) -> None:
        """Key a node's visibility, `lead` frames ahead of each change, unless it is always seen."""
        if not visible.all():
            changes = np.flatnonzero(np.diff(visible, prepend=~visible[0]))
            self.step("U", f"{node}.v", frames.start + changes - lead, visible[changes])

    def step(self, kind: str, plug: str, times: NDArray, values: NDArray) -> None:
        """Drive `plug` with keys that each hold until the next."""
        self.key(kind, plug, times, values)
        self.set_array("kot", np.full(len(times), STEP))

    def key(self, kind: str, plug: str, times: NDArray, values: NDArray) -> str:
        """Drive `plug` with just these linear keys, and return the curve's name."""
        curve = self.node(f"animCurveT{kind}", plug)
        self.set("tan", LINEAR)
        self.set("wgt", False)
        self.set_array("ktv", np.column_stack([times, values]))
        self.connect(f"{curve}.o", plug)
        return curve


@contextmanager
def maya_file(path: Path, time_unit: str) -> Iterator[MayaFile]:
    with (
        path.open("w", encoding="utf-8", newline="\n") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as connections,
    ):
        file.write(f"//Maya ASCII {OLDEST_MAYA} scene\n//Codeset: UTF-8\n")
        file.write(f'requires maya "{OLDEST_MAYA}";\ncurrentUnit -l centimeter -a degree -t {time_unit};\n')
        yield MayaFile(file, connections)
        connections.seek(0)
        shutil.copyfileobj(connections, file)
        file.write("// End of scene\n")


def spans(attribute: str, count: int) -> Iterator[tuple[str, slice]]:
    """An array's items in runs, each with its plug, such as `vt[0:499]`."""
    for first in range(0, count, ITEMS_A_STATEMENT):
        last = min(first + ITEMS_A_STATEMENT, count) - 1
        yield (
            f"{attribute}[{first}:{last}]" if last > first else f"{attribute}[{first}]",
            slice(first, last + 1),
        )


def numbers(values: ArrayLike) -> str:
    flat = tuple(np.ravel(values).tolist())
    # Twelve digits hold survey coordinates in centimetres to a hundredth of a millimetre.
    lines, rest = divmod(len(flat), NUMBERS_A_LINE)
    return (("%.12g " * NUMBERS_A_LINE + "\n\t\t") * lines + "%.12g " * rest).rstrip() % flat


def quoted(text: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})
    return f'"{text.translate(escapes)}"'


def legal(name: str) -> str:
    """Maya's names hold only ASCII letters, digits and underscores. Callers start them with a letter."""
    return re.sub(r"\W", "_", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())
