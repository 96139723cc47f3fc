"""What a job would send. It asks nothing that has a label, or whose reply has been paid for already."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from annotator.judging import BASELINE, prompts
from annotator.judging.replies import Judgement, Reply
from annotator.judging.server import Server, from_environment
from annotator.language import _, ngettext
from annotator.model.gold import blind_gold, reviewed_gold
from annotator.model.items import items_of, passages_to_grade, related_tasks
from annotator.model.material import Material, Materials, digest
from annotator.model.records import Dossier, Item, Step
from annotator.model.tasks import Task
from annotator.store import Project, dossiers, jobs, judges, runs, tasks
from annotator.store.jobs import JobScope
from annotator.store.judges import Rubric, Version

RECHECK = JobScope(gold_only=True, repeat=True)


class Request(NamedTuple):
    """One request. Items that read the same, such as one answer given by two runs, share it."""

    digest: str  # of the material; a label keeps it, and is asked again when the material changes
    material: Material
    items: list[Item]


@dataclass
class Plan:
    version: Version
    scope: JobScope
    server: Server | None  # the baseline has none
    salt: str = ""
    to_ask: list[Request] = field(default_factory=list)
    paid_for: list[tuple[Request, int, Judgement]] = field(default_factory=list)  # with the exchange's key
    earlier: dict[Item, str] = field(default_factory=dict)  # labels that still hold
    without_text: int = 0

    @property
    def items(self) -> int:
        return sum(len(request.items) for request in [*self.to_ask, *(paid[0] for paid in self.paid_for)])

    @property
    def why_empty(self) -> str:
        if self.earlier:
            return _("Every item has a label already.")
        if self.without_text:
            return _("There is nothing to judge: the passages have no text. Import the corpus first.")
        if self.scope.gold_only:
            return _("There is nothing to judge: people have not labelled this task yet.")
        if self.scope.repeat:
            return _("This version has no labels to repeat yet. Run it first.")
        return _("There is nothing to judge: no case has an item for this task.")

    def fingerprint(self, request: Request) -> str:
        """The same for the same words to the same model at the same server."""
        return self.salt + request.digest

    def describe(self) -> list[str]:
        """Where the text will go and how many requests there will be, then what is left alone."""
        lines = destination(self.server, self.version.rubric, len(self.to_ask))
        counts = {
            _("Items that have a label already"): 0 if self.scope.repeat else len(self.earlier),
            _("Replies that were paid for before and are used again"): len(self.paid_for),
            _("Items left out because their passages have no text"): self.without_text,
        }
        lines += [f"{caption}: {count}" for caption, count in counts.items() if count]
        if self.scope.repeat:
            lines.append(_("The new labels replace the earlier ones, and the verdict will rest on them."))
        return lines


def destination(server: Server | None, rubric: Rubric, requests: int) -> list[str]:
    """What a user is told before any text is sent."""
    if server is None:
        return [_("The baseline runs on this machine and sends nothing.")]
    sends = ngettext(
        "This sends %(num)d request to %(server)s, for the model %(model)s.",
        "This sends %(num)d requests to %(server)s, for the model %(model)s.",
        requests,
        server=server.route,
        model=rubric.model,
    )
    return [sends, server.warning] if server.warning else [sends]


def salt_of(server: Server | None, rubric: Rubric) -> str:
    settings = rubric.model, float(rubric.temperature), rubric.extra_body, prompts.instructions(rubric)
    return digest([server and server.address, *settings, None])  # as 0.1.0 made it, so its replies are found


def plan(project: Project, version: Version, scope: JobScope, job: int = 0) -> Plan:
    """`job` names a job that is under way, whose finished items are not planned again."""
    server = None if version.name == BASELINE else from_environment()
    planned = Plan(version, scope, server, salt_of(server, version.rubric))
    finished = {outcome.item for outcome in jobs.outcomes(project, job)}
    requests = {planned.fingerprint(request): request for request in _requests(project, planned, finished)}
    # A reply from before the judge was last asked again may be from a model that has changed since.
    every = jobs.load(project)
    repeats = (key for key, each in every.items() if each.version == version.key and each.scope.repeat)
    since = (job or max(every, default=0) + 1) if scope.repeat else max(repeats, default=0)
    task = tasks.load(project)[version.task]
    for fingerprint, exchange, text in jobs.paid_replies(project, requests, since):
        if request := requests.get(fingerprint):
            judgement = Reply(text).judgement(task, prompts.whole(version.rubric, request.material))
            if judgement.value:
                planned.paid_for.append((requests.pop(fingerprint), exchange, judgement))
    planned.to_ask = list(requests.values())
    return planned


def _requests(project: Project, planned: Plan, finished: Collection[Item]) -> list[Request]:
    """Items that failed before come last, so that they cannot hold up the others."""
    version, scope, all_tasks = planned.version, planned.scope, tasks.load(project)
    requests: dict[str, Request] = {}
    failed = set()
    for dossier in _dossiers(project, version, scope):
        said = judges.latest_labels(project, version, dossier)
        for item, materials, for_gold in _in_scope(dossier, all_tasks, all_tasks[version.task], scope):
            material = materials.of(item, version.rubric.fields)
            if material is None:
                planned.without_text += 1
                continue
            shown = digest(material)
            value, asked = said.get(item, (None, None))
            if asked == shown and value:
                planned.earlier[item] = value
            elif asked == shown:
                failed.add(shown)
            wanted = (for_gold or item in planned.earlier) if scope.repeat else item not in planned.earlier
            if wanted and item not in finished:
                requests.setdefault(shown, Request(shown, material, [])).items.append(item)
    return sorted(requests.values(), key=lambda request: request.digest in failed)


def _dossiers(project: Project, version: Version, scope: JobScope) -> list[Dossier]:
    """A log is read only when it is named, and no other run is read beside a named one."""
    keys = judges.labelled_cases(project, related_tasks(version.task)) if scope.gold_only else None
    every = (
        key for key, run in runs.load(project).items() if not (run.is_log or run.retired or scope.gold_only)
    )
    return dossiers.load(project, keys, runs=[scope.answers_of] if scope.answers_of else list(every))


def _in_scope(
    dossier: Dossier, all_tasks: Mapping[str, Task], task: Task, scope: JobScope
) -> Iterator[tuple[Item, Materials, bool]]:
    """Each item, and whether people labelled its step. A repeat takes all those, to be scored on."""
    labelled = _labelled_steps(dossier, all_tasks, task) if scope.gold_only or scope.repeat else set()
    in_run = belongs_to(dossier, scope.answers_of) if scope.answers_of else lambda item: True
    asked = set(items_of(dossier, task)) if labelled else set()
    for item, materials in items_to_judge(dossier, all_tasks, task).items():
        for_gold = item.step in labelled and item in asked
        if (for_gold and scope.repeat) or ((for_gold or not scope.gold_only) and in_run(item)):
            yield item, materials, for_gold


def items_to_judge(dossier: Dossier, all_tasks: Mapping[str, Task], task: Task) -> dict[Item, Materials]:
    """People's items, and the passages of later runs that nobody was asked to grade, with their material.

    Those passages stay out of the material of people's items, which a new run must not change.
    """
    found = dict.fromkeys(items_of(dossier, task), Materials(dossier, all_tasks))
    if task.level in ("chunk", "doc"):
        current = (answer for answer in dossier.answers if answer.run.corpus == dossier.corpus)
        for answer in current:
            its_own = replace(dossier, pool=passages_to_grade(answer))
            for item in items_of(its_own, task):
                found.setdefault(item, Materials(its_own, all_tasks))
    return found


def _labelled_steps(dossier: Dossier, all_tasks: Mapping[str, Task], task: Task) -> set[Step]:
    """Whole steps, since an answer's faithfulness follows from all of its claims."""
    golds = reviewed_gold(dossier, all_tasks), blind_gold(dossier, all_tasks)
    labelled = (item for gold in golds for item in [*gold.values, *gold.disputed, *gold.undecided])
    return {item.step for item in labelled if item.task == task.name}


def belongs_to(dossier: Dossier, run: int) -> Callable[[Item], bool]:
    """A run's items are those of its answer, and the evidence that it found or cited."""
    answer = next((answer for answer in dossier.answers if answer.run.key == run), None)
    if answer is None:
        return lambda item: False
    sources = {None, *answer.sources, *map(dossier.doc_of, answer.sources)}
    return lambda item: item.answer == answer.key if item.answer else item.source in sources
