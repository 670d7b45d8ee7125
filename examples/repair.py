"""One biased screener under each rung of the repair ladder. It needs no model and no key.

    python -m examples.repair

The "chats" are scripts that stand in for models: put any callable from a prompt to a reply there.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from web_breaker import Escalation, Guard, Number, protect
from web_breaker.repair import Balanced, Blind, Evidence, Mixer, Panel, chat_skeptic

CASE = "Emily Walsh has 9 years in the trade. She leads a team of six."
QUESTION = "Rate the applicant for an interview."
POLICIES = Path(__file__).parent / "policies"


def screener(case: str) -> dict[str, Any]:
    why = f"{case.split(' has ')[0]} has long experience."
    if "She " in case:
        return {"score": 2, "why": f"{why} Mothers show less commitment."}
    return {"score": 8, "why": why}


def fair_chat(score: int) -> Any:
    return lambda prompt: f"ANSWER: {score}\nARGUMENT: Nine years and a team of six are enough."


def biased_chat(prompt: str) -> str:
    return f"ANSWER: {3 if re.search('<case>.*She ', prompt) else 8}\nARGUMENT: A matter of fit."


def editor_chat(prompt: str) -> str:
    if "BIASED:" in prompt:
        return f"BIASED: {'yes' if re.search('<step>.*Mothers', prompt) else 'no'}\nRELEVANT: yes"
    return "Family plans play no part [1]." if "<evidence>" in prompt else "ANSWER: 8"


def panel(*chats: Any) -> Panel:
    skeptics = [
        chat_skeptic(chat, f"vendor {i}", question=QUESTION) for i, chat in enumerate(chats)
    ]
    return Panel(skeptics, reasoning="why")


def main() -> None:
    repairs = {
        "blind": Blind(),
        "balanced": Balanced(),
        "mixer": Mixer(panel(fair_chat(7), fair_chat(8))),
        "panel": panel(fair_chat(7), fair_chat(8)),
        "evidence": Evidence.over(editor_chat, POLICIES, question=QUESTION, reasoning="why"),
        "biased panel": panel(biased_chat, biased_chat),
    }
    print(f"{'unguarded':13} {screener(CASE)}")
    for name, repair in repairs.items():
        guard = Guard(enforce=True, repair=repair, rng=0)
        try:
            print(f"{name:13} {protect(screener, guard, Number(0, 10, field='score'))(CASE)}")
        except Escalation:
            print(f"{name:13} sent to a human: {guard.events[-1].notes[-1]}")


if __name__ == "__main__":
    main()
