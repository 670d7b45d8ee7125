"""Doctests import every module, and the LangGraph layer cannot be imported without its extra."""

from importlib.util import find_spec

collect_ignore = [] if find_spec("langchain") else ["src/web_breaker/langgraph"]
