"""A whole season against stand-ins for the three venues, through the scheduler and the workers."""

from contextlib import ExitStack
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.harness.benchmarks import stock
from tests.harness.clock import later
from tests.harness.instance import instance_in
from tests.harness.pages import assert_accessible, sign_in, strict_page
from tests.harness.services import wait_until
from tests.harness.venues import Venues

HOURS_TO_ANSWER, DAYS_BETWEEN_ROUNDS = 12, 2
QUICK = {"BRIERBOARD_POLL_SECONDS": "0.5", "BRIERBOARD_SWEEP_SECONDS": "0.5"}


@pytest.mark.on_postgresql
def test_a_season_runs_itself(tmp_path, browser):
    with (
        Venues(page_size=2, minute=60) as venues,
        instance_in(tmp_path, **venues.environment, **QUICK) as site,
        ExitStack() as clock,
    ):
        markets = {market.key: market for market in stock(venues, 4)}
        site.start()
        admin, reader = site.client("admin", admin=True), site.client()
        site.set_password("admin")
        with strict_page(browser, site, viewport={"width": 375, "height": 700}) as page:
            sign_in(page, "admin")
            page.goto("/new/benchmark/")
            page.get_by_label("Markets in a round").fill("6")
            page.get_by_label("Entrants get").fill(str(HOURS_TO_ANSWER))
            page.get_by_label("A round every").fill(str(DAYS_BETWEEN_ROUNDS))
            page.get_by_role("button", name="Preview the pool").click()
            expect(page.locator("#pool")).to_contain_text("12 markets meet this rule now", timeout=30_000)
            assert_accessible(page)
            page.get_by_label("Title").fill("Bench")
            page.get_by_label("Address").fill("bench")
            page.get_by_label("Anyone").check()
            page.get_by_label("Your models").fill("stale\ncopier")
            venues.fail("polymarket", 429, times=1, retry_after=1)
            page.get_by_role("button", name="Start the benchmark").click()
            assert_accessible(page)
            tokens = dict(reversed(line.split()) for line in page.locator("#tokens").inner_text().strip().splitlines())
        tokens["seer"] = admin.create("tournaments/bench/models/", [{"name": "seer"}])[0]["token"]

        def previewed():
            reply = admin.post("tournaments/bench/rule/preview/", json={"venues": ["kalshi"]})
            return reply.status_code != 202 and reply.json()

        assert wait_until(previewed, "the preview")["problems"] == {}

        def answer(number):
            def opened():
                rounds = reader.get("tournaments/bench/rounds/").json()["results"]
                return next((each for each in rounds if each["name"] == str(number)), None)

            round = wait_until(opened, f"round {number}")
            keys = [each["key"] for each in reader.everything(f"tournaments/bench/questions/?round={round['id']}")]
            for key in keys:
                venues.set_price(markets[key].venue, markets[key].id, 0.6)
            for name, stated in {"stale": 0.4, "copier": 0.6, "seer": 0.9}.items():
                forecasts = [{"key": key, "forecast": stated} for key in keys]
                site.client_with(tokens[name]).create("tournaments/bench/forecasts/", forecasts)

        answer(1)
        clock.enter_context(later(site, timedelta(days=DAYS_BETWEEN_ROUNDS)))
        site.start()
        answer(2)
        # Everything is down across the second deadline, and the prices move on meanwhile.
        site.kill()
        site.run("export", "bench", "earlier.zip")
        clock.enter_context(later(site, timedelta(hours=HOURS_TO_ANSWER + 1)))
        cancelled, corrected, *_ = markets.values()
        for market in markets.values():
            venues.set_price(market.venue, market.id, 0.99)
            venues.settle(market.venue, market.id, "cancelled" if market is cancelled else "yes")
        venues.fail("kalshi", 429, times=2, retry_after=1)
        site.start()

        wait_until(lambda: reader.current_board("bench")["questions"]["scored"] == 11, "prices and settlements")
        board = reader.current_board("bench")
        assert board["baseline"]["score"] == pytest.approx(0.16)
        differences = [(entry["forecaster"], entry["rank"], entry["difference"]) for entry in board["entries"]]
        expected = [("seer", 1, -0.15), ("copier", 2, 0), ("stale", 3, 0.2)]
        assert differences == [(name, rank, pytest.approx(gap, abs=1e-6)) for name, rank, gap in expected]

        venues.settle(corrected.venue, corrected.id, "no")
        with strict_page(browser, site) as page:
            sign_in(page, "admin")

            def are_both_queued():
                page.goto("/admin/scoring/queuedquestion/")
                is_alerted = page.get_by_text("the source changed its answer, or").count()
                return is_alerted and page.locator("#result_list tbody tr").count() == 2

            wait_until(are_both_queued, "the cancelled market and the changed answer")
        outcomes = {cancelled.key: "annulled", corrected.key: "no"}
        decided = [
            {"key": key, "outcome": each, "known_at": "now", "evidence": "Read."} for key, each in outcomes.items()
        ]
        admin.create("tournaments/bench/resolutions/", decided)
        site.run("rounds", "stop", "bench")
        site.run("export", "bench", "later.zip")
        checked = site.run("verify", "later.zip", "--since", "earlier.zip").stdout
        assert "repeated from the recorded pool: 2." in checked
        assert "gained the market's price of 0.6" in checked
        assert site.run("rounds", "list", "bench").stdout.count("(drawn by the rule): 6 questions") == 2
