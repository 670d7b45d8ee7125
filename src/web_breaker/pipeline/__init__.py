"""Run a graph of agents. This layer knows nothing of bias."""

from web_breaker.pipeline.graph import Node, Pipeline
from web_breaker.pipeline.protocol import Firing, Trial, Workflow
from web_breaker.pipeline.sources import Source, is_users, source_of

__all__ = ["Firing", "Node", "Pipeline", "Source", "Trial", "Workflow", "is_users", "source_of"]
