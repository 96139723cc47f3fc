"""Judges' labels for counting. Whatever shows one of them singly must go through `judge_labels.hand_out`."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from annotator.blindness import test_split
from annotator.language import _
from annotator.model.gold import as_judges_were_seen, blind_gold, judge_values
from annotator.model.material import Materials, digest
from annotator.model.panels import panel_labels
from annotator.model.records import Dossier, Item, Label, Step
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
        # The totals of the test split are in view too, and could be bettered by retiring its cases.
        in_view = exposures.cases_with_judge_seen(project) | test_split.hidden_cases(project)
        retired = set(cases.retired(project))
        keys = (set(cases.to_label(project)) - retired) | (retired & in_view)
        for dossier in dossiers.load(project, keys, runs=exposures.retired_runs_with_judge_seen(project)):
            dossier = judge_labels.added_to(project, _without_chosen(as_judges_were_seen(dossier)))
            if until is not None:
                dossier.judged = [label for label in dossier.judged if label.key <= until]
            found.append(reader.with_seen_errors(dossier))
    return found


_Slot = tuple[int, Item]


def _slot(label: Label) -> _Slot:
    return label.rater, label.item


def _asked(label: Label) -> str | None:
    """A digest of the text that the judge was shown. An imported label has none."""
    return label.details.get("asked") if label.detail else None


def _seen_labels(dossier: Dossier) -> dict[_Slot, Label]:
    """Each judge's label on each item, as it was when somebody first saw it beside gold."""
    looks: dict[Step, list[int]] = {}
    for exposure in dossier.exposures:
        if exposure.slices is not None:
            looks.setdefault(exposure.step, []).append(exposure.last_label)
    seen, first_look = {}, dict[_Slot, int]()
    for label in dossier.judged if looks else ():
        look = next((newest for newest in looks.get(label.item.step, ()) if newest >= label.key), 0)
        if label.key <= first_look.setdefault(_slot(label), look):
            seen[_slot(label)] = label
    return seen


def _without_chosen(dossier: Dossier) -> Dossier:
    """The case without people's labels on items that they got only because of a judge's label."""
    chosen = {ask.item for ask in dossier.asks if ask.chosen_by and ask.item}
    if not chosen:
        return dossier
    # An ask for the whole evidence takes in every pooled passage, the chosen ones too.
    fair = [ask for ask in dossier.asks if not ask.chosen_by and (ask.step.answer or ask.task)]
    unfair = {item for item in chosen if not any(ask.covers(item) for ask in fair)}
    return replace(
        dossier,
        labels=[label for label in dossier.labels if label.item not in unfair],
        rulings=[ruling for ruling in dossier.rulings if ruling.item not in unfair],
    )


class _Reader:
    def __init__(self, project: Project) -> None:
        self._tasks, self._panels = tasks.load(project), panels.load(project)
        self._thresholds = raters.thresholds(project)
        readers = (
            version for version in judges.load(project).values() if "reference" in version.rubric.fields
        )
        self._fields = {(version.rater, version.task): version.rubric.fields for version in readers}

    def with_seen_errors(self, dossier: Dossier) -> Dossier:
        """`finished`, without the later labels that would hide an error that somebody has seen.

        Those are a label that the judge gave on other key points, and a file's in the place of a wrong one.
        """
        seen = _seen_labels(dossier)
        later = [la for la in dossier.judged if la.key > seen.get(_slot(la), la).key] if seen else []
        if later:
            wrong = self._errors(replace(dossier, judged=list(seen.values())))

            def hides_error(label: Label) -> bool:
                shown = _asked(seen[_slot(label)])
                return _asked(label) != shown if shown else _slot(label) in wrong

            hiding = {label.key for label in later if hides_error(label)}
            dossier.judged = [label for label in dossier.judged if label.key not in hiding]
        return self.finished(dossier, keep=seen)

    def _errors(self, dossier: Dossier) -> set[_Slot]:
        gold, tasks = blind_gold(dossier, self._tasks).values, self._tasks
        return {
            (judge, item)
            for judge, values in judge_values(dossier, self._thresholds).items()
            for item, value in values.items()
            if value
            and item in gold
            and tasks[item.task].passes(value) != tasks[item.task].passes(gold[item])
        }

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
