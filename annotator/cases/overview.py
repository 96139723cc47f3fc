"""The set of cases as a whole: how far it has come, what is left to do, and what it lacks."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from annotator.cases.listing import state_of
from annotator.labelling import workload
from annotator.language import N_
from annotator.model.gold import Gold, case_state, final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Case, Dossier, Item, Rater
from annotator.store import Project, cases, dossiers, raters, retiring, runs, settings, tasks
from annotator.text.quotes import letters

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


@dataclass
class Overview:
    states: Counter[str]
    with_gold: int
    answers_only: (
        int  # those of them that have labels on an answer and none on their evidence, as after a check
    )
    slices: Counter[str]
    usual_slices: dict[str, int]
    sources: Counter[str | None]
    near_duplicates: list[tuple[Case, Case]]
    waiting: list[Case]
    unusable: list[tuple[Case, Rater, str]]  # with who said so, and why
    left: workload.WorkLeft


def overview(project: Project, viewer: Rater) -> Overview:
    known_tasks, to_label = tasks.load(project), dossiers.load(project, cases.to_label(project))
    golds = {dossier.case.key: final_gold(dossier, known_tasks) for dossier in to_label}
    left = {d.case.key: workload.unanswered(d, known_tasks, golds[d.case.key]) for d in to_label}
    loaded = [dossier for dossier in to_label if not dossier.case.log]
    every, by_key = [dossier.case for dossier in loaded], {each.case.key: each.case for each in to_label}
    plain_slices = [{letters(name).casefold() for name in case.slices} for case in every]
    people, dismissed = raters.load(project), dismissed_slices(project)
    with_gold = [each for each in loaded if case_state(each, golds[each.case.key]) == "gold"]
    return Overview(
        states=Counter(state_of(each, golds[each.case.key], left[each.case.key], viewer) for each in loaded),
        with_gold=len(with_gold),
        answers_only=sum(
            _lacks_evidence(each, golds[each.case.key], left[each.case.key]) for each in with_gold
        ),
        slices=Counter(name for case in every for name in case.slices),
        usual_slices={
            name: sum(not slices.isdisjoint((letters(name), *other_names)) for slices in plain_slices)
            for name, other_names in USUAL_SLICES.items()
            if name not in dismissed
        },
        sources=Counter(case.source for case in every),
        near_duplicates=_near_duplicates(every),
        waiting=[dossier.case for dossier in loaded if dossier.waiting],
        unusable=[
            (by_key[case], people[by], why) for case, by, why in retiring.unusable(project) if case in by_key
        ],
        left=workload.work_left(project, to_label, [item for items in left.values() for item in items]),
    )


def _lacks_evidence(dossier: Dossier, gold: Gold, unanswered: list[Item]) -> bool:
    has_some = any(not item.answer for item in gold.values) or not working_list(dossier).is_empty
    return not has_some and any(not item.answer for item in unanswered)


def status(project: Project) -> tuple[dict[str, Any], workload.WorkLeft]:
    """What `annotator status --json` prints, and who has the work that is left."""
    found, sizes = overview(project, Rater(0, "", "person", lead=True)), runs.sizes(project)
    return {
        "cases": found.states.total(),
        "retired": len(cases.retired(project)),
        "with_gold": found.with_gold,
        "questions_left": found.left.questions,
        "logs": {run.name: sizes.get(run.key, 0) for run in runs.load(project).values() if run.is_log},
    }, found.left


def dismissed_slices(project: Project) -> list[str]:
    names: list[str] = settings.get(project, "dismissed_slices", [])
    return names


def dismiss_slice(project: Project, name: str | None) -> None:
    """Stop suggesting one usual kind of question. None brings them all back."""
    with project.writing():
        settings.save(project, dismissed_slices=sorted({*dismissed_slices(project), name}) if name else [])


def _near_duplicates(every: list[Case]) -> list[tuple[Case, Case]]:
    from rapidfuzz import fuzz, process

    ordered = sorted((letters(case.question).casefold(), case) for case in every)
    questions = [question for question, _case in ordered]
    pairs = []
    for after, (question, case) in enumerate(ordered, 1):
        others = questions[after : after + NEIGHBOURS]
        if match := process.extractOne(question, others, scorer=fuzz.ratio, score_cutoff=ALIKE):
            other = ordered[after + match[2]][1]
            if (case.asker, case.history) == (other.asker, other.history):
                pairs.append((case, other))
    return pairs
