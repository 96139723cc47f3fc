"""The rule for gold, put simply, for the models of a life. A model's item starts with its task's name."""

import os

from hypothesis import Phase, settings

SCALES = {  # the grades that fail, then those that pass
    "relevance": (["irrelevant", "topical"], ["partial", "complete"]),
    "coverage": (["missing", "partial"], ["covered"]),
    "correctness": (["wrong", "partial"], ["correct"]),
    "support": (["contradicted", "unsupported", "partial"], ["supported"]),
    "citation": (["wrong"], ["partial", "full"]),
    "sufficiency": (["insufficient"], ["sufficient"]),
}
DISPUTED, NOT_FACTUAL = "disputed", "not_factual"
# Shrinking a failed life takes many minutes, so it is left to the full size too.
FULL_SIZE = settings(max_examples=1_500, stateful_step_count=40)
QUICK = settings(max_examples=30, stateful_step_count=30, phases=[Phase.generate])
LIVES = FULL_SIZE if os.environ.get("ANNOTATOR_FULL_SIZE") else QUICK


def grades(item):
    return [grade for side in SCALES[item[0]] for grade in side]


def passes(item, value):
    return value in SCALES[item[0]][1]


def consensus(item, values):
    if NOT_FACTUAL in values:
        return NOT_FACTUAL if len(set(values)) == 1 else DISPUTED
    if "unsure" in values or len({passes(item, value) for value in values}) > 1:
        return DISPUTED
    return sorted(values, key=grades(item).index)[(len(values) - 1) // 2]
