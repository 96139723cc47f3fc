"""Drawing a check: a random sample of a run's or a log's answers, which people label first.

A correction holds only for a random sample. So the cases are shuffled once and never drawn again; a larger
check takes more of the same order.
"""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from annotator.blindness import tuning
from annotator.errors import Refused
from annotator.language import _
from annotator.model.items import with_parts
from annotator.model.key_points import working_list
from annotator.model.records import Ask, Run, Step
from annotator.model.tasks import EVIDENCE_LEVELS
from annotator.store import Project, checks, run_contents, runs, tasks
from annotator.store.checks import Check
from annotator.team import asking, task_setup

USUAL_SIZE = 20
SMALLEST = 10  # fewer cases give no interval
DEPTH = 10  # of a check on passages: people grade this many of each answer's results


def draw(
    project: Project,
    run: Run,
    size: int = USUAL_SIZE,
    task_names: Sequence[str] = (),
    against: Run | None = None,
) -> Check:
    """Draw a check or enlarge it. Without tasks it is for those that judges have labelled on the run."""
    if against == run:
        raise Refused(_("Choose another run to compare with."))
    sampled = [run, against] if against else [run]
    with project.writing():
        named = [task_setup.named(project, name).name for name in task_names] or usual_tasks(project, sampled)
        pair = {run.key, against and against.key}
        check = next((c for c in checks.of_run(project, run.key) if {c.run, c.against} == pair), None)
        check = check or _shuffled(project, run, against)
        _check_size(check, size)
        check = replace(check, size=size, tasks=sorted({*check.tasks, *named}))
        if check.key:
            checks.enlarge(project, check.key, size, check.tasks)
        else:
            checks.add(project, check)
        for each in sampled:
            work_for(project, asking.answers_of(project, each, check.cases), check.tasks).hand_out(project)
    return check


def usual_tasks(project: Project, sampled: list[Run]) -> list[str]:
    """The tasks on answers that judges have labelled, and relevance where only judges have."""
    about_answers = [t for t in tasks.load(project).values() if t.level not in EVIDENCE_LEVELS and not t.mark]
    judged = {name for run in sampled for name in run_contents.labelled_by_judges(project, run)}
    names = [task.name for task in about_answers if task.name in judged]
    if "relevance" in judged and any(
        "relevance" not in run_contents.labelled_by_people(project, run) for run in sampled
    ):
        names.append("relevance")
    return names or [task.name for task in about_answers if task.enabled]


def _shuffled(project: Project, run: Run, against: Run | None) -> Check:
    keys = set(runs.answered_cases(project, run.key))
    if against:
        keys &= set(runs.answered_cases(project, against.key))
    tuned: dict[str, list[int]] = {}
    for judge, task in tuning.exclusions_by_judge(project):
        tuned.setdefault(task, []).append(judge)
    return Check(
        run.key, against.key if against else None, random.sample(list(keys), len(keys)), 0, [], tuned
    )


def _check_size(check: Check, size: int) -> None:
    least, most = max(SMALLEST, check.size), len(check.order)
    if most < SMALLEST:
        raise Refused(_("A sample needs a run with at least %(least)d answers.", least=SMALLEST))
    if not least <= size <= most:
        raise Refused(_("Choose from %(least)d to %(most)d cases.", least=least, most=most))


def work_for(project: Project, answers: asking.Answers, task_names: Sequence[str]) -> asking.Work:
    """What a check on these answers asks: its own tasks, and those that their values follow from."""
    known, work = tasks.load(project), asking.Work()
    names = {name for task in task_names for name in with_parts(task)}
    on_evidence = sorted(name for name in names if known[name].level in EVIDENCE_LEVELS)
    on_answer = sorted(names.difference(on_evidence))
    for dossier, answer in answers:
        case, evidence = dossier.case.key, on_evidence
        if "coverage" in names and not working_list(dossier).points:
            evidence = [*evidence, "coverage"]  # somebody must write the key points first
        if evidence:
            work.passages[case] += asking.top_passages(answer, DEPTH)
        work.asks[case] += [Ask(Step(case), name, first=True) for name in evidence]
        work.asks[case] += [Ask(Step(case, answer.key), name, first=True) for name in on_answer]
    return work
