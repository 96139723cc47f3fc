"""The state "not measured".

A metric has one of three results for a case: a number, a `Gap` where it applies and something needed to
measure it is missing, or None where it does not apply at all.
"""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from annotator.language import N_


class GapReason(Enum):
    """Why something is not measured. Where several reasons hold, the first is given."""

    WAITING = N_("the evidence waits for review")
    NO_DOC = N_("a passage names no document")
    BLANK = N_("the answer is blank")
    NOT_LOGGED = N_("the run logs no passages")
    IDS_ONLY = N_("the run gives only ids, and the gold only text")
    DISPUTED = N_("people disagree")
    INCOMPLETE = N_("some labels are missing")
    NO_EVIDENCE = N_("answerable, but no relevant passage is known")
    QUOTE_NOT_FOUND = N_("a key point's quote is in no known passage")
    BY_DOC = N_("the gold names only documents")
    NO_TEXT = N_("the context has no text to check against")
    UNLABELLED = N_("not labelled")
    UNCHANGED = N_("unchanged answers cannot speak for the changed ones")
    UNRECORDED = N_("the trace does not say")
    UNRATED = N_("the user gave no feedback")

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def awaits_labels(self) -> bool:
        return self in (GapReason.UNLABELLED, GapReason.INCOMPLETE, GapReason.DISPUTED)

    @property
    def is_for_experts(self) -> bool:
        """Whether handing the case out could close the gap."""
        return self in (GapReason.UNLABELLED, GapReason.INCOMPLETE, GapReason.NO_EVIDENCE)

    @property
    def may_hide_a_fault(self) -> bool:
        """Whether the cases left out for this reason are likely to be the bad ones."""
        return self in _SUSPECT


_SUSPECT = (
    *(GapReason.NO_DOC, GapReason.BLANK, GapReason.NOT_LOGGED, GapReason.IDS_ONLY),
    *(GapReason.DISPUTED, GapReason.INCOMPLETE, GapReason.QUOTE_NOT_FOUND),
)


class Gap(NamedTuple):
    """A value that is not measured, with the range that it is known to lie in."""

    reason: GapReason
    low: float = 0
    high: float = 1


ItemResult = bool | GapReason  # one item passes, fails, or is not known
MetricValue = float | Gap | None

UNKNOWN = {reason: Gap(reason) for reason in GapReason}


def share(outcomes: Iterable[ItemResult]) -> MetricValue:
    """The share that pass. One unknown outcome makes it a gap, since that one may be the failure."""
    counted = list(outcomes)
    if not counted:
        return None
    passed, failed = counted.count(True), counted.count(False)
    if passed + failed == len(counted):
        return passed / len(counted)
    reason = next(reason for reason in UNKNOWN if reason in counted)
    return Gap(reason, passed / len(counted), 1 - failed / len(counted))
