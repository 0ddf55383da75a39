"""Find Blender, and run a script in it. Its Python and NumPy are not ours, so it is another process."""

import json
import os
import shutil
import subprocess
from collections import deque
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crowdforge.errors import CrowdforgeError

VARIABLE = "CROWDFORGE_BLENDER"
MEND = (
    f"Give --blender or set {VARIABLE}: the program of Blender 4.5 or later from blender.org, "
    "or a Python that has bpy."
)
INSIDE = Path(__file__).with_name("inside.py")
MARK = "crowdforge: "  # starts each line that inside.py writes
VERSION_TIMEOUT_S = 120  # a first start from a network drive is slow
LAST_WORDS = 8  # lines of a failed Blender's output that are shown


@dataclass(frozen=True)
class Blender:
    program: str
    is_python: bool
    imports: tuple[Path, ...] = ()  # folders that its scripts may import from

    def steps(self, script: Path, **options: Any) -> Generator[Any, None, None]:
        """Call `main(**options)` of `script` in an empty scene, and pass on whatever that yields."""
        output: deque[str] = deque(maxlen=LAST_WORDS)
        with ExitStack() as stack:
            job = Path(stack.enter_context(TemporaryDirectory(prefix="crowdforge-"))) / "job.json"
            wanted = {"script": str(script), "imports": list(map(str, self.imports)), "options": options}
            job.write_text(json.dumps(wanted), encoding="utf-8")
            process = stack.enter_context(self._start(job))
            stack.callback(process.kill)  # if we are interrupted, or the caller fails
            for line in process.stdout or ():
                if not line.startswith(MARK):
                    output.extend(line.strip().splitlines())
                    continue
                match json.loads(line.removeprefix(MARK)):
                    case "step", value:
                        yield value
                    case "unfit", reason:
                        raise CrowdforgeError(f"{self.program}: {reason}. {MEND}")
                    case "refused", message:
                        raise CrowdforgeError(message)
                    case "done", _:
                        return
            said = "".join(f"\n  {line}" for line in output) or " nothing."
            raise CrowdforgeError(
                f"{self.program}: Blender failed, with exit code {process.wait()}. It last said:{said}"
            )

    def run(self, script: Path, **options: Any) -> list[Any]:
        return list(self.steps(script, **options))

    def _start(self, job: Path) -> subprocess.Popen[str]:
        flags = ["--background", "--factory-startup", "--python-exit-code", "1", "--python"]
        return subprocess.Popen(
            [self.program, *([] if self.is_python else flags), str(INSIDE), "--", str(job)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Blender's own scratch files then go when the job's folder does.
            env=os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(job.parent)),
        )


def find_blender(given: str | PathLike[str] | None = None, *, mend: str = MEND) -> Blender:
    """`given`, else what the environment variable names, else `blender` on the path."""
    name = os.fspath(given or os.environ.get(VARIABLE) or "")
    path = Path(name or "blender").expanduser()
    if path.suffix == ".app":
        path /= "Contents/MacOS/Blender"
    # A path that starts with ./ must not be looked for on the PATH.
    program = shutil.which(str(path.absolute() if name and path.is_file() else path))
    if not program:
        if not name:
            raise CrowdforgeError(f"Blender was not found on the path. {mend}")
        fault = "is a folder" if path.is_dir() else "is not a program" if path.exists() else "no such program"
        raise CrowdforgeError(f"{name}{'' if given else f' (from {VARIABLE})'}: {fault}. {mend}")
    return Blender(program, _is_python(program))


def _is_python(program: str) -> bool:
    """Studios start both through wrappers of any name, so ask."""
    try:
        answer = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=VERSION_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CrowdforgeError(f"{program}: cannot be started: {error}. {MEND}") from error
    for line in answer.stdout.splitlines():
        if line.startswith(("Blender ", "Python ")):
            return line.startswith("Python ")
    if answer.returncode and answer.stderr.strip():
        raise CrowdforgeError(f"{program}: does not start: {answer.stderr.strip().splitlines()[-1]}\n{MEND}")
    raise CrowdforgeError(f"{program}: is neither Blender nor Python. {MEND}")
