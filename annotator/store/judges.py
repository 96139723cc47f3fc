"""Judge versions, and the cases that each may not be measured on."""

from typing import Any, NamedTuple

from msgspec.json import decode
from msgspec.structs import asdict

from annotator.model.records import Dossier, Item
from annotator.store import Project, cases, labels, raters
from annotator.store.json_columns import to_json


class Example(NamedTuple):
    """A ruling as a prompt quotes it."""

    item: Item
    text: str


class Rubric(NamedTuple):
    """All that makes a judge the version that it is."""

    model: str
    temperature: float
    prompt: str
    guideline: int
    fields: list[str]
    extra_body: dict[str, Any]
    examples: list[Example]
    reply_rules: str  # kept here, so that an upgrade of annotator changes no judge


class Version(NamedTuple):
    name: str
    task: str
    number: int
    rubric: Rubric
    rater: int = 0
    at: str = ""
    key: int = 0  # 0 until it is saved

    @property
    def title(self) -> str:
        """The name that its labels stand under."""
        return self.name if self.number == 1 else f"{self.name} v{self.number}"


def load(project: Project) -> dict[int, Version]:
    sql = "select name, task, number, rubric, rater, at, key from judge_versions order by key"
    return {row[-1]: Version._make((*row[:3], _rubric(row[3]), *row[4:])) for row in project.execute(sql)}


def _rubric(stored: str) -> Rubric:
    fields = decode(stored)
    return Rubric(
        **fields | {"examples": [Example(Item(**each["item"]), each["text"]) for each in fields["examples"]]}
    )


def add(project: Project, version: Version, left_out: list[int], tuned_on: list[int] | None) -> Version:
    rater = raters.ensure(project, version.title, "judge")
    examples = [{"item": asdict(each.item), "text": each.text} for each in version.rubric.examples]
    rubric = version.rubric._asdict() | {"examples": examples}
    key = project.execute(
        "insert into judge_versions (name, task, number, rater, rubric, left_out, tuned_on)"
        " values (?, ?, ?, ?, ?, ?, nullif(?, 'null'))",
        [*version[:3], rater.key, *map(to_json, (rubric, left_out, tuned_on))],
    ).lastrowid
    return load(project)[key or 0]


def exclusions(project: Project) -> list[tuple[int, str, list[int], list[int] | None]]:
    """Each version's rater and task, the cases that its prompt quotes, and those that it was tuned on."""
    rows = project.execute("select rater, task, left_out, coalesce(tuned_on, 'null') from judge_versions")
    return [(rater, task, decode(left_out), decode(tuned)) for rater, task, left_out, tuned in rows]


def labelled_cases(project: Project, tasks: list[str]) -> set[int]:
    """The cases in which anyone but a judge has given a value under one of these tasks."""
    rows = project.execute(
        f"""with chosen as (select value from json_each(:tasks))
           select case_key from labels where case_key in (select value from json_each(:cases))
           and {labels.BY_PEOPLE} and origin != 'suggested' and task in chosen
           union select case_key from rulings where task in chosen""",
        {"tasks": to_json(tasks), "cases": to_json([*cases.to_label(project), *cases.retired(project)])},
    )
    return {case for (case,) in rows}


def cases_with_rulings(project: Project, task: str) -> set[int]:
    return {case for (case,) in project.execute("select case_key from rulings where task = ?", [task])}


def latest_labels(
    project: Project, version: Version, dossier: Dossier
) -> dict[Item, tuple[str | None, str | None]]:
    """The version's last value for each of a case's items, and the digest of what it was shown."""
    rows = project.execute(
        f"select {labels.ITEM_COLUMNS}, value, json_extract(detail, '$.asked') from labels"
        " where case_key = ? and origin = 'judge' and rater = ? and task = ?"
        " and (answer is null or answer in (select value from json_each(?))) order by key",
        [dossier.case.key, version.rater, version.task, to_json([each.key for each in dossier.answers])],
    )
    return {Item(*row[:6]): row[6:] for row in rows}
