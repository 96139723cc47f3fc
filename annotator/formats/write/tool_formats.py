"""Gold as each neighbouring tool loads it. No one file can serve them all."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec.structs import asdict

from annotator.errors import Refused
from annotator.formats.gold import GoldLine, passing
from annotator.formats.write import for_people
from annotator.formats.write.encoding import ascii_jsonl, csv_bytes, grid, guarded, jsonl, tsv_bytes
from annotator.language import N_, _
from annotator.model.records import Chunk, text_hash
from annotator.model.tasks import BUILT_IN

_CASE_FIELDS = ("slice", "source", "asker", "should_refuse", "key_points", *for_people.LIST_FIELDS)
_TREC_GRADES = {grade: rank for rank, grade in enumerate(BUILT_IN["relevance"].scale)}
_BEIR_GRADES = {"irrelevant": 0, "topical": 0, "partial": 1, "complete": 2}  # BEIR counts 1 as relevant


class RunAnswer(NamedTuple):
    """A run's answer to a case, for the tools that judge one."""

    run: str
    text: str
    context: list[Chunk]

    @property
    def context_text(self) -> str:
        return "\n\n".join(chunk.text for chunk in self.context if chunk.text)

    @property
    def fits_ares(self) -> bool:
        """ARES crashes on an empty cell."""
        return bool(self.text.strip() and self.context_text.strip())


class ExportContent(NamedTuple):
    lines: list[GoldLine]
    answers: dict[str, RunAnswer]  # by case id
    corpus: list[Chunk]


def _always(_line: GoldLine, _answer: RunAnswer | None) -> bool:
    return True


class Target(NamedTuple):
    title: str
    file: str  # with several files, the name of their folder
    write: Callable[[ExportContent], bytes | dict[str, bytes]]
    notes: Callable[[ExportContent], list[str]] = lambda _content: []
    needs_run: bool = False
    holds: Callable[[GoldLine, RunAnswer | None], object] = _always  # whether it writes the case
    left_out: str = N_("Cases left out, since this format holds none of their labels: %(count)d.")
    has_history: bool = True  # whether it has a place for the turns before a question


def _relevant(line: GoldLine) -> list[dict[str, Any]]:
    return [chunk for chunk in passing(line["chunks"], "relevance") if chunk["text"]]


def _reference(line: GoldLine) -> str:
    """Where nobody wrote an expected answer, the required key points stand for one."""
    return line["expected_answer"] or "\n".join(p["text"] for p in line["key_points"] if p["required"])


def _ours(line: GoldLine) -> dict[str, Any]:
    """What the tool has no slot for, under the names that `import cases` reads."""
    return {"case_id": line["id"], **{f: line[f] for f in _CASE_FIELDS if line[f] not in (None, [])}}


def _history(line: GoldLine) -> dict[str, Any]:
    """Releases from before conversations have no such field."""
    return {"history": line["history"]} if line.get("history") else {}


def _ragas(content: ExportContent) -> bytes:
    rows = []
    for line in content.lines:
        row = {
            "user_input": line["question"],
            **_history(
                line
            ),  # Ragas's own multi-turn samples have no contexts, and cannot be mixed with these
            "reference": _reference(line),
            "reference_contexts": [chunk["text"] for chunk in _relevant(line)],
            "reference_context_ids": [chunk["id"] for chunk in passing(line["chunks"], "relevance")],
        }
        if answer := content.answers.get(line["id"]):
            row |= {
                "response": answer.text,
                "retrieved_contexts": [chunk.text or "" for chunk in answer.context],
                "retrieved_context_ids": [chunk.id for chunk in answer.context],
            }
        rows.append({"case_id": line["id"], **{name: value for name, value in row.items() if value != ""}})
    return ascii_jsonl(rows)


def _deepeval(content: ExportContent) -> bytes:
    rows = []
    for line in content.lines:
        answer = content.answers.get(line["id"])
        rows.append(
            {
                "name": line["id"],
                "input": line["question"],
                "expected_output": _reference(line) or None,
                "context": [chunk["text"] for chunk in _relevant(line)],
                "actual_output": answer and answer.text,
                "retrieval_context": answer and [chunk.text or "" for chunk in answer.context],
                "additional_metadata": _ours(line) | _history(line),
            }
        )
    return ascii_jsonl(rows)


def _trulens(content: ExportContent) -> bytes:
    return jsonl(
        {
            "query_id": line["id"],
            "query": line["question"],
            "expected_response": _reference(line),
            "expected_chunks": [
                {"text": c["text"], "title": c["id"], "expect_score": 1} for c in _relevant(line)
            ],
            "meta": _ours(line) | _history(line),
        }
        for line in content.lines
    )


def _examples(content: ExportContent, inputs: str, outputs: str) -> list[dict[str, Any]]:
    return [
        {
            inputs: {"question": line["question"], **_history(line)},
            outputs: {"answer": _reference(line), "relevant_chunk_ids": line["relevant_chunk_ids"]},
            "metadata": _ours(line),
        }
        for line in content.lines
    ]


def _ragchecker(content: ExportContent) -> bytes:
    results = []
    for line in content.lines:
        answer = content.answers.get(line["id"], RunAnswer("", "", []))
        context = [{"doc_id": chunk.id, "text": chunk.text or ""} for chunk in answer.context]
        results.append(
            {
                "query_id": line["id"],
                "query": line["question"],
                "gt_answer": _reference(line),
                "response": answer.text,
                "retrieved_context": context,
            }
        )
    return json.dumps({"results": results}, indent=1).encode()


def _ares(content: ExportContent) -> bytes:
    rows = [row for line in content.lines for row in _ares_rows(line, content.answers.get(line["id"]))]
    rows.sort(key=lambda row: text_hash(row["Query"] + row["Document"]))  # it reads the first 300 alone
    columns = (
        "Query",
        "Document",
        "Answer",
        "Context_Relevance_Label",
        "Answer_Faithfulness_Label",
        "Answer_Relevance_Label",
    )
    return tsv_bytes(guarded(grid(rows, columns)))


def _ares_rows(line: GoldLine, answer: RunAnswer | None) -> Iterator[dict[str, Any]]:
    """A row for each graded chunk, and one for the answer against all that the system saw."""

    def label(holder: dict[str, Any], task: str) -> int | None:
        return int(BUILT_IN[task].passes(holder["labels"][task])) if task in holder["labels"] else None

    asked = {"Query": line["question"], "Answer": answer and answer.text}
    for chunk in line["chunks"]:
        if chunk["text"] and "relevance" in chunk["labels"]:
            yield {**asked, "Document": chunk["text"], "Context_Relevance_Label": label(chunk, "relevance")}
    if answer and (gold := _labelled_answer(line, answer)) and answer.fits_ares:
        yield {
            **asked,
            "Document": answer.context_text,
            "Answer_Faithfulness_Label": label(gold, "faithfulness"),
            "Answer_Relevance_Label": label(gold, "answer_relevance"),
        }


def _labelled_answer(line: GoldLine, answer: RunAnswer) -> dict[str, Any] | None:
    of_run = (gold for gold in line["answers"] if gold["run"] == answer.run)
    return next(
        (gold for gold in of_run if gold["labels"].keys() & {"faithfulness", "answer_relevance"}), None
    )


def _ares_notes(content: ExportContent) -> list[str]:
    pairs = ((line, content.answers.get(line["id"])) for line in content.lines)
    count = sum(bool(a and _labelled_answer(line, a) and not a.fits_ares) for line, a in pairs)
    note = _(
        "Labelled answers left out, since ARES needs their text and their context: %(count)d.", count=count
    )
    return [note] if count else []


def _graded(line: GoldLine, sources: str = "chunks", task: str = "relevance") -> list[dict[str, Any]]:
    return [source for source in line[sources] if task in source["labels"]]


def _namer(chunks: list[dict[str, Any]]) -> Callable[[dict[str, Any]], str]:
    """These formats know a chunk by id alone, so an id that stands for several texts gets their hashes."""
    hashes = defaultdict(set)
    for chunk in chunks:
        hashes[chunk["id"]].add(chunk["hash"])
    return lambda chunk: f"{chunk['id']}@{chunk['hash']}" if len(hashes[chunk["id"]]) > 1 else chunk["id"]


def _beir(content: ExportContent) -> dict[str, bytes]:
    graded = [(line["id"], chunk) for line in content.lines for chunk in _graded(line)]
    chunks = [asdict(chunk) for chunk in content.corpus] + [chunk for _id, chunk in graded]
    name = _namer(chunks)
    corpus = {
        name(chunk): {"title": chunk.get("title") or "", "text": chunk["text"] or ""} for chunk in chunks
    }
    qrels = [(id, name(chunk), _BEIR_GRADES[chunk["labels"]["relevance"]]) for id, chunk in graded]
    queries = [
        {"_id": line["id"], "text": line["question"], "metadata": _history(line)} for line in content.lines
    ]
    return {
        "corpus.jsonl": jsonl({"_id": id, **chunk} for id, chunk in corpus.items()),
        "queries.jsonl": jsonl(queries),
        "qrels/test.tsv": tsv_bytes([("query-id", "corpus-id", "score"), *qrels]),
    }


def _qrels(content: ExportContent) -> bytes:
    named = ((line, _namer(_graded(line))) for line in content.lines)
    return _trec(
        (line["id"], name(c), c["labels"]["relevance"]) for line, name in named for c in _graded(line)
    )


def _doc_qrels(content: ExportContent) -> bytes:
    docs = ((line["id"], doc) for line in content.lines for doc in _graded(line, "docs", "doc_relevance"))
    return _trec((id, doc["id"], doc["labels"]["doc_relevance"]) for id, doc in docs)


def _trec(grades: Iterator[tuple[str, str, str]]) -> bytes:
    """Spaces are written as %20. Other ids stay as they are, so that they match those in a run's file."""
    cases: dict[str, str] = {}
    sources: dict[str, str] = {}

    def escaped(id: str, taken: dict[str, str]) -> str:
        written = re.sub(r"[\s%]", lambda found: quote(found[0]), id) if re.search(r"\s", id) else id
        if taken.setdefault(written, id) != id:
            message = N_(
                "The ids “%(one)s” and “%(other)s” would be the same in qrels. Export as BEIR instead."
            )
            raise Refused(_(message, one=taken[written], other=id))
        return written

    return "".join(
        f"{escaped(case, cases)} 0 {escaped(source, sources)} {_TREC_GRADES[grade]}\n"
        for case, source, grade in grades
    ).encode()


def _qrels_notes(_content: ExportContent) -> list[str]:
    return [_("The grades are TREC's 0 to 3, and pass from 2. Score with `trec_eval -l 2` or `P(rel=2)@10`.")]


TARGETS = {
    "jsonl": Target(N_("Gold JSONL"), "gold.jsonl", lambda content: jsonl(content.lines)),
    "xlsx": Target(N_("Excel workbook"), "gold.xlsx", lambda content: for_people.workbook(content.lines)),
    "csv": Target("CSV", "gold.csv", lambda content: csv_bytes(for_people.cases(content.lines))),
    "ragas": Target("Ragas", "gold.ragas.jsonl", _ragas),
    "deepeval": Target("DeepEval", "gold.deepeval.jsonl", _deepeval),
    "trulens": Target("TruLens", "gold.trulens.jsonl", _trulens),
    "langsmith": Target(
        "LangSmith", "gold.langsmith.jsonl", lambda m: jsonl(_examples(m, "inputs", "outputs"))
    ),
    "phoenix": Target("Phoenix", "gold.phoenix.jsonl", lambda m: jsonl(_examples(m, "input", "output"))),
    "ragchecker": Target(
        "RAGChecker",
        "gold.ragchecker.json",
        _ragchecker,
        needs_run=True,
        has_history=False,
        holds=lambda line, _answer: _reference(line).strip(),
        left_out=N_("Cases left out, since RAGChecker needs an expected answer or key points: %(count)d."),
    ),
    "ares": Target(
        "ARES",
        "gold.ares.tsv",
        _ares,
        _ares_notes,
        needs_run=True,
        has_history=False,
        holds=lambda *case: any(_ares_rows(*case)),
    ),
    "beir": Target("BEIR", "gold.beir", _beir),
    "qrels": Target(
        N_("TREC qrels of chunks"),
        "gold.qrels",
        _qrels,
        _qrels_notes,
        has_history=False,
        holds=lambda line, _answer: _graded(line),
    ),
    "doc-qrels": Target(
        N_("TREC qrels of documents"),
        "gold.docs.qrels",
        _doc_qrels,
        _qrels_notes,
        has_history=False,
        holds=lambda line, _answer: _graded(line, "docs", "doc_relevance"),
    ),
}
