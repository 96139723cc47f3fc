"""The set of cases: writing one, listing them with their progress, and seeing what the set lacks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.labelling.questionnaire import first_open
from annotator.language import N_, _
from annotator.model.gold import case_state, final_gold
from annotator.model.records import Case, Dossier, Rater, text_hash
from annotator.model.tasks import Task
from annotator.store import Project, cases, dossiers, tasks
from annotator.text.quotes import letters

STATES = {
    "no_gold": N_("No gold yet"),
    "disputed": N_("Disputed"),
    "waiting": N_("Waits for review"),
    "gold": N_("Gold"),
}
# Knowing that a case is disputed, a person could change labels until it is not, and seem to agree blind.
ANNOTATORS_STATES = {"no_gold": STATES["no_gold"], "waiting": STATES["waiting"], "labelled": N_("Labelled")}
GOAL = (30, 100)  # cases with gold: enough to start on, and enough for a first verdict on a judge
THIN = 5  # a slice with fewer cases gets no interval
# The slices that RAG systems usually fail on, each with the other names that teams give it.
USUAL_SLICES = {
    N_("exact-identifier"): ("exactid", "identifier", "exactnumber", "精确标识", "精确编号", "编号"),
    N_("date-sensitive"): ("timesensitive", "date", "时效性", "时间敏感", "日期敏感"),
    N_("multi-hop"): ("多跳", "多跳推理"),
    N_("no-answer"): ("unanswerable", "无答案", "无法回答", "拒答"),
    N_("permission"): ("permissions", "权限"),
    N_("table"): ("tables", "表格"),
    N_("negation"): ("否定",),
}
ALIKE = 85  # percent of letters in common from which two questions are near duplicates
NEIGHBOURS = 300  # each question is compared with this many that sort after it


class CaseProgress(NamedTuple):
    case: Case
    state: str
    people: set[int]  # who has submitted some of it
    own: str | None  # the viewer's part: "begun" or "done"


@dataclass
class Overview:
    states: Counter[str]
    slices: Counter[str]
    usual_slices: dict[str, int]
    sources: Counter[str | None]
    near_duplicates: list[tuple[Case, Case]]
    waiting: list[Case]


def write(project: Project, question: str, slices: str, source: str, asker: str) -> int:
    """Add a case that has no run, and give its key."""
    question = question.strip()
    with project.writing():
        for case in cases.load(project):
            if (case.question, case.asker or "") == (question, asker.strip()):
                raise Refused(_("The case “%(id)s” asks this already.", id=case.id))
        key = cases.next_key(project)
        id = f"q-{text_hash(f'{key} {question}')[:8]}"
        cases.save(
            project, [Case(key, id, question, _slices(project, slices), source, asker.strip() or None, {})]
        )
    return key


def save_slices(project: Project, case: Case, slices: str) -> None:
    with project.writing():
        cases.save(project, [replace(case, slices=_slices(project, slices))])


def _slices(project: Project, typed: str) -> list[str]:
    return cases.SliceSpellings(project).of(filter(None, map(str.strip, re.split("[,，;；、]", typed))))


def listed(
    project: Project,
    viewer: Rater,
    *,
    text: str = "",
    slice: str = "",
    state: str = "",
    person: int | None = None,
) -> Iterator[CaseProgress]:
    """The cases that match. They are read a few at a time, so a first page costs the same in any project."""
    known_tasks, words = tasks.load(project), text.casefold().split()
    keys = [
        case.key
        for case in cases.load(project)
        if (not slice or slice in case.slices)
        and all(word in f"{case.id} {case.question}".casefold() for word in words)
    ]
    for start in range(0, len(keys), 101):
        for dossier in dossiers.load(project, keys[start : start + 101]):
            people = _people(dossier)
            if person is None or person in people:
                its_state = _state(dossier, known_tasks, viewer)
                if state in ("", its_state):
                    yield CaseProgress(
                        dossier.case, its_state, people, _own_part(dossier, known_tasks, viewer)
                    )


def _people(dossier: Dossier) -> set[int]:
    imported = {label.rater for label in dossier.labels if label.origin == "imported"}
    return imported | {rater for rater, _step in dossier.submissions}


def states_for(viewer: Rater) -> dict[str, str]:
    return STATES if viewer.lead else ANNOTATORS_STATES


def _state(dossier: Dossier, known_tasks: Mapping[str, Task], viewer: Rater) -> str:
    gold = final_gold(dossier, known_tasks)
    state = case_state(dossier, gold)
    if viewer.lead or state == "waiting":
        return state
    return "labelled" if state != "no_gold" or gold.labels else state


def _own_part(dossier: Dossier, known_tasks: Mapping[str, Task], viewer: Rater) -> str | None:
    if viewer.key in _people(dossier) or any(label.rater == viewer.key for label in dossier.labels):
        return "begun" if first_open(dossier, known_tasks, viewer.key) else "done"
    return None


def overview(project: Project, viewer: Rater) -> Overview:
    known_tasks, loaded = tasks.load(project), dossiers.load(project)
    every = [dossier.case for dossier in loaded]
    plain_slices = [{letters(name).casefold() for name in case.slices} for case in every]
    return Overview(
        states=Counter(_state(dossier, known_tasks, viewer) for dossier in loaded),
        slices=Counter(name for case in every for name in case.slices),
        usual_slices={
            name: sum(not slices.isdisjoint((letters(name), *other_names)) for slices in plain_slices)
            for name, other_names in USUAL_SLICES.items()
        },
        sources=Counter(case.source for case in every),
        near_duplicates=_near_duplicates(every),
        waiting=[dossier.case for dossier in loaded if dossier.waiting],
    )


def _near_duplicates(every: list[Case]) -> list[tuple[Case, Case]]:
    from rapidfuzz import fuzz, process

    ordered = sorted((letters(case.question).casefold(), case) for case in every)
    questions = [question for question, _case in ordered]
    pairs = []
    for after, (question, case) in enumerate(ordered, 1):
        others = questions[after : after + NEIGHBOURS]
        if match := process.extractOne(question, others, scorer=fuzz.ratio, score_cutoff=ALIKE):
            pairs.append((case, ordered[after + match[2]][1]))
    return pairs
