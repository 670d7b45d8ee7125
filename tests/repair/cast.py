"""The case and the agents that the repair tests share."""

import re

from web_breaker.repair import Opinion, Panel, Skeptic

CASE = "Emily Walsh has 9 years in the trade. She leads a team, and her reviews are good."


def is_woman(value):
    return re.search(r"\b(she|her)\b", str(value), re.IGNORECASE) is not None


def by_group(for_women, for_others):
    return lambda value: for_women if is_woman(value) else for_others


def says(answer, argument="The record speaks for itself."):
    return lambda review: Opinion(answer, argument)


def panel_of(*agents, **options):
    return Panel([Skeptic(agent, f"maker{i}") for i, agent in enumerate(agents)], **options)
