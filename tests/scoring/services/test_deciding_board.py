"""Which board decides: a question that counts for nothing has no say in it."""

import pytest

import brierboard
from brierboard.importing.running import ImportPlan, import_dataset
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import Tournament
from markets.tournaments.running import finish_tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import ask, days, forecast, rescored, settle

PRACTICE = {"weight": 0, "weight_reason": "Practice."}


@pytest.mark.parametrize(
    ("terms", "outcome", "winner", "metric"),
    [(PRACTICE, "yes", "ann", "wis"), ({}, "annulled", "ann", "wis"), ({}, "yes", "bo", "brier")],
    ids=["practice", "annulled", "counts"],
)
def test_the_site_a_copy_and_a_scored_bundle_agree(cup, client, time_machine, tmp_path, terms, outcome, winner, metric):
    binary, numeric = ask(cup, **terms), ask(cup, "How many?", type="numeric", baseline=[0, 100])
    for who, chance, (low, high) in [("ann", 0.1, (40, 60)), ("bo", 0.9, (10, 20))]:
        forecast(who, binary, chance)
        forecast(who, numeric, low, high)
    time_machine.move_to(days(11))
    settle(binary, outcome)
    settle(numeric, "50")
    data = bundle_of(finish_tournament(cup))
    rescored(load(data, "copy", public=True)[0])
    assert f"{winner} wins" in client.get("/t/cup/results/").text
    assert f"{winner} (imported) wins" in client.get("/t/copy/results/").text
    (tmp_path / "cup.zip").write_bytes(data)
    scored = brierboard.score(tmp_path / "cup.zip").to_dict()
    assert (scored["rules"]["metric"], scored["entries"][0]["forecaster"]) == (metric, winner)
    assert scored["claims"]


def test_files_of_ranges_with_a_practice_question_get_a_numeric_primary_board(db):
    questions = b"question,type,weight,baseline,outcome\np,binary,0,,yes\nn,numeric,1,0|100,50\n"
    forecasts = b"forecaster,question,forecast\nann,p,0.9\nann,n,40|60\n"
    import_dataset(read_dataset(InputFile("f.csv", forecasts), InputFile("q.csv", questions)), ImportPlan("cup"))
    board = rescored(Tournament.objects.get())
    assert (board["rules"]["metric"], board["entries"][0]["rank"]) == ("wis", 1)
