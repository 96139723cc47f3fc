"""Putting the gold to work: which layer of a RAG system broke, in which cases, and since when."""

from annotator.scoring.comparison import RunComparison
from annotator.scoring.scorecard import Scorecard
from annotator.scoring.scorer import DEFAULT_K, Scorer, run_named

__all__ = ["DEFAULT_K", "RunComparison", "Scorecard", "Scorer", "run_named"]
