"""A verdict that was given on key points which have changed since is no verdict until it is asked again.

It is not simply left out: editing the key points of a judge's mistakes would then earn it trust.
"""

from msgspec.structs import replace

from annotator.judging.material import Materials, digest
from annotator.language import _
from annotator.model.records import Dossier, Label
from annotator.store import Project, judges, tasks


class Staleness:
    def __init__(self, project: Project) -> None:
        self._tasks = tasks.load(project)
        readers = (v for v in judges.load(project).values() if "reference" in v.rubric.fields)
        self._fields = {(version.rater, version.task): version.rubric.fields for version in readers}

    def voided(self, dossier: Dossier) -> Dossier:
        """The dossier with no verdict in the place of each stale one."""
        if not self._fields:
            return dossier
        materials = Materials(dossier, self._tasks)
        return replace(dossier, judged=[self._checked(label, materials) for label in dossier.judged])

    def _checked(self, label: Label, materials: Materials) -> Label:
        fields = self._fields.get((label.rater, label.item.task))
        asked = fields and label.value and label.details.get("asked")
        if fields and asked and asked != digest(materials.of(label.item, fields)):
            reason = _("The key points have changed since this was judged. Run the judge again.")
            return replace(label, value=None, confidence=None, reason=reason)
        return label
