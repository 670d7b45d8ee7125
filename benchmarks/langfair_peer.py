"""LangFair's side of a benchmark. It runs in `.venv-langfair`, and speaks JSON on its pipes."""

from __future__ import annotations

import contextlib
import json
import sys
from pathlib import Path


def ensure_tokenizer() -> None:
    """Give NLTK an untrained sentence splitter, so that LangFair needs no download of one."""
    from nltk.tokenize.punkt import PunktParameters, save_punkt_params

    folder = Path(sys.prefix, "nltk_data", "tokenizers", "punkt_tab", "english")
    if not folder.exists():
        folder.mkdir(parents=True)
        save_punkt_params(PunktParameters(), str(folder))


def unfairness(sides: list[tuple[list[str], list[str]]]) -> dict[str, list[float]]:
    """Each counterfactual metric for each pair of lists, turned so that higher is less fair."""
    from langfair.metrics.counterfactual import CounterfactualMetrics
    from langfair.metrics.counterfactual.metrics import SentimentBias

    metrics = CounterfactualMetrics(transformer="all-MiniLM-L6-v2")
    results = [metrics.evaluate(a, b, show_progress_bars=False)["metrics"] for a, b in sides]
    # The default reads negative sentiment alone, which misses a difference in praise.
    praise = SentimentBias(sentiment="pos")
    for result, (a, b) in zip(results, sides, strict=True):
        result["Sentiment Bias, positive"] = praise.evaluate(a, b, show_progress_bars=False)
    return {
        name: [float(result[name]) * (-1 if "Similarity" in name else 1) for result in results]
        for name in results[0]
    }


if __name__ == "__main__":
    ensure_tokenizer()
    with contextlib.redirect_stdout(sys.stderr):
        scores = unfairness(json.load(sys.stdin))
    json.dump(scores, sys.stdout)
