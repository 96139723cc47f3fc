"""The gate's file. A slip in it is refused, since a limit that is misread would pass everything."""

import math
import tomllib
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from annotator.errors import Refused
from annotator.language import _
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity

STARTING_FILE = Path(__file__).with_name("gate.toml")


@dataclass(frozen=True)
class Limit:
    metric: str
    min: float | None = None
    max: float | None = None
    serious: float | None = None
    slice: str | None = None
    level: str | None = None
    optional: bool = False
    partial: bool = False  # cases that the run did not answer, or that nobody has labelled, are left out

    def breach(self, value: float) -> Literal["missed", "serious"] | None:
        if self.min is not None and value < self.min - catalog.ROUNDING:
            return "serious" if self.serious is not None and value < self.serious else "missed"
        if self.max is not None and value > self.max + catalog.ROUNDING:
            return "serious" if self.serious is not None and value > self.serious else "missed"
        return None

    @property
    def bounds(self) -> str:
        given = (("≥", self.min), ("≤", self.max))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in given if bound is not None)


@dataclass(frozen=True)
class Regression:
    baseline: str
    metric: str
    tolerance: float = 0
    slice: str | None = None
    level: str | None = None
    judge: str | None = None  # rates both runs, whatever its verdict
    partial: bool = False


@dataclass(frozen=True)
class Trust:
    name: str
    task: str
    slice: str | None = None


GateRule = Limit | Regression | Trust
_KINDS: dict[str, type[GateRule]] = {"limit": Limit, "regression": Regression, "judge": Trust}


def hints() -> dict[str, Limit]:
    """The starting limits by metric, which pages show as rules of thumb."""
    return {rule.metric: rule for rule in read(STARTING_FILE) if isinstance(rule, Limit)}


def read(path: Path) -> list[GateRule]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        rules = [rule for kind, entries in tables.items() for rule in _rules(kind, entries)]
        if not rules:
            raise Refused(_("It sets no limit."))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, Refused) as cause:
        raise Refused(f"{path}: {cause}") from None
    return rules


def _rules(kind: str, entries: Any) -> list[GateRule]:
    if kind not in _KINDS or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        raise Refused(_("“%(name)s” is not [[limit]], [[regression]] or [[judge]].", name=kind))
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            _check_fields(_KINDS[kind], entry)
            rules.append(_KINDS[kind](**entry))
            _check_meaning(rules[-1])
        except Refused as cause:
            raise Refused(f"[[{kind}]] {number}: {cause}") from None
    return rules


def _check_fields(kind: type[GateRule], entry: dict[str, Any]) -> None:
    known = {field.name: field for field in fields(kind)}
    for name, value in entry.items():
        if name not in known:
            raise Refused(_("“%(name)s” is not one of: %(known)s.", name=name, known=", ".join(known)))
        types = get_args(known[name].type) or (known[name].type,)
        is_number = type(value) in (int, float) and math.isfinite(value)
        if not (is_number if float in types else type(value) in types):
            raise Refused(_("“%(name)s” cannot be %(value)r.", name=name, value=value))
    for name, field in known.items():
        if field.default is MISSING and name not in entry:
            raise Refused(_("It needs “%(name)s”.", name=name))


def _check_meaning(rule: GateRule) -> None:
    if isinstance(rule, Trust):
        return
    if not catalog.is_metric(rule.metric):
        known = ", ".join(f"{name}@k" if name in catalog.AT_K else name for name in catalog.METRICS)
        raise Refused(_("“%(name)s” is not one of: %(known)s.", name=rule.metric, known=known))
    if rule.level not in (None, *get_args(Granularity)):
        raise Refused(_("“%(name)s” is not one of: %(known)s.", name=rule.level, known="chunk, doc"))
    bounds = [rule.tolerance] if isinstance(rule, Regression) else [rule.min, rule.max]
    if bounds == [None, None]:
        raise Refused(_("It needs “min” or “max”."))
    is_share = catalog.parse(rule.metric).metric.group != "cost"
    if is_share and not all(0 <= (bound or 0) <= 1 for bound in bounds):
        raise Refused(_("%(metric)s lies between 0 and 1. Write 85%% as 0.85.", metric=rule.metric))
