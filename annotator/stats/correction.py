"""A judge's pass rate, corrected by people's labels on a random sample of the same run.

Prediction-powered inference with power tuning (Angelopoulos, Duchi and Zrnic, 2023), taken by case.
"""

import numpy as np

from annotator.stats.intervals import Array, Estimate, student_t, wilson

MIN_SAMPLE = 10


def corrected_rate(sample: Array, rest: Array) -> Estimate:
    """The share of items that people would pass. It holds only if the sample was drawn at random.

    `sample` has a row per labelled case: items that people pass, items that the judge passes, all items.
    `rest` has a row per other case: items that the judge passes, all items.

    Undefined without a labelled item, and without an interval below MIN_SAMPLE cases. Where the judge
    is constant, or there is no rest, it is the people's own rate.
    """
    sample, rest = sample[sample[:, -1] > 0], rest[rest[:, -1] > 0]
    cases, items = len(sample), float(sample[:, -1].sum())
    if not cases:
        return Estimate()
    people, by_people = _pooled(sample[:, 0], sample[:, -1])
    judge, by_judge = _pooled(sample[:, 1], sample[:, -1])
    weight = shift = rest_variance = 0.0
    if cases > 1 and len(rest) > 1:
        elsewhere, by_rest = _pooled(rest[:, 0], rest[:, -1])
        shift, rest_variance = elsewhere - judge, float(by_rest.var(ddof=1)) / len(rest)
        spread = float(by_judge.var(ddof=1)) + cases * rest_variance
        if spread > 1e-12:
            weight = float(np.clip(np.cov(by_people, by_judge)[0, 1] / spread, 0, 1))
    value = float(np.clip(people + weight * shift, 0, 1))
    if cases < MIN_SAMPLE:
        return Estimate(value)
    variance = float((by_people - weight * by_judge).var(ddof=1)) / cases + weight**2 * rest_variance
    variance = variance * (cases - 1) / (cases - 2) + 1 / items**2
    smoothed = (value * items + 0.5) / (items + 1)
    return Estimate(value, *wilson(value, smoothed * (1 - smoothed) / variance, student_t(cases - 1)))


def _pooled(passes: Array, items: Array) -> tuple[float, Array]:
    """The pooled rate, and each case's residual from it."""
    share = float(passes.sum() / items.sum())
    return share, (passes - share * items) / items.mean()
