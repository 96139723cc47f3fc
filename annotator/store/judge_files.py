"""What the files of imported judges say about them."""

from typing import Literal

from msgspec import Struct
from msgspec.json import decode

from annotator.model.rules import Rule
from annotator.store import Project
from annotator.store.json_columns import to_json
from annotator.store.rechecks import JudgeFigures


class Calibration(Struct, frozen=True):
    """What a judge earned on one task, in the project where it was measured."""

    measured: str  # the day of its newest label on the gold
    limit: float
    alone: Rule
    figures: JudgeFigures
    slices: dict[str, Literal["trusted", "needs_review", "not_enough_data"]]  # the verdict on each
    reported_models: list[str]  # what the servers called the models that answered

    def holds_for(self, model: str | None) -> bool:
        """What one model earned says nothing of another that answers under the same name."""
        return model is None or not self.reported_models or model in self.reported_models


def load(project: Project) -> dict[tuple[int, str], Calibration]:
    """By judge and task."""
    rows = project.execute("select rater, task, calibration from judge_files")
    return {(rater, task): decode(stored, type=Calibration) for rater, task, stored in rows}


def save(project: Project, rater: int, task: str, calibration: Calibration) -> None:
    project.execute("replace into judge_files values (?, ?, ?)", [rater, task, to_json(calibration)])
