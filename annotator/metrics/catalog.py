"""Every metric's name, words and grounds. `formulas` works them out for a case."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from annotator.language import N_, translate
from annotator.stats.ranking import Ranking

Group = Literal["retrieval", "answer", "citations", "cost", "feedback"]
GROUPS: dict[Group, str] = {
    "retrieval": N_("Retrieval"),
    "answer": N_("Answer"),
    "citations": N_("Citations and sources"),
    "cost": N_("Cost"),
    "feedback": N_("Users' feedback"),
}
ROUNDING = 1e-9  # values that differ by less are the same
STAGES = ("retrieved", "context")  # beside the final ranking, as in `retrieved/recall@10`
_NAME = re.compile(rf"(?:({'|'.join(STAGES)})/)?([a-z_]+)(?:@([1-9]\d{{0,5}}))?")
_EVIDENCE = ("relevance", "doc_relevance")
_CLAIMS = ("support", "claim_truth")


class Metric(NamedTuple):
    group: Group
    title: str
    tasks: tuple[str, ...] = ()  # whose labels it reads
    yes_no: bool = False  # each case scores 0 or 1
    lower_is_better: bool = False


METRICS = {
    "hit": Metric("retrieval", N_("Hit"), _EVIDENCE, yes_no=True),
    "precision": Metric("retrieval", N_("Precision"), _EVIDENCE),
    "recall": Metric("retrieval", N_("Recall"), _EVIDENCE),
    "mrr": Metric("retrieval", N_("MRR"), _EVIDENCE),
    "map": Metric("retrieval", N_("MAP"), _EVIDENCE),
    "ndcg": Metric("retrieval", N_("nDCG"), _EVIDENCE),
    "key_point_recall": Metric("retrieval", N_("Key-point recall")),
    "context_precision": Metric("retrieval", N_("Context precision"), _EVIDENCE),
    "context_recall": Metric("retrieval", N_("Context recall"), _EVIDENCE),
    "judged": Metric("retrieval", N_("Judged share"), _EVIDENCE),
    "correctness": Metric("answer", N_("Right answers"), ("correctness",), yes_no=True),
    "key_point_coverage": Metric("answer", N_("Key-point coverage"), ("coverage",)),
    "required_terms": Metric("answer", N_("Required terms")),
    "answer_relevance": Metric("answer", N_("Answer relevance"), ("answer_relevance",), yes_no=True),
    "faithfulness": Metric("answer", N_("Faithfulness"), ("support",)),
    "faithful_answers": Metric("answer", N_("Wholly faithful answers"), ("faithfulness",), yes_no=True),
    "right_refusals": Metric("answer", N_("Right refusals"), ("answerable", "answered"), yes_no=True),
    "wrong_refusals": Metric("answer", N_("Wrong refusals"), ("answerable", "answered"), True, True),
    "empty_answer": Metric("answer", N_("Empty answers"), (), True, True),
    "context_utilisation": Metric("answer", N_("Context utilisation"), ("coverage",)),
    "noise_sensitivity": Metric("answer", N_("Noise sensitivity"), _CLAIMS, lower_is_better=True),
    "hallucination": Metric("answer", N_("Hallucination"), _CLAIMS, lower_is_better=True),
    "self_knowledge": Metric("answer", N_("Self-knowledge"), _CLAIMS, lower_is_better=True),
    "citation_precision": Metric("citations", N_("Citation precision"), (*_EVIDENCE, "outdated")),
    "citation_support": Metric("citations", N_("Citation support"), ("citation",)),
    "citation_sufficiency": Metric("citations", N_("Citation sufficiency"), ("sufficiency",)),
    "citation_location": Metric("citations", N_("Cited location"), ("location",)),
    "must_cite": Metric("citations", N_("Must-cite met"), ("must_cite",)),
    "forbidden_retrieved": Metric(
        "citations", N_("Forbidden document retrieved"), ("forbidden",), True, True
    ),
    "forbidden_cited": Metric("citations", N_("Forbidden document cited"), ("forbidden",), True, True),
    "outdated_retrieved": Metric("citations", N_("Outdated document retrieved"), ("outdated",), True, True),
    "outdated_cited": Metric("citations", N_("Outdated document cited"), ("outdated",), True, True),
    "latency_ms": Metric("cost", N_("Latency (ms)"), lower_is_better=True),
    "tokens": Metric("cost", N_("Tokens"), lower_is_better=True),
    "calls": Metric("cost", N_("Tool calls"), lower_is_better=True),
    "thumbs_down": Metric("feedback", N_("Thumbs down"), (), True, True),
    "follow_up": Metric("feedback", N_("Asked again"), (), True, True),
    "escalation": Metric("feedback", N_("Escalated"), (), True, True),
    "resolution": Metric("feedback", N_("Resolved"), yes_no=True),
}
AT_K = (*Ranking._fields, "key_point_recall")
# What a page shows before it is asked for more.
_MAIN = {
    *("hit", "recall", "mrr", "ndcg", "key_point_recall", "judged"),
    *("correctness", "key_point_coverage", "answer_relevance", "faithfulness", "context_recall"),
    *("citation_precision", "citation_support", "forbidden_retrieved", "outdated_cited"),
    *("latency_ms", "tokens", "calls", "thumbs_down"),
}
# These describe a run. A change in one makes it neither better nor worse.
_DESCRIPTIVE = {"judged", "context_utilisation", "noise_sensitivity", "hallucination", "self_knowledge"}
# The few metrics that a comparison's conclusion and the chart of runs rest on. Of each group of
# alternatives the first is used, unless another is measured on over twice as many cases.
_HEADLINES = (
    ("ndcg@{k}", "key_point_recall@{k}"),
    ("context_recall",),
    ("correctness", "key_point_coverage", "answer_relevance", "required_terms"),
    ("faithfulness", "faithful_answers"),
    ("citation_support", "citation_precision"),
    ("forbidden_retrieved",),
)
_ORDER = {base: place for place, base in enumerate(METRICS)}


class Name(NamedTuple):
    """A metric's name taken apart."""

    stage: str | None
    base: str
    k: int | None

    @property
    def metric(self) -> Metric:
        return METRICS[self.base]

    @property
    def title(self) -> str:
        return translate(self.metric.title) + (f"@{self.k}" if self.k else "")

    @property
    def is_of_trace(self) -> bool:
        """Whether it needs no gold."""
        return self.metric.group in ("cost", "feedback") or self.base == "empty_answer"

    @property
    def is_quality(self) -> bool:
        """Whether a change in it makes a run better or worse, rather than better known or cheaper."""
        return not self.is_of_trace and not self.stage and self.base not in _DESCRIPTIVE

    @property
    def reads_grades(self) -> bool:
        """Whether it takes a passage without a grade for one that is not relevant."""
        return "relevance" in self.metric.tasks

    @property
    def is_main(self) -> bool:
        return self.base in _MAIN

    @property
    def limits(self) -> tuple[float, float]:
        return 0, math.inf if self.metric.group == "cost" else 1

    def gain(self, difference: float) -> float:
        return -difference if self.metric.lower_is_better else difference

    def show(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}z,.{0 if self.base in ('latency_ms', 'tokens') else 2}f}"


def is_metric(name: str) -> bool:
    match = _NAME.fullmatch(name)
    if not match or match[2] not in METRICS:
        return False
    return bool(match[3]) if match[2] in AT_K else match[0] == match[2]


@lru_cache(maxsize=1024)
def parse(name: str) -> Name:
    stage, _slash, rest = name.rpartition("/")
    base, _at, k = rest.partition("@")
    return Name(stage or None, base, int(k) if k else None)


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: ("/" in name, _ORDER[parse(name).base], name))


def headlines(k: int, cases_measured: Callable[[str], int]) -> list[str]:
    """The headline metrics that are measured on any case."""
    chosen = []
    for names in _HEADLINES:
        counts = {name: cases_measured(name) for name in (name.format(k=k) for name in names)}
        chosen += [name for name, count in counts.items() if 2 * count >= max(1, *counts.values())][:1]
    return chosen
