"""Any files, in any order, either go in or are refused whole, and leave a project that works."""

import json
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from annotator import calibration, exporting, formats, importing, scoring
from annotator.errors import Refused
from annotator.labelling.questionnaire import first_open
from annotator.model.tasks import BUILT_IN
from annotator.store import Project, dossiers, runs, tasks
from tests.stored import judged_dossiers

ODD = st.sampled_from([None, "", " ", 0, -1, 1.5, 10**30, True, [], {}, [[]], "\0", "𠮷", "NaN"])


def mostly(*choices):
    usual = st.one_of(
        choice if isinstance(choice, st.SearchStrategy) else st.just(choice) for choice in choices
    )
    return st.integers(0, 24).flatmap(lambda draw: ODD if draw == 24 else usual)


def rows(required, **optional):
    return st.lists(st.fixed_dictionaries(required, optional=optional), min_size=1, max_size=2)


ID, TEXT = mostly("a", "b", "d"), mostly("Five days [1].", "五天。[2]十天", "Ten.")
IDS = mostly(st.lists(ID, max_size=2))
CHUNK = {"id": ID, "text": TEXT, "doc_id": mostly("d"), "start": mostly(3)}
CASE = {"id": mostly("q"), "question": mostly("How long?")}
CLAIMS = rows({"text": TEXT}, citations=IDS)
POINTS = rows({"text": TEXT}, id=ID, evidence=rows({"quote": TEXT}, chunk_id=ID))
FILES = st.one_of(
    st.tuples(
        st.just("corpus"), rows(CHUNK), st.fixed_dictionaries({"version": st.sampled_from([None, "1", "2"])})
    ),
    st.tuples(
        st.just("cases"),
        rows(CASE, key_points=POINTS, relevant_chunk_ids=IDS, must_cite=IDS, should_refuse=mostly(False)),
        st.just({}),
    ),
    st.tuples(
        st.just("run"),
        rows(
            CASE,
            answer=TEXT,
            retrieved=rows({}, **CHUNK),
            reranked_ids=IDS,
            citations=IDS,
            claims=CLAIMS,
            latency_ms=ODD,
        ),
        st.fixed_dictionaries({"run": st.sampled_from(["v1", "v2"])}),
    ),
    st.tuples(
        st.just("labels"),
        rows(
            {"case_id": CASE["id"], "task": mostly(*BUILT_IN), "label": mostly("partial", "yes", "unsure")},
            chunk_id=ID,
            doc_id=ID,
            claim=mostly(1, 2),
            key_point=mostly("a", 1),
            score=mostly(0.5),
        ),
        st.sampled_from([{"role": "human", "rater": "x"}, {"role": "judge", "rater": "j", "threshold": 0.5}]),
    ),
)


@given(st.lists(FILES, min_size=3, max_size=8))
def test_files_go_in_or_are_refused_whole(tmp_path_factory, files):
    with closing(Project(tmp_path_factory.mktemp("any") / "project.db", create=True)) as project:
        for kind, its_rows, options in files:
            before = judged_dossiers(project)
            try:
                importing.add(project, formats.read_rows(its_rows, kind), importing.ImportOptions(**options))
            except Refused as refusal:
                assert str(refusal)
                assert judged_dossiers(project) == before

        assert project.execute("pragma foreign_key_check").fetchall() == []
        for dossier in dossiers.load(project):
            assert first_open(dossier, tasks.load(project), rater=99) is not None
        json.dumps(calibration.report(project).as_json(), allow_nan=False)
        for run in runs.load(project).values():
            assert len(scoring.Scorer(project).score(run).scores) >= 1
        assert exporting.gold(project).content.count(b"\n") <= len(dossiers.load(project))
