"""Full-text search over chunks, in Chinese and English, with FTS5.

FTS5's tokenizers find no two-character Chinese word, so Han text is indexed as overlapping pairs.
"""

import re

from annotator.model.records import Chunk
from annotator.store import Project, chunks
from annotator.text.words import HAN, HAN_RUN, folded, paired

_TERM = re.compile(rf"[{HAN}]+|[^\s{HAN}]+")
_HALVES = re.compile(r"\b(\w+)[-‐]\s*\n\s*(\w+)")
MOST_TERMS = 60
# Ranking costs time for each chunk that matches, so the commonest words of a query are left out of it.
MOST_RANKED = 12_000


def _tokens(text: str) -> str:
    # A hyphen at a line's end may be the word's own, as in "part-time", so the halves are indexed too.
    text = folded(" ".join([text, *map(" ".join, _HALVES.findall(text))]))
    # A run's last character stands alone as well, so that a prefix query finds every single character.
    return HAN_RUN.sub(lambda run: f" {' '.join(paired(run[0]))} {run[0][-1]} ", text)


def backlog(project: Project) -> int:
    return int(project.value("select count(*) from unindexed"))


def index_some(project: Project, most: int) -> int:
    """Index some of the chunks that wait, in one short transaction, and say how many."""
    waiting = chunks.select(project, "where key in (select chunk from unindexed limit ?)", [most])
    rows = [(chunk.key, _tokens(f"{chunk.title or ''} {chunk.text}")) for chunk in waiting]
    if rows:
        with project.writing():
            for key, tokens in rows:
                if project.execute("delete from unindexed where chunk = ?", [key]).rowcount:
                    project.execute("insert into search (rowid, text) values (?, ?)", [key, tokens])
    return len(rows)


def _quoted(term: str) -> str:
    return '"' + term.replace('"', " ") + '"' + ("*" if len(term) == 1 and HAN_RUN.match(term) else "")


def _matches(project: Project, expression: str) -> int:
    sql = "select count(*) from (select 1 from search where search match ? limit ?)"
    return int(project.value(sql, [expression, MOST_RANKED]))


def _rarest(project: Project, terms: list[str]) -> list[str]:
    kept, total = [], 0
    for matches, term in sorted((_matches(project, term), term) for term in terms):
        if total and total + matches > MOST_RANKED:
            break
        total += matches
        kept.append(term)
    return kept


def find(project: Project, query: str, most: int) -> list[Chunk]:
    """The current corpus's best chunks: those with every word of the query, then those with some."""
    words = _TERM.findall(folded(query).replace("\0", " "))
    pieces = (piece for word in words for piece in paired(word))
    terms = [_quoted(piece) for piece in dict.fromkeys(pieces) if any(map(str.isalnum, piece))][:MOST_TERMS]
    if not terms:
        return []
    found: dict[str | None, Chunk] = {}  # by hash, since runs may bring one text under several ids
    for expression in (" AND ".join(terms), " OR ".join(_rarest(project, terms))):
        for chunk in _ranked(project, expression, 2 * most):
            found.setdefault(chunk.hash, chunk)
        if len(found) >= most:
            break
    return list(found.values())[:most]


def _ranked(project: Project, expression: str, most: int) -> list[Chunk]:
    corpus = chunks.current_corpus(project)
    # Newest first, so that the cut leaves out older corpus versions before the current one.
    return chunks.select(
        project,
        "join (select rowid, rank from search where search match ? order by rowid desc limit ?) as hit"
        " on hit.rowid = key where corpus = ? order by rank limit ?",
        [expression, MOST_RANKED, corpus, most],
    )
