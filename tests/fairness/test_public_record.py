"""The record of changes, as readers, programs and those affected meet it."""

import json

import pytest
import time_machine
from django.test import Client

from accounts.services.bots import create_bot
from markets.domain.times import iso
from markets.forecasts.submitting import instance_signer
from markets.models import RecordedAct
from markets.people.entry import remove_member
from markets.people.participants import add_member, update_participant
from markets.personal_data.erasing import delete_account
from markets.storage.changes import record_change
from markets.tournaments.running import finish_tournament, update_tournament
from tests.harness.bundles import bundle_of, files_in, load, repacked
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


@pytest.fixture
def rain(cup, clock):
    """It has closed, and Ann would beat Bo if it came true."""
    question = ask(cup, key="rain", closes_at=days(1))
    forecast("ann", question, 0.9), forecast("bo", question, 0.6)
    clock.move_to(days(2))
    return question


def entries():
    return [(each["act"], each["summary"], each["reason"]) for each in changes_by_api()]


def changes_by_api():
    return api().get("/api/v1/tournaments/cup/changes/").json()["results"]


def page_for(name, path="/t/cup/"):
    client = Client()
    client.force_login(account(name))
    return client.get(path).text


def test_forecasts_and_plain_resolutions_leave_it_empty(cup, rain):
    settle(rain, known_at="deadline")
    assert entries() == []
    assert "There has been no such change" in Client().get("/t/cup/changes/").text


@pytest.mark.parametrize("page", ["", "b/log-window/", "b/primary/embed/", "b/primary/teams/", "b/primary/topics/"])
def test_every_board_links_to_it(cup, rain, page):
    settle(rain)
    rescored(cup)
    assert "/t/cup/changes/" in Client().get(f"/t/cup/{page}").text


def test_the_page_the_api_the_bundle_and_verify_agree(cup, rain, clock, verify):
    earlier = bundle_of(cup)
    clock.shift(3600)
    settle(rain, known_at="2024-01-01 23:59:59")
    clock.shift(1)
    ask(cup, "Heads?", weight=1000, weight_reason="The decider.", closes_at=days(2 / 86_400))
    clock.shift(1)
    remove_member(cup.participants.get(name="bo"), "Rude.")
    expected = [
        (
            "resolved_early",
            "“Will it rain?” was resolved as yes, known 1 second before its deadline, so later forecasts do not count.",
            "Seen at the source.",
        ),
        ("asked", "“Heads?” was asked, with weight 1,000 and 2 seconds to answer.", "The decider."),
        ("removed", "bo was removed from the tournament.", "Rude."),
    ]
    later = bundle_of(cup)
    bundled = json.loads(files_in(later)["changes.json"])
    assert entries() == [(each["act"], each["summary"], each["reason"]) for each in bundled] == expected
    page, listed = Client().get("/t/cup/changes/").text, verify(later, since=earlier).out
    for each in bundled:
        assert each["summary"] in page and each["reason"] in page
        assert f"{each['what']}. Reason: {each['reason']}" in listed
    assert "Rude." not in Client().get("/t/cup/changes/?about=outcomes").text


def test_the_results_say_what_changed_since_the_finish(cup, rain, clock):
    settle(rain, "no"), settle(rain, "yes")
    rescored(finish_tournament(cup))
    assert "Changed since the finish" not in Client().get("/t/cup/results/").text
    clock.shift(60)
    update_participant(cup.participants.get(name="ann"), disqualification="She had the answers.")
    rescored(cup)
    page = Client().get("/t/cup/results/").text
    assert all(words in page for words in ("bo wins", "ann was disqualified.", "She had the answers."))
    assert "was corrected" not in page


@pytest.mark.parametrize("path", ["/", "/forecast/", "/t/cup/", "/t/cup/forecast/", "/t/cup/questions/"])
def test_someone_with_no_score_is_told_at_once_and_nobody_else_is(cup, clock, path):
    bot = forecast(create_bot(account("ann"), "annbot"), ask(cup), 0.5).participant
    assert "disqualified" not in page_for("ann", path) + page_for("bo", path)
    update_participant(bot, disqualification="A puppet.")
    assert "A puppet." not in page_for("bo", path)
    clock.move_to(days(30))
    assert "<b>annbot</b> was disqualified" in page_for("ann", path)
    assert "A puppet." not in page_for("bo", path) + Client().get(path).text
    assert entries() == [("disqualified", "annbot was disqualified.", "A puppet.")]


def test_someone_removed_from_a_private_tournament_is_told_why(cup):
    remove_member(add_member(update_tournament(cup, public=False), account("ann")), "Wrong class.")
    assert "Wrong class." in page_for("ann", "/")


def test_a_deleted_account_takes_its_name_and_reasons_out(cup, rain, verify):
    update_participant(cup.participants.get(name="ann"), disqualification="Ann of class 4 peeked.")
    remove_member(cup.participants.get(name="bo"), "Helped ann.")
    earlier = bundle_of(cup)
    delete_account(account("ann"))
    assert "ann" not in json.dumps(entries()).casefold()
    checked = verify(bundle_of(cup), since=earlier)
    assert (checked.status, checked.out.count("The reason for the entry")) == (0, 2)


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda: RecordedAct.objects.all().delete(), "changed or removed"),
        (lambda: RecordedAct.objects.update(made_at=days(-1)), "changed or removed"),
        (lambda: RecordedAct.objects.get().people.clear(), "changed or removed"),
    ],
    ids=["dropped", "redated", "made nameless"],
)
def test_an_entry_stays(cup, rain, verify, tamper, message):
    remove_member(cup.participants.get(name="bo"), "Rude.")
    earlier = bundle_of(cup)
    tamper()
    record_change(cup.pk)
    assert message in verify(bundle_of(cup), since=earlier).err


@pytest.mark.parametrize(("act", "message"), [("annulled", "disagree on the act"), ("imported", "does not say so")])
def test_one_bundle_shows_an_entry_that_was_left_out(cup, rain, verify, act, message):
    ask(cup, key="snow")
    load(b"forecaster,question,forecast\ncy,snow,0.2\n", "cup")
    settle(cup.questions.get(key="snow"), "annulled")
    files = files_in(bundle_of(cup))
    kept = [each for each in json.loads(files["changes.json"]) if each["act"] != act]
    assert message in verify(repacked(files | {"changes.json": json.dumps(kept).encode()}, instance_signer())).err


def test_filling_a_blank_on_a_resolved_question_is_previewed_and_recorded(db, command, tmp_path):
    sheet = tmp_path / "sheet.csv"
    load(b"question,Priya,Tom,outcome\nsnow,50%,,yes\nrain,20%,40%,\n", "cup", public=True)
    sheet.write_text("question,Priya,Tom,outcome\nsnow,50%,99%,yes\nrain,20%,45%,\n")
    previewed = command("import", sheet, "--tournament", "cup", "--dry-run")
    assert (
        "1 forecast(s) are for questions that were already resolved" in " ".join(previewed.out.split()) + previewed.err
    )
    load(sheet.read_bytes(), "cup")
    assert entries()[-1][1] == "Tom had 2 forecasts imported, 1 of them after the question was resolved."
    assert changes_by_api()[-1]["made_at"] == iso(days(0))
