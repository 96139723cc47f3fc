"""The report in sentences: its conclusion, each rule, and the ground for each verdict."""

from collections.abc import Iterable, Sequence

from annotator.calibration.alone import Alone
from annotator.calibration.comparison import JudgeComparison
from annotator.calibration.judge_agreement import JudgeRow
from annotator.calibration.people_agreement import PeopleRow
from annotator.calibration.reporting import Report
from annotator.calibration.score_thresholds import scored_tasks
from annotator.language import N_, _, ngettext, translate
from annotator.model.records import Rater
from annotator.model.rules import JudgeLabel, RuleSide, grade_sureness
from annotator.model.tasks import Task
from annotator.stats.intervals import MIN_CASES
from annotator.stats.verdict import Needs

VERDICTS = {
    "trusted": N_("Trusted"),
    "needs_review": N_("Needs review"),
    "not_enough_data": N_("Not enough data"),
}
MANY_CASES = 100  # more than a team is likely to add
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


def titles(tasks: Iterable[Task]) -> str:
    return listed([translate(task.title).lower() for task in tasks])


def percent(share: float) -> str:
    """Rounding never turns a few errors into none, or most into all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def conclusion(report: Report, judge: Rater) -> list[str]:
    rows = report.asked_rows(judge)
    rules = [report.alone(judge, row.task) for row in rows]
    if brought := [row for row in rows if row.brought]:
        return [ground(brought[0])]
    if taken := sum(each.taken for each in rules):
        share = percent(taken / sum(each.items for each in rules))
        return [_("It can take %(share)s of this work alone.", share=share), *_exception(rules)]
    if any(each.rule.passes or each.rule.fails for each in rules):
        return [_("It has a rule, but no item with gold falls under it.")]
    failed = [row for row in rows if row.verdict == "needs_review"]
    if failed:
        why = [ground(failed[0])] if len(rows) == 1 else []
        return [_("Have people check %(tasks)s.", tasks=titles(row.task for row in failed)), *why]
    return [_no_conclusion(report, judge, rows)]


def _exception(rules: Sequence[Alone]) -> list[str]:
    """The slices that are left to people. Naming them would mislead if other work is left to people too."""
    names = sorted({name for each in rules for name in each.except_slices})
    if names and all(map(_takes_both_sides, rules)):
        return [_("Have people check %(slices)s.", slices=listed(names))]
    return []


def _no_conclusion(report: Report, judge: Rater, rows: list[JudgeRow]) -> str:
    if any(row.items for row in rows):
        for row in rows:
            if alarms := alarming_slices(report, row):
                return _(
                    "Have people check %(tasks)s in %(slices)s.",
                    tasks=titles([row.task]),
                    slices=listed(alarms),
                )
        return _("There is not enough data yet to say whether this judge can be trusted.")
    if any(report.exclusions_for(row.task, row.judge).tuned_on for row in rows):
        return _("This judge was tuned on the labelled cases, so it needs new ones to earn a verdict.")
    if any(row.no_verdict for row in rows):
        return _("This judge gave no label on any item that has gold.")
    if not rows and judge in scored_tasks(report):
        return _("This judge gives scores. A verdict needs a threshold at which they pass.")
    return _("This judge is not calibrated yet: none of the items that it judged has gold.")


def alarming_slices(report: Report, row: JudgeRow) -> list[str]:
    by_slice = report.slice_rows(row.judge, row.task)
    return [name for name, each in by_slice.items() if report.raises_alarm(each)]


def rule_words(alone: Alone) -> str:
    """The rule as a lead would say it. It names every slice that it leaves out."""
    passes, fails = alone.rule.passes, alone.rule.fails
    if passes and fails and _takes_both_sides(alone):
        if passes.except_slices == fails.except_slices:
            return _outside(_("Everything"), passes)
        if not fails.except_slices:
            return _("Everything but its passes in %(slices)s", slices=_all(passes.except_slices))
        if not passes.except_slices:
            return _("Everything but its fails in %(slices)s", slices=_all(fails.except_slices))
    sides = ((passes, True), (fails, False))
    parts = [_outside(_side_words(alone, side, passing), side) for side, passing in sides if side]
    if len(parts) == 2:
        return _("Only where %(passes)s, or where %(fails)s", passes=parts[0], fails=parts[1])
    return _("Only where %(condition)s", condition=parts[0]) if parts else _("Nothing")


def _all(names: Sequence[str]) -> str:
    return listed(names, len(names))


def _outside(words: str, side: RuleSide) -> str:
    if not side.except_slices:
        return words
    return _("%(rule)s outside %(slices)s", rule=words, slices=_all(side.except_slices))


def _takes_both_sides(alone: Alone) -> bool:
    return all(side and _is_whole(alone.task, side) for side in (alone.rule.passes, alone.rule.fails))


def _is_whole(task: Task, side: RuleSide) -> bool:
    return isinstance(side.cut, str) and side.confidence is None and _distance(task, side.cut) < 1


def _distance(task: Task, grade: str) -> float:
    return grade_sureness(task, JudgeLabel(grade))[0]


def _side_words(alone: Alone, side: RuleSide, passing: bool) -> str:
    task = alone.task
    if not isinstance(side.cut, str):
        return _score_words(alone, side.cut, passing)
    if _is_whole(task, side):
        same_side = [grade for grade in task.scale if task.passes(grade) == passing]
        if len(same_side) > 1 or side.cut not in task.scale:
            return _("it passes") if passing else _("it fails")
    beyond = (
        g for g in task.scale if task.passes(g) == passing and _distance(task, g) > _distance(task, side.cut)
    )
    grades = [_("“%(grade)s”", grade=task.caption(grade)) for grade in (*beyond, side.cut)]
    if side.confidence is not None:
        least = f"{side.confidence:g}"
        grades[-1] = _("%(grade)s with confidence %(least)s or more", grade=grades[-1], least=least)
    return _("it says %(grades)s", grades=_(" or ").join(grades))


def _score_words(alone: Alone, cut: float, passing: bool) -> str:
    task, top, upward = alone.task, len(alone.task.scale) - 1, passing != alone.rule.lower_is_better
    shown = f"{cut:g}"
    if not alone.is_panel:
        wording = N_("it scores %(cut)s or more") if upward else N_("it scores %(cut)s or less")
        return _(wording, cut=shown)
    if cut in (0, top):
        return _("all members say “%(grade)s”", grade=task.caption(task.scale[int(cut)]))
    if upward:
        return _("its mean grade is at least %(cut)s of %(top)d", cut=shown, top=top)
    return _("its mean grade is at most %(cut)s of %(top)d", cut=shown, top=top)


def ground(row: JudgeRow) -> str:
    """Why the row has its verdict."""
    found = row.assessment
    if row.brought:
        return _("It was measured in another project on %(day)s.", day=row.brought.measured)
    if found.verdict == "trusted":
        return _("With 95%% confidence, both kinds of error stay within the limit.")
    if found.too_lenient and row.leans_lenient:
        errors, of = row.false_pass.events, row.false_pass.total
        return _("It passed %(errors)d of the %(of)d items that people failed.", errors=errors, of=of)
    if found.too_strict:
        errors, of = row.false_fail.events, row.false_fail.total
        return _("It failed %(errors)d of the %(of)d items that people passed.", errors=errors, of=of)
    if row.mixed:
        return _("Its labels came from several models. Make a new version that names one of them exactly.")
    if row.cases < MIN_CASES:
        return _("Fewer than %(least)d cases were compared.", least=MIN_CASES)
    if _is_borderline(row):
        return _(
            "Its errors are so near the limit that a better judge is likely to cost less than the proof."
        )
    return _("Its errors may be within the limit or above it.")


def _is_borderline(row: JudgeRow) -> bool:
    needs = row.assessment.needs or Needs()
    return needs.cases > MANY_CASES and not needs.failing_examples and not needs.passing_examples


def gold_needed(row: JudgeRow) -> list[str]:
    """The gold that would settle a verdict that lacks data, where a team could label that much."""
    needs = row.assessment.needs
    lacks_labels = row.no_verdict + row.not_judged > row.items  # then the gold that is there may be enough
    if needs is None or row.mixed or row.brought or lacks_labels:
        return []
    examples = max(needs.failing_examples, needs.passing_examples)
    if examples > MANY_CASES:
        return []
    if examples < needs.cases <= MANY_CASES:
        return [
            ngettext(
                "Label about %(num)d more case like these.",
                "Label about %(num)d more cases like these.",
                needs.cases,
            )
        ]
    steps = {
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
    }
    return [step for step, count in steps.items() if count]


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
    return _("disputes or missing labels could tip it")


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
        _(wording, judge=second.name, tasks=titles(tasks))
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


def ranking_conclusion(report: Report, rows: Sequence[JudgeRow]) -> str:
    task = titles([rows[0].task])
    best = max(rows, key=lambda row: report.alone(row.judge, row.task).share)
    if (share := report.alone(best.judge, best.task).share) and not best.slice:
        wording = N_("On %(task)s, %(judge)s can take the most alone: %(share)s.")
        return _(wording, task=task, judge=best.judge.name, share=percent(share))
    if trusted := [row.judge.name for row in rows if row.verdict == "trusted"]:
        return _("On %(task)s, you can trust %(judges)s.", task=task, judges=listed(trusted))
    if all(row.verdict == "needs_review" for row in rows):
        return _("On %(task)s, every judge needs people to check it.", task=task)
    return _("On %(task)s, no judge has earned trust yet.", task=task)


def weak_slice_words(row: PeopleRow) -> str:
    return _(
        "People differ on %(task)s in %(slice)s (alpha %(alpha).2f).",
        task=titles([row.task]),
        slice=row.slice,
        alpha=row.alpha.value,
    )


def people_conclusion(report: Report) -> str:
    compared = [row for row in report.people.values() if row.items]
    if not compared:
        return _("No item has two labels yet, so agreement among people is unknown.")
    if weak := [row.task for row in compared if row.guideline_needs_work]:
        return _(
            "People disagree on %(tasks)s. Work on the guideline before blaming a judge.", tasks=titles(weak)
        )
    if weak_slices := [each for row in compared for each in report.weak_slices(row.task)]:
        weakest = min(weak_slices, key=lambda row: row.alpha.value or 0)
        return " ".join([weak_slice_words(weakest), _("Add what settles such items to the guideline.")])
    if sound := [row.task for row in compared if row.alpha.low is not None]:
        if len(sound) > MOST_NAMED:
            return _("People mostly agree on all %(count)d tasks that have enough data.", count=len(sound))
        return _("People mostly agree on %(tasks)s.", tasks=titles(sound))
    return _("Two people have labelled too few cases, or too few kinds of item, to say how far they agree.")
