"""Judges' labels for counting. Whatever shows one of them singly must go through `judge_labels.hand_out`."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from annotator.language import _
from annotator.model.gold import as_judges_were_seen
from annotator.model.material import Materials, digest
from annotator.model.panels import panel_labels
from annotator.model.records import Dossier, Item, Label
from annotator.store import Project, cases, dossiers, exposures, judge_labels, judges, panels, raters, tasks


def with_judges(project: Project, loaded: Iterable[Dossier]) -> list[Dossier]:
    """The dossiers with every judge's and panel's labels. One given on text that has changed is blanked."""
    reader = _Reader(project)
    with project.reading():
        return [reader.finished(judge_labels.added_to(project, dossier)) for dossier in loaded]


def for_verdicts(project: Project, until: int | None = None) -> list[Dossier]:
    """The dossiers that judges' verdicts rest on. `until` leaves out judges' labels with a later key.

    Nothing that was done after a judge was seen takes its errors away, so retired cases and runs count.
    Items that a judge's label chose for people are no fair sample, and lose their gold.
    """
    reader, found = _Reader(project), []
    with project.reading():
        keys = {*cases.to_label(project), *cases.retired(project)}
        keys -= set(cases.retired(project)) - exposures.cases_with_judge_seen(project)
        for dossier in dossiers.load(project, keys, runs=exposures.retired_runs_with_judge_seen(project)):
            dossier = judge_labels.added_to(project, _without_chosen(as_judges_were_seen(dossier)))
            if until is not None:
                dossier.judged = [label for label in dossier.judged if label.key <= until]
            seen = _as_seen(dossier)
            # Asking again with other key points must not replace a label that was seen.
            dossier.judged = [
                la for la in dossier.judged if not seen or seen.get(_slot(la)) in (None, _asked(la))
            ]
            found.append(reader.finished(dossier, keep=seen))
    return found


_Slot = tuple[int, Item]


def _slot(label: Label) -> _Slot:
    return label.rater, label.item


def _asked(label: Label) -> str | None:
    """A digest of the text that the judge was shown. An imported label has none."""
    return label.details.get("asked") if label.detail else None


def _as_seen(dossier: Dossier) -> dict[_Slot, str | None]:
    """For each label that somebody has seen beside gold, the text that the judge had been shown."""
    first_seen = {e.step.answer: e.last_label for e in reversed(dossier.exposures) if e.claims or e.points}
    if not first_seen:
        return {}
    return {_slot(la): _asked(la) for la in dossier.judged if la.key <= first_seen.get(la.item.answer, 0)}


def _without_chosen(dossier: Dossier) -> Dossier:
    chosen = {ask.item for ask in dossier.asks if ask.chosen_by and ask.item}
    if not chosen:
        return dossier
    unfair = {
        item for item in chosen if not any(ask.covers(item) for ask in dossier.asks if not ask.chosen_by)
    }
    labels = [label for label in dossier.labels if label.item not in unfair]
    return replace(
        dossier, labels=labels, rulings=[each for each in dossier.rulings if each.item not in unfair]
    )


class _Reader:
    def __init__(self, project: Project) -> None:
        self._tasks, self._panels = tasks.load(project), panels.load(project)
        self._thresholds = raters.thresholds(project)
        readers = (
            version for version in judges.load(project).values() if "reference" in version.rubric.fields
        )
        self._fields = {(version.rater, version.task): version.rubric.fields for version in readers}

    def finished(self, dossier: Dossier, keep: Mapping[_Slot, object] = {}) -> Dossier:
        """Blank the stale labels, but for those to `keep`, and add the panels' labels."""
        if self._fields:
            materials = Materials(dossier, self._tasks)
            dossier.judged = [
                la if _slot(la) in keep else self._checked(la, materials) for la in dossier.judged
            ]
        dossier.judged += panel_labels(dossier, self._panels, self._tasks, self._thresholds)
        return dossier

    def _checked(self, label: Label, materials: Materials) -> Label:
        """A stale label is blanked and not dropped, so that it counts against the judge until asked again."""
        fields = self._fields.get((label.rater, label.item.task))
        if fields and label.value and _asked(label) not in (None, digest(materials.of(label.item, fields))):
            reason = _("The key points have changed since this was judged. Run the judge again.")
            return replace(label, value=None, confidence=None, reason=reason)
        return label
