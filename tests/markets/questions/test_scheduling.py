import json
import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import connection

from brierboard.tasks import release, sweep
from markets.domain.errors import Refused
from markets.domain.times import iso
from markets.models import Delivery, Question, Tournament, Webhook
from markets.questions.asking import delete_question, update_question
from markets.questions.releases import publish_questions, release_due_questions
from markets.tournaments.running import finish_tournament
from tests.harness.bundles import bundle_of, files_in
from tests.harness.factories import account, api, ask, days, errors, forecast, rescored, settle

QUESTIONS = "/api/v1/tournaments/cup/questions/"
LISTS = ["/", "/forecast/", QUESTIONS, f"{QUESTIONS}?status=scheduled", "/api/metaculus/posts/"]
LISTS += [f"/t/cup/{end}" for end in ("", "questions/", "forecast/", "rules/", "resolutions.atom")]
LISTS += ["/t/cup/questions/?status=scheduled", "/api/v1/tournaments/cup/leaderboards/primary/"]


def opened():
    events = [json.loads(delivery.body) for delivery in Delivery.objects.all()]
    return [event["data"]["title"] for event in events if event["type"] == "question.opened"]


def test_it_is_hidden_at_every_door_until_its_release(client, cup):
    Webhook.objects.create(tournament=cup, url="https://hooks.example/")
    question, alice = ask(cup, "Top-secret?", release_at=days(2)), account("alice")
    own_pages = [f"/t/cup/q/{question.pk}/", f"/api/v1/questions/{question.pk}/"]
    own_pages.append(f"/api/metaculus/posts/{question.pk}/")
    by_key = ("/api/v1/tournaments/cup/forecasts/", {"key": "top-secret", "forecast": 0.5})
    reader = api(alice)
    reader.force_login(alice)
    sweep()
    assert not any(b"top-secret" in content.lower() for content in files_in(bundle_of(cup)).values())
    for path in LISTS:
        response = reader.get(path)
        assert (response.status_code, "top-secret" in response.text.lower()) == (200, False), path
    assert [reader.get(path).status_code for path in own_pages] == [404] * 3
    assert reader.post("/api/v1/forecasts/", {"question": question.pk, "forecast": 0.5}).status_code == 400
    assert reader.post(*by_key).status_code == 400
    assert opened() == []
    with time_machine.travel(days(2)):
        sweep()
        sweep()
        assert [reader.get(path).status_code for path in own_pages] == [200] * 3
        assert reader.post(*by_key).status_code == 201
        assert opened() == ["Top-secret?"]
        # Bots that ask for what is new must find it, though it was written earlier.
        [post] = reader.get("/api/metaculus/posts/", {"published_at__gt": iso(days(-1))}).json()["results"]
        assert post["published_at"] == iso(Question.objects.get().released_at)


def test_the_worker_releases_it_and_reading_does_not(client, cup):
    ask(cup, "Later?", release_at=days(2))
    with time_machine.travel(days(2)):
        assert "Later?" not in client.get("/t/cup/questions/").text
        release()
        assert "Later?" in client.get("/t/cup/questions/").text


def test_a_late_release_is_not_scored_for_the_time_that_it_was_hidden(cup, verify):
    question = ask(cup, release_at=days(1), opens_at=days(2))
    before = bundle_of(cup)
    with time_machine.travel(days(6), tick=False):
        release_due_questions()
        forecast("alice", question, 0.9)
    with time_machine.travel(days(11)):
        settle(question, known_at="deadline")
        [entry] = rescored(cup)["entries"]
        assert (entry["coverage"], entry["score"]) == pytest.approx((1, 0.01))
        assert verify(bundle_of(cup), since=before).status == 0


def test_a_release_in_time_leaves_a_later_opening_alone(cup):
    question = ask(cup, release_at=days(1), opens_at=days(2))
    with time_machine.travel(days(1)):
        release_due_questions()
    assert (Question.objects.get().status, Question.objects.get().opens_at) == ("open", question.opens_at)


def test_one_whose_deadline_passes_unseen_stays_hidden_until_it_gets_another(client, cup, organiser):
    question = ask(cup, release_at=days(1))
    with time_machine.travel(days(11)):
        client.force_login(organiser)
        assert "Missed its release" in client.get("/t/cup/manage/").text
        with pytest.raises(Refused, match="passed while it was hidden"):
            update_question(question, published=True)
        update_question(question, closes_at=days(5))
        release_due_questions()
        assert Question.objects.get().status == "open"


def test_a_tournament_does_not_finish_over_a_scheduled_question(cup):
    settle(ask(cup))
    question = ask(cup, "Later?", release_at=days(1))
    with pytest.raises(Refused, match="is scheduled"):
        finish_tournament(cup)
    assert update_question(question, release_at=None).status == "draft"
    finish_tournament(cup)
    with pytest.raises(Refused, match="finished"):
        update_question(question, release_at=days(1))
    with pytest.raises(Refused, match="finished"):
        publish_questions(Question.objects.all())
    delete_question(question)


def test_a_finished_tournament_releases_nothing(cup):
    ask(cup, release_at=days(1))
    Tournament.objects.update(finished_at=days(0))
    with time_machine.travel(days(2)):
        release_due_questions()
    assert not Question.objects.get().published


def test_the_api_schedules_edits_releases_and_hides_again(cup, organiser):
    admin = api(organiser)
    asked = admin.post(QUESTIONS, {"title": "Tpyo?", "closes_at": "2900-01-01", "release_at": "2899-01-01"}).json()
    assert (asked["status"], asked["published"], asked["release_at"]) == ("scheduled", False, "2899-01-01T00:00:00Z")
    url = f"/api/v1/questions/{asked['id']}/"
    assert admin.put(url, asked | {"title": "Typo?"}).json()["status"] == "scheduled"
    assert "release_at" in errors(admin.patch(url, {"release_at": "2901-01-01"}))
    assert "opens_at" in errors(admin.patch(url, {"opens_at": "2898-01-01"}))
    released = admin.patch(url, {"published": True}).json()
    assert (released["status"], released["release_at"]) == ("open", None)
    assert admin.patch(url, {"release_at": "tomorrow"}).json()["status"] == "scheduled"
    assert admin.patch(url, {"release_at": "now"}).json()["status"] == "open"
    assert "opens_at" in errors(admin.patch(url, {"opens_at": "2020-01-01"}))
    assert admin.patch(url, {"published": False}).json()["status"] == "draft"
    admin.patch(url, {"published": True})
    forecast("alice", Question.objects.get(), 0.5)
    assert "release_at" in errors(admin.patch(url, {"release_at": "tomorrow"}), 409)


def test_without_a_release_time_the_api_shows_a_question_that_opens_later(cup, organiser):
    body = {"title": "Later?", "opens_at": "2899-01-01", "closes_at": "2900-01-01"}
    assert api(organiser).post(QUESTIONS, body).json()["status"] == "open"


@pytest.mark.parametrize(
    "publish",
    [lambda draft: update_question(draft, published=True), lambda draft: publish_questions(Question.objects.all())],
)
def test_a_draft_opens_no_earlier_than_it_is_published(cup, publish):
    draft = ask(cup, published=False, opens_at=days(-3))
    publish(draft)
    question = Question.objects.get()
    assert question.opens_at == question.released_at > draft.created_at


def test_releasing_from_several_places_at_once_announces_it_once(committing_db, cup):
    Webhook.objects.create(tournament=cup, url="https://hooks.example/")
    question = ask(cup, release_at=days(1))
    Question.objects.update(release_at=question.created_at - timedelta(seconds=1))
    together = threading.Barrier(4)

    def release_with_the_others():
        together.wait()
        try:
            release_due_questions()
        finally:
            connection.close()

    threads = [threading.Thread(target=release_with_the_others) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert opened() == [question.title]
