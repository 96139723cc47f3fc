"""The floor: a judge that only looks for a statement's numbers and terms in its evidence.

Its two shares were set before it was measured on anything, and are not to be tuned.
"""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from annotator.judging.replies import JudgeLabel
from annotator.language import _
from annotator.model.material import Material
from annotator.model.tasks import FAIL, PASS
from annotator.text.claims import MARKER, sentences
from annotator.text.words import FUNCTION_WORD, HAN, HAN_NUMBER, NUMBER_WORDS, han_value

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

_NOT_CONTENT = re.compile(rf"{MARKER.pattern}|^[\s*#(]*\d\d?[.)、](?!\d)")  # or a list's number
_SOURCE_LINE = re.compile("^Source: .*", re.MULTILINE)
_DIGITS = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
# Only before a measure, and never 一 alone: 一般 and 一个 count nothing. Nor does "one".
_HAN_NUMBER = re.compile(f"(?!一[个次]){HAN_NUMBER}(?=[个天日月年周次元人岁万亿倍]|小时|分钟)")
_NUMBER_WORDS = {word: number for word, number in NUMBER_WORDS.items() if int(number) > 1}
_WORD = re.compile(rf"[^\W\d_{HAN}]{{2,}}")
_HAN_PAIR = re.compile(f"(?=([{HAN}]{{2}}))")
_ENDING = re.compile(r"(?<=\w{3})(ies|ied|ing|ed|es|s|e|y)$")


def judge(task: str, material: Material) -> JudgeLabel:
    statement, evidence = ("\n".join(text for name, text in material if name == f) for f in TASKS[task])
    evidence = _SOURCE_LINE.sub("", evidence)  # a passage called "hr-15" does not back "15 days"
    pieces = [statement[a:b] for a, b in sentences(statement)] if task == "faithfulness" else [statement]
    verdicts = [_check(piece, evidence, partly=task == "citation") for piece in pieces]
    worst_first = sorted(verdicts, key=lambda verdict: [FAIL, PASS, None].index(verdict.value))
    return worst_first[0] if worst_first else _check("", evidence, partly=False)


def _check(statement: str, evidence: str, *, partly: bool) -> JudgeLabel:
    """With `partly`, it is enough that some of the statement is backed."""
    (numbers, terms), (known_numbers, known_terms) = _content(statement), _content(evidence)
    if not numbers and not terms:
        return JudgeLabel(None, _("It holds no number or term to look for."))
    missing, found = numbers - known_numbers, len(terms & known_terms)
    numbers_hold = not missing or (partly and missing != numbers)
    passes = numbers_hold and found >= len(terms) * (PARTLY_BACKED if partly else ALL_BACKED)
    reason = _("Terms found: %(found)d of %(all)d.", found=found, all=len(terms))
    if missing:
        reason += " " + _("Numbers not found: %(numbers)s.", numbers=", ".join(sorted(missing)))
    return JudgeLabel(PASS if passes else FAIL, reason)


@lru_cache(maxsize=64)  # an answer's claims share their evidence
def _content(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A text's numbers, and its terms: the stems of words, and pairs of Chinese characters."""
    text = _NOT_CONTENT.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    text = _HAN_NUMBER.sub(lambda match: han_value(match[0]), text)
    words = set(_WORD.findall(text))
    numbers = {f"{Decimal(digits.replace(',', '')).normalize():f}" for digits in _DIGITS.findall(text)}
    numbers.update(_NUMBER_WORDS[word] for word in words & _NUMBER_WORDS.keys())
    terms = {_ENDING.sub("", w) for w in words - _NUMBER_WORDS.keys() if not FUNCTION_WORD.fullmatch(w)}
    terms.update(pair for pair in _HAN_PAIR.findall(text) if not FUNCTION_WORD.search(pair))
    return frozenset(numbers), frozenset(terms)
