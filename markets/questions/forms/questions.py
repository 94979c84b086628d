from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils import timezone

from markets.domain.errors import Refused
from markets.domain.phrases import edges_as_typed
from markets.domain.terms import TERM_NAMES, TYPED_TIMES, Terms
from markets.domain.times import as_typed, read_moment
from markets.domain.types import BINARY, ORDERED, QUANTILE_TYPES, TYPES
from markets.domain.types.ordered import MOST_OPTIONS, even_edges, read_edges
from markets.models import Question, Tournament
from markets.web.boxes import AmountField
from markets.web.fields import (
    MOMENT_HELP,
    EdgesField,
    LabelsField,
    NumberField,
    NumbersField,
    ShareField,
    SharesField,
    WholeNumberField,
    in_plain_digits,
    read_list,
)


def help_with_zone(help_text: str, tournament: Tournament) -> str:
    """Return a field's help text with the tournament's time zone named."""
    without_zone = help_text.replace(", in the tournament's time zone", "")
    return f"{without_zone} Times are in {tournament.timezone}."


class QuestionForm(forms.ModelForm):
    type = forms.ChoiceField(choices=[(name, kind.description) for name, kind in TYPES.items()], required=False)
    options = LabelsField(required=False, help_text="Such as home | draw | away. For an ordered question, low to high.")
    edges = EdgesField(
        required=False,
        help_text="For an ordered question, in place of options: 10 | 20 | 30, or dates. A value on an edge belongs "
        "to the option below it, and a date alone is the end of that day.",
    )
    quantiles = SharesField(required=False, help_text="If empty, 0.05 | 0.95, which is a 90% range.")
    baseline = NumbersField(
        required=False,
        help_text="The forecast to beat, which also stands in for missing ones: 30% or 0.3, or 45% | 25% | 30%. "
        "If empty, a coin flip. A numeric question needs one.",
    )
    tags = LabelsField(required=False, help_text="Topics to break scores down by: economy | europe.")
    release_at = forms.CharField(
        label="Hidden until",
        required=False,
        max_length=64,
        help_text="To schedule it, give a date or time. Until then only organisers see it, and you can edit it.",
    )
    opens_at = forms.CharField(
        required=False, max_length=64, help_text=f"When scoring starts. {MOMENT_HELP} If empty, at its first forecast."
    )
    closes_at = forms.CharField(
        label="Deadline", max_length=64, help_text=f"{MOMENT_HELP} A date alone means the end of that day."
    )
    due_at = forms.CharField(
        label="Answer due",
        max_length=64,
        required=False,
        help_text="Only if that is after the deadline, as for “by June?” with forecasts until March. Until then, an "
        "early outcome is scored, but proves nothing about anyone.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            tournament = self.instance.tournament
            self.name_zone(tournament)
            self.initial["edges"] = edges_as_typed(self.instance.terms)
            for name in TYPED_TIMES:
                self.initial[name] = as_typed(getattr(self.instance, name), name, tournament.zone)

    def name_zone(self, tournament: Tournament) -> None:
        for name in self.fields.keys() & TYPED_TIMES:
            field = self.fields[name]
            field.help_text = help_with_zone(str(field.help_text), tournament)

    def clean_type(self) -> str:
        return self.cleaned_data["type"] or BINARY.name

    def clean_baseline(self) -> list[float]:
        parts = self.cleaned_data["baseline"]
        if self.data.get("type") in QUANTILE_TYPES:
            # Here a percent sign is only the unit.
            return read_list(AmountField(unit=self.data.get("unit") or "%"), parts)
        if any(part.endswith("%") for part in parts):
            parts = [f"{part.removesuffix('%')}%" for part in parts]
        return read_list(ShareField(), parts)


class NewQuestionForm(QuestionForm):
    """The site's form for a new question, which folds away the less usual fields."""

    ESSENTIAL = [
        "title",
        "criteria",
        "closes_at",
        "release_at",
        "source_name",
        "source_url",
        "baseline",
        "baseline_source",
    ]
    KIND = ["type", "options", "unit"]
    RANGE = ["range_from", "range_to", "bins", "edges"]
    QUANTILES = ["quantiles", "scale"]
    FURTHER = [
        "source_instructions",
        "source_fallback",
        "opens_at",
        "due_at",
        "weight",
        "weight_reason",
        "group",
        "tags",
    ]
    USUAL: dict[str, list] = {"type": [BINARY.name], "weight": [1, "1", "1.0"]}

    range_from = forms.CharField(
        label="From",
        required=False,
        max_length=64,
        help_text="A number or a date. For whole numbers, halves such as 0.5 keep each one inside a bin.",
    )
    range_to = forms.CharField(label="To", required=False, max_length=64)
    bins = WholeNumberField(
        label="Number of bins",
        required=False,
        min_value=1,
        max_value=MOST_OPTIONS - 2,
        help_text="The range is cut into equal bins. One more option lies below it, and one above.",
    )

    class Meta:
        model = Question
        # Times stay text for the service to read. The model would refuse "tomorrow".
        fields = [name for name in TERM_NAMES if name not in ("key", *TYPED_TIMES)]
        labels = {"title": "Question"}
        field_classes = {"weight": NumberField, "scale": NumberField}

    def __init__(self, tournament: Tournament, data: QueryDict | None = None, original: Question | None = None) -> None:
        super().__init__(data, initial=_initial_for_copy(original) if original else None)
        self.fields["opens_at"].help_text += " It stays hidden until it opens, unless you give an earlier time above."
        self.name_zone(tournament)
        self.zone = tournament.zone
        self.labels: tuple[str, ...] = ()

    def clean(self) -> None:
        values = self.cleaned_data
        values["type"] = values.get("type") or BINARY.name
        try:
            values["release_at"] = values.get("release_at") or self._later_opening()
            values["edges"] = self._edges()
            if values["edges"]:
                # Someone who gave a range, and left the type as it was, means an ordered question.
                values["type"] = ORDERED.name if values["type"] == BINARY.name else values["type"]
                terms = Terms(
                    "", type=ORDERED.name, edges=tuple(values["edges"]), unit=values.get("unit", ""), zone=self.zone
                )
                ORDERED.check_terms(terms)
                self.labels = ORDERED.labels(terms)
        except Refused as refusal:
            is_about_range = refusal.field == "edges" and values.get("range_to")
            self.add_error("range_to" if is_about_range else refusal.field, refusal.message)

    def clean_range_from(self) -> str:
        return in_plain_digits(self.cleaned_data["range_from"], [self.data.get("range_to", "")])

    def clean_range_to(self) -> str:
        return in_plain_digits(self.cleaned_data["range_to"], [self.data.get("range_from", "")])

    def draft(self) -> dict[str, Any]:
        terms = {name: value for name, value in self.cleaned_data.items() if name in TERM_NAMES}
        return terms | {"release_at": self.cleaned_data["release_at"]}

    def keep_only_range_errors(self) -> None:
        """Drop the errors of every field but the range's.

        Looking at the options is no attempt to save, so the rest of the form may still be empty.
        """
        for name in [name for name in self.errors if name not in (*self.RANGE, "unit")]:
            del self.errors[name]

    def sections(self) -> list["Section"]:
        headed = [
            ("", self.ESSENTIAL),
            ("Not yes or no? Choose a type", self.KIND),
            ("How many, or when? Give a range", self.RANGE),
            ("A number forecast as a range", self.QUANTILES),
            ("More settings", self.FURTHER),
        ]
        return [
            Section(heading, [self[name] for name in names], any(map(self._is_in_use, names)), names is self.RANGE)
            for heading, names in headed
        ]

    def _is_in_use(self, name: str) -> bool:
        """Say whether a field has an error or an unusual value, and so must not be folded away."""
        return name in self.errors or self[name].value() not in ("", None, *self.USUAL.get(name, ()))

    def _later_opening(self) -> str:
        opening = self.cleaned_data.get("opens_at", "")
        return opening if opening and read_moment(opening, "opens_at", self.zone) > timezone.now() else ""

    def _edges(self) -> list[float | str]:
        low, high, bins, edges = (self.cleaned_data.get(name) for name in self.RANGE)
        if not (low or high or bins) or any(name in self.errors for name in self.RANGE):
            return read_edges(edges or (), self.zone)
        if edges:
            raise Refused("bins", "Give a range and a number of bins, or edges, but not both.")
        if not (low and high and bins):
            raise Refused("bins", "Give both ends of the range, and the number of bins.")
        return even_edges(low, high, bins, self.zone)


def _initial_for_copy(original: Question) -> dict[str, Any]:
    """Return the initial values for a copy of a question, less any times that have passed."""
    now, zone = timezone.now(), original.tournament.zone
    times = {name: getattr(original, name) for name in TYPED_TIMES}
    terms = {name: getattr(original, name) for name in NewQuestionForm.Meta.fields}
    terms["edges"] = edges_as_typed(original.terms)
    if original.round:
        # The copy was not drawn, so it must not be scored as part of the round.
        terms["tags"] = [tag for tag in original.tags if tag != original.round.tag]
    return terms | {name: as_typed(time, name, zone) for name, time in times.items() if time and time > now}


class Section(NamedTuple):
    heading: str
    fields: list[forms.BoundField]
    is_open: bool
    makes_edges: bool
