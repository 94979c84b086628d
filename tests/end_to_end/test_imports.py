import pytest
import requests

from tests.harness.samples import NAMES, assert_matches, files_of, runs_of


@pytest.mark.parametrize("name", NAMES)
def test_every_run_through_import_the_worker_and_the_api(site, name):
    for number, run in enumerate(runs_of(name)):
        slug = f"{name}-{number}"
        site.run("import", *files_of(name), "--tournament", slug, "--public", *run["flags"])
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
