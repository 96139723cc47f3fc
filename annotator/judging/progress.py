"""How a job is going and what it found, for the page and the command alike."""

from collections import Counter
from dataclasses import dataclass

from annotator.judging import versions
from annotator.language import _, ngettext
from annotator.model.items import with_whole
from annotator.store import Project, jobs, judge_files, judges, rechecks, tasks
from annotator.store.jobs import Job, JobCounts
from annotator.store.judge_files import Calibration
from annotator.store.judges import Version


@dataclass
class JobProgress:
    job: Job
    version: Version
    counts: JobCounts

    @property
    def finished(self) -> int:
        return self.counts.labels + self.counts.failures

    @property
    def summary(self) -> str:
        items = _(
            "%(finished)d of %(total)d items judged, %(failures)d without a label.",
            finished=self.finished,
            total=self.job.total,
            failures=self.counts.failures + self.counts.not_factual,
        )
        cost = _(
            "Requests: %(requests)d. Tokens: %(tokens_in)d in, %(tokens_out)d out.", **self.counts._asdict()
        )
        return f"{items} {cost}" if self.job.server else items


def of(project: Project, key: int) -> JobProgress:
    job = jobs.one(project, key)
    return JobProgress(job, judges.load(project)[job.version], jobs.counts(project, key))


def models_behind(project: Project, version: Version) -> list[str]:
    """The models that the version's verdict rests on: those reported since it was last asked again."""
    rechecked = (each.job for each in rechecks.load(project) if each.is_done)
    own = [job.key for job in jobs.load(project).values() if job.version == version.key]
    since = max(set(own).intersection(rechecked), default=0)
    return jobs.reported_models(project, (key for key in own if key >= since))


def model_change(project: Project, version: Version) -> str:
    """A warning where one name has stood for several models, in this version or others of its judge."""
    history = versions.history(project, version.name, version.task)
    of_same_model = (v for v in history if v.rubric.model == version.rubric.model)
    models = list(dict.fromkeys(model for v in of_same_model for model in models_behind(project, v)))
    if len(models) < 2:
        return ""
    return _(
        "The model behind “%(asked)s” has changed: the server reported %(models)s. "
        "A verdict earned by one of them says nothing of another.",
        asked=version.rubric.model,
        models=" → ".join(models),
    )


def model_changes(project: Project) -> dict[tuple[int, str], str]:
    """Every such warning, by rater and task."""
    found = {(v.rater, v.task): model_change(project, v) for v in judges.load(project).values()}
    return {judge: warning for judge, warning in found.items() if warning}


def mixed_judges(project: Project) -> set[tuple[int, str]]:
    """By rater and task, the versions whose own replies came from several models."""
    mixed = (v for v in judges.load(project).values() if models_behind(project, v)[1:])
    return {(version.rater, task) for version in mixed for task in with_whole(version.task)}


def brought(project: Project) -> dict[tuple[int, str], Calibration]:
    """By judge and task, what imported judges' files say of them.

    It no longer holds once the judge has failed a recheck here, or another model has answered for it.
    """
    found = judge_files.load(project)
    if not found:
        return {}
    latest = {(r.rater, r.task): r for r in rechecks.load(project) if r.result}
    for version in judges.load(project).values():
        models = models_behind(project, version)
        for judge in versions.with_panels(project, version):
            recheck = latest.get((judge, version.task))
            for key in ((judge, task) for task in with_whole(version.task) if (judge, task) in found):
                if (recheck and not recheck.passed) or not all(map(found[key].holds_for, models)):
                    del found[key]
    return found


def warnings(project: Project, progress: JobProgress) -> list[str]:
    found = [model_change(project, progress.version)]
    request = jobs.last_accepted_request(project, progress.job.key)
    if request and "temperature" not in request:
        found.append(_("This model takes no temperature, so it ran at the server's own."))
    if request and request.get("response_format", {}).get("type") != "json_schema":
        found.append(_("This server takes no JSON schema, so replies were checked only after they came."))
    found += (
        ngettext("No label on %(num)d item. %(why)s", "No label on %(num)d items. %(why)s", count, why=cause)
        for cause, count in jobs.causes_of_failure(project, progress.job.key)
    )
    if count := progress.counts.not_factual:
        found.append(
            ngettext(
                "The judge called %(num)d claim not factual. That is no grade; asking again will not help.",
                "The judge called %(num)d claims not factual. That is no grade; asking again will not help.",
                count,
            )
        )
    return [warning for warning in found if warning]


def self_contradiction(project: Project, progress: JobProgress) -> str:
    """What a repeat found: how often the judge crossed the pass line against its own earlier label."""
    from annotator.stats.intervals import rate

    task = tasks.load(project)[progress.version.task]
    pairs = [o for o in jobs.outcomes(project, progress.job.key) if o.value and o.earlier]
    if not pairs:
        return ""
    totals = Counter(o.item.case for o in pairs)
    flips = Counter(o.item.case for o in pairs if task.passes(o.value) != task.passes(o.earlier))
    found = rate([flips[case] for case in totals], list(totals.values()))
    share = f"{found.value:.0%}"
    if found.low is not None:
        low, high = f"{found.low:.0%}", f"{found.high:.0%}"
        share = _("%(share)s, 95%% interval %(low)s to %(high)s", share=share, low=low, high=high)
    return _(
        "Asked again, the judge changed between pass and fail on %(flips)d of %(items)d items (%(share)s). "
        "It changed its grade on %(grades)d.",
        flips=flips.total(),
        items=len(pairs),
        share=share,
        grades=sum(o.value != o.earlier for o in pairs),
    )


def outdated_guideline(project: Project, version: Version) -> str:
    now = tasks.load(project)[version.task].guideline_version
    if not version.rubric.prompt or version.rubric.guideline == now:
        return ""
    return _(
        "This prompt was built from version %(then)d of the guideline. People now label by version %(now)d.",
        then=version.rubric.guideline,
        now=now,
    )
