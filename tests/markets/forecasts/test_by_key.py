from markets.models import Forecast, Resolution
from markets.questions.asking import create_questions
from tests.harness.factories import account, api, ask, days, errors, settle

FORECASTS, RESOLUTIONS = "/api/v1/tournaments/cup/forecasts/", "/api/v1/tournaments/cup/resolutions/"


def ruling(key, outcome="yes", known_at="now", evidence="Seen."):
    return {"key": key, "outcome": outcome, "known_at": known_at, "evidence": evidence}


def test_forecasts_by_key_get_receipts_and_a_retry_stores_nothing(cup):
    rain, ann = ask(cup, key="rain"), api(account("ann"))
    ask(cup, "Who?", key="a/b", type="categorical", options=["x", "y"])
    body = [{"key": "rain", "forecast": 0.7, "rationale": "Clouds."}, {"key": "a/b", "forecast": [0.4, 0.6]}]
    first = ann.post(FORECASTS, body, format="json", HTTP_IDEMPOTENCY_KEY="one").json()
    assert [(each["key"], each["receipt"]["question"]) for each in first] == [("rain", "rain"), ("a/b", "a/b")]
    assert (first[0]["question"], first[0]["rationale"]) == (rain.pk, "Clouds.")
    settle(rain)
    assert ann.post(FORECASTS, body, format="json", HTTP_IDEMPOTENCY_KEY="one").json() == first
    assert list(errors(ann.post(FORECASTS, body, format="json"), 409)) == ["0.key"]
    assert Forecast.objects.count() == 2


def test_a_bad_forecast_is_named_and_none_is_stored(cup):
    ask(cup, key="rain")
    ask(cup, "Snow?", key="draft", published=False)
    ann, good = api(account("ann")), {"key": "rain", "forecast": 0.7}
    for bad, field in [({"key": "draft"}, "key"), ({"forecast": 70}, "forecast"), ({"question": 1}, "question")]:
        assert list(errors(ann.post(FORECASTS, [good, good | bad], format="json"))) == [f"1.{field}"]
    assert list(errors(ann.post(FORECASTS, good | {"key": "hail"}, format="json"))) == ["key"]
    assert not Forecast.objects.exists()


def test_a_bad_resolution_is_named_and_none_is_stored(cup, organiser):
    ask(cup, key="rain")
    ask(cup, "Snow?", key="snow")
    faults = [
        (ruling("hail"), "key"),
        (ruling("rain"), "key"),
        (ruling("snow", "maybe"), "outcome"),
        (ruling("snow", known_at="tomorrow"), "known_at"),
        (ruling("snow", evidence=""), "evidence"),
    ]
    for bad, field in faults:
        assert list(errors(api(organiser).post(RESOLUTIONS, [ruling("rain"), bad], format="json"))) == [f"1.{field}"]
    assert not Resolution.objects.exists()


def test_a_list_that_is_sent_again_moves_no_time_and_undoes_no_correction(cup, organiser):
    questions = [ask(cup, key, key=key) for key in "abc"]
    boss, body = api(organiser), [ruling("a"), ruling("b", "no", "2020-01-01"), ruling("c", "annulled", None)]
    first = boss.post(RESOLUTIONS, body, format="json").json()
    assert [(each["key"], each["outcome"]) for each in first] == [("a", "yes"), ("b", "no"), ("c", "annulled")]
    assert boss.post(RESOLUTIONS, body, format="json").json() == first
    assert boss.post(RESOLUTIONS, ruling("a", evidence="Seen again."), format="json").json() == first[0]
    settle(questions[1], "yes")
    assert boss.post(RESOLUTIONS, body, format="json").json()[1]["outcome"] == "yes"
    assert Resolution.objects.count() == 4
    correction = ruling("b", "no", "2020-01-01", "It was right the first time.")
    assert errors(boss.post(RESOLUTIONS, correction | {"replaces": first[1]["id"]}, format="json"), 409)
    assert boss.post(RESOLUTIONS, correction, format="json").json()["outcome"] == "no"


def test_two_thousand_resolutions_take_no_query_each(cup, organiser, django_assert_max_num_queries):
    keys = [f"q{number}" for number in range(2000)]
    create_questions(cup, [{"key": key, "closes_at": days(1)} for key in keys])
    boss = api(organiser)
    for _ in range(2):
        with django_assert_max_num_queries(50):
            assert len(boss.post(RESOLUTIONS, list(map(ruling, keys)), format="json").json()) == 2000
    assert Resolution.objects.count() == 2000
