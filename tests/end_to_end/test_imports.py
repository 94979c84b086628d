import pytest
import requests

from tests.harness.instance import Instance, instance_in
from tests.harness.samples import NAMES, assert_matches, files_of, runs_of


@pytest.mark.parametrize("name", NAMES)
def test_every_run_through_import_the_worker_and_the_api(site, name):
    for number, run in enumerate(runs_of(name)):
        slug = f"{name}-{number}"
        site.prepare("import", *files_of(name), "--tournament", slug, "--public", *run["flags"])
        assert_matches(site.client().current_board(slug), run)
        page = requests.get(f"{site.url}/t/{slug}/").text
        assert run["entries"][0]["forecaster"] in page
        assert "claimed, not witnessed" in page


def test_an_import_is_private_unless_told_and_a_dry_run_stores_nothing(site):
    admin = site.client("admin", admin=True)
    assert "Would import" in site.run("import", *files_of("timeline"), "--tournament", "dry", "--dry-run").stdout
    assert admin.get("tournaments/dry/").status_code == 404
    site.run("import", *files_of("timeline"), "--tournament", "dry")
    assert (admin.get("tournaments/dry/").status_code, site.client().get("tournaments/dry/").status_code) == (
        200,
        404,
    )


def test_a_bundle_moves_to_another_instance(site, tmp_path):
    site.run("import", *files_of("timeline"), "--tournament", "moving", "--public", "--reference", "market")
    site.run("export", "moving", tmp_path / "moving.zip")
    (tmp_path / "key.json").write_text(site.client().get("key/").text)
    offline = Instance(tmp_path / "offline")
    assert offline.run("verify", tmp_path / "moving.zip", "--key", tmp_path / "key.json").stdout.endswith("OK\n")
    assert not (offline.folder / "data").exists()
    with instance_in(tmp_path / "other") as other:
        other.run("import", tmp_path / "moving.zip", "--tournament", "moved")
        other.run("export", "moved", tmp_path / "moved.zip")
        assert other.run("verify", tmp_path / "moved.zip", "--key", tmp_path / "key.json", check=False).returncode == 1
    scored = [site.run("score", tmp_path / name, "--format", "csv").stdout for name in ("moving.zip", "moved.zip")]
    assert scored[0] == scored[1]
    assert "steady" in scored[0]


def test_the_standalone_page_needs_nothing_else(site, tmp_path, browser):
    site.run("score", *files_of("twenty-offers"), "--html", tmp_path / "board.html")
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "board.html").as_uri())
    page.get_by_role("link", name="stated").click()
    assert page.get_by_role("heading", name="Report card").all_inner_texts() == ["Report card: stated"]
    assert page.get_by_role("img", name="Reliability diagram").count() == 1
    assert page.locator(".headline").first.evaluate("card => getComputedStyle(card).borderLeftWidth") == "4px"
    assert len(requested) == 1
