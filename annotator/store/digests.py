"""Digests of the text that a person sees when they label an item.

Keys are only row numbers: after a backup is restored, the next import gives the same ones to other text.
A page therefore sends the digest with each change, and the change is refused if it no longer fits.
"""

from collections.abc import Iterable

from annotator.model.records import Item, Step, text_hash
from annotator.store import Project, cases


def of_step(project: Project, step: Step) -> str:
    """Of the conversation, the question and, in step 2, the answer and the passages that the system saw."""
    texts = project.execute(
        """select question, asker, history, answers.text, (
               select group_concat(coalesce(hash, value)) from json_each(stages, '$.context')
               left join chunks on chunks.key = value)
           from cases left join answers on answers.key = ? and case_key = cases.key where cases.key = ?""",
        [step.answer, step.case],
    ).fetchone()
    return text_hash(repr((step.case, step.answer, texts)))


def of_item(project: Project, item: Item, step_digest: str) -> str:
    """Of the item's step, and of its claim, passage and key point."""
    texts = project.execute(
        "select (select text from claims where key = ?),"
        " (select coalesce(hash, id) from chunks where key = ?)",
        [item.claim, cases.source_columns(item.source)[0]],
    ).fetchone()
    point = item.point and next(iter(_wordings(project, item.case, item.point)), None)
    return text_hash(repr((step_digest, texts, point)))


def _wordings(project: Project, case: int, point_id: str) -> Iterable[str]:
    """The key point's text in each list that has it, newest first."""
    sql = f"select {cases.POINT_LIST_COLUMNS}, key from point_lists where case_key = ? order by key desc"
    lists = map(cases.point_list_from_row, project.execute(sql, [case]))
    return (point.text for points in lists for point in points.points if point.id == point_id)
