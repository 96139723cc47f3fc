"""The manual says what the product does: its links lead somewhere, and its examples run."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from annotator import api
from annotator.cli import main
from annotator.scoring import gate_file

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
START_EMPTY = {"first-gold-set.md"}  # the other pages' examples run in the sample project


def tokens(page):
    """The page's Markdown, with inline tokens after the block that holds them."""
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def examples(page, *languages):
    fences = [token for token in tokens(page) if token.type == "fence"]
    return [fence for fence in fences if fence.info.partition(" ")[0] in languages]


def anchors(page):
    """The ids that GitHub gives the page's headings."""
    found = tokens(page)
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command=main, name="annotator"):
    """Each command under its full name."""
    if not isinstance(command, click.Group):
        return {name: command}
    context = click.Context(command)
    found = {}
    for child in command.list_commands(context):
        found |= commands(command.get_command(context, child), f"{name} {child}")
    return found


def run(line):
    words = shlex.split(line, comments=True)[1:]
    arguments = [str(ROOT / word) if word.startswith("annotator/") else word for word in words]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert (result.exit_code != 0) == ("FAILED" in result.output), result.output
    return result.output


def run_first_script(page):
    for line in re.findall("^annotator (?!serve).*", examples(page, "sh")[0].content, re.M):
        run(line)


def is_excerpt(shown, printed):
    """Whether the parts between the …s were all printed, in that order. White space may differ."""
    rest = " ".join(printed.split())
    for part in filter(None, (" ".join(part.split()) for part in shown.split("…"))):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return True


@pytest.fixture(scope="module")
def sample_project(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.db"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANNOTATOR_DB", str(path))
        run_first_script(ROOT / "docs/commands.md")
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANNOTATOR_DB", raising=False)


def each_page(*languages):
    pages = [page for page in PAGES if not languages or examples(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in commands() if not re.search(f"`{name}[ `]", page)] == []


def test_every_python_method_is_documented():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in vars(api.Annotator) if name[0] != "_" and f"`{name}(" not in page] == []


@each_page()
def test_links_lead_to_a_file_and_a_heading(page):
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not link.startswith("http"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@each_page()
def test_the_commands_and_options_that_a_page_names_exist(page):
    known = commands()
    code = [token.content for token in tokens(page) if token.type in ("fence", "code_block", "code_inline")]
    for line in re.findall(r"^(?:\$ )?(annotator \w.*)", "\n".join(code).replace("\\\n", ""), re.M):
        name = next((name for name in known if f"{line} ".startswith(f"{name} ")), None)
        assert name, line
        options = {option for each in known[name].params for option in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", line)) <= options, line


@each_page("console", "python")
def test_the_examples_print_what_the_page_shows(page, sample_project):
    if page.name not in START_EMPTY:
        shutil.copy(sample_project, "annotator.db")
    for example in examples(page, "json", "csv"):
        for name in example.info.split()[1:]:  # a block that begins ```json NAME is that file
            Path(name).write_text(example.content, encoding="utf-8")
    for example in examples(page, "console", "python"):
        if example.info == "python":
            exec(example.content, {})
        for step in re.split(r"^\$ ", example.content, flags=re.M)[1:]:
            line, _, shown = step.partition("\n")
            printed = run(line)
            assert is_excerpt(shown, printed), f"{line}\n{printed}"


@each_page("toml")
def test_the_gates_are_valid(page):
    for example in examples(page, "toml"):
        Path("gate.toml").write_text(example.content, encoding="utf-8")
        assert len(gate_file.read(Path("gate.toml"))) == example.content.count("[[")


def test_the_readmes_first_steps_end_in_gold_and_a_judge():
    run_first_script(ROOT / "README.md")
    assert Path("exports/gold.jsonl").exists()
    assert api.load_judge("exports/baseline.judge.json")


def test_both_guides_for_experts_have_the_same_parts_and_keys():
    def outline(name):
        found = tokens(ROOT / "docs" / name)
        parts = [token.type for token in found if token.type in ("heading_open", "list_item_open", "tr_open")]
        return parts, sorted(token.content for token in found if token.type == "code_inline")

    assert outline("experts.md") == outline("experts.zh.md")
