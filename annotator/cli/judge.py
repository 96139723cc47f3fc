"""`annotator judge`."""

import sys
from pathlib import Path
from threading import Event
from typing import Any

import click

from annotator.cli.options import note, with_project
from annotator.errors import Refused
from annotator.importing import logs
from annotator.judging import BASELINE, baseline, planning, progress, prompts, running, versions
from annotator.judging.planning import Plan
from annotator.model.tasks import Task
from annotator.store import Project, raters, runs
from annotator.store.jobs import Job, JobScope
from annotator.store.judges import Version
from annotator.team import task_setup

concurrency_option = click.option(
    "--concurrency",
    type=click.IntRange(1, running.MOST_CONCURRENCY),
    default=running.CONCURRENCY,
    show_default=True,
    help="Requests at a time.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask before sending.")


@click.command()
@click.argument("name")
@click.option("--task", "task_names", multiple=True, help="What to judge. May be given several times.")
@click.option("--run", help="Judge only this run's or log's answers and passages.")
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
@click.option(
    "--recheck", is_flag=True, help="Ask about the gold again. It fails if the judge has got worse."
)
@click.option("--repeat", is_flag=True, help="A recheck that also asks again about what has no gold.")
@concurrency_option
@click.option("--dry-run", is_flag=True, help="Print the first request; send and change nothing.")
@yes_option
@with_project()
def judge(project: Project, name: str, task_names: tuple[str, ...], run: str | None, **options: Any) -> None:
    """Run the judge or panel NAME on the items that it has no label for.

    Requests go to $OPENAI_BASE_URL with $OPENAI_API_KEY. A change of model, temperature, prompt or fields
    makes a new version. The judge called baseline needs no model and no network.
    """
    if options["recheck"] and run:
        raise click.UsageError("A recheck asks about all the gold. To ask about a run too, use --repeat.")
    scope = JobScope(
        logs.unpack(project, runs.required(project, run)).key if run else None,
        options["gold_only"],
        options["repeat"],
    )
    scope = planning.RECHECK if options["recheck"] else scope
    chosen = _versions(project, name, task_names, options)
    if scope.repeat and not all(version.key for version in chosen):
        raise Refused("That would be a new version, which has nothing to be held against. Run it first.")
    plans = [planning.plan(project, version, scope) for version in chosen]
    for plan in plans:
        note(f"{plan.version.title}, {plan.version.task}{'' if plan.version.key else ' (a new version)'}:")
        for line in filter(None, [*plan.describe(), progress.outdated_guideline(project, plan.version)]):
            note(f"  {line}")
    if options["dry_run"]:
        return _show_first_requests(plans)
    if not any(plan.items or plan.earlier for plan in plans):
        raise Refused(plans[0].why_empty)
    if any(plan.server and plan.to_ask for plan in plans):
        confirm_sending(options["yes"])
    ended = [_follow(project, running.begin(project, p, options["concurrency"])) for p in plans if p.items]
    passed = not scope.repeat or _report_rechecks(project, [job.key for job in ended])
    if stopped := [job.message for job in ended if job.state != "done"]:
        advice = "begins the recheck again" if scope.repeat else "goes on from here"
        raise Refused("\n".join([*dict.fromkeys(stopped), f"The same command {advice}."]))
    if not passed:
        raise Refused("The recheck failed. The verdict and the rule now rest on the new labels.")
    return None


def confirm_sending(yes: bool) -> None:
    if sys.stdin.isatty() and not yes:
        click.confirm("Send them?", default=True, abort=True, err=True)


def _versions(
    project: Project, name: str, task_names: tuple[str, ...], options: dict[str, Any]
) -> list[Version]:
    """Without --task, a judge that exists is run on the tasks that it has."""
    asked = [task_setup.named(project, task) for task in dict.fromkeys(task_names)]
    if name.strip().casefold() == BASELINE and not (asked or options["recheck"] or options["repeat"]):
        asked = [task_setup.named(project, task) for task in baseline.USUAL_TASKS]
    if versions.panel_called(project, name):
        if options["number"] or _edit(task_setup.named(project, "support"), options) != versions.Edit():
            raise Refused(
                "A panel has no model or prompt of its own. Change its members, and make a new panel."
            )
        found = [v for v in versions.called(project, name) if not asked or v.task in {t.name for t in asked}]
        if not found:
            raise Refused(f"No member of {name} judges that task.")
        return found
    if not (asked or versions.find(project, name)) and options["model"]:
        raise click.UsageError("Say which task to judge (--task).")
    known = {v.task: v for v in (versions.find if asked else versions.called)(project, name)}
    chosen = []
    for task in asked or [task_setup.named(project, each) for each in known]:
        base = known.get(task.name)
        if number := options["number"]:
            base = next((v for v in versions.history(project, name, task.name) if v.number == number), None)
            if base is None:
                raise Refused(f"{name} has no version {number} for {task.name}.")
        chosen.append(versions.draft(project, base.name if base else name, task, _edit(task, options), base))
    return chosen


def _edit(task: Task, options: dict[str, Any]) -> versions.Edit:
    fields = options["fields"] and options["fields"].casefold().replace(",", " ").split()
    prompt = _prompt(options["prompt"], task, options["from_guideline"])
    return versions.Edit(options["model"], options["temperature"], prompt, fields, options["extra_body"])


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


def _follow(project: Project, key: int) -> Job:
    if running.is_attended(project):
        note("Waiting for another judge's job to finish.")
    over = running.start(project, key)
    try:
        _show_progress(project, key, over)
    except KeyboardInterrupt:
        running.cancel(project, key)
        over.wait()
    ended = progress.of(project, key)
    for warning in progress.warnings(project, ended):
        note(warning)
    click.echo(f"{ended.version.title}, {ended.version.task}: {ended.summary}")
    if contradiction := progress.self_contradiction(project, ended):
        click.echo(contradiction)
    if ended.job.state == "cancelled":
        raise Refused("The job was cancelled. Its labels so far are kept.")
    return ended.job


def _report_rechecks(project: Project, keys: list[int]) -> bool:
    """Say what changed, and return whether all passed."""
    from annotator.calibration import rechecks

    own, known = [each for each in rechecks.scored(project) if each.job in keys], raters.load(project)
    for recheck in own:
        if recheck.result:
            lines = "\n  ".join(rechecks.describe(recheck.result))
            click.echo(f"{known[recheck.rater].name}, {recheck.task}: {lines}")
    return all(recheck.passed for recheck in own)


def _show_progress(project: Project, key: int, over: Event) -> None:
    """A terminal gets one line that is written over; a log gets a line every ten seconds."""
    live = sys.stderr.isatty()
    while not over.wait(0.5 if live else 10):
        now = progress.of(project, key)
        line = f"{now.finished}/{now.job.total} items, {now.counts.tokens_in + now.counts.tokens_out} tokens"
        click.echo(f"{line}. {now.job.message}" + ("\033[K\r" if live else "\n"), err=True, nl=False)
    click.echo("\033[K" if live else "", err=True, nl=False)
