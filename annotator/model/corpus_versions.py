"""An answer is held to the gold of the corpus version that its run searched, not to later facts."""

from msgspec.structs import replace

from annotator.model.key_points import working_list
from annotator.model.records import Dossier, PointList


def as_of(dossier: Dossier, corpus: int) -> Dossier:
    """The case without what was changed for later versions of the corpus."""
    later = [change for change in dossier.fact_changes if change.corpus > corpus]
    if not later:
        return dossier
    first = min((change.point_list for change in later if change.point_list), default=None)
    items = {change.item for change in later}
    return replace(
        dossier,
        point_lists=[points for points in dossier.point_lists if first is None or points.key < first],
        rulings=[r for r in dossier.rulings if r.cause != "outdated_evidence" or r.item not in items],
    )


def as_answered(dossier: Dossier, answer: int | None) -> Dossier:
    """The case as this answer is held to it. Without an answer, as it is today."""
    corpus = next((each.run.corpus for each in dossier.answers if each.key == answer), dossier.corpus)
    return as_of(dossier, corpus)


def points_for(dossier: Dossier, answer: int | None) -> PointList:
    """The key points, expected answer and terms that this answer is held to."""
    return working_list(as_answered(dossier, answer))
