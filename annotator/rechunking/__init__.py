"""Keeping gold true when the corpus is cut anew or edited."""

from annotator.rechunking.carrying import carry_over
from annotator.rechunking.report import CarryReport

__all__ = ["CarryReport", "carry_over"]
