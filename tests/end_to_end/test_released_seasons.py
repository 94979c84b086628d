"""What releases 0.2.0 and 0.3.0 stored and showed, for two tournaments.

`league` has finished. It has a roster, and teams with a late joiner (ivy), and members who were readmitted (bo),
removed (ed) and disqualified (gus). Hal was removed and has no team, and postal was imported. It has an extension, a
correction, an annulment, a late draft, a board added afterwards and a reference with gaps.

`bench` is running, with its rule in force: five models, two drawn rounds and a hand-picked one.

In 0.2.0, an organiser (olga) is in a team and the hand-picked round gives twenty minutes, as later releases forbid.
Later releases may claim other things and add fields, so only scores, ranks and what was on record are compared.
"""

import gzip
import json
from copy import deepcopy

import pytest

from tests.harness.instance import Instance, start_migrated
from tests.harness.samples import ROOT

pytestmark = pytest.mark.on_sqlite

RELEASED = ROOT / "tests/released"

each_tournament = pytest.mark.parametrize("slug", ["league", "bench"])


class Release:
    def __init__(self, name):
        self.name, self.shown = name, json.loads((RELEASED / f"database-{name}.json").read_text())
        self.database, self.earlier = (
            RELEASED / f"database-{name}.sqlite3.gz",
            RELEASED / f"bundle-{name}-teams-earlier.zip",
        )
        self.bundles = {
            "league": RELEASED / f"bundle-{name}-teams.zip",
            "bench": RELEASED / f"bundle-{name}-benchmark.zip",
        }
        self.key = ("--key", self.shown["key"]["public_key"])


@pytest.fixture(scope="module", params=["0.2.0", "0.3.0"])
def release(request):
    return Release(request.param)


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    (folder / "data").mkdir()
    (folder / "data/brierboard.sqlite3").write_bytes(gzip.decompress(release.database.read_bytes()))
    with Instance(folder) as site:
        site.run("manage", "migrate")
        # The boards are scored again even if no migration asks for it.
        site.python("from django.db.models import F; Tournament.objects.update(revision=F('revision') + 1)")
        site.start()
        yield site


@pytest.fixture(scope="module")
def elsewhere(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    start_migrated(folder)
    with Instance(folder) as site:
        site.start()
        yield site


def standings(rows, name):
    return [(row[name], row["rank"], row["unranked"], row["score"]) for row in rows]


def assert_same_standings(found, shown, name):
    assert standings(found, name) == [(*rest, pytest.approx(score)) for *rest, score in standings(shown, name)]


def counted(teams):
    return {(team["team"], each["forecaster"]): each["counted"] for team in teams for each in team["members"]}


def assert_boards_are_as_shown(release, site, slug, original):
    client = site.client()
    for name, shown in release.shown[original]["boards"].items():
        found = client.current_board(slug, name)
        assert_same_standings(found["entries"], shown["entries"], "forecaster")
        assert found["questions"]["scored"] == shown["questions"]["scored"]
        assert (found["finished"], found["after_the_fact"]) == (shown["finished"], shown["after_the_fact"])
    for name, shown in release.shown[original]["team_boards"].items():
        found = client.get(f"tournaments/{slug}/leaderboards/{name}/teams/").json()
        assert_same_standings(found["teams"], shown["teams"], "team")
        assert counted(found["teams"]) == counted(shown["teams"])


def without_new_fields(found, shown):
    if isinstance(found, dict) and isinstance(shown, dict):
        return {name: without_new_fields(found[name], shown[name]) for name in shown}
    if isinstance(found, list) and isinstance(shown, list):
        return [without_new_fields(*pair) for pair in zip(found, shown, strict=True)]
    return found


def verified(release, command, folder, slug, *arguments):
    receipts = release.shown[slug]["receipts"]
    (folder / "receipts.json").write_text(json.dumps(receipts))
    status, out, err = command("verify", *arguments, *release.key, "--receipt", folder / "receipts.json")
    assert (status, out.count("is in the bundle, unchanged")) == (0, len(receipts)), err
    return out


def changes_in(report):
    return [line for line in report.splitlines() if line.startswith("- ")]


@each_tournament
def test_rescoring_gives_the_same_scores_ranks_and_teams(release, upgraded, slug):
    assert_boards_are_as_shown(release, upgraded, slug, slug)


@each_tournament
def test_the_versions_that_it_published_can_still_be_read(release, upgraded, slug):
    for part, address, rows, name in [
        ("boards", "", "entries", "forecaster"),
        ("team_boards", "teams/", "teams", "team"),
    ]:
        for board, shown in release.shown[slug][part].items():
            reply = upgraded.client().get(
                f"tournaments/{slug}/leaderboards/{board}/{address}?version={shown['version']}"
            )
            assert standings(reply.json()[rows], name) == standings(shown[rows], name)


def test_the_roster_and_the_teams_are_kept(release, upgraded):
    roster, members = release.shown["league"]["roster"], release.shown["league"]["members"]
    report = f"""import json; print(json.dumps([
        list(RosterEntry.objects.values(*{list(roster[0])})),
        sorted(Participant.objects.exclude(removed_at=None).values_list("name", flat=True)),
    ]))"""
    assert json.loads(upgraded.python(report)) == [roster, ["ed", "hal"]]
    assert without_new_fields(upgraded.client().everything("tournaments/league/teams/"), members) == members


def test_the_models_and_the_rounds_are_kept(release, upgraded):
    organiser, shown = upgraded.client("olga"), release.shown["bench"]
    assert without_new_fields(organiser.everything("tournaments/bench/models/"), shown["models"]) == shown["models"]
    # The rule's next date moves on, since the worker tries for the round that is overdue.
    rounds = deepcopy(shown["rounds"])
    for each in rounds:
        if each["rule"]:
            del each["rule"]["next_round_at"]
    assert without_new_fields(upgraded.client().everything("tournaments/bench/rounds/"), rounds) == rounds


@each_tournament
def test_its_bundles_and_receipts_still_verify(release, command, tmp_path, slug):
    out = verified(release, command, tmp_path, slug, release.bundles[slug])
    assert out.count("teams match when recomputed") == len(release.shown[slug]["team_boards"])
    assert ("repeated from the recorded pool: 2. Hand-picked: 1." in out) == (slug == "bench")


@each_tournament
def test_a_new_bundle_changes_nothing_since_the_released_one(release, upgraded, command, tmp_path, slug):
    upgraded.prepare("export", slug, tmp_path / "new.zip")
    assert (
        changes_in(verified(release, command, tmp_path, slug, tmp_path / "new.zip", "--since", release.bundles[slug]))
        == []
    )


def test_the_changes_since_the_earlier_bundle_are_listed(release, upgraded, command, tmp_path):
    assert command("verify", release.earlier, *release.key).status == 0
    upgraded.prepare("export", "league", tmp_path / "new.zip")
    # A bundle of 0.2.0 has no record of changes, so they are found by comparing its inputs.
    compared = ["'gus', unranked was none", "'bo', counts_until was 2024", "'ed', counts_until", "'ivy', team was none"]
    recorded = ["gus was disqualified", "bo was let back in", "ed was removed", "ivy joined the team Wrens"]
    released = compared if release.name == "0.2.0" else recorded
    for later, about_people in ((release.bundles["league"], released), (tmp_path / "new.zip", recorded)):
        changes = "\n".join(
            changes_in(verified(release, command, tmp_path, "league", later, "--since", release.earlier))
        )
        for change in ["“q2” was corrected", "1 by postal", *about_people]:
            assert change in changes


@each_tournament
def test_its_bundles_import_with_the_same_scores_ranks_and_teams(release, elsewhere, slug):
    elsewhere.prepare("import", release.bundles[slug], "--tournament", f"{slug}-copy", "--public")
    assert_boards_are_as_shown(release, elsewhere, f"{slug}-copy", slug)


def test_a_copy_of_the_earlier_bundle_catches_up(release, elsewhere):
    elsewhere.prepare("import", release.earlier, "--tournament", "follower", "--public")
    elsewhere.prepare("import", release.bundles["league"], "--tournament", "follower")
    assert_boards_are_as_shown(release, elsewhere, "follower", "league")
