"""Schemathesis sends the API valid and invalid requests made from its own schema."""

import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_causes_a_server_error_or_a_reply_outside_the_schema(site):
    admin, alice = site.client("admin", admin=True), site.client("alice")
    admin.create("tournaments/", {"slug": "cup", "public": True})
    drafts = [{"title": title, "closes_at": "2900-01-01"} for title in ("Open?", "Settled?")]
    questions = [each["id"] for each in admin.create("tournaments/cup/questions/", drafts)]
    for client in (admin, alice):
        client.create("forecasts/", [{"question": pk, "forecast": 0.7} for pk in questions])
    admin.create(f"questions/{questions[1]}/resolutions/", {"outcome": "yes", "known_at": "now", "evidence": "Seen."})
    admin.current_board("cup")
    # Left to chance, nearly every request would name something that does not exist, and stop at the 404.
    (site.folder / "schemathesis.toml").write_text(
        '[parameters]\n"path.slug" = "cup"\n"path.board" = "primary"\n"path.id" = 1\n'
        '"query.forecaster" = "alice"\n"query.a" = "alice"\n"query.b" = "admin"\n'
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{admin.base}schema/", "--url", site.url]
    command += ["--header", f"Authorization: Bearer {admin.token}", "--checks", CHECKS, "--no-color"]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "20", "--seed", "1"]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"level": "ERROR"' not in site.log.read_text()
