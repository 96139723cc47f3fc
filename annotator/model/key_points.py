"""Which list of key points is a case's working list, which ones dispute it, and where a quote stands."""

from collections.abc import Iterable

from msgspec.structs import replace

from annotator.model.records import Chunk, Dossier, KeyPoint, PointList, Quote, text_hash
from annotator.text.quotes import locate


def point_id(text: str, lists: Iterable[PointList] = ()) -> str:
    """The same words are the same point. Other words are another, so a reworded point is asked again."""
    known = (point.id for points in lists for point in points.points if point.text == text)
    return next(known, f"p-{text_hash(text)[:8]}")


def joined(points: Iterable[KeyPoint]) -> str:
    """The expected answer as it starts out, until someone writes it."""
    return "\n".join(point.text for point in points)


def own_list(dossier: Dossier, person: int) -> PointList | None:
    """The person's latest list, submitted or not."""
    own = (
        p for p in reversed(dossier.point_lists) if p.rater == person and p.state in ("draft", "submitted")
    )
    return next(own, None)


def _last_merge(dossier: Dossier) -> PointList | None:
    merges = []
    for points in dossier.point_lists:
        if points.state == "merged":
            merges.append(points)
        elif points.state == "unmerged" and merges:
            merges.pop()
    return merges[-1] if merges else None


def _current_lists(dossier: Dossier) -> list[PointList]:
    """The last merge and each author's latest list since, in the order in which they first had points."""
    if not dossier.point_lists:
        return []
    merge = _last_merge(dossier)
    since = [
        points
        for points in dossier.point_lists
        if points.state in ("submitted", "fallback") and (merge is None or points.key > merge.key)
    ]
    latest = {points.rater: points for points in since}
    authors = dict.fromkeys(points.rater for points in [*(p for p in since if p.points), *since])
    lists = [p for p in map(latest.__getitem__, authors) if not p.is_empty]
    # A list with key points goes before one that is only an expected answer.
    lists.sort(key=lambda points: not points.points)
    return [merge, *lists] if merge else lists


def working_list(dossier: Dossier) -> PointList:
    """The list that everyone grades coverage against. It is empty where nobody has written one."""
    lists = _current_lists(dossier)
    if not lists:
        return PointList(dossier.case.key, 0, "fallback", [])
    lists = [_with_pooled_quotes(lists[0], lists[1:]), *lists[1:]]
    if lists[0].state == "merged":
        return lists[0]
    # What its author left blank, a list without key points may supply.
    lists = [lists[0], *(points for points in lists[1:] if not points.points)]
    return replace(
        lists[0],
        expected_answer=next((points.expected_answer for points in lists if points.expected_answer), ""),
        must_terms=next((points.must_terms for points in lists if points.must_terms), ()),
    )


def _with_pooled_quotes(first: PointList, others: list[PointList]) -> PointList:
    """Two people may make the same point from different passages. Each passage is evidence for it."""
    if not others:
        return first
    later = [point for each in others for point in each.points]

    def pooled(point: KeyPoint) -> KeyPoint:
        quotes = (quote for same in (point, *later) if same.text == point.text for quote in same.evidence)
        return replace(point, evidence=tuple(dict.fromkeys(quotes)))

    return replace(first, points=list(map(pooled, first.points)))


def rival_lists(dossier: Dossier) -> list[PointList]:
    """The lists that differ from the working one. They are a dispute until the lead merges them."""
    working = working_list(dossier)

    def gist(points: PointList) -> set[tuple[str, bool, frozenset[str]]]:
        return {(point.text, point.required, frozenset(point.terms)) for point in points.points}

    def differs(points: PointList) -> bool:
        if points.points:
            return gist(points) != gist(working)
        by_person = points.state == "submitted"
        return by_person and points.expected_answer not in ("", working.expected_answer)

    return [points for points in _current_lists(dossier)[1:] if differs(points)]


def placed(chunk: Chunk, quote: str, letters_before: int) -> Quote:
    """The quote as it stands in the chunk's text, or without offsets where it is not there."""
    text = chunk.text or ""
    span = locate(text, quote, letters_before)
    return Quote(text[slice(*span)], chunk.key, *span) if span else Quote(quote, chunk.key)
