"""Handing a run's answers and passages to the experts. A later run asks nothing until the lead does this."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from annotator.errors import Refused
from annotator.language import _
from annotator.model.items import passages_to_grade
from annotator.model.records import Answer, Ask, Dossier, Item, Rater, Run, Source, Step
from annotator.store import Project, asks, cases, dossiers, runs

TOP = 5  # how many of a run's results count as its top passages

Answers = list[tuple[Dossier, Answer]]


@dataclass
class Work:
    """What would be asked, by case. Its cost can be counted before it is handed out."""

    passages: dict[int, list[Source]] = field(default_factory=lambda: defaultdict(list))
    asks: dict[int, list[Ask]] = field(default_factory=lambda: defaultdict(list))

    def hand_out(self, project: Project) -> None:
        cases.add_to_pool(
            project, {(case, s): True for case, sources in self.passages.items() for s in sources}
        )
        asks.add(project, [ask for of_case in self.asks.values() for ask in of_case])


def answers_of(project: Project, run: Run, keys: Collection[int] | None = None) -> Answers:
    loaded = dossiers.load(
        project, runs.answered_cases(project, run.key) if keys is None else keys, runs=[run.key]
    )
    return [
        (dossier, answer) for dossier in loaded for answer in dossier.answers if answer.run.key == run.key
    ]


def top_passages(answer: Answer, depth: int) -> list[Source]:
    ranked = answer.retrieved if answer.reranked is None else answer.reranked
    return [hit.source for hit in ranked[:depth]]


def new_top_passages(answers: Answers, depth: int = TOP) -> Work:
    return Work(
        {d.case.key: [s for s in top_passages(answer, depth) if s not in d.pool] for d, answer in answers}
    )


def everything(answers: Iterable[tuple[Dossier, Answer]]) -> Work:
    work = Work()
    for dossier, answer in answers:
        case = dossier.case.key
        work.passages[case] += [source for source in passages_to_grade(answer) if source not in dossier.pool]
        if answer.text is not None and (whole := Ask(Step(case, answer.key))) not in dossier.asks:
            work.asks[case].append(whole)
    return work


def changed_cases(answers: Answers) -> Work:
    """The cases whose answer has other words than every answer that people were given."""
    return everything(
        (dossier, answer)
        for dossier, answer in answers
        if all(other.text != answer.text for other in dossier.answers if other.key != answer.key)
    )


CHOICES: dict[str, Callable[[Answers], Work]] = {
    "passages": new_top_passages,
    "changed": changed_cases,
    "all": everything,
}


def ask(project: Project, run: Run, choice: str = "all") -> None:
    _check_can_be_asked(run)
    if choice not in CHOICES:
        raise Refused(_("“%(name)s” is not one of: %(known)s.", name=choice, known=", ".join(CHOICES)))
    with project.writing():
        CHOICES[choice](answers_of(project, run)).hand_out(project)


def ask_all(project: Project, run: Run, keys: Collection[int] | None = None) -> None:
    """Ask about the run's answers and passages, in all cases or in these."""
    _check_can_be_asked(run)
    with project.writing():
        everything(answers_of(project, run, keys)).hand_out(project)


def ask_items(project: Project, items: Collection[Item], chosen_by: Rater) -> None:
    """Ask one person about each item, first. A judge's labels chose them, so they stay out of verdicts."""
    work = Work()
    for item in items:
        work.asks[item.case].append(Ask(item.step, item.task, item, first=True, chosen_by=chosen_by.key))
        if not item.answer and item.source is not None:
            work.passages[item.case].append(item.source)
    with project.writing():
        work.hand_out(project)


def _check_can_be_asked(run: Run) -> None:
    if run.is_log:
        raise Refused(_("“%(name)s” is a log. Pick cases from it, or draw a check.", name=run.name))
    if run.retired:
        raise Refused(_("“%(name)s” is retired. Restore it first.", name=run.name))
