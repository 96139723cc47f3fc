"""What earlier imports have brought."""

from collections import defaultdict

from annotator.store import Project

Slices = dict[int, dict[str, bool]]  # by case and name: whether a file of cases gave it, or only a run


def is_known(project: Project, digest: str) -> bool:
    return bool(project.value("select 1 from imports where digest = ?", [digest]))


def remember(project: Project, digest: str) -> None:
    project.execute("insert into imports values (?)", [digest])


def slices(project: Project) -> Slices:
    found: Slices = defaultdict(dict)
    for case, name, by_case_file in project.execute("select * from imported_slices"):
        found[case][name] = bool(by_case_file)
    return found


def save_slices(project: Project, by_case: Slices) -> None:
    project.execute_many("delete from imported_slices where case_key = ?", ((case,) for case in by_case))
    rows = ((case, *given) for case, names in by_case.items() for given in names.items())
    project.execute_many("insert into imported_slices values (?, ?, ?)", rows)
