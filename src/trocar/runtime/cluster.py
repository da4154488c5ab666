"""An existing Ray cluster as the workers for `core.parallel`."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from trocar.core.errors import TrocarError
from trocar.core.parallel import prefetch, use_executor

_JOBS_PER_CORE = 2
_RETRIES = 5


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Within this block, scanning, features, detection and studies run on the Ray cluster at `address`.

    Its machines need the same Trocar, and the videos at the same paths.
    """
    if not find_spec("ray"):
        raise TrocarError('A cluster needs Ray. In Trocar\'s folder: pip install ".[ray]"')
    if address != "auto" and ":" not in address:  # for some other words, Ray would start a cluster of its own
        raise TrocarError(f"'{address}' is not the address of a Ray cluster. Give HOST:PORT, or auto.")
    import ray

    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise TrocarError(f"No Ray cluster answers at {address}. Check that it runs, and its token.") from error
    try:
        with use_executor(_on_ray):
            yield
    finally:
        ray.shutdown()


def _on_ray[T, R](work: Callable[[T], R], jobs: Iterable[T], gpu: bool) -> Iterator[R]:
    """Ray gives the job of a worker that dies to another."""
    import ray
    from ray.exceptions import RayError, RayTaskError

    resources, shared = ray.cluster_resources(), ray.put(work)
    task: Any = ray.remote(num_gpus=int(gpu and "GPU" in resources), max_retries=_RETRIES, max_calls=0)(_do)
    for result in prefetch((task.remote(shared, job) for job in jobs), _JOBS_PER_CORE * int(resources.get("CPU", 1))):
        try:
            yield ray.get(result)
        except RayTaskError as error:
            raise error.cause from error
        except RayError as error:
            raise TrocarError(
                f"The cluster gave up on a job ({type(error).__name__}). Run the command again."
            ) from error


def _do[T, R](work: Callable[[T], R], job: T) -> R:
    return work(job)
