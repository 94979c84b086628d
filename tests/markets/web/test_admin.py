import pytest
from django.contrib.admin import site

from markets.models import Forecast, Question, Tournament, Webhook
from markets.models.forecasts import pack
from markets.people.participants import add_member
from markets.tournaments.running import create_tournament, update_tournament
from tests.harness.factories import account, ask, days, forecast, rescored, settle

LISTS = ["markets/tournament", "markets/question", "markets/participant", "markets/forecast"]
LISTS += ["scoring/board", "scoring/queuedquestion"]


@pytest.fixture
def admin(client, organiser):
    client.force_login(organiser)
    return client


def filled(client, url, **changes):
    """What a browser would post after making those changes."""
    form = client.get(url).context["adminform"].form
    return {field.name: field.value() for field in form if field.value() not in (None, False)} | changes


def test_from_nothing_to_a_question(admin):
    url = "/admin/markets/tournament/add/"
    admin.post(url, filled(admin, url, title="Class", slug="class", primary_horizon="close", timezone="Europe/Paris"))
    tournament = Tournament.objects.get()
    assert (tournament.public, tournament.boards.get(is_primary=True).horizon) == (False, "close")
    url = "/admin/markets/question/add/"
    terms = {
        "tournament": tournament.pk,
        "title": "Who wins?",
        "type": "categorical",
        "options": "home | away",
    }
    values = filled(admin, url, **terms, closes_at="2900-01-01 12:00", baseline="0.6|0.6", quantiles="", tags="")
    assert "120%" in admin.post(url, values).context["adminform"].form.errors["baseline"][0]
    admin.post(url, values | {"baseline": "0.6|0.4"})
    question = Question.objects.get()
    assert (question.key, question.baseline, question.closes_at.hour) == ("who-wins", [0.6, 0.4], 11)
    url = f"/admin/markets/question/{question.pk}/change/"
    assert admin.post(url, filled(admin, url, criteria="After 90 minutes.")).status_code == 302
    assert Question.objects.get().closes_at == question.closes_at


def test_frozen_terms_cannot_be_posted(admin, cup):
    question = ask(cup)
    url = f"/admin/markets/question/{question.pk}/change/"
    opened_earlier = filled(admin, url, baseline="0.9")
    forecast("alice", question, 0.7)
    assert b"changed while you were editing" in admin.post(url, opened_earlier).content
    admin.post(url, filled(admin, url, baseline="0.9", tags="weather"))
    assert (Question.objects.get().baseline, Question.objects.get().tags) == ([], ["weather"])
    assert admin.post(f"/admin/markets/question/{question.pk}/delete/", {"post": "yes"}).status_code == 403
    url = f"/admin/scoring/board/{cup.boards.first().pk}/change/"
    admin.post(url, filled(admin, url, horizon="close"))
    assert cup.boards.first().horizon == "window"


def test_an_edit_does_not_overwrite_another_admins(admin, cup):
    url = f"/admin/markets/tournament/{cup.pk}/change/"
    stale = filled(admin, url, title="Mine")
    update_tournament(cup, description="Theirs")
    assert b"changed while you were editing" in admin.post(url, stale).content
    assert Tournament.objects.get().description == "Theirs"


def test_organisers_see_only_their_own_tournaments(admin, cup):
    # With a hyphen, which the random token in each page never has.
    other = create_tournament(account("rival"), slug="not-yours", title="Not-yours", public=True)
    question = ask(other, "Not-yours?", closes_at=days(1))
    theirs = forecast("not-yours-fan", question, 0.7)
    settle_by_rival = ask(other, "Not-yours closed?", closes_at=days(-1))
    for name in LISTS:
        response = admin.get(f"/admin/{name}/")
        assert response.status_code == 200
        assert b"not-yours" not in response.content.lower()
    for path in [
        f"markets/tournament/{other.pk}/change/",
        f"markets/question/{question.pk}/change/",
        f"markets/question/{question.pk}/amend/",
        f"markets/question/{question.pk}/history/",
        f"markets/forecast/{theirs.pk}/change/",
        f"scoring/queuedquestion/{settle_by_rival.pk}/change/",
        f"scoring/board/{other.boards.first().pk}/change/",
    ]:
        assert admin.get(f"/admin/{path}").status_code in (302, 404)
    for name in ("markets/question", "markets/participant", "scoring/board"):
        assert b"not-yours" not in admin.get(f"/admin/{name}/add/").content.lower()
    assert admin.get("/admin/accounts/user/").status_code == 403


def test_being_made_an_organiser_opens_the_admin(client, cup):
    client.force_login(account("alice"))
    assert client.get("/admin/").status_code == 302
    assert client.get("/admin/login/").status_code == 403
    add_member(cup, account("alice"), is_organiser=True)
    assert client.get("/admin/markets/question/").status_code == 200
    assert client.get("/admin/markets/tournament/add/").status_code == 403


def test_a_competing_organiser_sees_no_sealed_forecast(admin, cup):
    update_tournament(cup, organisers_compete=True)
    question = ask(cup)
    forecast("alice", question, 0.7)
    assert admin.get("/admin/markets/forecast/").context["cl"].result_count == 0
    settle(question)
    assert admin.get("/admin/markets/forecast/").context["cl"].result_count == 1


def test_disqualifying_gives_the_reason_on_the_board(admin, cup):
    question = ask(cup)
    url = f"/admin/markets/participant/{forecast('alice', question, 0.7).participant_id}/change/"
    settle(question)
    admin.post(url, filled(admin, url, disqualification="Two accounts."))
    [entry] = rescored(cup)["entries"]
    assert (entry["rank"], entry["disqualification"]) == (None, "Two accounts.")


def test_validating_a_form_stores_nothing(rf, cup, organiser):
    request = rf.post("/")
    request.user = organiser
    form = site.get_model_admin(Webhook).get_form(request)({"tournament": cup.pk, "url": "https://hooks.example/"})
    assert (form.is_valid(), Webhook.objects.count()) == (True, 0)


def test_the_list_of_forecasts_counts_only_a_few_pages_ahead_and_still_reaches_the_last(client, cup, organiser):
    earlier, later = ask(cup), ask(cup)
    person = forecast("ann", later, 0.5).participant
    Forecast.objects.bulk_create(
        Forecast(question=earlier, participant=person, packed_values=pack([0.1])) for _ in range(1249)
    )
    client.force_login(organiser)
    first, last = (client.get(f"/admin/markets/forecast/?of=cup&p={number}") for number in (1, 13))
    assert ("Over 1,100 forecasts" in first.text, first.context["cl"].result_list[0].question) == (True, later)
    assert ("1,250 forecasts" in last.text, "Over" in last.text, len(last.context["cl"].result_list)) == (
        True,
        False,
        50,
    )


@pytest.mark.parametrize("path", LISTS[1:])
def test_a_list_for_a_tournament_that_cannot_exist_is_empty(client, cup, organiser, path):
    forecast("ann", ask(cup), 0.5)
    client.force_login(organiser)
    assert client.get(f"/admin/{path}/?of=c%00up").context["cl"].result_count == 0
