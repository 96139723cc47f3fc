"""Every raw label and ruling with its rater, and the key points and claims that they hang on."""

from collections.abc import Iterator
from typing import Any

from annotator.blindness import exposures, judge_labels, test_split, tuning
from annotator.blindness.exposures import Viewer
from annotator.exporting.gold_lines import point_fields, source_fields, task_fields
from annotator.formats.gold import SCHEMA_VERSION
from annotator.formats.parsed import SHARE_TASKS
from annotator.language import _
from annotator.model.records import Dossier, Item, Label, Ruling
from annotator.model.tasks import BUILT_IN
from annotator.store import Project, cases, chunks, dossiers, panels, raters, runs, tasks

LabelRow = dict[str, Any]


def collect(
    project: Project, viewer: Viewer, *, everything: bool = False
) -> tuple[list[LabelRow], list[str]]:
    """The rows, and notes on what they leave out. `everything` draws no test split."""
    if everything:
        test_split.decide(project, draw=False)
    every_run = runs.load(project)
    loaded = dossiers.load(
        project, [*cases.to_label(project), *cases.retired(project)], runs=every_run, whole_pool=True
    )
    labelled = [each for each in loaded if each.labels or each.rulings or each.point_lists]
    judged = judge_labels.hand_out_all(project, viewer, loaded, even_disputed=everything)
    exposures.reveal(project, viewer, (step for each in labelled for step in each.steps()), loaded=labelled)
    writer = _Writer(project)
    own = [task for name, task in tasks.load(project).items() if name not in (*BUILT_IN, *SHARE_TASKS)]
    rows = [
        _finished(row) for each in loaded for row in writer.rows(judged.dossiers.get(each.case.key, each))
    ]
    used = {row.get("task") for row in rows}
    rows += [_finished({"task": t.name, "origin": "task", **task_fields(t)}) for t in own if t.name in used]
    notes = {
        _("Judges' labels on the test split are left out, so that it stays unseen."): judged.in_split,
        _(
            "Judges' labels beside open disputes are left out, so that those can still be settled blind."
        ): judged.in_dispute,
    }
    return rows, [note for note, held_back in notes.items() if held_back]


def _finished(row: LabelRow) -> LabelRow:
    filled = {
        name: value for name, value in row.items() if (value is not None and value != "") or name == "label"
    }
    filled["schema_version"] = SCHEMA_VERSION
    return filled


class _Writer:
    def __init__(self, project: Project) -> None:
        self._panels = panels.load(project)
        self._raters, self._thresholds = raters.load(project), raters.thresholds(project)
        self._versions = chunks.versions(project)
        self._exclusions = tuning.exclusions_by_judge(project)

    def rows(self, dossier: Dossier) -> Iterator[LabelRow]:
        judged = [label for label in dossier.judged if label.rater not in self._panels]
        yield from (self._label(dossier, label) for label in dossier.labels + judged)
        yield from (self._ruling(dossier, ruling) for ruling in dossier.rulings)
        for listed in dossier.point_lists:
            yield {
                "case_id": dossier.case.id,
                "rater": self._raters[listed.rater].name,
                "origin": "key_points",
                "state": listed.state,
                "key_points": [point_fields(dossier, point) for point in listed.points],
                "expected_answer": listed.expected_answer,
                "must_terms": list(listed.must_terms),
                "reason": listed.reason,
            }
        for answer in dossier.answers:
            if [claim.position for claim in answer.claims] != list(range(1, len(answer.claims) + 1)):
                claims = [
                    {
                        "text": c.text,
                        "start": c.start,
                        "end": c.end,
                        "citations": [source_fields(dossier, s) for s in c.citations],
                    }
                    for c in answer.claims
                ]
                yield {
                    "case_id": dossier.case.id,
                    "origin": "claims",
                    "run": answer.run.name,
                    "claims": claims,
                }

    def _label(self, dossier: Dossier, label: Label) -> LabelRow:
        on_page = label.origin in ("page", "filled")
        threshold = self._thresholds.get((label.rater, label.item.task)) if label.score is not None else None
        last_submitted = dossier.submissions.get((label.rater, label.item.step), 0)
        exclusions = self._exclusions[label.rater, label.item.task]
        return {
            **self._said(dossier, label.item, label.rater, label.value, label.origin),
            "score": label.score,
            "threshold": threshold and threshold.value,
            "lower_is_better": threshold and threshold.lower_is_better,
            "confidence": label.confidence,
            "reason": label.reason,
            "blind": bool(label.blind),
            "submitted": not on_page or label.key <= last_submitted,
            "tuned": None if exclusions.counts(dossier.case.key) else True,
            "guideline": label.guideline,
            "detail": label.detail and label.details,
            "at": label.at,
        }

    def _ruling(self, dossier: Dossier, ruling: Ruling) -> LabelRow:
        return {
            **self._said(dossier, ruling.item, ruling.lead, ruling.value, "ruling"),
            "reason": ruling.reason,
            "blind": bool(ruling.blind),
            "queue": ruling.queue,
            "cause": ruling.cause,
            "guideline": ruling.guideline,
            "at": ruling.at,
        }

    def _said(self, dossier: Dossier, item: Item, rater: int, value: str | None, origin: str) -> LabelRow:
        row: LabelRow = {
            "case_id": dossier.case.id,
            "task": item.task,
            "label": value,
            "rater": self._raters[rater].name,
            "origin": origin,
        }
        if item.answer:
            answer = dossier.answer(item.answer)
            row["run"] = answer.run.name
            if item.claim:
                claim = next(c for c in answer.claims + answer.replaced_claims if c.key == item.claim)
                row |= {"claim": claim.position, "claim_text": claim.text}
        if item.source is not None:
            row |= source_fields(dossier, item.source)
        if isinstance(item.source, int):
            row["corpus_version"] = self._versions[dossier.chunks[item.source].corpus]
        row["key_point"] = item.point
        return row
