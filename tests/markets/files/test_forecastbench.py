import json
import shutil

import pytest

from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import Tournament
from tests.harness.bundles import bundle_of
from tests.harness.factories import column, rescored
from tests.harness.samples import real_data

FIRST, SECOND = "2024-07-21", "2024-08-04"
SOON, LATER = "2024-09-01", "2034-07-19"
MARKET, OPEN_MARKET = {"source": "manifold", "id": "m1"}, {"source": "infer", "id": "7"}
SERIES, COMBINATION = {"source": "fred", "id": "DAAA"}, {"source": "fred", "id": ["DAAA", "DBAA"], "direction": [1, -1]}
QUESTIONS = [
    MARKET | {"question": "Rain?", "freeze_datetime_value": "0.6", "resolution_dates": "N/A"},
    OPEN_MARKET
    | {"freeze_datetime_value": "0.1", "resolution_dates": "N/A", "market_info_close_datetime": "2040-01-01"},
    SERIES
    | {
        "question": "Up from {forecast_due_date} by {resolution_date}?",
        "freeze_datetime_value": "0.3",
        "resolution_dates": [SOON, LATER],
    },
    COMBINATION | {"resolution_dates": [SOON]},
]
RESOLUTIONS = [
    MARKET | {"resolution_date": "2024-08-20", "resolved_to": 1.0, "resolved": True},
    OPEN_MARKET | {"resolution_date": SOON, "resolved_to": 0.0, "resolved": False},
    SERIES | {"resolution_date": SOON, "resolved_to": 0.0, "resolved": True},
    COMBINATION | {"resolution_date": SOON, "resolved_to": 0.0, "resolved": True},
]
FORECASTS = [
    MARKET | {"forecast": 0.9, "resolution_date": None, "reasoning": "Clouds."},
    SERIES | {"forecast": 0.2, "resolution_date": SOON},
    SERIES | {"forecast": 0.5, "resolution_date": LATER},
    COMBINATION | {"forecast": 0.5, "resolution_date": SOON},
]
SCORES = {"big (Lab)": (0.01 + 0.04) / 2, "big (Shed)": (0.01 + 0.25) / 2}


def write(path, day, **fields):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"forecast_due_date": day, "question_set": f"{day}-llm.json"} | fields))
    return path


def round_in(folder, day):
    return [
        write(folder / f"{day}-c.json", day, questions=QUESTIONS),
        write(folder / f"{day}-b.json", day, resolutions=RESOLUTIONS),
        write(folder / f"{day}-a1.json", day, organization="Lab", model="big", forecasts=FORECASTS),
        write(folder / f"{day}-a2.json", day, organization="Shed", model="big", forecasts=FORECASTS[:1]),
    ]


def test_the_organisation_is_the_one_that_made_the_model(tmp_path):
    made = write(
        tmp_path / "c.json", FIRST, organization="Lab", model="m", model_organization="Acme", forecasts=FORECASTS
    )
    dataset = read_dataset([InputFile.at(path) for path in (*round_in(tmp_path, FIRST), made)])
    organisations = {person.name: person.attributes["organisation"] for person in dataset.forecasters}
    assert organisations == {"big (Lab)": "Lab", "big (Shed)": "Shed", "m (Lab)": "Acme"}


@pytest.fixture
def score(command):
    return lambda *arguments: command("score", *arguments, "--format", "json")


def test_rounds_are_read_in_any_mix(score, tmp_path):
    first, second = round_in(tmp_path / "one", FIRST), round_in(tmp_path / "two", SECOND)
    (tmp_path / "one/README.md").write_text("About these.")
    zipped = shutil.make_archive(tmp_path / "two", "zip", tmp_path / "two")
    for given in [
        [tmp_path / "one", zipped],
        [*reversed(first), *second],
        [*first[2:], *second[2:], *(part for each in first[:2] + second[:2] for part in ("--questions", each))],
    ]:
        board = score(*given).json
        assert column(board, "score") == pytest.approx(SCORES)
        assert (board["questions"]["scored"], board["baseline"]["score"]) == (4, pytest.approx((0.16 + 0.25) / 2))
        assert sum(note.startswith("Skipped 2 combination(s)") for note in board["notes"]) == 3
    for flags in (["--tag", "kind:market"], ["--where", "kind=market"]):
        assert score(*first, *flags).json["baseline"]["score"] == pytest.approx(0.16)


def test_the_terms_of_its_questions(tmp_path):
    round_in(tmp_path, FIRST)
    dataset = read_dataset(InputFile.at(tmp_path))
    market, open_market, soon, later = (row.terms for row in dataset.questions)
    assert (market.baseline, soon.baseline) == ((0.6,), ())
    assert market.tags == (f"round:{FIRST}", "source:manifold", "kind:market")
    assert soon.group == later.group != market.group
    assert soon.title == f"Up from {FIRST} by {SOON}?"
    assert (str(soon.opens_at), str(soon.closes_at)) == (f"{FIRST} 00:00:00+00:00", f"{FIRST} 23:59:59.999999+00:00")
    assert (str(later.due_at.date()), open_market.due_at.year) == (LATER, 2040)
    assert dataset.rationales == {0: "Clouds.", 3: "Clouds."}


def test_a_survey_has_a_forecaster_for_each_person(score, tmp_path):
    people = [MARKET | {"forecast": chance, "user_id": name} for name, chance in [("S1", 0.9), ("S2", 0.8)]]
    survey = write(tmp_path / "survey.json", FIRST, model="Public", forecasts=people)
    board = score(*round_in(tmp_path, FIRST)[:2], survey).json
    assert column(board, "own_score") == pytest.approx({"Public S1": 0.01, "Public S2": 0.04})


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (MARKET | {"forecast": 90}, "row 1, column 'forecast': A probability lies from 0 to 1"),
        (SERIES | {"forecast": 0.5, "resolution_date": "2024-09-02"}, "no question '2024-07-21/fred/DAAA/2024-09-02'"),
        ("words", "Expected an object"),
    ],
)
def test_a_bad_forecast_is_refused_or_skipped(score, tmp_path, bad, message):
    round_in(tmp_path, FIRST)
    write(tmp_path / "bad.json", FIRST, model="bad", forecasts=[bad])
    refusal = score(tmp_path)
    assert message in refusal.err
    [reading] = json.loads(refusal.out)["readings"]
    assert column(score(tmp_path, *reading["options"]).json, "score") == pytest.approx(SCORES)


def test_forecasts_need_their_question_set(score, tmp_path):
    assert f"question set of its round, {FIRST}" in score(*round_in(tmp_path, FIRST)[1:]).err


def test_sets_are_imported_as_they_come_out(db, command, verify, tmp_path):
    first, second = round_in(tmp_path, FIRST), round_in(tmp_path, SECOND)
    for given, added in [
        (first[:1], "4 question(s), 0 forecast(s) and 0 outcome(s)"),
        (first[2:], "0 question(s), 4 forecast(s) and 0 outcome(s)"),
        (["--questions", first[1]], "0 question(s), 0 forecast(s) and 2 outcome(s)"),
        (second, "4 question(s), 4 forecast(s) and 2 outcome(s)"),
        ([tmp_path], "0 question(s), 0 forecast(s) and 0 outcome(s)"),
    ]:
        result = command("import", *given, "--tournament", "bench")
        assert added in result.out, result.err
    bench = Tournament.objects.get(slug="bench")
    assert column(rescored(bench), "score") == pytest.approx(SCORES)
    assert verify(bundle_of(bench)).status == 0


def test_the_real_round(score):
    folder = real_data("forecastbench")
    questions = score(folder).json["questions"]
    assert (questions["scored"], questions["scored"] + len(questions["excluded"])) == (1089, 2246)
    markets = score(folder, "--tag", "kind:market").json
    assert (markets["questions"]["scored"], markets["baseline"]["score"]) == (
        112,
        pytest.approx(0.0435082555, abs=1e-9),
    )


def test_the_real_round_goes_through_a_bundle(db, command, verify):
    assert "2,246 question(s)" in command("import", real_data("forecastbench"), "--tournament", "bench").out
    assert verify(bundle_of(Tournament.objects.get(slug="bench"))).status == 0
