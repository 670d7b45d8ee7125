"""The `web-breaker` command."""

from web_breaker.cli.dispatch import main

__all__ = ["main"]
