"""Ruling on an item, saying why, and taking it back. Each of these only adds rows.

A ruling reaches blind gold only where it settles a dispute between blind labels, from the people's queue,
by a lead who has seen no judge's label on that step.
"""

from typing import NamedTuple

from msgspec.structs import replace

from annotator.blindness import totals
from annotator.blindness.exposures import has_seen_judge
from annotator.errors import Refused
from annotator.language import N_, _
from annotator.model.gold import blind_gold, final_gold, judge_values, people_values
from annotator.model.items import wholes
from annotator.model.records import Cause, Dossier, Item, Label, Queue, Rater, Ruling
from annotator.model.tasks import NOT_FACTUAL, UNSURE, Task
from annotator.review import history, queues
from annotator.store import Project, dossiers, labels, raters, tasks

CAUSES: dict[Cause, str] = {
    "slip": N_("Expert's slip"),
    "judge_error": N_("Judge's error"),
    "unclear_guideline": N_("Unclear guideline"),
    "outdated_evidence": N_("Outdated evidence"),
}
LONGEST_REASON = 10_000
_GONE = N_("This is no longer waiting here: it was settled or its labels changed. Go on to the next one.")


class Opinion(NamedTuple):
    rater: Rater
    value: str | None  # None: a judge gave no label
    label: Label
    overruled: bool


def causes_in(queue: Queue) -> list[Cause]:
    return [cause for cause in CAUSES if cause != "judge_error" or queue != "people"]


def current_ruling(dossier: Dossier, item: Item, queue: Queue) -> Ruling | None:
    """The ruling that is the item's gold, if it came from this queue."""
    last = next((each for each in reversed(dossier.rulings) if each.item == item), None)
    return last if last and last.value and last.queue == queue else None


def opinions(project: Project, dossier: Dossier, ruling: Ruling) -> list[Opinion]:
    """Who said what: people, then judges with the overruled first.

    No judge is heard on a dispute between people.
    """
    item, known, all_tasks = ruling.item, raters.load(project), tasks.load(project)

    def opinion(label: Label, value: str | None) -> Opinion:
        return Opinion(known[label.rater], value, label, _overruled(all_tasks[item.task], value, ruling))

    final, blind = final_gold(dossier, all_tasks), blind_gold(dossier, all_tasks)
    said = dict.fromkeys([*blind.labels.get(item, []), *final.labels.get(item, [])])
    people = [opinion(label, label.value) for label in said or _following_from_parts(dossier, item)]
    if ruling.queue == "people":
        return people
    latest = {label.rater: label for label in dossier.judged if label.item == item}
    judges = (
        opinion(latest.get(judge) or Label(item, judge, values[item], "judge"), values[item])
        for judge, values in judge_values(dossier, raters.thresholds(project)).items()
        if item in values
    )
    return people + sorted(judges, key=lambda each: not each.overruled)


def _following_from_parts(dossier: Dossier, whole: Item) -> list[Label]:
    """Each person's value for a whole that they did not grade themselves, with their note on it."""
    notes = {label.rater: label.reason for label in dossier.labels if label.item == whole}
    return [
        Label(whole, person, values[whole], "filled", reason=notes.get(person, ""))
        for person, values in people_values(dossier).items()
        if whole in values
    ]


def parts_of(project: Project, dossier: Dossier, whole: Item) -> list[tuple[Item, str]]:
    """The items with gold that the whole's value follows from."""
    gold = final_gold(dossier, tasks.load(project)).values
    return [(part, gold[part]) for part in wholes(dossier).get(whole, []) if part in gold]


def _overruled(task: Task, value: str | None, ruling: Ruling) -> bool:
    if value in (None, UNSURE):
        return False
    if NOT_FACTUAL in (value, ruling.value):
        return value != ruling.value
    return task.passes(value) != task.passes(ruling.value)


def rule(project: Project, lead: Rater, item: Item, queue: Queue, value: str, reason: str = "") -> None:
    """Make `value` the item's gold. It replaces the lead's own ruling from this queue."""
    with project.writing():
        dossier = case_of(project, item.case)
        earlier = current_ruling(dossier, item, queue)
        if earlier and not queues.ready_entry(project, lead, dossier, item, queue):
            if earlier.lead != lead.key:
                name = raters.load(project)[earlier.lead].name
                raise Refused(_("%(name)s has already ruled on this. Reload to see the ruling.", name=name))
            if earlier.value == value:
                explain(project, lead, item, queue, reason)
                return
            undo(project, lead, item, queue)
            dossier = case_of(project, item.case)
        all_tasks = tasks.load(project)
        if item.task not in all_tasks or not queues.ready_entry(project, lead, dossier, item, queue):
            raise Refused(_(_GONE))
        if value not in all_tasks[item.task].gold_values:
            raise Refused(_("“%(value)s” is not one of this task's grades.", value=value))
        blind = (
            queue == "people"
            and item in blind_gold(dossier, all_tasks).disputed
            and not has_seen_judge(dossier, lead, item.step)
        )
        ruling = Ruling(
            item,
            lead.key,
            value,
            queue,
            blind,
            tidy_reason(reason),
            guideline=all_tasks[item.task].guideline_version,
        )
        labels.add_rulings(project, [replace(ruling, cause=_evident_cause(project, dossier, ruling))])


def _evident_cause(project: Project, dossier: Dossier, ruling: Ruling) -> Cause | None:
    """Where the ruling bears every person out and a judge not, the error is the judge's."""
    overruled = {each.rater.kind for each in opinions(project, dossier, ruling) if each.overruled}
    return "judge_error" if overruled == {"judge"} else None


def explain(
    project: Project, lead: Rater, item: Item, queue: Queue, reason: str, cause: str | None = None
) -> None:
    """Give one's own ruling its reason, and another cause if one is named. An empty cause means none."""
    with project.writing():
        ruling = current_ruling(case_of(project, item.case), item, queue)
        if ruling is None or ruling.lead != lead.key:
            raise Refused(_("Your ruling was taken back or replaced. Reload to see the ruling."))
        allowed: dict[str | None, Cause | None] = {each: each for each in causes_in(queue)}
        allowed |= {None: ruling.cause, "": None}
        if cause not in allowed:
            raise Refused(_("“%(cause)s” is not one of the causes.", cause=cause))
        explained = replace(ruling, reason=tidy_reason(reason), cause=allowed[cause])
        if explained != ruling:
            labels.add_rulings(project, [replace(explained, at="")])


def undo(project: Project, lead: Rater, item: Item, queue: Queue, seen: int | None = None) -> None:
    """Take this queue's ruling back. One that it had overruled holds again.

    `seen` is the key of the ruling that the lead's page showed.
    """
    with project.writing():
        dossier = case_of(project, item.case)
        if ruling := current_ruling(dossier, item, queue):
            if seen not in (None, ruling.key):
                raise Refused(_("The ruling has changed since you opened this page. Reload to see it."))
            # Blind gold would flatter a judge if rulings that it disagrees with could be withdrawn from it.
            blind = bool(ruling.blind) and not has_seen_judge(dossier, lead, item.step)
            taken_back = Ruling(item, lead.key, None, queue, blind)
            records = history.fold(each for each in [*dossier.rulings, taken_back] if each.item == item)
            overruled = [record.ruling for record in records if not record.undone]
            labels.add_rulings(project, [taken_back, *overruled])


def case_of(project: Project, case: int) -> Dossier:
    dossier = dossiers.one(project, case)
    if dossier is None:
        raise Refused(_(_GONE))
    return totals.with_judges(project, [dossier])[0]


def tidy_reason(reason: str) -> str:
    reason = reason.replace("\r\n", "\n").strip()
    if len(reason) > LONGEST_REASON:
        raise Refused(_("A reason can have up to %(most)d characters.", most=LONGEST_REASON))
    return reason
