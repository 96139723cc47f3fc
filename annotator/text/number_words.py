"""How numbers are written, in digits, English and Chinese, and what they are worth."""

import re
from decimal import Decimal

_TO_TWELVE = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(n) for n, word in enumerate(_TO_TWELVE.split())}
_HAN_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}

_DIGITS = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?"
_HAN_NUMBER = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千]*"
_MEASURE = "[个天日月年周次元人岁万亿倍]|小时|分钟"
_SMALL = "|".join(_NUMBER_WORDS)

# Whatever `in_digits` can read.
NUMERAL = re.compile(rf"{_DIGITS}|{_HAN_NUMBER}|\b(?:{_SMALL})\b")
# A numeral that surely counts something. 十分, 一般, 一个 and "one" often do not.
COUNT = re.compile(rf"{_DIGITS}|(?!一[个次]){_HAN_NUMBER}(?={_MEASURE})|\b(?!one|zero)(?:{_SMALL})\b")
# Characters that read as one number: -5, 1,500, 9:30, 三万.
NUMBER = re.compile(r"(?:(?<!\w)[-−])?\d+(?:[.,:]\d+)*|[〇零一二两兩三四五六七八九十百千万萬亿億半]+")
RANGE_SIGN = re.compile(r" ?[-–—~～/至到] ?|\s+(?:to|or)\s+")

_LARGER = "(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_SIZE = "hundred|thousand|[mb]illion|trillion|dozen"
_PART = rf"(?:{NUMBER.pattern}|(?<![a-z])(?:{_SMALL}|{_LARGER}|{_SIZE})(?![a-z]))"
# A number with all that changes its worth: twenty-five, 3-5, 1 500, 100 million, 5万, 5%.
AMOUNT = re.compile(
    rf"{_PART}(?:(?:{RANGE_SIGN.pattern}|(?<=[a-z])\s+(?:and\s+)?(?=[a-z])){_PART}"
    rf"|\s*(?:{_SIZE}|and a half)(?![a-z])|\s*[十百千万萬亿億%％‰]"
    r"|[^\S\n]\d{3}(?!\d)|(?:k|m|bn)(?![a-z]))*",
    re.IGNORECASE,
)


def in_digits(numeral: str) -> str:
    """`five` is 5, 三十一 is 31, 二〇二四 is 2024, and 1,500.00 is 1500."""
    if numeral[0].isdecimal():
        return f"{Decimal(numeral.replace(',', '')).normalize():f}"
    if numeral in _NUMBER_WORDS:
        return _NUMBER_WORDS[numeral]
    if _HAN_UNITS.keys().isdisjoint(numeral):
        return "".join(str(_HAN_DIGITS[character]) for character in numeral)
    total = digit = 0
    for character in numeral:
        if character in _HAN_UNITS:
            total, digit = total + (digit or 1) * _HAN_UNITS[character], 0
        else:
            digit = _HAN_DIGITS[character]
    return str(total + digit)
