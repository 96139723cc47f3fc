"""Which layer failed an answer, and what to check next. Its first finding is the one to mend first.

A layer is blamed or cleared only on what was seen. The others are listed by `not_measured`.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from annotator.language import N_
from annotator.metrics.gaps import Gap, GapReason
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
        N_("Check that replaced documents leave the index, and that the context holds all the evidence."),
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
    "unsupported_claims": Diagnosis(
        "generation",
        N_("Unfaithful answer, evidence not graded"),
        N_("Have the passages graded, to learn whether the model had the evidence that it needed."),
    ),
    "off_question": Diagnosis(
        "generation",
        N_("Off the question"),
        N_("Check the rewritten query, and where the question stands in the prompt."),
    ),
    "wrong_answer": Diagnosis(
        "generation",
        N_("Wrong or incomplete answer"),
        N_("Check what the answer gets wrong or leaves out, and any limit on its length."),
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
    layer: str | None  # None where the fault may as well lie with evidence that nobody has graded

    @property
    def diagnosis(self) -> Diagnosis:
        return DIAGNOSES[self.name]


def diagnose(graded: GradedAnswer) -> list[Finding]:
    missing = _missing(graded)
    found = dict(_of_evidence(graded, missing))
    if graded.logged.answers:
        found |= _of_answer(graded, missing)
        is_unexplained = found.keys() <= {"bad_citation", "ranked_late"}
        if _falls_short(graded) and (is_unexplained or graded.is_blank):
            found["wrong_answer"] = []
    unplaced = () if _evidence_is_known(graded) else ("unsupported_claims", "wrong_answer", "wrongly_refused")
    return [
        Finding(name, list(dict.fromkeys(found[name])), None if name in unplaced else diagnosis.layer)
        for name, diagnosis in DIAGNOSES.items()
        if name in found
    ]


def not_measured(
    graded: GradedAnswer, gaps: Mapping[str, Gap], findings: list[Finding], labelled_tasks: Collection[str]
) -> list[str]:
    """The layers in which no fault was seen, and one could have gone unseen.

    A task counts only if it is among `labelled_tasks`, those that anyone has labelled in this run.
    """

    def lacks(**task_by_metric: str) -> bool:
        return any(name in gaps and task in labelled_tasks for name, task in task_by_metric.items())

    def lacks_docs(mark: str, sources: list[Source]) -> bool:
        return isinstance(graded.any_marked(mark, sources), GapReason)

    answer, evidence = graded.answer, not _evidence_is_known(graded)
    generation = (
        not graded.logged.answers
        or not _rightness_is_known(graded, gaps)
        or lacks(
            correctness="correctness", faithful_answers="faithfulness", answer_relevance="answer_relevance"
        )
        or lacks(wrong_refusals="answered", right_refusals="answered")
    )
    unseen = {
        "permissions": lacks_docs("forbidden", [*graded.fetched, *answer.cited])
        or (evidence and not graded.marked("forbidden")),
        "retrieval": evidence,
        "context": evidence,
        "corpus": evidence or generation or lacks_docs("outdated", answer.context),
        "generation": generation,
        "citation": not graded.text
        or not graded.logged.sources
        or ("citation_support" in gaps and (graded.tasks["citation"].enabled or "citation_precision" in gaps))
        or lacks(
            citation_support="citation", citation_sufficiency="sufficiency", citation_location="location"
        )
        or lacks_docs("outdated", answer.cited)
        or lacks_docs("must_cite", answer.context),
    }
    at_fault = {finding.diagnosis.layer for finding in findings}
    return [layer for layer in LAYERS if unseen[layer] and layer not in at_fault]


def _evidence_is_known(graded: GradedAnswer) -> bool:
    return (bool(graded.needs) and not graded.lost_points) or graded.answerable is False


def _rightness_is_known(graded: GradedAnswer, gaps: Mapping[str, Gap]) -> bool:
    if graded.answerable is False and isinstance(graded.refused, bool):
        return True
    return "correctness" not in gaps or (bool(graded.required) and "key_point_coverage" not in gaps)


def _is_right(graded: GradedAnswer) -> bool | None:
    return graded.correct if isinstance(graded.correct, bool) else None


def _falls_short(graded: GradedAnswer) -> bool:
    if (correct := _is_right(graded)) is not None:
        return not correct
    return any(graded.outcome("coverage", point=point.id) is False for point in graded.required)


def _missing(graded: GradedAnswer) -> list[Need]:
    """The needs that the context does not meet."""
    context = graded.answer.context
    # A key point quotes one place, and a right answer may have rested on another relevant one.
    is_sound = _is_right(graded) and graded.passes("faithfulness")
    if is_sound and any(map(graded.is_relevant, context)):
        return []
    return [need for need in graded.needs if not graded.meets(need, context)]


def _of_evidence(graded: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    if forbidden := graded.from_docs("forbidden", [*graded.fetched, *graded.answer.cited]):
        yield "forbidden_source", forbidden
    dropped = [need for need in missing if graded.meets(need, graded.fetched)]
    if unseen := [need for need in missing if need not in dropped]:
        yield "never_retrieved", [holder for need in unseen for holder in need.holders]
    if dropped:
        holders = [s for s in graded.fetched if any(graded.meets(need, [s]) for need in dropped)]
        yield "dropped_from_context", holders
    if graded.needs and not missing:
        useful = [
            source
            for source in graded.ranked
            if graded.is_relevant(source) or any(graded.meets(need, [source]) for need in graded.needs)
        ]
        if useful and graded.ranked.index(useful[0]) >= LATE:
            yield "ranked_late", useful[:1]


def _of_answer(graded: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    if graded.is_blank:
        return
    if graded.refused is True:
        if graded.answerable is True and not missing:
            yield "wrongly_refused", []
        return
    if graded.answerable is False and (graded.refused is False or _is_right(graded) is False):
        yield "should_have_refused", graded.answer.cited
    else:
        yield from _of_grounding(graded, missing)
    if graded.passes("answer_relevance") is False:
        yield "off_question", []
    yield from _of_citations(graded)


def _of_grounding(graded: GradedAnswer, missing: list[Need]) -> Iterator[tuple[str, list[Source]]]:
    correct, faithful = _is_right(graded), graded.passes("faithfulness")
    outdated = graded.from_docs("outdated", graded.answer.context)
    if correct and missing:
        yield "right_without_evidence", []
    cited_outdated = graded.from_docs("outdated", graded.answer.cited)
    misled = (outdated or missing) if correct is False else cited_outdated
    if faithful and not correct and misled:
        yield "faithful_to_bad_evidence", outdated
    if faithful is False and not missing:
        yield "unfaithful" if _evidence_is_known(graded) else "unsupported_claims", []


def _of_citations(graded: GradedAnswer) -> Iterator[tuple[str, list[Source]]]:
    answer, doc_of = graded.answer, graded.dossier.doc_of
    failing = [item for task in ("citation", "location", "sufficiency") for item in graded.failing(task)]
    uncited = graded.marked("must_cite") - set(map(doc_of, answer.cited))
    sources = [
        *(item.source for item in failing if item.source is not None),
        *graded.from_docs("outdated", answer.cited),
        *(source for source in answer.context if doc_of(source) in uncited),
    ]
    if failing or sources or any(claim.invented for claim in answer.claims):
        yield "bad_citation", sources
