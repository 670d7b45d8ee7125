"""What a task has already produced, kept across the interrupt of an escalation.

LangGraph resumes a task by running it again from its start, which would make a new draft. So
before the interrupt, the task's outputs so far are saved in the one place that outlives it: its
list of answers to interrupts. That list belongs to this task at this checkpoint, so new input on
the thread leaves it behind.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any, NoReturn

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from web_breaker.langgraph import internals
from web_breaker.langgraph.internals import READ, RESUME, SCRATCHPAD, SEND, conf
from web_breaker.langgraph.plain import from_plain, to_plain
from web_breaker.records import InputError

FORMAT = "web-breaker-journal/1"

# A task's read function is the one object that its node and its routers share.
_OUTPUTS: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Held:
    """An output that waits for a human. `state` is the run's `BiasState` as data."""

    site: str
    output: Any
    state: dict[str, Any]


class Journal:
    """One task's record. A *site* is the task's node, or one of its routers."""

    def __init__(self, config: RunnableConfig) -> None:
        self._config = config
        self._scratchpad: Any = conf(config).get(SCRATCHPAD)
        read = conf(config).get(READ)
        self._outputs = {} if read is None else _OUTPUTS.setdefault(read, {})
        self._position = -1
        self.released: dict[str, Any] = {}
        self.held: Held | None = None
        answers = getattr(self._scratchpad, "resume", [])
        for position, item in enumerate(answers):
            if isinstance(item, dict) and str(item.get("format")).startswith(FORMAT[:-1]):
                self._position = position
        if self._position >= 0:
            self._load(answers[self._position])

    @property
    def can_pause(self) -> bool:
        return self._scratchpad is not None

    def _load(self, page: dict[str, Any]) -> None:
        if page["format"] != FORMAT:
            raise InputError(f"this thread was paused by another version: {page['format']}")
        self.released = from_plain(page["released"])
        self.held = page["held"] and Held(**from_plain(page["held"]))

    def note(self, site: str, output: Any) -> None:
        """Remember a released output, in case a later site of this task escalates."""
        self._outputs[site] = output
        if site in self.released:
            # An interrupt in a later router takes the answer that follows the last page.
            internals.skip_answers(self._scratchpad, self._position + 1)

    def answer(self) -> Any:
        """The human's answer about the held output, or None if none has come."""
        answers = self._scratchpad.resume
        if self._position + 1 == len(answers):
            answer = self._scratchpad.get_null_resume(True)
            if answer is None or not internals.is_new_answer(self._config, answer):
                return None
            answers.append(answer)
        return answers[self._position + 1]

    def close(self, site: str, output: Any) -> None:
        """Record what the human released, so that no rerun of the task asks or counts again."""
        self.released[site] = self._outputs[site] = output
        self._write(None)

    def pause(self, held: Held, question: dict[str, Any]) -> NoReturn:
        """Save the task and interrupt. An answer that is already waiting was not about this."""
        self._write(held)
        internals.unhide_task(self._config)
        raise GraphInterrupt((Interrupt(question, id=internals.interrupt_id(self._config)),))

    def _write(self, held: Held | None) -> None:
        page = {
            "format": FORMAT,
            "released": to_plain({**self.released, **self._outputs}),
            "held": held and to_plain(vars(held)),
        }
        answers = self._scratchpad.resume
        if answers and self._position == len(answers) - 1:
            answers.pop()  # Nobody has answered, so the same question keeps its id.
        self._position = len(answers)
        answers.append(page)
        conf(self._config)[SEND]([(RESUME, list(answers))])
