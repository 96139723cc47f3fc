"""Logs and their traces.

A trace is stored packed: one small row to browse, and one record with all that the file said. It is unpacked
into a hidden case with an answer only when its log is judged, scored or checked.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import starmap
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode

from annotator.model.records import Item, Run
from annotator.store import Project, labels, runs
from annotator.store.json_columns import to_json
from annotator.text.repeats import THEN

Feedback = Literal["liked", "disliked"]
_CHOSEN = "in (select value from json_each(?))"
_COLUMNS = (
    "key, log, fold, wording, feedback, day, case_key, id, gist, source, slices, question, fields, answer"
)


class Log(Struct, frozen=True):
    run: Run
    size: int
    digest: str
    fields: dict[str, list[str]]  # each with its values, or with none if it has many
    citation_pattern: str | None
    citation_numbers: str | None


class Trace(Struct, gc=False):
    key: int
    log: int
    fold: int
    wording: int
    feedback: Feedback | None
    day: str | None
    case: int | None
    id: str
    gist: str
    source: str | None
    slices: list[str]
    question: str
    fields: dict[str, str]
    answer: str | None

    @property
    def is_follow_up(self) -> bool:
        return THEN in self.gist


class Fold(NamedTuple):
    """A question with its repeats and near repeats, among the traces that a filter lets through."""

    key: int
    traces: int
    disliked: int
    shown: int  # the key of the trace that stands for it: a disliked one, in the commonest words
    gist: str
    source: str | None


class LabelFilter(NamedTuple):
    judge: int
    task: str
    value: str


class Filter(NamedTuple):
    text: str = ""  # every word is in the question, the answer or the id
    feedback: str = ""  # liked, disliked or none
    since: str = ""
    until: str = ""
    field: str = ""
    value: str = ""  # without one, any value of the field
    slice: str = ""
    label: LabelFilter | None = None
    fold: int = 0


def load(project: Project) -> dict[int, Log]:
    known = runs.load(project)
    rows = project.execute("select run, size, digest, fields, citation_pattern, citation_numbers from logs")
    return {
        run: Log(known[run], size, digest, decode(fields), *rest) for run, size, digest, fields, *rest in rows
    }


def add(project: Project, log: Log) -> None:
    project.execute(
        "insert into logs values (?, ?, ?, ?, ?, ?)",
        [log.run.key, log.size, log.digest, to_json(log.fields), log.citation_pattern, log.citation_numbers],
    )


def add_traces(project: Project, log: int, traces: list[Trace], records: Iterable[str]) -> None:
    """They get their keys here, in order."""
    first = project.value("select coalesce(max(key), 0) + 1 from traces")
    project.execute_many(
        f"insert into traces ({_COLUMNS}) values (?, ?, ?, ?, ?, ?, null, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                n,
                log,
                t.fold,
                t.wording,
                t.feedback,
                t.day,
                t.id,
                t.gist,
                t.source,
                to_json(t.slices),
                t.question,
                to_json(t.fields),
                t.answer,
            )
            for n, t in enumerate(traces, first)
        ),
    )
    project.execute_many("insert into trace_records values (?, ?)", enumerate(records, first))


def traces(project: Project, keys: Collection[int]) -> list[Trace]:
    """In the order of `keys`."""
    found = {}
    for row in project.execute(f"select {_COLUMNS} from traces where key {_CHOSEN}", [to_json(list(keys))]):
        values = [*row[:10], decode(row[10]), row[11], decode(row[12]), row[13]]
        found[row[0]] = Trace(*values)
    return [found[key] for key in keys if key in found]


def record(project: Project, trace: int) -> str:
    return str(project.value("select record from trace_records where trace = ?", [trace]))


def add_passages(project: Project, log: int, texts: Iterable[str]) -> dict[str, int]:
    """Store each text once, and give its key."""
    first = project.value("select coalesce(max(key), 0) + 1 from trace_passages")
    keys = {text: key for key, text in enumerate(dict.fromkeys(texts), first)}
    project.execute_many("insert into trace_passages values (?, ?, ?)", ((keys[t], log, t) for t in keys))
    return keys


def passages(project: Project, keys: list[int | None]) -> dict[int | None, str]:
    return dict(project.execute(f"select key, text from trace_passages where key {_CHOSEN}", [to_json(keys)]))


def packed(project: Project, log: int, most: int = -1) -> list[int]:
    sql = "select key from traces indexed by traces_packed where log = ? and case_key is null limit ?"
    return [key for (key,) in project.execute(sql, [log, most])]


def unusable(project: Project, log: int) -> list[int]:
    """The traces that could not be unpacked."""
    return [key for (key,) in project.execute("select key from traces where log = ? and case_key = 0", [log])]


def set_unpacked(project: Project, cases: Mapping[int, int]) -> None:
    project.execute_many("update traces set case_key = ?2 where key = ?1", cases.items())


def set_picked(project: Project, cases: Mapping[int, int]) -> None:
    project.execute_many("insert into picked_traces values (?, ?)", cases.items())


def hide_chunks(project: Project, first: int) -> None:
    """Keep the chunks from this key on out of the search."""
    project.execute("insert or ignore into log_chunks select key from chunks where key >= ?", [first])
    project.execute("delete from unindexed where chunk >= ?", [first])


def set_slices(project: Project, log: int, slices: Mapping[str, list[str]], field: str) -> None:
    """Give each trace the slices that its value of the field stands for."""
    rows = project.execute("select key, case_key, fields from traces where log = ?", [log]).fetchall()
    given = [(to_json(slices.get(decode(fields).get(field), [])), key, case) for key, case, fields in rows]
    project.execute_many("update traces set slices = ? where key = ?", (row[:2] for row in given))
    project.execute_many("update cases set slices = ? where key = ?", (row[::2] for row in given if row[2]))


def slices(project: Project, log: int) -> list[str]:
    rows = project.execute("select distinct slices from traces where log = ?", [log])
    return sorted({name for (names,) in rows for name in decode(names)})


def folds(project: Project, log: int, chosen: Filter) -> list[Fold]:
    """The most often asked come first."""
    where, parameters = _where(log, chosen)
    # SQLite takes the plain columns from the row that has the maximum.
    rows = project.execute(
        f"""select fold, count(*), count(nullif(feedback is 'disliked', 0)), key, gist, source,
            max(((feedback is 'disliked') << 60) + (wording << 36) + key) from traces where {where}
            group by fold order by 2 desc, 1""",
        parameters,
    )
    return [Fold(*row[:6]) for row in rows]


def matching(project: Project, log: int, chosen: Filter) -> list[int]:
    where, parameters = _where(log, chosen)
    return [
        key for (key,) in project.execute(f"select key from traces where {where} order by key", parameters)
    ]


def folds_with_cases(project: Project, log: int, by_gist: Mapping[str, int]) -> dict[int, int]:
    """By fold, the case that was picked from it or that asks the same. `by_gist` holds every case."""
    sql = "select fold, picked.case_key from picked_traces as picked cross join traces on key = trace"
    picked = dict(project.execute(f"{sql} where log = ?", [log]))
    sql = f"select fold, gist from traces where log = ? and gist {_CHOSEN}"
    return picked | {
        fold: by_gist[gist] for fold, gist in project.execute(sql, [log, to_json(list(by_gist))])
    }


# A judge's last word on each item of a log. A score counts as "pass" or "fail" once it has a threshold.
_JUDGED = f"""select {labels.ITEM_COLUMNS}, rater, max(labels.key), coalesce(value, (
        select case when score is null then null
        when iif(lower_is_better, score <= threshold, score >= threshold) then 'pass' else 'fail' end
        from thresholds where rater = labels.rater and task = labels.task)) as said
    from labels where origin = 'judge' and case_key in ({{cases}}) and {{narrowed}}
    group by case_key, rater, task, answer, claim, chunk, doc, point"""
_OF_LOG = "select key from cases where log = :log"
_BY_JUDGE = "rater = :judge and task = :task"


def judge_labels_given(project: Project, log: int) -> list[LabelFilter]:
    """The labels that a log can be filtered by. This says nothing of any single trace."""
    rows = project.execute(
        f"select distinct rater, task, value from labels where origin = 'judge' and case_key in ({_OF_LOG})",
        {"log": log},
    )
    scored = set(project.execute("select rater, task from thresholds"))
    return sorted(
        {
            LabelFilter(judge, task, value)
            for judge, task, given in rows
            for value in ([given] if given else ["fail", "pass"] if (judge, task) in scored else [])
        }
    )


def items_labelled(project: Project, cases: Collection[int], label: LabelFilter) -> list[Item]:
    """The items that made these hidden cases match. Showing them goes through `blindness`."""
    judged = _JUDGED.format(cases="select value from json_each(:cases)", narrowed=_BY_JUDGE)
    parameters = label._asdict() | {"cases": to_json(list(cases))}
    rows = project.execute(f"select * from ({judged}) where said = :value", parameters)
    return list(starmap(Item, (row[:6] for row in rows)))


def _where(log: int, chosen: Filter) -> tuple[str, dict[str, Any]]:
    parameters: dict[str, Any] = chosen._asdict() | {"log": log}
    tests = {
        "feedback": "coalesce(feedback, 'none') = :feedback",
        "since": "day >= :since",
        "until": "day <= :until",
        "field": "exists (select 1 from json_each(fields) where key = :field and :value in ('', value))",
        "slice": ":slice in (select value from json_each(slices))",
        "fold": "fold = :fold",
    }
    clauses = ["log = :log", *(test for name, test in tests.items() if parameters[name])]
    for number, word in enumerate(chosen.text.replace("\0", " ").split()[:20]):
        parameters[f"word{number}"] = word
        parameters[f"like{number}"] = "%" + "".join(f"\\{letter}" for letter in word[:200]) + "%"
        like = f"like :like{number} escape '\\'"
        clauses.append(f"(question {like} or answer {like} or id = :word{number})")
    if label := chosen.label:
        judged = _JUDGED.format(cases=_OF_LOG, narrowed=_BY_JUDGE)
        clauses.append(f"case_key in (select case_key from ({judged}) where said = :said)")
        parameters |= {"judge": label.judge, "task": label.task, "said": label.value}
    return " and ".join(clauses), parameters
