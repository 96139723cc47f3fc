"""A small project for the review tests: two cases, each with one answer of two claims."""

import re
from html import unescape

from annotator.blindness import test_split
from annotator.model import gold
from annotator.model.records import PointList
from annotator.store import cases, raters, tasks
from tests.stored import judged_dossiers


class Scene:
    def __init__(self, project, load):
        self.project, self.load = project, load
        passage = {"id": "c1", "doc_id": "policy", "text": "Five days carry over, until 31 March."}
        claims = [{"text": "Five days carry over.", "citations": ["c1"]}, {"text": "Use them by June."}]
        answer = {
            "answer": "Five days carry over. Use them by June.",
            "retrieved": [passage],
            "claims": claims,
        }
        rows = [
            {"case_id": "leave", "question": "How much leave carries over?", "slice": "hr", **answer},
            {"case_id": "年假", "question": "年假能结转几天？", "slice": "chinese", **answer},
        ]
        load("run", rows, "--name", "v1")

    def label(self, rater, value, case="leave", task="correctness", **fields):
        """Raters whose names begin with "judge" are judges."""
        row = {"case_id": case, "task": task, "label": value, **fields}
        self.load(
            "labels", [row], "--as", "judge" if rater.startswith("judge") else "human", "--rater", rater
        )

    def dispute(self, **where):
        self.label("ann", "correct", reason="CANARY-ANN", **where)
        self.label("bob", "wrong", **where)

    def judge_differs(self, **where):
        self.label("ann", "correct", **where)
        self.label("bob", "correct", **where)
        self.label("judge", "wrong", reason="CANARY-JUDGE", **where)

    def open_mistakes(self):
        test_split.decide(self.project, draw=False)

    def write_points(self, rater, points, *rest):
        with self.project.writing():
            author = raters.ensure(self.project, rater, "person")
            cases.add_point_lists(self.project, [PointList(1, author.key, "submitted", points, *rest)])

    def dossier(self, case=1):
        return judged_dossiers(self.project, [case])[0]

    def golds(self, task="correctness", case=1):
        """The task's first value in blind gold and in final gold."""
        both = (
            each(self.dossier(case), tasks.load(self.project)) for each in (gold.blind_gold, gold.final_gold)
        )
        return tuple(next((v for item, v in each.values.items() if item.task == task), None) for each in both)


def counts(client, query=""):
    return [int(count) for count in re.findall(r'class="count">(\d+)', client.get(f"/review/{query}").text)]


def first_item(client, queue="people", more=""):
    """Open a queue's first item, and give its query string."""
    location = client.get(f"/review/next?queue={queue}{more}").location
    assert location.startswith("/review/item?")
    client.read(location)
    return unescape(location.partition("?")[2])


def act(client, action, item, status=303, **form):
    response = client.post(f"/review/{action}?{item}", data=form)
    assert response.status_code == status, response.text
    return unescape(response.text)
