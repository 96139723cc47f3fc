"""What blindness must remember of the cases, answers and judges that an undo has removed."""

import re
from collections import defaultdict
from collections.abc import Iterable

from annotator.model.records import text_hash
from annotator.store import Project, cases
from annotator.store.json_columns import to_json


def _define_digest(project: Project) -> None:
    project.db.conn.create_function("digest", -1, lambda *texts: text_hash(repr(texts)), deterministic=True)


def keep(project: Project, which: str) -> None:
    """Remember the exposures whose keys this query selects, by the text of their steps."""
    _define_digest(project)
    project.execute(
        f"""insert or ignore into former_exposures
            select digest(question, answers.text), viewer, judge from exposures
            join cases on cases.key = exposures.case_key left join answers on answers.key = answer
            where exposures.key in ({which}) and (answer is null or answers.text is not null)"""
    )


def apply_to_new_steps(project: Project) -> None:
    """Add temporary triggers that give a new case or answer the exposures that its text once had."""
    if not project.value("select 1 from former_exposures"):
        return
    _define_digest(project)
    question = "(select question from cases where key = new.case_key)"
    for table, step, texts in [
        ("cases", "new.key, null", "new.question, null"),
        ("answers", "new.case_key, new.key", f"{question}, new.text"),
    ]:
        project.execute(
            f"""create temp trigger expose_{table} after insert on main.{table} begin
                insert into exposures (case_key, answer, viewer, judge, claims, points, last_label)
                select {step}, viewer, judge, '[]', '[]', (select coalesce(max(key), 0) from labels)
                from former_exposures where digest = digest({texts}); end"""
        )


def case_digests(project: Project, keys: Iterable[int]) -> dict[int, str]:
    sql = "select key, id from cases where key in (select value from json_each(?))"
    # A case that was reworded is retired as "id~1", and stays tuned like its copy.
    return {
        key: text_hash(re.sub(r"~\d+$", "", id)) for key, id in project.execute(sql, [to_json(list(keys))])
    }


def add_tuning(project: Project, judge: str, task: str, digests: Iterable[str]) -> None:
    rows = ((judge, task, digest) for digest in digests)
    project.execute_many("insert or ignore into tuned_cases values (?, ?, ?)", rows)


def tuning(project: Project) -> dict[tuple[int, str], list[int]]:
    """By judge and task, the cases that an import or an undo has made it count as tuned on."""
    sql = "select key, task, case_digest from tuned_cases join raters on name = judge"
    rows, found = project.execute(sql).fetchall(), defaultdict[tuple[int, str], list[int]](list)
    digests = case_digests(project, [*cases.to_label(project), *cases.retired(project)]) if rows else {}
    keys = defaultdict(list)
    for key, digest in digests.items():
        keys[digest].append(key)
    for judge, task, digest in rows:
        if digest in keys:
            found[judge, task] += keys[digest]
    return found
