"""What a trace says beside quality: cost, versions, and what the user made of the answer."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from annotator.language import N_
from annotator.metrics.gaps import UNKNOWN, Gap, GapReason

VERSIONS = {
    "model": N_("Model"),
    "prompt_version": N_("Prompt"),
    "embedding_model": N_("Embedding model"),
    "reranker_version": N_("Reranker"),
    "index_version": N_("Index"),
}
_SPELLINGS = {
    "thumbs_down": "down thumbs_down dislike disliked negative bad false 0 -1 👎 踩 点踩 差评 不满意",
    "thumbs_up": "up thumbs_up like liked positive good true 1 👍 赞 点赞 好评 满意",
    "follow_up": "follow_up followup followed_up 追问",
    "escalation": "escalation escalated 转人工",
    "resolution": "resolution resolved 已解决",
    "unresolved": "unresolved 未解决",
}
_SIGNALS = {word: signal for signal, words in _SPELLINGS.items() for word in words.split()}
_STARS: dict[float, dict[str, bool]] = {n: {"thumbs_down": n <= 2, "thumbs_up": n >= 4} for n in range(1, 6)}
_RATES = ("thumbs_down", "follow_up", "escalation", "resolution")
_TOKEN_PARTS = ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens")
_UNRECORDED = Gap(GapReason.UNRECORDED, 0, math.inf)


def measure(traces: list[dict[str, Any]]) -> list[dict[str, float | Gap]]:
    """Each trace's costs and feedback. A metric that no trace of the run logs is left out."""
    costs = list(map(_costs, traces))
    feedback = read_feedback([trace.get("feedback") for trace in traces])
    unknown: dict[str, float | Gap] = {name: _UNRECORDED for each in costs for name in each}
    rates = _logged_rates(feedback)
    unknown |= dict.fromkeys(rates, UNKNOWN[GapReason.UNRATED])
    return [
        unknown | cost | {name: float(said.get(name, False)) for name in rates if said}
        for cost, said in zip(costs, feedback, strict=True)
    ]


def _costs(trace: Mapping[str, Any]) -> dict[str, float]:
    tokens, calls = trace.get("token_usage"), trace.get("tool_calls")
    if isinstance(tokens, dict):
        parts = [part for name in _TOKEN_PARTS if (part := _number(tokens.get(name))) is not None]
        tokens = tokens.get("total_tokens", tokens.get("total", sum(parts) if parts else None))
    given = {
        "latency_ms": trace.get("latency_ms"),
        "tokens": tokens,
        "calls": len(calls) if isinstance(calls, list) else calls,
    }
    return {name: number for name, value in given.items() if (number := _number(value)) is not None}


def _number(value: object) -> float | None:
    return float(str(value)) if value is not None and re.fullmatch(r"\d{1,15}(\.\d+)?", str(value)) else None


def read_feedback(given: Sequence[object]) -> list[dict[str, bool]]:
    """What each user's feedback says. Where the numbers go above 1 they are stars, out of five."""
    ratings = list(map(_rating, given))
    top = max(filter(None, ratings), default=0)
    if top <= 1:
        return list(map(_signals, given))
    stars = _STARS if top <= 5 else {}
    return [
        (_signals(each) if rating is None or isinstance(each, dict) else {}) | stars.get(rating or 0, {})
        for each, rating in zip(given, ratings, strict=True)
    ]


def _rating(feedback: object) -> float | None:
    if isinstance(feedback, dict):
        return _number(feedback.get("rating", feedback.get("score")))
    return _number(feedback)


def _signals(feedback: object) -> dict[str, bool]:
    """What one user's feedback says: a word, several, or an object such as `{"resolved": false}`."""
    if feedback is None:
        return {}
    if isinstance(feedback, dict):
        found: dict[str, bool] = {}
        for name, value in feedback.items():
            if signal := _signal(name):
                found[signal] = _signal(value) == "thumbs_up" or value == "yes"
            elif name in ("thumbs", "thumb", "vote", "feedback") or (name == "rating" and not _number(value)):
                found |= _signals(value)
        return found
    words = feedback if isinstance(feedback, list) else re.split(r"[,;|，；、]", str(feedback))
    return {signal: True for word in words if (signal := _signal(word))}


def _signal(word: object) -> str | None:
    spelled = re.sub(r"(?<=\w)[ -]", "_", str(word).strip().casefold())
    return _SIGNALS.get(spelled.removesuffix(".0"))


def _logged_rates(by_answer: list[dict[str, bool]]) -> list[str]:
    logged = {signal for said in by_answer for signal in said}
    logged |= {"thumbs_down"} if "thumbs_up" in logged else set()
    logged |= {"resolution"} if "unresolved" in logged else set()
    return [name for name in _RATES if name in logged]
