import re

from django.core.management import call_command


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/tournaments/{slug}/leaderboards/{board}/" in (tmp_path / "schema.yaml").read_text()


def test_the_docs_load_nothing_from_elsewhere(client, db):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs/").text)
    assert links
    for link in links:
        assert link.startswith("/")
        assert client.get(link).status_code == 200
