from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from annotator import formats
from annotator.errors import Refused
from annotator.formats.read.documents import LONGEST
from annotator.store import chunks

SAVED = Path(__file__).with_name("saved")  # by LibreOffice


def write_pdf(path, *pages, password=None):
    def named(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    writer = PdfWriter()
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = named(Font=named(F=named(Subtype="/Type1", BaseFont="/Helvetica")))
        content.set_data(
            ("BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET").encode()
        )
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(path)


def test_a_folder_is_cut_at_paragraphs(annotator, project, tmp_path):
    folder = tmp_path / "docs"
    (folder / "hr").mkdir(parents=True)
    (folder / "hr" / "leave.md").write_bytes(
        "# 年假\r\n\r\n每年十天。\r\n\r\n```\r\na\r\n\r\nb\r\n```\r\n".encode()
    )
    (folder / "fees.html").write_text("<h1>Fees</h1><p>They are paid monthly.<table><tr><td>Basic<td>5 euros")
    write_pdf(
        folder / "rules.pdf",
        ["Returns are accepted within thirty", "days.", "Keep the receipt."],
        ["Page two."],
    )
    write_pdf(folder / "scan.pdf", [])
    (folder / "logo.png").write_bytes(b"")
    (folder / "~$fees.docx").write_bytes(b"lock")

    notes = annotator("import", "corpus", folder).stderr
    assert "No text was found in scan.pdf" in notes
    assert "logo.png" in notes
    assert [(c.id, c.title, c.location, c.start, c.text) for c in chunks.in_corpus(project, 1)] == [
        ("fees.html#1", "Fees", None, 0, "# Fees\n\nThey are paid monthly."),
        ("fees.html#2", "Fees", None, 32, "Basic | 5 euros"),
        ("hr/leave.md#1", "年假", None, 0, "# 年假\n\n每年十天。"),
        ("hr/leave.md#2", "年假", None, 13, "```\na\n\nb\n```"),
        ("rules.pdf#1", "rules", "p. 1", 0, "Returns are accepted within thirty\ndays."),
        ("rules.pdf#2", "rules", "p. 1", 42, "Keep the receipt."),
        ("rules.pdf#3", "rules", "p. 2", 61, "Page two."),
    ]
    assert "Nothing new" in annotator("import", "corpus", folder).stderr


def texts(path):
    return [chunk.text for chunk in formats.read_file(path, "corpus").chunks]


def test_a_word_file_gives_what_word_shows():
    """Tracked changes, hidden text, a content control, a footnote, merged and nested cells, a text box."""
    assert texts(SAVED / "leave.docx") == [
        "# Leave\n\nLeave is not paid out.",
        "The notice period is 30 days.[1]",
        "每人办公面积为 10 m^2。",
        "- Ask first.\n- Then book.",
        "Rates\nNight | Weekday | 1.5\n| Sunday | 2, if agreed",
        "Days lapse on 31 March.",
        "1. Except on probation.",
    ]
    (note,) = formats.read_file(SAVED / "leave.docx", "corpus").notes
    assert "automatic numbers" in note


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<title>T</title><style>p{}</style><nav>Home</nav>Hi<script>x()</script><!-- no -->!", ["Hi!"]),
        ("<p>Menu</p><main><p>Not <b>paid</b>\n  out &amp; gone</p></main>", ["Not paid out & gone"]),
        ('<p hidden>A</p><p style="display: none">B</p><p>C<br>D', ["C\nD"]),
        ('<h2>Fees<a href="#fees">¶</a></h2><div>5 <s>6</s></div>', ["## Fees\n\n5 ~~6~~"]),
        ('<ol start="3"><li><p>A</p><li>B<ul><li>C</ul></ol>', ["3. A\n4. B\n- C"]),
        ('<input type="checkbox" checked>Paid <input type="checkbox">Unpaid', ["☑Paid ☐Unpaid"]),
        ("<pre>if a:\n\n    b  = 1</pre>", ["```\nif a:\n\n    b  = 1\n```"]),
        ('<?xml version="1.0" encoding="utf-8"?><p>每年\n  十天</p>', ["每年十天"]),
    ],
)
def test_html_gives_what_a_browser_shows(tmp_path, html, shown):
    (tmp_path / "page.html").write_bytes(html.encode())
    assert texts(tmp_path / "page.html") == shown


def test_an_encrypted_pdf_that_opens_without_a_password_is_read(tmp_path):
    write_pdf(tmp_path / "a.pdf", ["Keep the receipt."], password="")
    assert texts(tmp_path / "a.pdf") == ["Keep the receipt."]


def test_unreadable_files_are_all_named_and_can_be_left_out(annotator, project, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    write_pdf(folder / "locked.pdf", ["Secret."], password="secret")
    (folder / "broken.docx").write_bytes(b"not Word")
    (folder / "leave.md").write_text("Ten days.")
    refused = annotator("import", "corpus", folder, fails=True).stderr
    assert "--skip-unreadable" in refused
    assert not list(chunks.in_corpus(project, 1))
    told = annotator("import", "corpus", folder, "--skip-unreadable").stderr
    assert all(name in message for name in ("locked.pdf", "broken.docx") for message in (refused, told))
    assert [chunk.text for chunk in chunks.in_corpus(project, 1)] == ["Ten days."]


def test_a_scan_alone_is_refused(tmp_path):
    write_pdf(tmp_path / "scan.pdf", [])
    with pytest.raises(Refused, match="OCR"):
        formats.read_file(tmp_path / "scan.pdf", "corpus")


@pytest.mark.parametrize("name", ["broken.pdf", "broken.docx"])
def test_a_damaged_document_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not what it claims")
    with pytest.raises(Refused, match=f"{name}: It is damaged"):
        formats.read_file(tmp_path, "corpus")


@given(
    st.lists(
        st.sampled_from(["\n", "\n\n", " ", "# H", "```", "word. " * 300, "年假" * 700, "x"]), max_size=12
    )
)
def test_chunks_are_short_stand_at_their_offsets_and_drop_nothing(tmp_path, parts):
    text = "".join(parts) + "end"
    (tmp_path / "a.txt").write_bytes(text.encode())
    found = formats.read_file(tmp_path / "a.txt", "corpus").chunks
    assert all(text.startswith(c.text, c.start) and 0 < len(c.text) <= LONGEST for c in found)
    assert "".join("".join(c.text for c in found).split()) == "".join(text.split())
