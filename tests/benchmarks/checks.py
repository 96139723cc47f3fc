"""How often a corrected interval holds people's value, on a run that people and judges labelled in full.

python -m tests.benchmarks.checks PROJECT RUN METRIC [TRIALS]

Each trial draws a check and hides people's labels outside it. For a difference, the run's answers are paired
at random into two runs of one system.
"""

import random
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator import scoring
from annotator.scoring.changes import CasePair
from annotator.scoring.comparison import ComparedSlice
from annotator.scoring.samples import Sample
from annotator.scoring.scorecard import Slice
from annotator.store import Project, raters

SIZES = (10, 20, 30)


def drawn(chance, scores, size):
    keys = [score.case.key for score in scores]
    return Sample(frozenset(chance.sample(keys, size)), frozenset(keys), is_tuned_on=False)


def trial(chance, card, metric, size):
    sample = drawn(chance, card.scores, size)
    seen = [score if score.case.key in sample.cases else score.by_judge for score in card.scores]
    figure = Slice(None, seen, replace(card, samples=[sample])).figure(metric)
    truth = np.mean([score.get(metric) for score in card.scores])
    yield "one run: held", figure.estimate.low <= truth <= figure.estimate.high
    yield "one run: worth of a case", figure.correction.worth / size

    shuffled = chance.sample(card.scores, len(card.scores))
    pairs = [CasePair(*each) for each in zip(shuffled[::2], shuffled[1::2], strict=False)]
    sample = drawn(chance, [pair.after for pair in pairs], size)
    seen = [pair if pair.key in sample.cases else pair.by_judge for pair in pairs]
    found = ComparedSlice(card.whole, seen, [sample], 1).headlines[metric]
    truth = np.mean([pair.change(metric) for pair in pairs])
    yield "difference: held", found.change.low <= truth <= found.change.high
    yield "one system: called different, by a check", found.direction != 0
    by_people = ComparedSlice(card.whole, pairs[:size], [], 1).headlines[metric]
    yield "one system: called different, by people alone", by_people.direction != 0


def simulate(project, run, metric, trials):
    """For each measure and size of check, its mean under each judge."""
    found = defaultdict(list)
    for judge in (rater for rater in raters.load(project).values() if rater.kind == "judge"):
        card, chance = scoring.Scorer(project, judge.name).score(run), random.Random(judge.name)
        for size in SIZES:
            results = [dict(trial(chance, card, metric, size)) for _trial in range(trials)]
            for measure in results[0]:
                found[measure, size].append(np.mean([result[measure] for result in results]))
    return found


if __name__ == "__main__":
    opened = Project(Path(sys.argv[1]))
    count = int(sys.argv[4]) if sys.argv[4:] else 1000
    means = simulate(opened, scoring.run_named(opened, sys.argv[2]), sys.argv[3], count)
    for (measure, size), values in sorted(means.items()):
        print(f"{measure:<48}{size:>3} cases  {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})")
