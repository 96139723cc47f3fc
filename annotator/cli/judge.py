"""`annotator judge`."""

import sys
from pathlib import Path
from threading import Event
from typing import Any

import click

from annotator.cli.options import note, with_project
from annotator.errors import Refused
from annotator.judging import BASELINE, baseline, planning, progress, prompts, running, versions
from annotator.judging.planning import Plan
from annotator.model.tasks import Task
from annotator.store import Project, runs
from annotator.store.jobs import JobScope
from annotator.store.judges import Version
from annotator.team import task_setup


@click.command()
@click.argument("name")
@click.option("--task", "task_names", multiple=True, help="What to judge. May be given several times.")
@click.option("--run", help="Judge only this run's answers and passages.")
@click.option("--model", help="The model, as its server calls it.")
@click.option("--temperature", type=float, help="0 unless changed.")
@click.option(
    "--prompt", type=click.Path(dir_okay=False, path_type=Path), help="A UTF-8 file with the rubric."
)
@click.option("--from-guideline", is_flag=True, help="Build the prompt anew from today's guideline.")
@click.option("--fields", help="What the judge is shown, such as question,context,claim.")
@click.option("--extra-body", metavar="JSON", help="More request fields, such as a switch for thinking.")
@click.option("--version", "number", type=click.IntRange(1), help="Start from this version, not the latest.")
@click.option("--gold-only", is_flag=True, help="Judge only where people have labelled.")
@click.option("--repeat", is_flag=True, help="Ask again, to see how often the judge contradicts itself.")
@click.option(
    "--concurrency",
    type=click.IntRange(1, running.MOST_CONCURRENCY),
    default=running.CONCURRENCY,
    show_default=True,
    help="Requests at a time.",
)
@click.option("--dry-run", is_flag=True, help="Print the first request; send and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before sending.")
@with_project()
def judge(project: Project, name: str, task_names: tuple[str, ...], run: str | None, **options: Any) -> None:
    """Run the judge NAME on the items that it has no verdict for.

    Requests go to $OPENAI_BASE_URL with $OPENAI_API_KEY. A change of model, temperature, prompt or fields
    makes a new version. The judge called baseline needs no model and no network.
    """
    if not task_names and name.strip().casefold() != BASELINE:
        raise click.UsageError("Say which task to judge (--task).")
    scope = JobScope(
        runs.required(project, run).key if run else None, options["gold_only"], options["repeat"]
    )
    chosen = [task_setup.named(project, task) for task in dict.fromkeys(task_names or baseline.USUAL_TASKS)]
    plans = [planning.plan(project, _version(project, name, task, options), scope) for task in chosen]
    for plan in plans:
        note(f"{plan.version.title}, {plan.version.task}{'' if plan.version.key else ' (a new version)'}:")
        for line in filter(None, [*plan.describe(), progress.outdated_guideline(project, plan.version)]):
            note(f"  {line}")
    if options["dry_run"]:
        return _show_first_requests(plans)
    if not any(plan.items or plan.earlier for plan in plans):
        raise Refused(plans[0].why_empty)
    if any(plan.server and plan.to_ask for plan in plans) and sys.stdin.isatty() and not options["yes"]:
        click.confirm("Send them?", default=True, abort=True, err=True)
    for plan in plans:
        if plan.items:
            _follow(project, running.begin(project, plan, options["concurrency"]))
    return None


def _version(project: Project, name: str, task: Task, options: dict[str, Any]) -> Version:
    base = None
    if number := options["number"]:
        base = next((v for v in versions.history(project, name, task.name) if v.number == number), None)
        if base is None:
            raise Refused(f"{name} has no version {number} for {task.name}.")
    fields = options["fields"] and options["fields"].casefold().replace(",", " ").split()
    prompt = _prompt(options["prompt"], task, options["from_guideline"])
    edit = versions.Edit(options["model"], options["temperature"], prompt, fields, options["extra_body"])
    return versions.draft(project, name, task, edit, base)


def _prompt(path: Path | None, task: Task, from_guideline: bool) -> str | None:
    if path and from_guideline:
        raise click.UsageError("Give either --prompt or --from-guideline.")
    if path is None:
        return prompts.default_prompt(task) if from_guideline else None
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refused(f"{path} is not UTF-8. Save it as UTF-8 text.") from error


def _show_first_requests(plans: list[Plan]) -> None:
    for plan in plans:
        if plan.server and plan.to_ask:
            for message in prompts.messages(plan.version.rubric, plan.to_ask[0].material):
                click.echo(f"[{message['role']}]\n{message['content']}\n")


def _follow(project: Project, key: int) -> None:
    if running.is_attended(project):
        note("Waiting for another judge's run to finish.")
    over = running.start(project, key)
    try:
        _show_progress(project, key, over)
    except KeyboardInterrupt:
        running.cancel(project, key)
        note("\nCancelling. Waiting for the replies that are on their way; Ctrl+C again gives them up.")
        over.wait()
    ended = progress.of(project, key)
    for warning in progress.warnings(project, ended):
        note(warning)
    click.echo(f"{ended.version.title}, {ended.version.task}: {ended.summary}")
    if ended.run.scope.repeat:
        click.echo(progress.self_contradiction(project, ended))
    if ended.run.state != "done":
        raise Refused(f"{ended.run.message or 'The run was cut short.'}\nThe same command goes on from here.")


def _show_progress(project: Project, key: int, over: Event) -> None:
    """A terminal gets one line that is written over; a log gets a line every ten seconds."""
    live = sys.stderr.isatty()
    while not over.wait(0.5 if live else 10):
        now = progress.of(project, key)
        line = f"{now.finished}/{now.run.total} items, {now.tally.tokens_in + now.tally.tokens_out} tokens"
        click.echo(f"{line}. {now.run.message}" + ("\033[K\r" if live else "\n"), err=True, nl=False)
    click.echo("\033[K" if live else "", err=True, nl=False)
