from typing import Any

from django import forms

from accounts.editing import SEEN, EditForm
from markets.domain.errors import Refused
from markets.domain.rounds import LONGEST_SEARCH, Rule
from markets.models import Tournament
from markets.people.forms import EnterModelsForm
from markets.rounds.rules import checked_rule
from markets.tournaments.forms import entry_field, yes_or_no
from markets.venues.connectors import VENUES
from markets.web.boxes import PercentField
from markets.web.fields import MOMENT_HELP, NumberField, WholeNumberField, show_refusal

PRICES = ("min_price", "max_price")


class RuleForm(EditForm):
    venues = forms.MultipleChoiceField(
        choices=[(kind, venue.name) for kind, venue in VENUES.items()], widget=forms.CheckboxSelectMultiple
    )
    topics = forms.CharField(
        required=False,
        max_length=2000,
        help_text="As the venues name them, with commas between: politics at Polymarket and Kalshi is "
        "politics-default at Manifold. A venue skips any that it lacks. Empty means all.",
    )
    search = forms.CharField(label="Words to search for", required=False, max_length=LONGEST_SEARCH)
    min_volume = NumberField(label="Least volume", help_text="In each venue's own unit: mana, dollars or contracts.")
    min_price = PercentField(label="Lowest price (%)")
    max_price = PercentField(label="Highest price (%)")
    settles_within_days = NumberField(label="Expected to settle within (days)")
    count = WholeNumberField(label="Markets in a round")
    per_event = WholeNumberField(label="At most this many from one event")
    every_days = NumberField(label="A round every (days)")
    hours_to_answer = NumberField(
        label="Entrants get (hours)",
        help_text="No round gives less. Cutting it later takes a full round's public notice.",
    )
    first_round_at = forms.CharField(
        label="Next round",
        required=False,
        max_length=64,
        help_text=f"{MOMENT_HELP} If empty, at once or as already planned.",
    )

    def __init__(self, data: Any = None, current: Rule | None = None) -> None:
        terms = (current or Rule(tuple(VENUES))).to_json()
        terms |= {name: round(terms[name] * 100, 6) for name in PRICES} | {"topics": ", ".join(terms["topics"])}
        shown = {name: f"{value:.12g}" if isinstance(value, float) else value for name, value in terms.items()}
        super().__init__(data, initial=shown, label_suffix="")
        self.is_edit = current is not None

    def clean_topics(self) -> list[str]:
        topics = self.cleaned_data["topics"].replace("|", ",").split(",")
        return [topic.strip() for topic in topics if topic.strip()]

    def clean(self) -> None:
        if not self.errors:
            try:
                terms = {
                    name: value for name, value in self.cleaned_data.items() if name not in ("first_round_at", SEEN)
                }
                self.rule = checked_rule(**terms)
            except Refused as refusal:
                show_refusal(self, refusal)


class BenchmarkForm(forms.ModelForm, EnterModelsForm):
    public = yes_or_no("Who can read it?", "Only people I invite", "Anyone")
    entry = entry_field(required=False)
    field_order = ["title", "slug", "public", "entry", "models", "timezone"]

    class Meta:
        model = Tournament
        fields = ["title", "slug", "public", "timezone"]
        labels = {"slug": "Address"}
        help_texts = {"slug": "Letters, digits and hyphens, such as market-bench. It cannot change later."}
        widgets = {"timezone": forms.TextInput({"data-own-zone": True})}

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        models = self.fields["models"]
        models.label, models.required = "Your models' names, one a line", False
        models.help_text += " You can add more later, but enter the first before anyone forecasts, or none is ranked."

    def clean_entry(self) -> str:
        return self.cleaned_data["entry"] or Tournament.Entry.INVITED

    def clean_models(self) -> list[dict[str, Any]]:
        return super().clean_models() if self.cleaned_data["models"] else []


class PickedRoundForm(forms.Form):
    addresses = forms.CharField(
        label="Markets' addresses",
        max_length=1_000_000,
        widget=forms.Textarea,
        help_text="One on each line. An event's address brings all of its open markets.",
    )
    closes_at = forms.CharField(
        label="Deadline", required=False, max_length=64, help_text=f"{MOMENT_HELP} If empty, as in other rounds."
    )

    def clean_addresses(self) -> list[str]:
        return self.cleaned_data["addresses"].split()
