import pytest

from markets.tournaments.running import update_tournament
from tests.harness.bundles import bundle_of
from tests.harness.factories import account, api, column, errors, rescored

QUESTIONS = "/api/v1/tournaments/cup/questions/"


@pytest.mark.parametrize(
    ("terms", "outcome", "stored"),
    [
        ({"options": ["low", "mid", "high"]}, "MID", "mid"),
        ({"edges": [10, 20], "unit": "kg"}, 20, 20),
        ({"edges": ["2027-03-01", "2027-03-08"]}, "2027-03-08", "2027-03-08T14:59:59.999999Z"),
    ],
)
def test_from_asking_to_a_verified_score(cup, organiser, verify, terms, outcome, stored):
    boss = api(organiser)
    update_tournament(cup, timezone="Asia/Tokyo")
    asked = boss.post(QUESTIONS, {"title": "How?", "type": "ordered", "closes_at": "tomorrow"} | terms).json()
    url = f"/api/v1/questions/{asked['id']}/"
    assert len(asked["options"]) == 3
    assert boss.put(url, asked).json() == asked
    alice = api(account("alice"))
    assert (
        "3 probabilities"
        in errors(alice.post("/api/v1/forecasts/", {"question": asked["id"], "forecast": 1}))["forecast"]
    )
    reply = alice.post("/api/v1/forecasts/", {"question": asked["id"], "forecast": [0.1, 0.7, 0.2]}).json()
    assert boss.put(url, asked).status_code == 200
    resolution = boss.post(f"{url}resolutions/", {"outcome": outcome, "known_at": "now", "evidence": "Seen."})
    assert resolution.json()["outcome"] == stored
    assert column(rescored(cup), "score") == {"alice": pytest.approx((0.1**2 + 0.2**2) / 2)}
    assert verify(bundle_of(cup), receipt=reply)[::2] == (0, "")


def test_a_receipt_holds_the_edges(cup, organiser, verify):
    asked = api(organiser).post(QUESTIONS, {"title": "How?", "type": "ordered", "closes_at": "tomorrow", "edges": [1]})
    reply = (
        api(account("alice")).post("/api/v1/forecasts/", {"question": asked.json()["id"], "forecast": [1, 0]}).json()
    )
    assert list(errors(api(organiser).patch(f"/api/v1/questions/{reply['question']}/", {"edges": [2]}), 409)) == [
        "edges"
    ]
    cup.questions.update(edges=[2.0])
    assert "frozen terms" in verify(bundle_of(cup), receipt=reply).err
