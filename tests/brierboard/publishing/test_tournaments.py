"""Random seasons are published as they go. The site must say what the live pages say to a stranger, and no more."""

import os
import re
from datetime import timedelta
from itertools import count
from random import Random

import pytest
import time_machine
from django.utils import timezone

from brierboard.publishing.addresses import file_name
from markets.domain.errors import Refused
from markets.domain.history import is_in_time
from markets.files.errors import InputError
from markets.forecasts.notes import add_note
from markets.journal.entries import open_journal
from markets.questions.resolutions import resolve
from markets.tournaments.running import finish_tournament, update_tournament
from scoring.services.reading import boards_to_offer, main_board
from tests.fairness.actions import ACTIONS, Cast, NothingToActOn
from tests.harness import factories
from tests.harness.bundles import OWN_KEY, altered, bundle_of, files_in, repacked
from tests.harness.sites import Page, checked_pages, files_of_site
from tests.harness.venues import Venues

pytestmark = pytest.mark.django_db

SEASONS = int(os.environ.get("SEASONS", 3))
MARK = re.compile(r"marked-\d+")
# What only a folder says: how to embed it, and how to check it with no server.
OWN_WORDS = re.compile(
    r"ADDRESS|Scores are losses|Pictures of|This site shows|pip install|Anyone can sign|verify audit.zip|\d questions?$"
)


class Talkers(Cast):
    """A cast that marks each reason and note, so that it can be looked for."""

    marks = count(1)

    def forecast(self, user, question):
        text = f"<b>marked-{next(self.marks)}</b>" if self.random.random() < 0.7 else ""
        made = factories.forecast(user, question, *self.values_for(question), rationale=text)
        if self.random.random() < 0.4:
            add_note(made, f"marked-{next(self.marks)}", is_private=self.random.random() < 0.5)


def play(cast, names):
    for name in names:
        cast.clock.shift(timedelta(minutes=cast.random.uniform(11, 200)))
        try:
            ACTIONS[name](cast)
        except (NothingToActOn, Refused, InputError):
            continue
        finally:
            cast.tournament.refresh_from_db()


def live_addresses(tournament):
    """Return the live address of each page that the tournament's site can have."""
    root = f"/t/{tournament.slug}/"
    front = main_board(tournament.boards.get(is_primary=True))
    addresses = {f"{name}.html": f"{root}{name}/" for name in ("questions", "rules", "changes", "results")}
    for question in tournament.questions.filter(published=True):
        addresses[f"q/{file_name(question.key)}.html"] = question.get_absolute_url()
    for board in boards_to_offer(front):
        base, folder = f"{root}b/{board.slug}/", "" if board == front else f"b/{board.slug}/"
        addresses[f"{folder[:-1] or 'index'}.html"] = base
        addresses[f"rules.board-{board.slug}.html"] = f"{root}rules/?board={board.slug}"
        for name in ("embed", "teams", "topics", "lead-times", "crowd", "figures"):
            addresses[f"{folder}{name}.html"] = f"{base}{name}/"
        for person in tournament.participants.all():
            addresses[f"{folder}f/{file_name(person.name)}.html"] = f"{base}f/{person.pk}/"
    return addresses


def live_page(client, address):
    """Return a page's lines, and those of any that follow it, less what only a server knows."""
    lines = []
    for number in count(1):
        html = client.get(f"{address}{'&' if '?' in address else '?'}page={number}").content.decode()
        html = re.sub(
            r'<small class="(up|down)">.*?</small>|<small>new</small>|(?<=Recorded )(<time.*?time>) by [^<]*(?=\.<)',
            r"\2",
            html,
        )
        lines += Page(html).lines
        if 'rel="next"' not in html:
            break
    return lines


def compare(client, tournament, folder):
    """Check a site against the live one, and return the marked texts that both show."""
    pages, addresses = checked_pages(folder), live_addresses(tournament)
    live = {path: live_page(client, address) for path, address in addresses.items() if path in pages}
    assert {re.sub(r"\.(page|about|by)-[^.]*", "", path) for path in pages} <= live.keys()
    # Until a question ends, its live chart runs to the present, and a site's stops at the last forecast.
    unended = {
        f"q/{file_name(question.key)}.html"
        for question in tournament.questions.all()
        if is_in_time(timezone.now(), question.closes_at, question.known_at)
    }
    for path, lines in live.items():
        words = " ".join(lines)
        # A menu or a row of links can lack some of the live one's.
        own = [line for line in pages[path].lines if line not in words and not OWN_WORDS.search(line)]
        own = [line for line in own if not (path in unended and "(UTC)" in line)]
        assert [line for line in own if not is_abridged(line, lines)] == [], "\n".join([path, *own, "Live:", *lines])
    everything = b"".join([*files_of_site(folder).values(), *files_in((folder / "audit.zip").read_bytes()).values()])
    shown = set(MARK.findall(" ".join(line for lines in live.values() for line in lines)))
    assert set(MARK.findall(everything.decode("latin-1"))) == shown
    assert b"<b>marked" not in everything
    for question in tournament.questions.all():
        assert (f"q/{file_name(question.key)}.html" in pages) == question.published
    return shown


def is_abridged(line, live_lines):
    is_menu = line.startswith(("Leaderboard ", "Results ", "CSV ", "By topic ", "By lead time ", "Brierboard"))
    return is_menu and set(line.split()) <= set(" ".join(live_lines).split())


@pytest.mark.on_sqlite
@pytest.mark.parametrize("seed", range(SEASONS))
def test_a_site_says_what_the_live_pages_say_to_a_stranger(seed, client, command, tmp_path, eager_worker):
    with (
        time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock,
        Venues(page_size=100, minute=60) as venues,
        venues.in_process(),
    ):
        cast = Talkers(f"s{seed}", Random(seed), clock, venues)
        tournament, publish = cast.tournament, ("publish", "--tournament", f"s{seed}", "--out", tmp_path)
        deck = [name for name, action in ACTIONS.items() if name != "finish" for _ in range(action.weight)]
        cast.random.shuffle(deck)
        play(cast, ["join_team", "join_team", "enter_model", "add_board", "ask", "ask", *deck])
        sealed = factories.ask(tournament, "Still open?", closes_at=factories.days(4))
        factories.forecast(cast.organiser, sealed, 0.5, rationale="marked-0")
        assert command(*publish).status == 0
        while_running = compare(client, tournament, tmp_path)

        clock.shift(timedelta(days=5))
        for question in tournament.questions.unsettled():
            resolve(question, cast.organiser, cast.outcome_for(question), "now", "Seen.")
        play(cast, ["read_deadline_prices", "finish", "hide_and_show_text", "leave", "disqualify"])
        assert command(*publish).status == 0
        assert while_running
        assert "marked-0" in compare(client, tournament, tmp_path) - while_running
        assert command("verify", tmp_path / "audit.zip").status == 0

        before = files_of_site(tmp_path)
        clock.shift(timedelta(days=1))
        assert command(*publish).status == 0
        changed = {path for path, content in files_of_site(tmp_path).items() if before[path] != content}
        assert {path for path in changed if not path.startswith("rules.")} == {"audit.zip", ".brierboard-site.json"}


@pytest.fixture
def played(cup):
    question = factories.ask(cup)
    factories.forecast("ann", question, 0.8, rationale="Clouds.")
    factories.settle(question)
    return cup


def test_a_private_tournament_says_so_and_so_does_its_bundle(played, command, tmp_path):
    assert command("publish", "--tournament", "cup", "--out", tmp_path / "public").err == ""
    update_tournament(played, public=False)

    for source in (["--tournament", "cup"], [tmp_path / "0/audit.zip"]):
        folder = tmp_path / str(2 - len(source))
        assert "This tournament is private" in command("publish", *source, "--out", folder).err
        assert all("From a private tournament" in page.lines for page in checked_pages(folder).values())


def test_a_journal_is_not_published_over_its_owners_head(db, command, tmp_path):
    journal = open_journal(factories.account("ann"))
    done = command("publish", "--tournament", journal.slug, "--out", tmp_path / "site")
    assert (done.status, "its owner's alone" in done.err, (tmp_path / "site").exists()) == (2, True, False)


def test_other_rules_make_an_exploration_and_leave_the_results_alone(played, command, tmp_path):
    played.refresh_from_db()
    finish_tournament(played)
    command("publish", "--tournament", "cup", "--out", tmp_path, "--brier-scale", "full", "--program", "git+URL")
    pages = checked_pages(tmp_path)
    assert "Chosen after the fact, so it proves nothing" in pages["index.html"].lines
    assert "Chosen after the fact, so it proves nothing" not in pages["results.html"].lines
    assert "pip install git+URL" in pages["rules.html"].lines


def test_a_bundle_cannot_name_a_file_outside_the_folder(played, command, tmp_path):
    slug = played.boards.filter(is_primary=False).first().slug
    files = files_in(altered(bundle_of(played), "tournament.json", f'"{slug}"', '"../../away"'))
    files["boards/../../away.json"] = files.pop(f"boards/{slug}.json")
    files["manifest.json"] = files["manifest.json"].replace(f"/{slug}.".encode(), b"/../../away.")
    (tmp_path / "b.zip").write_bytes(repacked(files, signer=OWN_KEY))

    assert command("publish", tmp_path / "b.zip", "--out", tmp_path / "in/site").status == 0
    assert any("away" in path for path in checked_pages(tmp_path / "in/site"))
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["site"]
