from collections.abc import Iterable, Iterator
from typing import Any

from django import forms

from accounts.editing import EditForm
from markets.domain.errors import Refused
from markets.domain.terms import LONGEST_NAME
from markets.models import Participant

FROZEN_MEANWHILE = (
    "The first forecast came in while this page was open, and fixed the teams. "
    "Anyone whom you add now counts only on later questions."
)


class TeamsForm(EditForm):
    """A form with a box for each person whose team can still be set."""

    is_frozen = forms.BooleanField(
        widget=forms.HiddenInput, required=False, error_messages={"changed": FROZEN_MEANWHILE}
    )

    def __init__(self, people: Iterable[Participant], is_frozen: bool, data: Any = None) -> None:
        super().__init__(data, initial={"is_frozen": is_frozen})
        self.people = list(people)
        for person in self.people:
            if is_frozen and _current_team(person):
                continue
            self.fields[field_name(person)] = forms.CharField(
                label=person.name,
                required=False,
                max_length=LONGEST_NAME,
                initial=_current_team(person),
                widget=forms.TextInput({"list": "team-names", "autocomplete": "off"}),
            )

    def rows(self) -> Iterator[tuple[Participant, str, forms.BoundField | None]]:
        for person in self.people:
            yield person, _current_team(person), self[field_name(person)] if field_name(person) in self.fields else None

    def edits(self) -> list[tuple[Participant, str]]:
        edited = [person for person in self.people if field_name(person) in self.changed_data]
        return [(person, self.cleaned_data[field_name(person)]) for person in edited]

    def show_beside_its_person(self, refusal: Refused) -> None:
        person, _ = self.edits()[refusal.item or 0]
        self.add_error(field_name(person), refusal.message)


def field_name(person: Participant) -> str:
    return f"team-{person.pk}"


def _current_team(person: Participant) -> str:
    return person.team_membership.team if hasattr(person, "team_membership") else ""
