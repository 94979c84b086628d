"""Models, their attributes, and how they stand beside a reference: on pages, in downloads and through the API."""

import csv
import io
import json

import pytest

import brierboard
from markets.people.model_entrants import correct_attributes, enter_models
from scoring.services.boards import update_board
from tests.harness.bundles import OWN_KEY, altered, bundle_of
from tests.harness.factories import api, ask, column, days, errors, forecast, forget_cached, rescored, settle

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"
ATTRIBUTES = {
    "edge": {"organisation": "Acme", "release_date": "2025-03", "cost": 4, "score": "=1+1", "licence": "<b>open</b>"},
    "echo": {"organisation": "Bolt", "release_date": "2025-03-20", "knowledge_cutoff": "2020", "cost": 0.5},
    "price": {},
}


@pytest.fixture
def models(cup, organiser, time_machine):
    entered = enter_models(cup, organiser, [{"name": name, "attributes": each} for name, each in ATTRIBUTES.items()])
    models = {model.name: model for model, _ in entered}
    update_board(cup.boards.get(is_primary=True), metric="log", horizon="close", reference=models["price"])
    questions = [ask(cup, f"Will {key}?", key=key, closes_at=days(n), tags=["t"]) for key, n in (("a", 2), ("b", 9))]
    for question, edge in zip(questions, (0.9, 0.4), strict=True):
        for name, said in (("edge", edge), ("echo", 0.51), ("price", 0.5)):
            forecast(models[name].user, question, said)
        forecast("ann", question, 0.3)
    forecast(models["edge"].user, ask(cup, "Still sealed?", closes_at=days(99)), 0.77)
    time_machine.move_to(days(10))
    for question in questions:
        settle(question, known_at=question.closes_at.isoformat())
    rescored(cup)
    return models


def test_the_page_labels_models_and_shows_their_attributes_and_figures(cup, models, client):
    page = client.get("/t/cup/").text
    for text in ["models compete, so the seal holds", "Acme · released 2025-03 · cost 4", "&lt;b&gt;open"]:
        assert text in page
    assert page.count(">organiser's model<") == 2
    for text in [">25.0<", ">+20.0%<", "Growth is hypothetical"]:
        assert text in page
    rules = client.get("/t/cup/rules/").text
    assert "sealed from organisers too" in rules
    assert "Organisers can see them earlier" not in rules
    assert ">edge</a>" not in client.get("/t/cup/?kind=humans").text


def test_a_report_card_charts_them_against_the_price_and_shows_nothing_sealed(cup, models, client):
    edge, echo = (client.get(f"/t/cup/b/primary/f/{models[name].pk}/").text for name in ("edge", "echo"))
    assert "These forecasts echo price: on average they lie 1.0 points" in echo
    assert "do not echo price" in edge
    won, lost = edge.split("Disagreements that won most")[1].split("</ul>")[:2]
    for listed, key, said in ((won, "a", "90%"), (lost, "b", "40%")):
        assert f'<a href="/t/cup/q/{cup.questions.get(key=key).pk}/">Will {key}?</a>' in listed
        assert f"Said <b>{said}</b> against 50%" in listed
    assert "Still sealed?" not in edge


def test_the_csv_has_them_as_text_under_their_own_headers(models, client):
    [edge, *_] = csv.DictReader(io.StringIO(client.get("/t/cup/b/primary/board.csv").text))
    assert (edge["kind"], edge["organisation"], edge["attribute:score"]) == ("model", "Acme", "'=1+1")
    assert (float(edge["distance"]), float(edge["growth"])) == pytest.approx((0.25, 0.2))


def test_a_filter_hides_rows_and_keeps_ranks(models, client):
    kept = {
        "organisation=bolt": {"echo": 2},
        "max_cost=0.5": {"echo": 2},
        "release_date_after=2025-03-10": {"echo": 2},
        "release_date_before=2025-03-31": {"echo": 2},
        "release_date_before=2025-04-01": {"edge": 1, "echo": 2},
        "knowledge_cutoff_before=2021-01-01": {"echo": 2},
        "knowledge_cutoff_after=2020-01-01": {},
        "attribute=Licence:<b>open</b>&attribute=organization:acme": {"edge": 1},
        "organisation=": {"edge": 1, "echo": 2, "ann": 3},
    }
    for query, ranks in kept.items():
        assert column(api().get(f"{BOARD}?{query}").json(), "rank") == ranks, query
        page = client.get(f"/t/cup/?{query}").text
        assert [name for name in ("edge", "echo", "ann") if f">{name}</a>" in page] == list(ranks), query
    assert ">echo</a>" in client.get("/t/cup/?max_cost=0,5").text
    for name, value in (("release_date_after", "soon"), ("max_cost", "nan"), ("attribute", "open")):
        assert list(errors(api().get(f"{BOARD}?{name}={value}"))) == [name]
        assert client.get(f"/t/cup/?{name}={value}").status_code == 400


def test_answers_from_before_a_cutoff_are_marked_as_soon_as_it_is_corrected(cup, models, client, verify):
    assert api().get(f"{BOARD}report/?forecaster=echo").json()["before_cutoff"] == 0
    cutoff = cup.questions.get(key="a").known_at.date().isoformat()
    correct_attributes(models["echo"], {"knowledge_cutoff": cutoff})
    report = api().get(f"{BOARD}report/?forecaster=echo").json()
    assert report["attributes"]["knowledge_cutoff"] == cutoff
    assert (report["before_cutoff"], [line["before_cutoff"] for line in report["lines"]]) == (1, [True, False])
    assert "Resolved before its cut-off" in client.get(f"/t/cup/b/primary/f/{models['echo'].pk}/").text
    rescored(cup)
    for query in ("", "?tag=t"):
        assert "1 of 2 resolved before its cut-off" in client.get(f"/t/cup/{query}").text
    assert verify(bundle_of(cup))[::2] == (0, "")


def test_verify_recomputes_distance_but_does_not_miss_it_in_an_older_bundle(cup, models, verify):
    data, name = bundle_of(cup), f"boards/{cup.boards.get(is_primary=True).slug}.json"
    assert "entries[edge].distance" in verify(altered(data, name, '"distance": 0.2', '"distance": 0.1', OWN_KEY)).err
    board = cup.boards.get(is_primary=True)
    older = board.published.read_standings()
    for entry in older["entries"]:
        del entry["distance"], entry["growth"]
    del older["rules"]["needs_price"], older["rules"]["min_active_coverage"]
    board.versions.update(standings=json.dumps(older), published_at=days(0))
    forget_cached()
    assert verify(bundle_of(cup))[::2] == (0, "")


def test_the_terminal_a_page_and_a_frame_show_them_from_a_bundle(cup, models, command, tmp_path):
    (tmp_path / "cup.zip").write_bytes(bundle_of(cup))
    out = command("score", tmp_path / "cup.zip", "--report", "echo", "--html", tmp_path / "cup.html").out
    for text in ["25.0  +20.0%", "Growth is hypothetical", "These forecasts echo price"]:
        assert text in out
    assert (tmp_path / "cup.html").read_text().count(' beside price"') == 3
    entries = brierboard.score(tmp_path / "cup.zip").entries
    assert entries["organisation"].to_list() == ["Acme", "Bolt", None]
    assert entries["distance"].to_list() == pytest.approx([0.25, 0.01, 0.2])
