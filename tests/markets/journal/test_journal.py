import pytest
from django.db import DatabaseError, transaction

from markets.journal.entries import add_entry, delete_entry, find_journal
from markets.models import Forecast, Guesses, Note, Question, Rationale, Tournament
from scoring.models import BoardVersion
from scoring.pipeline.publishing import publish
from scoring.pipeline.scored_parts import refresh_parts
from scoring.pipeline.snapshot import take_snapshot
from tests.harness.factories import account, api, ask, downloaded_data, errors, forecast, rescored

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
    board = rescored(find_journal(account("alice")))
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
    journal = find_journal(account("alice"))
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


@pytest.fixture
def keeper(client):
    client.force_login(account("alice"))
    return client


def entered(claim="The offer is accepted", values=(0.9,)):
    return add_entry(account("alice"), claim, values, "tomorrow", reasoning="Keen.")


def test_resolving_says_so_saves_its_note_and_keeps_all_else_that_was_typed(keeper):
    offer, other = entered(), entered("It rains")
    sent = {f"e{offer.pk}-outcome": "no", f"e{offer.pk}-note": "Not signed.", f"e{other.pk}-note": "Half a thought"}
    page = keeper.post("/journal/", sent | {"claim": "A new claim"}).text
    assert [(note.forecast, note.text) for note in Note.objects.all()] == [(offer, "Not signed.")]
    for text in ("accepted”: no. You said 90%.", "Half a thought</textarea>", 'value="A new claim"', "not saved yet"):
        assert text in page
    assert "errorlist" not in page
    assert "unresolved again" in keeper.post("/journal/", {f"e{offer.pk}-undo": "1"}, follow=True).text


def test_a_bad_value_keeps_its_note(keeper):
    guests = entered("Guests", (10, 30))
    sent = {f"e{guests.pk}-actual": "lots", f"e{guests.pk}-note": "Crowded."}
    [review] = keeper.post("/journal/", sent | {f"e{guests.pk}-resolve": "1"}).context["reviews"]
    assert (list(review.errors), review["note"].value(), Note.objects.count()) == (["actual"], "Crowded.", 0)
    page = keeper.post(
        "/journal/", sent | {f"e{guests.pk}-actual": "25", f"e{guests.pk}-resolve": "1"}, follow=True
    ).text
    assert ("Guests”: 25. You said 10 to 30." in page, Note.objects.count()) == (True, 1)


def test_only_its_own_button_resolves_a_range(keeper):
    guests = entered("Guests", (10, 30))
    value = {f"e{guests.pk}-actual": "2,"}
    noted = keeper.post("/journal/", value | {f"e{guests.pk}-note": "So far.", f"e{guests.pk}-save_note": "1"})
    assert ("So far." in noted.text, "So far.</textarea>" in noted.text) == (True, False)
    added = keeper.post("/journal/", value | {"claim": "It rains", "probability": "20", "due": "2900-01-01"})
    for page in (noted, added, keeper.post("/journal/", value)):
        assert 'value="2,"' in page.text and "not saved yet" in page.text
    assert (Note.objects.count(), [each.outcome for each in Question.objects.all()]) == (1, ["", ""])


def test_an_entrys_guesses_go_with_it():
    entry = entered()
    Guesses.objects.create(forecast=entry, values=[1, 2, 3])
    delete_entry(entry)
    assert not Guesses.objects.exists()


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({}, "probability", "or else a range"),
        ({"probability": 170}, "probability", "from 0 to 100"),
        ({"probability": 70, "unit": "km"}, "unit", "goes with a range"),
        ({"probability": 70, "due": "2020-01-01"}, "due", "has passed"),
        ({"low": 5}, "high", "both ends"),
        ({"low": 5, "high": 1}, "high", "less than the low end, 5"),
        ({"low": 5, "high": 1e20}, "high", "too large"),
    ],
)
def test_an_error_is_beside_its_field(keeper, typed, field, words):
    form = keeper.post("/journal/", {"claim": "Claim", "due": "2900-01-01"} | typed).context["form"]
    assert (list(form.errors), words in form.errors[field][0]) == ([field], True)


def test_an_entrys_page_takes_no_correction_that_would_be_ignored(keeper):
    url = entered().question.get_absolute_url()
    assert "Submit forecast" not in keeper.get(url).text
    page = keeper.post(url, {"value0": "10", "rationale": "Second thoughts."}).text
    assert ("was not saved" in page, "Second thoughts." in page, Forecast.objects.count()) == (True, True, 1)


def test_a_deleted_entry_leaves_no_text_and_no_score(keeper):
    kept, slip = entered(), entered("Slip of the pen")
    for entry, outcome in [(kept, "yes"), (slip, "no")]:
        keeper.post("/journal/", {f"e{entry.pk}-outcome": outcome, f"e{entry.pk}-note": "Noted."})
    journal = find_journal(account("alice"))
    rescored(journal)
    entered("Puts the board behind")
    overtaken = take_snapshot(journal.pk)
    assert "Deleted “Slip" in keeper.post("/journal/", {f"e{slip.pk}-delete": "1"}, follow=True).text
    assert (Question.objects.count(), Rationale.objects.count(), Note.objects.count()) == (2, 2, 1)
    overtaken.boards[0].published = None
    refresh_parts(overtaken)
    publish(overtaken)
    assert not BoardVersion.objects.exists()
    card = f"/t/{journal.slug}/b/primary/f/{kept.participant_id}/"
    assert keeper.get(card).status_code == 200
    assert rescored(journal)["entries"][0]["score"] == pytest.approx(0.01)
    assert "Slip" not in keeper.get(card).text + downloaded_data(keeper)
    assert "Late word." in keeper.post("/journal/", {f"e{slip.pk}-note": "Late word.", f"e{slip.pk}-save_note": 1}).text
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        kept.delete()


def test_only_its_author_deletes_an_entry_and_nothing_else_can_go_that_way(client, cup):
    entry, competing = entered(), forecast("alice", ask(cup), 0.5)
    client.force_login(account("root", is_superuser=True))
    client.post("/journal/", {f"e{entry.pk}-delete": "1"})
    delete_entry(competing)
    alice = api(account("alice"))
    assert [alice.delete(f"{URL}{each.pk}/").status_code for each in (competing, entry, entry)] == [404, 204, 404]
    assert list(Forecast.objects.all()) == [competing]
