"""A bundle of format 2 whose claims would now differ: a reference with gaps, an adjusted board and a false lead."""

import pytest

from tests.harness.bundles import OWN_KEY, altered, bundle_of, load
from tests.harness.factories import column, rescored
from tests.harness.samples import ROOT

BUNDLE = (ROOT / "tests/released/bundle-2-gaps.zip").read_bytes()


def test_verify_says_which_claims_it_does_not_recheck(verify):
    status, out, err = verify(BUNDLE)
    assert (status, err) == (0, "")
    reports = dict(line.removeprefix("Board ").split(": ", 1) for line in out.splitlines() if line.startswith("Board "))
    assert reports["brier-window"].endswith("In format 2, verify does not recheck lead.")
    assert reports["against"].endswith("does not recheck difference, interval, verdict, claims.")
    assert reports["adjusted"].endswith("does not recheck verdict, lead, claims.")


@pytest.mark.parametrize("name", ["bundle-2.zip", "bundle-2-benchmark.zip"])
def test_it_rechecks_every_claim_of_a_board_that_is_judged_as_before(verify, name):
    status, out, _ = verify((ROOT / "tests/released" / name).read_bytes())
    assert status == 0
    assert all(line.startswith("Board adjusted") for line in out.splitlines() if "does not recheck" in line)


@pytest.mark.parametrize(
    ("board", "old", "new"),
    [
        ("against", '"score": 0.06', '"score": 0.05'),
        ("adjusted", '"rank": 2', '"rank": 1'),
        ("brier-window", '"verdict": "better"', '"verdict": "worse"'),
    ],
)
def test_it_still_catches_a_forged_score_rank_or_other_claim(verify, board, old, new):
    assert f"Board {board}, " in verify(altered(BUNDLE, f"boards/{board}.json", old, new, OWN_KEY)).err


def test_a_copy_keeps_the_frozen_rules_and_ranks_and_makes_the_new_claims(db, verify):
    copy, _ = load(BUNDLE, "copy", public=True)
    against, adjusted = rescored(copy, "against"), rescored(copy, "adjusted")
    assert (against["rules"]["needs_price"], column(against, "verdict")) == (False, {"diluter": "worse"})
    assert (adjusted["rules"]["min_answered"], column(adjusted, "rank")) == (None, {"professional": 1, "diluter": 2})
    status, out, _ = verify(bundle_of(copy))
    assert (status, "does not recheck" in out) == (0, False)
