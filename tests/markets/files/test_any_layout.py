"""Whatever a file's layout, its board is right, or `score` asks and one of the readings is right.

LAYOUT_SEEDS chooses other seeds, such as `17` or `1000-4000`.
"""

import io
import json
import os
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from brierboard.cli import main
from tests.harness.layouts import Case

AT_ONCE = "right at once"
BY_A_READING = "right by a reading"
NO_RIGHT_READING = "no right reading"
MISREAD = "misread"


class Verdict(NamedTuple):
    kind: str
    report: str


class Answer(NamedTuple):
    board: tuple[int, list[float]] | None
    readings: list[dict]
    message: str

    def matches(self, case):
        count, scores = case.board
        return self.board == (count, pytest.approx(scores, abs=1e-9))


def seeds(default):
    first, _, last = os.environ.get("LAYOUT_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)


def score(case, options=()):
    """Run the command in this process. It needs no fixture, so that a script can tally verdicts."""
    out, err = io.StringIO(), io.StringIO()
    arguments = ["brierboard", "score", *case.arguments, "--format", "json", *options]
    with (
        patch.object(sys, "argv", arguments),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    printed = json.loads(out.getvalue() or "{}")
    if stopped.value.code:
        return Answer(None, printed.get("readings", []), err.getvalue())
    # An entrant with no score of their own is no part of any true board.
    scores = sorted(-1 if entry["own_score"] is None else entry["own_score"] for entry in printed["entries"])
    return Answer((printed["questions"]["scored"], scores), [], "\n".join(printed["notes"]))


def describe(seed, case, answer):
    lines = [f"Seed {seed}: {', '.join(case.facts)}"]
    for path in case.files:
        lines += [f"{path}:", *(f"    {line}" for line in path.read_text(encoding="utf-8").splitlines()[:6])]
    return [*lines, f"True board: {case.board}", f"Given board: {answer.board}", answer.message]


def judge(seed, folder, clean=False):
    """Write a seed's files in a folder, and score them. An offer counts only if each of its readings gives a board."""
    case = Case(seed, folder, clean)
    answer = score(case)
    lines = describe(seed, case, answer)
    followed = [score(case, reading["options"]) for reading in answer.readings]
    for reading, result in zip(answer.readings, followed, strict=True):
        lines.append(f"Reading {shlex.join(reading['options'])}: {result.board or 'NO BOARD: ' + result.message}")

    if answer.board:
        kind = AT_ONCE if answer.matches(case) else MISREAD
    elif len(followed) <= 4 and all(each.board for each in followed) and any(each.matches(case) for each in followed):
        kind = BY_A_READING
    else:
        kind = NO_RIGHT_READING
    return Verdict(kind, "\n".join([kind, *lines]))


@pytest.mark.parametrize("seed", seeds("0-239"))
def test_the_board_is_right_or_an_offered_reading_is(seed, tmp_path):
    verdict = judge(seed, tmp_path)
    assert verdict.kind in (AT_ONCE, BY_A_READING), verdict.report


@pytest.mark.parametrize("seed", seeds("0-59"))
def test_a_clean_file_in_a_documented_layout_needs_no_question(seed, tmp_path):
    verdict = judge(seed, tmp_path, clean=True)
    assert verdict.kind == AT_ONCE, verdict.report


@pytest.mark.parametrize("seed", seeds("0-39"))
def test_a_saved_mapping_gives_the_same_board_with_no_question(seed, tmp_path):
    case, saved = Case(seed, tmp_path, False), tmp_path / "saved.toml"
    for reading in score(case).readings or [{"options": []}]:
        board = score(case, [*reading["options"], f"--save-mapping={saved}"]).board
        again = score(case, [f"--mapping={saved}"])
        assert (again.board, bool(board)) == (board, True), again.message + saved.read_text()
