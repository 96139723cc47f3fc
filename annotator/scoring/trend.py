"""The headline metrics across runs and logs, in order of time."""

from collections import Counter
from typing import NamedTuple

from annotator.metrics import catalog
from annotator.model.records import Run
from annotator.scoring.figures import Figure
from annotator.scoring.scorer import Scorer
from annotator.stats.intervals import Estimate
from annotator.store import Project, runs

MOST_RUNS = 60
MOST_TRACES = 1000  # of a log, beside those of its check


class Point(NamedTuple):
    place: int  # of its run among all that are drawn
    run: Run
    estimate: Estimate
    judges: frozenset[str]  # empty where the figure is people's, or corrected
    cases: int
    left_out: int


class Trend(NamedTuple):
    runs: list[Run]
    lines: dict[str, list[Point]]  # by metric; a run in which it is not measured has no point


def load(project: Project, k: int, newest: int) -> Trend:
    scorer = Scorer(project)
    drawn = sorted(run for run in runs.load(project).values() if not run.retired)[-newest:]
    cards = scorer.score_each([run for run in drawn if not run.is_log], k)
    cards += [scorer.score(log, k, keys=scorer.some_cases(log, MOST_TRACES)) for log in drawn if log.is_log]
    cards.sort(key=lambda card: card.run)
    measured = Counter(name for card in cards for score in card.scores for name in score.metrics)
    lines = {
        name: [
            _point(place, card.run, figure)
            for place, card in enumerate(cards)
            if (figure := card.whole.figure(name)).cases
        ]
        for name in catalog.headlines(k, measured.__getitem__)
    }
    return Trend(drawn, {name: points for name, points in lines.items() if points})


def _point(place: int, run: Run, figure: Figure) -> Point:
    judges = frozenset(each.judge for each in figure.judges if figure.rests_on == "judge")
    return Point(place, run, figure.estimate, judges, figure.cases, len(figure.gaps))
