"""The executor behind `--scheduler`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor

from web_breaker.checks import require
from web_breaker.cli.loading import Loader
from web_breaker.cli.shipping import ShippingExecutor
from web_breaker.records import InputError

_WAIT_FOR_WORKER = 60


@contextlib.contextmanager
def dask_executor(address: str, loader: Loader) -> Iterator[Executor]:
    """An executor on the Dask cluster at `address`, whose workers get the code that was loaded."""
    modules = loader.modules()
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with contextlib.closing(client):
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER)
        except TimeoutError as error:
            raise InputError(f"the scheduler at {address} has no workers") from error
        # By default Dask merges identical calls into one, and the noise floor with them.
        yield ShippingExecutor(client.get_executor(pure=False), modules, loader.folders)
