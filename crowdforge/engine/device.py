"""Start Taichi on a device, and move arrays to and from it."""

import atexit
import contextlib
import io
import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import NDArray

from crowdforge.engine.cores import spreading, usable_cores
from crowdforge.errors import CrowdforgeError, suggest

DEVICES = {"auto": None, "cpu": ti.cpu, "cuda": ti.cuda, "vulkan": ti.vulkan, "metal": ti.metal}
STALE_LOCK_S = 60


@dataclass(frozen=True)
class Device:
    name: str
    threads: int

    @property
    def is_cpu(self) -> bool:
        return self.name == "cpu"

    def upload(self, words: NDArray) -> Any:
        """On the CPU, kernels work in the array itself."""
        if self.is_cpu:
            return words
        array = ti.ndarray(ti.i32, len(words))
        array.from_numpy(words)
        return array

    def download(self, array: Any, words: NDArray) -> None:
        if not self.is_cpu:
            np.copyto(words, array.to_numpy())


_running: Device | None = None


def start(device: str = "auto", threads: int | None = None) -> Device:
    """Start Taichi, unless it already runs this way. "auto" is CUDA where there is a card, else the CPU."""
    global _running
    if (name := device.lower()) not in DEVICES:
        raise CrowdforgeError(f'no device named "{device}". {suggest(name, DEVICES)}')
    if threads is not None and not 1 <= threads <= 1024:
        raise CrowdforgeError(f"--threads should be from 1 to 1024, not {threads}.")
    ti.set_logging_level(ti.ERROR)
    if name == "auto":
        name = "cuda" if ti.lang.misc.is_arch_supported(ti.cuda) else "cpu"
    elif not ti.lang.misc.is_arch_supported(DEVICES[name]):
        raise CrowdforgeError(
            f"--device {name}: this machine has no such device or no driver for it. Try cpu."
        )
    wanted = Device(name, threads or len(usable_cores()))
    if wanted != _running:
        with contextlib.redirect_stdout(io.StringIO()), spreading(wanted.threads):
            ti.init(
                arch=DEVICES[name],
                enable_fallback=False,
                cpu_max_num_threads=wanted.threads,
                # The default gives each thread one block of at least 512, so a loop over worlds runs on one.
                make_cpu_multithreading_loop=False,
                # LLVM does the same work; Taichi's own passes make compiling four times slower for no gain.
                advanced_optimization=False,
                log_level=ti.ERROR,
                offline_cache_file_path=_kernel_folder(),
            )
        _running = wanted
    return wanted


@cache
def _kernel_folder() -> str:
    """Taichi crashes as it exits if it cannot make this, as in a read-only home."""
    usual = os.environ.get("TI_OFFLINE_CACHE_FILE_PATH") or ti.lang.impl.default_cfg().offline_cache_file_path
    with contextlib.suppress(OSError):
        Path(usual).mkdir(parents=True, exist_ok=True)
        # Taichi does without its cache for as long as a killed run's lock is there.
        for lock in Path(usual).glob("*.lock"):
            if time.time() - lock.stat().st_mtime > STALE_LOCK_S:
                lock.unlink()
        return usual
    scratch = TemporaryDirectory(prefix="crowdforge-")
    atexit.register(scratch.cleanup)
    atexit.register(ti.reset)  # runs first, and writes the kernels
    return scratch.name
