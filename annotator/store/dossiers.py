"""Reading everything about one case, several or all, in a fixed number of queries.

A dossier leaves out the answers that nobody was asked about and nobody labelled, with their passages.
So a project costs no more to read after fifty nightly runs.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator

from annotator.model.records import Chunk, Dossier, Item, Ruling, Source, Step
from annotator.store import Project, asks, cases, chunks, evidence, exposures, labels
from annotator.store import runs as stored_runs
from annotator.store.json_columns import to_json

_Query = Callable[[str], sqlite3.Cursor]
_OF_RUNS = "in (select value from json_each(:runs))"
_CHOSEN = "in (select value from json_each(:cases))"


def load(
    project: Project,
    keys: Iterable[int] | None = None,
    *,
    runs: Collection[int] = (),
    whole_pool: bool = False,
) -> list[Dossier]:
    """The dossiers of these cases, or of the gold set, in the cases' order.

    `runs` adds those runs' answers, and for a log its traces. `whole_pool` adds every chunk that a case has
    ever met, which an import needs to tell what an id means.
    """
    parameters = {"runs": to_json(list(runs)), "cases": to_json(list(keys or ()))}

    def query(sql: str) -> sqlite3.Cursor:
        return project.execute(sql, parameters)

    in_logs = f"log {_OF_RUNS} and retired = 0"
    where = f"({cases.IN_GOLD_SET}) or ({in_logs})" if keys is None else f"key {_CHOSEN}"
    with project.reading():
        corpus = chunks.current_corpus(project)
        rows = query(f"select {cases.COLUMNS} from cases where {where} order by key")
        dossiers = {row[0]: Dossier(cases.from_row(row), corpus) for row in rows}
        parameters["cases"] = to_json(list(dossiers))
        _read_labels(query, dossiers)
        _read_work(query, dossiers)
        for case, change in evidence.fact_changes(project, dossiers):
            dossiers[case].fact_changes.append(change)
        _read_answers(project, dossiers, runs, query)
        _read_pools(query, dossiers, whole_pool)
        _read_other_chunks(project, dossiers, query)
    return list(dossiers.values())


def one(project: Project, key: int, *, runs: Collection[int] = ()) -> Dossier | None:
    return next(iter(load(project, [key], runs=runs)), None)


def _read_labels(query: _Query, dossiers: dict[int, Dossier]) -> None:
    of_case = f"select {labels.AS_JSON} from labels where case_key = chosen.value and {labels.BY_PEOPLE}"
    for case, array in query(f"select chosen.value, ({of_case}) from json_each(:cases) as chosen"):
        dossiers[case].labels = labels.from_json(array)


def _read_work(query: _Query, dossiers: dict[int, Dossier]) -> None:
    def rows(columns: str, table: str) -> sqlite3.Cursor:
        return query(f"select {columns} from {table} where case_key {_CHOSEN} order by rowid")

    for row in rows(f"{labels.ITEM_COLUMNS}, {labels.RULING_COLUMNS}, key", "rulings"):
        dossiers[row[1]].rulings.append(Ruling(Item(*row[:6]), *row[6:]))
    for row in rows(f"{cases.POINT_LIST_COLUMNS}, key", "point_lists"):
        dossiers[row[0]].point_lists.append(cases.point_list_from_row(row))
    for case, answer, rater, last_label in rows("case_key, answer, rater, last_label", "submissions"):
        dossiers[case].submissions[rater, Step(case, answer)] = last_label
    for row in rows(asks.COLUMNS, "asks"):
        dossiers[row[0]].asks.append(asks.from_row(row))
    for case, waits in rows("case_key, decided_at is null", "evidence_reviews"):
        dossiers[case].waiting += waits


def _read_answers(
    project: Project, dossiers: dict[int, Dossier], runs: Collection[int], query: _Query
) -> None:
    wanted = {ask.step.answer for dossier in dossiers.values() for ask in dossier.asks}
    for dossier in dossiers.values():
        wanted.update(
            {label.item.answer for label in dossier.labels}, (r.item.answer for r in dossier.rulings)
        )
    if runs:
        of_runs = f"select key from answers where case_key {_CHOSEN} and run {_OF_RUNS}"
        wanted.update(key for (key,) in query(of_runs))
    known_runs, answers, keys = stored_runs.load(project), {}, [to_json(list(wanted))]
    chosen = "in (select value from json_each(?))"
    for row in project.execute(
        f"select case_key, {stored_runs.ANSWER_COLUMNS} from answers where key {chosen} order by key", keys
    ):
        answer = answers[row[1]] = stored_runs.answer_from_row(row[1:], known_runs)
        if answer.run.retired and answer.run.key not in runs:
            _forget(dossiers[row[0]], answer.key)
        else:
            dossiers[row[0]].answers.append(answer)
    for key, rank, *row in project.execute(
        f"select answer, rank, {stored_runs.CLAIM_COLUMNS} from claims"
        f" where answer {chosen} order by answer, rank",
        keys,
    ):
        held = answers[key].replaced_claims if rank is None else answers[key].claims
        held.append(stored_runs.claim_from_row(tuple(row)))
    for row in project.execute(
        f"select {exposures.COLUMNS} from exposures where case_key {chosen}"
        f" and (answer is null or answer {chosen}) order by key",
        [to_json(list(dossiers)), *keys],
    ):
        dossiers[row[0]].exposures.append(exposures.from_row(row))


def _forget(dossier: Dossier, answer: int) -> None:
    """Leave out what was said on the answer of a retired run."""
    dossier.labels = [label for label in dossier.labels if label.item.answer != answer]
    dossier.rulings = [ruling for ruling in dossier.rulings if ruling.item.answer != answer]
    dossier.asks = [ask for ask in dossier.asks if ask.step.answer != answer]


def _read_pools(query: _Query, dossiers: dict[int, Dossier], whole: bool) -> None:
    for row in query(
        f"select case_key, asked, doc, {chunks.COLUMNS} from pool left join chunks on chunks.key = chunk"
        f" where case_key {_CHOSEN} {'' if whole else 'and asked'} order by pool.key"
    ):
        case, asked, doc, key, corpus = row[:5]
        dossier = dossiers[case]
        if key:
            dossier.chunks[key] = Chunk(*row[3:])
        if asked and (not key or corpus == dossier.corpus):
            dossier.pool.append(key or doc)


def _read_other_chunks(project: Project, dossiers: dict[int, Dossier], query: _Query) -> None:
    """Read the chunks that a dossier refers to, though nobody is asked to grade them."""
    missing = {case: set(_sources(dossier)) - dossier.chunks.keys() for case, dossier in dossiers.items()}
    for table in ("evidence_reviews", "former_quotes"):
        for case, chunk in query(f"select case_key, chunk from {table} where case_key {_CHOSEN}"):
            missing[case].add(chunk)
    keys = {source for sources in missing.values() for source in sources if isinstance(source, int)}
    rows = chunks.select(project, "where key in (select value from json_each(?))", [to_json(list(keys))])
    found: dict[Source | None, Chunk] = {chunk.key: chunk for chunk in rows}
    for case, sources in missing.items():
        for chunk in sorted(found[source] for source in sources if source in found):
            dossiers[case].chunks[chunk.key] = chunk


def _sources(dossier: Dossier) -> Iterator[Source | None]:
    yield from {label.item.source for label in dossier.labels}
    yield from (ruling.item.source for ruling in dossier.rulings)
    yield from (q.chunk for each in dossier.point_lists for point in each.points for q in point.evidence)
    for answer in dossier.answers:
        yield from answer.sources
        yield from (source for claim in answer.replaced_claims for source in claim.citations)
