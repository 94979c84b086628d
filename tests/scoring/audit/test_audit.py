import csv
import io
import zipfile

import pytest
import time_machine
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from markets.domain.signing import Signer, fingerprint
from markets.domain.types import ORDERED
from markets.files.decoding.sources import InputFile
from markets.forecasts.submitting import instance_signer
from markets.people.naming import hide_name, restore_name
from markets.people.participants import update_participant
from markets.questions.amendments import amend
from markets.tournaments.running import create_tournament
from scoring.services.boards import create_board
from tests.harness.bundles import altered, bundle_of, load
from tests.harness.factories import account, api, ask, column, days, forecast, forget_cached, rescored, settle
from tests.harness.samples import ROOT

COMPARED = ("title", "is_primary", "after_the_fact", "rules", "provisional", "questions", "baseline")


@pytest.fixture
def played(cup, organiser):
    """Returns the reply to a batch of three, after which the deadline moved and the questions resolved."""
    questions = [ask(cup, key, weight=2.5, weight_reason="Why.", baseline=[0.375]) for key in "abc"]
    body = [
        {"question": each.pk, "forecast": p, "rationale": "Private."}
        for each, p in zip(questions, (0.8125, 1, 0.5), strict=True)
    ]
    reply = api(account("alice", email="alice@example.org")).post("/api/v1/forecasts/", body).json()
    amend(questions[0], organiser, "Late data.", "2900-01-01")
    for question in questions:
        settle(question)
    return reply


def test_a_true_bundle_verifies_and_holds_nothing_sealed_or_personal(cup, played, verify):
    forecast("lurker", ask(cup, "Still open?"), 0.4321)
    ask(cup, "A draft?", published=False)
    data, key = bundle_of(cup), api().get("/api/v1/key/").json()
    assert key["fingerprint"] in verify(data).out
    for written in (key["public_key"], key["fingerprint"]):
        assert verify(data, "--key", written)[::2] == (0, "")
    contents = b"".join(InputFile("b.zip", data).unpack().values()).decode()
    assert "Still open?" in contents
    assert [text for text in ("lurker", "0.4321", "A draft?", "Private.", "example.org") if text in contents] == []


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("forecasts.csv", "0.8125", "0.9", "Board brier-window"),
        ("questions.csv", ",yes,", ",no,", "the outcome of 'a'"),
        ("questions.csv", ",2.5,", ",25000,", "Board brier-window"),
        ("boards/log-window.json", '"own_score": 0.', '"own_score": 1.', "Board log-window, entries[alice].own_score"),
    ],
)
def test_one_alteration_fails_however_it_is_covered_up(cup, played, verify, name, old, new, named):
    data, key = bundle_of(cup), instance_signer().public_key
    for signer, message in [
        (None, "signature is not valid"),
        (Signer("11" * 32), "another key"),
        (instance_signer(), named),
    ]:
        status, _, err = verify(altered(data, name, old, new, signer), "--key", key)
        assert (status, message in err) == (1, True), err


def test_a_pseudonym_can_be_undone_but_not_into_someone_elses_name(cup, played, verify):
    question = ask(cup, "d")
    alice, bob = cup.participants.get(name="alice"), forecast("bob", question, 0.5).participant
    settle(question)
    hide_name(alice)
    earlier = bundle_of(cup)
    receipt = api(account("alice")).get(f"/api/v1/forecasts/{played[0]['id']}/receipt/").json()
    restore_name(alice)
    status, out, _ = verify(bundle_of(cup), since=earlier, receipt=[receipt, *played])
    assert (status, f"{alice.pseudonym} is now shown as alice." in out) == (0, True)

    hide_name(bob)
    cup.participants.filter(pk=alice.pk).update(name="bob")
    assert "are now credited to 'bob'" in verify(bundle_of(cup), since=earlier).err


def test_a_receipt_survives_an_extension_and_a_pseudonym(cup, played, verify):
    hide_name(cup.participants.get(name="alice"))
    data = bundle_of(cup)
    assert verify(data, receipt=played).out.count("is in the bundle, unchanged") == 3
    assert verify(data, receipt=played[1]["receipt"] | {"forecast": [1]}).status == 0
    fetched = api(account("alice")).get(f"/api/v1/forecasts/{played[0]['id']}/receipt/").json()
    assert verify(data, receipt=fetched).status == 0
    assert "receipt was altered" in verify(data, receipt=played[0]["receipt"] | {"forecast": [0.99]}).err


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("forecasts.csv", "0.8125", "0.9", "has altered alice's forecast on 'a'"),
        ("forecasts.csv", "alice,a,", "alice,b,", "has dropped alice's forecast on 'a'"),
        ("questions.csv", "0.375", "0.9", "frozen terms"),
    ],
)
def test_a_receipt_catches_the_operator(cup, played, verify, name, old, new, message):
    status, _, err = verify(altered(bundle_of(cup), name, old, new, instance_signer()), receipt=played[0])
    assert (status, message in err) == (1, True), err


def test_a_receipt_catches_a_forecast_credited_to_someone_else(cup, played, verify):
    cup.participants.filter(name="alice").update(name="favourite")
    assert "to 'favourite'" in verify(bundle_of(cup), receipt=played[0]).err


def test_a_damaged_bundle_is_a_difference(cup, played, verify):
    data = bytearray(bundle_of(cup))
    data[100] ^= 1
    assert (verify(bytes(data)).status, verify(b"not a zip").status) == (1, 2)


def test_a_sealed_forecast_cannot_be_checked_yet(cup, verify):
    reply = api(account("alice")).post("/api/v1/forecasts/", {"question": ask(cup).pk, "forecast": 0.5}).json()
    status, _, err = verify(bundle_of(cup), receipt=reply)
    assert (status, "still sealed" in err) == (2, True)


def test_the_download_waits_for_current_boards(client, cup, played, verify):
    assert client.get("/t/cup/audit.zip").status_code == 409
    rescored(cup)
    assert (
        verify(client.get("/t/cup/audit.zip").content, "--key", fingerprint(instance_signer().public_key)).status == 0
    )


def test_a_later_bundle_adds_only_what_is_new(cup, played, organiser):
    question = ask(cup, "Later?")
    forecast("alice", question, 0.3)
    first = bundle_of(cup)
    load(first, "copy")
    assert "0 question(s), 0 forecast(s) and 0 outcome(s)" in load(first, "copy")[1]
    amend(question, organiser, "Late data.", "2900-01-01")
    settle(question)
    hide_name(update_participant(cup.participants.get(name="alice"), disqualification="A puppet."))
    copy, note = load(bundle_of(cup), "copy")
    assert "0 question(s), 1 forecast(s) and 1 outcome(s)" in note
    assert rescored(copy)["entries"][0]["unranked"] == "disqualified"
    assert rescored(copy)["entries"][0]["score"] == pytest.approx(rescored(cup)["entries"][0]["score"])


def test_the_first_format_still_verifies_and_imports(db, verify):
    data = (ROOT / "tests/released/bundle-1.zip").read_bytes()
    assert verify(data).status == 0
    assert rescored(load(data, "old")[0])["entries"][0]["score"] == pytest.approx(0.138787878788)


@pytest.mark.parametrize(
    ("terms", "outcome", "edit"),
    [
        ({"edges": [-1.125, 1000], "unit": "°C"}, "1000", ("-1.125|1000", "-1.125|1001")),
        ({"edges": ["2024-03-01", "2024-07-01"]}, "2024-07-01", ("2024-03-02T04:59", "2024-03-02T05:59")),
        ({"options": ["low", "none", "high"]}, "none", ("low|none|high", "high|none|low")),
    ],
)
def test_an_ordered_question_and_its_receipt_outside_utc(organiser, verify, terms, outcome, edit):
    original = create_tournament(organiser, slug="ny", title="New York", public=True, timezone="America/New_York")
    question = ask(original, type="ordered", **terms)
    body = {"question": question.pk, "forecast": [0.1, 0.6, 0.3]}
    reply = api(account("alice")).post("/api/v1/forecasts/", body).json()
    settle(question, outcome)
    data = bundle_of(original)
    assert "is in the bundle, unchanged" in verify(data, receipt=reply).out
    status, _, err = verify(altered(data, "questions.csv", *edit, instance_signer()), receipt=reply)
    assert (status, "frozen terms" in err) == (1, True), err

    copy, _ = load(data, "copy")
    copied = copy.questions.get()
    assert (copied.terms, copied.outcome) == (question.terms, question.outcome)
    assert ORDERED.labels(copied.terms) == ORDERED.labels(question.terms)
    # The outcome is the middle option, so the two cuts miss by 0.1 and 0.3.
    assert column(rescored(copy), "own_score") == {"alice (imported)": pytest.approx((0.1**2 + 0.3**2) / 2)}


awkward = st.sampled_from(
    ["=1+1", "'=x", "''-", "+", "@a", "-1", "NA", "none", "Total", "# x", "é", "e\u0301", "A", "a", '"', "a,b\nc\r\nd"]
)
texts = awkward | st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Z"], exclude_characters="|"), min_size=1, max_size=8
)


def spread(p):
    return [p / 2, 1 - p, p / 2]


KINDS = [
    lambda text: ({"baseline": [0.3]}, lambda p: [p], "no"),
    lambda text: ({"type": "categorical", "options": [text, "other option"]}, lambda p: [p, 1 - p], text),
    lambda text: ({"type": "numeric", "baseline": [-5, 5], "unit": text, "scale": 3}, lambda p: [-p, p], "-0.25"),
    lambda text: ({"type": "ordered", "options": ["first option", text, "last option"]}, spread, text),
    lambda text: ({"type": "ordered", "edges": [-1.125, 1e3], "unit": text}, spread, "-1.125"),
    lambda text: ({"type": "ordered", "edges": [1e-7, 2.375], "baseline": [0.2, 0.3, 0.5]}, spread, "highest"),
    lambda text: ({"type": "ordered", "edges": ["2024-01-01", "2024-07-01T12:00"]}, spread, "2024-01-01"),
]
scripts = st.lists(
    st.tuples(
        texts,
        st.sampled_from(KINDS),
        st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1), st.booleans()), max_size=5),
        st.lists(st.sampled_from(["resolve", "extend", "annulled", "disputed"]), max_size=2),
    ),
    min_size=1,
    max_size=4,
    unique_by=lambda script: script[0],
)


def play(tournament, clock, scripts, names):
    organiser = account("organiser")
    for text, kind, moves, acts in scripts:
        terms, values, outcome = kind(text)
        question = ask(tournament, text, key=text, criteria=text, group=text[0], tags=[text], **terms)
        for person, p, withdraws in moves:
            clock.shift(50_000.123456)
            forecast(account(f"person{person}") if person else organiser, question, *values(p))
            if withdraws:
                clock.shift(1000)
                forecast(account(f"person{person}") if person else organiser, question)
        for act in sorted(acts, key=lambda act: act != "extend"):
            clock.shift(1000)
            if act == "extend":
                amend(question, organiser, text, days(30).isoformat())
            else:
                settle(question, outcome if act == "resolve" else act)
    for person, name in zip(tournament.participants.order_by("id"), names, strict=False):
        tournament.participants.filter(pk=person.pk).update(name=name)
        if name == "=1+1":
            update_participant(person, disqualification=name)
    create_board(tournament, horizon="close-9d", missing="adjusted", reference=tournament.participants.last())


@settings(max_examples=30)
@given(scripts=scripts, names=st.lists(texts, min_size=4, max_size=4, unique=True))
def test_the_round_trip_gives_identical_boards(db, verify, scripts, names):
    instance_signer()
    forget_cached()
    with transaction.atomic(), time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        original = create_tournament(
            account("organiser"), slug="original", title="Original", public=True, timezone="Pacific/Auckland"
        )
        play(original, clock, scripts, names)
        data = bundle_of(original)
        assert verify(data)[::2] == (0, "")
        for name in ("questions.csv", "forecasts.csv"):
            cells = [
                cell
                for row in csv.reader(io.StringIO(InputFile("", data).unpack()[name].decode(), newline=""))
                for cell in row
            ]
            assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
        copy, _ = load(data, "copy")
        assert [each.terms for each in copy.questions.all()] == [each.terms for each in original.questions.all()]
        for board in original.boards.all():
            before, after = rescored(original, board.slug), rescored(copy, board.slug)
            assert [after[part] for part in COMPARED] == [before[part] for part in COMPARED]
            for mine, theirs in zip(before["entries"], after["entries"], strict=True):
                assert theirs.pop("peer") == pytest.approx(mine.pop("peer"))
                assert theirs | {"entrant": 0} == mine | {"entrant": 0}
        transaction.set_rollback(True)


def test_an_unzipped_bundle_verifies(cup, command, tmp_path):
    zipfile.ZipFile(io.BytesIO(bundle_of(cup))).extractall(tmp_path)
    (tmp_path / ".DS_Store").write_text("left by a file manager")
    assert command("verify", tmp_path).status == 0
    (tmp_path / "forecasts.csv").write_text("edited")
    assert command("verify", tmp_path).status == 1
