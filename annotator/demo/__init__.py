"""A sample project: the HR, IT and finance assistant of an invented company.

The files beside this one are in the formats that `annotator import` reads, so they serve as examples too.
A model wrote all of them, the sample raters' labels and the judges' mistakes included.
"""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from annotator import formats, importing
from annotator.formats.parsed import Kind
from annotator.model.key_points import point_id, working_list
from annotator.model.records import PointList
from annotator.store import Project, cases, dossiers, raters, runs, settings
from annotator.team import asking

FOLDER = Path(__file__).parent
RUNS = ("baseline", "hybrid")
RATERS = ("sample-rater-1", "sample-rater-2")
JUDGES = ("rubric-v1", "rubric-v2")
CASE_TO_MERGE = "home-office"


def populate(project: Project) -> None:
    """Fill an empty project, and leave the visitor cases to label and disputes to settle."""
    with project.writing():
        settings.save(project, name="Quillmere staff assistant", demo=True)
        _import(project, "corpus", "corpus")
        _import(project, "cases", "cases")
        for run in RUNS:
            _import(project, "run", f"run-{run}", run=run)
            asking.ask_all(project, runs.required(project, run))
        _submit_rival_key_points(project)
        for rater in RATERS:
            _import(project, "labels", f"labels-{rater}", role="human")
        for judge in JUDGES:
            _import(project, "labels", f"judge-{judge}", role="judge")
        cases.put_first(project, [each.case.key for each in dossiers.load(project) if not each.labels])
        _import(project, "run", "log-october", run="october", as_log=True)


def _import(project: Project, kind: Kind, name: str, **options: Any) -> None:
    importing.add(
        project, formats.read_file(FOLDER / f"{name}.jsonl", kind), importing.ImportOptions(**options)
    )


def _submit_rival_key_points(project: Project) -> None:
    """No file says who wrote a list of key points, so one case's list is handed to the raters here."""
    dossier = next(each for each in dossiers.load(project) if each.case.id == CASE_TO_MERGE)
    first, second = (raters.ensure(project, name, "person").key for name in RATERS)
    from_file = working_list(dossier)
    withdrawn = PointList(from_file.case, from_file.rater, "fallback", [])
    own = replace(from_file, rater=first, state="submitted")
    cases.add_point_lists(project, [withdrawn, own, _second_opinion(from_file, second)])


def _second_opinion(first: PointList, rater: int) -> PointList:
    """Both points in other words, and one more."""
    allowance, bills = first.points
    reworded = [
        replace(allowance, text="€400, paid once, for a desk, a chair or a monitor."),
        replace(bills, text="Internet is not reimbursed."),
        replace(bills, text="Electricity is not covered either.", required=False),
    ]
    points = [replace(point, id=point_id(point.text)) for point in reworded]
    expected = "It is a single payment of €400 for a desk, a chair or a monitor. Internet is not included."
    return PointList(first.case, rater, "submitted", points, expected)
