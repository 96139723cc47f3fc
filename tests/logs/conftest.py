import pytest

from annotator.demo import FOLDER


@pytest.fixture
def october(annotator):
    """The demo's corpus and log, without its cases. The log is run 1."""
    annotator("import", "corpus", FOLDER / "corpus.jsonl")
    annotator("import", "log", FOLDER / "log-october.jsonl", "--name", "october")
