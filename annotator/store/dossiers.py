"""Reading everything about one case, several or all, in a fixed number of queries."""

import sqlite3
from collections.abc import Callable, Iterable
from operator import attrgetter

from msgspec.json import Decoder

from annotator.model.records import Chunk, Dossier, Item, Label, Reveal, Ruling, Step
from annotator.store import Project, cases, chunks, labels, runs
from annotator.store.json_columns import to_json

_Query = Callable[[str], sqlite3.Cursor]
_LABELS = Decoder(list[Label], strict=False)
_KEY = attrgetter("key")


def load(project: Project, keys: Iterable[int] | None = None, *, judged: bool = False) -> list[Dossier]:
    """The dossiers of these cases, or of all, in the cases' order. Judges' labels come only if asked for."""
    chosen = "is not null" if keys is None else "in (select value from json_each(?))"
    parameters = [] if keys is None else [to_json(list(keys))]

    def query(sql: str) -> sqlite3.Cursor:
        return project.execute(sql.format(chosen=chosen), parameters)

    with project.reading():
        corpus = chunks.current_corpus(project)
        rows = query(f"select {cases.COLUMNS} from cases where key {{chosen}} order by key")
        dossiers = {row[0]: Dossier(cases.from_row(row), corpus) for row in rows}
        _read_pools(query, dossiers)
        _read_answers(query, dossiers, project)
        _read_labels(query, dossiers, judged)
        _read_history(query, dossiers)
    return list(dossiers.values())


def one(project: Project, key: int, *, judged: bool = False) -> Dossier | None:
    return next(iter(load(project, [key], judged=judged)), None)


def _read_pools(query: _Query, dossiers: dict[int, Dossier]) -> None:
    for row in query(
        f"select case_key, asked, doc, {chunks.COLUMNS} from pool left join chunks on chunks.key = chunk"
        " where case_key {chosen} order by pool.key"
    ):
        case, asked, doc, key, corpus = row[:5]
        dossier = dossiers[case]
        if key:
            dossier.chunks[key] = Chunk(*row[3:])
        if asked and (not key or corpus == dossier.corpus):
            dossier.pool.append(key or doc)


def _read_answers(query: _Query, dossiers: dict[int, Dossier], project: Project) -> None:
    known_runs = runs.load(project)
    answers = {}
    for row in query(
        f"select case_key, {runs.ANSWER_COLUMNS} from answers where case_key {{chosen}} order by key"
    ):
        answer = answers[row[1]] = runs.answer_from_row(row[1:], known_runs)
        dossiers[row[0]].answers.append(answer)
    for row in query(
        f"select answer, {runs.CLAIM_COLUMNS} from claims join answers on answers.key = answer"
        " where case_key {chosen} and rank is not null order by answer, rank"
    ):
        answers[row[0]].claims.append(runs.claim_from_row(row[1:]))


def _read_labels(query: _Query, dossiers: dict[int, Dossier], judged: bool) -> None:
    """A case's labels come as one JSON array, which is twice as fast as a row for each."""
    of_case = f"select json_group_array({labels.AS_JSON}) from labels where case_key = cases.key"
    by_people = f"({of_case} and origin != 'judge')"
    by_judges = f"({of_case} and origin = 'judge')" if judged else "'[]'"
    for case, *arrays in query(f"select key, {by_people}, {by_judges} from cases where key {{chosen}}"):
        dossier = dossiers[case]
        dossier.labels, dossier.judged = (sorted(_LABELS.decode(array), key=_KEY) for array in arrays)


def _read_history(query: _Query, dossiers: dict[int, Dossier]) -> None:
    def rows(columns: str, table: str) -> sqlite3.Cursor:
        return query(f"select {columns} from {table} where case_key {{chosen}} order by rowid")

    for row in rows(f"{labels.ITEM_COLUMNS}, {labels.DECISION_COLUMNS}, key", "decisions"):
        dossiers[row[1]].rulings.append(Ruling(Item(*row[:6]), *row[6:]))
    for row in rows(f"{cases.POINT_LIST_COLUMNS}, key", "point_lists"):
        dossiers[row[0]].point_lists.append(cases.point_list_from_row(row))
    for case, answer, rater, last_label in rows("case_key, answer, rater, last_label", "submissions"):
        dossiers[case].submissions[rater, Step(case, answer)] = last_label
    for case, answer, rater, judge in rows("case_key, answer, rater, judge", "reveals"):
        dossiers[case].reveals.append(Reveal(rater, Step(case, answer), bool(judge)))
    for case, waits in rows("case_key, decided_at is null", "evidence_reviews"):
        dossiers[case].waiting += waits
