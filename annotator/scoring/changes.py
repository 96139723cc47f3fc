"""What differs between two runs' answers to one case."""

from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.records import Answer, Claim, Source
from annotator.text.markers import without_markers


def claims_only_in(answer: Answer, other: Answer) -> set[int]:
    """Their keys. White space and citation markers aside, the other answer has no claim in these words."""

    def words(claim: Claim) -> str:
        return "".join(without_markers(claim.text).split())

    known = set(map(words, other.claims))
    return {claim.key for claim in answer.claims if words(claim) not in known}


def passages_only_in(graded: GradedAnswer, other: GradedAnswer) -> set[Source]:
    """Passages are compared by their text, which outlasts a new corpus version."""

    def texts(side: GradedAnswer) -> dict[Source, Source]:
        return {source: side.dossier.text_of(source) or source for source in side.answer.context}

    known = set(texts(other).values())
    return {source for source, text in texts(graded).items() if text not in known}
