"""A bundle's rounds: repeating each draw, and checking that a later bundle keeps them."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from markets.domain.errors import Refused
from markets.domain.history import LONGEST_WAIT
from markets.domain.rounds import DEADLINE_STEP, Candidate, Rule, StatedRule, draw, hours_phrase, least_time, round_name
from markets.domain.times import iso
from markets.files.bundle import ROUNDS, Mismatch, read_moment, well_formed
from markets.files.dataset import QuestionRow
from scoring.audit.opened_bundle import OpenedBundle

FIRST_FORMAT_WITH_NOTICE = 3


class RoundHistory:
    """A bundle's rules by number, and its rounds by name.

    A tournament that has had neither has no file of rounds.
    """

    def __init__(self, opened: OpenedBundle) -> None:
        stored = json.loads(opened.bundle.members.get(ROUNDS, b'{"rules": [], "rounds": []}'))
        self.rules: dict[int, dict[str, Any]] = {rule["number"]: rule for rule in stored["rules"]}
        self.rounds: dict[str, dict[str, Any]] = {
            round_name(each["number"], each["is_hand_picked"]): each for each in stored["rounds"]
        }
        if len(self.rules) < len(stored["rules"]) or len(self.rounds) < len(stored["rounds"]):
            raise Mismatch("Two rules or two rounds share a number.")
        # Earlier releases allowed a short round, and an instance that is upgraded keeps those that it has.
        self.requires_notice = opened.bundle.version >= FIRST_FORMAT_WITH_NOTICE
        self.before_notice = set(stored.get("before_notice", ()) if self.requires_notice else self.rounds)


def check_rounds(opened: OpenedBundle) -> list[str]:
    with well_formed(ROUNDS):
        history = RoundHistory(opened)
        if len({rule["seed"] for rule in history.rules.values()}) > 1:
            raise Mismatch("The seed of the draws has been changed.")
        scheduled = [each for each in history.rounds.values() if not each["is_hand_picked"]]
        if [each["number"] for each in scheduled] != list(range(1, len(scheduled) + 1)):
            raise Mismatch("A round that was drawn by the rule is missing.")
        asked = [key for each in history.rounds.values() for key in each["questions"]]
        if len(set(asked)) < len(asked):
            raise Mismatch("A market is asked in two rounds.")
        notes = []
        for name, round in history.rounds.items():
            _check_questions(opened, name, round)
            if round["rule"] is not None or not round["is_hand_picked"]:
                _repeat_draw(opened, name, round, history.rules[round["rule"]])
                notes += [f"Round {name} went without {what}: {why}" for what, why in round["left_out"].items()]
            notes += _check_time_to_answer(history, name, round)
        _check_schedule(scheduled, history.rules)
        if not history.rounds:
            return []
        picked = len(history.rounds) - len(scheduled)
        summary = f"Rounds whose draw was repeated from the recorded pool: {len(scheduled):,}. Hand-picked: {picked:,}."
        return [summary, *notes]


def check_rounds_kept(old: OpenedBundle, new: OpenedBundle) -> None:
    before, after, settled_by = RoundHistory(old), RoundHistory(new), old.made_at - LONGEST_WAIT
    for number, rule in before.rules.items():
        later = after.rules.get(number, {})
        if later | {"ended_at": rule["ended_at"] and later.get("ended_at")} != rule:
            raise Mismatch(f"Rule {number} of the rounds has been changed or removed.")
        if later["ended_at"] != rule["ended_at"]:
            _check_not_backdated(f"The end of rule {number}", later["ended_at"], settled_by)
    for number in sorted(after.rules.keys() - before.rules.keys()):
        rule = after.rules[number]
        _check_not_backdated(f"Rule {number}", rule["stated_at"], settled_by)
    if before.requires_notice and after.before_notice != before.before_notice:
        raise Mismatch("The rounds that are excused from giving the rule's time have been changed.")
    for name, round in before.rounds.items():
        if after.rounds.get(name) != round:
            raise Mismatch(f"Round {name}, or its pool, has been changed or removed.")
    for name, round in after.rounds.items():
        if name not in before.rounds:
            _check_not_backdated(f"Round {name}", round["opens_at"], settled_by)


def _check_questions(opened: OpenedBundle, name: str, round: dict[str, Any]) -> None:
    window = (read_moment(round["opens_at"]), read_moment(round["closes_at"]))
    for key in round["questions"]:
        row = opened.questions.get(key)
        if row is None:
            raise Mismatch(f"The question '{key}' of round {name} has been removed.")
        if (row.terms.opens_at, _first_deadline(row), row.terms.weight) != (*window, 1):
            raise Mismatch(f"The question '{key}' does not have the window and weight of round {name}.")


def _check_time_to_answer(history: RoundHistory, name: str, round: dict[str, Any]) -> Iterator[str]:
    opens_at = read_moment(round["opens_at"])
    given = read_moment(round["closes_at"]) - opens_at
    rules = [StatedRule(read_moment(each["stated_at"]), _read_rule(each)) for _, each in sorted(history.rules.items())]
    if round["rule"] is not None:
        own = _read_rule(history.rules[round["rule"]]).time_to_answer
        promised = [each.rule.time_to_answer for each in rules if each.stated_at <= opens_at]
        if not any(own <= time <= given < time + DEADLINE_STEP for time in [own, *promised]):
            raise Mismatch(f"Round {name} did not give entrants the time that its rule states.")
    if given < (owed := least_time([each for each in rules if each.stated_at < opens_at], opens_at)):
        shortfall = f"Round {name} gave entrants less than the {hours_phrase(owed)} that a rule had promised."
        if name not in history.before_notice:
            raise Mismatch(shortfall)
        yield f"{shortfall} The bundle says that it opened before Brierboard forbade that."


def _repeat_draw(opened: OpenedBundle, name: str, round: dict[str, Any], stated: dict[str, Any]) -> None:
    rule, pooled_at = _read_rule(stated), read_moment(round["pooled_at"])
    if pooled_at < read_moment(stated["stated_at"]):
        raise Mismatch(f"Round {name} was drawn before its rule was stated.")
    pool = [Candidate.from_json(row) for row in round["pool"]]
    if stray := [candidate.market for candidate in pool if not rule.admits(candidate, pooled_at)]:
        raise Mismatch(f"The pool of round {name} holds '{stray[0]}', which does not meet its rule.")
    drawn = [each for each in draw(pool, rule, stated["seed"], name) if each.market not in round["left_out"]]
    if sorted(each.market for each in drawn) != sorted(round["questions"]):
        raise Mismatch(f"The questions of round {name} are not the ones that its draw gives.")
    for candidate in drawn:
        if opened.questions[candidate.market].terms.baseline != (candidate.price,):
            raise Mismatch(f"The baseline of '{candidate.market}' is not its price in the pool of round {name}.")


def _check_schedule(scheduled: list[dict[str, Any]], rules: dict[int, dict[str, Any]]) -> None:
    """Check that each scheduled round falls on its rule's schedule, and after the one before.

    Otherwise an organiser could pass off a round that they timed as one of the scheduler's.
    """
    previous = None
    for round in scheduled:
        stated, scheduled_at = rules[round["rule"]], read_moment(round["scheduled_at"])
        since_first = scheduled_at - read_moment(stated["first_round_at"])
        is_on_schedule = since_first >= timedelta(0) and not since_first % _read_rule(stated).interval
        if not is_on_schedule or (previous and scheduled_at <= previous):
            raise Mismatch(
                f"Round {round['number']} is dated {iso(scheduled_at)}, which was not its turn under the rule."
            )
        previous = scheduled_at


def _check_not_backdated(what: str, date: str, settled_by: datetime) -> None:
    if read_moment(date) < settled_by:
        raise Mismatch(f"{what} is backdated: the earlier bundle lacks it.")


def _read_rule(stated: dict[str, Any]) -> Rule:
    try:
        return Rule(**stated["terms"])
    except Refused as refusal:
        raise Mismatch(f"Rule {stated['number']} of the rounds is not possible. {refusal}") from None


def _first_deadline(row: QuestionRow) -> datetime | None:
    return row.extensions[0].earlier_closes_at if row.extensions else row.terms.closes_at
