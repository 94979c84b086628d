"""An answer is not due before the deadline, and questions that already say so stay usable."""

from datetime import datetime

import pytest

from markets.domain.times import iso
from markets.models import Question
from markets.questions.amendments import amend
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import api, ask, days, errors, forecast

LIST = "/api/v1/tournaments/cup/questions/"
REFUSAL = "cannot be due before the deadline"


def due_too_early(cup):
    question = ask(cup)
    Question.objects.filter(pk=question.pk).update(due_at=days(5))
    return Question.objects.get(pk=question.pk)


def test_the_api_refuses_it_in_a_new_question_a_batch_and_an_edit(cup, organiser):
    client, deadline = api(organiser), iso(days(10))
    sound = {"title": "Snow?", "closes_at": deadline, "due_at": deadline}
    early = sound | {"due_at": iso(days(9))}
    assert REFUSAL in errors(client.post(LIST, early))["due_at"]
    assert REFUSAL in errors(client.post(LIST, [sound, early]))["1.due_at"]
    assert not cup.questions.exists()
    path = f"/api/v1/questions/{client.post(LIST, sound).json()['id']}/"
    assert REFUSAL in errors(client.patch(path, early))["due_at"]
    assert client.patch(path, {"closes_at": iso(days(8)), "due_at": iso(days(9))}).status_code == 200


def test_so_do_the_site_and_the_admin(client, cup, organiser):
    client.force_login(organiser)
    fields = {"title": "Snow?", "closes_at": "2099-03-01", "due_at": "2099-02-01", "weight": "1", "type": "binary"}
    for path in "/t/cup/manage/questions/new/", "/admin/markets/question/add/":
        assert REFUSAL in client.post(path, fields | {"tournament": cup.pk}).text
    assert not cup.questions.exists()


def test_a_stored_one_can_be_edited_and_extended(client, cup, organiser):
    question = due_too_early(cup)
    edit = {"title": "Hail?", "due_at": iso(question.due_at)}
    assert api(organiser).patch(f"/api/v1/questions/{question.pk}/", edit).status_code == 200
    client.force_login(organiser)
    path = f"/admin/markets/question/{question.pk}/change/"
    page = client.get(path).context
    forms = [page["adminform"].form, *(each.formset.management_form for each in page["inline_admin_formsets"])]
    shown = {field.html_name: field.value() for form in forms for field in form if field.value() is not None}
    assert client.post(path, shown | {"title": "Sleet?"}).status_code == 302
    forecast("ann", question, 0.5)
    amend(question, organiser, "More time.", iso(days(20)))
    question.refresh_from_db()
    assert (question.title, question.closes_at > days(19)) == ("Sleet?", True)


def test_a_bundle_with_one_verifies_and_updates_its_copy(cup, organiser, command, tmp_path):
    question = ask(cup)
    load(bundle_of(cup), "copy")
    assert api(organiser).patch(f"/api/v1/questions/{question.pk}/", {"due_at": iso(days(11))}).status_code == 200
    amend(question, organiser, "More time.", iso(days(20)))
    (tmp_path / "cup.zip").write_bytes(bundle_of(cup))
    assert command("verify", tmp_path / "cup.zip").status == 0
    for slug in "copy", "fresh":
        copied = load(bundle_of(cup), slug)[0].questions.get()
        assert copied.due_at < copied.closes_at


@pytest.mark.parametrize("due", ["2024-02-01", "2024-04-01"])
def test_a_file_is_scored_and_imported_either_way(db, command, tmp_path, due):
    sheet = f"question,forecaster,forecast,outcome,closes_at,due_at\nSnow?,ann,0.8,yes,2024-03-01,{due}\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    [entry] = command("score", tmp_path / "sheet.csv", "--format", "json").json["entries"]
    assert entry["score"] == pytest.approx(0.04)
    assert load(sheet.encode(), "copy")[0].questions.get().due_at.date() == datetime.fromisoformat(due).date()
