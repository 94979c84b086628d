"""`ask` against a running site."""

import json
from pathlib import Path

import pytest

from brierboard.asking import live, site_client
from tests.harness.mock_server import MockServer
from tests.harness.providers import refusing, saying, sensible

KINDS = [
    {"key": "rain", "title": "Rain?", "baseline": 0.4321},
    {"key": "match", "title": "Match?", "type": "categorical", "options": ["home", "draw", "away"]},
    {"key": "guests", "title": "Guests?", "type": "numeric", "baseline": [0, 100], "unit": "people"},
    {"key": "heat", "title": "Heat?", "type": "ordered", "edges": [10, 20, 50], "unit": "°C"},
]


class Bench:
    """A private tournament with the models Ada and Bob, and a folder with their tables."""

    def __init__(self, site, command, provider, slug):
        self.site, self.command, self.provider, self.slug = site, command, provider, slug
        self.admin = site.client("admin", admin=True)
        self.admin.create("tournaments/", {"slug": slug})
        entered = self.admin.create(f"tournaments/{slug}/models/", [{"name": "Ada"}, {"name": "Bob"}])
        self.tokens = {each["name"]: each["token"] for each in entered}
        Path("models.csv").write_text("name,model\nAda,ada\nBob,bob\n")
        self.write_tokens(self.tokens)

    def write_tokens(self, tokens):
        Path("tokens.csv").write_text("\n".join(["name,token", *map(",".join, tokens.items())]))

    def pose(self, *questions):
        dated = [{"closes_at": "2900-01-01"} | each for each in questions]
        return self.admin.create(f"tournaments/{self.slug}/questions/", dated)

    def resolve(self, key):
        ruling = {"key": key, "outcome": "yes", "known_at": "now", "evidence": "Seen."}
        self.admin.create(f"tournaments/{self.slug}/resolutions/", ruling)

    def ask(self, *options, url=None):
        where = ["--site", url or self.site.url, "--tournament", self.slug, "--api-base", self.provider.api_base]
        return self.command("ask", "models.csv", "tokens.csv", *where, *options)

    def forecasts(self, name):
        return self.site.client_with(self.tokens[name]).everything("forecasts/")

    def attributes(self):
        return [each["attributes"] for each in self.admin.everything(f"tournaments/{self.slug}/models/")]

    def receipts(self):
        return sorted(Path("receipts", self.slug).glob("*/*"))


@pytest.fixture
def bench(site, command, provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bench(site, command, provider, tmp_path.name.replace("_", "-"))


def test_every_model_answers_each_round_once_and_keeps_receipts_that_verify(bench, provider, monkeypatch):
    monkeypatch.setattr(site_client, "PAGE", 3)
    bench.pose(*KINDS)
    assert "4 questions, 1 sample of each: 8 calls." in bench.ask("--dry-run").out
    assert (provider.calls, bench.attributes(), Path("receipts").exists()) == ([], [{}, {}], False)

    runs = [bench.ask(), bench.ask()]
    assert ([each.status for each in runs], len(provider.calls), len(bench.receipts())) == ([0, 0], 8, 8)
    stored = sorted(bench.forecasts("Bob"), key=lambda each: each["question"])
    assert [each["forecast"] for each in stored] == [0.7, [1 / 3] * 3, [5, 95], [1 / 4] * 4]
    assert {each["rationale"] for each in stored} == {"Because."}
    assert {(each["samples"], each["price_shown"], len(each)) for each in bench.attributes()} == {("1", "no", 3)}
    assert not any("4321" in call.prompt for call in provider.calls)
    written = [path.read_text() for path in Path("receipts").rglob("*.*")]
    assert not any(token in text for token in bench.tokens.values() for text in (*written, runs[0].out, runs[0].err))

    bench.pose({"key": "snow", "title": "Snow?", "baseline": 0.25})
    assert bench.ask("--samples", "3", "--show-price").status == 0
    assert [call.question["price"] for call in provider.calls[8:]] == [0.25] * 6
    changes = [each for each in bench.admin.everything(f"tournaments/{bench.slug}/changes/") if each["entrants"]]
    changed = "had its attributes changed: price_shown from “no” to “yes”; samples from “1” to “3”."
    assert sorted(each["summary"] for each in changes) == [f"Ada {changed}", f"Bob {changed}"]

    bench.resolve("rain")
    bench.admin.current_board(bench.slug)
    bench.site.run("export", bench.slug, Path("audit.zip").resolve())
    for receipt in (each for each in bench.receipts() if json.loads(each.read_text())["key"] == "rain"):
        verified = bench.command("verify", "audit.zip", "--receipt", receipt)
        assert verified.status == 0, verified.err
    [feedback] = bench.site.client_with(bench.tokens["Ada"]).everything(f"tournaments/{bench.slug}/feedback/")
    assert (feedback["title"], feedback["forecasts"][0]["rationale"]) == ("Rain?", "Because.")


def test_the_most_urgent_comes_first_as_first_worded_and_one_that_closes_meanwhile_is_only_counted(bench, provider):
    later, _ = bench.pose(
        {"key": "later", "title": "Latre?"}, {"key": "soon", "title": "Soon?", "closes_at": "2800-01-01"}
    )
    bench.site.client_with(bench.tokens["Bob"]).create("forecasts/", {"question": later["id"], "forecast": 0.5})
    bench.admin.create(f"questions/{later['id']}/amendments/", {"text": "It is likely now.", "title": "Later?"})

    def too_slow(call):
        if call.question["title"] == "Soon?":
            bench.resolve("soon")
        return sensible(call)

    provider.behaviours["ada"] = too_slow
    asked = bench.ask("--concurrency", "1")
    assert [call.question["title"] for call in provider.calls if call.model == "ada"] == ["Soon?", "Latre?"]
    assert not any("likely now" in call.prompt for call in provider.calls)
    assert (asked.status, "Ada: 1 answered, 0 gaps, 1 too late." in asked.out) == (0, True)
    assert [path.suffix for path in bench.receipts()] == [".json"]


def test_no_call_is_paid_for_once_the_deadline_has_passed(bench, provider, clock):
    bench.pose({"key": "a", "closes_at": "2030-01-01"})
    clock.move_to("2030-01-03")
    assert ("0 answered, 0 gaps, 1 too late." in bench.ask().out, provider.calls) == (True, [])


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_run_that_dies_around_a_submission_loses_no_receipt_and_pays_nothing_more(bench, monkeypatch, was_stored):
    bench.pose(KINDS[0])
    write_whole = live._write_whole

    def dying(path, content):
        if path.suffix == ".pending":
            write_whole(path, content)
        if path.suffix == ".json" or not was_stored:
            raise SystemExit(9)

    with monkeypatch.context() as patched:
        patched.setattr(live, "_write_whole", dying)
        assert bench.ask().status == 9
    assert len(bench.forecasts("Ada")) == was_stored
    if was_stored:
        bench.resolve("rain")

    assert (bench.ask().status, len(bench.provider.calls)) == (0, 2)
    kept = [json.loads(path.read_text())["id"] for path in bench.receipts()]
    assert kept == [each["id"] for name in ("Ada", "Bob") for each in bench.forecasts(name)]


def test_a_run_that_sends_no_forecast_leaves_the_attributes_as_they_were(bench, provider):
    bench.pose(KINDS[0])
    bench.ask("--samples", "3")
    stated = bench.attributes()
    bench.pose(KINDS[1])
    provider.behaviours = {"ada": lambda call: "Hard to say.", "bob": lambda call: refusing(404)}
    assert (bench.ask("--show-price").status, bench.attributes()) == (1, stated)
    del provider.behaviours["bob"]
    bench.ask("--show-price")
    assert [(each["samples"], each["price_shown"]) for each in bench.attributes()] == [("3", "no"), ("1", "yes")]


def test_a_gap_is_not_sent_or_asked_again_and_a_failure_is(bench, provider):
    bench.pose(KINDS[0])
    provider.behaviours = {"ada": lambda call: "Hard to say.", "bob": lambda call: refusing(400)}
    assert (bench.ask().status, bench.forecasts("Ada"), bench.forecasts("Bob")) == (1, [], [])
    provider.behaviours = {"ada": lambda call: saying(0.1)}
    assert (bench.ask().status, len(bench.forecasts("Ada")), len(bench.forecasts("Bob"))) == (0, 0, 1)


@pytest.mark.parametrize("whose", ["Bob", "admin", "nobody"])
def test_a_token_that_is_not_the_models_own_sends_nothing(bench, provider, whose):
    bench.pose(KINDS[0])
    wrong = (bench.tokens | {"admin": bench.admin.token, "nobody": "bb_revoked_long_ago"})[whose]
    bench.write_tokens(bench.tokens | {"Ada": wrong})
    asked = bench.ask()
    assert (asked.status, "Ada failed." in asked.err, wrong in asked.err) == (1, True, False)
    assert ([call.model for call in provider.calls], len(bench.forecasts("Bob"))) == (["bob"], 1)


def test_an_address_that_is_not_the_site_is_named_and_no_redirect_is_followed(bench, provider):
    with MockServer() as other:
        other.replies[f"/api/v1/tournaments/{bench.slug}/models/me/"] = (301, {"Location": f"{other.url}/new"}, b"")
        asked = bench.ask(url=other.url)
    assert (asked.status, len(other.requests), provider.calls) == (1, 2, [])
    assert f"It has moved to {other.url}/new" in asked.err
    assert bench.ask(url=f"{bench.site.url}/t/{bench.slug}/").status == 0


def test_a_mistyped_tournament_is_named(bench):
    bench.slug = "mistyped"
    asked = bench.ask()
    assert (asked.status, "Check --tournament" in asked.err) == (1, True)
