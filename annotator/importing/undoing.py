"""Listing imports, and taking one out again with all that hangs on it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.json import Decoder

from annotator.blindness.undoing import keeping_errors
from annotator.errors import Refused
from annotator.language import _, ngettext
from annotator.store import Project, StorageFault, erasing, jobs, journal, losses, releases
from annotator.store.journal import Import
from annotator.store.losses import Contents, Losses


class ListedImport(NamedTuple):
    number: int
    at: str
    file: str
    brought: str

    def __str__(self) -> str:
        return f"{self.file}: {self.brought}" if self.file else self.brought


@dataclass
class Undoing:
    """What an undo does, or would do."""

    of: ListedImport
    people_count: int  # how many labels, rulings and lists of key points people have added to it
    peoples_work: list[str]  # the same in words, with people's labels in the file itself
    effects: list[str]
    stays: list[str]  # where its text is still found
    backup: Path | None = None
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join([str(self.of), *self.peoples_work, *self.effects, *self.stays, *self.warnings])


class _DryRun(Exception):
    """Leaves the transaction, which rolls it back."""


def listed(project: Project) -> list[ListedImport]:
    """Oldest first. An import keeps its number when others are undone."""
    with project.reading():
        return [_listed(each, losses.contents(project, each.number)) for each in journal.load(project)]


def untraced(project: Project) -> str | None:
    """A note for a project that has imports which cannot be listed."""
    note = _(
        "Imports made by annotator 0.1.0 left no record and cannot be undone. Retire their cases or runs."
    )
    return note if journal.has_older_imports(project) else None


def undo(
    project: Project,
    number: int | None = None,
    *,
    dry_run: bool = False,
    backup: bool | None = None,
    agreed: int | None = None,
) -> Undoing:
    """Undo the import, or the latest. A dry run does the same and then takes it back.

    Unless `backup` says otherwise, the project is copied first where people's work would go.
    `agreed` is the `people_count` that the lead was shown. If people have done more since, nothing is undone.
    """
    chosen = _chosen(project, number)
    if backup is None and not dry_run:
        backup = undo(project, chosen.number, dry_run=True).people_count > 0
    copy = project.backup() if backup and not dry_run else None
    with suppress(_DryRun), project.erasing():
        done = _erase(project, _chosen(project, chosen.number))
        if agreed is not None and done.people_count > agreed:
            raise Refused(
                _("People have worked on this import since you looked. Nothing was undone: look again.")
            )
        if dry_run:
            raise _DryRun
    done.backup = copy
    try:
        if not dry_run:
            project.compact()
    except StorageFault as fault:
        warning = _(
            "The import is undone, but pieces of its text may be left in the file until the next undo."
        )
        done.warnings = [f"{warning} {fault}"]
    return done


def _chosen(project: Project, number: int | None) -> Import:
    known = {each.number: each for each in journal.load(project)}
    if not known:
        raise Refused(untraced(project) or _("There is no import to undo."))
    if number is not None and number not in known:
        raise Refused(_("There is no import %(number)d. It may have been undone already.", number=number))
    return known[max(known) if number is None else number]


def _erase(project: Project, chosen: Import) -> Undoing:
    if jobs.under_way(project):
        raise Refused(_("A judge is at work. Let it finish, or cancel its job on the Judges page."))
    all_imports = {each.number: each for each in listed(project)}
    try:
        with keeping_errors(project) as tuned:
            lost = erasing.erase(project, chosen)
    except erasing.InTheWay as later:
        message = _(
            "Later imports rest on import %(number)d. Undo them first:\n%(later)s",
            number=chosen.number,
            later="\n".join(f"{n}. {all_imports[n]}" for n in reversed(later.numbers)),
        )
        raise Refused(message) from None
    effects = list(_effects(lost, tuned))
    if chosen.number < max(all_imports):
        effects.append(_("What a later file only repeated goes too. Import that file again to get it back."))
    stays = list(_stays(project, chosen, lost))
    return Undoing(all_imports[chosen.number], lost.of_people, list(_peoples_work(lost)), effects, stays)


def _listed(found: Import, contents: Contents) -> ListedImport:
    counts = contents.counts
    parts = {
        "cases": ngettext("%(num)d case", "%(num)d cases", counts["cases"]),
        "changed cases": ngettext(
            "changes to %(num)d case", "changes to %(num)d cases", counts["changed cases"]
        ),
        "traces": ngettext("%(num)d trace", "%(num)d traces", counts["traces"]),
        "chunks": ngettext("%(num)d chunk", "%(num)d chunks", counts["chunks"]),
        "changed chunks": ngettext(
            "changes to %(num)d chunk", "changes to %(num)d chunks", counts["changed chunks"]
        ),
        "answers": ngettext("%(num)d answer", "%(num)d answers", counts["answers"]),
        "point_lists": ngettext(
            "%(num)d list of key points", "%(num)d lists of key points", counts["point_lists"]
        ),
        "labels": ngettext("%(num)d label", "%(num)d labels", counts["labels"]),
        "rulings": ngettext("%(num)d ruling", "%(num)d rulings", counts["rulings"]),
        "judge_versions": ngettext("%(num)d judge", "%(num)d judges", counts["judge_versions"]),
    }
    brought = _(", ").join(text for name, text in parts.items() if counts[name]) or _("settings")
    if names := sorted(contents.names):
        brought = _("%(what)s (%(names).200s)", what=brought, names=_(", ").join(names))
    return ListedImport(found.number, found.at, found.name, brought)


def _peoples_work(lost: Losses) -> Iterator[str]:
    def told(counts: Mapping[str, int]) -> str:
        return _(", ").join(f"{name} {count}" for name, count in counts.items())

    if lost.own_labels:
        yield ngettext(
            "It brought %(num)d label by people, which goes: %(people)s.",
            "It brought %(num)d labels by people, which go: %(people)s.",
            sum(lost.own_labels.values()),
            people=told(lost.own_labels),
        )
    if lost.labels:
        yield ngettext(
            "%(num)d label that people have given since goes with it: %(people)s.",
            "%(num)d labels that people have given since go with it: %(people)s.",
            sum(lost.labels.values()),
            people=told(lost.labels),
        )
    if lost.point_lists:
        yield ngettext(
            "%(num)d list of key points that people wrote goes with it: %(people)s.",
            "%(num)d lists of key points that people wrote go with it: %(people)s.",
            sum(lost.point_lists.values()),
            people=told(lost.point_lists),
        )
    if lost.rulings:
        yield ngettext(
            "%(num)d ruling goes with it: %(people)s.",
            "%(num)d rulings go with it: %(people)s.",
            sum(lost.rulings.values()),
            people=told(lost.rulings),
        )


def _effects(lost: Losses, tuned: list[tuple[str, str]]) -> Iterator[str]:
    if lost.own.counts["changed cases"] or lost.own.counts["changed chunks"]:
        yield _("What it overwrote comes back, unless somebody has changed that again since.")
    if lost.judge_labels:
        yield ngettext(
            "%(num)d label that a judge has given since goes with it.",
            "%(num)d labels that judges have given since go with it.",
            lost.judge_labels,
        )
    if lost.quoting_lists:
        yield ngettext(
            "The key points of %(num)d case stay, but lose their quotes from its passages.",
            "The key points of %(num)d cases stay, but lose their quotes from its passages.",
            lost.quoting_lists,
        )
    for judge in dict.fromkeys(judge for judge, _task in tuned):
        yield _(
            "Errors of %(judge)s that somebody has seen go with it. So that judge counts as tuned for "
            "%(tasks)s, and its verdict must come from cases that are labelled later.",
            judge=judge,
            tasks=_(", ").join(task for name, task in tuned if name == judge),
        )


def _stays(project: Project, chosen: Import, lost: Losses) -> Iterator[str]:
    for release in releases.load(project):
        if release.key > chosen.last_release:
            lines = Decoder().decode_lines(releases.content(project, release))
            if any(line["id"] in lost.case_ids for line in lines):
                yield _(
                    "The frozen release %(name)s holds some of it, and stays as it is.", name=release.name
                )
    if lost.picked_cases:
        yield ngettext(
            "%(num)d case that was picked from it stays. Undo the pick to erase that too.",
            "%(num)d cases that were picked from it stay. Undo the pick to erase those too.",
            lost.picked_cases,
        )
    for judge in lost.prompts:
        yield _("The prompt of %(judge)s quotes one of its cases, and stays as it is.", judge=judge)
    if lost.is_in_guideline:
        yield _("A guideline quotes one of its cases, and stays as it is.")
    if lost.shared_chunks and lost.own.counts["chunks"]:
        yield ngettext(
            "%(num)d chunk stays, since a later import uses it too.",
            "%(num)d chunks stay, since later imports use them too.",
            lost.shared_chunks,
        )
