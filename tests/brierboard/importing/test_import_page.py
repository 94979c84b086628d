import ast
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from threading import Thread

import numpy as np
import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from brierboard.importing import running as importing
from brierboard.importing.admin.form import LISTS, READING, TOURNAMENT, apply_setting, reword_for_page
from brierboard.importing.uploads import MOST_ATTEMPTS, queued_uploads, run_import
from markets.files.errors import Setting
from markets.models import Forecast, Question, Tournament, Upload, UploadedFile
from markets.tournaments.running import create_tournament
from tests.harness.bundles import bundle_of
from tests.harness.factories import account, ask, column, forecast, rescored, settle
from tests.harness.hubs import losses, make_hub
from tests.harness.samples import ROOT

START = "/admin/markets/upload/"
SHEET = "question,Priya,Tom,outcome\nWill it snow?,50%,30%,yes\nWill the bridge open?,60%,40%,yes\n"


class Page(HTMLParser):
    """Holds what a browser would send if nothing were touched."""

    def __init__(self, client, url):
        super().__init__()
        self.client, self.url, self.fields, self.buttons, self.words, self._open = client, url, {}, {}, [], None
        self.response = client.get(url)
        self.feed(self.response.text)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "input" and (attributes["type"] != "checkbox" or "checked" in attributes):
            self.fields[attributes["name"]] = attributes.get("value", "on" if "checked" in attributes else "")
        elif tag in ("select", "textarea", "button"):
            self._open = tag, attributes
        elif tag == "option" and "selected" in attributes:
            self.fields[self._open[1]["name"]] = attributes["value"]

    def handle_data(self, text):
        self.words.append(text)
        tag, attributes = self._open or ("", {})
        if tag == "textarea":
            self.fields[attributes["name"]] = text
        elif tag == "button":
            self.buttons[text] = {attributes["name"]: attributes.get("value", "")} if "name" in attributes else {}

    def handle_endtag(self, tag):
        if tag != "option":
            self._open = None

    def press(self, label, **changes):
        [button] = [sent for text, sent in self.buttons.items() if text.startswith(label)]
        changes = {name.replace("__", "-"): value for name, value in changes.items()}
        assert self.client.post(self.url, self.fields | changes | button).status_code == 302
        return Page(self.client, self.url)

    def imported(self):
        self.press("Import")
        for upload_id in queued_uploads():
            run_import(upload_id)
        return Page(self.client, self.url)


@pytest.fixture
def upload(committing_db, client, organiser):
    client.force_login(organiser)

    def send(*texts, slug="office", questions=()):
        def files(stem, contents):
            contents = [each if isinstance(each, bytes) else each.encode() for each in contents]
            return [SimpleUploadedFile(f"{stem}{number}.csv", each) for number, each in enumerate(contents)]

        fields = {"slug": slug, "forecasts": files("sheet", texts), "questions": files("asked", questions)}
        page = Page(client, client.post(START, fields).url)
        assert not re.search(r"--[a-z]", page.text)
        return page

    return send


def scores(slug="office"):
    return column(rescored(Tournament.objects.get(slug=slug)), "score")


def test_it_shows_the_rows_the_roles_and_the_board_and_then_imports_them(upload, organiser):
    page = upload(SHEET)
    assert [page.fields[f"column-0-{place}"] for place in range(4)] == ["question", "person", "person", "outcome"]
    assert all(text in page.text for text in ("makes a new tournament", "Will it snow?", "0.2050"))
    assert not Tournament.objects.exists()
    assert "Imported 2 question(s), 4 forecast(s)" in page.imported().text
    assert scores() == pytest.approx({"Priya": 0.205, "Tom": 0.425})
    assert (Tournament.objects.get().is_organised_by(organiser), UploadedFile.objects.count()) == (True, 0)
    assert "adds to your tournament" in upload(SHEET).text


def test_it_takes_a_hub_of_arrow_files_and_words_its_board_as_the_site_does(upload, client, tmp_path):
    hub = make_hub(tmp_path / "hub")
    for path in [hub / "target-data/time-series.csv", *hub.glob("model-output/*/*.csv")]:
        typed = pl.read_csv(path, try_parse_dates=True, null_values="NA").cast({"location": pl.Categorical})
        typed.write_ipc(path.with_suffix(".arrow"), compression="lz4")
        path.unlink()
    zipped = Path(shutil.make_archive(tmp_path / "hub", "zip", hub))
    expected = {model: np.mean([*(losses("hub-baseline") | losses(model)).values()]) for model in ("a-arima", "b-seir")}
    for slug, paths in {"zipped": [zipped], "loose": hub.rglob("*.arrow")}.items():
        files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in paths]
        page = Page(client, client.post(START, {"slug": slug, "forecasts": files}).url)
        page = page.press("Update the preview", baseline_from="hub-baseline")
        assert ("Answered" in page.words, "Coverage" in page.words) == (True, False)
        page.imported()
        assert scores(slug) == pytest.approx(expected)
    assert "Coverage" in upload(SHEET).words


def test_only_a_menu_that_was_changed_names_a_column(upload):
    page = upload(SHEET).press("Update")
    assert Upload.objects.get().settings == {"slug": "office"}
    page = page.press("Update", column__0__2="ignore")
    assert (Upload.objects.get().settings["columns"], "0.4250" in page.text) == (["ignore=Tom"], False)
    assert "0.4250" in page.press("Update", column__0__2="").text


def test_a_file_that_is_refused_still_has_its_menus(upload):
    page = upload("question,forecaster,forecast,zzz\nA,ann,0.8,won't say\nB,ann,1.7,no\n")
    assert ("Import" in page.buttons, page.fields["column-0-2"]) == (False, "forecast")


def test_the_readers_question_is_answered_with_a_button(upload):
    page = upload("question,p,outcome\nA,80,yes\nB,0.5,no\n")
    assert "Import" not in page.buttons
    page = page.press("If all are percentages")
    assert ("0.0200" in page.text, page.fields["probabilities"]) == (True, "percent")


def test_several_files_with_options_and_rules(upload):
    rows = "forecaster,question,forecast,round\n{0},A,{1},first\n{0},B,0.5,second\n"
    page = upload(rows.format("ann", 0.8), rows.format("bo", 0.4), questions=["question,outcome\nA,H\n"])
    page.press("Update", where="round=first", outcomes="H=yes", horizon="close", public="on").imported()
    assert scores() == pytest.approx({"ann": 0.04, "bo": 0.36})
    assert (Tournament.objects.get().public, rescored(Tournament.objects.get())["rules"]["horizon"]) == (True, "close")


def test_a_file_called_questions_supplies_them_wherever_it_was_chosen(committing_db, client, organiser):
    client.force_login(organiser)
    bets = SimpleUploadedFile("bets.csv", b"user,market_id,probability\nann,m1,0.8\nann,m2,0.3\n")
    questions = SimpleUploadedFile("questions.csv", b"id,title,result\nm1,Rain?,yes\nm2,Snow?,no\n")
    Page(client, client.post(START, {"slug": "office", "forecasts": [bets, questions]}).url).imported()
    assert scores() == pytest.approx({"ann": 0.065})


def test_baselines_from_a_forecaster_and_a_log_scale(upload):
    page = upload("forecaster,question,lower,upper,outcome\nann,Guests,1,9,5\nnaive,Guests,0,99,5\n")
    page.press("Update", baseline_from="naive", transform="log1p").imported()
    assert (list(scores()), rescored(Tournament.objects.get())["rules"]["transform"]) == (["ann"], "log1p")


def test_a_likely_match_is_proposed_in_the_open_and_can_be_turned_down(upload):
    upload(SHEET).imported()
    page = upload(SHEET.replace("bridge", "brige").replace("Priya", "Priya S"))
    assert (page.fields["question_matches-0"], page.fields["person_matches-0"]) == ("Will the bridge open?", "Priya")
    assert page.text.count("Proposed") == 2
    page.press("Update", person_matches__0="").imported()
    assert (Question.objects.count(), set(scores())) == (2, {"Priya", "Priya S", "Tom"})


def test_any_missing_name_can_be_matched(upload):
    upload(SHEET.replace("40%,yes", "40%,")).imported()
    later = SHEET.replace("Will the bridge open?,60%,40%", "Ribbon cut?,80%,10%")
    page = upload(later)
    assert page.fields["question_matches-0"] == ""
    page.press("Update", question_matches__0="Will the bridge open?").imported()
    assert scores() == pytest.approx({"Priya": 0.145, "Tom": 0.65})
    assert "question_matches-0" not in upload(later).fields


def test_a_change_made_with_the_import_button_is_previewed_first(upload):
    page = upload(SHEET).press("Import", public="on")
    assert ("nothing is imported yet" in page.text, queued_uploads()) == (True, [])


def test_pressing_import_twice_imports_once(upload):
    page = upload(SHEET)
    assert page.press("Import").response["Refresh"] == "2"
    assert "is imported" in page.imported().text
    run_import(Upload.objects.get().pk)
    assert (page.imported().response.has_header("Refresh"), Forecast.objects.count()) == (False, 4)


def test_a_tournament_that_appeared_since_the_preview_gets_nothing(upload, organiser):
    page = upload(SHEET)
    create_tournament(organiser, slug="office", title="Office")
    page = page.imported()
    assert ("changed since the preview" in page.text, Question.objects.count()) == (True, 0)
    assert "is imported" in page.imported().text


def test_another_organisers_tournament_is_out_of_reach(upload):
    ask(create_tournament(account("rival"), slug="theirs", title="Theirs"), "A secret")
    page = upload("forecaster,question,forecast\nann,typo,0.5\n", slug="theirs")
    assert ("is taken" in page.text, "secret" in page.text, "Import" in page.buttons) == (True, False, False)


def test_the_right_to_import_is_checked_again_by_the_worker(upload, organiser):
    upload(SHEET).press("Import")
    organiser.is_staff = False
    organiser.save()
    run_import(Upload.objects.get().pk)
    assert (Tournament.objects.count(), Upload.objects.get().state) == (0, "draft")


def test_linking_to_an_account(upload, organiser):
    page = upload(SHEET.replace("Tom", "organiser"))
    assert "organiser (imported)" in page.text
    page.press("Update", link_accounts="on").imported()
    assert Forecast.objects.filter(participant__user=organiser).count() == 2


def test_a_bundle(upload, cup):
    rain = ask(cup)
    forecast("ann", rain, 0.8)
    settle(rain)
    page = upload(bundle_of(cup), slug="copy")
    assert "column-0-0" not in page.fields
    page.imported()
    assert list(scores("copy").values()) == list(scores("cup").values())


def test_a_worker_that_keeps_dying_leaves_nothing_and_gives_up(upload, monkeypatch):
    def die(*arguments):
        assert Forecast.objects.count() == 4
        raise SystemExit

    page = upload(SHEET).press("Import")
    monkeypatch.setattr(importing, "add_outcomes", die)
    for _ in range(MOST_ATTEMPTS):
        with pytest.raises(SystemExit):
            run_import(*queued_uploads())
    monkeypatch.undo()
    run_import(*queued_uploads())
    assert ("cut short" in Page(page.client, page.url).text, Tournament.objects.count()) == (True, 0)


def test_progress_can_be_read_while_the_import_holds_its_locks(upload, monkeypatch):
    page, seen, add_outcomes = upload(SHEET).press("Import"), [], importing.add_outcomes

    def look():
        seen.append(Page(page.client, page.url).text)
        connection.close()

    def look_from_another_connection(*arguments):
        reader = Thread(target=look)
        reader.start()
        reader.join()
        return add_outcomes(*arguments)

    monkeypatch.setattr(importing, "add_outcomes", look_from_another_connection)
    run_import(*queued_uploads())
    assert "Storing outcomes" in seen[0]


def test_the_tournament_can_be_preselected(client, cup, organiser):
    client.force_login(organiser)
    assert f"{START}?of=cup" in client.get("/t/cup/manage/").text
    assert Page(client, f"{START}?of=cup").fields["slug"] == "cup"


def import_sources():
    patterns = ("markets/files/**/*.py", "brierboard/importing/*.py")
    return [ast.parse(path.read_text("utf-8")) for pattern in patterns for path in ROOT.glob(pattern)]


def test_no_message_names_a_flag():
    """A flag alone is handed to a message that the tests above see whole."""
    messages = []
    for module in import_sources():
        docstrings = [node.value for node in ast.walk(module) if isinstance(node, ast.Expr)]
        constants = [node for node in ast.walk(module) if isinstance(node, ast.Constant) and node not in docstrings]
        messages += [node.value for node in constants if re.search(r"--[a-z]\S* | --[a-z]", str(node.value))]
    assert len(messages) > 10
    assert [text for text in messages if re.search("--[a-z]", reword_for_page(text))] == []


def test_every_option_that_a_choice_can_set_is_on_the_page():
    calls = [node for module in import_sources() for node in ast.walk(module) if isinstance(node, ast.Call)]
    options = {call.args[0].value for call in calls if getattr(call.func, "id", "") == "Setting"}
    assert len(options) > 5
    assert {name for option in options for name in apply_setting({}, Setting(option))} <= {
        *TOURNAMENT,
        *READING,
        *LISTS,
    }
