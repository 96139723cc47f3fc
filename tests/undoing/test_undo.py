import pytest
from click.testing import CliRunner

from annotator.api import Annotator
from annotator.cli import main
from annotator.demo import FOLDER
from annotator.labelling import passage_search
from annotator.model.key_points import working_list
from annotator.review import queues
from annotator.store import Project, cases, dossiers, raters, runs
from tests.experts import trace
from tests.judging.scripted import says
from tests.routes import crawl
from tests.undoing.file_contents import contents, is_in_file

pytest_plugins = ["tests.judging.scripted"]

SECRET = "zqxjkv"
PRIVATE = trace(answer=f"Ask {SECRET} [1].", retrieved=[{"id": "p", "text": f"The pay of {SECRET} is low."}])


@pytest.fixture
def api(project):
    return Annotator(project)


def grades(*labels):
    return [
        {"case_id": "c1", "task": "relevance", "chunk_id": f"c1-{n}", "label": la}
        for n, la in enumerate(labels, 1)
    ]


def test_a_judges_file_imported_as_human_is_undone(demo, api, annotator):
    gold, before, waiting = api.gold(), contents(demo), queues.all_entries(demo)
    lines = (FOLDER / "judge-rubric-v1.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    rows = "".join(line for line in lines if '"relevance"' in line).replace("rubric-v1", "wrong")
    (wrong := demo.path.with_name("wrong.jsonl")).write_text(rows, encoding="utf-8")
    annotator("import", "labels", wrong, "--as", "human")
    assert len(queues.all_entries(demo)) != len(waiting)
    assert annotator("imports").stdout.endswith(f"wrong.jsonl: {len(rows.splitlines())} labels (wrong)\n")
    assert "labels by people, which go: wrong" in annotator("undo", "--yes").stderr
    assert contents(demo) | {"exposures": None} == before | {"exposures": None}
    assert api.gold() == gold and queues.all_entries(demo) == waiting
    annotator("import", "labels", wrong, "--as", "judge")


def test_a_wrong_run_is_erased_and_its_name_is_free(project, load, annotator, judge, server, lead):
    load("run", [trace()], "--name", "v1")
    load("run", [PRIVATE], "--name", "v2")
    assert passage_search.find(project, SECRET)
    server.script = lambda request: says("supported")
    judge("--run", "v2")
    assert project.value("select count(*) from judge_texts where text like ?", [f"%{SECRET}%"])
    assert "1 label that a judge has given" in annotator("undo", "--yes").stderr
    assert not is_in_file(project, SECRET)
    assert not passage_search.find(project, SECRET) and passage_search.find(project, "leave")
    assert all(response.status_code < 500 for _endpoint, _address, response in crawl(lead))
    load("run", [trace(claims=2)], "--name", "v2")
    assert "Imported 1 answer" in load("run", [PRIVATE], "--name", "v3").stderr


def test_the_lead_is_told_of_peoples_labels_and_releases_first(project, load, api, expert):
    load("run", [trace()], "--name", "v1")
    expert("ann").do_evidence()
    api.freeze("first")
    before = contents(project)

    def undo(replies):
        return CliRunner().invoke(main, ["undo", "--db", project.path], input=replies).stderr

    told = undo("n\n")
    assert "3 labels that people have given since go with it: ann 3." in told
    assert "The frozen release first holds some of it" in told
    assert contents(project) == before
    assert "Import 1 is undone" in undo("y\ny\n")
    assert cases.load(project) == [] and raters.named(project, "ann")
    (path,) = project.path.parent.glob("*.backup")
    with Annotator(backup := Project(path)):
        assert contents(backup) == before


def test_labels_given_after_the_lead_looked_are_not_lost(project, load, lead, expert):
    load("run", [trace()], "--name", "v1")
    assert "No person's label goes" in lead.read("/data/history/1")
    expert("ann").do_evidence()
    page = lead.post("/data/history/1", data={"agreed": 0}, follow_redirects=True).text
    assert "since you looked" in page and "ann 3" in page
    assert len(dossiers.one(project, 1).labels) == 3


def test_a_later_import_that_rests_on_it_is_named(project, load, annotator):
    load("run", [trace()], "--name", "v1")
    load("cases", [{"id": "other", "question": "Who signs?"}])
    load("labels", grades("complete"), "--as", "human", "--rater", "ann")
    before = contents(project)
    refusal = annotator("undo", "1", "--yes", fails=True).stderr
    assert "3. labels.jsonl: 1 label (ann)" in refusal and "cases.jsonl" not in refusal
    assert contents(project) == before
    for number in (3, 1):
        annotator("undo", number, "--yes")
    assert [case.id for case in cases.load(project)] == ["other"]
    assert "no import 1" in annotator("undo", "1", "--yes", fails=True).stderr


def test_a_passage_stays_until_the_last_run_that_has_it_goes(project, api):
    api.add_run([trace()], name="v1")
    for name in ("v2", "v3"):
        api.add_run([PRIVATE], name=name)
    assert "1 chunk stays" in str(api.undo(2))
    (dossier,) = dossiers.load(project, runs=runs.load(project))
    assert SECRET in dossier.chunks[dossier.answers[-1].context[0]].text
    api.undo(3)
    assert not is_in_file(project, SECRET)


def test_grades_of_corpus_passages_outlive_the_run_that_retrieved_them(api, expert, gold_of):
    api.add_corpus(trace()["retrieved"])
    api.add_cases([{"id": "c1", "question": trace()["question"]}])
    api.add_run([trace()], name="v1")
    expert("ann").do_evidence().label("correctness", "correct")
    assert api.undo().people_count == 1
    assert gold_of("relevance") == ["complete", "complete"]


def test_what_a_sheet_overwrote_comes_back_but_for_later_edits(project, api):
    sheet = [
        {"id": id, "question": f"How long is {id}?", "expected_answer": "100", "asker": "staff"}
        for id in "ab"
    ]
    api.add_cases(sheet)
    api.add_cases([row | {"expected_answer": SECRET, "asker": SECRET} for row in sheet])
    api.correct("b", asker="guest", meaning_changed=False)
    api.undo()
    found = [(d.case.asker, working_list(d).expected_answer) for d in dossiers.load(project)]
    assert found == [("staff", "100"), ("guest", "100")]
    assert not is_in_file(project, SECRET)


def test_a_corpus_version_goes_with_what_it_carried(demo, api):
    gold, before = api.gold(), contents(demo)
    rows = demo.execute("select id, doc_id, text from chunks where listed and key % 7").fetchall()
    summary = api.add_corpus(
        [{"id": f"n-{id}", "doc_id": doc, "text": text} for id, doc, text in rows], version="2"
    )
    assert summary.waiting and contents(demo)["labels"] != before["labels"]
    api.undo()
    assert contents(demo) == before and api.gold() == gold


def test_what_a_review_of_evidence_changed_goes_with_its_corpus_version(project, api, lead):
    point = {"id": "p", "text": "get 15 days", "evidence": [{"text": "get 15 days", "chunk_id": "a"}]}
    api.add_corpus([{"id": "a", "doc_id": "d", "text": "Staff get 15 days of leave."}], version="1")
    api.add_cases([{"question": "How much leave?", "key_points": [point], "gold_chunk_ids": ["a"]}])
    gold, before = api.gold(), contents(project)
    api.add_corpus([{"id": "a", "doc_id": "d", "text": f"Staff get 10 {SECRET} of leave."}], version="2")
    words = f"get 10 {SECRET}"
    lead.read("/runs/evidence/1")
    lead.post(
        "/runs/evidence/1", data={"chunk": 2, "grade-2": "complete", "quote-2": words, "point-p": words}
    )
    assert api.gold()[0]["key_points"][0]["text"] == words
    assert api.undo().people_count
    assert api.gold() == gold and contents(project)["point_lists"] == before["point_lists"]
    assert not is_in_file(project, SECRET)


def test_a_list_written_on_an_undone_corpus_version_keeps_its_points(project, api, expert):
    api.add_corpus(trace()["retrieved"], version="1")
    api.add_run([trace()], name="v1")
    api.add_corpus([*trace()["retrieved"], {"id": "new", "text": f"It is {SECRET}."}], version="2")
    expert("ann").write_points("One day.", evidence=[{"text": "lasts 1 days", "chunk": 3}])
    assert "The key points of 1 case stay" in str(api.undo())
    assert [(p.text, p.evidence) for p in dossiers.one(project, 1).point_lists[-1].points] == [
        ("One day.", ())
    ]


def test_grades_given_on_the_wrong_corpus_text_go_with_it(project, api, expert, gold_of):
    api.add_run([trace(retrieved=[{"id": "a"}])], name="v1")
    api.add_corpus([{"id": "a", "text": SECRET}])
    expert("ann").label("relevance", "complete")
    assert api.undo().people_count == 1
    assert gold_of("relevance") == [] and not is_in_file(project, SECRET)


def test_a_log_goes_with_its_unpacked_traces(project, api):
    api.add_run([trace()], name="v1")
    before = contents(project)
    api.add_log(
        [
            PRIVATE | {"case_id": f"t{n}", "question": f"How long is the leave in year {n}?"}
            for n in range(12)
        ],
        name="week",
    )
    api.sample("week", 10)
    api.pick("week", 1)
    assert "picked from it stay" in str(api.undo(2))
    assert len(cases.load(project)) == 2
    api.undo(3)
    assert contents(project) == before and not is_in_file(project, SECRET)


def test_an_imported_judge_goes_with_its_jobs_and_labels(project, api, annotator, answers, judge):
    answers(2)
    judge(name="house")
    annotator("export", "judge", "house", "-o", "house.json")
    file = project.path.with_name("house.json")
    file.write_text(file.read_text(encoding="utf-8").replace('"house"', '"guest"'), encoding="utf-8")
    before = contents(project)
    annotator("import", "judge", file)
    annotator("judge", "guest", "--task", "support", "--yes")
    assert "2 labels that judges have given" in str(api.undo())
    assert contents(project) == before


def test_labels_that_get_the_keys_of_undone_ones_count(project, api, expert, gold_of):
    api.add_run([trace()], name="v1")
    ann = expert("ann").label("relevance", "complete").label("answerable", "yes")
    api.add_labels(grades("complete", "complete"), role="judge", rater="j")
    ann.submit()
    api.undo()
    assert project.value("select last_label from submissions") == project.value("select max(key) from labels")
    assert gold_of("relevance") == ["complete", "complete"]
    with pytest.raises(Exception, match="append-only"), project.writing():
        project.execute("delete from labels")


def test_peoples_labels_are_never_undone_without_a_backup_unless_told(load, annotator, project, expert):
    def backups():
        return len(list(project.path.parent.glob("*.backup")))

    load("run", [trace()], "--name", "v1")
    for options, made in ((["--no-backup"], 0), ([], 1)):
        load("run", [trace("c2")], "--name", "v2")
        expert("a").open("/label/2").do_evidence()
        annotator("undo", "--yes", *options)
        assert backups() == made
    annotator("undo", "--yes")
    assert backups() == 1
