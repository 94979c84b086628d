from django import forms
from django.http import QueryDict

from markets.models import Tournament
from markets.web.fields import WholeNumberField

ADDRESS_HELP = "Letters, digits and hyphens, such as spring-cup. It cannot change later."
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
        field_classes = {"planned_questions": WholeNumberField}
        help_texts = {"slug": ADDRESS_HELP}
        widgets = {"timezone": forms.TextInput({"data-own-zone": True})}


class DeletionForm(forms.Form):
    slug = forms.CharField()

    def __init__(self, tournament: Tournament, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.tournament = tournament
        self.fields["slug"].label = f"Type {tournament.slug} to confirm"
        self.fields["slug"].widget.attrs |= {"autocomplete": "off", "autocapitalize": "none"}

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"].casefold() != self.tournament.slug.casefold():
            raise forms.ValidationError("That is not this tournament's address.")
        return self.tournament.slug
