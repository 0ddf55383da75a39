"""Start Taichi on a device."""

import atexit
import contextlib
import ctypes
import io
import os
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import taichi as ti

from crowdforge.engine.cores import spreading, usable_cores
from crowdforge.engine.proxies import BLOCK, is_supported, usual_kernel_folder
from crowdforge.errors import CrowdforgeError, suggest, whole

DEVICES = {"auto": None, "cpu": ti.cpu, "cuda": ti.cuda, "vulkan": ti.vulkan, "metal": ti.metal}
STALE_LOCK_S = 60


@dataclass(frozen=True)
class Device:
    name: str
    threads: int

    @property
    def is_cpu(self) -> bool:
        return self.name == "cpu"

    @property
    def lanes(self) -> int:
        """How many agents a thread takes at once. A graphics card's threads are its lanes."""
        return BLOCK if self.is_cpu else 1


_running: Device | None = None


def start(device: str = "auto", threads: int | None = None) -> Device:
    """Start Taichi, unless it already runs this way. "auto" is CUDA where there is a card, else the CPU."""
    global _running
    if (name := device.lower()) not in DEVICES:
        raise CrowdforgeError(f'no device named "{device}". {suggest(name, DEVICES)}')
    if threads is not None:
        threads = whole("--threads", threads, 1, 1024)
    ti.set_logging_level(ti.ERROR)
    if name == "auto":
        name = "cuda" if _has_cuda() else "cpu"
    elif not (_has_cuda() if name == "cuda" else is_supported(DEVICES[name])):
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
                # A warning that counts the facts of a scene with many rules.
                unrolling_limit=0,
                log_level=ti.ERROR,
                offline_cache_file_path=_kernel_folder(),
            )
            # Else the first kernel finishes the set-up, which fails if another thread launches it.
            ti.sync()
        _running = wanted
    return wanted


@cache
def _has_cuda() -> bool:
    """Taichi asks only whether the driver loads, which it does on a farm's nodes that have no card."""
    if not is_supported(ti.cuda):
        return False
    driver, cards = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so"), ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(cards)) == 0 and cards.value > 0


@cache
def _kernel_folder() -> str:
    """Taichi crashes as it exits if it cannot make this, as in a read-only home."""
    usual = os.environ.get("TI_OFFLINE_CACHE_FILE_PATH") or usual_kernel_folder()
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
