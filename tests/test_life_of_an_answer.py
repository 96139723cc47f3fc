"""However an answer's claims are edited, labelled and ruled on, its gold is what a simple model says.

The model's items: (support, claim), (citation, claim, chunk's place), (sufficiency, claim), (faithfulness,).
"""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import event
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from annotator.api import Annotator
from annotator.errors import Refused
from annotator.labelling import claim_edits, saving
from annotator.model.gold import final_gold
from annotator.model.records import Item, Step
from annotator.review import rulings
from annotator.store import Project, dossiers, raters, tasks
from annotator.team import people
from tests.experts import trace
from tests.gold_rules import DISPUTED, LIVES, NOT_FACTUAL, consensus, grades

ANSWER, PEOPLE = Step(1, 1), st.sampled_from(["ann", "bob", "lead"])
TASKS = {"support", "citation", "sufficiency", "faithfulness"}


@dataclass(eq=False)  # an edit makes another claim, even with the same words
class Claim:
    words: list[str]
    cites: list[int]

    @property
    def items(self):
        return [("support", self), *(("citation", self, place) for place in self.cites)]


def text_of(item):
    task, claim, *source = item
    return task, claim.words, source, task == "sufficiency" and claim.cites


def sufficiency(claim, values):
    cited = [values.get(item) for item in claim.items[1:]]
    if "full" in cited:
        return "sufficient"
    graded = cited and set(cited) <= {"wrong", "partial"}
    return "insufficient" if graded and cited.count("partial") <= 1 else None


def faithfulness(claims, values):
    support = {values.get(("support", claim)) for claim in claims} - {NOT_FACTUAL}
    if support & {"contradicted", "unsupported", "partial"}:
        return "unfaithful"
    return "faithful" if support == {"supported"} else None


def choices(item):
    # Passing often, or hardly any answer would be faithful.
    return [*grades(item), *(["supported", "supported", NOT_FACTUAL] if item[0] == "support" else [])]


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.numbers = TemporaryDirectory(), count()
        self.project = self.new_project()
        self.claims = [Claim(["Five", "days", "carry."], [1, 2]), Claim(["年假", "三月底", "失效。"], [3])]
        self.chosen, self.submitted, self.rulings = defaultdict(dict), {}, {}
        claims = [{"text": " ".join(c.words), "citations": [f"c1-{n}" for n in c.cites]} for c in self.claims]
        row = trace(chunks=3, answer=" ".join(claim["text"] for claim in claims)) | {"claims": claims}
        Annotator(self.project).add_run([row], name="v1")
        for name in ("ann", "bob", "lead"):
            people.invite(self.project, name, lead=name == "lead")
        self.people = {person.name: person for person in raters.load(self.project).values()}
        with self.project.writing():
            for name in tasks.load(self.project).keys() - TASKS:
                tasks.save(self.project, name, enabled=False)

    def new_project(self):
        return Project(Path(self.folder.name, f"{next(self.numbers)}.db"), create=True)

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def given(self):
        """What people have settled, on today's claims and on replaced ones."""
        items = {item for said in self.submitted.values() for item in said} | self.rulings.keys()
        values = {item: [said[item] for said in self.submitted.values() if item in said] for item in items}
        return {item: self.rulings.get(item) or consensus(item, values[item]) for item in items}

    def reused(self, item, given):
        """The value that people gave the same text, if they gave it one value only."""
        same = {value for other, value in given.items() if text_of(other) == text_of(item)}
        return same.pop() if len(same) == 1 and DISPUTED not in same else None

    def gold(self):
        given, settled = self.given(), {}
        for claim in self.claims:
            for item in (*claim.items, *[("sufficiency", claim)] * bool(claim.cites)):
                if value := given.get(item) or self.reused(item, given):
                    settled[item] = value
        follows = {("sufficiency", claim): sufficiency(claim, settled) for claim in self.claims}
        factual = {
            item: value
            for item, value in (follows | settled).items()
            if settled.get(("support", item[1])) != NOT_FACTUAL
        }
        every = factual | {("faithfulness",): faithfulness(self.claims, settled)}
        return {item: value for item, value in every.items() if value}

    def disputed(self):
        return [item for item, value in self.gold().items() if value == DISPUTED]

    def names_in(self, project):
        """The model's name for each item of the answer."""
        dossier, names = dossiers.one(project, 1), {Item("faithfulness", 1, 1): ("faithfulness",)}
        for stored, claim in zip(dossier.answers[0].claims, self.claims, strict=True):
            places = {key: int(dossier.chunks[key].id[-1]) for key in stored.citations}
            assert (stored.text.split(), sorted(places.values())) == (claim.words, claim.cites)
            assert dossier.answers[0].text[stored.start : stored.end] == stored.text
            names |= {Item(task, 1, 1, stored.key): (task, claim) for task in ("support", "sufficiency")}
            names |= {Item("citation", 1, 1, stored.key, k): ("citation", claim, places[k]) for k in places}
        return names

    def gold_in(self, project):
        gold, names = final_gold(dossiers.one(project, 1), tasks.load(project)), self.names_in(project)
        found = gold.values | dict.fromkeys(gold.disputed, DISPUTED)
        return {names[item]: value for item, value in found.items()}

    def key_of(self, item):
        return next(key for key, name in self.names_in(self.project).items() if name == item)

    def choose(self, person, item, data):
        value = self.chosen[person][item] = data.draw(st.sampled_from(choices(item)))
        change = {str(next(self.numbers)): saving.Choice(self.key_of(item), value, 1)}
        assert saving.save(self.project, self.people[person], change) == {}

    @rule(person=PEOPLE, data=st.data())
    def label(self, person, data):
        items = [item for claim in self.claims for item in claim.items]
        self.choose(person, data.draw(st.sampled_from(items)), data)

    @rule(person=PEOPLE, data=st.data())
    def submit(self, person, data):
        said = self.chosen[person]
        for claim in self.claims:
            for item in claim.items:
                if item not in said:
                    self.choose(person, item, data)
            whole, given = ("sufficiency", claim), self.given()
            is_reused = whole not in given and self.reused(whole, given)
            is_open = claim.cites and not sufficiency(claim, said) and whole not in said and not is_reused
            if is_open and said["support", claim] != NOT_FACTUAL:
                with pytest.raises(saving.Unfinished):
                    saving.submit(self.project, self.people[person], ANSWER)
                self.choose(person, ("sufficiency", claim), data)
                event("was asked whether citations suffice")
        saving.submit(self.project, self.people[person], ANSWER)
        self.submitted[person] = dict(said)

    def edit(self, person, action, old, new, *arguments):
        target = self.project, self.people[person], ANSWER, self.key_of(("support", old[0])).claim
        if self.submitted and person != "lead":
            with pytest.raises(Refused, match="only a lead"):
                action(*target, *arguments)
        else:
            action(*target, *arguments)
            place = self.claims.index(old[0])
            self.claims[place : place + len(old)] = new
            event(f"{action.__name__}, after a submission: {bool(self.submitted)}")

    @precondition(lambda self: any(claim.words[1:] for claim in self.claims))
    @rule(person=PEOPLE, data=st.data())
    def split(self, person, data):
        claim = data.draw(st.sampled_from([claim for claim in self.claims if claim.words[1:]]))
        cut = data.draw(st.integers(1, len(claim.words) - 1))
        parts = [Claim(words, claim.cites) for words in (claim.words[:cut], claim.words[cut:])]
        self.edit(person, claim_edits.split, [claim], parts, "\n".join(" ".join(p.words) for p in parts))

    @precondition(lambda self: self.claims[1:])
    @rule(person=PEOPLE, data=st.data())
    def merge(self, person, data):
        place = data.draw(st.integers(0, len(self.claims) - 2))
        one, other = self.claims[place : place + 2]
        merged = Claim(one.words + other.words, sorted({*one.cites, *other.cites}))
        self.edit(person, claim_edits.merge_with_next, [one, other], [merged])

    @rule(person=PEOPLE, cites=st.sets(st.integers(1, 3)).map(sorted), data=st.data())
    def recite(self, person, cites, data):
        claim = data.draw(st.sampled_from(self.claims))
        cited = claim if cites == claim.cites else Claim(claim.words, cites)
        self.edit(person, claim_edits.recite, [claim], [cited], cites)

    @precondition(lambda self: self.disputed())
    @rule(data=st.data())
    def settle_the_disputes(self, data):
        while disputed := self.disputed():
            value = self.rulings[disputed[0]] = data.draw(st.sampled_from(choices(disputed[0])))
            rulings.rule(self.project, self.people["lead"], self.key_of(disputed[0]), "people", value)
        event("settled the disputes")

    @invariant()
    def gold_is_as_modelled(self):
        assert self.gold_in(self.project) == self.gold()

    @precondition(lambda self: self.gold())
    @rule()
    def export_and_import_elsewhere(self):
        if self.disputed():
            assert Annotator(self.project).gold() == []
            return
        exported = Annotator(self.project).export(Path(self.folder.name, "gold.jsonl"))
        with closing(self.new_project()) as fresh:
            Annotator(fresh).add_cases(exported)
            assert self.gold_in(fresh) == self.gold()
        event("made the round trip")


TestLife = Life.TestCase
TestLife.settings = LIVES
