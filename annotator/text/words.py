"""Normalising words and numbers, so that two texts can be compared. All such comparisons start here."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import add

from annotator.text.number_words import AMOUNT, COUNT, NUMERAL, RANGE_SIGN, in_digits
from annotator.text.stop_words import STOP_CHARACTER, STOP_WORD

HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HAN_RUN = re.compile(f"[{HAN}]+")
LETTER = rf"[^\W\d_{HAN}]"  # of a script that has spaces between its words

_WORD = re.compile(rf"\d+(?:\.\d+)?|{HAN_RUN.pattern}|{LETTER}+")
_LINE_END_HYPHEN = re.compile(rf"[-‐](?<={LETTER}.)[^\S\n]*\n\s*(?={LETTER})|\xad\s*")
_SPACE_IN_DIGITS = re.compile(r"\s(?<=\d\s)\s*(?=\d)")


def _translation(old: str, new: str) -> Callable[[str], str]:
    """Like `str.translate`, which takes ten times as long on Chinese text."""
    table = dict(zip(old, new, strict=True))
    return partial(re.compile(f"[{old}]").sub, lambda found: table[found[0]])


_straightened = _translation("‘’“”–—", "''\"\"--")
# PDFs give radicals in the place of the characters that look like them. NFKC mends only the Kangxi block.
_without_radicals = _translation(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)


def normalised(text: str) -> str:
    """The text without what a word processor or a keyboard layout changes.

    The ids of cases that came without one are made from this, so it must not change.
    """
    return " ".join(_straightened(unicodedata.normalize("NFKC", text)).split())


def folded(text: str) -> str:
    """`normalised`, in lower case, and without what a PDF changes: hyphens at lines' ends, and radicals."""
    return _without_radicals(normalised(_LINE_END_HYPHEN.sub("", text))).casefold()


def squeezed(text: str) -> str:
    """The text without white space. One space stays between digits, since `1 25` is not `12 5`."""
    return " ".join("".join(part.split()) for part in _SPACE_IN_DIGITS.split(text))


def content_words(text: str) -> list[str]:
    """The folded words and runs of Han characters, without stop words, and with counts in digits.

    `Staff get Five days` gives staff, get, 5, days. `员工的年假为五天` gives 员工, 年假, 5, 天.
    """
    text = COUNT.sub(lambda count: f" {in_digits(count[0])} ", folded(text))
    return [word for word in _WORD.findall(STOP_CHARACTER.sub(" ", text)) if not STOP_WORD.fullmatch(word)]


def paired(word: str) -> list[str]:
    """A run of Han characters as overlapping pairs, which stand in for its words. Other words stay whole."""
    return list(map(add, word, word[1:])) if len(word) > 1 and HAN_RUN.match(word) else [word]


def found_in(text: str, wanted: set[str]) -> set[str]:
    """Which of these folded words, Han characters and pairs of them the text has. It is read only once."""
    text = folded(text)
    han = " ".join(HAN_RUN.findall(text))
    return wanted.intersection(chain(_WORD.findall(text), han, paired(han)))


def amounts(text: str) -> Counter[str]:
    """The text's numbers in one spelling: five and 五 are `5`, and three to five is `3-5`."""
    found = (
        NUMERAL.sub(lambda numeral: in_digits(numeral[0]), each) for each in AMOUNT.findall(folded(text))
    )
    return Counter(RANGE_SIGN.sub("-", amount).replace(" ", "").removesuffix("%") for amount in found)
