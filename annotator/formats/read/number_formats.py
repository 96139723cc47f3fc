"""What Excel shows for a number or a date under a cell's format, such as `0.0%` or `d mmm yyyy`.

The codes are those of ECMA-376, part 1, 18.8.31. Fractions, exponents and conditions are not applied.
"""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

_TOKEN = re.compile(
    r'"[^"]*"|\[[^]]*]|[\\_*].|General|AM/PM|上午/下午|y+|m+|d+|h+|s+|[0#?,.]+|.', re.I | re.S
)
_SECTION = re.compile(r'((?:"[^"]*"|\\.|[^;])*);')
_DIGITS = re.compile(r"[,.]*[0#?][0#?,.]*")
_DATE_PART = re.compile(r"[ymdhs]+|\[(?:h+|m+|s+)]|am/pm|上午/下午")
_COLOUR_OR_LOCALE = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color\d+|\$-.*)]", re.I)
_NAMES = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "yy": "%y", "yyyy": "%Y", "am/pm": "%p"}


def shown(number: float, code: str, epoch: datetime) -> str | None:
    """None where the format is not understood. A date is a number of days since the workbook's `epoch`."""
    sections = _SECTION.findall(code + ";")
    position = 1 if number < 0 else 2 if number == 0 else 0
    if position < len(sections):
        number, code = abs(number), sections[position]
    else:
        code = sections[0]
    tokens = _TOKEN.findall(code)
    try:
        if any(_DATE_PART.fullmatch(token.lower()) for token in tokens):
            return _date(number, tokens, epoch).strip()
        return _amount(number, tokens).strip()
    except (ValueError, ArithmeticError):
        return None


def _literal(token: str) -> str:
    if token[0] in '\\"':
        return token[1:].removesuffix('"')
    if token[0] == "*" or _COLOUR_OR_LOCALE.fullmatch(token):
        return ""
    if currency := re.fullmatch(r"\[\$([^-]*).*]", token):
        return currency[1]
    if re.match(r"[\[@A-Za-z0#?]", token):
        raise ValueError(token)
    return "" if token[0] == "_" else token


def _amount(number: float, tokens: list[str]) -> str:
    value = Decimal(f"{abs(number):.15g}") * 100 ** tokens.count("%")
    places = [token for token in tokens if _DIGITS.fullmatch(token) or token.lower() == "general"]
    if len(places) > 1:
        raise ValueError(places)
    written = "".join(_digits(value, token) if token in places else _literal(token) for token in tokens)
    return "-" + written.strip() if number < 0 and re.search("[1-9]", written) else written


def _digits(value: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{value:f}"
    value /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))  # each comma at the end counts in thousands
    whole, point, fraction = pattern.rstrip(",").partition(".")
    rounded = value.quantize(Decimal(10) ** -len(fraction), ROUND_HALF_UP)
    before, _point, after = f"{rounded:f}".partition(".")
    before = before.lstrip("0").zfill(whole.count("0"))
    if "," in whole:
        before = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", before)
    return before + point + after.rstrip("0").ljust(fraction.count("0"), "0")


def _date(days: float, tokens: list[str], epoch: datetime) -> str:
    seconds = round(days * 86_400)
    if seconds < 0:
        raise ValueError(days)
    moment = epoch + timedelta(seconds=seconds)
    parts = [token.lower() for token in tokens if _DATE_PART.fullmatch(token.lower())]
    hour = (moment.hour % 12 or 12) if {"am/pm", "上午/下午"} & set(parts) else moment.hour
    clock = {"d": moment.day, "h": hour, "m": moment.month, "s": moment.second}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    letters = " " + "".join(part.strip("[]")[0] for part in parts) + " "

    def written(position: int, part: str) -> str:
        if part in _NAMES:
            return moment.strftime(_NAMES[part])
        if part == "上午/下午":
            return "上午" if moment.hour < 12 else "下午"
        if part[0] == "[":
            return str(elapsed[part[1]]).zfill(len(part) - 2)
        if part[0] not in clock or part not in (part[0], part[0] * 2):
            raise ValueError(part)
        # An m is a month, except after hours or before seconds.
        is_minutes = part[0] == "m" and (letters[position - 1] == "h" or letters[position + 1] == "s")
        return str(moment.minute if is_minutes else clock[part[0]]).zfill(len(part))

    values = (written(position, part) for position, part in enumerate(parts, 1))
    return "".join(next(values) if token.lower() in parts else _literal(token) for token in tokens)
