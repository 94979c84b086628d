"""The questions that an agent has still to answer."""

from tests.harness.factories import account, api, ask, errors, forecast, settle

QUESTIONS = "/api/v1/tournaments/cup/questions/?unanswered="


def keys(user, value="true"):
    return [question["key"] for question in api(account(user)).get(QUESTIONS + value).json()["results"]]


def test_only_the_callers_own_standing_forecasts_take_an_open_question_off_the_list(cup):
    asked = {key: ask(cup, key=key) for key in ("new", "answered", "withdrawn", "a rival's", "resolved")}
    ask(cup, key="draft", published=False)
    forecast("ann", asked["answered"], 0.5)
    forecast("ann", asked["withdrawn"], 0.5)
    forecast("ann", asked["withdrawn"])
    forecast("bo", asked["a rival's"], 0.5)
    settle(asked["resolved"])

    assert keys("ann") == keys("ann", "True") == ["new", "withdrawn", "a rival's"]
    assert keys("ann", "false") == ["answered", "resolved"]
    assert keys("organiser") == ["new", "answered", "withdrawn", "a rival's"]


def test_it_takes_a_token_and_a_plain_value(cup):
    assert api().get(QUESTIONS + "true").status_code == 401
    assert list(errors(api(account("ann")).get(QUESTIONS + "maybe"))) == ["unanswered"]
