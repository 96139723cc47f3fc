"""A ruling as an example in its task's guideline, so that the same dispute does not come again."""

from annotator.blindness import exposures, test_split
from annotator.errors import Refused
from annotator.language import _, translate
from annotator.model.corpus_versions import points_for
from annotator.model.records import Dossier, Item, Queue, Ruling, Source
from annotator.model.tasks import Task
from annotator.review import rulings
from annotator.store import Project
from annotator.team import guidelines, task_setup

LONGEST_QUOTE = 300


def ruling_to_quote(project: Project, dossier: Dossier, item: Item, queue: Queue) -> Ruling:
    ruling = rulings.current_ruling(dossier, item, queue)
    if ruling is None:
        raise Refused(_("This ruling was taken back or replaced, so it cannot become an example."))
    if item.case in test_split.hidden_cases(project):
        raise Refused(_("This case is in the test split. Judges read the guideline, so it cannot be quoted."))
    return ruling


def draft(dossier: Dossier, task: Task, ruling: Ruling) -> str:
    """The example's words, for the lead to edit."""
    lines = [_("Example, for the question “%(question)s”:", question=_shorten(dossier.case.question))]
    lines += [f"- {_shorten(line)}" for line in _under_judgement(dossier, ruling.item)]
    grade = task.caption(ruling.value or "")
    lines.append("- " + _("Ruling: **%(grade)s**. %(reason)s", grade=grade, reason=ruling.reason).strip())
    return "\n".join(lines)


def _under_judgement(dossier: Dossier, item: Item) -> list[str]:
    lines, sources = [], [] if item.source is None else [item.source]
    if item.answer:
        answer = dossier.answer(item.answer)
        claim = next((claim for claim in answer.claims if claim.key == item.claim), None)
        if claim:
            lines.append(_("Statement: %(text)s", text=claim.text))
            sources = sources or claim.citations
        else:
            lines.append(_("Answer: %(text)s", text=answer.text))
    points = (point for point in points_for(dossier, item.answer).points if point.id == item.point)
    lines += [_("Key point: %(text)s", text=point.text) for point in points]
    return lines + [_("Source: %(text)s", text=_words_of(dossier, source)) for source in sources]


def _words_of(dossier: Dossier, source: Source) -> str:
    return source if isinstance(source, str) else dossier.text_of(source) or dossier.chunks[source].name


def _shorten(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_QUOTE else line[:LONGEST_QUOTE] + "…"


def add(project: Project, item: Item, queue: Queue, example: str) -> None:
    """Make the guideline's next version, with this example at its end."""
    example = example.replace("\r\n", "\n").strip()
    if not example:
        raise Refused(_("Write the example first."))
    with project.writing():
        ruling_to_quote(project, rulings.case_of(project, item.case), item, queue)
        guideline = translate(task_setup.named(project, item.task).guideline)
        if example not in guideline:
            guidelines.edit(project, task_setup.named(project, item.task), f"{guideline}\n\n{example}")
        # Everyone reads the guideline, so nobody labels this step blind from now on.
        exposures.reveal(project, exposures.WHOLE_TEAM, [item.step], judge=queue != "people")
