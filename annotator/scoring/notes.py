"""What the experts wrote beside their labels on an answer and on its passages."""

from typing import NamedTuple

from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.gold import submitted_labels
from annotator.model.records import Item


class ExpertNote(NamedTuple):
    item: Item
    rater: int
    value: str | None
    text: str


def of(graded: GradedAnswer) -> list[ExpertNote]:
    notes = [ExpertNote(la.item, la.rater, la.value, la.reason) for la in submitted_labels(graded.dossier)]
    notes += [
        ExpertNote(each.item, each.lead, each.value, each.reason) for each in graded.gold.rulings.values()
    ]
    claims, sources = {None, *(claim.key for claim in graded.answer.claims)}, {None, *graded.in_trace}

    def is_about_it(item: Item) -> bool:
        return (
            item.answer == graded.answer.key and item.claim in claims
            if item.answer
            else item.source in sources
        )

    return [note for note in notes if note.text and is_about_it(note.item)]
