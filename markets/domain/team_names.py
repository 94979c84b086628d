"""What a team may be called, and when two names mean one team."""

import unicodedata
from collections.abc import Iterable

from accounts.names import passes_for_any, skeletons
from markets.domain.errors import Refused
from markets.domain.terms import LONGEST_NAME

# Control and formatting characters, such as those that reverse the text after them, and halves of characters.
UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs")
# Some scripts and emoji are spelt with these.
JOINERS = "\u200c\u200d"


def team_name(typed: str) -> str:
    """Validate a team's name and return it as it is stored: one tidy line, or "" for no team."""
    if len(typed) > LONGEST_NAME:
        raise Refused("team", f"A team's name can have up to {LONGEST_NAME} characters.")
    words = ("".join(filter(_can_be_seen, word)) for word in typed.split())
    name = " ".join(filter(None, words))
    if typed.strip() and not any(shape.strip() for shape in skeletons(name)):
        raise Refused("team", "A team's name needs a character that can be seen.")
    if passes_for_any(name, ["Baseline"]):
        raise Refused("team", "Every team board has a row called Baseline. Choose another name.")
    return name


class TeamNames:
    """The names of the teams so far.

    A name that differs from a team's only in case, or that looks like it, means that team.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_likeness: dict[tuple[str, str], str] = {}
        for name in names:
            self.settle(name)

    def settle(self, name: str) -> str:
        """Return the name of the team that is meant, adding a new team if none is like it."""
        likenesses = _likeness_keys(name)
        for likeness in likenesses:
            if likeness in self._by_likeness:
                return self._by_likeness[likeness]
        self._by_likeness |= dict.fromkeys(likenesses, name)
        return name


def _can_be_seen(character: str) -> bool:
    return character in JOINERS or unicodedata.category(character) not in UNSEEN_CATEGORIES


def _likeness_keys(name: str) -> list[tuple[str, str]]:
    """Return the keys under which two names count as the same.

    A capital I looks like an l, which is an L in another case. Yet Team I and Team L must be two
    teams.
    """
    in_any_case = sorted(skeletons(name.casefold()))
    as_written = sorted(skeletons(name.replace("L", "£")))
    return [*(("case", each) for each in in_any_case), *(("shape", each) for each in as_written)]
