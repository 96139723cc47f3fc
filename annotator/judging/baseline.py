"""The baseline: a judge that only looks for a statement's numbers and terms in its evidence.

Its two shares were set before it was measured on anything, and are not to be tuned.
"""

import re
from functools import lru_cache

from annotator.judging.replies import Judgement
from annotator.language import _
from annotator.model.material import Material
from annotator.model.tasks import FAIL, PASS
from annotator.text.claims import sentences
from annotator.text.markers import without_markers
from annotator.text.words import content_words, folded, paired

ALL_BACKED, PARTLY_BACKED = 0.7, 0.4  # shares of the terms

# For each task that it can judge: the field that holds the statement, and the one that holds the evidence.
TASKS = {
    "support": ("claim", "context"),
    "citation": ("claim", "cited_source"),
    "sufficiency": ("claim", "cited_source"),
    "faithfulness": ("answer", "context"),
    "coverage": ("key_point", "answer"),
}
USUAL_TASKS = [task for task in TASKS if task != "faithfulness"]  # that follows from support

_LIST_NUMBER = re.compile(r"^[\s*#(]*\d\d?[.)、](?!\d)")
_SOURCE_LINE = re.compile("^Source: .*", re.MULTILINE)
_ENDING = re.compile(r"(?<=\w{3})(ies|ied|ing|ed|es|s|e|y)$")


def judge(task: str, material: Material) -> Judgement:
    statement, evidence = ("\n".join(text for name, text in material if name == f) for f in TASKS[task])
    evidence = _SOURCE_LINE.sub("", evidence)  # a passage called "hr-15" does not back "15 days"
    pieces = [statement[a:b] for a, b in sentences(statement)] if task == "faithfulness" else [statement]
    checked = [_check(piece, evidence, partly=task == "citation") for piece in pieces]
    worst_first = sorted(checked, key=lambda each: [FAIL, PASS, None].index(each.value))
    return worst_first[0] if worst_first else _check("", evidence, partly=False)


def _check(statement: str, evidence: str, *, partly: bool) -> Judgement:
    """With `partly`, it is enough that some of the statement is backed."""
    (numbers, terms), (known_numbers, known_terms) = _content(statement), _content(evidence)
    if not numbers and not terms:
        return Judgement(None, _("It holds no number or term to look for."))
    missing, found = numbers - known_numbers, len(terms & known_terms)
    numbers_hold = not missing or (partly and missing != numbers)
    passes = numbers_hold and found >= len(terms) * (PARTLY_BACKED if partly else ALL_BACKED)
    reason = _("Terms found: %(found)d of %(all)d.", found=found, all=len(terms))
    if missing:
        reason += " " + _("Numbers not found: %(numbers)s.", numbers=", ".join(sorted(missing)))
    return Judgement(PASS if passes else FAIL, reason)


@lru_cache(maxsize=64)  # an answer's claims share their evidence
def _content(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A text's numbers, and its terms: the stems of words, and pairs of Chinese characters."""
    words = content_words(_LIST_NUMBER.sub(" ", folded(without_markers(text))))
    numbers = {word for word in words if word[0].isdecimal()}
    pieces = (piece for word in words if word not in numbers for piece in paired(word))
    return frozenset(numbers), frozenset(_ENDING.sub("", piece) for piece in pieces if len(piece) > 1)
