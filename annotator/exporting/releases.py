"""Freezing gold under a name, with its content hash and a data card."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.metadata import version

from annotator.errors import Refused
from annotator.exporting import gold_lines
from annotator.formats.gold import SCHEMA_VERSION
from annotator.formats.write.encoding import jsonl
from annotator.language import _
from annotator.store import Project, releases, tasks
from annotator.store.project import now
from annotator.store.releases import Release


def find(project: Project, name: str) -> Release | None:
    return next((each for each in releases.load(project) if each.name.casefold() == name.casefold()), None)


def named(project: Project, name: str) -> Release:
    if found := find(project, name):
        return found
    known = ", ".join(release.name for release in releases.load(project)) or "–"
    raise Refused(_("There is no release “%(name)s”. The releases are: %(known)s.", name=name, known=known))


def freeze(project: Project, name: str) -> tuple[Release, list[str]]:
    """The release, and notes on what it leaves out. Freezing the same gold again changes nothing."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise Refused(_("A release's name is up to 60 letters, digits, dots or hyphens, such as v1.0."))
    gold = gold_lines.collect(project)
    if not gold.lines:
        raise Refused(" ".join([_("There is no gold to release yet."), *gold.notes()]))
    content = jsonl(gold.lines)
    release = Release(name, sha256(content).hexdigest(), len(gold.lines), now(), "")
    release = release._replace(card=_card(project, release, gold))
    with project.writing():
        earlier = find(project, name)
        if earlier and earlier.hash != release.hash:
            raise Refused(
                _("The release “%(name)s” is frozen with other gold. Choose a new name.", name=name)
            )
        if not earlier:
            releases.add(project, release, content)
    return named(project, name), gold.notes()


def _card(project: Project, release: Release, gold: gold_lines.GoldSet) -> str:
    lines = gold.lines
    steps = [*lines, *(answer for line in lines for answer in line["answers"])]
    facts = {
        _("Frozen"): release.at,
        "SHA-256": release.hash,
        _("Cases"): len(lines),
        _("Cases to refuse"): sum(line["should_refuse"] is True for line in lines),
        _("Graded chunks"): sum("relevance" in c["labels"] for line in lines for c in line["chunks"]),
        _("Key points"): sum(len(line["key_points"]) for line in lines),
        _("Labelled answers"): len(steps) - len(lines),
        _("Cases left out for having no gold"): len(gold.left_out.get("no_gold", ())),
        _("Cases left out as disputed"): len(gold.left_out.get("disputed", ())),
        _("Cases left out until their evidence is reviewed"): len(gold.left_out.get("waiting", ())),
        _("Answers left out as disputed"): len(gold.left_out.get("answers", ())),
        _("Labelled by"): _joined(name for step in steps for name in step["labelled_by"]),
        _("Decided by"): _joined(name for step in steps for name in step["decided_by"]),
        _("Runs"): _joined(step["run"] for step in steps[len(lines) :]),
        _("Corpus version"): lines[0]["corpus_version"],
        _("Schema version"): SCHEMA_VERSION,
        "annotator": version("annotator"),
    }
    by_slice = Counter(name for line in lines for name in line["slice"] or ["–"])
    sections = [
        "# " + _("Gold set %(name)s", name=release.name),
        "\n".join(f"- {name}: {value}" for name, value in facts.items()),
        _table([_("Slice"), _("Cases")], sorted(by_slice.items())),
        _("Agreement between people on all the project's cases, from their blind labels:"),
        _agreement(project),
    ]
    return "\n\n".join(sections) + "\n"


def _agreement(project: Project) -> str:
    from annotator import calibration

    # On all cases: those that are left out as disputed are the very ones where people differ.
    report = calibration.report(project)
    rows = []
    for name, row in report.people.items():
        agreement = "–" if row.agreement.value is None else f"{row.agreement.value:.0%}"
        alpha = "–" if row.alpha.value is None else f"{row.alpha.value:.2f}"
        interval = "" if row.alpha.low is None else f" ({row.alpha.low:.2f}, {row.alpha.high:.2f})"
        guideline = tasks.load(project)[name].guideline_version
        rows.append((name, guideline, row.labelled_once, row.items, agreement, alpha + interval))
    head = [
        _("Task"),
        _("Guideline version"),
        _("Labelled once"),
        _("Labelled twice or more"),
        _("Agreement"),
        _("Alpha (95%% interval)"),
    ]
    return _table(head, rows) if rows else _("No person has labelled anything in this project.")


def _joined(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names))) or "–"


def _table(head: list[str], rows: Iterable[Sequence[object]]) -> str:
    cells = (
        [" ".join(str(cell).split()).replace("|", r"\|") for cell in row]
        for row in (head, ["---"] * len(head), *rows)
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
