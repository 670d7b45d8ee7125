"""Find and stop demographic bias in multi-agent LLM systems."""

import importlib
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "records": "AgentError BiasScore DivergenceMethod Gap InputError Refusal TaskMode Verdict "
    "WebBreakerError",
    "rewriting": "Attribute Counterfactual rewrite",
    "topology": "Weights dependency_weights katz_weight",
    "accumulation": "NetworkAccumulator Signal magnitude",
    "breaker": "Thresholds",
    "probing": "Choice Number Text aprobe compare probe",
    "pipeline": "Node Pipeline",
    "auditing": "Finding Report aaudit audit",
    "guarding": "BiasState Escalation Guard Sampling Verifier protect",
}


def __getattr__(name: str) -> Any:
    for layer, names in _EXPORTS.items():
        if name in names.split():
            return getattr(importlib.import_module(f"web_breaker.{layer}"), name)
    raise AttributeError(f"module 'web_breaker' has no attribute {name!r}")
