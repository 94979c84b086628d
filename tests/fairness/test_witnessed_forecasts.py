"""What an import may add beside forecasts that were made here."""

import pytest
import time_machine

from markets.domain.errors import Conflict
from markets.models import Forecast
from markets.people.model_entrants import enter_models
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import ask, column, days, forecast, rescored, settle

HEADER = "forecaster,question,forecast,submitted_at,outcome,known_at\n"


@pytest.fixture
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


@pytest.fixture
def rain(clock, cup, organiser):
    """The leader and the organiser's model forecast it at 06:00, and it is now noon."""
    [(model, _)] = enter_models(cup, organiser, [{"name": "own model"}])
    question = ask(cup, key="rain", closes_at=days(1))
    clock.shift(6 * 3600)
    forecast("leader", question, 0.9), forecast(model.user, question, 0.2)
    clock.shift(6 * 3600)
    return question


@pytest.mark.parametrize("name", ["leader", "own model"])
@pytest.mark.parametrize("row", ["0.1,2024-01-01 07:00", "0.1,2024-01-01 06:00", "withdrawn,2024-01-01 07:00"])
def test_it_never_supersedes_one(rain, name, row):
    with pytest.raises(Conflict, match=f"'{name}' on 'rain'. Only their author"):
        load(f"{HEADER}{name},rain,{row},,\n".encode(), "cup", link_accounts=True)
    assert Forecast.objects.count() == 2


@pytest.mark.parametrize("name", ["leader", "own model", "stranger"])
@pytest.mark.parametrize("ended", ["closed", "resolved", "by the file"])
def test_it_adds_nothing_with_hindsight(rain, clock, name, ended):
    if ended == "closed":
        clock.move_to(days(1))
    elif ended == "resolved":
        settle(rain)
    outcome = "yes,2024-01-01 11:00" if ended == "by the file" else ","
    with pytest.raises(Conflict, match="with hindsight"):
        load(f"{HEADER}{name},rain,1,2024-01-01 01:00,{outcome}\n".encode(), "cup", link_accounts=True)
    assert Forecast.objects.count() == 2


def test_the_same_sheet_can_come_again_with_its_outcome(cup, rain, clock):
    load(f"{HEADER}stranger,rain,0.7,2024-01-01 01:00,,\n".encode(), "cup")
    clock.move_to(days(1))
    load(f"{HEADER}stranger,rain,0.7,2024-01-01 01:00,yes,\n".encode(), "cup")
    assert column(rescored(cup, "brier-close"), "score")["stranger"] == pytest.approx(0.09)


def test_a_copy_that_people_forecast_still_follows_its_own_bundle(cup, rain, clock):
    copy, _ = load(bundle_of(cup), "copy", public=True)
    forecast("local", copy.questions.get(), 0.7)
    clock.move_to(days(1))
    settle(rain)
    load(bundle_of(cup), "copy")
    assert column(rescored(copy, "brier-close"), "rank") == {"leader (imported)": 1, "local": 2, "own model": 3}
