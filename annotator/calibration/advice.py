"""The report in sentences: its conclusion, the ground for each verdict, and what to label next."""

from collections.abc import Iterable, Sequence

from annotator.calibration.comparison import JudgeComparison
from annotator.calibration.judges import JudgeRow
from annotator.calibration.people import PeopleRow
from annotator.calibration.reporting import Report
from annotator.language import N_, _, ngettext, translate
from annotator.model.records import Rater
from annotator.model.tasks import Task
from annotator.stats.intervals import MIN_CASES
from annotator.stats.verdict import Needs

VERDICTS = {
    "trusted": N_("Trusted"),
    "needs_review": N_("Needs review"),
    "not_enough_data": N_("Not enough data"),
}
MANY_CASES = 500  # more than a team is likely to label
MOST_NAMED = 3  # a sentence names this many tasks or slices, and counts the rest

# Ways to fail that a judge may treat differently. Gold without one cannot show that the judge catches it.
_FAILURES = {
    ("correctness", "partial"): N_("an answer that is only partly right"),
    ("support", "partial"): N_("a claim that is only partly supported"),
    ("support", "unsupported"): N_("a fact from outside the passages"),
    ("support", "contradicted"): N_("a claim that a passage contradicts"),
    ("sufficiency", "insufficient"): N_("citations with too little evidence"),
    ("citation", "wrong"): N_("a misplaced citation"),
    ("coverage", "partial"): N_("a key point that is only partly made"),
    ("relevance", "topical"): N_("a passage that is on topic but no evidence"),
}


def listed(names: Sequence[str], most: int = MOST_NAMED) -> str:
    if len(names) > most + 1:
        names = [*names[:most], _("%(count)d more", count=len(names) - most)]
    if len(names) < 2:
        return "".join(names)
    return _("%(others)s and %(last)s", others=_(", ").join(names[:-1]), last=names[-1])


def _titles(tasks: Iterable[Task]) -> str:
    return listed([translate(task.title).lower() for task in tasks])


def conclusion(report: Report, judge: Rater) -> list[str]:
    rows = report.task_rows(judge)
    trusted = [row for row in rows if row.verdict == "trusted"]
    failed = sorted((row for row in rows if row.verdict == "needs_review"), key=lambda row: -row.worst_rate)
    sentences = [_trust(report, trusted)] if trusted else []
    if failed:
        sentences.append(_("Have people check %(tasks)s.", tasks=_titles(row.task for row in failed)))
    if len(failed) == 1:
        sentences.append(ground(failed[0]))
    lacking = [row for row in rows if row.verdict == "not_enough_data"]
    if alarmed := [row for row in lacking if alarming_slices(report, [row])]:
        tasks, slices = _titles(row.task for row in alarmed), listed(alarming_slices(report, alarmed))
        sentences.append(_("Have people check %(tasks)s in %(slices)s.", tasks=tasks, slices=slices))
    if sentences and (others := len(lacking) - len(alarmed)):
        sentences.append(ngettext("%(num)d other task lacks data.", "%(num)d other tasks lack data.", others))
    return sentences or [_no_conclusion(report, rows)]


def _no_conclusion(report: Report, rows: list[JudgeRow]) -> str:
    if any(row.items for row in rows):
        return _("There is not enough data yet to say whether this judge can be trusted.")
    if any(report.exclusions_for(row.task, row.judge).tuned_on for row in rows):
        return _("This judge was tuned on the labelled cases, so it needs new ones to earn a verdict.")
    if any(row.no_verdict for row in rows):
        return _("This judge gave no verdict on any item that has gold.")
    return _("This judge is not calibrated yet: none of the items that it judged has gold.")


def _trust(report: Report, rows: list[JudgeRow]) -> str:
    tasks = _titles(row.task for row in rows)
    if alarms := alarming_slices(report, rows):
        return _("Trust it on %(tasks)s, except in %(slices)s.", tasks=tasks, slices=listed(alarms))
    return _("Trust it on %(tasks)s.", tasks=tasks)


def alarming_slices(report: Report, rows: Iterable[JudgeRow]) -> list[str]:
    by_slice = (pair for row in rows for pair in report.slice_rows(row.judge, row.task).items())
    return list(dict.fromkeys(name for name, each in by_slice if each.verdict == "needs_review"))


def ground(row: JudgeRow) -> str:
    """Why the row has its verdict."""
    found = row.assessment
    if found.verdict == "trusted":
        return _("With 95%% confidence, both kinds of error stay within the limit.")
    if found.too_lenient and row.leans_lenient:
        errors, of = row.false_pass.events, row.false_pass.total
        return _("It passed %(errors)d of the %(of)d items that people failed.", errors=errors, of=of)
    if found.too_strict:
        errors, of = row.false_fail.events, row.false_fail.total
        return _("It failed %(errors)d of the %(of)d items that people passed.", errors=errors, of=of)
    if row.mixed:
        return _("Its verdicts came from several models. Make a new version that names one of them exactly.")
    if row.cases < MIN_CASES:
        return _("Fewer than %(least)d cases were compared.", least=MIN_CASES)
    if _is_borderline(row):
        return _(
            "Its errors are so near the limit that a better judge is likely to cost less than the proof."
        )
    return _("Its errors may be within the limit or above it.")


def _is_borderline(row: JudgeRow) -> bool:
    return row.assessment.needs is not None and row.assessment.needs.cases > MANY_CASES


def next_steps(row: JudgeRow) -> list[str]:
    """What would settle a verdict that lacks data, the cheapest first."""
    needs = row.assessment.needs
    if needs is None:
        return []
    # The new cases of those examples would already be more.
    cases = needs.cases if needs.cases > max(needs.failing_examples, needs.passing_examples) else 0
    steps = {
        ngettext("Settle %(num)d dispute.", "Settle %(num)d disputes.", needs.disputes): needs.disputes,
        ngettext(
            "Judge again the %(num)d item without a verdict.",
            "Judge again the %(num)d items without a verdict.",
            needs.verdicts,
        ): needs.verdicts,
        ngettext(
            "Run the judge on %(num)d more item that has gold.",
            "Run the judge on %(num)d more items that have gold.",
            row.not_judged,
        ): row.not_judged,
        ngettext(
            "Find at least %(num)d more failing example, in a new case.",
            "Find at least %(num)d more failing examples, each in a new case.",
            needs.failing_examples,
        ): needs.failing_examples,
        ngettext(
            "Find at least %(num)d more passing example, in a new case.",
            "Find at least %(num)d more passing examples, each in a new case.",
            needs.passing_examples,
        ): needs.passing_examples,
        ngettext(
            "Label about %(num)d more case like these.", "Label about %(num)d more cases like these.", cases
        ): cases,
    }
    return [step for step, count in steps.items() if count] or [
        _("Label more cases: its errors are at or above the limit, but too few to be sure.")
    ]


def shortfall(row: JudgeRow) -> str:
    """The main thing that a verdict lacks, in a few words."""
    needs = row.assessment.needs or Needs()
    if needs.failing_examples:
        return ngettext(
            "needs %(num)d more failing example",
            "needs %(num)d more failing examples",
            needs.failing_examples,
        )
    if needs.passing_examples:
        return ngettext(
            "needs %(num)d more passing example",
            "needs %(num)d more passing examples",
            needs.passing_examples,
        )
    if _is_borderline(row):
        return _("too near the limit to tell")
    if needs.cases:
        return ngettext("about %(num)d more case", "about %(num)d more cases", needs.cases)
    if row.worst_rate >= row.limit:
        return _("too few errors to be sure")
    return _("disputes or missing verdicts could tip it")


def missing_failures(row: JudgeRow) -> list[str]:
    """The kinds of failure that the row's gold has no example of."""
    examples = dict(zip(row.task.scale, row.tally.counts[:, :-1].sum((0, 2)), strict=True))
    return [
        translate(kind)
        for (task, grade), kind in _FAILURES.items()
        if task == row.task.name and not examples[grade]
    ]


def oddity(row: JudgeRow) -> str | None:
    """Why the coefficients are undefined or 0, where they are."""
    by_gold = [grade for grade, cells in zip(row.scale, row.confusion, strict=True) if any(cells)]
    by_judge = [grade for grade, *cells in zip(row.scale, *row.confusion, strict=True) if any(cells)]
    if len(by_gold) == 1 and by_gold == by_judge:
        return one_grade(row.task, by_gold[0])
    if len(by_judge) == 1:
        return _("Kappa is 0: the judge said “%(grade)s” every time.", grade=row.task.caption(by_judge[0]))
    if len(by_gold) == 1:
        return _("Kappa is 0: people said “%(grade)s” every time.", grade=row.task.caption(by_gold[0]))
    return None


def one_grade(task: Task, grade: str) -> str:
    return _("Kappa and alpha are undefined: every label was “%(grade)s”.", grade=task.caption(grade))


def people_oddities(row: PeopleRow) -> list[str]:
    if not row.items:
        return [_("No item has two labels.")]
    if row.only_grade:
        return [one_grade(row.task, row.only_grade)]
    return [
        _(
            "%(name)s said “%(grade)s” every time, so their kappa with anyone is 0.",
            name=person.name,
            grade=grade,
        )
        for person, grade in row.constant_raters
    ]


def comparison_conclusion(first: Rater, second: Rater, found: Sequence[JudgeComparison]) -> list[str]:
    """Only a difference whose whole interval lies on one side of zero is named."""
    by_passes = [(each.task, each.false_pass.difference.sign) for each in found]
    by_fails = [(each.task, each.false_fail.difference.sign) for each in found]
    sentences = [
        _(wording, judge=second.name, tasks=_titles(tasks))
        for wording, signs, wanted in (
            (N_("%(judge)s passes fewer bad items on %(tasks)s."), by_passes, -1),
            (N_("%(judge)s fails fewer good items on %(tasks)s."), by_fails, -1),
            (N_("%(judge)s passes more bad items on %(tasks)s."), by_passes, 1),
            (N_("%(judge)s fails more good items on %(tasks)s."), by_fails, 1),
        )
        if (tasks := [task for task, sign in signs if sign == wanted])
    ]
    return sentences or [
        _(
            "These cases show no clear difference between %(first)s and %(second)s.",
            first=first.name,
            second=second.name,
        )
    ]


def ranking_conclusion(rows: Sequence[JudgeRow]) -> str:
    task = _titles([rows[0].task])
    if trusted := [row.judge.name for row in rows if row.verdict == "trusted"]:
        return _("On %(task)s, you can trust %(judges)s.", task=task, judges=listed(trusted))
    if all(row.verdict == "needs_review" for row in rows):
        return _("On %(task)s, every judge needs people to check it.", task=task)
    return _("On %(task)s, no judge has earned trust yet.", task=task)


def people_conclusion(report: Report) -> str:
    compared = [row for row in report.people.values() if row.items]
    if not compared:
        return _("No item has two labels yet, so agreement among people is unknown.")
    if weak := [row.task for row in compared if row.guideline_needs_work]:
        return _(
            "People disagree on %(tasks)s. Work on the guideline before blaming a judge.", tasks=_titles(weak)
        )
    if sound := [row.task for row in compared if row.alpha.low is not None]:
        if len(sound) > MOST_NAMED:
            return _("People mostly agree on all %(count)d tasks that have enough data.", count=len(sound))
        return _("People mostly agree on %(tasks)s.", tasks=_titles(sound))
    return _("Two people have labelled too few cases, or too few kinds of item, to say how far they agree.")
