"""Handing a run's answers and passages to the experts. A later run asks nothing until the lead does this."""

from collections.abc import Collection, Iterable, Iterator

from annotator.errors import Refused
from annotator.language import _
from annotator.model.items import passages_to_grade
from annotator.model.records import Answer, Ask, Dossier, Item, Rater, Run, Source, Step
from annotator.store import Project, asks, cases, dossiers, runs


def answers_of(
    project: Project, run: Run, keys: Collection[int] | None = None
) -> Iterator[tuple[Dossier, Answer]]:
    for dossier in dossiers.load(
        project, runs.answered_cases(project, run.key) if keys is None else keys, runs=[run.key]
    ):
        yield from ((dossier, answer) for answer in dossier.answers if answer.run.key == run.key)


def ask_all(project: Project, run: Run, keys: Collection[int] | None = None) -> None:
    """Ask about the run's answers and passages, in all cases or in these."""
    _check_is_no_log(run)
    with project.writing():
        answers = list(answers_of(project, run, keys))
        _add_to_pools(project, ((d, passages_to_grade(answer)) for d, answer in answers))
        asks.add(project, [Ask(Step(d.case.key, a.key)) for d, a in answers if a.text is not None])


def ask_top_passages(project: Project, run: Run, depth: int) -> None:
    """Ask only about the passages that the run ranks first. Their cases are handed out before others."""
    _check_is_no_log(run)
    with project.writing():
        new = [
            (d, [s for s in top_passages(a, depth) if s not in d.pool]) for d, a in answers_of(project, run)
        ]
        _add_to_pools(project, new)
        cases.put_first(project, (dossier.case.key for dossier, sources in new if sources))


def ask_items(project: Project, items: Collection[Item], chosen_by: Rater) -> None:
    """Ask one person about each of these items, first.

    A judge's labels chose them, so they stay out of verdicts.
    """
    with project.writing():
        sources = {(i.case, i.source): True for i in items if not i.answer and i.source is not None}
        cases.add_to_pool(project, sources)
        asks.add(project, [Ask(item.step, item.task, item, True, chosen_by=chosen_by.key) for item in items])


def top_passages(answer: Answer, depth: int) -> list[Source]:
    ranked = answer.retrieved if answer.reranked is None else answer.reranked
    return [hit.source for hit in ranked[:depth]]


def _add_to_pools(project: Project, wanted: Iterable[tuple[Dossier, Iterable[Source]]]) -> None:
    cases.add_to_pool(
        project, {(d.case.key, s): True for d, sources in wanted for s in sources if s not in d.pool}
    )


def _check_is_no_log(run: Run) -> None:
    if run.is_log:
        raise Refused(_("“%(name)s” is a log. Pick cases from it, or draw a check.", name=run.name))
