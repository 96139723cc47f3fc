"""Taking an import's rows out of the project, and putting back what it overwrote."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby

from msgspec.structs import replace

from annotator.model.records import KeyPoint, Quote
from annotator.store import (
    Project,
    assignments,
    cases,
    evidence,
    former_exposures,
    jobs,
    journal,
    table_schemas,
)
from annotator.store.dependents import QUOTES, Dependents, gone
from annotator.store.journal import Import, KeyRange, RowChange
from annotator.store.json_columns import to_json
from annotator.store.losses import Losses, count_losses
from annotator.store.table_schemas import TableSchema

_BOOKKEEPING = ("assignments", journal.DIGESTS)  # no import stands in another's way for these
_GO_WITH_A_RATER = ("assignments", "thresholds")  # any other row that names a rater keeps them


class InTheWay(Exception):
    """Later imports rest on the one that was to be erased. The transaction must be rolled back."""

    def __init__(self, numbers: list[int]) -> None:
        self.numbers = numbers


def erase(project: Project, undone: Import) -> Losses:
    """It belongs inside `project.erasing()`."""
    schema, changes = table_schemas.load(project), journal.changes(project, undone.number)
    later = {
        number: [change for change in journal.changes(project, number) if change.table not in _BOOKKEEPING]
        for number, *_ in journal.load(project)
        if number > undone.number
    }
    held = {number: _rows_held(project, number, theirs) for number, theirs in later.items()}
    overwritten = {cell for change in changes for cell in _cells(change)}

    _move_reviewed_quotes_back(project, undone)
    restored = [change for change in changes if change.old and _put_back(project, change)]
    dependents = Dependents(project, schema, undone)
    dependents.mark_all([c.id["key"] for c in restored if c.table == "chunks" and "text" in (c.old or ())])
    losses = count_losses(project, undone, restored)
    _forget_requests(project, undone, restored)
    _forget_search(project, restored)
    _mend_quotes(project)
    former_exposures.keep(project, f"select key from {gone('exposures')}")
    relabelled = f"select case_key from labels where key in {gone('labels')} and origin != 'judge'"
    assignments.reopen(project, {case for (case,) in project.execute(relabelled)})
    with _without_triggers(project):
        _delete(project, schema, dependents)
    _delete_added(project, (change for change in changes if change.old is None))

    if in_the_way := [
        number
        for number, theirs in later.items()
        if _rows_held(project, number, theirs) < held[number]
        or any(cell in overwritten for change in theirs for cell in _cells(change))
    ]:
        raise InTheWay(in_the_way)
    _delete_unused_raters(project, schema)
    _mend_marks(project, schema)
    left_behind = _left_behind(project)
    losses.shared_chunks = sum(last - first + 1 for table, first, last in left_behind if table == "chunks")
    journal.forget(project, undone.number, left_behind)
    for table in ("gone", "shared", "used"):
        project.execute(f"drop table temp.{table}")
    return losses


def _cells(change: RowChange) -> list[tuple[object, ...]]:
    columns = {*(change.old or ()), *(change.new or ())}
    return [(change.table, *change.id.values(), column) for column in columns]


def _rows_held(project: Project, number: int, changes: list[RowChange]) -> int:
    """How many of the rows that an import added or changed are there."""
    added = journal.ranges(project, number)
    sql = "select count(*) from {} where key between ? and ?"
    changed = (table_schemas.row(project, c.table, c.id) for c in changes)
    return sum(project.value(sql.format(table), keys) for table, *keys in added) + sum(map(bool, changed))


def _move_reviewed_quotes_back(project: Project, undone: Import) -> None:
    """People's reviews of a corpus version have moved key points' quotes into it. The latest comes first."""
    own = [keys for keys in journal.ranges(project, undone.number) if keys.table == "evidence_reviews"]
    theirs = (r for r in evidence.reviews(project) if any(k.first <= r.key <= k.last for k in own))
    for review in sorted(theirs, key=lambda review: (review.decided or "", review.key), reverse=True):
        if review.changes:
            evidence.save_quotes(project, review.changes.former_points)


def _put_back(project: Project, change: RowChange) -> bool:
    """Restore the old values, but for those that somebody has changed again since."""
    table, id, old, new = change
    now = table_schemas.row(project, table, id)
    if not old or table in _BOOKKEEPING:
        return False
    if new is None:
        table_schemas.insert(project, table, old)
        return True
    if untouched := {column: old[column] for column in old if now and now[column] == new[column]}:
        table_schemas.update(project, table, id, untouched)
    return bool(untouched)


def _forget_requests(project: Project, undone: Import, restored: list[RowChange]) -> None:
    """Delete what judges were sent of the import's text, and what they replied."""
    if not any(job.at >= undone.at for job in jobs.load(project).values()):
        return
    reworded = [
        change.id["key"]
        for change in restored
        if change.table == "cases" and {"question", "history", "asker"} & {*(change.old or ())}
    ]
    showed_its_text = f"""select value from json_each(:reworded)
        union select case_key from point_lists where key in {gone("point_lists")}
        union select case_key from pool where chunk in {gone("emptied")}"""
    parts = {"case": "cases", "answer": "answers", "claim": "claims", "source": "chunks"}
    of_gone = " or ".join(f"json_extract(item, '$.{part}') in {gone(table)}" for part, table in parts.items())
    project.execute(
        f"""delete from judge_outcomes where key in {gone("judge_outcomes")} or {of_gone}
            or (key > :since and json_extract(item, '$.case') in ({showed_its_text}))""",
        {"reworded": to_json(reworded), "since": undone.last_outcome},
    )
    jobs.erase(project)
    project.execute(
        "update judge_jobs set scope = json_set(scope, '$.answers_of', null)"
        f" where json_extract(scope, '$.answers_of') in {gone('runs')}"
    )


def _forget_search(project: Project, restored: list[RowChange]) -> None:
    """The index is built again, since deleting a row from it would leave that row's words in the file."""
    changed = to_json([change.id["key"] for change in restored if change.table == "chunks"])
    indexed = (
        f"select 1 from search_docsize where id in {gone('chunks')} or id in (select value from json_each(?))"
    )
    if project.value(indexed, [changed]):
        project.execute("insert or ignore into unindexed select id from search_docsize")
        project.execute("insert into search (search) values ('delete-all')")
    project.execute(f"delete from unindexed where chunk in {gone('emptied')}")


def _mend_quotes(project: Project) -> None:
    """A key point that stays cannot quote a chunk that goes. Its quote moves back, or is dropped."""
    lost = {key for (key,) in project.execute(f"select * from {gone('chunks')}")}
    affected = project.execute(f"select distinct case_key from ({QUOTES}) where chunk in {gone('chunks')}")
    for (case,) in affected.fetchall():
        rows = project.execute(
            f"select {cases.POINT_LIST_COLUMNS}, key from point_lists where case_key = ?", [case]
        )
        lists = list(map(cases.point_list_from_row, rows))
        former = project.execute("select point, text, chunk from former_quotes where case_key = ?", [case])
        known = [(point, Quote(text, chunk)) for point, text, chunk in former]
        known += [(point.id, quote) for each in lists for point in each.points for quote in point.evidence]
        standing = {(point, quote.text): quote for point, quote in known if quote.chunk not in lost}
        evidence.save_quotes(
            project, {each.key: [_requoted(point, lost, standing) for point in each.points] for each in lists}
        )


def _requoted(point: KeyPoint, lost: set[int], standing: Mapping[tuple[str, str], Quote]) -> KeyPoint:
    quotes = [standing.get((point.id, q.text)) if q.chunk in lost else q for q in point.evidence]
    if None in quotes:  # a review moved one to other words, so the point gets back all that it quoted
        quotes += [quote for (id, _text), quote in standing.items() if id == point.id]
    return replace(point, evidence=tuple(dict.fromkeys(filter(None, quotes))))


@contextmanager
def _without_triggers(project: Project) -> Iterator[None]:
    """They keep labels and rulings from ever being deleted. A rollback brings them back too."""
    triggers = project.execute("select name, sql from sqlite_master where type = 'trigger'").fetchall()
    for name, _sql in triggers:
        project.execute(f"drop trigger {name}")
    yield
    for _name, sql in triggers:
        project.execute(sql)


def _delete(project: Project, schema: Mapping[str, TableSchema], dependents: Dependents) -> None:
    marked = {name for (name,) in project.execute("select distinct name from gone")}
    for table in schema.values():
        references = [each for each in table.references if each.parent in marked]
        if references or table.name in marked:
            project.execute(f"delete from {table.name} where {dependents.condition(table)}")
        for column, parent, is_optional in references:
            if is_optional:
                project.execute(f"update {table.name} set {column} = null where {column} in {gone(parent)}")


def _delete_added(project: Project, added: Iterable[RowChange]) -> None:
    """Rows without keys. A task or an assignment stays while labels still need it."""
    needed = {
        "tasks": "select 1 from labels where task = :name"
        " union all select 1 from judge_versions where task = :name",
        "assignments": "select 1 from labels where case_key = :case_key and rater = :rater",
        "thresholds": "select 1 from labels where rater = :rater and task = :task and score is not null",
    }
    for table, id, _old, _new in added:
        if not (table in needed and project.value(needed[table], id)):
            table_schemas.delete(project, table, id)


def _delete_unused_raters(project: Project, schema: Mapping[str, TableSchema]) -> None:
    naming = [
        (t.name, each.column) for t in schema.values() for each in t.references if each.parent == "raters"
    ]
    for (rater,) in project.execute("select key from shared where name = 'raters'").fetchall():
        uses = (f"select 1 from {t} where {column} = ?" for t, column in naming if t not in _GO_WITH_A_RATER)
        if not any(project.value(sql, [rater]) for sql in uses):
            for table, column in [*naming, ("raters", "key")]:
                project.execute(f"delete from {table} where {column} = ?", [rater])


def _mend_marks(project: Project, schema: Mapping[str, TableSchema]) -> None:
    """SQLite gives the highest deleted keys out again, so nothing may go on pointing at them."""
    marks = [(name, "last_label", "labels") for name in schema if "last_label" in schema[name].columns]
    marks += [("journal", "last_label", "labels"), ("journal", "last_outcome", "judge_outcomes")]
    for table, mark, counted in marks:
        newest = f"(select coalesce(max(key), 0) from {counted})"
        project.execute(f"update {table} set {mark} = {newest} where {mark} > {newest}")
    project.execute(
        f"""update exposures set
            claims = (select json_group_array(value) from json_each(claims)
                where value not in {gone("claims")}),
            points = (select json_group_array(value) from json_each(exposures.points) where value in (
                select json_extract(point.value, '$.id')
                from point_lists, json_each(point_lists.points) as point
                where case_key = exposures.case_key))
            where claims != '[]' or points != '[]'"""
    )


def _left_behind(project: Project) -> list[KeyRange]:
    """The shared rows that stay, so that a later undo can take them once nothing uses them."""
    found = []
    for (table,) in project.execute("select distinct name from shared").fetchall():
        sql = f"select key from shared join {table} using (key) where shared.name = ? order by key"
        for _offset, run in groupby(enumerate(project.execute(sql, [table])), lambda at: at[1][0] - at[0]):
            keys = [key for _place, (key,) in run]
            found.append(KeyRange(table, keys[0], keys[-1]))
    return found
