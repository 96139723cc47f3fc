"""Packing a project's judge into its file, and unpacking one into another project."""

import re

from annotator import calibration
from annotator.calibration import advice, rechecks
from annotator.errors import Refused
from annotator.exporting import Export
from annotator.judging import progress, versions
from annotator.language import _
from annotator.model.items import with_whole
from annotator.model.records import Rater
from annotator.model.tasks import BUILT_IN, Task
from annotator.portable.judge_file import JudgeFile, Member, OwnTask, TaskJudge
from annotator.store import Project, cases, journal, judge_files, panels, raters, tasks
from annotator.store.judge_files import Calibration
from annotator.store.judges import Version
from annotator.team import task_setup


def export(project: Project, name: str) -> Export:
    """The file of the judge or panel of this name, on each task that it judges."""
    file = _pack(project, name)
    notes = [
        f"{' + '.join(f'{m.name} v{m.version}' for m in each.members)}, {each.task}: {_describe(each)}"
        for each in file.tasks
    ]
    return Export(re.sub(r"[^\w.+-]", "-", file.name) + ".judge.json", file.encode(), 1, notes)


def runnable(project: Project, name: str) -> list[list[Version]]:
    """The versions to ask on each task that a file can hold. A panel needs one for each of its members."""
    found, panel = versions.find(project, name), versions.panel_called(project, name)
    size = len(panels.load(project)[panel.key]) if panel else 1
    by_task = ([v for v in found if v.task == task] for task in dict.fromkeys(v.task for v in found))
    return [members for members in by_task if len(members) == size]


def _pack(project: Project, name: str) -> JudgeFile:
    rechecks.scored(project)
    chosen, report = versions.called(project, name), calibration.report(project)
    panel = versions.panel_called(project, name)
    packed = [
        _task_judge(project, report, panel or report.raters[members[0].rater], members)
        for members in runnable(project, name)
    ]
    if not packed:
        raise Refused(
            _(
                "“%(name)s” has members that were not made here or judge other tasks, so it cannot be run.",
                name=name,
            )
        )
    is_title = chosen[0].title.casefold() == name.strip().casefold()
    title = panel.name if panel else chosen[0].title if is_title else chosen[0].name
    return JudgeFile("annotator judge 1", title, packed)


def _task_judge(
    project: Project, report: calibration.Report, judge: Rater, members: list[Version]
) -> TaskJudge:
    task = report.tasks[members[0].task]
    models = [model for version in members for model in progress.models_behind(project, version)]
    earned = {}
    for each in (report.tasks[name] for name in sorted(with_whole(task.name), key=task.name.__ne__)):
        row = report.row(judge, each)
        if row.brought:
            earned[each.name] = row.brought
        elif row.cases:
            earned[each.name] = _calibration(report, judge, each, list(dict.fromkeys(models)))
    counts = report.exclusions_for(task, judge).counts
    own = OwnTask(task.level, list(task.scale), task.pass_from, task.question)
    return TaskJudge(
        task=task.name,
        own_task=None if task.name in BUILT_IN else own,
        calibration=earned,
        members=list(map(Member.of, members)),
        shaped_by=[case.whole.case.id for case in report.cases if not counts(case.key)],
    ).sealed()


def _calibration(report: calibration.Report, judge: Rater, task: Task, models: list[str]) -> Calibration:
    labels = (label for case in report.cases if case.blind for label in case.whole.judged)
    measured = max(label.at for label in labels if label.rater == judge.key)[:10]
    slices = {name: row.verdict for name, row in report.slice_rows(judge, task).items()}
    limit, rule = report.row(judge, task).limit, report.alone(judge, task).rule
    return Calibration(measured, float(limit), rule, rechecks.figures(report, judge, task), slices, models)


def unpack(project: Project, file: JudgeFile) -> list[str]:
    """Bring a file's judge into the project, and say what it is called there and what it may do."""
    lines = []
    with journal.recording(project, file.name):
        for each in file.tasks:
            if own := each.own_task:
                task_setup.add_task(
                    project, each.task, own.level, ",".join(own.grades), own.pass_from, own.question
                )
            judge = _judge(project, file.name, each)
            for task, earned in each.calibration.items():
                judge_files.save(project, judge.key, task, earned)
            lines.append(f"{judge.name}, {each.task}: {_describe(each)}")
    return lines


def _judge(project: Project, name: str, packed: TaskJudge) -> Rater:
    task, is_panel = tasks.load(project)[packed.task], len(packed.members) > 1
    shaped_by = {case.key for case in cases.load(project) if case.id in packed.shaped_by}
    members = []
    for member in packed.members:
        # A judge exported by its bare name keeps that name, so a gate that names it outlasts its versions.
        number = member.version if is_panel or name != member.name else 1
        version = versions.adopt(project, member.name, task, member.rubric, number, shaped_by)
        members.append(raters.load(project)[version.rater])
    if not is_panel:
        return members[0]
    panel = raters.named(project, name)
    if panel and panels.load(project).get(panel.key) != members:
        raise Refused(_("The name “%(name)s” is taken. Give the panel another.", name=name))
    return panel or panels.add(project, name, members)


def _describe(packed: TaskJudge) -> str:
    earned = packed.calibration.get(packed.task)
    if earned is None or not earned.figures.share:
        return _("It may decide nothing alone.")
    return _(
        "It may decide %(share)s of the items alone, as measured on %(day)s.",
        share=advice.percent(earned.figures.share),
        day=earned.measured,
    )
