"""Judge versions. One never changes: an edit is the next version, and it starts uncalibrated."""

import json
import re
from difflib import unified_diff
from typing import Any, NamedTuple

from annotator.blindness import test_split, tuning
from annotator.errors import Refused
from annotator.judging import BASELINE, baseline, prompts
from annotator.language import _
from annotator.model import material
from annotator.model.gold import final_gold
from annotator.model.records import Dossier, Rater, Ruling
from annotator.model.tasks import Task
from annotator.store import Project, dossiers, judges, panels, raters, tasks
from annotator.store.judges import Example, Rubric, Version

LONGEST_PROMPT = 100_000
_SET_BY_US = {"model", "messages", "temperature", "response_format", "stream", "n", "max_completion_tokens"}


class Edit(NamedTuple):
    """What to change in a rubric. None leaves a part as it is."""

    model: str | None = None
    temperature: float | None = None
    prompt: str | None = None
    fields: list[str] | None = None
    extra_body: str | None = None  # JSON, as typed
    examples: list[Example] | None = None


class QuotableRuling(NamedTuple):
    dossier: Dossier
    ruling: Ruling
    example: Example


def history(project: Project, name: str, task: str) -> list[Version]:
    return [v for v in _named(project, name) if v.task == task]


def _named(project: Project, name: str) -> list[Version]:
    return [v for v in judges.load(project).values() if v.name.casefold() == name.strip().casefold()]


def _next_number(earlier: list[Version]) -> int:
    return max((version.number for version in earlier), default=0) + 1


def panel_called(project: Project, name: str) -> Rater | None:
    rater = raters.named(project, name.strip())
    return rater if rater and rater.key in panels.load(project) else None


def with_panels(project: Project, version: Version) -> list[int]:
    """The version's rater, and each panel that it is a member of."""
    members = panels.load(project)
    return [version.rater, *(key for key in members if any(m.key == version.rater for m in members[key]))]


def find(project: Project, name: str) -> list[Version]:
    """For each task, the latest version of "house", the version "house v2", or those of a panel's members."""
    every = judges.load(project).values()
    if panel := panel_called(project, name):
        return [v for member in panels.load(project)[panel.key] for v in every if v.rater == member.key]
    numbered = [v for v in every if f"{v.name} v{v.number}".casefold() == name.strip().casefold()]
    return numbered or list({v.task: v for v in _named(project, name)}.values())


def called(project: Project, name: str) -> list[Version]:
    """As `find`, but there must be one."""
    if found := find(project, name):
        return found
    if raters.named(project, name.strip()):
        raise Refused(_("“%(name)s” was not made here, so annotator has no prompt to run for it.", name=name))
    known = ", ".join(dict.fromkeys(version.name for version in judges.load(project).values())) or "–"
    raise Refused(_("There is no judge “%(name)s”. Those made here are: %(known)s.", name=name, known=known))


def before(project: Project, version: Version) -> Version | None:
    known = history(project, version.name, version.task)
    return next((v for v in known if v.number == version.number - 1), None)


def default_rubric(task: Task, model: str = "") -> Rubric:
    prompt, fields = prompts.default_prompt(task), material.default_fields(task)
    return Rubric(model, 0.0, prompt, task.guideline_version, fields, {}, [], prompts.reply_rules(task))


def draft(project: Project, name: str, task: Task, edit: Edit, base: Version | None = None) -> Version:
    """The version that this edit makes of `base`, or of the latest. It is an old one if they are the same."""
    known, earlier = _named(project, name), history(project, name, task.name)
    name = known[0].name if known else _new_name(name)
    if name == BASELINE:
        rubric = _baseline_rubric(task, edit)
    elif start := base or (earlier[-1] if earlier else None):
        rubric = _edited(start.rubric, task, edit)
    else:
        rubric = _edited(default_rubric(task, known[-1].rubric.model if known else ""), task, edit)
    new = Version(name, task.name, _next_number(earlier), rubric)
    version = next((v for v in earlier if v.rubric == rubric), new)
    _check_title(project, version)
    return version


def _check_title(project: Project, version: Version) -> None:
    rater = raters.named(project, version.title)
    if rater and rater.key not in {v.rater for v in _named(project, version.name)}:
        raise Refused(_("“%(name)s” is a person or an imported judge. Choose another name.", name=rater.name))


def check(name: str, rubric: Rubric, task: Task) -> None:
    """Refuse a rubric from a file that could not have been made here."""
    if _new_name(name) == BASELINE:
        needed = _baseline_rubric(task, Edit()).fields
    else:
        needed = _edited(rubric, task, Edit(extra_body=json.dumps(rubric.extra_body))).fields
    if rubric.fields != needed:
        raise Refused(_("The fields of %(task)s are: %(fields)s.", task=task.name, fields=", ".join(needed)))


def adopt(
    project: Project, name: str, task: Task, rubric: Rubric, number: int, shaped_by: set[int]
) -> Version:
    """Save a version from another project, under its own number if the name is new here."""
    rubric, earlier = rubric._replace(guideline=task.guideline_version), history(project, name, task.name)
    for version in earlier:
        if _words(version.rubric) == _words(rubric):
            return version
    version = Version(
        earlier[0].name if earlier else name, task.name, max(number, _next_number(earlier)), rubric
    )
    _check_title(project, version)
    tuned_on = None if name == BASELINE else tuning.readable_cases(project, task.name)
    return judges.add(project, version, sorted(shaped_by), tuned_on)


def _words(rubric: Rubric) -> tuple[object, ...]:
    return rubric.model, rubric.temperature, rubric.fields, rubric.extra_body, prompts.instructions(rubric)


def save(project: Project, version: Version) -> Version:
    """Store a draft, with the cases that it may not be measured on as they stand at this moment."""
    if version.key:
        return version
    with project.writing():
        earlier = history(project, version.name, version.task)
        if same := [v for v in earlier if v.rubric == version.rubric]:
            return same[0]
        version = version._replace(number=_next_number(earlier))
        if version.name == BASELINE:
            return judges.add(project, version, [], None)
        quoted = {example.item.case for example in version.rubric.examples}
        quoted.update(tuning.quoted_cases(project))
        return judges.add(project, version, sorted(quoted), tuning.readable_cases(project, version.task))


def _new_name(name: str) -> str:
    name = name.strip()
    if not re.fullmatch(r"\w[\w .:/+-]{0,59}", name) or re.search(r" v\d+$", name, re.IGNORECASE):
        raise Refused(
            _("A judge's name is up to 60 letters, digits, spaces or hyphens, and does not end in “ v2”.")
        )
    return BASELINE if name.casefold() == BASELINE else name


def _baseline_rubric(task: Task, edit: Edit) -> Rubric:
    if edit != Edit():
        raise Refused(_("The baseline has no model or prompt to set. Give your judge another name."))
    if task.name not in baseline.TASKS:
        raise Refused(
            _("The baseline can judge only these tasks: %(tasks)s.", tasks=", ".join(baseline.TASKS))
        )
    return Rubric("", 0.0, "", 1, material.needed_fields(task), {}, [], "")


def _edited(rubric: Rubric, task: Task, edit: Edit) -> Rubric:
    changes = {name: value for name, value in edit._asdict().items() if value is not None}
    if edit.extra_body is not None:
        changes["extra_body"] = _extra_body(edit.extra_body)
    rubric = rubric._replace(**changes)
    model, prompt = rubric.model.strip(), rubric.prompt.replace("\r\n", "\n").strip()
    if not model:
        raise Refused(_("Name the model that judges (--model), as its server calls it."))
    if not 0 <= rubric.temperature <= 2:
        raise Refused(_("A temperature is between 0 and 2."))
    if not 0 < len(prompt) <= LONGEST_PROMPT:
        raise Refused(_("A prompt has 1 to %(most)d characters.", most=LONGEST_PROMPT))
    possible = material.possible_fields(task)
    if not set(rubric.fields) <= set(possible):
        raise Refused(
            _("The fields of %(task)s are: %(fields)s.", task=task.name, fields=", ".join(possible))
        )
    from_guideline = (task.guideline and task.guideline in prompt) or prompt == prompts.default_prompt(task)
    return rubric._replace(
        model=model,
        prompt=prompt,
        fields=material.in_order([*rubric.fields, *material.needed_fields(task)]),
        guideline=task.guideline_version if from_guideline and edit.prompt else rubric.guideline,
    )


def _extra_body(typed: str) -> dict[str, Any]:
    try:
        body = json.loads(typed.strip() or "{}")
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()  # no NaN, and no half characters
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or not isinstance(body.get("max_tokens", 1), int):
        raise Refused(_('Extra request fields are one JSON object, such as {"max_tokens": 4096}.'))
    if taken := _SET_BY_US & body.keys():
        raise Refused(
            _("annotator sets “%(name)s” itself. Take it out of the extra fields.", name=min(taken))
        )
    if "truncate_prompt_tokens" in body:  # vLLM's
        raise Refused(_("A judge must read its whole prompt. Take “truncate_prompt_tokens” out."))
    return body


def rulings(project: Project, task: Task, fields: list[str]) -> list[QuotableRuling]:
    """The rulings that a prompt may quote, newest first. None comes from the test split."""
    all_tasks, found = tasks.load(project), []
    keys = judges.cases_with_rulings(project, task.name) - test_split.hidden_cases(project)
    for dossier in dossiers.load(project, keys):
        materials = material.Materials(dossier, all_tasks)
        for item, ruling in final_gold(dossier, all_tasks).rulings.items():
            if item.task == task.name and ruling.value and (shown := materials.of(item, fields)):
                text = prompts.example(shown, ruling.value, ruling.reason)
                found.append(QuotableRuling(dossier, ruling, Example(item, text)))
    return sorted(found, key=lambda each: -each.ruling.key)


def diff(old: Version, new: Version) -> list[str]:
    """The changed lines, each after + or -, among a few that stayed."""

    def lines(rubric: Rubric) -> list[str]:
        settings = ("model", "temperature", "guideline", "fields", "extra_body")
        head = [f"{name}: {json.dumps(getattr(rubric, name), ensure_ascii=False)}" for name in settings]
        return [*head, "", *prompts.instructions(rubric).splitlines()]

    changes = list(unified_diff(lines(old.rubric), lines(new.rubric), lineterm="", n=2))[3:]
    return ["…" if line.startswith("@@") else line for line in changes]
