"""What a run would send. Nothing is asked that has a verdict, or whose reply has been paid for already."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.judging import BASELINE, prompts
from annotator.judging.replies import JudgeLabel, Reply
from annotator.judging.server import Server, from_environment
from annotator.language import _, ngettext
from annotator.model.gold import reviewed_gold
from annotator.model.items import items_of, related_tasks
from annotator.model.material import Material, Materials, digest
from annotator.model.records import Dossier, Item
from annotator.model.tasks import Task
from annotator.store import Project, dossiers, jobs, judges, runs, tasks
from annotator.store.jobs import JobScope
from annotator.store.judges import Version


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
    paid_for: list[tuple[Request, int, JudgeLabel]] = field(default_factory=list)  # with the exchange's key
    earlier: dict[Item, str] = field(default_factory=dict)  # verdicts that still stand
    without_text: int = 0

    @property
    def items(self) -> int:
        return sum(len(question.items) for question in [*self.to_ask, *(paid[0] for paid in self.paid_for)])

    @property
    def why_empty(self) -> str:
        if self.earlier:
            return _("Every item has a verdict already.")
        if self.scope.repeat:
            return _("This version has no verdicts to repeat yet. Run it first.")
        if self.without_text:
            return _("There is nothing to judge: the passages have no text. Import the corpus first.")
        if self.scope.gold_only:
            return _("There is nothing to judge: people have not labelled this task yet.")
        return _("There is nothing to judge: no case has an item for this task.")

    def fingerprint(self, question: Request) -> str:
        return self.salt + question.digest

    def describe(self) -> list[str]:
        """Where the text will go and how many requests there will be, then what is left alone."""
        if self.server is None:
            first = _("The baseline runs on this machine and sends nothing.")
        else:
            first = ngettext(
                "This sends %(num)d request to %(server)s, for the model %(model)s.",
                "This sends %(num)d requests to %(server)s, for the model %(model)s.",
                len(self.to_ask),
                server=self.server.address,
                model=self.version.rubric.model,
            )
        counts = {
            _("Items that have a verdict already"): 0 if self.scope.repeat else len(self.earlier),
            _("Replies that were paid for before and are used again"): len(self.paid_for),
            _("Items left out because their passages have no text"): self.without_text,
        }
        lines = [first, *(f"{caption}: {count}" for caption, count in counts.items() if count)]
        return [*lines, self.server.warning] if self.server and self.server.warning else lines


def plan(project: Project, version: Version, scope: JobScope, run: int = 0) -> Plan:
    """`run` names a run that is under way, whose finished items are not planned again."""
    server = None if version.name == BASELINE else from_environment()
    rubric, task = version.rubric, tasks.load(project)[version.task]
    request = (rubric.model, float(rubric.temperature), rubric.extra_body, prompts.instructions(rubric))
    salt = digest([server and server.address, *request, run if scope.repeat else None])
    planned = Plan(version, scope, server, salt)
    finished = {outcome.item for outcome in jobs.outcomes(project, run)}
    unanswered = _questions(project, planned, finished)
    questions = {planned.fingerprint(question): question for question in unanswered}
    for fingerprint, exchange, text in jobs.paid_replies(project, questions):
        verdict = Reply(text).verdict(task)
        if verdict.value and fingerprint in questions:
            planned.paid_for.append((questions.pop(fingerprint), exchange, verdict))
    planned.to_ask = list(questions.values())
    return planned


def _questions(project: Project, planned: Plan, finished: Collection[Item]) -> list[Request]:
    """Items that failed before come last, so that they cannot hold up the others."""
    version, scope, all_tasks = planned.version, planned.scope, tasks.load(project)
    questions: dict[str, Request] = {}
    failed = set()
    keys = judges.labelled_cases(project, related_tasks(version.task)) if scope.gold_only else None
    said = judges.latest_labels(project, version)
    for dossier in dossiers.load(project, keys, runs=_runs_in(project, scope)):
        materials = Materials(dossier, all_tasks)
        for item in _in_scope(dossier, all_tasks, all_tasks[version.task], scope):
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
            if (item in planned.earlier) == scope.repeat and item not in finished:
                questions.setdefault(shown, Request(shown, material, [])).items.append(item)
    return sorted(questions.values(), key=lambda question: question.digest in failed)


def _runs_in(project: Project, scope: JobScope) -> list[int]:
    if scope.answers_of:
        return [scope.answers_of]
    return [] if scope.gold_only else [key for key, run in runs.load(project).items() if not run.is_log]


def _in_scope(dossier: Dossier, all_tasks: Mapping[str, Task], task: Task, scope: JobScope) -> list[Item]:
    items = items_of(dossier, task)
    if scope.gold_only:
        # Whole steps, since an answer's faithfulness follows from all of its claims.
        gold = reviewed_gold(dossier, all_tasks)
        labelled = [*gold.values, *gold.disputed, *gold.undecided]
        steps = {item.step for item in labelled if item.task == task.name}
        items = [item for item in items if item.step in steps]
    return items if scope.answers_of is None else list(filter(belongs_to(dossier, scope.answers_of), items))


def belongs_to(dossier: Dossier, run: int) -> Callable[[Item], bool]:
    """A run's items are those of its answer, and the evidence that it found or cited."""
    answer = next((answer for answer in dossier.answers if answer.run.key == run), None)
    if answer is None:
        return lambda item: False
    hits = [*answer.retrieved, *(answer.reranked or [])]
    found = [*(hit.source for hit in hits), *answer.context, *answer.cited]
    sources = {None, *found, *map(dossier.doc_of, found)}
    return lambda item: item.answer == answer.key if item.answer else item.source in sources
