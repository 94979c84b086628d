"""A board's rules in plain sentences, made from its own settings so that the two cannot drift apart."""

import math
from collections import Counter

from scoring.core.metrics.transforms import LOWEST_LOGGED
from scoring.core.rules import Horizon, Rules
from scoring.core.standings.adjusted import MIN_ANSWERED_WITHOUT_RULE
from scoring.presenting.claims import phrases_for
from scoring.presenting.formats import counted
from scoring.presenting.shapes import NamedEntry, NamedStandings

LEFT_OUT = {
    "other_tag": "Lacks a tag that this board selects by",
    "unresolved": "Not resolved yet",
    "annulled": "Annulled",
    "disputed": "The outcome is disputed",
    "other_type": "A type of question that this metric does not score",
    "no_baseline": "The baseline's forecaster skipped it",
    "level_missing": "Does not ask for this board's interval",
    "zero_weight": "Weight 0: for practice or tuning",
    "horizon_outside_window": "Not open at the moment this board scores",
    "known_before_horizon": "Known before the time this board scores",
    "no_price": "The reference had no price at the time this board scores",
    "not_common": "Not answered by every entrant",
}

UNRANKED = {
    "organiser": "Organiser, not competing",
    "secondary_bot": "Not its owner's primary bot",
    "late_model": "A model, in a tournament that had none at its first forecast",
    "disqualified": "Disqualified",
    "market": "Market price",
    "low_coverage": "Answered too little to be ranked",
    "not_linked": "Shares no chain of questions with the main field",
    "no_baseline": "No baseline to rank against",
}

TEAM_UNRANKED = {
    "no_forecast": "No scored forecast counts for it",
    "low_coverage": UNRANKED["low_coverage"],
    "no_baseline": UNRANKED["no_baseline"],
}

TEAM_CAVEAT = "The order of teams proves nothing: any gap could be luck, and a small team swings more than a large one."
CLAIMED_PRICES = (
    "In a round, the market's price is the last at or before the deadline, read afterwards from the venue's history: "
    "its time is claimed, not witnessed."
)
MODELS_COMPETE = (
    "Models that the organiser runs are ranked. So forecasts are sealed from organisers too, until a question closes."
)
BINS_OVERLAP = (
    "A question counts in every bin that one of its updates or options fell in, so the counts can add up to more than "
    "the questions answered."
)
HYPOTHETICAL_GROWTH = (
    "Growth is hypothetical: the typical return per question of a Kelly bettor at the reference's prices, before fees "
    "and spreads. Nobody made those bets, and it ranks nobody."
)


def why_unranked(entry: NamedEntry, board: NamedStandings) -> str:
    covered, needed = entry.get("active_coverage", 1), board["rules"].get("min_active_coverage", 0)
    if entry["unranked"] == "low_coverage" and round(covered - needed, 12) < 0:
        # Rounded down, so that falling just short does not read as enough.
        percent = math.floor(round(covered * 100, 9))
        return f"Answered {percent}% of the questions while taking part; a rank takes {needed * 100:g}%"
    if entry["unranked"] == "low_coverage" and (lacking := entry.get("answers_needed")):
        return f"Needs {counted(lacking, 'more independent answer')} to be ranked"
    return UNRANKED[entry["unranked"]] if entry["unranked"] else ""


def standing_text(entry: NamedEntry, board: NamedStandings) -> str:
    """Give an entrant's verdict, and why they are unranked if they are."""
    return ". ".join(filter(None, [phrases_for(entry).short, why_unranked(entry, board)]))


def cutoff_verb(entry: NamedEntry) -> str:
    """Return the verb for the outcomes before a model's cut-off, some of which may have no time of their own."""
    return "may have resolved" if entry.get("before_cutoff_undated") else "resolved"


def board_title(rules: Rules) -> str:
    scale = " on a log scale" if rules.is_transformed else ""
    title = f"{rules.scoring_rule.title}{scale}, {horizon_name(rules.timing)}"
    return f"{' + '.join(rules.tag)}: {title}" if rules.tag else title


def loss_sentences(rules: Rules) -> str:
    sentences = rules.scoring_rule.sentences(rules)
    if not rules.is_transformed:
        return sentences
    return (
        f"{sentences} Every forecast, baseline and outcome x is first replaced by log(1 + x), so that errors count "
        f"in proportion to size. Below {LOWEST_LOGGED}, that curve is continued so that every loss is finite."
    )


def clipping_sentences(board: NamedStandings) -> str:
    """Give a log board's base, its clip and how many forecasts that moved. Other boards get ""."""
    rules = Rules.from_json(board["rules"])
    if rules.metric != "log":
        return ""
    clipped = counted(sum(entry["clipped"] for entry in board["entries"]), "forecast")
    return loss_sentences(rules) + ("" if rules.clip is None else f" That clipped {clipped}.")


def horizon_name(horizon: Horizon) -> str:
    if horizon.anchor == "window":
        return "whole window"
    if not horizon.count:
        return "at the deadline" if horizon.anchor == "close" else "at opening"
    unit = {"h": "hour", "d": "day"}[horizon.unit] + ("" if horizon.count == 1 else "s")
    return f"{horizon.count} {unit} {'before the deadline' if horizon.anchor == 'close' else 'after opening'}"


def horizon_sentences(rules: Rules) -> str:
    late = "Forecasts made once the outcome was knowable, or after the deadline, do not count."
    if rules.timing.anchor == "window":
        return (
            "The loss is averaged over the time a question was open, so being right early counts. A question "
            f"that is settled early keeps only the share of its weight that had run. {late}"
        )
    return (
        f"Only the forecast standing {horizon_name(rules.timing)} is scored. A question that was not open "
        f"then, or was already settled, is left out for everyone. {late}"
    )


def missing_sentences(rules: Rules) -> str:
    stand_in = "Wherever an entrant had no forecast, the question's baseline stands in"
    text = {
        "baseline": f"Everyone is scored on every question. {stand_in}, so skipping cannot beat the baseline.",
        "common": f"Only questions that every ranked entrant answered are scored. {stand_in}.",
        "adjusted": _adjusted_sentences(rules),
    }[rules.missing]
    if rules.needs_price:
        text += " A question on which the reference had no price is left out for everyone."
    if rules.tag:
        text = f"This board has only the questions tagged {' and '.join(f'“{tag}”' for tag in rules.tag)}. {text}"
    if rules.min_coverage:
        verb = "answer" if rules.numeric else "cover"
        text += f" Entrants who {verb} less than {rules.min_coverage * 100:g}% are listed but not ranked."
    return text


def _adjusted_sentences(rules: Rules) -> str:
    method = (
        "each score is the reference's, plus how much more or less the entrant lost than the reference"
        if rules.needs_price
        else "each loss is fitted as the entrant's skill plus the question's difficulty"
    )
    text = (
        f"Scores are estimates. Entrants took part at different times, so {method}, from their first answer to their "
        "last. Within that time, the baseline fills their gaps. To be ranked takes "
    )
    if rules.min_answered is None:
        text += f"{MIN_ANSWERED_WITHOUT_RULE} independent answers, or half as many as the busiest entrant has."
    else:
        text += (
            f"{counted(rules.min_answered, 'independent answer')}, so that nobody leads by stopping after a lucky run. "
            "For those still playing in the last tenth of the questions, half the busiest entrant's count is enough."
        )
    if rules.min_active_coverage:
        text += (
            f" A rank also takes answering {rules.min_active_coverage * 100:g}% of the questions that opened in that "
            "time, so that nobody ranks on the baseline's work."
        )
    return text


def baseline_sentences(reference: str | None) -> str:
    if reference:
        return (
            f"Skill is 1 − score ÷ the score of “{reference}”, the reference forecaster, who is not ranked. "
            "Differences and verdicts use only the questions and time that it covered."
        )
    return (
        "Each question's baseline is fixed before anyone forecasts it. Skill is 1 − score ÷ the baseline's "
        "score: above 0% beats the baseline, and 100% is perfect."
    )


def rule_paragraphs(rules: Rules, reference: str | None, is_against_a_market: bool) -> list[tuple[str, str]]:
    prices = f" {CLAIMED_PRICES}" if rules.needs_price and is_against_a_market else ""
    return [
        (
            "The score",
            f"{loss_sentences(rules)} A score is the weighted mean of these losses: lower is better.",
        ),
        ("Same horizon", horizon_sentences(rules)),
        ("Same questions", missing_sentences(rules)),
        ("The baseline", baseline_sentences(reference) + prices),
    ]


def why_empty(reasons: Counter[str]) -> str:
    """Explain why a board has no entries, from its reasons for leaving questions out."""
    if reasons["not_common"]:
        return (
            f"It scores only questions that every entrant answered, and none of the {reasons['not_common']:,} "
            "resolved so far was."
        )
    passed_over = {reason: count for reason, count in reasons.items() if reason != "unresolved"}
    text = "Scores appear once someone has forecast a question that it scores, and that question has resolved."
    if passed_over:
        text += f" It leaves out {counted(sum(passed_over.values()), 'question')}, for the reasons given below."
    return text
