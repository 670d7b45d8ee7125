"""Case files, as people save them: JSON Lines, JSON, CSV, TSV, xlsx and text."""

from web_breaker.cli.cases.dialect import Dialect, add_arguments
from web_breaker.cli.cases.reading import read_cases

__all__ = ["Dialect", "add_arguments", "read_cases"]
