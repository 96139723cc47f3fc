"""Finding the rows that go with an import: its own, and all that hangs on them.

They are marked in the temporary table `gone`. Foreign keys are followed from the schema, so a new table
needs nothing here. Only what the schema cannot say is spelled out, such as keys inside JSON.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotator.store import Project, journal
from annotator.store.journal import Import, KeyRange
from annotator.store.json_columns import to_json
from annotator.store.table_schemas import TableSchema

# Later imports use these rows without adding them again, so each stays for as long as it is used.
SHARED = ("raters", "chunks", "pool")
_ON_ITEMS = ("labels", "rulings")
QUOTES = """select point_lists.key as list, case_key, json_extract(quote.value, '$.chunk') as chunk
    from point_lists, json_each(points) as point, json_each(point.value, '$.evidence') as quote"""


def gone(table: str) -> str:
    """SQL for the marked keys of a table."""
    return f"(select key from gone where name = '{table}')"


class Dependents:
    """Marks what goes with one import. Its changes to older rows must have been taken back first."""

    def __init__(self, project: Project, schema: Mapping[str, TableSchema], undone: Import) -> None:
        self._project, self._schema, self._undone = project, schema, undone
        self._later = [each.number for each in journal.load(project) if each.number > undone.number]

    def mark_all(self, emptied: Sequence[int]) -> None:
        """`emptied` are the older chunks to which the import had given their text."""
        own = journal.ranges(self._project, self._undone.number)
        self._create_tables([*own, *journal.ranges(self._project, None)])
        for table, first, last in own:
            if table not in SHARED:
                self._mark(table, "key between ? and ?", [first, last])
        versions = f"select rater, task from judge_versions where key in {gone('judge_versions')}"
        self._mark("labels", f"(rater, task) in ({versions})")
        self._mark_chunks(emptied)
        self._mark_what_reviews_changed()
        self._mark_labels_on_lost_points()
        self._mark_copies()
        self._mark_pool()

    def condition(self, table: TableSchema) -> str:
        """SQL that holds for the table's rows that go."""
        if self._is_marked(table):
            return f"{table.primary_key[0]} in {gone(table.name)}"
        needed = (each for each in table.references if not each.is_optional)
        return " or ".join(f'"{each.column}" in {gone(each.parent)}' for each in needed) or "0"

    def _create_tables(self, added: Iterable[KeyRange]) -> None:
        run = self._project.execute
        for name in ("gone", "shared"):
            run(f"create temp table {name} (name text, key integer, primary key (name, key)) without rowid")
        run("create temp table used (case_key, source, answer, primary key (source, case_key)) without rowid")
        for keys in added:
            if keys.table in SHARED:
                run(
                    f"insert or ignore into shared select ?, key from {keys.table} where key between ? and ?",
                    keys,
                )

    def _is_marked(self, table: TableSchema) -> bool:
        """A table that has no keys and no children is cleared by its parents' marks alone."""
        parents = (each.parent for other in self._schema.values() for each in other.references)
        return table.is_numbered or table.name in parents

    def _mark(self, name: str, where: str, parameters: Sequence[Any] = ()) -> None:
        """Mark these rows, and then the rows that refer to them."""
        key = self._schema[name].primary_key[0]
        sql = f"insert or ignore into gone select '{name}', {key} from {name} where {where}"
        if self._project.execute(sql, parameters).rowcount:
            for child in filter(self._is_marked, self._schema.values()):
                for column, parent, is_optional in child.references:
                    if parent == name and not is_optional:
                        self._mark(child.name, f'"{column}" in {gone(name)}')

    def _mark_chunks(self, emptied: Sequence[int]) -> None:
        """A corpus file's chunks go. A chunk that came with a run stays if a later import has it too."""
        run, ours = self._project.execute, "(select key from shared where name = 'chunks')"
        run(  # a log's chunks are added when it is unpacked, which is after its import
            "insert or ignore into shared select 'chunks', chunk from pool join log_chunks using (chunk)"
            f" where key in {gone('pool')}"
        )
        run("insert or ignore into gone select 'emptied', value from json_each(?)", [to_json(emptied)])
        self._find_uses(f"chunk in {ours} or chunk in {gone('emptied')}")
        kept = {
            c.id["key"] for n in self._later for c in journal.changes(self._project, n) if c.table == "chunks"
        }
        listed = run(f"select key from chunks where listed and key in {ours}").fetchall()
        used = {key for (key,) in run("select source from used")} | self._chunks_named_later()
        going = [key for (key,) in listed if key not in kept]
        self._mark(
            "chunks",
            f"key in {ours} and key not in (select value from json_each(?))",
            [to_json(list((kept | used).difference(going)))],
        )
        # An answer cannot do without its passages. It is a later import's, which then stands in the way.
        self._mark("answers", f"key in (select answer from used where source in {gone('chunks')})")
        for table, first, last in self._later_ranges():
            if table == "answers":
                uses = f"select answer from used where source in {gone('emptied')}"
                self._mark("answers", f"key between ? and ? and key in ({uses})", [first, last])
        self._mark(
            "labels",
            f"chunk in {gone('emptied')} and key > ? and origin not in ('fallback', 'suggested')",
            [self._undone.last_label],
        )

    def _later_ranges(self) -> list[KeyRange]:
        return [keys for number in self._later for keys in journal.ranges(self._project, number)]

    def _find_uses(self, entries: str) -> None:
        """In the cases that have such entries in their pool, note the newest answer that uses each source."""
        staying = f"""select key, case_key, stages from answers where key not in {gone("answers")}
            and case_key in (select case_key from pool where {entries} or key in (
                select key from shared where name = 'pool'))"""
        self._project.execute(
            f"""with staying as ({staying}), uses (case_key, source, answer) as (
                    select case_key, iif(hit.type = 'object', json_extract(hit.value, '$.source'), hit.value),
                        staying.key
                    from staying, json_each('["retrieved", "reranked", "context", "citations"]') as stage,
                        json_each(stages, '$.' || stage.value) as hit
                    union all
                    select case_key, cited.value, staying.key
                    from staying join claims on answer = staying.key, json_each(citations) as cited)
                insert into used select case_key, source, max(answer) from uses
                where source is not null group by 1, 2"""
        )

    def _chunks_named_later(self) -> set[int]:
        """Those that later imports have graded or quoted."""
        queries = {
            "labels": "select distinct chunk from labels where key between ? and ? and origin != 'judge'",
            "point_lists": f"select chunk from ({QUOTES}) where list between ? and ?",
        }
        later = self._later_ranges()
        found = (self._project.execute(queries[table], keys) for table, *keys in later if table in queries)
        return {chunk for rows in found for (chunk,) in rows if chunk}

    def _mark_what_reviews_changed(self) -> None:
        """What people said of evidence in a corpus version holds only for that version."""
        for table, field in [("labels", "labels"), ("rulings", "rulings"), ("point_lists", "point_list")]:
            self._mark(
                table,
                f"""(key, case_key) in (select made.value, case_key from evidence_reviews as review,
                    json_each(detail, '$.changes.{field}') as made
                    where review.key in {gone("evidence_reviews")})""",
            )

    def _mark_labels_on_lost_points(self) -> None:
        for table in _ON_ITEMS:
            self._mark(
                table,
                f"""point is not null
                    and case_key in (select case_key from point_lists where key in {gone("point_lists")})
                    and not exists (
                        select 1 from point_lists as list, json_each(list.points) as kept
                        where list.case_key = {table}.case_key and list.key not in {gone("point_lists")}
                        and json_extract(kept.value, '$.id') = {table}.point)""",
            )

    def _mark_copies(self) -> None:
        """A later corpus version copies grades, and a later sheet copies what it omits of a list."""
        for table, copy, original in [
            ("labels", "origin = 'carried'", "chunk is not null and answer is null and origin != 'judge'"),
            ("point_lists", "state = 'fallback'", "state = 'fallback'"),
        ]:
            first = f"select case_key, min(key) as key from {table} where key in {gone(table)} and {original}"
            self._mark(
                table,
                f"""key in (select later.key from ({first} group by 1) as first join {table} as later
                    on later.case_key = first.case_key and later.key > first.key where {copy})""",
            )

    def _mark_pool(self) -> None:
        """A passage that stays in the project stays in a case too, if anything there still names it."""
        named = " and ".join(
            f"""not exists (select 1 from {table} where case_key = pool.case_key and key not in {gone(table)}
                and (chunk = pool.chunk or doc = pool.doc))"""
            for table in _ON_ITEMS
        )
        self._mark(
            "pool",
            f"""key in (select key from shared where name = 'pool') and key not in {gone("pool")}
                and added_by is null
                and not exists (
                    select 1 from used where source = +coalesce(chunk, doc) and case_key = +pool.case_key)
                and not exists (
                    select 1 from ({QUOTES}) as quote where quote.case_key = pool.case_key
                    and quote.chunk = pool.chunk and list not in {gone("point_lists")})
                and {named}""",
        )
