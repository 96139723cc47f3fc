import pytest

from annotator.model.gold import final_gold
from annotator.model.key_points import working_list
from annotator.store import dossiers, tasks


@pytest.fixture
def version(load):
    """Import chunks of the doc `leave` as a corpus version, and return what the import says."""

    def run(name, **texts):
        rows = [{"id": id, "doc_id": id.partition("_")[2] or "leave", "text": t} for id, t in texts.items()]
        return load("corpus", rows, "--version", name).stderr

    return run


@pytest.fixture
def case(load):
    def run(grades, quotes=(), **fields):
        points = [
            {"id": f"p{n}", "text": q, "evidence": [{"chunk_id": id, "quote": q}]}
            for n, (id, q) in enumerate(quotes)
        ]
        load("cases", [{"id": "q", "question": "How much leave?", "key_points": points} | fields])
        rows = [{"case_id": "q", "chunk_id": id, "label": grade} for id, grade in grades.items()]
        load("labels", rows, "--as", "human", "--rater", "ann")

    return run


@pytest.fixture
def state(project):
    """The first case's current grades by chunk id, its quotes in the current corpus, and what waits."""

    def read():
        dossier = dossiers.load(project)[0]
        values = final_gold(dossier, tasks.load(project)).values
        grades = {dossier.chunks[item.source].id: v for item, v in values.items() if item.task == "relevance"}
        quotes = [
            (chunk.id, chunk.text[quote.start : quote.end])
            for point in working_list(dossier).points
            for quote in point.evidence
            if (chunk := dossier.chunks[quote.chunk]).corpus == dossier.corpus
        ]
        return grades, quotes, dossier.waiting

    return read
