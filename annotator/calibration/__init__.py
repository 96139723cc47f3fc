"""Where can a judge be trusted, and how far do people agree?

`report` reads the project once. Its rows work out each figure when it is first asked for.
"""

from annotator.calibration.reporting import Report, report
from annotator.calibration.values import Scope

__all__ = ["Report", "Scope", "report"]
