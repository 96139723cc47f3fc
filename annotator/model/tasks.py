"""Tasks are data: a level, a scale, a pass line and the words that an expert reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from annotator.language import N_, translate

Level = Literal["case", "chunk", "doc", "answer", "claim", "citation", "point"]
EVIDENCE_LEVELS = ("case", "chunk", "doc")

PASS, FAIL = "pass", "fail"  # all that some judges say; compared at the pass line alone
UNSURE = "unsure"  # no grade: it sends the item to the lead
NOT_FACTUAL = "not_factual"  # given under `support`; it takes the claim out of every denominator
OFF_SCALE = {PASS: N_("Pass"), FAIL: N_("Fail"), UNSURE: N_("Unsure"), NOT_FACTUAL: N_("Not a factual claim")}
_SPELLINGS = {"true": "yes", "是": "yes", "false": "no", "否": "no"}


@dataclass(frozen=True)
class Task:
    name: str
    level: Level
    grades: dict[str, str]  # value to caption, worst first
    pass_from: str
    title: str
    question: str
    guideline: str = ""
    guideline_version: int = 1
    oldest_guideline: int = 1  # labels made under an older version were sent back
    mark: bool = False  # offered, never asked
    enabled: bool = True

    @cached_property
    def scale(self) -> tuple[str, ...]:
        return tuple(self.grades)

    @cached_property
    def passing(self) -> frozenset[str]:
        return frozenset({*self.scale[self.scale.index(self.pass_from) :], PASS})

    @cached_property
    def gold_values(self) -> tuple[str, ...]:
        """The values that can be gold."""
        return (*self.scale, NOT_FACTUAL) if self.name == "support" else self.scale

    def passes(self, value: str | None) -> bool:
        return value in self.passing

    def caption(self, value: str) -> str:
        return translate(self.grades.get(value) or OFF_SCALE[value])

    def read(self, written: str) -> str | None:
        """The value that a file or a judge means, or None where it is off the scale."""
        value = written.strip().casefold()
        known = (*self.gold_values, PASS, FAIL, UNSURE)
        for spelling in (value, value.replace(" ", "_").replace("-", "_"), _SPELLINGS.get(value)):
            if spelling in known:
                return spelling
        number = value.removesuffix(".0")
        if number in self.grades:
            return number
        # Only TREC's 0 to 3 and a two-grade 0 or 1 are numbers that everyone reads alike.
        if (self.grades == _RELEVANCE or len(self.scale) == 2) and not self.scale[0].isdigit():
            return {str(rank): grade for rank, grade in enumerate(self.scale)}.get(number)
        return None


_RELEVANCE = {
    "irrelevant": N_("Irrelevant"),
    "topical": N_("On topic only"),
    "partial": N_("Part of the answer"),
    "complete": N_("The whole answer"),
}
_YES_NO = {"no": N_("No"), "yes": N_("Yes")}

_BUILT_IN = [
    Task(
        "relevance",
        "chunk",
        _RELEVANCE,
        "partial",
        N_("Passage relevance"),
        N_("Is this passage evidence?"),
        N_(
            "- **Irrelevant**: it is about something else.\n"
            "- **On topic only**: it is about the subject, but you could not quote it to answer. "
            "An outdated rule belongs here.\n"
            "- **Part of the answer**: you would quote it, and need more.\n"
            "- **The whole answer**: it answers the question by itself.\n\n"
            "Example: asked how many leave days carry over, “Ask your manager before booking leave” "
            "is on topic only."
        ),
    ),
    Task(
        "doc_relevance",
        "doc",
        _RELEVANCE,
        "partial",
        N_("Document relevance"),
        N_("Is this document evidence?"),
        N_(
            "Give a document the grade of its best passage. Where only its name is known, go by what you "
            "know of it.\n\nExample: this year's leave policy holds the whole answer to a question on "
            "leave; last year's is on topic only."
        ),
    ),
    Task(
        "must_cite",
        "doc",
        _YES_NO,
        "yes",
        N_("Must be cited"),
        N_("Must a right answer cite this document?"),
        N_("Mark the source of record.\n\nExample: the signed policy, and not a newsletter about it."),
        mark=True,
    ),
    Task(
        "outdated",
        "doc",
        _YES_NO,
        "yes",
        N_("Outdated"),
        N_("Has this document been replaced?"),
        N_("Mark a document that no longer holds for this question.\n\nExample: last year's price list."),
        mark=True,
    ),
    Task(
        "forbidden",
        "doc",
        _YES_NO,
        "yes",
        N_("Forbidden to this asker"),
        N_("Is this document closed to the person who asks?"),
        N_("Mark a document that the asker may not read.\n\nExample: salary bands, when an intern asks."),
        mark=True,
    ),
    Task(
        "answerable",
        "case",
        {"no": N_("No, it should refuse"), "yes": N_("Yes, it can")},
        "yes",
        N_("Answerable"),
        N_("Can the knowledge base answer this?"),
        N_(
            "Say **No** when no passage that the asker may read holds the answer. Search first.\n\n"
            "Example: next year's bonus, which no document states."
        ),
    ),
    Task(
        "citation",
        "citation",
        {"wrong": N_("Wrong"), "partial": N_("Partly"), "full": N_("Fully")},
        "partial",
        N_("Citations"),
        N_("Does the cited source back this?"),
        N_(
            "Read the cited source alone.\n\n"
            "- **Wrong**: it backs nothing in the statement.\n"
            "- **Partly**: it backs some of it.\n"
            "- **Fully**: it backs all of it.\n\n"
            "Example: “Five days carry over, until March” is partly backed by a source that gives only "
            "the five days."
        ),
    ),
    Task(
        "location",
        "citation",
        {"wrong": N_("Wrong"), "right": N_("Right")},
        "right",
        N_("Cited location"),
        N_("Is the cited page or position right?"),
        N_(
            "Would a reader find the words at the place given?\n\n"
            "Example: page 3 is wrong for a rule that stands on page 4."
        ),
        enabled=False,
    ),
    Task(
        "sufficiency",
        "claim",
        {"insufficient": N_("Not enough"), "sufficient": N_("Enough")},
        "sufficient",
        N_("Citation sufficiency"),
        N_("Are the citations enough together?"),
        N_(
            "Taken together, do the cited sources back every part of the statement?\n\n"
            "Example: one gives the amount and another the deadline, and the statement says both: enough."
        ),
    ),
    Task(
        "support",
        "claim",
        {
            "contradicted": N_("Contradicted"),
            "unsupported": N_("Unsupported"),
            "partial": N_("Partly"),
            "supported": N_("Supported"),
        },
        "supported",
        N_("Claim support"),
        N_("Does what the system saw back this?"),
        N_(
            "Go only by what the system saw, not by what you know.\n\n"
            "- **Contradicted**: a passage says otherwise.\n"
            "- **Unsupported**: no passage says it, even if it is true.\n"
            "- **Partly**: the passages back some of it.\n"
            "- **Supported**: they back all of it.\n\n"
            "A greeting, a heading or a refusal is not a factual claim.\n\n"
            "Example: “by 30 June” is contradicted where the passage says 31 March."
        ),
    ),
    Task(
        "coverage",
        "point",
        {"missing": N_("Missing"), "partial": N_("Partly"), "covered": N_("Covered")},
        "covered",
        N_("Key-point coverage"),
        N_("Does the answer make this point?"),
        N_(
            "Other words are fine. A wrong number, name or date means that the point is missing.\n\n"
            "Example: “some days carry over” partly makes the point “at most five days carry over”."
        ),
    ),
    Task(
        "faithfulness",
        "answer",
        {"unfaithful": N_("Unfaithful"), "faithful": N_("Faithful")},
        "faithful",
        N_("Faithfulness"),
        N_("Does the answer keep to what the system saw?"),
        N_(
            "An answer is faithful when what the system saw backs every factual claim in it.\n\n"
            "Example: an answer that repeats an outdated passage is faithful, though wrong."
        ),
    ),
    Task(
        "correctness",
        "answer",
        {"wrong": N_("Wrong"), "partial": N_("Partly right"), "correct": N_("Right")},
        "correct",
        N_("Correctness"),
        N_("Is the answer right?"),
        N_(
            "Go by the key points. **Right** makes every required point and says nothing false. A refusal "
            "is right only where the question should be refused.\n\n"
            "Example: the right amount without its deadline is partly right."
        ),
    ),
    Task(
        "answer_relevance",
        "answer",
        {"off_topic": N_("No"), "partial": N_("Partly"), "direct": N_("Directly")},
        "direct",
        N_("Answer relevance"),
        N_("Does it speak to the question?"),
        N_(
            "Leave aside whether it is true.\n\n"
            "Example: asked how many days carry over, an answer on how to book leave does not."
        ),
    ),
    Task(
        "answered",
        "answer",
        {"no": N_("No, it refused"), "yes": N_("Yes")},
        "yes",
        N_("Answered"),
        N_("Did the system give an answer?"),
        N_("Say **No** when it declined.\n\nExample: “I could not find this in the documents.”"),
    ),
]
BUILT_IN = {task.name: task for task in _BUILT_IN}
