"""Outcomes that a file gives with no time."""

import pytest

from markets.models import Question
from tests.brierboard.importing.test_import_page import upload  # noqa: F401
from tests.harness.factories import api, errors

EARLY = "question,deadline,Priya,Tom,outcome\nSnow?,2020-01-01,50%,30%,yes\nBridge?,2900-01-01,60%,40%,no\n"


@pytest.mark.parametrize(
    ("button", "status"), [("If those outcomes are known", "resolved"), ("If they are not", "open")]
)
def test_the_page_asks_about_an_outcome_before_its_deadline(upload, button, status):  # noqa: F811
    asked = upload(EARLY)
    assert "column 'known_at'" not in asked.text
    asked.press(button).imported()
    assert [(each.status, each.forecasts.count()) for each in Question.objects.all()] == [("resolved", 2), (status, 2)]


def test_a_later_copy_is_not_asked_about_again(db, command, tmp_path):
    (tmp_path / "s.csv").write_text(EARLY)
    run = ("import", tmp_path / "s.csv", "--tournament", "office")
    assert "--early-outcomes known" in command(*run).err
    assert command("score", tmp_path / "s.csv", "--early-outcomes", "known").status == 0
    for flags in (["--early-outcomes", "known"], ["--early-outcomes", "known"], []):
        assert command(*run, *flags).status == 0
    assert [each.resolutions.get().known_at is None for each in Question.objects.all()] == [True, False]
    (tmp_path / "s.csv").write_text(EARLY.replace(",no", ",yes"))
    assert "already resolved" in command(*run).err


def test_only_an_outcome_that_had_no_time_is_corrected_without_one(client, cup, organiser, command, tmp_path):
    (tmp_path / "s.csv").write_text("question,Priya,Tom,outcome\nSnow?,50%,30%,yes\nBridge?,60%,40%,\n")
    assert command("import", tmp_path / "s.csv", "--tournament", "cup").status == 0
    snow = cup.questions.get(key="Snow?")
    client.force_login(organiser)
    page = f"/admin/scoring/queuedquestion/{snow.pk}/change/"
    preview = client.post(page, {"outcome": "no", "evidence": "Misread.", "replaces": snow.resolution_id})
    client.post(page, {field.name: field.value() or "" for field in preview.context["form"]} | {"confirm": ""})

    def rule(key, outcome):
        ruling = {"key": key, "outcome": outcome, "evidence": "Read again."}
        return api(organiser).post("/api/v1/tournaments/cup/resolutions/", [ruling])

    for outcome in ("disputed", "yes", "yes"):
        assert rule("Snow?", outcome).status_code < 300
    history = [(each.outcome, each.known_at) for each in snow.resolutions.all()]
    assert history == [("yes", None), ("no", None), ("disputed", None), ("yes", None)]
    assert "became knowable" in str(errors(rule("Bridge?", "yes")))
