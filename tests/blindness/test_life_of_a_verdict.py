"""After a person has seen a judge, nothing that they do on those steps lowers its blind error counts."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import event
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from annotator import calibration
from annotator.api import Annotator
from annotator.blindness import judge_labels, test_split
from annotator.blindness.exposures import Viewer
from annotator.cases import retiring, writing
from annotator.errors import Refused
from annotator.labelling import claim_edits, saving
from annotator.model.items import items_of
from annotator.model.key_points import working_list
from annotator.model.records import KeyPoint, PointList, Step
from annotator.review import merging, queues, rulings
from annotator.store import Project, cases, dossiers, settings, tasks
from annotator.team import people, task_setup
from tests.experts import trace
from tests.gold_rules import LIVES

CASE = {"id": "c1", "question": trace()["question"], "key_points": ["It lasts a day.", "It lasts two."]}
PLACES = [
    *({"task": "relevance", "chunk_id": f"c1-{n}"} for n in (1, 2)),
    *({"task": "support", "claim": n} for n in (1, 2)),
    *({"task": "citation", "claim": n, "chunk_id": f"c1-{n}"} for n in (1, 2)),
    *({"task": "coverage", "key_point": text} for text in CASE["key_points"]),
    {"task": "correctness"},
]


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.numbers = TemporaryDirectory(), count()
        self.project = Project(Path(self.folder.name, "project.db"), create=True)
        self.api, self.tasks = Annotator(self.project), tasks.load(self.project)
        self.api.add_cases([CASE])
        self.api.add_run([trace(claims=2)], name="v1")
        people.invite(self.project, "lead", lead=True)
        self.lead = people.named(self.project, "lead")

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def import_labels(self, data, rater, role="human"):
        rows = [
            {"case_id": "c1", "label": data.draw(st.sampled_from(self.tasks[place["task"]].scale)), **place}
            for place in PLACES
        ]
        self.api.add_labels(rows, role=role, rater=rater)

    def errors(self):
        rows = (row for row in calibration.report(self.project).judges if row.slice is None)
        return {row.task.name: (row.false_pass.events, row.false_fail.events) for row in rows}

    @property
    def dossier(self):
        return dossiers.one(self.project, 1, runs=[1])

    @initialize(data=st.data(), labellers=st.sets(st.sampled_from(["ann", "bob", "lead"]), min_size=1))
    def label_judge_and_look(self, data, labellers):
        for rater in sorted(labellers):
            self.import_labels(data, rater)
        self.import_labels(data, "j", "judge")
        test_split.decide(self.project, draw=False)
        judge_labels.hand_out_all(self.project, Viewer(self.lead, True), [self.dossier], even_disputed=True)
        self.seen = self.errors()

    @rule(data=st.data())
    def relabel_a_step(self, data):
        step = data.draw(st.sampled_from([Step(1), Step(1, 1)]))
        with suppress(Refused):
            for task in self.tasks.values():
                for item in (item for item in items_of(self.dossier, task) if item.step == step):
                    choice = saving.Choice(item, data.draw(st.sampled_from(task.gold_values)), 1)
                    saving.save(self.project, self.lead, {str(next(self.numbers)): choice})
            saving.submit(self.project, self.lead, step)
            event("relabelled")

    @rule(data=st.data())
    def import_own_labels(self, data):
        with suppress(Refused):
            self.import_labels(data, "lead")

    @rule(data=st.data(), cites=st.sets(st.integers(1, 2)), edit=st.sampled_from(["cite", "merge", "split"]))
    def edit_a_claim(self, data, cites, edit):
        claim = data.draw(st.sampled_from(self.dossier.answers[0].claims))
        target = self.project, self.lead, Step(1, 1), claim.key
        with suppress(Refused):
            if edit == "cite":
                claim_edits.recite(*target, sorted(cites))
            elif edit == "merge":
                claim_edits.merge_with_next(*target)
            else:
                claim_edits.split(*target, claim.text.replace(" ", "\n", 1))
            event(edit)

    @rule()
    def drop_the_key_points(self):
        own = PointList(
            1, self.lead.key, "submitted", [KeyPoint(f"k{(n := next(self.numbers))}", f"Point {n}.")]
        )
        with self.project.writing():
            cases.add_point_lists(self.project, [own])
        lists = merging.lists_of(self.dossier)
        fates = {name: "drop" if name[0] == "A" else "keep" for name in merging.points_of(lists)}
        merging.merge(
            self.project, self.lead, 1, merging.Merge(merging.revision(self.dossier), fates, [], "")
        )
        assert working_list(self.dossier).points[0].text == f"Point {n}."

    @rule(data=st.data(), undo=st.booleans())
    def make_a_ruling(self, data, undo):
        ready = [e for e in queues.backlog(self.project, self.lead).ready if e.item.task in self.tasks]
        if ready:
            item, queue, *_ = data.draw(st.sampled_from(ready))
            value = data.draw(st.sampled_from(self.tasks[item.task].gold_values))
            rulings.rule(self.project, self.lead, item, queue, value)
            event(f"ruled in {queue}")
            if undo:
                rulings.undo(self.project, self.lead, item, queue)

    @rule(
        act=st.sampled_from([retiring.retire, retiring.restore, retiring.retire_runs, retiring.restore_runs])
    )
    def retire_or_restore(self, act):
        act(self.project, [1])

    @rule()
    def change_the_question(self):
        wording = writing.Wording(f"Question {next(self.numbers)}?", None, [])
        with suppress(Refused):
            writing.reword(
                self.project, 1, writing.revision(self.dossier.case), wording, meaning_changed=True
            )

    @rule(name=st.sampled_from([place["task"] for place in PLACES]), overlap=st.integers(1, 3))
    def change_the_setup(self, name, overlap):
        settings.save(self.project, overlap=overlap)
        task_setup.choose(self.project, turn_on=self.tasks.keys() - {name}, turn_off=[name])
        task_setup.reword(self.project, name, f"Question {next(self.numbers)}?", meaning_changed=True)
        writing.save_slices(self.project, 1, [name])

    @invariant()
    def the_errors_stay(self):
        assert self.errors() == self.seen


TestLife = Life.TestCase
TestLife.settings = LIVES
