"""Which questions a backtest asks, what its prompts hold, and the board that its answers make."""

import csv
import hashlib
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest

from brierboard.asking.prompts import USUAL_TEMPLATE
from markets.questions.amendments import amend
from tests.harness.bundles import bundle_of
from tests.harness.factories import ask, column, days, forecast, settle
from tests.harness.providers import saying
from tests.harness.samples import ROOT, real_data
from tests.harness.sites import checked_pages

HEADER = "question,title,opens_at,closes_at,outcome\n"
# What people and models write, and what a reader of files could mistake for something else.
TEXTS = ["=1+1", 'a "b", c;d', "two\nlines", "NA", "yes", "0.5", "-", "Ünï 字", "$question {x}", "a|b", "70%", "plain"]


def titles_asked(provider):
    return sorted({call.question["title"] for call in provider.calls})


def test_the_printed_commands_give_a_board_against_the_price_on_which_failing_does_not_win(lab):
    lab.provider.behaviours["bob"] = lambda call: saying(0.8) if "0" in call.question["title"] else "Who can say?"
    asked = lab.ask()

    assert asked.status == 0
    assert "Ada: 10 answered, 0 gaps. 10 calls, 1,000 tokens in and 200 out." in asked.out
    assert "Bob: 1 answered, 9 gaps. 10 calls" in asked.out
    board = lab.board(asked)
    assert column(board, "score") == pytest.approx({"Ada": 0.09, "Bob": (0.04 + 9 * 0.01) / 10})
    assert column(board, "rank") == {"Ada": 1, "Bob": None}
    assert (board["rules"]["reference"], board["baseline"]["score"]) == ("Market price", pytest.approx(0.01))
    prompt_hash = hashlib.sha256(USUAL_TEMPLATE.read_bytes()).hexdigest()[:16]
    stated = {"knowledge_cutoff": "2024-06", "prompt_hash": prompt_hash, "samples": "1", "price_shown": "no"}
    assert column(board, "attributes")["Ada"] == stated

    assert "their times are not witnessed" in lab.run_printed(asked, "score").out
    assert lab.run_printed(asked, "publish").status == 0
    pages = checked_pages(Path("site"))
    assert any("their times are not witnessed" in line for line in pages["index.html"].lines)
    # Bob's gaps were filled by the price, which lowered his loss.
    assert not any(claim in line for line in pages["rules.html"].lines for claim in ("gains nothing", "never fills"))
    assert any("Because." in line for page in pages.values() for line in page.lines)


def test_all_are_asked_the_resolved_questions_that_opened_after_the_latest_cut_off(lab):
    rows = ["a,before,2024-06-30T23:59Z,2025-01-01,yes", "b,after,2024-07-01,2025-01-01,no", "c,undated,,,yes"]
    rows += ["d,open,2025-01-01,2025-02-01,", "e,annulled,2025-01-01,2025-02-01,annulled"]
    Path("questions.csv").write_text(HEADER + "\n".join(rows))

    asked = lab.ask()
    assert (titles_asked(lab.provider), len(lab.provider.calls)) == (["after"], 2)
    assert "Left out 1 question(s) that opened by the latest cut-off, 2024-06-30." in asked.out
    assert lab.board(asked)["rules"]["reference"] is None

    assert lab.ask("--all-questions").status == 0
    assert (titles_asked(lab.provider), len(lab.provider.calls)) == (["after", "before", "open", "undated"], 8)


def test_questions_that_are_all_open_are_asked_and_scored_once_the_outcomes_come(lab):
    Path("questions.csv").write_text(HEADER + "a,Rain?,2025-01-01,2025-02-01,\n")
    Path("outcomes.csv").write_text("question,outcome\na,no\n")
    asked = lab.ask()
    assert "No question has an outcome yet. Once your files have them, run the same command again" in asked.out
    board = lab.board(asked, "--questions", "outcomes.csv")
    assert column(board, "score") == pytest.approx({"Ada": 0.49, "Bob": 0.49})
    Path("questions.csv").write_text(HEADER + "a,Rain?,2025-01-01,2025-02-01,no\n")
    assert (column(lab.board(lab.ask()), "score"), len(lab.provider.calls)) == (column(board, "score"), 2)


def test_it_says_how_it_read_the_file_and_how_to_name_a_price_which_then_costs_nothing(lab):
    rows = ["question,opens_at,market_price,outcome", "Rain?,2025-01-01,0.9,yes", "Snow?,2025-01-01,0.2,no"]
    Path("questions.csv").write_text("\n".join([*rows, "Hail?,2025-01-01,0.2,maybe"]))
    refused = lab.ask("--skip-bad-rows", "--show-price")
    assert (refused.status, "--column baseline=HEADER" in refused.err, lab.provider.calls) == (2, True, [])
    said = lab.ask("--skip-bad-rows").out
    assert all(words in said for words in ("market_price", "maybe", "no market to beat", "baseline=HEADER")), said
    board = lab.board(lab.ask("--skip-bad-rows", "--column", "baseline=market_price"))
    assert (board["baseline"]["score"], len(lab.provider.calls)) == (pytest.approx(0.025), 4)


def test_a_question_that_every_model_missed_still_counts_against_them(lab):
    Path("questions.csv").write_text(HEADER + "a,Rain?,2025-01-01,2025-02-01,no\nb,Snow?,2025-01-01,2025-02-01,no")
    missing_snow = lambda call: "Pass." if "Snow" in call.prompt else saying(0.1)  # noqa: E731
    lab.provider.behaviours = {"ada": missing_snow, "bob": missing_snow}
    assert column(lab.board(lab.ask()), "coverage") == {"Ada": 0.5, "Bob": 0.5}


@pytest.mark.parametrize("shows_price", [False, True])
def test_nothing_from_after_the_opening_reaches_a_prompt(lab, cup, organiser, shows_price):
    terms = {"criteria": "By the gauge.", "baseline": [0.4321], "baseline_source": "LATER", "tags": ["LATER"]}
    question = ask(cup, "Will it rian?", key="LATER", opens_at=days(-1), **terms)
    closes_at = question.closes_at
    forecast("LATER", question, 0.9876, rationale="LATER")
    amend(question, organiser, "LATER", days(20).isoformat(), "Will it rain? LATER")
    settle(question)
    Path("cup.zip").write_bytes(bundle_of(cup))

    asked = lab.ask(*["--show-price"] * shows_price, questions="cup.zip")
    first, second = lab.provider.calls
    shown = {"title": "Will it rian?", "criteria": "By the gauge.", "forecasts_close": f"{closes_at:%F %H:%M} UTC"}
    assert first.question == shown | ({"price": 0.4321} if shows_price else {})
    assert first.prompt == second.prompt
    assert not any(text in first.prompt for text in ("LATER", "9876", "Seen at the source"))
    assert first.body.keys() == {"model", "messages"}
    board = lab.board(asked)
    assert board["rules"]["reference"] == "Given baseline"
    assert column(board, "attributes")["Ada"]["price_shown"] == ("yes" if shows_price else "no")


def test_a_setting_that_the_board_shows_is_sent_and_a_changed_one_is_asked_afresh(lab):
    lab.write_questions(1)
    table = "name,cutoff,Temperature,Reasoning effort,max_tokens\nCold,2020,0,,\nHot,2020,{},High,900\n"
    for heat in ("1.5", "1.50", "2"):
        Path("models.csv").write_text(table.format(heat))
        asked = lab.ask("--concurrency", "1")
    sent = [{name: value for name, value in call.body.items() if name != "messages"} for call in lab.provider.calls]
    hot = {"model": "Hot", "reasoning_effort": "high", "max_tokens": 900}
    assert sent == [{"model": "Cold", "temperature": 0}, hot | {"temperature": 1.5}, hot | {"temperature": 2}]
    assert column(lab.board(asked), "attributes")["Hot"]["Temperature"] == "2"


def test_a_template_of_ones_own_is_filled_in_once(lab):
    Path("questions.csv").write_text(HEADER + 'a,"$today ""}"" $$",2025-01-01,2025-02-01,no')
    Path("mine.txt").write_bytes('\ufeffFor $5 or $$x, on $today:\r\n$question {"a": 1}'.encode())
    asked = lab.ask("--prompt", "mine.txt")

    assert lab.provider.calls[0].prompt.startswith('For $5 or $x, on 2025-01-01:\n{\n "title": "$today \\"}\\" $$",')
    written = 'For $5 or $$x, on $today:\n$question {"a": 1}'
    assert lab.answers()[0]["attribute:prompt_hash"] == hashlib.sha256(written.encode()).hexdigest()[:16], asked.err


def test_the_manual_shows_the_usual_template():
    assert USUAL_TEMPLATE.read_text() in (ROOT / "docs/asking.md").read_text()


@pytest.mark.parametrize(
    ("file", "text", "options", "cause"),
    [
        ("models.csv", "name\nAda\n", [], "needs a knowledge_cutoff, such as 2025-03, for 'Ada'"),
        ("models.csv", "name,cutoff\nAda,2030\n", [], "There is no question to ask"),
        ("models.csv", "name,cutoff\nmarket price,2020\n", [], "is the name of the reference"),
        ("models.csv", "name,cutoff,api_base\nAda,2020,localhost\n", [], "'Ada' needs an api_base"),
        pytest.param("models.csv", f"name,cutoff\n{'A' * 201},2020\n", [], "limit of 200 characters", id="long"),
        ("models.csv", "name,cutoff,temperature\nAda,2020,inf\n", [], "its temperature must be a number"),
        ("models.csv", "name,cutoff,max_tokens\nAda,2020,4k\n", [], "its max_tokens must be a number"),
        ("mine.txt", "Be wise.", ["--prompt", "mine.txt"], "write $question"),
        ("mine.txt", "$question $outcome", ["--prompt", "mine.txt"], "$outcome is not"),
        ("a.csv", "my,own\nwork,here\n", [], "`ask` did not write it"),
        ("unused", "", ["--samples", "3", "--max-calls", "59"], "give --max-calls 60"),
        ("unused", "", ["--site", "http://127.0.0.1:9"], "Give either"),
    ],
)
def test_a_fault_is_named_before_any_call(lab, file, text, options, cause):
    Path(file).write_text(text)
    asked = lab.ask(*options)
    assert (asked.status, lab.provider.calls, Path(file).read_text()) == (2, [], text)
    assert cause in asked.err


def test_a_dry_run_shows_the_prompt_and_the_count_and_the_usual_limit_stops_a_large_run(lab):
    lab.write_questions(501)
    shown = lab.ask("--dry-run")
    assert shown.status == 0
    assert '"title": "Will 0 happen?"' in shown.out
    assert "2 models, 501 questions, 1 sample of each: 1,002 calls." in shown.out
    assert sorted(path.name for path in Path().iterdir()) == ["models.csv", "questions.csv"]
    assert (lab.ask().status, lab.provider.calls) == (2, [])


def random_question(chance):
    """Return a question's cells, a way to make a forecast for it, and that forecast's loss."""

    def shares(size):
        weights = [chance.randint(1, 9) for _ in range(size)]
        return [each / sum(weights) for each in weights]

    kind, happened = chance.choice(["binary", "categorical", "named", "edges", "dates", "numeric"]), chance.randrange(3)
    did = np.eye(3)[happened]
    if kind == "binary":
        return {"outcome": "yes" if happened else "no"}, lambda: shares(2)[:1], lambda p: (p[0] - bool(happened)) ** 2
    if kind == "categorical":
        cells = {"options": "home|draw|away", "outcome": ["home", "draw", "away"][happened]}
        return cells, lambda: shares(3), lambda p: ((p - did) ** 2).sum() / 2
    if kind == "numeric":
        cells = {"quantiles": "0.05|0.95", "outcome": happened}
        return cells, lambda: sorted(chance.sample(range(-2000, 2000), 2)), None
    cells = {
        "named": {"options": "low|middle|high", "outcome": ["low", "middle", "high"][happened]},
        "edges": {"edges": "-1.5|1000", "outcome": [-2, 0, 1234][happened], "unit": "m"},
        "dates": {"edges": "2025-03-01|2025-04-01", "outcome": ["2025-02-15", "2025-03-15", "highest"][happened]},
    }[kind]
    return cells | {"type": "ordered"}, lambda: shares(3), lambda p: ((np.cumsum(p - did)) ** 2).sum() / 2


@pytest.mark.parametrize("seed", range(int(os.environ.get("BACKTESTS", 12))))
def test_any_backtest_scores_as_an_independent_calculation_does(lab, seed):
    chance, models = random.Random(seed), ["ada", "bob"]
    Path("models.csv").write_text(
        f"name,model,cutoff,size\n=Ada,ada,2024,0.7\n{chance.choice(['7', 'no'])},bob,2023,0.1"
    )
    rows, replies, losses, has_prices = [], {}, {model: [] for model in models}, chance.random() < 0.5
    for number in range(chance.randint(2, 9)):
        cells, guess, loss = random_question(chance) if number else ({"outcome": "no"}, lambda: [0.2], None)
        loss = loss if number else lambda p: p[0] ** 2
        price = guess() if has_prices else []
        title = f"{chance.choice(TEXTS)} {number}"
        cells |= {"question": f"q{number}", "title": title, "criteria": chance.choice(TEXTS)}
        rows.append(
            cells | {"opens_at": "2025-01-01", "closes_at": "2025-02-01", "baseline": "|".join(map(str, price))}
        )
        for model in models:
            stated = guess()
            is_gap = number > 0 and chance.random() < 0.2
            replies[model, title] = "Pass." if is_gap else saying(stated, chance.choice(TEXTS))
            if loss and not is_gap:
                losses[model].append(loss(np.array(stated)))
    with Path("questions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    lab.provider.behaviours = dict.fromkeys(models, lambda call: replies[call.model, call.question["title"]])

    asked = lab.ask()
    assert asked.status == 0, asked.err
    entries = sorted(lab.board(asked)["entries"], key=lambda entry: entry["forecaster"] != "=Ada")
    assert [entry["own_score"] for entry in entries] == pytest.approx([np.mean(losses[model]) for model in models])
    assert [entry["attributes"]["size"] for entry in entries] == ["0.7", "0.1"]


def test_a_real_forecastbench_set_gives_the_prices_own_score(lab):
    asked = lab.ask("--where", "kind=market", questions=real_data("forecastbench"))
    board = lab.board(asked)
    assert (board["questions"]["scored"], len(lab.provider.calls)) == (112, 224)
    assert board["baseline"]["score"] == pytest.approx(0.0435082555, abs=1e-9)
    assert not any("price" in json.dumps(list(call.question)) for call in lab.provider.calls)


@pytest.mark.parametrize("length", [0, 30_000])
def test_a_model_and_the_board_get_a_markets_rules_from_forecastbenchs_background(lab, length):
    rules = "Yes if the gauge shows 1 mm." + "." * length
    market = {"source": "polymarket", "id": "1", "question": "Rain?", "freeze_datetime_value": "0.6"}
    market |= {"resolution_criteria": "See the link.", "background": rules}
    Path("set.json").write_text(json.dumps({"forecast_due_date": "2025-01-05", "questions": [market]}))
    asked = lab.ask(questions="set.json")
    shown = {call.question["criteria"] for call in lab.provider.calls}
    assert shown == {row["criteria"] for row in lab.answers()} == {f"See the link.\n\n{rules}"[:20_000]}
    Path("outcomes.csv").write_text(f"question,outcome\n{lab.answers()[0]['question']},yes")
    assert lab.board(asked, "--questions", "outcomes.csv")["questions"]["scored"] == 1


def test_a_hubs_numeric_questions_are_asked_and_scored(lab):
    Path("models.csv").write_text("name,model,cutoff\nAda,ada,2020\n")
    options = ["--where", "target=wk inc flu hosp", "--baseline-from", "Flusight-baseline"]
    asked = lab.ask(*options, questions=real_data("flu-hub"))
    assert asked.status == 0, asked.err
    board = lab.board(asked)
    assert (board["rules"]["metric"], board["questions"]["scored"]) == ("wis", len(lab.provider.calls))


@pytest.mark.parametrize(
    ("cells", "scored_by_wis"),
    [("12,0.1|0.9,1|20,1", 1), (",,0.3,1", None), ("no,,0.3,0", None)],
    ids=["numeric", "open", "practice"],
)
def test_a_price_that_is_on_no_scored_question_does_not_empty_the_board(lab, cells, scored_by_wis):
    rows = ["question,outcome,quantiles,baseline,weight", "rain,yes,,,1", f"other,{cells}"]
    Path("questions.csv").write_text("\n".join(rows))
    asked = lab.ask("--all-questions")
    assert column(lab.board(asked), "score") == pytest.approx({"Ada": 0.09, "Bob": 0.09})
    assert ("--metric wis" in asked.out) == bool(scored_by_wis)
    if scored_by_wis:
        assert lab.board(asked, "--metric", "wis")["questions"]["scored"] == scored_by_wis


def test_a_question_whose_outcome_was_known_at_its_opening_is_not_paid_for(lab):
    rows = ["a,known,2025-01-01,2025-02-01,yes,2024-01-01", "b,unknown,2025-01-01,2025-02-01,yes,2025-01-10"]
    Path("questions.csv").write_text("\n".join([f"{HEADER.strip()},known_at", *rows]))
    assert "Left out 1 question(s) whose outcome was known when they opened." in lab.ask().out
    assert titles_asked(lab.provider) == ["unknown"]


def test_a_board_that_will_rank_nobody_is_announced_before_any_call(lab):
    Path("questions.csv").write_text("question,opens_at,quantiles,outcome\nguests,2025-01-01,0.1|0.9,12")
    assert "rank none of them" in lab.ask("--dry-run").out
    assert set(column(lab.board(lab.ask()), "rank").values()) == {None}


def test_a_model_with_only_gaps_is_said_to_be_off_the_board(lab):
    lab.provider.behaviours["ada"] = lambda call: "Hard to say."
    asked = lab.ask()
    assert "With no forecast at all, 'Ada' will not be on the board." in asked.out
    assert list(column(lab.board(asked), "score")) == ["Bob"]
