"""The operations page's backups, restores and move, and the databases of released versions."""

import gzip
import json
import os
import subprocess

import pytest

from tests.harness.instance import Instance, fresh_database
from tests.harness.samples import ROOT
from tests.harness.services import postgresql_program

RELEASED = ROOT / "tests/released"


def play(instance):
    """Returns alice's token, and her receipt."""
    admin, alice = instance.client("admin", admin=True), instance.client("alice")
    admin.create("tournaments/", {"slug": "cup", "public": True})
    drafts = [
        {"title": "Rain in Zürich?", "tags": ["weather"]},
        {"title": "Who wins?", "type": "categorical", "options": ["Red", "Blue"]},
        {"title": "How many?", "type": "numeric", "baseline": [0, 10]},
        {"title": "Still open?"},
    ]
    asked = admin.create("tournaments/cup/questions/", [draft | {"closes_at": "2900-01-01"} for draft in drafts])
    stated = zip(asked, [0.8, [0.25, 0.75], [2, 6], 0.1], strict=True)
    reply = alice.create("forecasts/", [{"question": q["id"], "forecast": p, "rationale": "Why."} for q, p in stated])
    for question, outcome in [(asked[0], "no"), (asked[0], "yes"), (asked[1], "Blue"), (asked[2], 7)]:
        body = {"outcome": outcome, "known_at": "now", "evidence": "Seen."}
        admin.create(f"questions/{question['id']}/resolutions/", body)
    return alice.token, reply


def state(instance, token):
    alice = instance.client_with(token)
    boards = [alice.current_board("cup", each["slug"]) for each in alice.everything("tournaments/cup/leaderboards/")]
    return {"boards": boards, "key": alice.get("key/").json(), "forecasts": alice.everything("forecasts/")}


def holds(found, expected):
    """Later versions may add fields, and round differently."""
    if isinstance(expected, dict):
        return all(holds(found[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def check_in_use(instance, token, receipts):
    """Old receipts still verify, new forecasts get new ids, and history is still guarded."""
    (instance.folder / "receipts.json").write_text(json.dumps(receipts[:3]))
    instance.run("export", "cup", "cup.zip")
    assert instance.run("verify", "cup.zip", "--receipt", "receipts.json").stdout.count("unchanged") == 3
    added = instance.client_with(token).create("forecasts/", {"question": receipts[3]["question"], "forecast": 0.5})
    assert added["id"] > receipts[3]["id"]
    edit = "from django.db import connection; connection.cursor().execute('DELETE FROM markets_forecast')"
    assert "append-only" in instance.run("manage", "shell", "--command", edit, check=False).stderr


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("original")) as original:
        original.start()
        token, receipts = play(original)
        before = state(original, token)
        original.run("manage", "backup_sqlite", "backup.sqlite3")
        assert "File exists" in original.run("manage", "backup_sqlite", "backup.sqlite3", check=False).stderr
    return original.folder / "backup.sqlite3", token, receipts, before


def restored(folder, database):
    (folder / "data").mkdir()
    (folder / "data/brierboard.sqlite3").write_bytes(database)
    return Instance(folder)


@pytest.mark.on_sqlite
def test_a_sqlite_backup_restores_whole(backed_up, tmp_path):
    file, token, receipts, before = backed_up
    assert file.stat().st_mode & 0o077 == 0
    with restored(tmp_path, file.read_bytes()) as copy:
        copy.start()
        assert state(copy, token) == before
        check_in_use(copy, token, receipts)


def test_the_move_to_postgresql_and_its_own_backup_keep_everything(backed_up, tmp_path):
    file, token, receipts, before = backed_up
    server = os.environ.get("TEST_DATABASE_URL") or pytest.skip("Needs PostgreSQL: run through tests.with_services")
    with fresh_database(server) as first, fresh_database(server) as second:
        with Instance(tmp_path / "moved", DATABASE_URL=first) as moved:
            moved.run("manage", "copy_from_sqlite", file)
            assert "already in use" in moved.run("manage", "copy_from_sqlite", file, check=False).stderr
            moved.start()
            assert state(moved, token) == before
            dump = tmp_path / "backup.dump"
            subprocess.run([postgresql_program("pg_dump"), "--format=custom", f"--file={dump}", first], check=True)
            check_in_use(moved, token, receipts)
        restore = [postgresql_program("pg_restore"), "--no-owner", "--single-transaction", f"--dbname={second}", dump]
        subprocess.run(restore, check=True)
        with Instance(tmp_path / "restored", DATABASE_URL=second) as copy:
            copy.start()
            assert state(copy, token) == before
            check_in_use(copy, token, receipts)


@pytest.mark.on_sqlite
def test_the_first_released_database_opens_whole(tmp_path):
    expected = json.loads((RELEASED / "database-1.json").read_text())
    with restored(tmp_path, gzip.decompress((RELEASED / "database-1.sqlite3.gz").read_bytes())) as old:
        old.start()
        token = old.run("token", "alice").stdout.strip()
        found, boards = state(old, token), expected["state"]["boards"]
        # The upgrade publishes a new version of each board, with the claims. The first stays as it was.
        first_versions = [old.client().current_board("cup", board["slug"], "version=1") for board in boards]
        assert holds(found | {"boards": first_versions}, expected["state"])
        for latest, board in zip(found["boards"], boards, strict=True):
            assert holds(latest, board | {"version": 2, "published_at": latest["published_at"]})
            assert latest["claims"]["method"] == "running"
        check_in_use(old, token, expected["receipts"])


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    instance = Instance(tmp_path, BRIERBOARD_URL="https://forecasts.example")
    assert "no issues (0 silenced)" in instance.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout
