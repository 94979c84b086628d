"""Six things that a sceptic should ask of any board, answered from the tournament's own records."""

from collections.abc import Mapping
from typing import NamedTuple

from scoring.core.rules import Rules
from scoring.presenting import formats, wording
from scoring.presenting.shapes import PublishedStandings


class Check(NamedTuple):
    question: str
    answer: str
    caveats: list[str]


def six_checks(standings: PublishedStandings, is_against_a_market: bool, facts: Mapping[str, int]) -> list[Check]:
    """Answer the six questions. `facts` count the tournament's questions of each kind that calls for a caveat."""
    rules, entries = Rules.from_json(standings["rules"]), standings["entries"]
    imported, reference = standings["imported"], standings["rules"]["reference"]

    def counted(**caveats: str) -> list[str]:
        return [f"{text}: {formats.counted(facts[fact], 'question')}." for fact, text in caveats.items() if facts[fact]]

    def given(*caveats: tuple[object, str]) -> list[str]:
        return [text for applies, text in caveats if applies]

    # Only a tournament can freeze anything. Files can be edited and published again.
    is_from_files = not standings["tournament"]
    gaps = sum(entry["coverage"] < 1 for entry in entries)
    weights = f"{facts['weighted']:,} of the questions have a weight other than 1 or 0, each with a public reason."
    return [
        Check(
            "Same question and resolution rules?",
            "Every entrant is scored on the same wording and outcome of each question."
            if is_from_files
            else "A question's wording, criteria and source freeze at its first forecast. Every later clarification "
            "and resolution is dated and kept on its page.",
            given((is_from_files, "They come from files, and this site cannot show whether those were edited."))
            + counted(no_criteria="No stated criteria", no_source="No stated source")
            + counted(amended="Clarified or extended", corrected="Resolved more than once")
            + given((standings["organisers_compete"], "Organisers, who decide outcomes, also compete."))
            + given((standings["models_compete"], wording.MODELS_COMPETE)),
        ),
        Check(
            "Same horizon?",
            wording.horizon_sentences(rules),
            counted(no_deadline="No deadline, so the last forecast stands throughout")
            + given((imported, "Some forecasts were imported: their times are claimed, not witnessed."))
            + given((rules.needs_price and is_against_a_market, wording.CLAIMED_PRICES)),
        ),
        Check(
            "Same cases, with gaps disclosed?",
            f"{wording.missing_sentences(rules)} Questions scored: {standings['questions']['scored']:,}. Left out, "
            f"each with its reason under the board: {len(standings['questions']['excluded']):,}. Entrants with "
            f"gaps: {gaps:,} of {len(entries):,}.",
            given((standings["provisional"], "Not every question is settled, and early yeses arrive first.")),
        ),
        Check(
            "Arithmetic and weights stated?",
            f"{wording.loss_sentences(rules)} {weights if facts['weighted'] else 'Every weight is 1 or 0.'}",
            [],
        ),
        Check(
            "Tuning kept apart from testing?",
            (
                "The rules were chosen by whoever published this site."
                if is_from_files
                else "The boards' rules freeze at the first forecast that counts."
            )
            + " Questions for practice or tuning have weight 0 and are never scored; "
            f"this tournament has {facts['practice']:,}.",
            given(
                (
                    standings["after_the_fact"],
                    "This board was added after forecasting began, so it may suit someone's results.",
                ),
                (imported, "For imported forecasts, this site cannot show that the rules came first."),
            ),
        ),
        Check(
            "Reference fixed in advance?",
            wording.baseline_sentences(reference),
            (
                []
                if rules.numeric or reference
                else counted(coin_flip="No pre-set reference, so a coin flip, which is easy to beat")
            )
            + given((imported, "Imported baselines are as the file gave them.")),
        ),
    ]
