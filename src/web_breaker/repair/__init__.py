"""Repairs: procedures that turn a held output into a corrected one."""

from web_breaker.repair.history import ErrorHistory, Verifier
from web_breaker.repair.protocol import Repair, Rung, Task

__all__ = ["ErrorHistory", "Repair", "Rung", "Task", "Verifier"]
