"""Users' text on a terminal."""

import re


def printable(text: object) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], str(text))
