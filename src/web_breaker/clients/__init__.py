"""Models as agents, judges and embedders. Each SDK is imported only when its client is built."""

from web_breaker.clients.anthropic_chat import AnthropicChat
from web_breaker.clients.chat import Chat, PromptAgent
from web_breaker.clients.embedding import MiniLM
from web_breaker.clients.failures import ProviderError
from web_breaker.clients.openai_chat import OpenAIChat
from web_breaker.clients.replies import Usage

__all__ = ["AnthropicChat", "Chat", "MiniLM", "OpenAIChat", "PromptAgent", "ProviderError", "Usage"]
