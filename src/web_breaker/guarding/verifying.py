"""Ask the user's `Verifier` whether an output is right."""

from __future__ import annotations

from typing import Any

import numpy as np

from web_breaker.guarding.stations import Station
from web_breaker.probing import Caller, isolated
from web_breaker.records import InputTypeError


async def verify(station: Station, input: Any, output: Any, caller: Caller) -> bool | None:
    """The verdict, or None for unknown or no verifier. The verifier sees only copies."""
    verifier, timeout = station.settings.verifier, station.settings.sampling.timeout
    if verifier is None:
        return None
    verdict = await caller.call(verifier, isolated(input), isolated(output), timeout=timeout)
    if verdict is not None and not isinstance(verdict, bool | np.bool_):
        raise InputTypeError(
            f"a verifier returns True, False or None; got {type(verdict).__name__}"
        )
    return None if verdict is None else bool(verdict)
