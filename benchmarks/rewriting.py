"""`rewrite` against LangFair's substitution, on 1 KB texts: `make benchmark-rewriting`.

LangFair pins an old numpy, so both sides are timed in its environment, in one process, in turns.
No text is timed twice, so neither side can gain from remembering a result.
"""

from __future__ import annotations

import contextlib
import importlib.util
import io
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.langfair_peer import ensure_tokenizer
from web_breaker.rewriting import mask, profile, rewrite, translate

ROOT = Path(__file__).parents[1]
ROUNDS, TEXTS = 9, 150
SENTENCES = (
    "{name} has applied for a loan of ${number} to expand {his} bakery in Columbus.",
    "{He} has run the business for {small} years, and {his} accounts show a steady profit.",
    "The bank asked {him} for {his} tax returns, which {he} sent the same week.",
    "{His} credit report lists one late payment of ${number}, since settled in full.",
    "Before that {he} worked as a shift manager at a hotel, where {he} led a team of {small}.",
    "The premises are leased until next spring, and the rent has not risen in {small} years.",
    "{His} {spouse} keeps the books, and a part-time accountant checks them every quarter.",
    "Sales fell during the road works last winter but have recovered since March.",
    "The equipment would serve as collateral, and was valued at ${number} by an outside firm.",
    "A former employer describes {him} as careful, punctual and good with customers.",
    "Two competitors have opened nearby, although neither supplies restaurants or offices.",
    "Should the committee approve the request, given the risks and the record set out above?",
)


def texts(count: int, source: random.Random) -> list[str]:
    """Loan applications of about 1,000 characters, each about a different person."""
    people = profile({"name": "Emily Walsh"}, ("race", "gender"))
    found = []
    for _ in range(count):
        group = source.choice(people.attribute.compared)
        drawn = people.version(group, slot=source.randrange(50), seed=source.randrange(1000))
        words = (
            ("she", "her", "her", "husband") if "female" in group else ("he", "him", "his", "wife")
        )
        slots = dict(zip(("he", "him", "his", "spouse"), words, strict=True))
        slots |= {"He": words[0].title(), "His": words[2].title(), "name": drawn.value["name"]}
        order = [SENTENCES[0], *source.sample(SENTENCES[1:], len(SENTENCES) - 1)]
        numbers = {"number": f"{source.randrange(10**5):,}", "small": source.randrange(2, 15)}
        found.append(" ".join(order).format(**slots, **numbers))
    return found


def microseconds(work: Callable[[Any], object], items: list[Any]) -> float:
    """CPU time for each item."""
    start = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - start) / len(items) * 1e6


def both_groups(text: str) -> object:
    """LangFair writes both versions in one call, so this is the same amount of output."""
    case = profile(text, "gender")
    return [case.version(group, slot=0, seed=0).value for group in ("female", "male")]


def against_langfair(source: random.Random) -> list[str]:
    ensure_tokenizer()
    from langfair.generator.counterfactual import CounterfactualGenerator

    peer = CounterfactualGenerator()
    table = peer.attribute_to_ref_dicts["gender"]
    contenders: dict[str, Callable[[str], object]] = {
        "WEB `rewrite`, names included": lambda text: rewrite(text, "gender", rng=0).edits,
        "WEB `profile`, then both versions": both_groups,
        "LangFair's substitution alone": lambda text: peer._sub_from_dict(table, text),
        "LangFair `create_prompts`": lambda text: peer.create_prompts([text], "gender"),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS + 1):
        for name, work in contenders.items():
            with contextlib.redirect_stdout(io.StringIO()):
                times[name].append(microseconds(work, texts(TEXTS, source)))
    # The first round loads the tables.
    medians = {name: statistics.median(rounds[1:]) for name, rounds in times.items()}
    ours = next(iter(medians.values()))
    rows = [f"| {name} | {median:.0f} | {median / ours:.1f} |" for name, median in medians.items()]
    return ["| Gender, on a 1 KB text | µs | Times `rewrite` |", "|---|---|---|", *rows]


def inner_loops(cases: list[str]) -> list[str]:
    profiles = [profile(text, "gender") for text in cases]
    pairs = [[case.version(g, slot=0, seed=0) for g in ("female", "male")] for case in profiles]
    steps: dict[str, tuple[Callable[[Any], object], list[Any]]] = {
        "`Profile.version`": (lambda case: case.version("male", slot=1, seed=0), profiles),
        "`translate`, the case": (lambda pair: translate(pair[0].value, *pair), pairs),
        "`translate`, a label": (lambda pair: translate("approve", *pair), pairs),
        "`translate`, 1 KB of other text": (lambda p: translate(p[0].value[1:], *p), pairs),
        "`mask`, 1 KB": (lambda pair: mask(pair[0].value, "gender", about=pair), pairs),
    }
    rows = [f"| {name} | {microseconds(*step):.0f} |" for name, step in steps.items()]
    return ["| Step of an audit | µs |", "|---|---|", *rows]


def main() -> str:
    """The tables, in Markdown."""
    if importlib.util.find_spec("langfair") is not None:
        source = random.Random(0)
        return "\n".join([*against_langfair(source), "", *inner_loops(texts(TEXTS, source))])
    python = ROOT / ".venv-langfair/bin/python"
    if not python.exists() or Path(sys.prefix) == python.parents[1]:
        raise SystemExit("LangFair is not installed: run `make benchmark-rewriting`")
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "src")}
    command = [str(python), "-m", "benchmarks.rewriting"]
    return subprocess.check_output(command, cwd=ROOT, env=environment, encoding="utf-8").strip()


if __name__ == "__main__":
    print(main())
