"""Running and finished tournaments, through the API, the worker's sweep, bundles and copies."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.errors import Conflict
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.forecasts.submitting import instance_signer
from markets.models import Tournament
from markets.questions.asking import update_question
from markets.questions.resolutions import resolve
from markets.tournaments.running import finish_tournament, update_tournament
from scoring.audit.writing import build_bundle
from scoring.pipeline.rescoring import tournaments_behind
from tests.harness.bundles import altered, bundle_of, load, with_record
from tests.harness.factories import api, ask, column, days, errors, forecast, rescored, settle

FINISH = "/api/v1/tournaments/cup/finish/"


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(timezone.now(), tick=False) as clock:
        yield clock


def play(cup, clock, published_first=True, **terms):
    """Thirty questions that end after a day of their ten. Ann is good, and Bo is not."""
    opened = {"opens_at": days(0)} | terms
    questions = [ask(cup, **opened) for _ in range(30)] if published_first else (ask(cup, **opened) for _ in range(30))
    for question in questions:
        forecast("ann", question, 0.9), forecast("bo", question, 0.3)
    clock.shift(timedelta(days=1))
    for question in cup.questions.all():
        settle(question)


def test_finishing_a_fixed_set_of_questions_brings_the_claims(cup, organiser, clock, verify, client):
    play(cup, clock)
    running = rescored(cup)
    assert (running["finished"], running["lead"], running["claims"]["questions"]) == (False, "too_few", 0)
    assert "No question counts towards a verdict yet" in client.get("/t/cup/").text
    before = bundle_of(cup)
    first, again = (api(organiser).post(FINISH).json()["finished_at"] for _ in range(2))
    finished = rescored(cup)
    assert first == again is not None
    assert (finished["finished"], finished["lead"], finished["claims"]["method"]) == (True, "real", "finished")
    assert column(finished, "verdict") == {"ann": "better", "bo": "worse"}
    assert verify(bundle_of(cup), since=before).status == 0
    copy, _ = load(bundle_of(cup), "copy")
    assert {name: rescored(copy)[name] for name in ("finished", "claims")} == {
        "finished": True,
        "claims": finished["claims"],
    }


@pytest.mark.parametrize(("planned", "method"), [(None, "running"), (30, "finished"), (31, "running")])
def test_questions_added_along_the_way_must_have_been_declared(cup, organiser, clock, verify, planned, method):
    update_tournament(cup, planned_questions=planned)
    play(cup, clock, published_first=False)
    assert "planned_questions" in errors(
        api(organiser).patch("/api/v1/tournaments/cup/", {"planned_questions": 7}), 409
    )
    finish_tournament(cup)
    assert (rescored(cup)["finished"], rescored(cup)["claims"]["method"]) == (True, method)
    assert verify(bundle_of(cup)).status == 0


def test_the_sweep_notices_questions_falling_due(cup, clock, verify):
    play(cup, clock, due_at=days(20))
    early = bundle_of(cup)
    clock.shift(timedelta(days=15))
    assert tournaments_behind() == []
    clock.shift(timedelta(days=5))
    with pytest.raises(Conflict, match="being rescored"):
        build_bundle(cup.pk)
    assert tournaments_behind() == [cup.pk]
    assert column(rescored(cup), "verdict") == {"ann": "better", "bo": "worse"}
    assert tournaments_behind() == []
    assert verify(early).status == verify(bundle_of(cup), since=early).status == 0


def test_finishing_needs_everything_settled_and_then_takes_only_corrections(cup, organiser, client):
    assert "needs a question" in errors(api(organiser).post(FINISH), 409)[None]
    question, draft = ask(cup), ask(cup, "Later", published=False)
    client.force_login(organiser)
    for outcome in (None, "disputed"):
        if outcome:
            settle(question, outcome)
        assert "Will it rain?" in errors(api(organiser).post(FINISH), 409)[None]
        assert "Still to settle: 1" in client.post("/t/cup/manage/finish/").text
    settle(question, "annulled")
    assert "has finished" in client.post("/t/cup/manage/finish/", follow=True).text
    added = api(organiser).post("/api/v1/tournaments/cup/questions/", {"title": "More?", "closes_at": "tomorrow"})
    assert "no new question" in errors(added, 409)[None]
    with pytest.raises(Conflict, match="no new question"):
        update_question(draft, published=True)
    resolve(question, organiser, "no", "now", "It did not, after all.")
    assert rescored(cup)["finished"]


def test_verify_catches_a_claim_or_a_length_that_was_edited(cup, clock, verify):
    play(cup, clock, published_first=False)
    finish_tournament(cup)
    honest, signer = bundle_of(cup), instance_signer()
    flattering = altered(honest, "boards/brier-window.json", '"lead": "too_few"', '"lead": "real"', signer)
    assert "lead: published 'real'" in verify(flattering).err
    clock.shift(timedelta(minutes=1))
    for edit, message in [({"planned_questions": 50}, "was planned"), ({"questions_at_start": 2}, "first forecast")]:
        edited = with_record(bundle_of(cup), lambda record, edit=edit: record.update(edit), signer)
        assert message in verify(edited, since=honest).err


def test_score_treats_files_as_finished_and_a_bundle_as_it_stood(cup, clock, command, tmp_path):
    play(cup, clock)
    (tmp_path / "b.zip").write_bytes(bundle_of(cup))
    rows = "".join(f"ann,q{n},0.9,yes\n" for n in range(30))
    (tmp_path / "f.csv").write_text(f"forecaster,question,forecast,outcome\n{rows}")

    def state(name, *flags):
        board = command("score", tmp_path / name, "--format", "json", *flags).json
        return board["finished"], board["claims"] and board["claims"]["method"], board["entries"][0]["verdict"]

    assert state("f.csv") == (True, "finished", "better")
    assert state("f.csv", "--running") == (False, "running", "better")
    assert state("b.zip") == (False, "running", "too_few")
    assert state("b.zip", "--horizon", "open") == (False, None, None)


def test_a_file_adds_no_forecast_to_a_finished_tournament(db):
    def import_sheet(text):
        known = known_questions(Tournament.objects.filter(slug="cup").first())
        import_dataset(read_dataset(InputFile("f.csv", text.encode()), known=known), ImportPlan("cup"))

    import_sheet("question,Ann,outcome\nrain,60,yes\n")
    finish_tournament(Tournament.objects.get(slug="cup"))
    import_sheet("question,Ann,outcome\nrain,60,yes\n")
    with pytest.raises(Conflict, match="no new forecast"):
        import_sheet("question,Ann,Hindsight,outcome\nrain,60,99,yes\n")
