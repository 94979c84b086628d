"""A title or an imported name can be mended in public, and in no other way."""

import json

import pytest

from markets.domain.errors import Refused
from markets.forecasts.submitting import fresh_receipt, instance_signer
from markets.people.naming import hide_name
from markets.questions.amendments import amend
from tests.harness.bundles import altered, bundle_of, files_in, load, repacked, with_record
from tests.harness.factories import account, api, ask, column, forecast, rescored, settle
from tests.harness.forms import form_in

SHEET = "question,{name},Tom,outcome\n{title},50%,30%,yes\nWill the bridge open?,60%,40%,\n"


@pytest.fixture
def retitle(client, organiser):
    def send(question, title):
        client.force_login(organiser)
        page = f"/admin/markets/question/{question.pk}/amend/"
        assert client.post(page, form_in(client.get(page)) | {"text": "A typo.", "title": title}).status_code == 302

    return send


@pytest.fixture
def rename(client, cup, organiser):
    def send(name, new_name):
        client.force_login(organiser)
        page = f"/t/cup/manage/people/{cup.participants.get(name=name).pk}/"
        typed = {"mend-name": new_name, "mend-why": "A typo.", "mend_name": ""}
        # Sent blind, it comes back with what is stored, even on a page that does not offer it.
        return client.post(page, form_in(client.post(page, typed), "mend-seen") | typed)

    return send


@pytest.fixture
def office(cup):
    load(SHEET.format(name="Pirya", title="Will it snwo?").encode(), "cup")
    return cup


def test_receipts_and_bundles_from_before_and_between_mends_still_verify(client, cup, retitle, verify):
    question, ann, receipts, bundles = ask(cup, "Will it rian?"), account("ann"), {}, []
    for title in ("Will it rain", "Will it rian?", "Will it rain?"):
        stored = forecast(ann, question, 0.7)
        receipts[stored.pk] = fresh_receipt(ann, stored.pk)
        bundles.append(bundle_of(cup))
        retitle(question, title)
    settle(question)
    latest = bundle_of(cup)
    assert question.title == "Will it rain?"
    assert {pk: fresh_receipt(ann, pk) for pk in receipts} == receipts
    for receipt, earlier in zip(receipts.values(), bundles, strict=True):
        checked = verify(latest, receipt=receipt, since=earlier)
        assert (checked.status, "since been mended" in checked.out) == (0, True), checked.err
    assert "Its title was “Will it rian?”, and became “Will it rain?”" in client.get("/t/cup/changes/").text
    assert "Will it rian?" in client.get(question.get_absolute_url()).text


def test_a_title_changed_in_any_other_way_fails(cup, organiser, verify):
    question, ann = ask(cup, "Will it rian?"), account("ann")
    receipt = fresh_receipt(ann, forecast(ann, question, 0.7).pk)
    settle(question)
    earlier, mend = bundle_of(cup), {"text": "A typo.", "title": "Will it rain?"}
    reply = api(organiser).post(f"/api/v1/questions/{question.pk}/amendments/", mend)
    assert reply.json()["earlier_title"] == "Will it rian?"
    honest, signer = bundle_of(cup), instance_signer()

    def with_mend(**changes):
        return with_record(honest, lambda record: record["amendments"][question.key][0].update(changes), signer)

    for forged in (
        altered(honest, "questions.csv", "Will it rain?", "Will it snow?", signer),
        with_mend(earlier_title="Will it hail?"),
        with_mend(earlier_title="", title=""),
        with_mend(title=""),
        with_mend(created_at="2020-01-01T00:00:00Z"),
    ):
        assert (verify(forged, receipt=receipt).status, verify(forged, since=earlier).status) == (1, 1)


def test_later_sheets_match_with_or_without_the_typos(office, retitle, rename, client):
    retitle(office.questions.first(), "Will it snow?")
    rename("Pirya", "Priya")
    for name in ("Pirya", "Priya"):
        for title in ("Will it snwo?", "Will it snow?"):
            _, report = load(SHEET.format(name=name, title=title).encode(), "cup")
            assert "0 question(s), 0 forecast(s) and 0 outcome(s)" in report
    assert (office.questions.first().title, set(column(rescored(office), "rank"))) == (
        "Will it snow?",
        {"Priya", "Tom"},
    )
    assert "Pirya" in client.get("/t/cup/changes/").text
    hide_name(office.participants.get(name="Priya"))
    assert "Pirya" not in client.get("/t/cup/changes/").text


@pytest.mark.parametrize("is_forecast_on_the_copy", [True, False])
def test_a_copy_follows_and_never_goes_back(office, retitle, rename, verify, is_forecast_on_the_copy):
    first = bundle_of(office)
    copy, _ = load(first, "copy", public=True)
    if is_forecast_on_the_copy:
        forecast("ann", copy.questions.last(), 0.5)
    copy_before = bundle_of(copy)
    retitle(office.questions.last(), "Will the new bridge open?")
    rename("Pirya", "Priya")
    second = bundle_of(office)
    for data in (second, first, second):
        load(data, "copy")
        assert (copy.questions.last().title, copy.questions.last().amendments.count()) == (
            "Will the new bridge open?",
            1,
        )
        assert set(column(rescored(copy), "rank")) == {"Priya", "Tom"}
    for later, earlier in ((second, first), (bundle_of(copy), copy_before)):
        checked = verify(later, since=earlier)
        assert (checked.status, "Pirya is now shown as Priya" in checked.out) == (0, True), checked.err


def test_a_mend_takes_nobodys_name_and_changes_no_witnessed_one(office, rename):
    forecast("ann", office.questions.last(), 0.5)
    account("stranger")
    rename("Tom", "Thomas")
    own_pseudonym = office.participants.get(name="Pirya").pseudonym
    for taken in ("Thomas", "T0m", "ann", "Stranger", "Baseline", "Market price", own_pseudonym):
        assert "is taken" in rename("Pirya", taken).text, taken
    assert "came from a file" in rename("ann", "Anne").text
    assert set(office.participants.values_list("name", flat=True)) == {"organiser", "Pirya", "Thomas", "ann"}


@pytest.mark.parametrize(("name", "has_entry"), [("Tom", False), ("annie", True)])
def test_a_name_changed_with_no_entry_or_for_a_witnessed_forecaster_fails(office, rename, verify, name, has_entry):
    forecast("annie", office.questions.last(), 0.5)
    settle(office.questions.last())
    earlier = bundle_of(office)
    rename("Pirya", "Priya")
    files = {
        path: data if path.startswith("manifest") else data.replace(name.encode(), b"Mallory")
        for path, data in files_in(bundle_of(office)).items()
    }
    if has_entry:
        changes = json.loads(files["changes.json"])
        changes[-1]["entrants"].append(office.participants.get(name=name).pk)
        files["changes.json"] = json.dumps(changes).encode()
    checked = verify(repacked(files, instance_signer()), since=earlier)
    assert (checked.status, "now credited to 'Mallory'" in checked.out + checked.err) == (1, True)


def test_a_title_cannot_be_mended_into_another_questions(cup, organiser):
    ask(cup, "Snow?")
    with pytest.raises(Refused, match="Another question has this wording"):
        amend(ask(cup, "Rain?"), organiser, "A typo.", title="Snow?")
