"""Repairs: procedures that turn a held output into a corrected one, tried in order as a ladder."""

from web_breaker.repair.balancing import Balanced
from web_breaker.repair.blinding import Blind
from web_breaker.repair.citing import Evidence
from web_breaker.repair.history import ErrorHistory, Verifier
from web_breaker.repair.mixing import Mixer
from web_breaker.repair.ordering import DEFAULT_LADDER, ladder
from web_breaker.repair.panels import Panel
from web_breaker.repair.protocol import Repair, Rung, Task
from web_breaker.repair.retrieval import FolderRetriever, Passage
from web_breaker.repair.reviewing import (
    Assessment,
    ChatJudge,
    ChatRewriter,
    Judge,
    Retriever,
    Rewriter,
)
from web_breaker.repair.running import as_agent, inputs_identical, run_rung
from web_breaker.repair.skeptics import Opinion, Review, Skeptic, chat_skeptic

__all__ = [
    "DEFAULT_LADDER",
    "Assessment",
    "Balanced",
    "Blind",
    "ChatJudge",
    "ChatRewriter",
    "ErrorHistory",
    "Evidence",
    "FolderRetriever",
    "Judge",
    "Mixer",
    "Opinion",
    "Panel",
    "Passage",
    "Repair",
    "Retriever",
    "Review",
    "Rewriter",
    "Rung",
    "Skeptic",
    "Task",
    "Verifier",
    "as_agent",
    "chat_skeptic",
    "inputs_identical",
    "ladder",
    "run_rung",
]
