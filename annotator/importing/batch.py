"""What the parts of one import share: the user's options, the cases that it touches, and its summary."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from annotator.errors import Refused
from annotator.formats.parsed import CaseRef
from annotator.formats.read.options import Progress
from annotator.formats.remarks import Remarks
from annotator.importing.case_ids import CaseIndex, ambiguous, called
from annotator.importing.sources import Sources
from annotator.importing.summary import Correction, Summary
from annotator.language import _
from annotator.model.records import Case, Dossier
from annotator.store import Project, cases, chunks, dossiers, judge_labels, raters
from annotator.store import runs as stored_runs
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
    citation_pattern: str | None = None
    citation_numbers: str | None = None
    renumbered: bool = False  # labels number their claims by today's cut, and not by sentences
    overwrite: bool = False  # the file holds even if it is a repeat, or rewords a question
    as_log: bool = False  # traffic, which is kept apart from the cases


class Batch:
    def __init__(
        self,
        project: Project,
        options: ImportOptions,
        summary: Summary,
        runs: Collection[str],
        log: int | None = None,
    ) -> None:
        """Only the answers of `runs` are read, so that an import does not slow down as runs pile up.

        With a `log`, ids are those of its traces.
        """
        self.project, self.options, self.summary = project, options, summary
        self.corpus = self._chosen_corpus()
        self.sources = Sources(project)
        self.cases = CaseIndex(cases.load(project, log))
        self.by_id = self.cases.by_id
        self.remarks = Remarks()
        self.unplaced_quotes: list[tuple[str, str]] = []  # each after its row
        self.corrected: set[tuple[int, str]] = set()  # the cases and tasks that `gold_lists` has corrected
        self.runs = runs
        self._dossiers: dict[int, Dossier] = {}

    @cached_property
    def case_file(self) -> int:
        """The rater to whom the gold fields of files belong."""
        return raters.ensure(self.project, raters.CASE_FILE, "file").key

    def note_change(self, case: Case, field: str, before: str, after: str) -> None:
        if before != after:
            self.summary.corrections.append(Correction(called(case), field, before, after))

    def open(self, refs: Iterable[CaseRef]) -> None:
        """Read these cases' dossiers at once."""
        keys = {case.key for ref in set(refs) for case in self.cases.candidates(ref)} - self._dossiers.keys()
        self._dossiers.update((d.case.key, d) for d in self._load(keys))

    def reload(self) -> None:
        """New claims get their keys only as they are stored."""
        self._dossiers = {d.case.key: d for d in self._load(self._dossiers)}

    def _load(self, keys: Iterable[int]) -> list[Dossier]:
        runs = [run.key for run in stored_runs.load(self.project).values() if run.name in self.runs]
        loaded = dossiers.load(self.project, keys, runs=runs, whole_pool=True)
        return [judge_labels.added_to(self.project, dossier) for dossier in loaded]

    def dossier(self, ref: CaseRef, answer: str | None = None) -> Dossier:
        """Where several cases ask the question, the text of the `answer` may tell them apart."""
        found = [self._dossiers[case.key] for case in self.cases.candidates(ref)]
        if len(found) > 1 and answer is not None:
            words = normalised(answer)
            found = [d for d in found if any(normalised(a.text or "") == words for a in d.answers)] or found
        if len(found) > 1:
            cause = str(ambiguous([dossier.case for dossier in found]))
            if answer is None and any(dossier.answers for dossier in found):
                cause += " " + _("A label may also give the answer's text (--column answer_text=COLUMN).")
            raise Refused(cause)
        if not found:
            name = ref.id or ref.question
            raise Refused(_("There is no case “%(case)s”. Import the cases first.", case=name))
        return found[0]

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
