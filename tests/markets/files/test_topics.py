"""--by with a column, and --where with !=."""

import pytest

from markets.models import Tournament
from tests.harness.factories import column
from tests.harness.samples import real_data

LONG = """forecaster,question,probability,outcome,League,Category
ann,a,0.9,yes,Premier,sport
bo,a,0.6,yes,premier,sport
ann,b,0.3,no,Cup|Final,sport
bo,b,0.5,no,,sport
ann,c,0.5,no,,weather
"""
WIDE = "question,league,ann,bo,outcome\na,Premier,0.9,0.6,yes\nb,Cup|Final,0.3,0.5,no\nc,,0.5,,no\n"
PLAIN = "forecaster,question,probability\nann,a,0.9\nbo,a,0.6\nann,b,0.3\nbo,b,0.5\nann,c,0.5\n"
QUESTIONS = "question,outcome,league\na,yes,Premier\nb,no,Cup|Final\nc,no,\n"


def anns(table):
    [row] = [row for row in table["rows"] if row["forecaster"] == "ann"]
    return {each["name"]: each["score"] for each in row["slices"]}


@pytest.mark.parametrize("files", [(LONG, None), (WIDE, None), (PLAIN, QUESTIONS)])
def test_any_column_that_is_constant_within_a_question_is_a_topic(score, files):
    board = score(*files, "--by", "LEAGUE").json
    assert anns(board["by"]) == pytest.approx({"league:Cup/Final": 0.09, "league:Premier": 0.01})
    assert column(board, "score") == column(score(*files).json, "score")


def test_several_tables_are_listed_in_order(score):
    by_category, by_league = score(LONG, None, "--by", "category", "--by", "league").json["by"]
    assert anns(by_category) == pytest.approx({"category:sport": 0.05, "category:weather": 0.25})
    assert by_league["by"] == "league"


def test_a_column_that_varies_or_is_missing_is_refused(score):
    assert "one value for each question, but 'a' has 'ann', 'bo'" in score(LONG, None, "--by", "forecaster").err
    assert "no column 'leage'" in score(LONG, None, "--by", "leage").err


def test_a_files_own_tags_come_before_a_column_of_the_same_name(score):
    text = (
        "forecaster,question,probability,outcome,tags,source\nann,a,0.9,yes,source:x,web\nbo,a,0.6,yes,source:x,api\n"
    )
    assert list(anns(score(text, None, "--by", "source").json["by"])) == ["source:x"]


def test_lead_times_fall_in_fixed_bands(score):
    due = {"a": "2025-01-02", "b": "2025-01-03", "c": "2025-01-08", "d": "2025-03-01", "e": "2026-01-02", "f": ""}
    rows = [f"ann,{key},0.9,yes,2025-01-01T00:00Z,{day and day + 'T00:00Z'}" for key, day in due.items()]
    table = score("\n".join(["forecaster,question,probability,outcome,closes_at,due_at", *rows]), None, "--by", "lead")
    assert [(each["tag"], each["count"]) for each in table.json["by"]["topics"]] == [
        *[("lead:0-1d", 1), ("lead:1-7d", 2), ("lead:30-90d", 1), ("lead:365d+", 1), ("lead:unknown", 1)]
    ]


def test_an_import_keeps_a_column_as_tags_and_later_ones_do_too(db, command, tmp_path):
    file = tmp_path / "games.csv"
    file.write_text(WIDE)
    assert command("import", file, "--tournament", "cup", "--by", "league").status == 0
    file.write_text(WIDE + "d,Premier,0.2,0.2,no\n")
    assert command("import", file, "--tournament", "cup").status == 0
    assert dict(Tournament.objects.get().questions.values_list("key", "tags")) == {
        **{"a": ["league:Premier"], "b": ["league:Cup/Final"], "c": [], "d": ["league:Premier"]}
    }


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["category!=Weather"], 0.05),
        (["question != a", "question!=b"], 0.25),
        (["category=sport", "question!=b"], 0.01),
        (["league!="], 0.05),
    ],
)
def test_rows_can_be_dropped(score, conditions, expected):
    flags = [each for condition in conditions for each in ("--where", condition)]
    assert column(score(LONG, None, *flags).json, "score")["ann"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "name", "part"), [("flu-hub", "location", ["--metric", "wis"]), ("forecastbench", "kind", [])]
)
def test_dropping_a_value_from_a_published_format_leaves_the_rest(command, data, name, part):
    def counts(*flags):
        board = command("score", real_data(data), "--by", name, "--format", "json", *part, *flags).json
        return {each["tag"]: each["count"] for each in board["by"]["topics"]}

    rest = counts()
    dropped = next(iter(rest))
    del rest[dropped]
    assert rest
    assert counts("--where", dropped.replace(":", "!=")) == rest


def test_a_value_to_drop_that_no_row_has_is_noted(score):
    notes = " ".join(score(LONG, None, "--where", "category!=wether", "--where", "league!=PREMIER").json["notes"])
    assert "no row has 'wether' in the column 'Category'" in notes
    assert "PREMIER" not in notes


def test_a_column_with_a_colon_is_refused_for_that_reason(score):
    assert "has a colon" in score(LONG.replace("League", "Q1: league"), None, "--by", "Q1: league").err
