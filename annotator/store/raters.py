"""People and judges, people's sign-in links, and where a judge's scores pass."""

from collections.abc import Iterable

from msgspec.json import decode

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Rater, Threshold
from annotator.store import Project
from annotator.store.json_columns import to_json

CASE_FILE = "(case file)"  # the rater behind the gold fields of case files


def load(project: Project) -> dict[int, Rater]:
    return {row[0]: Rater(*row) for row in project.execute("select * from raters")}


def named(project: Project, name: str) -> Rater | None:
    row = project.execute("select * from raters where name = ?", [name]).fetchone()
    return Rater(*row) if row else None


def ensure(project: Project, name: str, kind: str) -> Rater:
    project.execute("insert or ignore into raters (name, kind) values (?, ?)", [name, kind])
    rater = named(project, name)
    if rater is None or rater.kind != kind:
        raise Refused(_("A person and a judge cannot share the name “%(name)s”.", name=name))
    return rater


def make_lead(project: Project, rater: int) -> None:
    project.execute("update raters set lead = 1 where key = ?", [rater])


def add_link(project: Project, rater: int, link_hash: str) -> None:
    project.execute("insert into links values (?, ?)", [link_hash, rater])


def revoke(project: Project, rater: int) -> None:
    project.execute("delete from links where rater = ?", [rater])
    project.execute("update raters set lead = 0 where key = ?", [rater])
    save_specialties(project, rater, [])


def by_link(project: Project, link_hash: str, session: str = "") -> Rater | None:
    row = project.execute(
        "select raters.* from links join raters on key = rater"
        " where hash = ? and not exists (select 1 from signed_out where session = ?)",
        [link_hash, session],
    ).fetchone()
    return Rater(*row) if row else None


def sign_out(project: Project, session: str) -> None:
    with project.writing():
        project.execute("insert or ignore into signed_out values (?)", [session])


def with_links(project: Project) -> set[int]:
    return {rater for (rater,) in project.execute("select rater from links")}


def specialties(project: Project) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for rater, name in project.execute("select rater, slice from specialists"):
        found.setdefault(rater, []).append(name)
    return found


def save_specialties(project: Project, rater: int, slices: Iterable[str]) -> None:
    project.execute("delete from specialists where rater = ?", [rater])
    project.execute_many("insert into specialists values (?, ?)", ((rater, name) for name in set(slices)))


def thresholds(project: Project) -> dict[tuple[int, str], Threshold]:
    """By judge and task."""
    rows = project.execute("select rater, task, threshold, lower_is_better from thresholds")
    return {(rater, task): Threshold(value, bool(lower)) for rater, task, value, lower in rows}


def save_threshold(
    project: Project, judge: int, task: str, threshold: Threshold, tuned_on: list[int]
) -> None:
    row = [judge, task, *threshold, to_json(tuned_on)]
    project.execute("insert or replace into thresholds values (?, ?, ?, ?, ?)", row)


def tuning_of_thresholds(project: Project) -> list[tuple[int, str, list[int]]]:
    """Each threshold's judge and task, with the cases that it was tuned on."""
    rows = project.execute("select rater, task, tuned_on from thresholds")
    return [(judge, task, decode(cases)) for judge, task, cases in rows]
