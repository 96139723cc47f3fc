"""Whatever is imported, in whatever order, can be taken out again."""

import random
from contextlib import suppress

import pytest

from annotator.api import Annotator, Refused
from annotator.store import dossiers, runs
from tests.undoing.file_contents import contents, is_in_file

IDS = ["a", "b", "c", "d"]


def import_something(api, rng, n):
    def some(population):
        return rng.sample(population, rng.randint(1, len(population)))

    def passage(id):
        return {
            "id": f"p{id}",
            "doc_id": f"d{id % 2}",
            "text": f"Rule {id} gives {rng.choice([1, 1, 1, 2])} days.",
        }

    def case(id):
        point = {
            "text": f"Point {rng.randint(1, 2)}.",
            "evidence": [{"text": "Rule 1 gives", "chunk_id": "p1"}],
        }
        extras = {
            "asker": f"zqx{n}",
            "slice": f"s{n % 2}",
            "expected_answer": f"zqx{n}",
            "key_points": [point],
        }
        return {"id": id, "question": f"What of {id}?", **dict(some(list(extras.items())))}

    def answer(id):
        hits = [rng.choice([passage(p), {"id": f"p{p}"}]) for p in some([1, 2, 3])]
        return {
            "case_id": id,
            "question": f"What of {id}?",
            "answer": f"It is zqx{n} [1].",
            "retrieved": hits,
        }

    def grade(id):
        label = rng.choice(["complete", "irrelevant"])
        return {"case_id": id, "task": "relevance", "chunk_id": f"p{rng.randint(1, 3)}", "label": label}

    role = rng.choice(["human", "judge"])
    rng.choice(
        [
            lambda: api.add_cases(map(case, some(IDS))),
            lambda: api.add_corpus(map(passage, some([1, 2, 3, 4])), version=rng.choice([None, f"v{n}"])),
            lambda: api.add_run(map(answer, some(IDS)), name=f"run{n}"),
            lambda: api.add_log(map(answer, some(IDS)), name=f"log{n}"),
            lambda: api.add_labels(map(grade, some(IDS)), role=role, rater=f"{role}{rng.randint(1, 2)}"),
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_an_import_and_its_undo_leave_the_project_as_it_was(project, seed):
    api, rng = Annotator(project), random.Random(seed)
    for n in range(9):
        gold, before, count = api.gold(), contents(project), len(api.imports())
        with suppress(Refused):
            import_something(api, random.Random(seed * 100 + n), n)
        if len(api.imports()) > count:
            api.undo()
            assert contents(project) == before and api.gold() == gold
        with suppress(Refused):
            import_something(api, rng, n)


@pytest.mark.parametrize("seed", range(3))
def test_imports_undone_in_any_order_leave_nothing(project, seed):
    api, rng, empty = Annotator(project), random.Random(seed), contents(project)
    for n in range(9):
        with suppress(Refused):
            import_something(api, rng, n)
    while numbers := [each.number for each in api.imports()]:
        number, before = rng.choice(numbers), contents(project)
        try:
            api.undo(number)
        except Refused:
            assert number != numbers[-1] and contents(project) == before
        for dossier in dossiers.load(project, runs=runs.load(project)):
            named = {hit.source for answer in dossier.answers for hit in answer.retrieved}
            named |= {
                q.chunk for each in dossier.point_lists for p in each.points for q in p.evidence if q.chunk
            }
            assert named <= dossier.chunks.keys()
    assert contents(project) == empty and not is_in_file(project, "zqx")
