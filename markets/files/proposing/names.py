"""Proposes what a known header is enough for: a question's terms, the parts of a forecast, and the details."""

from markets.domain.attributes import HEADER_PREFIX, known_attribute
from markets.domain.types import TYPES
from markets.files.assembling.questions import read_type_name
from markets.files.attributes import attributes_by_forecaster
from markets.files.errors import Choice
from markets.files.mapping import ATTRIBUTE, EVIDENCE, IN_PERCENT, PARTS, PERSON, QUESTION_COLUMNS
from markets.files.proposing.column import SMALL, Column
from markets.files.proposing.draft import Draft, Guesses, assign, certain, listed

TERMS = tuple(role for role in QUESTION_COLUMNS if role not in ("outcome", "title"))
ONLY_OF_NUMBERS = ("unit", "scale", "quantile", "lower", "upper", "level")


def guess_marked_attributes(draft: Draft) -> Guesses | None:
    """Take the columns that are marked as attributes first, so that no later step reads more into them."""
    if not any(each.role == "forecaster" for each in draft.columns):
        return None
    marked = [each for each in draft.free_beside_forecasts if each.header.startswith(HEADER_PREFIX)]
    return certain(assign(ATTRIBUTE, marked))


def guess_named_roles(draft: Draft) -> Guesses | None:
    settings = []
    for role in (each for each in (*TERMS, *PARTS) if not draft.mapping[each]):
        named = [each for each in draft.free if each.role == role and _fits(draft, each, role)]
        own = [each for each in named if not each.is_in_questions]
        named = own if role in PARTS else [each for each in named if each.is_in_questions] or own
        firmest = [each for each in named if each.firmness == max(other.firmness for other in named)]
        if role not in ("tags", "unit") and any(not each.cells.equals(firmest[0].cells) for each in firmest):
            choices = [Choice(f"If the {role} is '{each.header}'", assign(role, [each])) for each in firmest]
            return Guesses(choices, f"the columns {listed(firmest)} could each be the {role}.")
        settings += assign(role, firmest[:1])
    return certain(settings)


def _fits(draft: Draft, column: Column, role: str) -> bool:
    """Return whether a column's values fit the role that its header is known for.

    Our own headers are mostly taken at their word, so that a mistake in their cells is reported.
    """
    roles = {each.role for each in draft.free}
    has_chances = any(each.role == "forecast" or (each.is_fractions and not each.role) for each in draft.free)
    if (
        has_chances
        and role in ONLY_OF_NUMBERS
        and draft.outcome
        and draft.outcome.is_yes_or_no
        and roles.isdisjoint(["type", "edges"])
    ):
        # Here a low and a high are a day's prices, and units are a stake, unless only a few rows have them.
        return 0 < len(column.filled) < (1 - draft.outcome.share_of_yes_or_no) * len(column.cells) + 1
    if role == "options" and "option" in roles:
        # Beside a row for each option, this may describe them in prose.
        return column.share(r"\||^\[") > 0
    if not len(column.filled) or (column.name == role and role not in ("type", "level")):
        return True
    if role == "type":
        return any(read_type_name(text) in TYPES for text in column.filled.unique())
    return column.is_dates if role.endswith("_at") else column.is_numeric or role not in ("level", "quantile")


def guess_details(draft: Draft) -> Guesses:
    """Propose what moves no rank, or is plain from the cells: wording, reasoning, attributes and percent signs."""
    mapping, own = draft.mapping, draft.free_beside_forecasts
    titles = [each for each in draft.free if each.role in ("title", "question") and not each.name.endswith("_id")]
    found = {"title": sorted(titles, key=lambda each: (each.role != "title", -each.firmness))[:1]}
    # In a sheet or a form, a note on a row is nobody's reasoning. Beside forecasts, evidence may be private.
    if draft.has_forecasts and not mapping.shape.endswith(("per forecaster", "per question")):
        found["rationale"] = [each for each in own if each.role == "rationale"][:1]
    if mapping["outcome"]:
        asking = [each for each in draft.free if each.is_in_questions or not draft.has_forecasts]
        found[EVIDENCE] = [each for each in asking if each.name == EVIDENCE][:1]
    attributes = []
    if len(people := draft.of("forecaster")) == 1 and not draft.told[ATTRIBUTE]:
        described = [each for each in own if known_attribute(each.header)]
        attributes = [each for each in described if attributes_by_forecaster(people[0].cells, each.cells)]
    if (mapping[PERSON] or len(mapping["forecast"]) > 1) and not mapping.options.probabilities:
        # One person types 80, and another 0.8. Small numbers may be odds, and are left to be asked about.
        bare = [each for each in draft.forecasts if not each.has_percent_signs]
        with_fractions = [each for each in bare if ((each.numbers > 0) & (each.numbers < 1)).any()]
        found[IN_PERCENT] = [
            each for each in bare if with_fractions and each.top > SMALL and each not in with_fractions
        ]
    details = [each for role in found if not mapping[role] for each in assign(role, found[role])]
    return certain([*details, *assign(ATTRIBUTE, attributes)])
