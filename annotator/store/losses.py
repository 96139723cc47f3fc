"""Counting what an import brought, and what goes when it is undone."""

from collections import Counter
from dataclasses import dataclass, field

from annotator.store import Project, journal, labels
from annotator.store.dependents import QUOTES, gone
from annotator.store.journal import Import, RowChange
from annotator.store.json_columns import to_json

_COUNTED = ("cases", "traces", "chunks", "answers", "point_lists", "labels", "rulings", "judge_versions")
_BETWEEN = "key between :first and :last"
_NAMES = {  # by table: what its new rows belong to
    "corpora": f"select version from corpora where {_BETWEEN}",
    "runs": f"select name from runs where {_BETWEEN}",
    "answers": f"select name from runs where key in (select run from answers where {_BETWEEN})",
    "raters": f"select name from raters where kind != 'file' and {_BETWEEN}",
    "labels": f"select name from raters where kind != 'file' "
    f"and key in (select rater from labels where {_BETWEEN})",
}


@dataclass
class Contents:
    counts: Counter[str] = field(default_factory=Counter)  # rows by table, and `changed` for older cases
    names: set[str] = field(default_factory=set)  # of its runs, raters and corpus versions


@dataclass
class Losses:
    own: Contents
    own_labels: dict[str, int]  # people's labels in the file itself, by name
    # People's work since the import, by name.
    labels: dict[str, int]
    rulings: dict[str, int]
    point_lists: dict[str, int]
    judge_labels: int  # given since the import
    quoting_lists: int  # lists of key points that stay, and quote a chunk that goes
    case_ids: set[str]  # the cases whose exported gold may hold some of it
    prompts: list[str]  # judges whose prompts quote a case that it touched
    is_in_guideline: bool
    picked_cases: int  # copies of a log's traces
    shared_chunks: int = 0

    @property
    def of_people(self) -> int:
        return sum(sum(counts.values()) for counts in (self.labels, self.rulings, self.point_lists))


def contents(project: Project, number: int) -> Contents:
    found = Contents()
    for table, first, last in journal.ranges(project, number):
        if table in _COUNTED:
            found.counts[table] += last - first + 1
        if table in _NAMES:
            found.names.update(
                name for (name,) in project.execute(_NAMES[table], {"first": first, "last": last})
            )
    for table in ("cases", "chunks"):
        sql = "select count(*) from journal_changes where import = ? and name = ?"
        found.counts[f"changed {table}"] = project.value(sql, [number, table])
    return found


def count_losses(project: Project, undone: Import, restored: list[RowChange]) -> Losses:
    """Count the rows that `Dependents` has marked."""
    own = {table: (first, last) for table, first, last in journal.ranges(project, undone.number)}

    def since(table: str) -> str:
        first, last = own.get(table, (0, 0))
        return f"from {table} where key in {gone(table)} and key not between {first} and {last}"

    def by_person(sql: str) -> dict[str, int]:
        joined = f"select name, count(*) from ({sql}) join raters on key = rater where kind = 'person'"
        return dict(project.execute(f"{joined} group by 1 order by 2 desc, 1"))

    item = labels.ITEM_COLUMNS
    changed = to_json([change.id["key"] for change in restored if change.table == "cases"])
    with_text = f"""select key from {gone("cases")} union select value from json_each(:changed)
        union select case_key from point_lists where key in {gone("point_lists")}
        union select case_key from pool
            where asked and (chunk in {gone("chunks")} or chunk in {gone("emptied")})
        union select case_key from asks where key in {gone("asks")}
        union select case_key from labels where key in {gone("labels")} and origin != 'judge'"""
    touched = {"changed": changed}
    quoting = f"""select distinct name from judge_versions, json_each(left_out) where value in ({with_text})
        and at >= :at"""
    in_guideline = f"select 1 from exposures where viewer = 0 and case_key in ({with_text}) and at >= :at"
    return Losses(
        own=contents(project, undone.number),
        own_labels=by_person(
            "select rater from labels where key between {} and {}".format(*own.get("labels", (0, 0)))
        ),
        labels=by_person(f"select distinct rater, {item} {since('labels')} and value is not null"),
        rulings=by_person(f"select distinct lead as rater, {item} {since('rulings')}"),
        point_lists=by_person(f"select distinct rater, case_key {since('point_lists')}"),
        judge_labels=project.value(f"select count(*) {since('labels')} and origin = 'judge'"),
        quoting_lists=project.value(
            f"select count(distinct case_key) from ({QUOTES})"
            f" where chunk in {gone('chunks')} and list not in {gone('point_lists')}"
        ),
        case_ids={
            id for (id,) in project.execute(f"select id from cases where key in ({with_text})", touched)
        },
        prompts=[name for (name,) in project.execute(quoting, touched | {"at": undone.at})],
        picked_cases=project.value(f"select count(*) from picked_traces where trace in {gone('traces')}"),
        is_in_guideline=bool(project.value(in_guideline, touched | {"at": undone.at})),
    )
