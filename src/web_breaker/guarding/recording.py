"""Where decisions go: the recent events, the trail and the listeners."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from web_breaker.guarding.drafts import logger
from web_breaker.storage import Decision, StorageError, Trail

Listener: TypeAlias = Callable[[Decision], object]

_EVENTS = 10_000


class Recorder:
    """Publishes decisions. A failure here never loses an output that calls were spent on."""

    def __init__(self, trail: Trail | None, listeners: Sequence[Listener]) -> None:
        self.trail = trail
        self.listeners = tuple(listeners)
        self._events: deque[Decision] = deque(maxlen=_EVENTS)
        self._lock = threading.Lock()

    @property
    def events(self) -> tuple[Decision, ...]:
        with self._lock:
            return tuple(self._events)

    def catch_up(self) -> None:
        """Write what the trail could not take earlier, or raise `StorageError`."""
        if self.trail is not None:
            self.trail.append()

    def disclose(self, input: Any, output: Any, released: Any) -> dict[str, Any]:
        """What a record may say of a case."""
        try:
            return {} if self.trail is None else self.trail.disclose(input, output, released)
        except Exception as error:
            logger.error("a case could not be hashed for the trail (%s)", type(error).__name__)
            return {}

    def publish(self, decisions: Sequence[Decision]) -> None:
        with self._lock:
            self._events.extend(decisions)
        if self.trail is not None:
            try:
                self.trail.append(decisions)
            except StorageError as error:
                logger.error("%s; the records are kept for the next write", error)
        for listener in self.listeners:
            for decision in decisions:
                try:
                    listener(decision)
                except Exception:
                    logger.exception("a guard's listener failed")
