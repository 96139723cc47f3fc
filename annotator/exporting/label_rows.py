"""Every raw label and ruling with its rater, and the key points and claims that they hang on."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotator.blindness.test_split import Exclusions, hidden_cases, open_mistakes
from annotator.exporting.gold_lines import point_fields, source_fields, task_fields
from annotator.formats.gold import SCHEMA_VERSION
from annotator.formats.parsed import SHARE_TASKS
from annotator.language import _
from annotator.model.records import Dossier, Item, Label, Ruling
from annotator.model.tasks import BUILT_IN
from annotator.store import Project, chunks, dossiers, raters, runs, tasks

LabelRow = dict[str, Any]


def collect(project: Project, loaded: Iterable[Dossier] | None = None) -> tuple[list[LabelRow], list[str]]:
    """The rows, and notes on what they leave out. `loaded` must hold the judges' labels."""
    with project.reading():
        writer = _Writer(project)
        own = [task for name, task in tasks.load(project).items() if name not in (*BUILT_IN, *SHARE_TASKS)]
        loaded = list(dossiers.load(project, judged=True) if loaded is None else loaded)
        rows = [_finished(row) for dossier in loaded for row in writer.rows(dossier)]
    if any(dossier.judged for dossier in loaded):
        open_mistakes(project, split=False)  # a judge that is written after reading these is tuned on them
    used = {row.get("task") for row in rows}
    rows += [_finished({"task": t.name, "origin": "task", **task_fields(t)}) for t in own if t.name in used]
    hidden = any(dossier.judged and dossier.case.key in writer.hidden for dossier in loaded)
    notes = [_("Judges' labels on the test split are left out, so that it stays unseen.")] if hidden else []
    return rows, notes


def _finished(row: LabelRow) -> LabelRow:
    filled = {
        name: value for name, value in row.items() if (value is not None and value != "") or name == "label"
    }
    filled["schema_version"] = SCHEMA_VERSION
    return filled


class _Writer:
    def __init__(self, project: Project) -> None:
        from annotator import calibration

        self._project, self.hidden = project, hidden_cases(project)
        self._raters, self._thresholds = raters.load(project), raters.thresholds(project)
        self._versions = chunks.versions(project)
        self._standings = calibration.report(project, loaded=[]).exclusions_by_judge

    def rows(self, dossier: Dossier) -> Iterator[LabelRow]:
        judged = [] if dossier.case.key in self.hidden else dossier.judged
        yield from (self._label(dossier, label) for label in dossier.labels + judged)
        yield from (self._ruling(dossier, decision) for decision in dossier.rulings)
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
        standing = self._standings.get((label.rater, label.item.task), Exclusions())
        return {
            **self._said(dossier, label.item, label.rater, label.value, label.origin),
            "score": label.score,
            "threshold": threshold and threshold.value,
            "lower_is_better": threshold and threshold.lower_is_better,
            "confidence": label.confidence,
            "reason": label.reason,
            "blind": bool(label.blind),
            "submitted": not on_page or label.key <= last_submitted,
            "tuned": None if standing.counts(dossier.case.key) else True,
            "guideline": label.guideline,
            "detail": label.detail and label.details,
            "at": label.at,
        }

    def _ruling(self, dossier: Dossier, decision: Ruling) -> LabelRow:
        return {
            **self._said(dossier, decision.item, decision.lead, decision.value, "ruling"),
            "reason": decision.reason,
            "blind": bool(decision.blind),
            "queue": decision.queue,
            "cause": decision.cause,
            "at": decision.at,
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
                claim = next((c for c in answer.claims if c.key == item.claim), None)
                if claim is None:  # it has since been replaced
                    claim = next(c for c in runs.all_claims(self._project, answer.key) if c.key == item.claim)
                row |= {"claim": claim.position, "claim_text": claim.text}
        if item.source is not None:
            row |= source_fields(dossier, item.source)
        if isinstance(item.source, int):
            row["corpus_version"] = self._versions[dossier.chunks[item.source].corpus]
        row["key_point"] = item.point
        return row
