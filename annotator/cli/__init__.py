"""The `annotator` command. Results go to standard output; notes and errors to standard error."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from annotator.cli.terminal import printable
from annotator.errors import Refused

# Each command's module is imported only when it is run, so that one does not pay for all.
_COMMANDS = {
    "demo": "serve:demo",
    "serve": "serve:serve",
    "invite": "project:invite",
    "import": "importing:import_group",
    "task": "project:task",
    "pick": "logs:pick",
    "status": "cases:status",
    "case": "cases:case",
    "run": "cases:run",
    "ask": "asking:ask",
    "sample": "asking:sample",
    "calibrate": "calibrate:calibrate",
    "export": "exporting:export",
    "judge": "judge:judge",
    "panel": "calibrate:panel",
    "apply": "apply:apply",
    "score": "score:score",
    "check": "score:check",
    "imports": "undoing:imports",
    "undo": "undoing:undo",
    "backup": "project:backup",
    "restore": "project:restore",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"annotator.cli.{module}"), name)
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):  # a pipe on Windows has a code page without ≥, → or Chinese
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        # A command builds many small objects and keeps them to its end, so the collector need seldom run.
        gc.set_threshold(2_000_000)
        resolved = super().resolve_command(ctx, args)
        if args[0] in ("serve", "demo"):
            # A page's macros hold all that it showed in a cycle. So a server looks often at all but its code.
            gc.freeze()
            gc.set_threshold(30_000, 0, 0)
        return resolved

    def invoke(self, ctx: click.Context) -> Any:
        # Our arrays are small, and the library's threads slow the start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`
        except (Refused, OSError) as error:
            raise click.ClickException(printable(error)) from error
        except MemoryError:
            raise click.ClickException("There is not enough memory for this. Split the file.") from None


@click.group(cls=_Commands)
@click.option("--db", metavar="PATH", help="The project file. Default: $ANNOTATOR_DB, else annotator.db.")
@click.version_option(package_name="annotator")
def main(db: str | None) -> None:
    """Build a human gold set for a RAG system, and find out where an LLM judge can be trusted."""
