"""What a board proves, and what it does not, in words for a reader with no statistics."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from textwrap import shorten
from typing import NamedTuple

from markets.domain.revisions import LATEST
from scoring.core.claims.moments import FEWEST_GROUPS
from scoring.core.claims.verdicts import side_of
from scoring.core.figures import number
from scoring.core.outputs import ClaimsBasis, Judgement
from scoring.presenting.blends import adds, blend_sentence
from scoring.presenting.formats import counted, percent_text
from scoring.presenting.naming import organisers_mark, sides_by_name
from scoring.presenting.shapes import AnyStandings, Comparison, NamedEntry, NamedStandings


class Phrases(NamedTuple):
    """A verdict's wording in a table's cell, a report card's heading, and the headline."""

    short: str
    heading: str
    sentence: str


PHRASES = {
    "better": Phrases("Proven better", "Beats {against}: proven", "{who} beats {against} by more than luck explains."),
    "worse": Phrases("Proven worse", "Worse than {against}: proven", "{who} is proven worse than {against}."),
    "ahead": Phrases(
        "Ahead, not proven",
        "Ahead of {against}, but not proven",
        "{who} is ahead of {against}, but that is not proven.",
    ),
    "behind": Phrases(
        "Behind, not proven", "Behind {against}, but not proven", "{who} is behind {against}, but that is not proven."
    ),
    "unclear": Phrases("Could be luck", "Could be luck", "The gap between {who} and {against} could be luck."),
    "too_few": Phrases(
        "Too few to judge",
        "Too few to judge",
        f"A verdict takes {FEWEST_GROUPS} independent questions, so read this as a report.",
    ),
}
# The longest name that a sentence gives in full.
# A model's name, with its prompt, can pass 70 characters and differ from another's only in the middle.
LONGEST_NAME = 120
NO_CLAIM = Phrases("", "Against {against}", "")
EXPLORATION = "This view was not fixed in advance, so it proves nothing: among many views, some look good by chance."
BACKTEST = (
    "These models were asked offline, so their times are not witnessed. "
    "Only a stated knowledge cut-off shows what one could not have known."
)


class Headline(NamedTuple):
    title: str
    detail: str
    notes: tuple[str, ...] = ()


def opponent_of(board: NamedStandings) -> str:
    return board["rules"]["reference"] or "the baseline"


def phrases_for(judged: Judgement) -> Phrases:
    if judged["verdict"] == "unclear":
        return PHRASES[{-1: "ahead", 0: "unclear", +1: "behind"}[side_of(judged)]]
    return PHRASES[judged["verdict"]] if judged["verdict"] else NO_CLAIM


def lapse_note(board: NamedStandings) -> str:
    """Say that proof is not final, if the board is still running."""
    return "" if board.get("finished") else "Until the finish, proof can lapse as more questions resolve."


def is_proven(judged: Judgement | Comparison) -> bool:
    return judged["verdict"] in ("better", "worse")


def has_proof(board: NamedStandings) -> bool:
    return board.get("lead") == "real" or any(map(has_claim, board["entries"]))


def has_claim(entry: NamedEntry) -> bool:
    return is_proven(entry) or adds(entry) or "ahead_of_leader" in entry


def without_old_claims(board: AnyStandings) -> AnyStandings:
    """Return the board without its verdicts, if release 0.1.0 published it.

    That release tested one entrant at one look. Its versions keep their verdicts, but no page calls
    them proof.
    """
    if "claims" in board:
        return board
    shown = copy(board)
    shown["entries"] = [{**entry, "verdict": None} for entry in board["entries"]]
    shown["crowd"] = {**board["crowd"], "verdict": None}
    return shown


def headline(board: NamedStandings, lead: str = "") -> Headline:
    """Answer a board's first question: whether anyone beats its reference or, without one, who leads.

    A given `lead`, such as the winner, always comes first.
    """
    race = race_headline(board, lead)
    ranked = [entry for entry in board["entries"] if entry["rank"]]
    if lead or not (board["rules"]["reference"] and board.get("claims") and ranked):
        return race
    reference = cut_short(opponent_of(board))
    beating = [entry for entry in ranked if entry["verdict"] == "better"]
    adding = [entry for entry in ranked if adds(entry) and entry["verdict"] != "better"]
    has_unranked_proof = board["crowd"].get("verdict") == "better" or any(
        entry["verdict"] == "better" or adds(entry) for entry in board["entries"] if not entry["rank"]
    )
    nobody = "No ranked entrant" if has_unranked_proof else "Nobody"
    if beating:
        title = f"{_first_and_more(beating)} proven to beat {reference}"
    elif adding:
        title = f"{nobody} is proven to beat {reference}, but {_first_and_more(adding)} proven to improve it"
    elif all(entry["verdict"] == "too_few" for entry in ranked):
        return race
    else:
        title = f"{nobody} is proven to beat {reference}{', or to improve it' if 'blend' in ranked[0] else ''}"
    # Improving it while losing to it is the case that most needs saying.
    losing = [entry for entry in adding if number(entry["difference"]) >= 0]
    blends = [blend_sentence(entry, reference, cut_short(entry["forecaster"])) for entry in (losing or adding)[:1]]
    proof = _verdict_sentence(ranked[0], board)
    among = "Among the entrants, " if len(ranked) > 1 else ""
    about_the_race = f"{among}{race.title}. {race.detail.removesuffix(proof)}".strip()
    sentences = [*([proof] if ranked[0]["verdict"] == "better" else []), *blends, about_the_race]
    return Headline(title, " ".join(sentences), race.notes)


def _first_and_more(entries: list[NamedEntry]) -> str:
    first, *others = (cut_short(entry["forecaster"]) + organisers_mark(entry) for entry in entries[:2])
    if len(entries) > 2:
        return f"{first} and {len(entries) - 1:,} more are"
    return f"{first} and {others[0]} are" if others else f"{first} is"


def race_headline(board: NamedStandings, lead: str = "") -> Headline:
    """Say who leads, or open with the given `lead`, and then say whether that means anything."""
    ranked = [entry for entry in board["entries"] if entry["rank"]]
    if not ranked:
        return Headline("Nobody is ranked on this board", "The table gives the reason beside each name.")
    leader, tied = ranked[0], sum(entry["rank"] == 1 for entry in ranked)
    marked = cut_short(leader["forecaster"]) + organisers_mark(leader)
    lead = lead or (f"{marked} leads" if tied == 1 else f"{marked} and {tied - 1:,} more share the lead")
    claims, notes = board.get("claims"), _repeatable_notes(board.get("repeatable"), ranked)
    if any(entry["kind"] == "imported" and "prompt_hash" in entry.get("attributes", ()) for entry in ranked):
        notes = (BACKTEST, *notes)
    if claims is None:
        older = "This version is from an earlier release, whose verdicts did not allow for the whole field and season."
        return Headline(f"{lead} here", EXPLORATION if "claims" in board else older, notes)
    basis = f"{basis_sentences(claims)} {lapse_note(board) if has_proof(board) else ''}".strip()
    notes = (basis, *_unproven_ahead_notes(ranked, opponent_of(board)), *notes)
    verdict = _verdict_sentence(leader, board)
    if len(ranked) == 1:
        return Headline(f"{marked} is the only ranked entrant", verdict, notes)
    ending, reason = _lead_phrases(board, ranked)
    return Headline(f"{lead}, {ending}", f"{reason} {verdict}".strip(), notes)


def cut_short(name: str) -> str:
    """Drop the middle of a long name, since models' names often differ only at the end."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def second_sentence(board: NamedStandings) -> str:
    """Follow the headline's title where there is no room for its detail.

    That is who leads, if the title is about the reference, and else what is proven of the leader, if anything is.
    """
    race = race_headline(board)
    if race.title != headline(board).title:
        return f"{race.title}."
    leader = next((entry for entry in board["entries"] if entry["rank"]), None)
    return _verdict_sentence(leader, board) if leader and is_proven(leader) else ""


def _verdict_sentence(entry: NamedEntry, board: NamedStandings) -> str:
    return phrases_for(entry).sentence.format(who=cut_short(entry["forecaster"]), against=cut_short(opponent_of(board)))


def _lead_phrases(board: NamedStandings, ranked: list[NamedEntry]) -> tuple[str, str]:
    contenders = sum(entry["contender"] for entry in ranked)
    if ahead := [cut_short(entry["forecaster"]) for entry in ranked if entry.get("ahead_of_leader")]:
        who = f"{ahead[0]} is" if len(ahead) == 1 else f"{ahead[0]} and {len(ahead) - 1:,} more are"
        return (
            f"but {who} proven ahead on the questions that both answered",
            "So the lead comes from questions that only one of them answered, and is not real.",
        )
    if board["lead"] == "real":
        rival = "rival" if len(ranked) == len(board["entries"]) else "ranked rival"
        return "and the lead is real", f"Every {rival} is behind by more than luck explains."
    if board["lead"] == "too_few" and board["finished"]:
        return "but on too few questions to mean much", ""
    if board["lead"] == "too_few":
        return "but it is too early to mean much", ""
    if contenders > 1:
        return "but it could be luck", f"{contenders:,} of {len(ranked):,} entrants could still be the best."
    return "but the lead is not proven", "No rival looks close, but proof takes more."


def basis_sentences(claims: ClaimsBasis) -> str:
    when = "at the finish" if claims["method"] == "finished" else "however often you look"
    questions = counted(claims["questions"], "question")
    if claims["groups"] < claims["questions"]:
        questions += f" in {counted(claims['groups'], 'independent group')}"
    text = f"Verdicts rest on {questions}, and allow for the whole field, {when}."
    more, another = " more", "Another"
    if not claims["questions"]:
        text, more = "No question counts towards a verdict yet.", ""
        another = another if claims["not_due"] else "The first"
    if claims["not_due"]:
        text += (
            f" {claims['not_due']:,}{more} ended early, and will count only from their scheduled end: a yes tends to "
            "arrive sooner than a no, so counting them now would flatter anyone who says yes."
        )
    if claims["held_back"]:
        text += f" {another} {claims['held_back']:,} will count once the overdue questions are resolved."
    if not_final := claims.get("not_final"):
        text += f" {counted(not_final, 'scored outcome')} may still be revised, and will count once final."
    if claims.get("revisions") == LATEST:
        text += " Claims rest on outcomes that may be revised."
    return text


def _unproven_ahead_notes(ranked: list[NamedEntry], against: str) -> tuple[str, ...]:
    """Explain the first case in which a larger gain is unproven beside a smaller, proven one."""
    proven = [entry for entry in ranked if entry["verdict"] == "better"]
    if not proven:
        return ()
    least = max(proven, key=lambda entry: number(entry["difference"]))
    for entry in ranked:
        if entry["verdict"] == "unclear" and number(entry["difference"]) < number(least["difference"]):
            first, second = cut_short(entry["forecaster"]), cut_short(least["forecaster"])
            return (
                f"{first} is further ahead of {against} than {second}, yet only {second} is proven better. "
                "Proof weighs a gain against how far luck could swing it. Bolder forecasts would have lost more on a "
                "miss, so they take more questions to prove, as do uneven results.",
            )
    return ()


def _repeatable_notes(repeatable: float | None, ranked: list[NamedEntry]) -> tuple[str, ...]:
    if repeatable is None:
        return ()
    if repeatable < 0.05:
        return ("Luck alone could explain the spread between the entrants.",)
    share = "Nearly all" if repeatable > 0.95 else f"About {repeatable:.0%}"
    note = f"{share} of the spread between the entrants would show again on as many new questions."
    # A few who are far behind can make most of the spread, while the rest cannot be told apart.
    if repeatable > 0.5 and sum(entry["contender"] for entry in ranked) > len(ranked) / 2:
        note += " That describes the whole field, and does not settle the order at the top."
    return (note,)


def baseline_note(board: NamedStandings, baselines: Iterable[tuple[bool, str]]) -> str:
    """Say what the board measures everyone against.

    `baselines` says, for each scored question, whether one was stated and where it came from.
    """
    if board["baseline"]["score"] is None:
        return ""
    if reference := board["rules"]["reference"]:
        text, coverage = (
            f"Everyone is measured against {reference}, the reference forecaster.",
            board.get("reference_coverage", 1),
        )
        if coverage < 1:
            text += (
                f" It covers {percent_text(coverage)} of the scored time, and differences and verdicts use only that. "
                "In its score, and so in skill, the baseline stands in for the rest."
            )
        return text
    sources = Counter(source if is_stated else None for is_stated, source in baselines)
    coin_flips = sources.pop(None, 0)
    stated = "a forecast fixed in advance"
    if len(sources) == 1 and (source := next(iter(sources))):
        stated += f" (“{shorten(source, 120, placeholder='…')}”)"
    if not coin_flips:
        return f"The baseline is {stated} for each question."
    if not sources:
        return "The baseline is a coin flip, which is easy to beat."
    return (
        f"The baseline is a coin flip, which is easy to beat, on {counted(coin_flips, 'question')}, "
        f"and {stated} on {sources.total():,}."
    )


def comparison_headline(compared: Comparison, board: NamedStandings) -> Headline:
    first, second = compared["forecasters"]
    if compared["verdict"] == "not_comparable":
        return Headline(f"{first} and {second} are not comparable: they have no scored question in common.", "")
    shared = f"{counted(compared['overlap'], 'question')} that both answered"
    scope = f"This uses only the {shared}, and only this pair."
    if compared["verdict"] is None:
        return Headline(f"{first} against {second}", f"{scope} This board makes no claims.")
    side, known = side_of(compared), sides_by_name(board)
    one, other = known[first], known[second]
    if (one.is_opponent or other.is_opponent) and (judged := one.judged or other.judged):
        side = side_of(judged) if other.is_opponent else -side_of(judged)
        scope = (
            f"That is the board's verdict, which allows for the whole field and for skipped questions. "
            f"The figures here use only the {shared}."
        )
    else:
        scope += (
            " The board allows for the whole field and for skipped questions, "
            "so it can still star someone who loses here."
        )
        if not compared["claimed_on"]:
            scope += " None of those questions counts towards a verdict yet."
        elif compared["claimed_on"] < compared["overlap"]:
            scope += f" The verdict rests on the {compared['claimed_on']:,} of them that count so far."
    ahead, behind = (second, first) if side > 0 else (first, second)
    unproven = f"{ahead} is ahead of {behind}, but that is not proven."
    title = {
        "too_few": f"There is too little to judge between {first} and {second}.",
        "unclear": unproven if side else f"The gap between {first} and {second} could be luck.",
        "better": f"{first} beats {second} by more than luck explains.",
        "worse": f"{second} beats {first} by more than luck explains.",
    }[compared["verdict"]]
    return Headline(title, f"{scope} {lapse_note(board) if is_proven(compared) else ''}".strip())
