"""Running a judge's file on traces.

The traces are imported into a temporary project, so that their claims, citations and material are made by
the same code as in the project where the judge was calibrated.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from annotator import formats, importing
from annotator.formats.parsed import Records
from annotator.judging import BASELINE, baseline, planning
from annotator.judging.replies import Judgement
from annotator.judging.running import CONCURRENCY
from annotator.judging.server import Server, from_environment
from annotator.language import _
from annotator.model.key_points import working_list
from annotator.model.material import Material, Materials, digest
from annotator.model.panels import combine
from annotator.model.records import Dossier, Item
from annotator.model.rules import JudgeLabel
from annotator.model.tasks import BUILT_IN
from annotator.portable import judge_file
from annotator.portable.judge_file import JudgeFile, Member, TaskJudge
from annotator.store import Project, dossiers, runs
from annotator.store.jobs import Exchange
from annotator.text.words import normalised

_TRACES = "(traces)"  # the run's name, where the file gives none


class Answered(msgspec.Struct, frozen=True):
    fingerprint: str
    value: str | None
    reason: str
    confidence: float | None = None
    model: str | None = None


class TraceFields(NamedTuple):
    dossier: Dossier
    run: int
    names: dict[str, str]  # the fields of a labels file that say which trace this is


def read_traces(
    records: Records,
    beside: Sequence[Records] = (),
    citation_pattern: str | None = None,
    citation_numbers: str | None = None,
) -> tuple[list[TraceFields], list[str]]:
    """The traces of a run file, and the import's notes. `beside` is a corpus or cases that they refer to."""
    _number_repeated_ids(records)
    with TemporaryDirectory() as folder, closing(Project(Path(folder, "traces.db"), create=True)) as project:
        for each in beside:
            importing.add(project, each, importing.ImportOptions())
        earlier, known = runs.load(project), dossiers.load(project)
        how = importing.ImportOptions(
            _TRACES, citation_pattern=citation_pattern, citation_numbers=citation_numbers
        )
        notes = importing.add(project, records, how).notes
        new = runs.load(project).keys() - earlier.keys()
        loaded = dossiers.load(project, runs=new)
    _share_among_repeats(known, loaded)
    ids = {answer.case.id for answer in records.answers}
    times_asked = Counter(dossier.case.question for dossier in loaded)
    traces = []
    for dossier in loaded:
        case = dossier.case
        names = {"case_id": case.id} if case.id in ids or times_asked[case.question] > 1 else {}
        names |= {} if case.id in ids else {"question": case.question}
        for run in (answer.run for answer in dossier.answers if answer.run.key in new):
            traces.append(
                TraceFields(dossier, run.key, names | ({} if run.name == _TRACES else {"run": run.name}))
            )
    return traces, notes


def _number_repeated_ids(records: Records) -> None:
    """Traffic repeats ids, such as a conversation's. They are numbered as in a log: `7`, `7~2`, `7~3`."""
    taken, seen, numbered = {answer.case.id for answer in records.answers}, Counter[object](), {}
    for answer in (each for each in records.answers if each.case.id):
        key = answer.case.id, answer.run
        seen[key] += 1
        if seen[key] > 1:
            while f"{answer.case.id}~{seen[key]}" in taken:
                seen[key] += 1
            answer.case = numbered[answer.where] = replace(answer.case, id=f"{answer.case.id}~{seen[key]}")
    for case in (each for each in records.cases if each.where in numbered):
        case.id, case.tool_id = numbered[case.where].id, False
    for label in records.labels:
        label.case = numbered.get(label.where, label.case)


def _share_among_repeats(known: list[Dossier], loaded: list[Dossier]) -> None:
    """Each trace that asks a known case's question gets that case's slices and key points."""
    keys, by_question = {d.case.key for d in known}, {normalised(d.case.question): d for d in known}
    for dossier in (each for each in loaded if each.case.key not in keys):
        if same := by_question.get(normalised(dossier.case.question)):
            dossier.case = replace(dossier.case, slices=[*dossier.case.slices, *same.case.slices])
            dossier.point_lists = dossier.point_lists or same.point_lists


@dataclass
class _Batch:
    """All that one member is asked on one task."""

    judge: TaskJudge
    member: Member
    server: Server | None
    materials: dict[str, Material]  # by fingerprint
    asked: dict[Item, str]  # each item's fingerprint


class Application:
    """One judge's file applied to some traces: `describe` it, `run` it, and read its `rows`."""

    def __init__(self, file: JudgeFile, traces: list[TraceFields], *, outside_slices: bool = False) -> None:
        self._file, self._outside_slices = file, outside_slices
        self._items = {judge.task: list(_items(judge, traces)) for judge in file.tasks}
        self._batches = [self._batch(judge, member) for judge in file.tasks for member in judge.members]
        self.answered: dict[str, Answered] = {}
        self.notes: dict[str, None] = {}  # why labels that the rule covers were left to people

    def _batch(self, judge: TaskJudge, member: Member) -> _Batch:
        batch = _Batch(judge, member, None if member.name == BASELINE else from_environment(), {}, {})
        salt = planning.salt_of(batch.server, member.rubric) + judge.task
        for _trace, item, materials in self._items[judge.task]:
            if material := materials.of(item, member.fields):
                batch.asked[item] = salt + digest(material)
                # An answer's claims share their passages, which would otherwise fill the memory.
                batch.materials[batch.asked[item]] = [(field, sys.intern(text)) for field, text in material]
        return batch

    @property
    def fingerprints(self) -> list[str]:
        return [fingerprint for batch in self._batches for fingerprint in batch.materials]

    @property
    def sends_text(self) -> bool:
        return any(batch.server and self._left(batch) for batch in self._batches)

    def _left(self, batch: _Batch) -> list[str]:
        return [
            each for each in batch.materials if each not in self.answered or not self.answered[each].value
        ]

    def describe(self) -> Iterator[str]:
        """Where the text will go."""
        for batch in self._batches:
            for line in planning.destination(batch.server, batch.member.rubric, len(self._left(batch))):
                yield f"{batch.member.name}, {batch.judge.task}: {line}"

    def run(
        self,
        concurrency: int = CONCURRENCY,
        keep: Callable[[Answered], object] = lambda answered: None,
        say: Callable[[str], object] = lambda message: None,
    ) -> None:
        """`keep` is given each reply as it arrives, and `say` each wait."""

        def record(answered: Answered) -> None:
            self.answered[answered.fingerprint] = answered
            keep(answered)

        def ask_all() -> None:
            for batch in self._batches:
                left = self._left(batch)
                _ask(batch, _Relay(left, record, say, over), concurrency)

        # The client needs a thread with no event loop, and a service's or a notebook's own has one.
        over = Event()
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(ask_all).result()
            finally:
                over.set()  # after Ctrl+C, this gives up the requests that are on their way

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of a labels file, each with `alone`."""
        for judge in self._file.tasks:
            batches = [batch for batch in self._batches if batch.judge is judge]
            for trace, item, _materials in self._items[judge.task]:
                yield {
                    **trace.names,
                    "task": item.task,
                    **_place(trace.dossier, item),
                    **self._label(batches, trace, item),
                }

    def _label(self, batches: list[_Batch], trace: TraceFields, item: Item) -> dict[str, Any]:
        judge, unasked = batches[0].judge, Answered("", None, _("Its passages have no text."))
        said = [self.answered.get(batch.asked.get(item, ""), unasked) for batch in batches]
        if len(said) == 1:
            label, reason = JudgeLabel(said[0].value, None, said[0].confidence), said[0].reason
        else:
            label = combine(judge.definition, [each.value for each in said])
            votes = zip(judge.members, said, strict=True)
            reason = "\n".join(f"{member.name} ({each.value or '–'}) {each.reason}" for member, each in votes)
        numbers = {name: n for name, n in label._asdict().items() if name != "value" and n is not None}
        alone = self._is_alone(judge, trace.dossier, label, said)
        return {"label": label.value, "alone": alone, **numbers, "reason": reason, "rater": self._file.name}

    def _is_alone(self, judge: TaskJudge, dossier: Dossier, label: JudgeLabel, said: list[Answered]) -> bool:
        calibration, task = judge.calibration.get(judge.task), judge.definition
        if calibration is None:
            return False
        sides = filter(None, (calibration.alone.passes, calibration.alone.fails))
        spelling = {name.casefold(): name for side in sides for name in side.except_slices}
        slices = [spelling.get(name.casefold(), name) for name in dossier.case.slices]
        if not calibration.alone.decides(task, label, slices):
            return False
        if other := next((each.model for each in said if not calibration.holds_for(each.model)), None):
            doubt = _(
                "The model %(now)s answered, but the rule was earned by %(then)s. Recheck the judge.",
                now=other,
                then=", ".join(calibration.reported_models),
            )
        elif not (slices or self._outside_slices or calibration.alone.decides(task, label, None)):
            doubt = _(
                "The rule excepts slices, so a trace without a slice is left to people. "
                "If such traces are outside those slices, say so (--outside-slices)."
            )
        elif any("reference" in member.fields for member in judge.members) and working_list(dossier).is_empty:
            doubt = _("The judge goes by key points, so a trace without any is left to people (--cases).")
        else:
            return True
        self.notes[doubt] = None
        return False


@dataclass
class _Relay:
    """Passes on what the client reports."""

    fingerprints: list[str]
    record: Callable[[Answered], None]
    say: Callable[[str], object]
    over: Event

    def exchanged(self, number: int, exchange: Exchange) -> None:
        """Requests are not kept."""

    def judged(self, number: int, judgement: Judgement, model: str | None) -> None:
        self.record(Answered(self.fingerprints[number], *judgement[:3], model))

    def waiting(self, message: str) -> None:
        if message:
            self.say(message)

    def is_cancelled(self) -> bool:
        return self.over.is_set()


def _ask(batch: _Batch, relay: _Relay, concurrency: int) -> None:
    materials = [batch.materials[each] for each in relay.fingerprints]
    if batch.server is None:
        for number, material in enumerate(materials):
            relay.judged(number, baseline.judge(batch.judge.task, material), None)
    elif materials:
        from annotator.judging.client import Client

        Client(batch.server, batch.member.rubric, batch.judge.definition, relay).ask(materials, concurrency)


def _items(judge: TaskJudge, traces: list[TraceFields]) -> Iterator[tuple[TraceFields, Item, Materials]]:
    tasks = {**BUILT_IN, judge.task: judge.definition}
    for trace in traces:
        of_trace = planning.belongs_to(trace.dossier, trace.run)
        found = planning.items_to_judge(trace.dossier, tasks, judge.definition)
        yield from ((trace, item, materials) for item, materials in found.items() if of_trace(item))


def _place(dossier: Dossier, item: Item) -> dict[str, Any]:
    """The fields of a labels file that say where in its trace an item is."""
    place: dict[str, Any] = {}
    if item.answer and item.claim:
        claim = next(claim for claim in dossier.answer(item.answer).claims if claim.key == item.claim)
        place |= {"claim": claim.position, "claim_text": claim.text}
    if isinstance(item.source, int):
        place["chunk_id"] = dossier.chunks[item.source].id
    elif item.source:
        place["doc_id"] = item.source
    if item.point:
        place["key_point"] = next(p.text for p in working_list(dossier).points if p.id == item.point)
    return place


class PortableJudge:
    """A judge from a file, for use in a service or a test. Threads may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = judge_file.read(Path(path))
        self.name, self.warnings = self._file.name, self._file.warnings

    def apply(
        self, trace: Mapping[str, Any], *, outside_slices: bool = False, citation_numbers: str | None = None
    ) -> list[dict[str, Any]]:
        """The rows that `annotator apply` prints for this trace, which has the fields of a run file's row."""
        traces, _notes = read_traces(formats.read_rows([trace], "run"), citation_numbers=citation_numbers)
        application = Application(self._file, traces, outside_slices=outside_slices)
        application.run()
        return list(application.rows())
