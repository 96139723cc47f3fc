"""Who may sign in. There are no passwords: each person has links, which the lead can revoke."""

import secrets
from hashlib import sha256

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Rater
from annotator.store import Project, assignments, raters

LONGEST_NAME = 80


def link_hash(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def invite(project: Project, name: str, *, lead: bool = False) -> str:
    """A new token for this person's sign-in link. Their earlier links keep working."""
    token = secrets.token_urlsafe(24)
    with project.writing():
        person = raters.ensure(project, _checked(name), "person")
        if lead:
            raters.make_lead(project, person.key)
        raters.add_link(project, person.key, link_hash(token))
    return token


def named(project: Project, name: str) -> Rater | None:
    return raters.named(project, _checked(name))


def invite_newcomer(project: Project, name: str, *, lead: bool) -> str:
    """A name that is taken is refused, since its link would give that person's rights to someone else."""
    with project.writing():
        if known := named(project, name):
            raise Refused(
                _(
                    "“%(name)s” is in the project already. Choose another name, or press “New link”.",
                    name=known.name,
                )
            )
        return invite(project, name, lead=lead)


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or name == raters.CASE_FILE:
        raise Refused(_("Give a name of 1 to %(most)d characters.", most=LONGEST_NAME))
    return name


def invite_first_lead(project: Project) -> str:
    leads = (rater.name for rater in raters.load(project).values() if rater.lead)
    return invite(project, next(leads, "lead"), lead=True)


def revoke(project: Project, lead: Rater, person: int) -> None:
    """End a person's access. Their labels stay, and cases that they had not finished go to others."""
    if person == lead.key:
        raise Refused(_("You cannot revoke yourself."))
    with project.writing():
        raters.revoke(project, person)


def give_slices(project: Project, person: int, slices: list[str]) -> None:
    """A slice that has specialists is handed out to them alone."""
    with project.writing():
        raters.save_specialties(project, person, slices)
        assignments.release_idle(project, 0)  # so that cases which nobody has begun move to the specialist
