"""Setting teams through the API and the page, and their board."""

import json

import pytest
import time_machine

from markets.domain.errors import Conflict
from markets.models import TeamMember
from markets.people.participants import add_member, update_participant
from markets.personal_data.download import personal_data_json
from markets.personal_data.erasing import delete_account
from markets.tournaments.running import finish_tournament
from tests.harness.factories import account, api, ask, days, errors, forecast, rescored
from tests.harness.forms import form_in
from tests.harness.teams import join, play, remove, team_scores

TEAMS, PAGE = "/api/v1/tournaments/cup/teams/", "/t/cup/manage/teams/"


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


def stored():
    return dict(TeamMember.objects.values_list("participant__name", "team"))


def test_joining_late_and_leaving_change_only_later_questions(cup, clock, client):
    join(cup, ann="Red", bo="Red", cy="Blue")
    assert team_scores(cup) == {"Blue": None, "Red": None}
    play(cup, clock, ann=0.9, bo=0.1, cy=0.6, di=1)
    first = {"Blue": 0.16, "Red": (0.01 + 0.81) / 2}
    assert team_scores(cup) == pytest.approx(first)
    version = rescored(cup)["version"]
    join(cup, di="Blue")
    remove(cup, "bo")
    update_participant(cup.participants.get(name="cy"), disqualification="Peeked.")
    assert team_scores(cup) == pytest.approx(first)
    play(cup, clock, ann=0.8, cy=1, di=0.7)
    update_participant(cup.participants.get(name="cy"), disqualification="Peeked twice.")
    assert team_scores(cup) == pytest.approx({"Blue": (0.16 + 0.09) / 2, "Red": (0.41 + 0.04) / 2})
    page = client.get("/t/cup/b/primary/teams/").text
    assert (page.count("Counts on 1 of 2 questions"), "Disqualified. Left" in page) == (3, True)
    update_participant(cup.participants.get(name="cy"), disqualification="")
    assert team_scores(cup)["Blue"] == pytest.approx((0.16 + 0.09 / 2) / 2)
    past = api().get(f"/api/v1/tournaments/cup/leaderboards/primary/teams/?version={version}&limit=1").json()
    assert (past["count"], [each["forecaster"] for each in past["teams"][0]["members"]]) == (2, ["cy"])


@pytest.mark.parametrize("weight", [0, 1])
def test_the_first_forecast_fixes_teams(cup, organiser, weight):
    join(cup, ann="Red", bo="Red", cy="")
    join(cup, bo="Blue")
    forecast("ann", ask(cup, weight=weight, weight_reason="Practice."), 0.5)
    for team in ("Blue", ""):
        batch = [{"forecaster": "cy", "team": "Red"}, {"forecaster": "ann", "team": team}]
        assert "ann was put in Red" in errors(api(organiser).post(TEAMS, batch), 409)["1.team"]
    assert stored() == {"ann": "Red", "bo": "Blue"}
    join(cup, ann="RED", cy="red")
    listed = {each["forecaster"]: (each["team"], each["counts_from"]) for each in api().get(TEAMS).json()["results"]}
    assert listed == {"ann": ("Red", None), "bo": ("Blue", None), "cy": ("Red", "2024-01-01T00:00:00Z")}


def test_someone_removed_before_the_first_forecast_never_counts(cup, clock):
    join(cup, ann="Red", mistake="Red")
    question = ask(cup, opens_at=days(0), closes_at=days(1))
    clock.shift(60)
    remove(cup, "mistake")
    forecast("ann", question, 0.9)
    assert stored() == {"ann": "Red"}


def test_nobody_joins_the_winners_after_the_finish(cup, clock):
    join(cup, ann="Red")
    play(cup, clock, ann=0.9)
    finish_tournament(cup)
    with pytest.raises(Conflict, match="has finished"):
        join(cup, bo="Red")


@pytest.mark.parametrize(
    "variant", ["blue JAYS", " Blue \t Jays ", "BIue Jays", "Blu\u0435 Jays", "Bl\u200bue\u202e Jays"]
)
def test_a_look_alike_name_means_the_same_team(cup, organiser, variant):
    join(cup, ann="Blue Jays", bo="")
    assert api(organiser).post(TEAMS, {"forecaster": "bo", "team": variant}).json()["team"] == "Blue Jays"
    assert stored() == {"ann": "Blue Jays", "bo": "Blue Jays"}


def test_lettered_and_numbered_teams_stay_apart(cup):
    for names in ([f"Team {letter}" for letter in "ABCDEFGHIJKLMNO"], [f"Team {number}" for number in range(15)]):
        TeamMember.objects.all().delete()
        join(cup, **{f"person{number}": name for number, name in enumerate(names)})
        assert sorted(stored().values()) == sorted(names)


@pytest.mark.parametrize(
    ("item", "field"),
    [
        ({"forecaster": "nobody", "team": "Red"}, "1.forecaster"),
        ({"forecaster": "ann", "team": "Blue"}, "1.forecaster"),
        *(({"forecaster": "bo", "team": team}, "1.team") for team in ("baseline", "\u200b", "x" * 201, "a\0b")),
    ],
)
def test_a_bad_item_stores_nothing(cup, organiser, item, field):
    join(cup, ann="", bo="")
    assert list(errors(api(organiser).post(TEAMS, [{"forecaster": "ann", "team": "Red"}, item]))) == [field]
    assert stored() == {}


def test_the_page_saves_only_what_was_edited_and_notices_the_freeze(cup, organiser, client):
    ann, bo, cy = (add_member(cup, account(name)) for name in ("ann", "bo", "cy"))
    client.force_login(organiser)

    def save(page=None, **typed):
        fields = {f"team-{each.pk}": typed[each.name] for each in (ann, bo, cy) if each.name in typed}
        return client.post(PAGE, form_in(page or client.get(PAGE)) | fields, follow=True)

    refused = save(ann="Red", bo="Baseline").text
    assert ("a row called Baseline" in refused, 'value="Red"' in refused, stored()) == (True, True, {})
    save(ann="Red")
    assert "“red” was taken to mean “Red”" in save(bo="red").text
    opened = client.get(PAGE)
    forecast("ann", ask(cup), 0.5)
    warned = save(opened, cy="Blue")
    assert "Nothing was saved" in warned.text
    assert "counts only on later questions" in warned.text
    assert stored() == {"ann": "Red", "bo": "Red"}
    save(warned)
    assert TeamMember.objects.get(team="Blue").is_late


def test_a_teams_name_stays_text(cup, organiser, clock, client):
    join(cup, ann='=1+<b>"x"')
    play(cup, clock, ann=0.9)
    rescored(finish_tournament(cup))
    client.force_login(organiser)
    for path in (PAGE, "/t/cup/b/primary/teams/", "/t/cup/results/"):
        assert "=1+&lt;b&gt;&quot;x&quot;" in client.get(path).text
        assert "=1+<b>" not in client.get(path).text
    assert '1,"\'=1+<b>""x""",0.00' in client.get("/t/cup/b/primary/teams.csv").text


def test_an_erased_member_stays_in_the_score_under_a_pseudonym(cup, clock, client):
    join(cup, annabel="Red", bo="Red")
    play(cup, clock, annabel=0.1, bo=0.9)
    before = team_scores(cup)
    assert [
        (each["tournament"], each["team"])
        for each in json.loads("".join(personal_data_json(account("annabel"))))["teams"]
    ] == [("cup", "Red")]
    delete_account(account("annabel"))
    assert team_scores(cup) == before
    assert "annabel" not in client.get("/t/cup/b/primary/teams/").text
