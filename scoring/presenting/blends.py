"""Whether an entrant echoes the reference or adds to it, in words for a reader with no statistics."""

from scoring.core.figures import number
from scoring.core.outputs import Entry
from scoring.presenting.formats import NONE, percent_text, points_text
from scoring.presenting.shapes import NamedEntry

# Gaps between probabilities. Rounding a price to the nearest 5% moves it by 1.25 points on average.
ECHO, CLOSE = 0.02, 0.05
BLEND_MEANING = (
    "A forecaster can lose to the reference and still improve it, if a blend of the two would have scored better than "
    "the reference alone. The share is the forecaster's part in the best such blend. It ranks nobody, and does not "
    "show private knowledge: a stale or miscalibrated reference can be improved without any."
)


def adds(entry: Entry) -> bool:
    return "blend" in entry and entry["blend"]["verdict"] == "adds"


def is_echo(entry: NamedEntry) -> bool:
    distance = entry.get("distance")
    return distance is not None and distance < ECHO


def echo_sentence(distance: float, reference: str) -> str:
    manner = "echo" if distance < ECHO else "stay close to" if distance < CLOSE else "do not echo"
    return f"These forecasts {manner} {reference}: on average they lie {points_text(distance)} points from it."


def blend_verdict_text(entry: NamedEntry) -> str:
    """Answer "does it improve the reference?" for a table's cell."""
    verdict = entry["blend"]["verdict"] if "blend" in entry else None
    if verdict != "adds" and is_echo(entry):
        return "Only echoes it"
    return {"adds": "Yes, proven", "unclear": "Not proven", "too_few": "Too few to judge", None: ""}[verdict]


def blend_share_text(entry: NamedEntry) -> str:
    """Give the entrant's share of the best blend. That of an echo is noise, magnified, and is left out."""
    weight = entry["blend"]["weight"] if "blend" in entry else None
    if weight is None or (is_echo(entry) and not adds(entry)):
        return NONE
    return "all, or more" if weight > 1 else "none" if weight <= 0 else percent_text(weight)


def blend_sentence(entry: NamedEntry, reference: str, name: str = "") -> str:
    """Say whether an entrant beats or improves the reference. Without a `name`, the sentence has no subject."""
    if "blend" not in entry:
        return ""
    verdict, best = entry["blend"]["verdict"], _best_blend(entry, reference)
    if verdict == "adds":
        opening = f"is not proven to beat {reference}, but improves it"
        if entry["verdict"] == "better":
            opening = f"beats {reference}, and improves it"
        elif number(entry["difference"]) >= 0:
            opening = f"does not beat {reference}, but improves it"
        text = f"{opening}: {best}."
    elif is_echo(entry):
        text = f"only echoes {reference}, so a blend of the two would change next to nothing."
    elif not best or verdict == "too_few":
        return ""
    elif verdict is None:
        return f"Here, {best}."
    else:
        text = f"is not proven to improve {reference}. So far {best}, which could be luck."
    return f"{name} {text}" if name else text[0].upper() + text[1:]


def _best_blend(entry: NamedEntry, reference: str) -> str:
    weight, this = entry["blend"]["weight"], f"this {'model' if entry['kind'] in ('model', 'bot') else 'forecaster'}"
    if weight is None:
        return ""
    if weight > 1:
        return f"the best blend goes even further from {reference} than {this} does"
    if weight <= 0:
        return f"the best blend takes nothing from {this}"
    return f"the best blend is {percent_text(weight)} {this}"
