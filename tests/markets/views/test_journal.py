import pytest

from markets.models import Forecast, Tournament
from markets.services.journals import journal_of
from tests.harness.factories import account, api, errors, rescored

URL = "/api/v1/journal/"
ENTRY = {"claim": "The offer is accepted", "forecast": 0.9, "due": "tomorrow", "base_rate": 0.7, "reasoning": "Keen."}

pytestmark = pytest.mark.django_db


def resolve(client, entry, outcome):
    body = {"outcome": outcome, "known_at": "now", "evidence": "It did."}
    assert client.post(f"/api/v1/questions/{entry['question']}/resolutions/", body).status_code == 201


def test_one_call_makes_an_entry_and_the_first_forecast_is_the_one_scored():
    alice = api(account("alice"))
    entry = alice.post(URL, ENTRY).json()
    alice.post("/api/v1/forecasts/", {"question": entry["question"], "forecast": 1})
    resolve(alice, entry, "yes")
    alice.post(f"/api/v1/forecasts/{entry['id']}/notes/", {"text": "Lucky."})
    board = rescored(journal_of(account("alice")))
    assert (board["rules"]["horizon"], board["rules"]["bins"]) == ("open", "confidence")
    assert [board["entries"][0]["rank"], board["entries"][0]["score"], board["baseline"]["score"]] == pytest.approx(
        [1, 0.01, 0.09]
    )
    [listed] = alice.get(URL).json()["results"]
    assert (listed["status"], listed["notes"][0]["text"]) == ("resolved", "Lucky.")


def test_ranges_in_any_unit_get_a_hit_rate(client):
    alice = api(account("alice"))
    for unit, outcome in [("km", 2), ("EUR", 9)]:
        resolve(alice, alice.post(URL, ENTRY | {"forecast": [1, 3], "base_rate": None, "unit": unit}).json(), outcome)
    journal = journal_of(account("alice"))
    [entry] = rescored(journal, "wis-open")["entries"]
    client.force_login(account("alice"))
    for board in ("primary", "wis-open"):
        assert "1 of 2" in client.get(f"/t/{journal.slug}/b/{board}/f/{entry['entrant']}/").text
    assert client.get(f"/t/{journal.slug}/b/wis-open/").status_code == 200


@pytest.mark.parametrize("change", [{"due": "2020-01-01"}, {"due": "soon"}, {"base_rate": 70}, {"forecast": 90}])
def test_a_bad_entry_names_its_field_and_leaves_nothing(change):
    assert list(errors(api(account("alice")).post(URL, ENTRY | change))) == list(change)
    assert not Tournament.objects.exists()


def test_nobody_else_can_see_or_join_it(client):
    alice = api(account("alice"))
    entry = alice.post(URL, ENTRY).json()
    journal = f"/api/v1/tournaments/{entry['tournament']}/"
    for other in (account("root", is_superuser=True), account("own-bot", owner=account("alice"))):
        for path in (journal, f"/api/v1/questions/{entry['question']}/"):
            assert api(other).get(path).status_code == 404
        assert (
            api(other).post("/api/v1/forecasts/", {"question": entry["question"], "forecast": 0.5}).status_code == 400
        )
        assert api(other).post(f"/api/v1/forecasts/{entry['id']}/notes/", {"text": "Hi."}).status_code == 404
    assert list(errors(alice.patch(journal, {"public": True}))) == ["public"]
    assert list(errors(alice.post(f"{journal}participants/", {"username": "root"}))) == ["username"]
    client.force_login(account("root"))
    for name in ("question", "forecast", "tournament"):
        assert client.get(f"/admin/markets/{name}/").context["cl"].result_count == 0
    assert Forecast.objects.count() == 1
