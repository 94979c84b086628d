import pytest
import time_machine

from markets.domain.times import iso
from markets.tournaments.running import update_tournament
from tests.harness.factories import ask, days, forecast, settle

ANSWERS = {"outcome": "yes", "known_at": "now", "evidence": "The gauge.", "replaces": 0}


@pytest.fixture
def resolve_page(client, organiser):
    def post(question, button, **changes):
        client.force_login(organiser)
        return client.post(f"/admin/scoring/queuedquestion/{question.pk}/change/", ANSWERS | changes | {button: "1"})

    return post


def test_the_queue_holds_closed_and_disputed_questions(client, cup, organiser):
    ask(cup, "open"), ask(cup, "closed", closes_at=days(-1))
    settle(ask(cup, "resolved")), settle(ask(cup, "disputed"), "disputed")
    client.force_login(organiser)
    queue = client.get("/admin/scoring/queuedquestion/").context["cl"].result_list
    assert [question.title for question in queue] == ["closed", "disputed"]


def test_the_preview_counts_late_forecasts_names_boards_and_stores_nothing(cup, resolve_page):
    question, known_at = ask(cup, criteria="Any rain at all.", source_name="The gauge"), days(1)
    forecast("early", question, 0.7)
    with time_machine.travel(days(2)):
        forecast("late", question, 0.99)
        page = resolve_page(question, "preview", known_at=iso(known_at)).text
    assert "Any rain at all." in page
    assert "1 of 2 forecasts will be too late" in page
    assert "at the deadline</th><td><b>Left out.</b> Known before" in page
    assert not question.resolutions.exists()


def test_the_preview_tells_a_competing_organiser_no_count(cup, resolve_page):
    update_tournament(cup, organisers_compete=True)
    question = ask(cup)
    forecast("alice", question, 0.7)
    assert "of 1 forecast" not in resolve_page(question, "preview").text


def test_a_second_admin_is_shown_the_first_ones_answer(cup, resolve_page):
    question = ask(cup)
    first = settle(question, "no")
    response = resolve_page(question, "confirm")
    assert "Someone changed this question" in response.text
    assert question.resolutions.count() == 1
    assert response.context["form"]["replaces"].value() == first.pk
    assert resolve_page(question, "confirm", replaces=first.pk).status_code == 302
    assert [each.outcome for each in question.resolutions.all()] == ["no", "yes"]


def test_a_future_time_is_refused_beside_its_field(cup, resolve_page):
    assert "known_at" in resolve_page(ask(cup), "preview", known_at="tomorrow").context["form"].errors


def test_a_numeric_question_is_resolved_with_its_value(cup, resolve_page):
    question = ask(cup, type="numeric", baseline=[0, 10])
    assert "number" in resolve_page(question, "preview", outcome="|number").context["form"].errors
    resolve_page(question, "confirm", outcome="|number", number="0")
    assert question.resolutions.get().outcome == "0"


def test_the_queue_counts_in_plain_words(client, cup, organiser):
    ask(cup, closes_at=days(-1)), ask(cup, closes_at=days(-1))
    client.force_login(organiser)
    assert "2 questions to resolve" in client.get("/admin/scoring/queuedquestion/").text


@pytest.mark.parametrize("known_at", ["2020-02-02 22:00", "2020-02-02", "2020-11-01 01:30:00-05:00"])
def test_a_correction_starts_from_the_earlier_time(client, cup, resolve_page, known_at):
    update_tournament(cup, timezone="America/New_York")
    question = ask(cup)
    resolve_page(question, "confirm", known_at=known_at)
    url = f"/admin/scoring/queuedquestion/{question.pk}/change/"
    form = client.get(url).context["form"]
    assert [form[name].value() for name in ("outcome", "known_at", "evidence")] == ["yes", known_at, ""]
    settle(question, "disputed")
    assert client.get(url).context["form"]["known_at"].value() == known_at


def test_going_back_from_the_preview_keeps_the_time_in_the_tournaments_zone(cup, resolve_page):
    update_tournament(cup, timezone="America/New_York")
    preview = resolve_page(ask(cup), "preview", known_at="2020-02-02 22:00")
    assert preview.context["form"]["known_at"].value() == "2020-02-02 22:00"
