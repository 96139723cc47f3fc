"""Choosing a project's tasks, adding its own, and changing what they ask."""

import re
from collections.abc import Collection

from annotator.errors import Refused
from annotator.language import _, translate
from annotator.model.tasks import OFF_SCALE, Level, Task
from annotator.store import Project, assignments, labels, tasks
from annotator.team import guidelines

MOST_GRADES = 9  # one for each digit key


def named(project: Project, name: str) -> Task:
    known = tasks.load(project)
    task = known.get(name.strip().casefold())
    if task is None:
        raise Refused(
            _("There is no task “%(name)s”. The tasks are: %(known)s.", name=name, known=", ".join(known))
        )
    return task


def add_task(
    project: Project, name: str, level: Level, scale: str, pass_from: str, question: str = ""
) -> None:
    """`scale` lists the grades, worst first, with commas between them."""
    title, name, pass_from = name.strip(), name.strip().casefold(), pass_from.strip().casefold()
    captions = [caption.strip() for caption in re.split("[,，、]", scale)]
    grades = {caption.casefold(): caption for caption in captions}
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise Refused(_("A task's name is up to 60 letters, digits, spaces, hyphens or underscores."))
    if "" in grades or len(grades) != len(captions) or not 2 <= len(grades) <= MOST_GRADES:
        raise Refused(
            _("A scale is 2 to %(most)d different grades, worst first, such as 1,2,3,4.", most=MOST_GRADES)
        )
    if reserved := [grade for grade in grades if grade in OFF_SCALE]:
        raise Refused(
            _("“%(grade)s” has a meaning of its own. Call that grade something else.", grade=reserved[0])
        )
    if pass_from not in list(grades)[1:]:
        raise Refused(_("The grade that passes must be one of: %(grades)s.", grades=", ".join(captions[1:])))
    with project.writing():
        known = tasks.load(project).get(name)
        if known and (known.level, known.scale, known.pass_from) != (level, tuple(grades), pass_from):
            raise Refused(_("There is already another task called “%(name)s”.", name=name))
        if not known:
            fields = {"grades": grades, "pass_from": pass_from, "title": title, "question": question or title}
            tasks.save(project, name, level=level, **fields)
            assignments.reopen(project)


def choose(project: Project, *, turn_on: Collection[str] = (), turn_off: Collection[str] = ()) -> None:
    """Change which tasks people are asked. Labels under a task that is off are kept."""
    with project.writing():
        changed = [t for t in tasks.load(project).values() if t.name in (turn_off if t.enabled else turn_on)]
        for task in changed:
            tasks.save(project, task.name, enabled=not task.enabled)
        if any(not task.enabled for task in changed):
            assignments.reopen(project)


def reword(project: Project, name: str, question: str, meaning_changed: bool | None) -> bool:
    """Change what the expert is asked, and say whether it differs.

    A new meaning makes a new guideline version, and asks the labels again.
    """
    question = " ".join(question.split())
    with project.writing():
        task = named(project, name)
        if not question or question in (task.question, translate(task.question)):
            return False
        has_labels = bool(labels.count_by_guideline(project, task.name))
        if has_labels and meaning_changed is None:
            raise Refused(_("This task has labels. Say whether its meaning has changed (--meaning)."))
        tasks.save(project, task.name, question=question)
        if has_labels and meaning_changed:
            tasks.add_guideline(project, task, task.guideline)
            guidelines.send_back(project, named(project, name))
    return True
