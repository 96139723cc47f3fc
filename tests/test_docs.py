import re
from pathlib import Path

import click
import pytest

from annotator.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(command=main, name="annotator"):
    if not isinstance(command, click.Group):
        return [name]
    context = click.Context(command)
    children = command.list_commands(context)
    return [
        found
        for child in children
        for found in commands(command.get_command(context, child), f"{name} {child}")
    ]


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [command for command in commands() if f"`{command}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_first_steps_end_in_gold(annotator, tmp_path):
    steps = re.findall(
        r"^    annotator ((?:import|export) .*?)(?:  .*)?$", PAGES[0].read_text(encoding="utf-8"), re.M
    )
    for step in steps:
        annotator(*(ROOT / word if word.startswith("annotator/") else word for word in step.split()))
    assert (tmp_path / "exports/gold.jsonl").read_text(encoding="utf-8").count("\n") > 20
