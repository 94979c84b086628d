import base64
import io
import random
import socket
import time
import zipfile
from contextlib import ExitStack

import pytest
import requests

from scoring.pipeline.rescoring import LONGEST_WAIT, LULL
from tests.harness.instance import Instance


def test_a_burst_of_resolutions_becomes_a_few_publications(rig):
    admin, alice = (rig.client_with(rig.tokens[name]) for name in ("admin", "alice"))
    admin.create("tournaments/", {"slug": "burst", "public": True})
    drafts = [{"title": f"Question {number}?", "closes_at": "2900-01-01"} for number in range(200)]
    questions = [each["id"] for each in admin.create("tournaments/burst/questions/", drafts)]
    alice.create("forecasts/", [{"question": pk, "forecast": 0.8} for pk in questions])
    before = admin.current_board("burst")["version"]
    times = [time.monotonic()]
    for pk in questions:
        admin.create(f"questions/{pk}/resolutions/", {"outcome": "yes", "known_at": "now", "evidence": "Seen."})
        times.append(time.monotonic())
    after = admin.current_board("burst")
    assert after["questions"]["scored"] == 200
    # A slow machine makes a slow burst. Each lull in it, and each longest wait, may be published, and so is its end.
    lulls = sum(end - start > LULL.total_seconds() for start, end in zip(times, times[2:], strict=False))
    long_waits = (times[-1] - times[0]) // LONGEST_WAIT.total_seconds()
    assert after["version"] - before <= lulls + long_waits + 3


def test_nobody_is_turned_away_during_an_import_and_its_rescore(rig, traffic):
    rows = [f"f{n % 997},q{n % 100},2024-01-{1 + n % 28:02}T00:00Z,{n % 101 / 100}" for n in range(100_000)]
    questions = [f"q{n},2024-01-01,2024-02-01,{'yes' if n % 3 else 'no'},2024-02-02" for n in range(100)]
    (rig.folder / "f.csv").write_text("\n".join(["forecaster,question,submitted_at,forecast", *rows]))
    (rig.folder / "q.csv").write_text("\n".join(["question,opens_at,closes_at,outcome,known_at", *questions]))
    rig.run("import", "f.csv", "--questions", "q.csv", "--tournament", "big", "--public")
    assert len(rig.client().current_board("big")["entries"]) == 997
    report = rig.client().get("tournaments/big/leaderboards/primary/report/?forecaster=f7").json()
    assert sum(line["contribution"] for line in report["lines"]) == pytest.approx(report["score"])
    assert "Report card: f7" in rig.client().get(f"{rig.url}/t/big/b/primary/f/{report['entrant']}/").text
    assert rig.python("print(PreparedResult.objects.filter(is_complete=True).count())").strip() == "2"
    traffic.check()
    assert not traffic.failures
    assert "locked" not in rig.log.read_text()


def test_equal_tasks_do_not_pile_up_in_the_folder_of_messages(tmp_path):
    Instance(tmp_path).python(
        "from scoring.tasks import queue_rescore; [queue_rescore(number % 2) for number in range(50)]"
    )
    assert len(list((tmp_path / "data/queue").iterdir())) == 2


def test_idle_connections_keep_no_forecast_waiting(rig):
    admin = rig.client_with(rig.tokens["admin"])
    admin.create("tournaments/", {"slug": "idle", "public": True})
    question = admin.create("tournaments/idle/questions/", {"title": "Rain?", "closes_at": "2900-01-01"})
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", rig.port))) for _ in range(700)]
        rig.client_with(rig.tokens["alice"]).create("forecasts/", {"question": question["id"], "forecast": 0.8})
        # Had the forecast waited for room, the server would have closed some of these to make it.
        for each in idle:
            each.sendall(b"GET /healthz HTTP/1.1\r\nHost: probe\r\n\r\n")
            assert each.recv(12) == b"HTTP/1.1 200"


def test_stalled_downloads_keep_nobody_from_a_bundle_or_a_forecast(rig):
    admin, noise = rig.client_with(rig.tokens["admin"]), random.Random(1)
    admin.create("tournaments/", {"slug": "long", "public": True})
    # The bundle must be larger than the system's buffers, even when zipped.
    for _ in range(8):
        texts = [base64.b64encode(noise.randbytes(7000)).decode() for _ in range(200)]
        drafts = [{"title": text[:40], "criteria": text, "closes_at": "2900-01-01"} for text in texts]
        [question, *_] = admin.create("tournaments/long/questions/", drafts)
    admin.current_board("long")
    bundle = requests.get(f"{rig.url}/t/long/audit.zip", timeout=120).content
    assert len(bundle) > 10_000_000
    with ExitStack() as stack:
        for _ in range(64):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", rig.port), timeout=60))
            stalled.sendall(b"GET /t/long/audit.zip HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            assert stalled.recv(12) == b"HTTP/1.1 200"
        assert requests.get(f"{rig.url}/t/long/audit.zip", timeout=120).content == bundle
        rig.client_with(rig.tokens["alice"]).create("forecasts/", {"question": question["id"], "forecast": 0.8})
    assert zipfile.ZipFile(io.BytesIO(bundle)).testzip() is None
