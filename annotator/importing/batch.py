"""What the parts of one import share: the user's options, the cases that it touches, and its summary."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from annotator.errors import Refused
from annotator.formats.parsed import CaseRecord, CaseRef
from annotator.formats.read.options import Progress
from annotator.importing.sources import Sources
from annotator.language import _, ngettext
from annotator.model.records import Case, Dossier
from annotator.store import Project, cases, chunks, dossiers, judge_labels, runs
from annotator.text.words import normalised


@dataclass(frozen=True)
class ImportOptions:
    """What the user said beside the file. Options fill in the columns that a file lacks."""

    run: str | None = None
    version: str | None = None  # the version that a corpus file is
    corpus: str | None = None  # the version that a run or labels refer to; the current one by default
    role: Literal["human", "judge"] | None = None
    rater: str | None = None
    task: str | None = None
    threshold: float | None = None
    lower_is_better: bool = False
    progress: Progress | None = None


@dataclass
class Summary:
    added: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    waiting: int = 0  # pieces of evidence that did not follow into a new corpus version
    left_out: int = 0  # labels whose claim or key point the project lacks, so that a repeat may bring them
    is_repeat: bool = False

    def __str__(self) -> str:
        if self.is_repeat:
            return _("Nothing new: this was already imported. Whatever has changed since then stays.")
        added = self.added
        parts = {
            "cases": ngettext("%(num)d case", "%(num)d cases", added["cases"]),
            "changed": ngettext("changes to %(num)d case", "changes to %(num)d cases", added["changed"]),
            "chunks": ngettext("%(num)d chunk", "%(num)d chunks", added["chunks"]),
            "answers": ngettext("%(num)d answer", "%(num)d answers", added["answers"]),
            "lists": ngettext("%(num)d list of key points", "%(num)d lists of key points", added["lists"]),
            "labels": ngettext("%(num)d label", "%(num)d labels", added["labels"]),
            "rulings": ngettext("%(num)d ruling", "%(num)d rulings", added["rulings"]),
        }
        what = _(", ").join(text for name, text in parts.items() if added[name])
        return _("Imported %(what)s.", what=what) if what else _("Nothing new: all of it was there already.")


same_words = normalised  # until its callers have moved


class Batch:
    def __init__(self, project: Project, options: ImportOptions, summary: Summary) -> None:
        self.project, self.options, self.summary = project, options, summary
        self.corpus = self._chosen_corpus()
        self.sources = Sources(project)
        self.by_id: dict[str, Case] = {}
        self._by_question: dict[str, set[str]] = {}
        self._aliases: dict[str, str] = {}
        self._dossiers: dict[int, Dossier] = {}
        for case in cases.load(project):
            self.remember(case)

    def remember(self, case: Case) -> None:
        self.by_id[case.id] = case
        self._by_question.setdefault(normalised(case.question), set()).add(case.id)

    def match_by_question(self, records: list[CaseRecord]) -> None:
        """An id that a tool made up for one trace stands for the known case that asks its question."""
        taken = {record.id for record in records}
        for record in records:
            if record.tool_id and record.id and record.id not in self.by_id:
                free = self._by_question.get(normalised(record.question), set()) - taken
                if len(free) == 1:
                    taken.add(self._aliases.setdefault(record.id, free.pop()))

    def find(self, ref: CaseRef) -> Case | None:
        ids = self._ids(ref)
        if len(ids) > 1:
            raise Refused(_("The cases %(ids)s ask this same question. Add a case id.", ids=", ".join(ids)))
        return self.by_id.get(ids[0]) if ids else None

    def _ids(self, ref: CaseRef) -> list[str]:
        if ref.id is not None:
            return [self._aliases.get(ref.id, ref.id)]
        return sorted(self._by_question.get(normalised(ref.question or ""), ()))

    def open(self, refs: Iterable[CaseRef]) -> None:
        """Read these cases' dossiers at once."""
        ids = {id for ref in set(refs) for id in self._ids(ref)}
        keys = {self.by_id[id].key for id in ids if id in self.by_id} - self._dossiers.keys()
        self._dossiers.update((d.case.key, d) for d in self._load(keys))

    def reload(self) -> None:
        """New claims get their keys only as they are stored."""
        self._dossiers = {d.case.key: d for d in self._load(self._dossiers)}

    def _load(self, keys: Iterable[int]) -> list[Dossier]:
        loaded = dossiers.load(self.project, keys, runs=runs.load(self.project), whole_pool=True)
        return [judge_labels.added_to(self.project, dossier) for dossier in loaded]

    def dossier(self, ref: CaseRef) -> Dossier:
        case = self.find(ref)
        if case is None:
            name = ref.id or ref.question
            raise Refused(_("There is no case “%(case)s”. Import the cases first.", case=name))
        return self._dossiers[case.key]

    def _chosen_corpus(self) -> int:
        keys = chunks.keys_by_version(self.project)
        if self.options.corpus is None:
            return max(keys.values())
        if self.options.corpus not in keys:
            message = _(
                "There is no corpus version “%(version)s”. The project has: %(known)s.",
                version=self.options.corpus,
                known=", ".join(keys),
            )
            raise Refused(message)
        return keys[self.options.corpus]
