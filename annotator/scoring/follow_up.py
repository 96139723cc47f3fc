"""Putting what a run brought to light before the experts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.metrics.gaps import GapReason
from annotator.model.records import Ask, Case, Run, Step
from annotator.scoring.case_score import CaseScore
from annotator.scoring.comparison import RunComparison
from annotator.scoring.judge_choice import NO_JUDGE
from annotator.scoring.scorecard import Scorecard
from annotator.scoring.scorer import Scorer
from annotator.store import Project, asks, cases, retiring
from annotator.store.checks import of_run
from annotator.team import asking, checks

DISLIKED = "disliked"  # the slice that such cases join


def ask_left_out(project: Project, run: Run, left_out: Mapping[int, GapReason]) -> None:
    """Hand out first the labelling that would measure these cases."""
    unlabelled = [key for key, reason in left_out.items() if reason.awaits_labels]
    # Their evidence has been submitted once, so one expert is asked to search again.
    searches = [
        Ask(Step(key), first=True) for key, reason in left_out.items() if reason is GapReason.NO_EVIDENCE
    ]
    with project.writing():
        asking.ask_all(project, run, unlabelled)
        cases.put_first(project, unlabelled)
        asks.add(project, searches)


def next_check(project: Project, comparison: RunComparison) -> int | None:
    """The size of a check of both runs that would help: a first one, one for more tasks, or a larger one."""
    whole, runs = comparison.slices[None], {comparison.card.run.key, comparison.baseline.run.key}
    drawn = next((c for c in of_run(project, comparison.card.run.key) if {c.run, c.against} == runs), None)
    headlines = whole.headlines.values()
    if whole.awaited or len(whole.pairs) < checks.SMALLEST:
        return None
    lacks_people = whole.unchanged_only or any(found.rests_on == "judge" for found in headlines)
    if lacks_people or (whole.unmeasured_groups and not drawn):
        return drawn.size if drawn else min(checks.USUAL_SIZE, len(whole.pairs))
    more = min((found.more_to_settle for found in headlines if found.more_to_settle), default=0)
    return min(drawn.size + more, len(drawn.order)) if drawn and more else None


class Blockers(NamedTuple):
    """What keeps a check from being finished until a lead acts."""

    unusable: list[tuple[Case, str]]  # with the expert's reason
    disputed: int  # cases


def blockers(project: Project, card: Scorecard) -> Blockers:
    drawn = {key for sample in card.samples for key in sample.cases}
    sampled = {score.case.key: score for score in card.scores if score.case.key in drawn}
    return Blockers(
        [(sampled[key].case, why) for key, _by, why in retiring.unusable(project) if key in sampled],
        sum(GapReason.DISPUTED in score.graded.unsettled.values() for score in sampled.values()),
    )


def newly_disliked(scores: Iterable[CaseScore]) -> list[Case]:
    return [s.case for s in scores if s.of_trace.get("thumbs_down") == 1 and DISLIKED not in s.case.slices]


def adopt_disliked(project: Project, run: Run) -> int:
    """Make the questions whose answers got a thumbs-down failure cases, to be labelled first."""
    with project.writing():
        disliked = newly_disliked(Scorer(project, NO_JUDGE).score(run).scores)
        cases.save(project, map(_as_failure, disliked))
        cases.put_first(project, (case.key for case in disliked))
    return len(disliked)


def _as_failure(case: Case) -> Case:
    source = "failure" if case.source in (None, "log") else case.source
    return replace(case, slices=[*case.slices, DISLIKED], source=source)
