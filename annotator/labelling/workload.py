"""How many questions are left for people, and how many more a run would cost."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from annotator.labelling.questionnaire import Questionnaire
from annotator.model.gold import Gold, final_gold
from annotator.model.records import Ask, Dossier, Item, Rater, Step
from annotator.model.tasks import NOT_FACTUAL, UNSURE, Task
from annotator.store import Project, assignments, cases, dossiers, raters, tasks
from annotator.team.asking import Work


class Share(NamedTuple):
    """One person's part."""

    person: Rater
    cases_done: int
    cases_open: int  # that they were given and have not finished
    questions: int  # in those cases
    cases_free: int  # that they could still be given


class WorkLeft(NamedTuple):
    questions: int  # that are asked and that no person has answered
    first: int  # those of them that are handed out first, such as a check's
    shares: list[Share]


class _WholeTeam(Questionnaire):
    """A step as if one person had given everybody's answers."""

    def __init__(self, dossier: Dossier, step: Step, known_tasks: Mapping[str, Task], gold: Gold) -> None:
        super().__init__(dossier, step, known_tasks, rater=0)
        self.gold = gold

    def _is_theirs(self, ask: Ask) -> bool:
        return True

    @cached_property
    def chosen(self) -> dict[Item, str]:
        gold = self.gold
        by_people = (item for item, given in gold.labels.items() if given[0].origin != "fallback")
        return {
            item: NOT_FACTUAL if item.claim in gold.not_factual else gold.values.get(item, UNSURE)
            for item in (*by_people, *gold.rulings)
            if item.answer == self.step.answer
        }

    @cached_property
    def reused(self) -> dict[Item, str]:
        return {}  # `chosen` holds these


def unanswered(dossier: Dossier, known_tasks: Mapping[str, Task], gold: Gold | None = None) -> list[Item]:
    """The items that are asked and that no person has answered."""
    gold = gold or final_gold(dossier, known_tasks)
    steps = (_WholeTeam(dossier, step, known_tasks, gold) for step in dossier.steps())
    return [item for step in steps if step.asks for item in step.unanswered]


def goes_first(dossier: Dossier, item: Item) -> bool:
    return any(ask.first and ask.covers(item) for ask in dossier.asks)


def cost(project: Project, loaded: Iterable[Dossier], work: Work) -> int:
    """How many questions the work would add for one person. The dossiers must hold its answers."""
    known_tasks, total = tasks.load(project), 0
    for dossier in loaded:
        case = dossier.case.key
        passages, asks = work.passages.get(case, []), work.asks.get(case, [])
        if passages or asks:
            gold = final_gold(dossier, known_tasks)
            current = [
                s for s in passages if isinstance(s, str) or dossier.chunks[s].corpus == dossier.corpus
            ]
            asked = replace(
                dossier, pool=list(dict.fromkeys(dossier.pool + current)), asks=dossier.asks + asks
            )
            total += len(
                set(unanswered(asked, known_tasks, gold)) - set(unanswered(dossier, known_tasks, gold))
            )
    return total


def work_left(project: Project, loaded: list[Dossier], left: list[Item]) -> WorkLeft:
    """`left` holds what is `unanswered` in the loaded cases."""
    by_case = {dossier.case.key: dossier for dossier in loaded}
    first = sum(goes_first(by_case[item.case], item) for item in left)
    return WorkLeft(len(left), first, shares(project, by_case))


def shares(project: Project, loaded: Mapping[int, Dossier] | None = None) -> list[Share]:
    """Only the cases that somebody may not have finished are read, unless they are `loaded` already."""
    known_tasks, active, found = tasks.load(project), raters.with_links(project), []
    in_use, by_case = set(cases.to_label(project)), dict(loaded or {})
    for person in (rater for rater in raters.load(project).values() if rater.kind == "person"):
        held, counts = assignments.of_person(project, person.key), Counter[str]()
        unread = [case for case, done in held.items() if not done and case not in by_case]
        by_case |= {dossier.case.key: dossier for dossier in dossiers.load(project, unread)}
        for case in held.keys() & in_use:
            steps = [] if held[case] else by_case[case].steps()
            own = (Questionnaire(by_case[case], step, known_tasks, person.key) for step in steps)
            still_open = [each for each in own if each.asks and each.is_open]
            counts["open" if still_open else "done"] += 1
            counts["questions"] += sum(len(each.unanswered) for each in still_open)
        free = (
            assignments.held_or_free(project, person.key, in_use) - held.keys()
            if person.key in active
            else ()
        )
        found.append(Share(person, counts["done"], counts["open"], counts["questions"], len(free)))
    return found
