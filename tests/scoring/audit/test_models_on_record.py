"""Models in bundles, receipts and imports."""

import pytest

from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.errors import Conflict
from markets.files.bundle import Bundle, Mismatch
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from markets.forecasts.submitting import fresh_receipt
from markets.people.model_entrants import correct_attributes, enter_models, replace_token
from markets.tournaments.running import create_tournament
from scoring.audit.continuity import check_continuity
from scoring.audit.opened_bundle import OpenedBundle
from tests.harness.bundles import bundle_of, load, with_record
from tests.harness.factories import ask, column, forecast, rescored, settle

BIG = {"name": "big 3.5/x", "attributes": {"organisation": "Acme", "cost": 2}}


def played(cup, organiser, late=False):
    question = ask(cup, key="rain")
    if late:
        forecast("ann", question, 0.6)
    [(model, _)] = enter_models(cup, organiser, [BIG])
    receipt = fresh_receipt(model.user, forecast(model.user, question, 0.9).pk)
    settle(question)
    return model, receipt


def bring(cup, organiser, text):
    file = InputFile("f.csv", text.encode())
    dataset = read_dataset(file, options=ReadOptions(is_import=True), known=known_questions(cup))
    import_dataset(dataset, ImportPlan("cup", organiser=organiser))


def record_of(data):
    return OpenedBundle(Bundle.of(InputFile("b.zip", data)))


@pytest.mark.parametrize("late", [False, True], ids=["ranked", "late"])
def test_a_models_bundle_and_receipt_verify_and_a_copy_keeps_its_standing(cup, organiser, verify, late):
    model, receipt = played(cup, organiser, late)
    earlier = bundle_of(cup)
    copy, _ = load(earlier, "copy")
    correct_attributes(model, {"cost": None, "cutoff": "2024"})
    later = bundle_of(cup)
    outcome = verify(later, receipt=receipt, since=earlier)
    assert outcome.status == 0, outcome.err
    changed = "big 3.5/x had its attributes changed: cost from “2.0” to none; knowledge_cutoff from none to “2024”."
    assert changed in outcome.out

    copy, _ = load(later, "copy")
    copied = copy.model_entrants.get()
    assert copied.attributes == {"organisation": "Acme", "knowledge_cutoff": "2024"}
    assert copy.models_compete is not late
    assert column(rescored(copy), "rank")["big 3.5/x"] == (None if late else 1)
    replace_token(copied, None)
    assert load(later, "copy")[0].model_entrants.count() == 1


@pytest.mark.parametrize("late", [False, True], ids=["ranked", "late"])
def test_a_model_cannot_turn_ranked_or_unranked(cup, organiser, late):
    played(cup, organiser, late)
    data = bundle_of(cup)

    def turn_model(record):
        [model] = [person for person in record["forecasters"] if person["kind"] == "model"]
        model["unranked"] = None if late else "late_model"

    def turn_both(record):
        turn_model(record)
        record["models_compete"] = late

    with pytest.raises(Mismatch, match="of the kind model, cannot be"):
        record_of(with_record(data, turn_model))
    with pytest.raises(Mismatch, match="Whether models compete has changed"):
        check_continuity(record_of(with_record(data, lambda _: None)), record_of(with_record(data, turn_both)))


def test_no_import_ranks_a_late_model(cup, organiser):
    played(cup, organiser, late=True)
    enter_models(create_tournament(organiser, slug="ranked", title="Ranked"), organiser, [{"name": "small"}])
    with pytest.raises(Conflict, match="too late to be ranked"):
        load(bundle_of(cup), "ranked")


def test_a_bundle_cannot_make_models_compete_where_forecasts_were_readable(cup, organiser):
    played(cup, organiser)
    forecast("ann", ask(create_tournament(organiser, slug="begun", title="Begun", public=True), key="snow"), 0.5)
    begun, _ = load(bundle_of(cup), "begun")
    assert begun.model_entrants.get().why_unranked(begun) == "late_model"


def test_a_files_forecasts_and_attributes_go_to_the_model_of_that_name(cup, organiser):
    ask(cup, key="rain")
    [(model, _)] = enter_models(cup, organiser, [BIG])
    bring(cup, organiser, "model,cutoff,question,forecast\nBig 3.5/X,2024-06,rain,0.7\n")
    model.refresh_from_db()
    assert (model.forecasts.get().stated, cup.participants.count()) == ((0.7,), 2)
    assert model.attributes == BIG["attributes"] | {"knowledge_cutoff": "2024-06"}


def test_a_file_of_outcomes_brings_their_evidence_but_a_forecasters_own_is_not_published(cup, organiser):
    rain, snow = ask(cup, key="rain"), ask(cup, "Snow?", key="snow")
    bring(cup, organiser, "key,outcome,known_at,Evidence\nrain,yes,2024-01-01,The gauge.\n")
    bring(cup, organiser, "model,question,forecast,evidence,outcome,known_at\nbig,snow,0.1,A hunch.,no,2024-01-01\n")
    assert [each.resolutions.get().evidence for each in (rain, snow)] == ["The gauge.", "Given in the imported file."]


def test_a_name_much_like_a_models_is_asked_about(cup, organiser):
    ask(cup, key="rain")
    enter_models(cup, organiser, [{"name": "Claude Sonnet (zero shot)"}])
    with pytest.raises(InputError, match="is new, and may be 'Claude Sonnet"):
        bring(cup, organiser, "model,question,forecast\nClaude Sonet (zero shot),rain,0.7\n")


def test_attributes_change_freely_until_a_model_forecasts_and_then_only_on_the_record(cup, organiser):
    [(model, _)] = enter_models(cup, organiser, [BIG])
    correct_attributes(model, {"samples": "1", "token": "bb_pasted_by_mistake"})
    question = ask(cup)
    forecast(model.user, question, 0.9)
    settle(question)
    assert not cup.recorded_acts.exists()
    data = bundle_of(cup)

    def turn_samples(record):
        record["forecasters"][0]["attributes"]["samples"] = "9"

    with pytest.raises(Mismatch, match="no entry for the new attributes of 'big"):
        check_continuity(record_of(with_record(data, lambda _: None)), record_of(with_record(data, turn_samples)))
    for _ in range(2):
        correct_attributes(model, {"token": None})
    assert cup.recorded_acts.get().what == "had its attributes changed: token from a value to none"
