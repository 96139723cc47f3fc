"""Judges' labels as they are stored. Everything that shows or counts them goes through `blindness`."""

from msgspec.structs import replace

from annotator.model.records import Dossier
from annotator.store import Project, labels
from annotator.store.json_columns import to_json

# Two selects, so that each can use the index and skip the answers that the dossier does not hold.
_SQL = f"""select {labels.AS_JSON} from (
    select * from labels where case_key = :case and origin = 'judge' and answer is null
    union all
    select * from labels where case_key = :case and origin = 'judge'
    and answer in (select value from json_each(:answers)))"""


def added_to(project: Project, dossier: Dossier) -> Dossier:
    """The dossier with judges' labels on its evidence and its answers."""
    chosen = {"case": dossier.case.key, "answers": to_json([answer.key for answer in dossier.answers])}
    found = labels.from_json(project.value(_SQL, chosen))
    held = [la for la in found if not isinstance(la.item.source, int) or la.item.source in dossier.chunks]
    return replace(dossier, judged=held)
