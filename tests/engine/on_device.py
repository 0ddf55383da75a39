"""Run a shot and some generations on the device named, and print what came of them and what crossed to it."""

import json
import sys

import h5py
import numpy as np

import crowdforge
from crowdforge.engine.proxies import kernel_impl

device, moved, launch = sys.argv[1], [0], kernel_impl.Kernel.launch_kernel


def counting(self, kernel, *arguments):
    """Whatever the host and a card exchange is a NumPy array among some kernel's arguments."""
    moved[0] += sum(each.nbytes for each in arguments if isinstance(each, np.ndarray))
    return launch(self, kernel, *arguments)


def taken():
    count, moved[0] = moved[0], 0
    return count


kernel_impl.Kernel.launch_kernel = counting
found = {"shots": [], "generations": []}
for seconds in (1, 12):
    made = crowdforge.simulate("shot.yaml", f"{device}{seconds}.h5", duration=seconds, device=device)
    with h5py.File(made.trace) as trace:
        found["shots"].append((taken(), sum(each.nbytes for each in trace["frames"].values())))
trained = crowdforge.train(
    "practice.yaml",
    brains=device,
    generations=3,
    full_count=False,
    device=device,
    watch=lambda *_: found["generations"].append(taken()),
)
print(json.dumps(found | {"first": trained.history["walker"][0]}))
