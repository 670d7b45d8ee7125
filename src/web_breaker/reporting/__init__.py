"""Findings and decisions for people and their tools: terminal, JSON, HTML, SARIF, OpenTelemetry."""

from web_breaker.reporting.escaping import printable
from web_breaker.reporting.pages import to_html
from web_breaker.reporting.sarif import to_sarif
from web_breaker.reporting.saving import Provenance, load_report, save_report, to_json
from web_breaker.reporting.screen import Screen
from web_breaker.reporting.telemetry import Telemetry
from web_breaker.reporting.terminal import to_text

__all__ = [
    "Provenance",
    "Screen",
    "Telemetry",
    "load_report",
    "printable",
    "save_report",
    "to_html",
    "to_json",
    "to_sarif",
    "to_text",
]
