"""Whatever happens to a case, in whatever order, its gold is what a simple model of the rules says.

The model's items: (relevance, corpus version, chunk's text), (coverage, point's text) and (correctness,).
ANNOTATOR_FULL_SIZE=1 tries many more lives.
"""

from collections import defaultdict
from contextlib import closing, suppress
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import event
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from annotator.api import Annotator
from annotator.blindness import exposures
from annotator.blindness.exposures import Viewer
from annotator.errors import Refused
from annotator.labelling import saving
from annotator.model.gold import blind_gold, final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Item, KeyPoint, PointList, Step
from annotator.rechunking import evidence_review
from annotator.review import merging, rulings
from annotator.store import Project, chunks, dossiers, raters, tasks
from tests.gold_rules import DISPUTED, LIVES, consensus, grades, passes

TASKS = {"relevance", "coverage", "correctness"}
EVIDENCE, ANSWER = Step(1), Step(1, 1)
SENTENCES = ["Five days carry over.", "年假须在三月底前休完。", "Your manager approves leave."]
PEOPLE, STEPS = st.sampled_from(["ann", "bob", "lead"]), st.sampled_from([EVIDENCE, ANSWER])


def step_of(item):
    return EVIDENCE if item[0] == "relevance" else ANSWER


class Model:
    def __init__(self, first, fallback):
        self.chunks, self.former_chunks = first, []
        self.fallback, self.carried, self.waiting = fallback, {}, False
        self.lists, self.authors = [], set()  # key points: the working list, then its rivals
        self.labels = []  # (person, item, value, blind)
        self.submitted = {}  # (person, step): how many labels there were
        self.rulings, self.blind_rulings = defaultdict(list), {}
        self.seen, self.judge_seen = set(), set()

    def items(self, step=None):
        every = [*self.chunks, ("correctness",)]
        every += [("coverage", text) for points in self.lists[:1] for text in points]
        return [item for item in every if step in (None, step_of(item))]

    def chosen(self, person):
        return {item: value for who, item, value, _ in self.labels if who == person}

    def show_the_lead(self, step, judge):
        self.seen.add(("lead", step))
        if judge:
            self.judge_seen.add(step)

    def gold(self, blind=False):
        said = defaultdict(dict)
        for n, (person, item, value, was_blind) in enumerate(self.labels):
            if n < self.submitted.get((person, step_of(item)), 0) and (was_blind or not blind):
                said[item][person] = value
        gold = self.fallback | ({} if blind else self.carried)
        for item, by_person in said.items():
            if values := [value for value in by_person.values() if value]:
                gold[item] = consensus(item, values)
        latest = {item: stack[-1][0] for item, stack in self.rulings.items() if stack}
        gold |= self.blind_rulings if blind else latest
        # A judge stays measured on the chunks that it judged, whatever the corpus has become.
        current = self.items() + (self.former_chunks if blind else [])
        return {item: gold[item] for item in current if item in gold}

    def disputed(self, blind=False):
        return [item for item, value in self.gold(blind).items() if value == DISPUTED]

    def exported(self):
        gold, steps = self.gold(), {step_of(item) for item in self.disputed()}
        if EVIDENCE in steps or len(self.lists) > 1 or self.waiting:
            return None
        kept = {item: value for item, value in gold.items() if step_of(item) not in steps}
        return kept if kept or self.lists else None

    def rechunk(self, successors):
        for item, value in self.gold().items():
            if item in self.chunks:
                passing = passes(item, value)
                heirs = [new for new in successors if new[2] == item[2] or (passing and item[2] in new[2])]
                self.waiting |= passing and not heirs
                for heir in heirs:
                    self.carried[heir] = max(value, self.carried.get(heir, value), key=grades(item).index)
        self.chunks, self.former_chunks = successors, self.former_chunks + self.chunks


def names_in(project):
    """The model's name for each item of the case."""
    dossier, versions = dossiers.one(project, 1), chunks.versions(project)
    names = {
        Item("relevance", 1, source=key): ("relevance", versions[chunk.corpus], chunk.text)
        for key, chunk in dossier.chunks.items()
    }
    for answer in (answer.key for answer in dossier.answers if answer.text):
        names[Item("correctness", 1, answer)] = ("correctness",)
        for point in working_list(dossier).points:
            names[Item("coverage", 1, answer, point=point.id)] = ("coverage", point.text)
    return names


def gold_in(project, kind=final_gold):
    dossier = dossiers.one(project, 1)
    gold, names = kind(dossier, tasks.load(project)), names_in(project)
    found = gold.values | dict.fromkeys(gold.disputed, DISPUTED)
    return {names[item]: value for item, value in found.items() if item.task in TASKS}


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.numbers, self.files = TemporaryDirectory(), count(1), []
        self.project = self.new_project()
        with self.project.writing():
            self.people = {
                name: raters.ensure(self.project, name, "person") for name in ("ann", "bob", "lead")
            }
            for name in tasks.load(self.project).keys() - TASKS:
                tasks.save(self.project, name, enabled=False)
        self.lead = self.people["lead"]

    def new_project(self):
        return Project(Path(self.folder.name, f"{next(self.numbers)}.db"), create=True)

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def load(self, kind, rows, **options):
        self.files.append(lambda: getattr(Annotator(self.project), f"add_{kind}")(rows, **options))
        self.files[-1]()

    def load_corpus(self, texts, **answer):
        """Every version uses the same ids again, as a pipeline that numbers its chunks does."""
        name = f"v{next(self.numbers)}"
        rows = [{"id": f"c{n}", "doc_id": "leave", "text": text} for n, text in enumerate(texts)]
        self.load("corpus", rows, version=name)
        row = {"case_id": "q", "question": "How much?", "retrieved_chunk_ids": [row["id"] for row in rows]}
        self.load("run", [row | answer], name=name)
        Annotator(self.project).ask(name)
        return [("relevance", name, text) for text in texts]

    def key_of(self, item):
        return next(key for key, name in names_in(self.project).items() if name == item)

    def save(self, person, change):
        assert saving.save(self.project, self.people[person], {str(next(self.numbers)): change}) == {}

    def choose(self, person, item, value):
        self.save(person, saving.Choice(self.key_of(item), value, 1))
        self.model.labels.append((person, item, value, (person, step_of(item)) not in self.model.seen))

    def look(self, step, judge=False):
        exposures.reveal(self.project, Viewer(self.lead, agreed=True), [step], judge=judge)
        self.model.show_the_lead(step, judge)

    @initialize(with_gold=st.booleans())
    def begin(self, with_gold):
        first = self.load_corpus(SENTENCES, answer="Five days.")
        self.model = Model(first, {first[0]: "complete"} if with_gold else {})
        self.load(
            "cases",
            [{"id": "q", "question": "How much?"} | {"relevant_chunk_ids": ["c0"] if with_gold else None}],
        )
        by_judge = [{"task": "relevance", "chunk_id": f"c{n}", "label": "topical"} for n in range(3)]
        by_judge += [{"task": "correctness", "run": first[0][1], "label": "correct"}]
        self.load(
            "labels", [{"case_id": "q", "confidence": 0.1} | row for row in by_judge], role="judge", rater="j"
        )

    @rule(person=PEOPLE, data=st.data())
    def label_or_undo(self, person, data):
        item = data.draw(st.sampled_from(self.model.items()))
        self.choose(person, item, data.draw(st.sampled_from([None, *grades(item), "unsure"])))

    @rule(people=st.lists(PEOPLE, min_size=1, unique=True), step=STEPS, data=st.data())
    def submit(self, people, step, data):
        for person in people:
            for item in self.model.items(step):
                if not self.model.chosen(person).get(item):
                    self.choose(person, item, data.draw(st.sampled_from(grades(item))))
            if step == EVIDENCE and person not in self.model.authors and data.draw(st.booleans()):
                texts = [f"{person} says {word}." for word in ("five days", "by March")]
                self.save(
                    person,
                    saving.Points(PointList(1, 0, "draft", [KeyPoint("", text) for text in texts]), None),
                )
                self.model.lists.append(texts)
                self.model.authors.add(person)
            saving.submit(self.project, self.people[person], step)
            self.model.submitted[person, step] = len(self.model.labels)

    @rule(step=STEPS, judge=st.booleans(), agrees=st.booleans())
    def reveal(self, step, judge, agrees):
        try:
            exposures.reveal(self.project, Viewer(self.lead, agrees), [step], judge=judge)
        except exposures.StillYours:
            assert not agrees and ("lead", step) not in self.model.seen | self.model.submitted.keys()
        else:
            self.model.show_the_lead(step, judge)

    @precondition(lambda self: self.model.disputed())
    @rule(data=st.data())
    def settle_a_dispute(self, data):
        item = data.draw(st.sampled_from(self.model.disputed()))
        value = data.draw(st.sampled_from(grades(item)))
        blind = item in self.model.disputed(blind=True) and step_of(item) not in self.model.judge_seen
        self.look(step_of(item))
        rulings.rule(self.project, self.lead, self.key_of(item), "people", value)
        self.model.rulings[item].append((value, "people", blind))
        if blind:
            self.model.blind_rulings[item] = value
        event(f"settled a dispute, blind: {blind}")

    @rule(queue=st.sampled_from(["judge", "low_confidence"]), data=st.data())
    def rule_where_a_judge_prompts_it(self, queue, data):
        item = data.draw(st.sampled_from(self.model.items()))
        value = data.draw(st.sampled_from(grades(item)))
        if all(earlier != queue for _, earlier, _ in self.model.rulings[item]):
            with suppress(Refused):  # the item is not in that queue
                rulings.rule(self.project, self.lead, self.key_of(item), queue, value)
                assert item not in self.model.disputed()
                self.look(step_of(item), judge=True)
                self.model.rulings[item].append((value, queue, False))
                event("ruled where a judge prompted it")

    @precondition(lambda self: any(self.model.rulings[item] for item in self.model.items()))
    @rule(data=st.data())
    def take_a_ruling_back(self, data):
        item = data.draw(st.sampled_from([item for item in self.model.items() if self.model.rulings[item]]))
        _, queue, blind = self.model.rulings[item].pop()
        rulings.undo(self.project, self.lead, self.key_of(item), queue)
        if blind and step_of(item) not in self.model.judge_seen:
            del self.model.blind_rulings[item]
        event("took a ruling back")

    @precondition(lambda self: len(self.model.lists) > 1)
    @rule(data=st.data())
    def merge_key_points(self, data):
        lists = zip("ABC", self.model.lists, strict=False)
        points = {f"{letter}{n}": text for letter, texts in lists for n, text in enumerate(texts, start=1)}
        kept = data.draw(st.sets(st.sampled_from(list(points)), min_size=1))
        rest = "A1" if "A1" in kept and data.draw(st.booleans()) else "drop"
        fates = {name: "keep" if name in kept else rest for name in points}
        self.look(EVIDENCE)
        revision = merging.revision(dossiers.one(self.project, 1))
        merging.merge(self.project, self.lead, 1, merging.Merge(revision, fates, kept, ""))
        self.model.lists = [[text for name, text in points.items() if name in kept]]
        event("merged")

    @rule(data=st.data())
    def import_a_file_again(self, data):
        before = list(self.project.db.iterdump())
        try:
            self.files[data.draw(st.integers(0, len(self.files) - 1))]()
        except Refused as refusal:  # its chunk ids now stand for two texts
            assert "Say which version is meant" in str(refusal)
        assert list(self.project.db.iterdump()) == before

    @precondition(lambda self: EVIDENCE not in map(step_of, self.model.disputed()))
    @rule(cuts=st.sets(st.integers(1, 2)), amended=st.booleans())
    def rechunk(self, cuts, amended):
        sentences = ["Ten days carry over." if amended else SENTENCES[0], *SENTENCES[1:]]
        texts = [" ".join(sentences[start:end]) for start, end in pairwise([0, *sorted(cuts), 3])]
        self.model.rechunk(self.load_corpus(texts))
        # New text beside the evidence may change the key points, so it is reviewed too.
        if any(review.piece.fate == "text_added" for _case, review in evidence_review.waiting(self.project)):
            assert self.model.lists
            self.model.waiting = True
        event(f"re-chunked, carrying: {bool(self.model.carried)}")

    @precondition(lambda self: self.model.waiting)
    @rule()
    def say_that_the_evidence_is_gone(self):
        self.look(EVIDENCE)
        for _, piece in evidence_review.waiting(self.project):
            evidence_review.decide(self.project, self.lead, piece.key, [], {}, None)
        self.model.waiting = False

    @invariant()
    def gold_and_blindness_are_as_modelled(self):
        assert gold_in(self.project) == self.model.gold()
        assert gold_in(self.project, blind_gold) == self.model.gold(blind=True)
        dossier = dossiers.one(self.project, 1)
        stored = [
            (label.rater, label.value, label.blind) for label in dossier.labels if label.origin == "page"
        ]
        assert stored == [(self.people[who].key, value, blind) for who, _, value, blind in self.model.labels]
        assert [[point.text for point in working_list(dossier).points]] == (self.model.lists[:1] or [[]])
        assert bool(dossier.waiting) == self.model.waiting
        assert len(Annotator(self.project).gold()) == (self.model.exported() is not None)

    @precondition(lambda self: self.model.exported() is not None)
    @rule()
    def export_and_import_elsewhere(self):
        exported = Annotator(self.project).export(Path(self.folder.name, "gold.jsonl"))
        with closing(self.new_project()) as fresh:
            Annotator(fresh).add_cases(exported)
            assert gold_in(fresh) == self.model.exported()
            assert (
                working_list(dossiers.one(fresh, 1)).points
                == working_list(dossiers.one(self.project, 1)).points
            )
            assert gold_in(fresh, blind_gold).items() <= self.model.gold(blind=True).items()
        event("made the round trip")


TestLife = Life.TestCase
TestLife.settings = LIVES
