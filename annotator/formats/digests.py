"""The digest by which an import is recognised when it comes again, under this release or a later one."""

from dataclasses import fields
from hashlib import sha256
from typing import Any


def digest_of(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


class Chosen:
    """A dataclass of options as part of a digest.

    Project files hold digests of the options that 0.1.0 had, which end with `progress`. A later option counts
    only where it is set, so that adding one does not make every old import look new.
    """

    def __init__(self, options: Any) -> None:
        self._options = options

    def __repr__(self) -> str:
        given, defaults = self._options, type(self._options)()
        names = [field.name for field in fields(given)]
        later = names[names.index("progress") + 1 :]
        counted = [
            name for name in names if name not in later or getattr(given, name) != getattr(defaults, name)
        ]
        return f"{type(given).__name__}({', '.join(f'{name}={getattr(given, name)!r}' for name in counted)})"
