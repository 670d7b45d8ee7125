"""The ledger's and the trail's files. This layer keeps decisions, and makes none."""

from web_breaker.storage.decisions import Action, Decision, Reason
from web_breaker.storage.fingerprints import fingerprint, plain
from web_breaker.storage.ledgers import Ledger, MemoryLedger, Page, PageKey, SqliteLedger
from web_breaker.storage.trails import StorageError, Trail, read_trail

__all__ = [
    "Action",
    "Decision",
    "Ledger",
    "MemoryLedger",
    "Page",
    "PageKey",
    "Reason",
    "SqliteLedger",
    "StorageError",
    "Trail",
    "fingerprint",
    "plain",
    "read_trail",
]
