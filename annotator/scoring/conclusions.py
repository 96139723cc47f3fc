"""The sentences that pages and commands say about a run, a comparison, a check and a judge's lean."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from annotator.language import _, ngettext, translate
from annotator.metrics import catalog
from annotator.metrics.gaps import GapReason
from annotator.scoring.comparison import ComparedSlice, Difference
from annotator.scoring.diagnosis import DIAGNOSES, LAYERS
from annotator.scoring.figures import CheckSummary, Lean
from annotator.scoring.scorecard import Slice


class Conclusion(NamedTuple):
    finding: str
    next_step: str
    diagnosis: str | None = None  # the commonest
    layer: str | None = None  # where most faults begin, if that is known


def of_run(shown: Slice) -> Conclusion:
    found = _commonest_fault(shown) if shown.layers else _no_fault(shown)
    judged = set[str]().union(*(score.graded.judged for score in shown.counted))
    if not judged:
        return _with_changed_answers(found, shown)
    card = shown.card
    if all(card.verdict(card.method.judges[task], task, None) == "trusted" for task in judged):
        finding = _("By a judge's labels: %(finding)s", finding=found.finding)
    else:
        finding = _("By a judge that is not shown to be reliable: %(finding)s", finding=found.finding)
    return found._replace(finding=finding, next_step=_corrected_figures(shown) or found.next_step)


def _with_changed_answers(found: Conclusion, shown: Slice) -> Conclusion:
    missed = [name for name in shown.headlines if GapReason.UNCHANGED in shown.figure(name).left_out]
    if not missed:
        return found
    said = _of_changed_answers(missed)
    finding = f"{found.finding} {said}" if found.diagnosis else said
    return found._replace(finding=finding, next_step=_("Draw a check to learn what people would say."))


def _of_changed_answers(metrics: list[str]) -> str:
    titles = _(", ").join(catalog.parse(name).title for name in metrics)
    return _("The answers that changed are not measured: %(metrics)s.", metrics=titles)


def _corrected_figures(shown: Slice) -> str | None:
    """What people's check says, since it outweighs the judge's counts."""
    figures = map(shown.figure, shown.headlines) if shown.card.samples else ()
    said = [
        f"{f.name.title} {f.name.show(f.estimate.value or 0)}" for f in figures if f.rests_on == "corrected"
    ]
    if not said:
        return None
    return _("Rely on the figures that a check has corrected: %(figures)s.", figures=_(", ").join(said))


def of_check(correction: CheckSummary) -> str:
    if correction.worth <= correction.checked:
        return _("People checked %(checked)d cases, drawn at random.", **correction._asdict())
    return _("%(checked)d checked cases did the work of %(worth)d.", **correction._asdict())


def of_unfinished_check(awaited: int) -> str:
    return ngettext(
        "Its check waits for people's labels on %(num)d case.",
        "Its check waits for people's labels on %(num)d cases.",
        awaited,
    )


def of_lean(lean: Lean) -> str:
    return _(
        "On %(answers)d answers that both labelled, the judge gave %(judge).2f and people %(people).2f.",
        **lean._asdict(),
    )


def _listed(titles: Iterable[str]) -> str:
    return _(", ").join(map(translate, titles))


def _no_fault(shown: Slice) -> Conclusion:
    cases = len(shown.scores)
    if not shown.measured or all(figure.name.is_of_trace for figure in shown.measured.values()):
        return Conclusion(_("No case here has gold yet."), _("Have its cases labelled, or run a judge."))
    for name in (f"hit@{shown.card.k}", "citation_precision"):
        if zeros := sum(score.get(name) == 0 for score in shown.counted):
            finding = ngettext(
                "%(metric)s is 0 in %(num)d case, though no label names a fault.",
                "%(metric)s is 0 in %(num)d cases, though no label names a fault.",
                zeros,
                metric=catalog.parse(name).title,
            )
            return Conclusion(finding, _("Read those traces, and have their passages and citations graded."))
    if shown.sound == cases:
        finding = ngettext(
            "No fault was found in %(num)d case.", "No fault was found in %(num)d cases.", cases
        )
        return Conclusion(finding, _("Add harder cases, such as questions that users disliked."))
    finding = ngettext(
        "Not measured in %(open)d of %(num)d case: %(layers)s.",
        "Not measured in %(open)d of %(num)d cases: %(layers)s.",
        cases,
        open=cases - shown.sound,
        layers=_listed(title for layer, (title, _most) in LAYERS.items() if shown.not_measured[layer]),
    )
    return Conclusion(finding, _("What was measured shows no fault. Have the rest labelled, or run a judge."))


def _commonest_fault(shown: Slice) -> Conclusion:
    layer = max([*LAYERS, None], key=shown.layers.__getitem__)
    firsts = (score.findings[0] for score in shown.counted if score.findings)
    name = Counter(finding.name for finding in firsts if finding.layer == layer).most_common(1)[0][0]
    tied = [each for each in LAYERS if shown.layers[each] == shown.layers[layer]]
    next_step = translate(DIAGNOSES[name].check)
    if layer is None:
        where = _("Answers fall short, in a layer that is not known")
        next_step = _("Have the passages graded, to tell a fault of retrieval from one of generation.")
    elif tied[1:]:
        where = _(
            "Faults begin equally often in %(layers)s", layers=_listed(LAYERS[each][0] for each in tied)
        )
    else:
        where = translate(LAYERS[layer][1])
    faults, seen = shown.layers[layer] * max(1, len(tied)), shown.seen_in(tied if layer else ["generation"])
    if seen == len(shown.scores):
        finding = ngettext(
            "%(where)s: %(faults)d of %(num)d case.",
            "%(where)s: %(faults)d of %(num)d cases.",
            seen,
            where=where,
            faults=faults,
        )
    else:
        finding = ngettext(
            "%(where)s: %(faults)d of %(num)d measured case.",
            "%(where)s: %(faults)d of %(num)d measured cases.",
            seen,
            where=where,
            faults=faults,
        )
    unseen = [
        title for each, (title, _most) in LAYERS.items() if 2 * shown.not_measured[each] > len(shown.scores)
    ]
    if len(unseen) == len(LAYERS):
        finding += " " + _("Most cases are not measured.")
    elif unseen and layer:
        finding += " " + _("Mostly not measured: %(layers)s.", layers=_listed(unseen))
    return Conclusion(finding, next_step, name, layer)


def of_comparison(compared: ComparedSlice) -> Conclusion:
    """It rests on the headline metrics alone, and holds for all of them together."""
    headlines = list(compared.headlines.values())
    missed = compared.unchanged_only
    if not headlines and not missed:
        finding = _("These runs cannot be compared: no case is measured in both by the same rater.")
        return Conclusion(finding, _("Have both runs labelled by people, or by one judge."))
    sentences = []
    if worse := _named(found for found in headlines if found.direction < 0):
        sentences.append(_("Clearly worse: %(layers)s.", layers=worse))
    if better := _named(found for found in headlines if found.direction > 0):
        sentences.append(_("Clearly better: %(layers)s.", layers=better))
    by_judge = [found for found in headlines if found.rests_on == "judge"]
    next_step, open_groups = _next_step(compared), {catalog.parse(name).metric.group for name in missed}
    if by_judge and len(by_judge) == len(headlines):
        sentences.append(_("Only a judge has compared these runs."))
    else:
        groups = (found.name.metric.group for found in headlines if found.rests_on != "judge")
        if not sentences and (level := _titles(group for group in groups if group not in open_groups)):
            sentences.append(_("No difference is clear in: %(layers)s.", layers=level))
        if by_judge:
            next_step = _("Only a judge has compared: %(layers)s.", layers=_named(by_judge)) + f" {next_step}"
    if missed:
        sentences.append(_of_changed_answers(missed))
    if unseen := [group for group in compared.unmeasured_groups if group not in open_groups]:
        sentences.append(_("Not measured: %(layers)s.", layers=_titles(unseen)))
        if "answer" in unseen and not by_judge and not missed:
            next_step += " " + _("Draw a check of both runs to learn what people would say.")
    return Conclusion(" ".join(sentences), next_step)


def _titles(groups: Iterable[catalog.Group]) -> str:
    return _listed(catalog.GROUPS[group] for group in dict.fromkeys(groups))


def _named(differences: Iterable[Difference]) -> str:
    """As in "Answer (Right answers, Faithfulness)"."""
    by_group: dict[catalog.Group, list[str]] = {}
    for found in differences:
        by_group.setdefault(found.name.metric.group, []).append(found.name.title)
    return _(", ").join(
        _("%(layer)s (%(metrics)s)", layer=translate(catalog.GROUPS[group]), metrics=_(", ").join(titles))
        for group, titles in by_group.items()
    )


def _next_step(compared: ComparedSlice) -> str:
    headlines = compared.headlines.values()
    if awaited := compared.awaited:
        return of_unfinished_check(awaited)
    if compared.unchanged_only or any(found.rests_on == "judge" for found in headlines):
        return _("Draw a check of both runs to learn what people would say.")
    if ungraded := _named(found for found in headlines if found.awaits_grades):
        return _(
            "%(layers)s may differ only by passages that nobody has graded. Have the new passages graded.",
            layers=ungraded,
        )
    if any(found.direction for found in headlines):
        return _("This holds at 95%% for all the headline metrics together.")
    if unsettled := [found for found in headlines if found.more_to_settle]:
        nearest = min(unsettled, key=lambda found: found.more_to_settle or 0)
        return ngettext(
            "About %(num)d more checked case would settle %(metric)s, if the difference is as it seems.",
            "About %(num)d more checked cases would settle %(metric)s, if the difference is as it seems.",
            nearest.more_to_settle or 0,
            metric=nearest.name.title,
        )
    if any(found.correction for found in headlines):
        return _("The differences are so small that checking every case would probably not settle them.")
    return _("More labelled cases would narrow the intervals.")
