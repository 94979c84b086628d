from django import forms
from django.http import QueryDict

from markets.domain.terms import LONGEST_REASON
from markets.models import Participant, Tournament
from markets.services.naming import name_to_restore

HORIZON_CHOICES = [
    ("window", "Yes: score each forecast for as long as it stands"),
    ("close", "No: only the answer at the deadline counts, as in a class contest"),
]


def horizon_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Does being early count?", choices=HORIZON_CHOICES, initial="window", widget=forms.RadioSelect
    )


def entry_field(required: bool = True) -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Who can forecast?",
        choices=[("invited", "Only people I invite"), ("open", "Any account that can read it")],
        initial="invited",
        required=required,
        widget=forms.RadioSelect,
    )


def yes_or_no(label: str, no: str, yes: str) -> forms.TypedChoiceField:
    choices = [("no", no), ("yes", yes)]
    return forms.TypedChoiceField(
        label=label, choices=choices, coerce=lambda answer: answer == "yes", initial="no", widget=forms.RadioSelect
    )


class NewTournamentForm(forms.ModelForm):
    public = yes_or_no("Who can read it?", "Only its members", "Anyone")
    entry = entry_field()
    primary_horizon = horizon_field()
    organisers_compete = yes_or_no(
        "Do organisers compete?",
        "No: they decide outcomes, so they are not ranked",
        "Yes: the board says so, and other people's forecasts are sealed from them too",
    )
    field_order = ["title", "slug", "description", "public", "entry", "primary_horizon", "organisers_compete"]

    class Meta:
        model = Tournament
        fields = ["title", "slug", "description", "planned_questions", "timezone"]
        labels = {"slug": "Address"}
        help_texts = {"slug": "Letters, digits and hyphens, such as spring-cup. It cannot change later."}
        widgets = {"timezone": forms.TextInput({"data-own-zone": True})}


class ModerationForm(forms.Form):
    disqualification = forms.CharField(
        label="Reason for disqualifying",
        max_length=LONGEST_REASON,
        required=False,
        help_text="It covers the person and all their bots, and is shown on every board. Clear it to rank them again.",
    )
    is_organiser = forms.BooleanField(
        label="Organiser",
        required=False,
        help_text="Can write and resolve questions. Unless organisers compete, this unranks them for good.",
    )
    hide_name = forms.BooleanField(label="Replace their name with a pseudonym", required=False)
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, person: Participant, data: QueryDict | None = None) -> None:
        self.person = person
        super().__init__(data, initial=vars(person) | {"seen": person.moderation_state})
        if person.has_pseudonym:
            del self.fields["hide_name"]
        if name := name_to_restore(person):
            self.fields["restore_name"] = forms.BooleanField(label=f"Give back the name “{name}”", required=False)
        if person.removed_at:
            del self.fields["is_organiser"]

    def catch_up(self) -> None:
        """The page now says what the other organiser did, so saving again is a choice to replace it."""
        self.data = {**dict(self.data.items()), "seen": self.person.moderation_state}


class RemovalForm(forms.Form):
    removal = forms.CharField(
        label="Reason for removing",
        max_length=LONGEST_REASON,
        help_text="If they have forecast, everyone who can read the tournament sees it, with the date, for good.",
    )


class HidingForm(forms.Form):
    reason = forms.CharField(
        label="Reason for hiding", max_length=LONGEST_REASON, help_text="It is shown in place of the text."
    )


class DeletionForm(forms.Form):
    slug = forms.CharField()

    def __init__(self, tournament: Tournament, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.tournament = tournament
        self.fields["slug"].label = f"Type {tournament.slug} to confirm"
        self.fields["slug"].widget.attrs |= {"autocomplete": "off", "autocapitalize": "none"}

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.tournament.slug:
            raise forms.ValidationError("That is not this tournament's address.")
        return self.tournament.slug
