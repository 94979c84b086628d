"""A bundle can be signed by anyone, so importing one can do no more than an organiser could by hand."""

import pytest
import time_machine
from django.utils import timezone

from accounts.services.bots import create_bot
from markets.domain.errors import Conflict, Refused
from markets.domain.times import iso
from markets.files.errors import InputError
from markets.models import Amendment, Resolution
from markets.people.participants import update_participant
from markets.questions.amendments import amend
from markets.tournaments.running import update_tournament
from tests.harness.bundles import OWN_KEY, altered, bundle_of, load, with_record
from tests.harness.factories import account, api, ask, column, days, forecast, rescored, settle


@pytest.fixture
def clock(db):
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as traveller:
        yield traveller


@pytest.fixture
def rain(clock, cup):
    return ask(cup, key="rain")


def extended(data, question, closes_at, made_at):
    row = {"text": "Moved.", "earlier_closes_at": iso(question.closes_at), "closes_at": iso(closes_at)}
    data = altered(data, "questions.csv", iso(question.closes_at), iso(closes_at), OWN_KEY)
    return with_record(data, lambda record: record["amendments"].update(rain=[row | {"created_at": iso(made_at)}]))


def live_copy(cup):
    """Made from a bundle under the organiser's own key, and then forecast for real."""
    copy, _ = load(with_record(bundle_of(cup), lambda record: None), "copy", public=True)
    forecast("rival", copy.questions.get(), 0.7)
    return copy


@pytest.mark.parametrize("target", ["cup", "copy"])
@pytest.mark.parametrize(("today", "deadline"), [(2, 1), (11, 20)], ids=["to unseal", "to reopen"])
def test_a_forged_extension_is_refused(cup, rain, clock, target, today, deadline):
    live_copy(cup)
    forecast("rival", rain, 0.7)
    forged = extended(bundle_of(cup), rain, days(deadline), made_at=timezone.now())
    clock.move_to(days(today))
    with pytest.raises((Refused, InputError)):
        load(forged, target)
    assert (Amendment.objects.count(), api().get(f"/api/v1/questions/{rain.pk}/").json()["closes_at"]) == (
        0,
        iso(rain.closes_at),
    )


def test_a_bundle_adds_nothing_to_a_question_that_it_did_not_bring(cup, rain):
    for data in (bundle_of(cup), extended(bundle_of(cup), rain, days(20), timezone.now())):
        with pytest.raises(Conflict, match="did not come from this bundle"):
            load(data, "cup")


def test_another_key_cannot_take_over_a_copy(cup, rain):
    load(bundle_of(cup), "copy")
    with pytest.raises(Conflict, match="did not come from this bundle"):
        load(with_record(bundle_of(cup), lambda record: None), "copy")


def test_history_for_a_question_that_was_forecast_here_is_dated_now(cup, rain, organiser, clock, verify):
    copy = live_copy(cup)
    amend(rain, organiser, "Postponed.", iso(days(20)))
    rain.refresh_from_db()
    settle(rain), settle(rain, ""), settle(rain, "no")
    clock.shift(3600)
    earlier = bundle_of(copy)
    for _ in range(2):
        load(with_record(bundle_of(cup), lambda record: None), "copy")
    question = copy.questions.get()
    history = [*question.amendments.all(), *question.resolutions.all()]
    assert [each.created_at for each in history] == [timezone.now()] * 4
    assert (question.outcome, question.closes_at) == ("no", rain.closes_at)
    assert verify(bundle_of(copy), since=earlier)[::2] == (0, "")


def test_an_extension_that_reaches_a_copy_late_does_not_reopen_it(cup, rain, organiser, clock, verify):
    update_tournament(cup, open_crowd=True)
    forecast("alice", rain, 0.7)
    copy, _ = load(bundle_of(cup), "copy", public=True)
    amend(rain, organiser, "Postponed.", iso(days(20)))
    clock.move_to(days(11))
    earlier = bundle_of(copy)
    load(bundle_of(cup), "copy")
    rain.refresh_from_db()
    assert (copy.questions.get().closes_at, copy.questions.get().status) == (rain.closes_at, "closed")
    status, out, _ = verify(bundle_of(copy), since=earlier)
    assert (status, "dates claimed there" in out) == (0, True)


def test_a_bundle_does_not_undo_what_an_organiser_decided_here(cup, rain, clock):
    forecast("alice", rain, 0.7)
    clock.shift(60)
    settle(rain)
    copy, _ = load(bundle_of(cup), "copy")
    update_participant(copy.participants.get(name="alice (imported)"), disqualification="A puppet.")
    settle(copy.questions.get(), "no")
    load(bundle_of(cup), "copy")
    assert (column(rescored(copy), "unranked"), copy.questions.get().outcome) == (
        {"alice (imported)": "disqualified"},
        "no",
    )
    settle(rain, "annulled")
    with pytest.raises(Conflict, match="already resolved as 'no'"):
        load(bundle_of(cup), "copy")


def test_a_bundle_cannot_flag_a_linked_account(cup, rain, clock):
    forecast("alice", rain, 0.7)
    clock.shift(60)
    settle(rain)
    copy, _ = load(bundle_of(cup), "copy", link_accounts=True)
    update_participant(cup.participants.get(name="alice"), disqualification="A puppet.")
    load(bundle_of(cup), "copy", link_accounts=True)
    assert column(rescored(copy), "unranked") == {"alice": None}


def first_resolution(**fields):
    return lambda record: record["resolutions"]["rain"].insert(0, record["resolutions"]["rain"][0] | fields)


@pytest.mark.parametrize(
    "edit",
    [
        first_resolution(outcome="", known_at=None),
        first_resolution(outcome="maybe"),
        first_resolution(created_at="2900-01-01T00:00:00Z"),
        first_resolution(created_at="2024-01-01"),
        first_resolution(evidence="\ud800"),
        lambda record: record["forecasters"][0].update(kind="oracle"),
        lambda record: record["forecasters"][0].update(unranked="secondary_bot"),
        lambda record: record["forecasters"][0].update(disqualification="x" * 501, unranked="disqualified"),
        lambda record: record["forecasters"].append(record["forecasters"][0]),
        lambda record: record["boards"][0].update(is_primary=False),
        lambda record: record["boards"][0].update(after_the_fact=True),
        lambda record: record["boards"][1].update(slug="../../x"),
        lambda record: record.update(title="\0"),
    ],
)
def test_a_record_that_no_instance_could_hold_is_refused_whole(cup, rain, edit):
    forecast("alice", rain, 0.7)
    settle(rain)
    with pytest.raises((Refused, InputError)):
        load(with_record(bundle_of(cup), edit), "copy")
    assert Resolution.objects.count() == 1


def test_a_file_with_the_old_deadline_does_not_resolve_an_extended_question(cup, rain, organiser, clock):
    row = f"question,closes_at,outcome\nrain,{iso(rain.closes_at)},yes\n".encode()
    amend(rain, organiser, "Postponed.", iso(days(20)))
    clock.move_to(days(11))
    with pytest.raises(Refused, match=r"'rain'.* has not closed"):
        load(row, "cup")


def test_an_imported_outcome_names_who_imported_it(cup, rain, clock):
    clock.move_to(days(11))
    load(b"question,outcome\nrain,yes\n", "cup", organiser=account("root", is_superuser=True))
    assert (rain.resolutions.get().author.name, rain.resolutions.get().author.has_organised) == ("root", True)


def test_a_copy_learns_of_a_secondary_bot_and_a_numeric_board_later(cup, rain, clock):
    first, second = (forecast(create_bot(account("owner"), name), rain, 0.7).participant for name in ("one", "two"))
    update_participant(first, disqualification="A puppet.")
    clock.shift(60)
    settle(rain)
    copy, _ = load(bundle_of(cup), "copy")
    update_participant(second, disqualification="")
    ask(cup, type="numeric", baseline=[0, 1])
    load(bundle_of(cup), "copy")
    assert column(rescored(copy), "unranked") == {"one (imported)": None, "two (imported)": "secondary_bot"}
    assert rescored(copy, "wis-window")["after_the_fact"] is False
