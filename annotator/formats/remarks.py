"""What an import rewrote or left out, said once for all the rows where it did."""

from annotator.language import _, ngettext


class Remarks:
    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def add(self, where: str, what: str) -> None:
        self._places.setdefault(what, {})[where] = None

    def notes(self) -> list[str]:
        notes = []
        for what, (first, *others) in self._places.items():
            note = _("%(where)s: %(cause)s", where=first, cause=what)
            more = ngettext("The same in %(num)d more row.", "The same in %(num)d more rows.", len(others))
            notes.append(f"{note} {more}" if others else note)
        return notes
