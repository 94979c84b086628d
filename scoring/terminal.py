"""A board as text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO

from rich.cells import cell_len

from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.formats import percent_text, score_text, skill_text
from scoring.wording import LEFT_OUT, UNRANKED, board_title


def printable(text: str) -> str:
    """A name from a file must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_notes(notes: Iterable[str], file: IO[str]) -> None:
    for note in notes:
        print(printable(note), file=file)


def print_board(board: Json) -> None:
    title = board_title(Rules.from_json(board["rules"]))
    print(f"{title}: {board['questions']['scored']:,} question(s) scored. Lower is better.\n")
    rows = [
        [
            str(entry["rank"] or "–"),
            entry["forecaster"],
            score_text(entry["score"]),
            skill_text(entry["skill"]),
            percent_text(entry["coverage"]),
            score_text(entry["own_score"]),
            UNRANKED.get(entry["unranked"], ""),
        ]
        for entry in board["entries"]
    ]
    reference = board["rules"]["reference"]
    rows.append(
        [
            "",
            f"(reference: {reference})" if reference else "(baseline)",
            score_text(board["baseline"]["score"]),
        ]
    )
    print_table(["Rank", "Forecaster", "Score", "Skill", "Coverage", "Own score", ""], rows, left={1, 6})
    for reason, count in Counter(item["reason"] for item in board["questions"]["excluded"]).items():
        print(f"Left out: {count:,} question(s). {LEFT_OUT[reason]}.")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: set[int]) -> None:
    lines = [[*map(printable, row), *[""] * (len(header) - len(row))] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (
            text + " " * (width - cell_len(text)) if place in left else " " * (width - cell_len(text)) + text
            for place, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(padded).rstrip())
    print()
