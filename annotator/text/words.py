"""Words that carry no content, and numbers that are written out, in English and Chinese."""

import re

HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
FUNCTION_WORD = re.compile(
    "a[nst]?|also|and|are|be|been|but|by|can|do|does|for|from|ha[dsv]e?|he|her|his|i[fnst]|into|its|may|o[fnr]|"
    "she|so|than|that|the[mny]?|their|there|these|this|to|up|was|we|were|which|who|will|with|you|your|"
    "[的了是在和与及或为也都就]"
)
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(n) for n, word in enumerate(_SPELLED.split())}
HAN_NUMBER = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千]*"
_HAN_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}


def han_value(written: str) -> str:
    """三十一 is 31, and 二〇二四 is 2024."""
    if _HAN_UNITS.keys().isdisjoint(written):
        return "".join(str(_HAN_DIGITS[character]) for character in written)
    total = digit = 0
    for character in written:
        if character in _HAN_UNITS:
            total, digit = total + (digit or 1) * _HAN_UNITS[character], 0
        else:
            digit = _HAN_DIGITS[character]
    return str(total + digit)
