"""A judge's pass rate, corrected by people's labels on a random sample of the same run.

Prediction-powered inference with power tuning (Angelopoulos, Duchi and Zrnic, 2023), taken by case.
"""

import numpy as np

from annotator.stats.intervals import Array, Estimate, student_t, wilson

MIN_SAMPLE = 10


def corrected_rate(labelled: Array, judged: Array, rest: Array) -> Estimate:
    """The share of items that people would pass. It holds only if the sample was drawn at random.

    Each argument has a row per case: the items passed, and all items. `labelled` and `judged` are people's
    and the judge's counts on the sample, and `rest` the judge's on the other cases. Each side has its own
    totals, since people drop claims that are not factual and the judge may give no verdict.

    Undefined without a labelled item, and without an interval below MIN_SAMPLE cases. Where the judge
    is constant, or there is no rest, it is the people's own rate.
    """
    used = labelled[:, 1] + judged[:, 1] > 0
    labelled, judged, rest = labelled[used], judged[used], rest[rest[:, 1] > 0]
    cases, items = len(labelled), float(labelled[:, 1].sum())
    if not items:
        return Estimate()
    people, by_people = _pooled(labelled)
    by_judge = np.zeros(cases)
    weight = shift = rest_variance = 0.0
    if cases > 1 and len(rest) > 1 and judged.any():
        (judge, by_judge), (elsewhere, by_rest) = _pooled(judged), _pooled(rest)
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


def _pooled(counts: Array) -> tuple[float, Array]:
    """The pooled rate, and each case's residual from it."""
    passes, items = counts.T
    share = float(passes.sum() / items.sum())
    return share, (passes - share * items) / items.mean()
