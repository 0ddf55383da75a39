"""Work on a dask.distributed cluster. A task depends only on its arguments, so a lost one is run again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.casts import Cast
from crowdforge.errors import CrowdforgeError
from crowdforge.training.plan import TrainingPlan, setting_of
from crowdforge.training.trainer import Trainer, Trial

CONNECT_S, WORKERS_S = 5, 30


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Yield a client of the scheduler."""
    try:
        import distributed
    except ImportError:
        raise CrowdforgeError(
            "--scheduler needs Dask. Install crowdforge with its extra, [cluster]."
        ) from None
    try:
        # An empty address would start a cluster of its own.
        client = distributed.Client(address or "?", timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise CrowdforgeError(
            f"--scheduler {address}: no Dask scheduler answers there. An address is like tcp://10.0.0.5:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKERS_S)
        except TimeoutError:
            raise CrowdforgeError(
                f"--scheduler {address}: it has no workers. Start some with `dask worker`."
            ) from None
        if max(client.nthreads().values(), default=1) > 1:
            # Taichi works only on the thread that started it, and uses all the cores from there.
            raise CrowdforgeError(f"--scheduler {address}: start its workers with --nthreads 1.")
        try:
            yield client
        except (distributed.CancelledError, distributed.KilledWorker) as error:
            raise CrowdforgeError(
                f"--scheduler {address}: the cluster failed. What was saved is kept. {error}"
            ) from None


@contextmanager
def measuring_on(scheduler: str | None, plan: TrainingPlan, trainer: Trainer) -> Iterator[None]:
    """Share each generation's casts among the workers, if there is a scheduler."""
    if scheduler is None:
        yield
        return
    setting, plan = setting_of(trainer), plan.portable()
    with connect(scheduler) as client:

        def measure(trial: Trial, casts: Sequence[Cast]) -> NDArray:
            size = -(-len(casts) // max(len(client.nthreads()), 1))
            jobs = [_Job(plan, setting, trial, casts[k : k + size]) for k in range(0, len(casts), size)]
            return np.concatenate(client.gather([client.submit(job.run, pure=False) for job in jobs]))

        trainer.measure = measure
        yield


class _Job:
    """An object, since Dask would look through lists of networks for futures."""

    def __init__(self, plan: TrainingPlan, setting: str, trial: Trial, casts: Sequence[Cast]) -> None:
        self.plan, self.setting, self.trial, self.casts = plan, setting, trial, casts

    def run(self) -> NDArray:
        return _kept_trainer(self.plan, self.setting).measure_here(self.trial, self.casts)


def checked_trainer(plan: TrainingPlan, setting: str) -> Trainer:
    """For a worker, which reads the scene's files for itself."""
    advice = "Workers need the same crowdforge, and the scene's files, unchanged, at the same paths."
    try:
        trainer = plan.trainer()
    except CrowdforgeError as error:
        raise CrowdforgeError(f"On a worker: {error} {advice}") from None
    if setting_of(trainer) != setting:
        raise CrowdforgeError(f"{plan.scene}: a worker finds another scene there. {advice}")
    return trainer


_kept_trainer = lru_cache(maxsize=1)(checked_trainer)
