import pytest
from docx import Document
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from annotator import formats
from annotator.errors import Refused
from annotator.formats.read.documents import LONGEST
from annotator.store import chunks


def write_pdf(path, *pages):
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
    writer.write(path)


def test_a_folder_is_cut_at_paragraphs(annotator, project, tmp_path):
    folder = tmp_path / "docs"
    (folder / "hr").mkdir(parents=True)
    (folder / "hr" / "leave.md").write_bytes(
        "# 年假\r\n\r\n每年十天。\r\n\r\n```\r\na\r\n\r\nb\r\n```\r\n".encode()
    )
    word = Document()
    word.add_heading("Fees")
    word.add_paragraph("They are paid monthly.")
    table = word.add_table(1, 2)
    table.cell(0, 0).text, table.cell(0, 1).text = "Basic", "5 euros"
    word.save(folder / "fees.docx")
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
        ("fees.docx#1", "Fees", None, 0, "# Fees\n\nThey are paid monthly."),
        ("fees.docx#2", "Fees", None, 32, "Basic | 5 euros"),
        ("hr/leave.md#1", "年假", None, 0, "# 年假\n\n每年十天。"),
        ("hr/leave.md#2", "年假", None, 13, "```\na\n\nb\n```"),
        ("rules.pdf#1", "rules", "p. 1", 0, "Returns are accepted within thirty\ndays."),
        ("rules.pdf#2", "rules", "p. 1", 42, "Keep the receipt."),
        ("rules.pdf#3", "rules", "p. 2", 61, "Page two."),
    ]
    assert "Nothing new" in annotator("import", "corpus", folder).stderr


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
