"""The lines below a failed rule: each case at fault, with its doc, chunk and text hash."""

from annotator.blindness.exposures import COMMAND
from annotator.language import _
from annotator.metrics import catalog
from annotator.metrics.gaps import Gap, GapReason
from annotator.model.records import Dossier, Source
from annotator.scoring import disclosure
from annotator.scoring.case_score import CaseScore
from annotator.store import Project

MOST_CASES = 20


def capped(lines: list[str]) -> list[str]:
    more = len(lines) - MOST_CASES
    return [*lines[:MOST_CASES], _("… and %(number)d more.", number=more)] if more > 0 else lines


def unmeasured_cases(metric: str, scores: list[CaseScore], counted: list[Gap]) -> list[str]:
    reasons = {gap.reason for gap in counted} - {GapReason.WAITING}
    gaps = ((score, score.get(metric)) for score in scores)
    return capped(
        [unmeasured_case(s, gap) for s, gap in gaps if isinstance(gap, Gap) and gap.reason in reasons]
    )


def unmeasured_case(score: CaseScore, gap: Gap) -> str:
    return _("case %(id)s: not measured (%(why)s)", id=score.case.id, why=score.explain(gap.reason))


def failing_cases(project: Project, metric: str, scores: list[CaseScore]) -> list[str]:
    name = catalog.parse(metric)
    scores = [score if score.judged_tasks(name) else score.by_people for score in scores]
    disclosure.withhold_from_report(project, scores)
    shown = [score for score in scores if not score.is_hidden]
    disclosure.record(project, COMMAND, shown[:MOST_CASES])
    lines = capped([_case_line(score, metric) for score in shown])
    if hidden := len(scores) - len(shown):
        lines.append(_("cases that are hidden, to keep the judge's verdict honest: %(cases)d", cases=hidden))
    return lines


def _case_line(score: CaseScore, metric: str) -> str:
    parts = [_("case %(id)s: %(value).2f", id=score.case.id, value=score.get(metric))]
    parts += [", ".join(finding.name for finding in score.findings)] if score.findings else []
    parts += [_source(score.graded.dossier, source) for source in _at_fault(score, catalog.parse(metric))]
    return "; ".join(parts)


def _at_fault(score: CaseScore, name: catalog.Name) -> list[Source]:
    graded, answer = score.graded, score.graded.answer
    mark, _underscore, how = name.base.partition("_")
    if mark in ("forbidden", "outdated"):
        return graded.from_docs(mark, answer.cited if how == "cited" else graded.fetched)
    if name.metric.group == "retrieval":
        stages = {None: graded.ranked if name.k else answer.context, "retrieved": graded.retrieved}
        top = graded.at(graded.level, stages.get(name.stage, answer.context))[: name.k]
        wanted = graded.relevant[graded.level] or [h for need in graded.needs for h in need.holders]
        return [source for source in wanted if source not in top] or wanted
    if name.is_of_trace:
        return []
    blamed = list(dict.fromkeys(source for finding in score.findings for source in finding.sources))
    return blamed or answer.cited


def _source(dossier: Dossier, source: Source) -> str:
    if isinstance(source, str):
        return f"doc {source}"
    chunk = dossier.chunks[source]
    parts = (("doc", chunk.doc_id), ("chunk", chunk.id), ("hash", chunk.hash))
    return " ".join(f"{name} {value}" for name, value in parts if value)
