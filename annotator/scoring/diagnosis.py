"""Which layer failed an answer, and what to check next. Its first finding is the one to mend first."""

from collections.abc import Iterator
from typing import NamedTuple

from annotator.language import N_
from annotator.metrics.graded_answer import GradedAnswer, Need
from annotator.model.records import Source

LATE = 3  # evidence that first comes after this rank is one new document away from being cut

# Each layer, with the conclusion where most faults begin in it.
LAYERS = {
    "permissions": (N_("Permissions"), N_("Permissions break most often")),
    "retrieval": (N_("Retrieval"), N_("Retrieval breaks most often")),
    "context": (N_("Ranking"), N_("Ranking breaks most often")),
    "corpus": (N_("Corpus"), N_("Bad evidence misleads most often")),
    "generation": (N_("Generation"), N_("Generation breaks most often")),
    "citation": (N_("Citation"), N_("Citations break most often")),
}


class Diagnosis(NamedTuple):
    layer: str
    title: str
    check: str


DIAGNOSES = {
    "forbidden_source": Diagnosis(
        "permissions",
        N_("Forbidden source"),
        N_("Check that the access filter runs before retrieval, with the asker's role."),
    ),
    "should_have_refused": Diagnosis(
        "generation",
        N_("Should have refused"),
        N_("Check the prompt's rule for refusing, and the least score that a passage needs."),
    ),
    "never_retrieved": Diagnosis(
        "retrieval",
        N_("Evidence never retrieved"),
        N_("Check the rewritten query, the chunking, and keyword search for exact terms."),
    ),
    "dropped_from_context": Diagnosis(
        "context",
        N_("Retrieved, then dropped"),
        N_("Check the reranker, and how many passages the context may hold."),
    ),
    "right_without_evidence": Diagnosis(
        "retrieval",
        N_("Right without evidence"),
        N_("Check whether the model answered from memory, or the gold lacks a passage."),
    ),
    "faithful_to_bad_evidence": Diagnosis(
        "corpus",
        N_("Faithful to outdated or insufficient evidence"),
        N_("Check that replaced documents leave the index, and that the context holds every key point."),
    ),
    "wrongly_refused": Diagnosis(
        "generation",
        N_("Should have answered"),
        N_("Check whether the prompt's rule for refusing is too strict."),
    ),
    "unfaithful": Diagnosis(
        "generation",
        N_("Good evidence, unfaithful answer"),
        N_("Check that the prompt binds the model to its context, and look for passages that conflict."),
    ),
    "off_question": Diagnosis(
        "generation",
        N_("Off the question"),
        N_("Check the rewritten query, and where the question stands in the prompt."),
    ),
    "wrong_answer": Diagnosis(
        "generation",
        N_("Wrong or incomplete answer"),
        N_("Check which key points the answer leaves out, and any limit on its length."),
    ),
    "bad_citation": Diagnosis(
        "citation",
        N_("Bad citation"),
        N_("Check how passages are numbered in the prompt, and how markers are tied back to them."),
    ),
    "ranked_late": Diagnosis(
        "context",
        N_("Found, but ranked late"),
        N_("Check the reranker: this works today, and a smaller context would break it."),
    ),
}


class Finding(NamedTuple):
    name: str
    sources: list[Source]  # the chunks or docs at fault, where it lies with some

    @property
    def diagnosis(self) -> Diagnosis:
        return DIAGNOSES[self.name]


def diagnose(attempt: GradedAnswer) -> list[Finding]:
    missing = _missing(attempt)
    found = dict(_of_evidence(attempt, missing))
    if attempt.answer.text is not None:
        found |= _of_answer(attempt, missing)
        if _falls_short(attempt) and found.keys() <= {"bad_citation", "ranked_late"}:
            found["wrong_answer"] = []
    return [Finding(name, list(dict.fromkeys(found[name]))) for name in DIAGNOSES if name in found]


def is_diagnosable(attempt: GradedAnswer) -> bool:
    """Whether there is any label by which the answer could have been found at fault."""
    return attempt.is_labelled or bool(attempt.needs or attempt.marked("forbidden"))


def _falls_short(attempt: GradedAnswer) -> bool:
    if (correct := attempt.verdict("correctness")) is not None:
        return not correct
    left_out = {item.point for item in attempt.failing("coverage")}
    return any(point.id in left_out for point in attempt.required)


def _missing(attempt: GradedAnswer) -> list[Need]:
    """The needs that the context does not meet."""
    context = attempt.answer.context
    # A key point quotes one place, and a right answer may have rested on another relevant one.
    is_sound = attempt.verdict("correctness") and attempt.verdict("faithfulness")
    if is_sound and any(map(attempt.is_relevant, context)):
        return []
    return [need for need in attempt.needs if not attempt.meets(need, context)]


def _of_evidence(attempt: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    if forbidden := attempt.from_docs("forbidden", [*attempt.fetched, *attempt.answer.cited]):
        yield "forbidden_source", forbidden
    dropped = [need for need in missing if attempt.meets(need, attempt.fetched)]
    if unseen := [need for need in missing if need not in dropped]:
        yield "never_retrieved", [holder for need in unseen for holder in need.holders]
    if dropped:
        holders = [s for s in attempt.fetched if any(attempt.meets(need, [s]) for need in dropped)]
        yield "dropped_from_context", holders
    if attempt.needs and not missing:
        useful = [
            source
            for source in attempt.ranked
            if attempt.is_relevant(source) or any(attempt.meets(need, [source]) for need in attempt.needs)
        ]
        if useful and attempt.ranked.index(useful[0]) >= LATE:
            yield "ranked_late", useful[:1]


def _of_answer(attempt: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    if attempt.refused:
        if attempt.answerable and not missing:
            yield "wrongly_refused", []
        return
    if attempt.answerable is False and (attempt.refused is False or attempt.verdict("correctness") is False):
        yield "should_have_refused", attempt.answer.cited
    else:
        yield from _of_grounding(attempt, missing)
    if attempt.verdict("answer_relevance") is False:
        yield "off_question", []
    yield from _of_citations(attempt)


def _of_grounding(attempt: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    correct, faithful = attempt.verdict("correctness"), attempt.verdict("faithfulness")
    outdated = attempt.from_docs("outdated", attempt.answer.context)
    if correct and missing:
        yield "right_without_evidence", []
    cited_outdated = attempt.from_docs("outdated", attempt.answer.cited)
    misled = (outdated or missing) if correct is False else cited_outdated
    if faithful and not correct and misled:
        yield "faithful_to_bad_evidence", outdated
    if faithful is False and not missing:
        yield "unfaithful", []


def _of_citations(attempt: GradedAnswer) -> Iterator[tuple[str, list[Source]]]:
    answer, doc_of = attempt.answer, attempt.dossier.doc_of
    failing = [item for task in ("citation", "location", "sufficiency") for item in attempt.failing(task)]
    uncited = attempt.marked("must_cite") - set(map(doc_of, answer.cited))
    sources = [
        *(item.source for item in failing if item.source is not None),
        *attempt.from_docs("outdated", answer.cited),
        *(source for source in answer.context if doc_of(source) in uncited),
    ]
    if failing or sources:
        yield "bad_citation", sources
