"""A judge's file: JSON that is meant to be read and compared in git, so a prompt is a list of its lines."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from annotator.errors import Refused
from annotator.judging import prompts, versions
from annotator.language import _
from annotator.model.material import digest
from annotator.model.tasks import BUILT_IN, Level, Task
from annotator.store.judge_files import Calibration
from annotator.store.judges import Rubric, Version


class OwnTask(Struct, frozen=True):
    level: Level
    grades: list[str]  # worst first
    pass_from: str
    question: str


class Member(Struct, frozen=True):
    """One version of a judge: all that is needed to ask what calibration asked."""

    name: str
    version: int
    model: str
    temperature: float
    fields: list[str]
    extra_body: dict[str, Any]
    prompt: list[str]  # with its examples
    reply_rules: list[str]

    @classmethod
    def of(cls, version: Version) -> "Member":
        rubric = version.rubric
        settings = rubric.model, float(rubric.temperature), rubric.fields, rubric.extra_body
        texts = prompts.with_examples(rubric).split("\n"), rubric.reply_rules.split("\n")
        return cls(version.name, version.number, *settings, *texts)

    @property
    def rubric(self) -> Rubric:
        prompt, rules = "\n".join(self.prompt), "\n".join(self.reply_rules)
        return Rubric(self.model, self.temperature, prompt, 1, self.fields, self.extra_body, [], rules)


class TaskJudge(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The judge of one task. With several members it is a panel."""

    task: str
    own_task: OwnTask | None = None
    calibration: dict[str, Calibration]  # on this task, and on one that follows from it
    members: list[Member]
    shaped_by: list[str] = []  # the ids of the cases that its prompts quote or were tuned on
    seal: str = ""  # a digest of all the above: it shows an edit, and is no signature

    def sealed(self) -> "TaskJudge":
        return replace(self, seal=digest(msgspec.to_builtins(replace(self, seal=""))))

    @property
    def is_edited(self) -> bool:
        return self.seal != self.sealed().seal

    @property
    def definition(self) -> Task:
        if (own := self.own_task) is None:
            return BUILT_IN[self.task]
        return Task(self.task, own.level, {g: g for g in own.grades}, own.pass_from, self.task, own.question)


class JudgeFile(Struct, frozen=True):
    format: Literal["annotator judge 1"]
    name: str
    tasks: list[TaskJudge]

    @property
    def warnings(self) -> list[str]:
        return [
            _(
                "The judge of %(task)s was edited after its export, so it has lost its rule.",
                task=each.task,
            )
            for each in self.tasks
            if each.is_edited
        ]

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=2) + b"\n"


def read(path: Path) -> JudgeFile:
    """An edited task comes back without its calibration, so that nothing can rely on it."""
    try:
        file = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=JudgeFile)
        for each in file.tasks:
            _check(each)
    except (ValueError, Refused) as error:
        message = _("%(path)s is no file that `annotator export judge` wrote: %(why)s", path=path, why=error)
        raise Refused(message) from error
    return replace(
        file, tasks=[replace(t, calibration={}, seal="") if t.is_edited else t for t in file.tasks]
    )


def _check(judge: TaskJudge) -> None:
    own = judge.own_task
    if not judge.members or not (own.pass_from in own.grades[1:] if own else judge.task in BUILT_IN):
        raise Refused(_("The task “%(name)s” has no judge or no scale.", name=judge.task))
    for member in judge.members:
        versions.check(member.name, member.rubric, judge.definition)
